#pragma once

#include <cstdint>

#include "model/memory.hpp"
#include "model/simulate.hpp"

/// Whole plans for a graph, each with the run that follows it, so that its time and its memory belong together.
namespace tool {

struct planned_run {
  allocated_graph planned;
  schedule run;

  /// Of the fullest device.
  [[nodiscard]] std::uint64_t peak() const;
};

/// Lists the graph as its devices would run it if they chose for themselves, on streams if they have several slots.
graph ordered_for_speed(const graph& source, const machine& given, double effort);

/// Gives offsets for the graph's listed order or streams, and runs that plan.
planned_run planned_and_run(const graph& listed, const machine& given, const arena_rules& rules, double effort);

}  // namespace tool
