#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/io/detail/labels.hpp>
#include <flowpass/io/detail/svg.hpp>
#include <flowpass/io/units.hpp>
#include <flowpass/passes/allocate/allocation.hpp>

namespace flowpass {
namespace detail {

/// One arena, with names in place of handles.
struct arena_picture {
  std::string name;
  std::uint64_t size;
  std::uint64_t peak;
  std::uint32_t peak_step;
  std::vector<block<std::string>> blocks = {};  ///< The largest first.

  [[nodiscard]] bool is_at_peak(const block<std::string>& it) const {
    return it.lower <= peak_step && peak_step < it.upper;
  }
};

class arena_writer : svg_canvas {
 public:
  static constexpr std::size_t most_arenas = 64;
  static constexpr std::size_t most_blocks = 3000;

  std::string write(const std::vector<arena_picture>& arenas, std::uint32_t steps) {
    steps_ = std::max(steps, 1U);
    open(left + width + 380, (panel * static_cast<double>(arenas.size())) + 20, style);
    for (const arena_picture& it : arenas) {
      size_ = static_cast<double>(std::max<std::uint64_t>(it.size, 1));
      write_axes(it);
      for (const block<std::string>& one : it.blocks) write_block(one, it.is_at_peak(one));
      write_peak(it);
      top_ += panel;
    }
    return close();
  }

 private:
  static constexpr double left = 84;
  static constexpr double width = 760;
  static constexpr double height = 280;
  static constexpr double panel = height + 90;
  static constexpr std::size_t most_named = 14;

  static constexpr std::string_view style =
      "text{font:12px Helvetica,Arial,sans-serif;fill:#24292f}.title{font-size:17px;font-weight:bold}"
      ".heading{font-weight:bold}.tick,.level{fill:#57606a}.tick{text-anchor:middle}.level{text-anchor:end}"
      ".name{font-size:11px;fill:#fff;pointer-events:none}.free{fill:#f1f3f6}.grid{fill:#d8dee4}.mark{fill:#24292f}"
      ".value{fill:#4a7fb5;stroke:#fff;stroke-width:.3}.value.peak{fill:#d9531e}";

  [[nodiscard]] double x_of(double step) const { return left + (step / steps_ * width); }
  [[nodiscard]] double y_of(double offset) const { return top_ + height - (offset / size_ * height); }

  void write_axes(const arena_picture& it) {
    write_text("title", 20, top_ - 26, it.name + bytes_text(it.size) + ", for a peak of " + bytes_text(it.peak));
    write_box("free", {left, top_, width, height});
    const double rise = std::max(axis_step(size_, 6), 1.0);
    for (int at = 0; at * rise <= size_; ++at) {
      write_box("grid", {left - 4, y_of(at * rise) - 0.5, width + 4, 1});
      write_text("level", left - 8, y_of(at * rise) + 4, bytes_text(static_cast<std::uint64_t>(at * rise)));
    }
    const double stride = std::max(axis_step(steps_, 10), 1.0);
    for (int at = 0; at * stride < steps_; ++at)
      write_text("tick", x_of((at * stride) + 0.5), top_ + height + 16, grouped(decimal(at * stride)));
    write_text("tick", left + (width / 2), top_ + height + 34, "step");
  }

  void write_block(const block<std::string>& it, bool is_at_peak) {
    const double x = x_of(it.lower);
    const double y = y_of(static_cast<double>(it.offset + it.size));
    const double wide = std::max(x_of(it.upper) - x, 0.5);
    const double tall = std::max(y_of(static_cast<double>(it.offset)) - y, 0.5);
    const std::string title = shortened(it.maker, 100) + ": " + grouped(std::to_string(it.size)) + " bytes at " +
                              grouped(std::to_string(it.offset));
    write_box(is_at_peak ? "value peak" : "value", {x, y, wide, tall},
              "><title>" + xml_text(title) + "</title></rect>");
    const auto room = static_cast<std::size_t>(std::max(wide - 6, 0.0) / 7);
    if (tall >= 14 && room >= std::min<std::size_t>(character_count(it.maker), 10))
      write_text("name", x + 4, y + (tall / 2) + 4, shortened(it.maker, room));
  }

  void write_peak(const arena_picture& it) {
    const double x = x_of(it.peak_step + 0.5);
    write_box("mark", {x - 0.5, top_ - 6, 1, height + 6});
    write_text("tick", x, top_ - 9, "peak");
    double y = top_ + 10;
    write_text("heading", left + width + 20, y, "Alive at the peak, step " + grouped(std::to_string(it.peak_step)));
    std::uint64_t rest = it.peak;
    for (std::size_t named = 0; const block<std::string>& one : it.blocks) {
      if (!it.is_at_peak(one) || named++ >= most_named) continue;
      write_text("level", left + width + 80, y += 17, bytes_text(one.size));
      write_text("label", left + width + 90, y, shortened(one.maker, 42));
      rest -= std::min(rest, one.size);
    }
    if (rest == 0) return;
    write_text("level", left + width + 80, y += 17, bytes_text(rest));
    write_text("label", left + width + 90, y, "in smaller values");
  }

  double top_ = 56;
  double steps_ = 1;
  double size_ = 1;
};

}  // namespace detail

/// Each arena as a chart in one self-contained SVG: steps across, offsets up, the peak marked, and the values that are
/// alive at it named. `arena_name_of` is given a node on the arena's device.
///
/// The size is bounded: it shows the first 64 arenas, and the 3,000 largest blocks of each. O(n log n) for n blocks.
template <class Node, optional_name_map<Node> NameOf = unset, optional_name_map<Node> ArenaNameOf = unset>
std::string arena_svg(const allocation<Node>& made, const NameOf& name_of = {}, const ArenaNameOf& arena_name_of = {}) {
  using writer = detail::arena_writer;
  std::vector<detail::arena_picture> pictures;
  for (const arena<Node>& it : made.arenas) {
    if (pictures.size() == writer::most_arenas) break;
    const std::string name =
        given<ArenaNameOf> ? "of " + detail::label_of(it.beside, 0, arena_name_of) : std::to_string(pictures.size());
    pictures.push_back({made.arenas.size() > 1 ? "Arena " + name + ": " : "Arena: ", it.size, it.peak, it.peak_step});
  }
  std::vector<const block<Node>*> sorted;
  sorted.reserve(made.blocks.size());
  for (const block<Node>& it : made.blocks) sorted.push_back(&it);
  std::ranges::sort(sorted, {}, [](const block<Node>* it) { return std::pair(~it->size, it); });
  for (const block<Node>* it : sorted) {
    if (it->size == 0 || it->arena >= pictures.size() || pictures[it->arena].blocks.size() == writer::most_blocks)
      continue;
    const std::string output = it->output == scratch ? "scratch" : std::to_string(it->output);
    const std::string port = it->output == 0 ? "" : ":" + output;
    pictures[it->arena].blocks.push_back({detail::label_of(it->maker, it->id, name_of) + port, it->id, it->output,
                                          it->arena, it->offset, it->size, it->lower, it->upper});
  }
  return writer().write(pictures, made.step_count);
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
