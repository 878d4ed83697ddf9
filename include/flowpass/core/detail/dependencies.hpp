#pragma once

// Writes down as edges the orders that reads and writes need, so that no pass has to know of them. All here is a
// template on the editor, so that a program whose graphs have no writes never instantiates it.

#include <optional>
#include <span>
#include <vector>

#include <flowpass/core/detail/hazards.hpp>
#include <flowpass/core/detail/lifting.hpp>
#include <flowpass/core/detail/liveness.hpp>
#include <flowpass/core/detail/walk/reduce.hpp>

namespace flowpass::detail {

/// Drops each pair that the graph or the other pairs put in order. No path through an opaque node implies one, so what
/// leads out of such a node starts at a second id.
template <class Pairs>
constexpr void drop_implied(const topology& graph, bool through_channels, Pairs& pairs) {
  const id nodes = graph.node_count();
  const auto each_order = [&](const auto& visit) {
    const auto link = [&](id earlier, id later, bool removable) {
      visit(ranked_edge{graph.role_of(earlier) == role::opaque ? nodes + earlier : earlier, later, removable});
    };
    for (const dependency& pair : pairs) link(pair.earlier, pair.later, true);
    each_edge(graph, [&](id edge, const edge_record& ends) {
      const id later = waiter_of(graph, ends);
      if (later == none || !graph.holds_back(edge)) return;
      if (later == ends.target || !ends.is_data() || graph.role_of(later) != role::opaque)
        link(ends.source, later, false);
    });
    for (const channel_ends& ends : channels_of(graph)) {
      if (through_channels && ends.joined()) link(ends.send, ends.recv, false);
    }
  };
  const id ids = graph.may_have(role::opaque) ? 2 * nodes : nodes;
  const adjacency successors =
      group(ids, [&](auto emit) { each_order([&](ranked_edge one) { emit(one.source, one.target); }); });
  scratch_array<id> rank(ids);
  rank_with_late_roots(successors, kahn_order(successors).data(), rank.data());
  scratch_array<ranked_edge> orders(successors.items.size());
  id count = 0;
  each_order([&](ranked_edge one) { orders[count++] = {rank[one.source], rank[one.target], one.removable}; });

  ranked_dag dag(ids, count, [&](id number) { return orders[number]; });
  scratch_array<edge_verdict> verdicts(count, edge_verdict::stays);
  judge_ranked_dag(dag, verdicts.data());
  std::size_t kept = 0;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    if (verdicts[at] == edge_verdict::stays) pairs[kept++] = pairs[at];
  }
  pairs.resize(kept, dependency{});
}

/// Adds the fewest control edges that give every dependency. Where the earlier node may be dead while the later is
/// live, a trigger stands between them. `Editor` has the `add_node` and `add_control` of a rewriter.
///
/// With `parts`, one for each node, it adds those that each part needs to keep its orders when it stands alone.
template <std::derived_from<basic_plan> Editor>
constexpr std::optional<problem> add_dependencies(Editor& edit, std::span<const id> parts = {}) {
  const frame_table frames = frames_of(edit);
  hazard_finder<Editor> hazards(edit, frames, parts);
  if (auto found = hazards.run()) return found;
  if (hazards.pairs.empty()) return {};
  drop_implied(edit.records(), parts.empty(), hazards.pairs);
  liveness live_when(edit, frames);
  std::vector<id> triggers(edit.id_limit(), none);
  for (dependency& pair : hazards.pairs) {
    id target = pair.later;
    const bool is_in_body = is_inner(edit.records(), target);  // All of one body is live together.
    if (!is_in_body && !live_when.implies(pair.later, pair.earlier)) {
      id& trigger = triggers[pair.later];
      if (trigger == none) {
        trigger = edit.add_node({role::trigger, pair.later}, pair.why);
        edit.add_control(trigger, pair.later, pair.why);
      }
      target = trigger;
    }
    pair.edge = edit.add_control(pair.earlier, target, pair.why);
    access::state(edit)->graph.storage.dependencies.push_back(pair);
  }
  return {};
}

}  // namespace flowpass::detail
