#pragma once

#include <vector>

#include <flowpass/detail/adjacency.hpp>

namespace flowpass::detail {

/// An edge of a DAG whose nodes are numbered in a topological order.
struct ranked_edge {
  id source;
  id target;
  bool removable;
};

/// The removable edges whose ends another path joins.
constexpr std::vector<id> implied_edges(id nodes, const std::vector<ranked_edge>& edges) {
  const adjacency inputs = group(nodes, [&](auto emit) {
    for (const bool removable : {false, true}) {
      for (id edge = 0; edge < edges.size(); ++edge) {
        if (edges[edge].removable == removable) emit(edges[edge].target, edge);
      }
    }
  });
  std::vector<id> implied;
  std::vector<std::uint64_t> reach(nodes, 0);
  for (id first = 0; first < nodes; first += 64) {
    for (id node = first; node < nodes; ++node) {
      std::uint64_t seen = 0;
      for (const id edge : inputs[node]) seen |= edges[edge].source >= first ? reach[edges[edge].source] : 0;
      for (const id edge : inputs[node]) {
        const id bit = edges[edge].source - first;
        if (bit >= 64) continue;
        if (edges[edge].removable && ((seen >> bit) & 1U) != 0) implied.push_back(edge);
        seen |= std::uint64_t{1} << bit;
      }
      reach[node] = seen;
    }
  }
  return implied;
}

}  // namespace flowpass::detail
