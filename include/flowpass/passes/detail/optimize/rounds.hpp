#pragma once

#include <vector>

#include <flowpass/passes/detail/optimize/bypass.hpp>
#include <flowpass/passes/detail/optimize/gather.hpp>
#include <flowpass/passes/detail/optimize/recent_edits.hpp>

namespace flowpass::detail {

/// Drops each control edge from `first_new` on whose target already waits for its source.
constexpr void drop_repeated_controls(basic_rewriter& edit, id first_new) {
  const topology& graph = edit.records();
  const auto may_go = [&](id edge) { return edge >= first_new && graph.edges[edge].kind == edge_kind::control; };
  marks tidied;
  marks waited_for;
  for (id newer = first_new; newer < graph.edge_count(); ++newer) {
    const id node = graph.edges[newer].target;
    if (!graph.edges[newer].live() || !tidied.insert(node)) continue;
    waited_for.clear();
    for (const id edge : edit.inputs(node)) {
      const edge_record& input = graph.edges[edge];
      const bool is_awaited =
          !is_loose_for_waiter(graph, edge) && (!input.is_data() || graph.role_of(node) != role::merge);
      if (!may_go(edge) && is_awaited) waited_for.insert(input.source);
    }
    for (const id edge : edit.inputs(node)) {
      if (may_go(edge) && !waited_for.insert(graph.edges[edge].source)) edit.remove_edge(edge, reason::implied);
    }
  }
}

/// What a sweep is given: all nodes in a topological order, or some in any order.
enum class sweep_of : bool { some_nodes, all_nodes };

constexpr void sweep_noops(workbench& bench, const variables& state, const std::vector<id>& nodes, sweep_of extent) {
  const id first_new = bench.graph.edge_count();
  pruner prune(bench);
  if (extent == sweep_of::all_nodes && bench.graph.has_bodies()) prune.drop_unused_outputs();
  prune.run(nodes);
  bypasser(bench, state).run(nodes);
  drop_repeated_controls(bench.edit, first_new);
}

constexpr void sweep_noops(workbench& bench, const variables& state) {
  sweep_noops(bench, state, bench.edit.order(), sweep_of::all_nodes);
}

/// Each edit can make room for another beside it. These rounds look only there, so a long run of such edits does not
/// cost a pass over the graph for each.
constexpr void follow_up(workbench& bench, const variables& state, recent_edits& recent) {
  while (recent.are_few()) {
    recent.drop_implied();
    const std::vector<id> touched = recent.take_touched();
    sweep_noops(bench, state, touched, sweep_of::some_nodes);
    barrier_finder(bench, recent.edges_around(touched)).run();
  }
}

}  // namespace flowpass::detail
