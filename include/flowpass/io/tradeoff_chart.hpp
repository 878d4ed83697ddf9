#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/io/detail/svg.hpp>
#include <flowpass/io/units.hpp>

namespace flowpass {

/// The memory and the time of one plan, and what it uses besides an order.
struct tradeoff_point {
  std::uint64_t bytes = 0;
  double time = 0;
  bool has_streams = false;  ///< Some device runs nodes side by side.
  std::size_t copies = 0;    ///< Of nodes that run again.
};

/// The points that no other beats in both memory and time, the smallest first. One whose time is negative or not finite
/// is left out. O(n log n).
inline std::vector<tradeoff_point> best_tradeoffs(std::vector<tradeoff_point> points) {
  std::erase_if(points, [](const tradeoff_point& point) { return !std::isfinite(point.time) || point.time < 0; });
  std::ranges::sort(points, {}, [](const tradeoff_point& point) { return std::pair(point.bytes, point.time); });
  std::vector<tradeoff_point> best;
  for (const tradeoff_point& point : points) {
    if (best.empty() || point.time < best.back().time) best.push_back(point);
  }
  return best;
}

namespace detail {

class tradeoff_writer : svg_canvas {
 public:
  /// `points` are the best, the smallest first.
  std::string write(const std::vector<tradeoff_point>& points, double seconds_per_tick) {
    open(left + width + 380, top + std::max(height + 50, line_height * static_cast<double>(points.size() + 2)), style);
    write_text("title", 20, top - 26, "The fastest plan that fits");
    if (points.empty()) return close();
    most_bytes_ = margin * static_cast<double>(std::max<std::uint64_t>(points.back().bytes, 1));
    most_time_ = points.front().time > 0 ? margin * points.front().time : 1;
    unit_ = unit_for(points.front().time, seconds_per_tick);
    write_axes(points.front());
    write_stairs(points);
    write_list(points);
    return close();
  }

 private:
  static constexpr double left = 84;
  static constexpr double top = 56;
  static constexpr double width = 520;
  static constexpr double height = 280;
  static constexpr double margin = 1.12;  ///< The axes reach this far, as a multiple of the greatest figure.
  static constexpr double line_height = 19;

  static constexpr std::string_view style =
      "text{font:12px Helvetica,Arial,sans-serif;fill:#24292f}.title{font-size:17px;font-weight:bold}"
      ".heading{font-weight:bold}.tick,.level{fill:#57606a}.tick{text-anchor:middle}.level,.figure{text-anchor:end}"
      ".none{fill:#f1f3f6}.grid{fill:#d8dee4}.stair{fill:#57606a}"
      ".order{fill:#24292f}.streams{fill:#4a7fb5}.copies{fill:#d9531e}.both{fill:#8250df}";

  static std::string_view kind_of(const tradeoff_point& point) {
    if (point.copies > 0) return point.has_streams ? "both" : "copies";
    return point.has_streams ? "streams" : "order";
  }

  static std::string means_of(const tradeoff_point& point) {
    if (point.copies == 0) return point.has_streams ? "streams" : "order alone";
    return (point.has_streams ? "streams, " : "") + count_text(point.copies) + " recomputed";
  }

  [[nodiscard]] double x_of(double bytes) const { return left + (bytes / most_bytes_ * width); }
  [[nodiscard]] double x_of(const tradeoff_point& point) const { return x_of(static_cast<double>(point.bytes)); }
  [[nodiscard]] double y_of(double time) const { return top + height - (time / most_time_ * height); }

  void write_axes(const tradeoff_point& smallest) {
    write_box("none", {left, top, x_of(smallest) - left, height});
    const double rise = axis_step(most_time_, 6);
    for (int at = 0; at * rise <= most_time_; ++at) {
      write_box("grid", {left - 4, y_of(at * rise) - 0.5, width + 4, 1});
      write_text("level", left - 8, y_of(at * rise) + 4, unit_.show(at * rise));
    }
    const double stride = std::max(axis_step(most_bytes_, 7), 1.0);
    for (int at = 0; at * stride <= most_bytes_; ++at) {
      write_box("grid", {x_of(at * stride) - 0.5, top, 1, height + 4});
      write_text("tick", x_of(at * stride), top + height + 18, bytes_text(static_cast<std::uint64_t>(at * stride)));
    }
    write_text("level", left - 8, top - 8, "time");
    write_text("tick", left + (width / 2), top + height + 36, "capacity; no plan was found in the grey");
  }

  /// A plan is the best from its own size up to that of the next.
  void write_stairs(const std::vector<tradeoff_point>& points) {
    for (std::size_t at = 0; at < points.size(); ++at) {
      const double x = x_of(points[at]);
      const double y = y_of(points[at].time);
      const double end = at + 1 < points.size() ? x_of(points[at + 1]) : left + width;
      write_box("stair", {x, y - 0.75, end - x, 1.5});
      if (at + 1 < points.size()) write_box("stair", {end - 0.75, y, 1.5, y_of(points[at + 1].time) - y});
    }
    for (const tradeoff_point& point : points) write_dot(point, x_of(point), y_of(point.time));
  }

  void write_dot(const tradeoff_point& point, double x, double y) {
    const std::string title = count_text(point.bytes) + " bytes, " + unit_.show(point.time) + ": " + means_of(point);
    write_box(kind_of(point), {x - 5, y - 5, 10, 10}, R"( rx="5"><title>)" + xml_text(title) + "</title></rect>");
  }

  void write_list(const std::vector<tradeoff_point>& points) {
    const double x = left + width + 30;
    double y = top + 10;
    write_text("heading figure", x + 70, y, "Arena");
    write_text("heading figure", x + 140, y, "Time");
    write_text("heading", x + 155, y, "Means");
    for (const tradeoff_point& point : points) {
      y += line_height;
      write_dot(point, x, y - 4);
      write_text("figure", x + 70, y, bytes_text(point.bytes));
      write_text("figure", x + 140, y, unit_.show(point.time));
      write_text(kind_of(point), x + 155, y, means_of(point));
    }
  }

  double most_bytes_ = 1;
  double most_time_ = 1;
  time_unit unit_;
};

}  // namespace detail

/// Time against memory as a chart in one self-contained SVG: a step for each of the `best_tradeoffs`, marked with its
/// means. With `seconds_per_tick` at 0, times have no unit. O(n log n).
inline std::string tradeoff_svg(std::vector<tradeoff_point> points, double seconds_per_tick = 0) {
  return detail::tradeoff_writer().write(best_tradeoffs(std::move(points)), seconds_per_tick);
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
