#pragma once

#include <cstddef>

#include "model/graph.hpp"
#include "model/machine.hpp"

namespace tool {

inline constexpr int max_devices = 1024;

struct placed_graph {
  tool::graph graph;
  double makespan = 0;
};

/// Gives each node that has no device one of `count`: those that the graph names, and new ones. A cluster stays
/// together. Throws a `failure` if the graph names more than `count`.
placed_graph placed(const graph& source, std::size_t count, const machine& given);

}  // namespace tool
