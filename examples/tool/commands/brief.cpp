#include "commands/brief.hpp"

#include <cmath>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include <flowpass/io/units.hpp>

#include "system/terminal.hpp"

namespace tool {
namespace {

std::string change_in_percent(double from, double to) {
  const double change = std::round(100 * (to - from) / from);
  return change == 0 ? "0%" : fmt::format("{:+.0f}%", change);
}

/// A row for each figure that every outcome has.
class comparison_table {
 public:
  comparison_table(const char* corner, const std::vector<outcome>& all, bool shows_changes)
      : all_(all), shows_changes_(shows_changes), rows_{{corner}} {
    for (const outcome& one : all) {
      rows_[0].emplace_back(one.title);
      if (shows_changes && &one != all.data()) rows_[0].emplace_back();
    }
  }

  void add(const char* name, const auto& figure_of, const auto& words) {
    row line{name};
    double first = 0;
    for (const outcome& one : all_) {
      const std::optional figure = std::invoke(figure_of, one);
      if (!figure) return;
      const auto amount = static_cast<double>(*figure);
      line.push_back(words(*figure));
      if (&one == all_.data()) {
        first = amount;
      } else if (shows_changes_) {
        line.push_back(first > 0 ? change_in_percent(first, amount) : "");
      }
    }
    rows_.push_back(std::move(line));
  }

  [[nodiscard]] std::string text() const { return table('<' + std::string(rows_[0].size() - 1, '>'), rows_); }

 private:
  const std::vector<outcome>& all_;
  bool shows_changes_;
  std::vector<row> rows_;
};

}  // namespace

std::string exact_table(const std::vector<outcome>& all) {
  const auto digits = [](std::uint64_t bytes) { return std::to_string(bytes); };
  comparison_table made("Simulation", all, false);
  made.add("makespan", &outcome::makespan, [](double ticks) { return rounded(ticks); });
  made.add("peak bytes", &outcome::peak, digits);
  made.add("arena bytes", &outcome::arena, digits);
  return made.text();
}

std::string brief_table(const std::vector<outcome>& all, double seconds_per_tick) {
  comparison_table made("", all, true);
  made.add("control edges", [](const outcome& one) { return one.size.control_edges; }, flowpass::count_text);
  made.add("transfers", [](const outcome& one) { return one.size.transfers; }, flowpass::count_text);
  made.add("makespan", &outcome::makespan, [&](double ticks) { return flowpass::time_text(ticks, seconds_per_tick); });
  made.add("peak of the fullest device", &outcome::peak, flowpass::bytes_text);
  made.add("its arena", &outcome::arena, flowpass::bytes_text);
  return made.text();
}

}  // namespace tool
