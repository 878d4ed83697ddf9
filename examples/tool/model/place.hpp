#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <flowpass/core/ties.hpp>

#include "model/graph.hpp"
#include "model/machine.hpp"

namespace tool {

inline constexpr int max_devices = 1024;

struct placing_rules {
  std::size_t devices = 1;  ///< Or stages, or workers.
  std::optional<std::uint64_t> memory;
  bool may_move = false;  ///< The graph's devices are a start, not pins.
  double overhead = 0;
};

struct placed_graph {
  tool::graph graph;
  double makespan = 0;
  double lower_bound = 0;
};

/// Gives each node that has no device one of those that the graph names, or a new one. A cluster stays together. Throws
/// a `failure` if the graph names too many.
placed_graph placed(const graph& source, const placing_rules& rules, const machine& given, double effort);

struct staged_graph {
  tool::graph graph;
  std::vector<double> loads;
  std::vector<std::uint64_t> memory;
  double lower_bound = 0;
  std::vector<flowpass::node_tie<node_index>> ties;
};

staged_graph staged(const graph& source, const placing_rules& rules, const machine& given, double effort);

}  // namespace tool
