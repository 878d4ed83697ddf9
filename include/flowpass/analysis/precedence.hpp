#pragma once

#include <vector>

#include <flowpass/core/topology.hpp>
#include <flowpass/detail/kahn.hpp>

namespace flowpass::detail {

/// Calls `emit(earlier, later)` for each edge but the back edges, and from each send to its recv.
template <class Emit>
constexpr void each_precedence(const topology& graph, const Emit& emit) {
  const bool loops = graph.may_have(role::next_iteration);
  each_edge(graph, [&](id /*edge*/, const edge_record& it) {
    if (!loops || !graph.is_back_edge(it)) emit(it.source, it.target);
  });
  for (const channel_ends& ends : channels_of(graph)) {
    if (ends.joined()) emit(ends.send, ends.recv);
  }
}

/// What comes before what within one iteration. Removed nodes are in it, without edges.
struct precedence {
  adjacency successors;
  std::vector<id> order;  ///< Topological. Shorter than the graph if there is a cycle.
};

constexpr precedence precedence_of(const topology& graph) {
  precedence found{.successors = group(graph.node_count(), [&](auto emit) { each_precedence(graph, emit); }),
                   .order = {}};
  found.order = kahn_order(found.successors);
  return found;
}

}  // namespace flowpass::detail
