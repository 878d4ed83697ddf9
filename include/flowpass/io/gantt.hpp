#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/io/detail/bars.hpp>
#include <flowpass/io/detail/svg.hpp>
#include <flowpass/io/detail/timeline.hpp>
#include <flowpass/io/units.hpp>

namespace flowpass {
namespace detail {

class gantt_writer : svg_canvas {
 public:
  explicit gantt_writer(drawn_run source)
      : source_(std::move(source)), unit_(unit_for(source_.makespan, source_.seconds_per_tick)) {
    sections_ = {{"Set the makespan", {{std::move(source_.chain)}}},
                 {"Devices", rows_of(std::move(source_.slots), most_rows)},
                 {"Owners with their bodies", rows_of(std::move(source_.owners), most_rows)},
                 {"Channels", rows_of(std::move(source_.channels), most_rows)}};
    std::erase_if(sections_, [](const section& it) { return it.rows.empty(); });
    std::size_t rows = 0;
    for (const section& part : sections_) {
      rows += part.rows.size();
      bottom_ += heading_height + (row_height * static_cast<double>(part.rows.size()));
      for (const chart_row& row : part.rows) {
        const std::size_t characters = std::min(character_count(row.shown.name), longest_label);
        left_ = std::max(left_, margin + 12 + (character_width * static_cast<double>(characters)));
      }
    }
    const std::size_t most_bars = std::max(bars_per_chart, bars_per_row * rows);
    grain_ = source_.makespan / plot_width;
    while (grain_ > 0 && grain_ < source_.makespan && bar_count() > most_bars) grain_ *= 1.5;
  }

  std::string write() {
    write_head();
    write_axis();
    double y = top;
    for (const section& part : sections_) {
      y += heading_height;
      write_text("heading", margin, y - 7, part.title);
      for (const chart_row& row : part.rows) {
        write_row(row, y);
        y += row_height;
      }
    }
    write_legend();
    return close();
  }

 private:
  struct section {
    std::string_view title;
    std::vector<chart_row> rows;
  };

  static constexpr std::size_t most_rows = 256;
  static constexpr std::size_t bars_per_chart = 1500;
  static constexpr std::size_t bars_per_row = 60;
  static constexpr std::size_t longest_label = 48;
  static constexpr std::size_t longest_title = 100;
  static constexpr double plot_width = 900;
  static constexpr double margin = 20;
  static constexpr double top = 56;
  static constexpr double heading_height = 28;
  static constexpr double row_height = 26;
  static constexpr double bar_height = 22;
  static constexpr double character_width = 7;

  static constexpr std::string_view style =
      "text{font:12px Helvetica,Arial,sans-serif;fill:#24292f}.title{font-size:17px;font-weight:bold}"
      ".heading{font-weight:bold}.note,.tick,.use{fill:#57606a}.tick{text-anchor:middle}.use{text-anchor:end}"
      ".name{font-size:11px;fill:#fff;pointer-events:none}.lane{fill:#8c9bb0;fill-opacity:.12}.grid{fill:#d8dee4}"
      ".node{fill:#4a7fb5}.transfer{fill:#2f9485}.node.chain{fill:#d9531e}.transfer.chain{fill:#8e44ad}";

  [[nodiscard]] std::size_t bar_count() const {
    std::size_t count = 0;
    for (const section& part : sections_) {
      for (const chart_row& row : part.rows) count += bars_of(row.shown, grain_).size();
    }
    return count;
  }

  [[nodiscard]] double pixels(double ticks) const { return ticks > 0 ? ticks / source_.makespan * plot_width : 0; }
  [[nodiscard]] double right() const { return left_ + plot_width + 68; }

  void write_head() {
    open(right() + margin, bottom_ + 68, style);
    write_text("title", margin, 30, "Makespan " + unit_.show(source_.makespan));
    write_text("note", margin, 48,
               "Critical path " + unit_.show(source_.critical_path) + ", if nothing waited for a device or channel");
    write_text("use", right(), top + heading_height - 8, "busy");
  }

  void write_axis() {
    const double most = unit_.show(source_.makespan).size() > 10 ? 6 : 10;
    const double step = axis_step(source_.makespan * unit_.per_tick, most) / unit_.per_tick;
    const int steps = step > 0 && std::isfinite(step) ? static_cast<int>((source_.makespan / step) + 1e-9) : 0;
    for (int at = 0; at <= steps; ++at) {
      const double ticks = at == 0 ? 0 : at * step;
      write_box("grid", {left_ + pixels(ticks) - 0.5, top + heading_height - 4, 1, bottom_ - top - heading_height + 6});
      for (const double y : {top + heading_height - 8, bottom_ + 16}) {
        write_text("tick", left_ + pixels(ticks), y, unit_.show(ticks));
      }
    }
  }

  void write_row(const chart_row& row, double y) {
    write_text("label", margin, y + 15, shortened(row.shown.name, longest_label));
    write_box("lane", {left_, y, plot_width, bar_height});
    for (const bar& it : bars_of(row.shown, grain_)) write_bar(it, y, row.lanes);
    const double percent = 100 * row.use(source_.makespan);
    write_text("use", right(), y + 15, percent > 0 && percent < 1 ? "<1%" : decimal(percent) + "%");
  }

  [[nodiscard]] std::string title_of(const bar& it) const {
    std::string title = shortened(source_.name_of(it.longest), longest_title);
    if (it.count > 1) {
      title += " and " + std::to_string(it.count - 1) + " more";
    } else if (it.longest.is_transfer()) {
      title += ", " + grouped(std::to_string(it.longest.bytes)) + " bytes";
    }
    const bool was_held_back = it.count == 1 && it.longest.waited_for_limit;
    return title + ": " + unit_.show(it.busy) + " from " + unit_.show(it.start) +
           (was_held_back ? ", after a wait for a limit" : "");
  }

  void write_bar(const bar& it, double y, std::size_t lanes) {
    const double x = left_ + pixels(it.start);
    const double width = pixels(it.finish - it.start);
    // A bar that hides idle time is paler.
    const double filled = it.busy / (it.finish - it.start) / static_cast<double>(lanes);
    const std::string pale =
        filled < 0.9 && width > 1 ? R"( opacity=")" + decimal(std::max(filled, 0.3), 1) + "\"" : "";
    const std::string kind =
        std::string(it.longest.is_transfer() ? "transfer" : "node") + (2 * it.on_chain >= it.busy ? " chain" : "");
    // Wide bars leave a hairline between them, and narrow ones stay visible and leave no seam.
    write_box(
        kind,
        {x, y, width > 14 ? width - 0.6 : std::max(width + 0.5, it.longest.is_transfer() ? 2.0 : 1.0), bar_height},
        pale + "><title>" + xml_text(title_of(it)) + "</title></rect>");
    if (it.count > 1) return;
    const std::string name = source_.name_of(it.longest);
    const auto room = static_cast<std::size_t>(std::max(width - 6, 0.0) / character_width);
    if (room >= std::min<std::size_t>(character_count(name), 10))
      write_text("name", x + 4, y + 15, shortened(name, room));
  }

  void write_legend() {
    constexpr std::array<std::array<std::string_view, 2>, 4> keys{
        {{"node", "node"},
         {"transfer", "transfer"},
         {"node chain", "node on the chain that set the makespan"},
         {"transfer chain", "transfer on that chain"}}};
    double x = left_;
    for (const auto& [kind, words] : keys) {
      write_box(kind, {x, bottom_ + 38, 12, 12});
      write_text("note", x + 18, bottom_ + 48, words);
      x += 44 + (6 * static_cast<double>(words.size()));
    }
  }

  drawn_run source_;
  time_unit unit_;
  std::vector<section> sections_;
  double left_ = 150;
  double bottom_ = top;
  double grain_ = 0;
};

}  // namespace detail

/// A schedule as a Gantt chart in one self-contained SVG: a lane for each slot that was used and for each channel, with
/// its use in per cent, and the chain that set the makespan marked. Owners have lanes of their own. Times have a unit
/// if they are std::chrono durations, or if `microseconds_per_tick` is given.
///
/// The size is bounded. Bars below a pixel are merged, and wider ones too while there are more than 1,500 and more than
/// 60 for each lane. Slots past the 255th share a lane, and so do channels. O(n log n) for n nodes and transfers.
template <class Node, class Device, class Time, optional_name_map<Node> NameOf = unset,
          optional_name_map<Device> DeviceNameOf = unset>
std::string gantt_svg(const schedule<Node, Device, Time>& run, const NameOf& name_of = {},
                      const DeviceNameOf& device_name_of = {}, double microseconds_per_tick = 0) {
  return detail::gantt_writer(detail::timeline_of(run, name_of, device_name_of, microseconds_per_tick)).write();
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
