#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/io/tradeoff_chart.hpp>

#include "model/runs.hpp"

namespace tool {

/// The plans among which `compile` chooses for a graph.
struct choices {
  planned_run fast;                        ///< It repeats a free run.
  planned_run small;                       ///< An order of low peak, with one thread on each device.
  std::optional<planned_run> fitted = {};  ///< That of `plan_memory`.
  std::string notes = {};

  /// The fastest that fits, and of equally fast ones the first of `small`, `fast` and `fitted`. Null if none fits.
  [[nodiscard]] planned_run* best_within(std::optional<std::uint64_t> capacity);
};

/// Sums of the same costs in another order may differ by rounding, which is no gain.
bool is_faster(const schedule& one, const schedule& other);

/// Adds a plan for the capacity of the `rules`, unless the fastest fits. Throws a `failure` that gives the least
/// capacity if none fits.
choices with_fitted(choices plans, const graph& source, const machine& given, const arena_rules& rules, double effort);

/// The figures of these plans, and of those for several capacities from the least that was found up to the fastest's.
std::vector<flowpass::tradeoff_point> tradeoffs(const choices& plans, const graph& source, const machine& given,
                                                std::uint64_t alignment, double effort);

}  // namespace tool
