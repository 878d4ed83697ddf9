#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "commands/report.hpp"

namespace tool {

/// The figures of one graph, in one run.
struct outcome {
  const char* title;
  census size;
  std::optional<double> makespan = {};
  std::optional<std::uint64_t> peak = {};  ///< Of the fullest device.
  std::optional<std::uint64_t> arena = {};
};

/// One table of time and memory, with a column for each outcome, in exact figures.
std::string exact_table(const std::vector<outcome>& all);

/// The same in human units, with the sizes of the graphs, and each change from the first column.
std::string brief_table(const std::vector<outcome>& all, double seconds_per_tick);

}  // namespace tool
