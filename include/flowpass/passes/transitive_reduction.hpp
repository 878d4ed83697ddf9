#pragma once

#include <utility>
#include <vector>

#include <flowpass/analysis/validate.hpp>
#include <flowpass/passes/reduction/implied_edges.hpp>

namespace flowpass {
namespace detail {

/// A dead input does not make these dead, so an edge into one passes on order but not deadness.
constexpr bool ignores_dead_inputs(role r) { return r == role::merge || r == role::trigger || r == role::recv; }

/// No order can be inferred through these: their outputs belong to another iteration, or may not wait at all.
constexpr bool ends_paths(role r) {
  return r == role::enter || r == role::exit || r == role::next_iteration || r == role::opaque;
}

/// The target cannot fire before this edge's token is in.
constexpr bool is_waiting(const topology& graph, const edge_record& edge) {
  return !edge.is_data() || graph.role_of(edge.target) != role::merge;
}

/// Drops the control edges that other paths imply: with `strict`, those into nodes that die with their inputs, along
/// paths of such edges; without, those into the other nodes, along any waiting edges.
constexpr bool drop_implied(topology& graph, const std::vector<id>& order, bool strict) {
  // A node that ends paths is split in two: one half takes its inputs, and the other has its outputs.
  std::vector<id> as_target(graph.node_count(), 0);
  std::vector<id> as_source(graph.node_count(), 0);
  id ranks = 0;
  for (const id node : order) {
    as_target[node] = ranks;
    ranks += ends_paths(graph.role_of(node)) ? 2U : 1U;
    as_source[node] = ranks - 1;
  }
  std::vector<ranked_edge> edges;
  std::vector<id> ids;
  bool any = false;
  each_edge(graph, [&](id edge, const edge_record& it) {
    const bool passes_deadness = !ignores_dead_inputs(graph.role_of(it.target));
    if (!is_waiting(graph, it) || (strict && !passes_deadness)) return;
    const bool removable = it.kind == edge_kind::control && passes_deadness == strict;
    edges.push_back({as_source[it.source], as_target[it.target], removable});
    ids.push_back(edge);
    any = any || removable;
  });
  if (!any) return false;
  const std::vector<id> implied = implied_edges(ranks, edges);
  for (const id at : implied) graph.edges[ids[at]].removed = reason::implied;
  return !implied.empty();
}

/// True if it removed anything.
constexpr bool reduce(topology& graph, const precedence& flow) {
  const bool lenient_nodes = graph.may_have(role::merge) || graph.may_have(role::trigger) || graph.may_have(role::recv);
  const bool dropped = drop_implied(graph, flow.order, true);
  return (lenient_nodes && drop_implied(graph, flow.order, false)) || dropped;
}

}  // namespace detail

/// Removes each control edge that another path implies, for order and for deadness alike. Data edges and `keep` edges
/// stay, and of parallel control edges the first. On a plain DAG this is the unique transitive reduction.
template <graph Graph>
constexpr plan_result<Graph> transitive_reduction(const Graph& input) {
  auto source = detail::open(input);
  if (!source) return source.error();
  detail::reduce(source->graph(), source->flow);
  return std::move(source->plan);
}

}  // namespace flowpass
