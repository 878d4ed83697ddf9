#pragma once

#include <utility>
#include <vector>

#include <flowpass/analysis/validate.hpp>
#include <flowpass/passes/reduction/implied_edges.hpp>
#include <flowpass/passes/reduction/ranking.hpp>
#include <flowpass/passes/reduction/spine.hpp>

namespace flowpass {
namespace detail {

/// Appends an edge if its target dies with its inputs. It is removable if it is a control edge.
constexpr void add_if_strict(std::vector<ranked_edge>& edges, const ranking& ranked, id edge, const edge_record& it) {
  const id target = ranked.as_strict_target[it.target];
  if (target != none) append(edges, ranked.as_source[it.source], target, it.kind == edge_kind::control ? edge : none);
}

/// Drops the removable `edges` that paths of the others imply. True if there were any.
constexpr bool drop_implied(topology& graph, id ranks, const std::vector<ranked_edge>& edges) {
  bool dropped = false;
  const ranked_edge* edge = edges.data();
  for (const edge_verdict verdict : judge_edges(ranked_dag(ranks, edges))) {
    if (verdict == edge_verdict::implied) graph.edges[edge->number].removed = reason::implied;
    dropped = dropped || verdict == edge_verdict::implied;
    ++edge;
  }
  return dropped;
}

/// Reduces the control edges into nodes that die with their inputs, along paths of edges into such nodes.
constexpr bool reduce_strict(topology& graph, const precedence& flow, const ranking& ranked) {
  const spine path(flow, ranked);
  const auto bypasses = path.bypass_test();
  std::vector<ranked_edge> rest;
  rest.reserve(graph.edges.size());
  bool dropped = false;
  for (id edge = 0; edge_record & it : graph.edges) {
    // Leaving an edge out at once changes no other verdict, since the path that implies it is still there.
    if (it.removed == reason::none && it.kind == edge_kind::control && bypasses(it.source, it.target)) {
      it.removed = reason::implied;
      dropped = true;
    } else if (it.removed == reason::none) {
      add_if_strict(rest, ranked, edge, it);
    }
    ++edge;
  }
  return drop_implied(graph, ranked.ranks, rest) || dropped;
}

/// Reduces the control edges into nodes that ignore dead inputs, along paths of edges that their targets wait for.
constexpr bool reduce_lenient(topology& graph, const ranking& ranked) {
  std::vector<ranked_edge> edges;
  edges.reserve(graph.edges.size());
  each_edge(graph, [&](id edge, const edge_record& it) {
    const role target = graph.role_of(it.target);
    if (it.is_data() && target == role::merge) return;
    const bool removable = it.kind == edge_kind::control && ignores_dead_inputs(target);
    append(edges, ranked.as_source[it.source], ranked.as_target[it.target], removable ? edge : none);
  });
  return drop_implied(graph, ranked.ranks, edges);
}

/// True if it removed anything. `flow` must be that of the graph as it is now, its successors included.
constexpr bool reduce(topology& graph, const precedence& flow) {
  const bool lenient_nodes = graph.may_have(role::merge) || graph.may_have(role::trigger) || graph.may_have(role::recv);
  const ranking ranked = ranking_of(graph, flow.order);
  const bool dropped = reduce_strict(graph, flow, ranked);
  return (lenient_nodes && reduce_lenient(graph, ranked)) || dropped;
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
