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

/// Where a node stands in the DAG that is reduced. One that ends paths is split in two: one half takes its inputs, and
/// the other has its outputs.
struct ranked_node {
  id as_target = 0;
  id as_source = 0;
  bool passes_deadness = false;
  bool waits_for_data = false;
};

struct ranking {
  std::vector<ranked_node> nodes;
  id ranks = 0;
};

constexpr ranking ranking_of(const topology& graph, const std::vector<id>& order) {
  ranking ranked{.nodes = std::vector<ranked_node>(graph.node_count(), ranked_node{})};
  for (const id node : order) {
    const role r = graph.role_of(node);
    const id first = ranked.ranks;
    ranked.ranks += ends_paths(r) ? 2U : 1U;
    ranked.nodes[node] = {.as_target = first,
                          .as_source = ranked.ranks - 1,
                          .passes_deadness = !ignores_dead_inputs(r),
                          .waits_for_data = r != role::merge};
  }
  return ranked;
}

/// With `strict`, the edges into nodes that die with their inputs, of which the control edges are removable. Without,
/// every edge that its target waits for, of which the control edges into the other nodes are removable.
constexpr ranked_dag paths_of(const topology& graph, const ranking& ranked, bool strict) {
  return ranked_dag(ranked.ranks, graph.edge_count(), [&graph, nodes = ranked.nodes.data(), strict](auto emit) {
    each_edge(graph, [=](id edge, const edge_record& it) {
      const ranked_node& target = nodes[it.target];
      const bool on_paths = strict ? target.passes_deadness : target.waits_for_data || !it.is_data();
      const bool removable = it.kind == edge_kind::control && target.passes_deadness == strict;
      if (on_paths) emit(nodes[it.source].as_source, target.as_target, removable ? edge : none);
    });
  });
}

/// Drops the removable edges of `paths` that other paths imply. True if there were any.
constexpr bool drop_implied(topology& graph, const ranked_dag& paths) {
  const std::vector<edge_verdict> verdicts = implied_edges(paths);
  bool dropped = false;
  for (edge_record* edge = graph.edges.data(); const edge_verdict found : verdicts) {
    const bool implied = found == edge_verdict::implied;
    edge->removed = implied ? reason::implied : edge->removed;
    dropped |= implied;
    ++edge;
  }
  return dropped;
}

/// True if it removed anything.
constexpr bool reduce(topology& graph, const precedence& flow) {
  const bool lenient_nodes = graph.may_have(role::merge) || graph.may_have(role::trigger) || graph.may_have(role::recv);
  const ranking ranked = ranking_of(graph, flow.order);
  const bool dropped = drop_implied(graph, paths_of(graph, ranked, true));
  return (lenient_nodes && drop_implied(graph, paths_of(graph, ranked, false))) || dropped;
}

}  // namespace detail

/// Removes each control edge that another path implies, for order and for deadness alike. Data edges and `keep` edges
/// stay, and of parallel control edges the first. On a plain DAG this is the unique transitive reduction.
/// Fails as `validate` does. Memory is linear. Time is linear where control edges are short, and at worst one pass over
/// the graph for each 512 nodes that have control edges out.
template <graph Graph>
constexpr plan_result<Graph> transitive_reduction(const Graph& input) {
  auto source = detail::open(input);
  if (!source) return source.error();
  detail::reduce(source->graph(), source->flow);
  return std::move(source->plan);
}

}  // namespace flowpass
