#pragma once

#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/core/detail/firing.hpp>
#include <flowpass/core/detail/liveness.hpp>

namespace flowpass::detail {

constexpr void leave_to_owners(const topology& graph, const flags& fusible, std::vector<id>& kinds) {
  for (id node = 0; node < graph.node_count(); ++node) {
    if (graph.body_of(node) == none) continue;
    kinds[node] = none;
    if (graph.does_users_work(node) && !fusible[node]) kinds[graph.outermost(node)] = none;
  }
  each_edge(graph, [&](id edge, const edge_record& ends) {
    if (graph.body_of(ends.source) != none && graph.delay(edge) > 0) kinds[graph.outermost(ends.source)] = none;
  });
}

/// A number that is equal for nodes that may share a cluster: they are on one device, in one frame, and live under the
/// same conditions. It is `none` for a node that stays out. An owner stands for its contents, which get `none`, and it
/// stays out if any of them would.
constexpr std::vector<id> cluster_kinds(const basic_plan& source, const frame_table& frames, const flags& fusible,
                                        const sites& where) {
  const topology& graph = source.records();
  const liveness live_when(source, frames);
  const firing_gaps firing(source);
  std::vector<id> kinds(graph.node_count() + graph.frames, none);
  id_table<tuple_key> table;
  for (id node = 0; node < graph.user_nodes; ++node) {
    if (!fusible[node] || is_control_flow(graph.role_of(node)) || graph.role_of(node) == role::recv) continue;
    // Which iterations it fires in: all, the first, or some that are its own.
    id apart = firing.fires_every_iteration(node) ? none : node;
    if (firing.fires_in_first_iteration_only(node)) apart = none - 1;
    kinds[node] = table.intern({where.device(node), frames.of_inputs[node], live_when[node], apart});
  }
  if (graph.has_bodies()) leave_to_owners(graph, fusible, kinds);
  // A negative delay lets one node start in the middle of another, and a cluster shows no middle.
  for (id edge = 0; edge < graph.edge_count() && graph.has_leads; ++edge) {
    const edge_record& ends = graph.edges[edge];
    if (ends.live() && graph.delay(edge) < 0)
      kinds[graph.outermost(ends.source)] = kinds[graph.outermost(ends.target)] = none;
  }
  return kinds;
}

}  // namespace flowpass::detail
