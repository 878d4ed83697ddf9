#pragma once

// Graphs of plain dependencies, such as those between modules, may have cycles that are no mistake.

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/transitive_reduction.hpp>

namespace flowpass {

/// Asks that a cycle be no error, in a graph with only ordinary nodes and control edges, and no writes, bodies or
/// negative delays.
///
/// A plan that keeps a cycle can be read, explained, drawn, rebuilt and applied. Any pass refuses it, and `validate`
/// names one of its cycles.
struct keep_cycles {};

/// `validate`, with the same complexity and errors, except that it accepts the cycles that `keep_cycles` allows.
template <graph Graph>
constexpr plan_result<Graph> validate(const Graph& input, keep_cycles /*asked*/) {
  auto source = detail::numbered(input);
  if (!source || detail::planned<Graph>) return source;
  const std::optional<detail::problem> found = detail::find_flow_fault(*source);
  if (!found) return source;
  topology& graph = detail::access::state(*source)->graph;
  const bool is_plain = graph.roles <= 1 && !graph.has_leads && !graph.has_bodies() &&
                        std::ranges::none_of(graph.edges, &edge_record::is_data);
  if (!is_plain) return source->named(*found);
  graph.keeps_cycles = true;
  return source;
}

/// Keeps every edge that is on a cycle, and reduces the rest with each set of nodes that lead to each other taken as
/// one. It fails as `validate` with `keep_cycles` does, and has the complexity of a reduction without cycles.
template <graph Graph>
constexpr plan_result<Graph> transitive_reduction(const Graph& input, keep_cycles asked) {
  auto source = validate(input, asked);
  if (!source) return source;
  if (!source->records().keeps_cycles) return transitive_reduction(std::move(*source));
  detail::plan_state state{source->records()};
  topology& graph = state.graph;
  const std::vector<node_id> ring = strong_components(source->successors());
  std::vector<edge_id> between;
  const auto rings = make_graph<node_id>([&](describer<node_id>& out) {
    for (node_id at = 0, last = std::ranges::max(ring); at <= last; ++at) out.node(at);
    each_edge(graph, [&](edge_id edge, const edge_record& it) {
      if (ring[it.source] == ring[it.target]) return;
      out.control(ring[it.source], ring[it.target], {it.kind == edge_kind::kept_control, graph.delay(edge)});
      between.push_back(edge);
    });
  });
  for (const edge_ref<node_id>& it : transitive_reduction(rings).value().removed_edges())
    graph.edges[between[it.index]].removed = reason::implied;
  return detail::access::make<plan<node_t<Graph>>>(detail::access::handles(*source),
                                                   detail::shared_ptr(std::move(state)));
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
