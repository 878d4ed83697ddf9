#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/core/detail/hazards.hpp>
#include <flowpass/core/detail/liveness.hpp>
#include <flowpass/core/detail/reach/reducer.hpp>

// Writes down as edges the orders that reads and writes need, so that no pass has to know of them.

namespace flowpass::detail {

/// A rewriter without handles.
class own_rewriter : public basic_rewriter {
 public:
  constexpr explicit own_rewriter(shared_ptr<plan_state> state) : basic_rewriter(std::move(state)) {}
};

/// Drops each pair that the graph or the other pairs put in order, by reducing a graph of nothing but orders.
constexpr void drop_implied(const topology& graph, bool through_channels, std::vector<dependency>& pairs) {
  topology orders;
  orders.nodes.assign(graph.node_count(), node_record{});
  for (id node = 0; node < graph.node_count(); ++node)
    set_role(orders, node, graph.role_of(node) == role::opaque ? role::opaque : role::ordinary);
  for (const dependency& it : pairs) orders.edges.push_back({it.earlier, it.later, edge_kind::control});
  each_edge(graph, [&](id edge, const edge_record& it) {
    const bool is_awaited = !graph.is_loose(edge) && (!it.is_data() || graph.role_of(it.target) != role::merge);
    if (is_awaited) orders.edges.push_back({it.source, it.target, edge_kind::kept_control});
  });
  for (const channel_ends& ends : channels_of(graph)) {
    if (through_channels && ends.joined()) orders.edges.push_back({ends.send, ends.recv, edge_kind::kept_control});
  }
  orders.user_nodes = orders.node_count();
  orders.user_edges = orders.edge_count();
  own_rewriter edit(shared_ptr(plan_state{std::move(orders)}));
  reducer(edit).run();
  std::size_t kept = 0;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    if (edit.records().edges[at].live()) pairs[kept++] = pairs[at];
  }
  pairs.resize(kept, dependency{});
}

/// Adds the fewest control edges that give every dependency. Where the earlier node may be dead while the later is
/// live, a trigger stands between them.
///
/// With `parts`, one for each node, it adds those that each part needs to keep its orders when it stands alone.
constexpr std::optional<problem> add_dependencies(basic_rewriter& edit, std::span<const id> parts = {}) {
  const frame_table frames = frames_of(edit);
  hazard_finder hazards(edit, frames, parts);
  if (auto found = hazards.run()) return found;
  if (hazards.pairs.empty()) return {};
  drop_implied(edit.records(), parts.empty(), hazards.pairs);
  liveness live_when(edit, frames);
  id_map<id, id> triggers(none);
  for (dependency& it : hazards.pairs) {
    id target = it.later;
    if (!live_when.implies(it.later, it.earlier)) {
      id& trigger = triggers[it.later];
      if (trigger == none)
        edit.add_control(trigger = edit.add_node({role::trigger, it.later}, it.why), it.later, it.why);
      target = trigger;
    }
    it.edge = edit.add_control(it.earlier, target, it.why);
    access::state(edit)->graph.storage.dependencies.push_back(it);
  }
  return {};
}

/// The same for a graph with writes that has just been described, which it checks first.
constexpr std::optional<problem> settle_dependencies(shared_ptr<plan_state>& state) {
  own_rewriter edit(std::move(state));
  std::optional<problem> found = check_flow(edit);
  if (!found) found = find_written_constant(edit);
  if (!found && needs_dependencies(edit.records())) found = add_dependencies(edit);
  state = std::move(access::state(edit));
  return found;
}

}  // namespace flowpass::detail
