#pragma once

#include <vector>

#include <flowpass/core/topology.hpp>

namespace flowpass::detail {

/// A dead input does not make these dead, so an edge into one passes on order but not deadness.
constexpr bool ignores_dead_inputs(role r) { return r == role::merge || r == role::trigger || r == role::recv; }

/// No order can be inferred through these: their outputs belong to another iteration, or may not wait at all.
constexpr bool ends_paths(role r) {
  return r == role::enter || r == role::exit || r == role::next_iteration || r == role::opaque;
}

/// Where each node stands in the DAG that is reduced. One that ends paths is split in two: one half takes its inputs,
/// and the other has its outputs.
struct ranking {
  std::vector<id> as_source;
  std::vector<id> as_target;
  std::vector<id> as_strict_target;  ///< The same, but `none` for a node that ignores dead inputs.
  id ranks = 0;
};

constexpr ranking ranking_of(const topology& graph, const std::vector<id>& order) {
  const std::vector<id> unranked(graph.node_count(), none);
  ranking ranked{.as_source = unranked, .as_target = unranked, .as_strict_target = unranked};
  for (const id node : order) {
    const role r = graph.role_of(node);
    ranked.as_target[node] = ranked.ranks;
    if (!ignores_dead_inputs(r)) ranked.as_strict_target[node] = ranked.ranks;
    ranked.ranks += ends_paths(r) ? 2U : 1U;
    ranked.as_source[node] = ranked.ranks - 1;
  }
  return ranked;
}

}  // namespace flowpass::detail
