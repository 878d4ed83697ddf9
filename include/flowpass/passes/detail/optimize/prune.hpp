#pragma once

#include <utility>
#include <vector>

#include <flowpass/passes/detail/optimize/outputs.hpp>
#include <flowpass/passes/detail/optimize/transfers.hpp>

namespace flowpass::detail {

/// A control edge from one of these says something else than a data edge: an output of a switch or recv can be dead
/// while the node is live, and one of an opaque node comes when it likes.
constexpr bool needs_anchor(role r) { return r == role::switch_ || r == role::recv || r == role::opaque; }

/// Removes what nothing needs, and turns into noops the nodes whose value nothing needs.
class pruner {
 public:
  constexpr explicit pruner(workbench& bench) : bench_(bench) {}

  /// Being unused spreads to producers and being always ready to consumers, so each has a sweep in its direction.
  constexpr void run(const std::vector<id>& order) {
    for (std::size_t at = order.size(); at-- > 0;) drop_unused_value(order[at]);
    for (const id node : order) {
      if (!is_always_ready(node)) continue;
      release_consumers(node);
      drop_unused_value(node);
    }
  }

  /// Drops the yields and carried inputs of the outputs that nothing needs. Until a `run` over all nodes has removed
  /// the readers and carriers of those, the graph is not valid.
  constexpr void drop_unused_outputs() {
    needed_outputs needs(edit_);
    for (id node = 0; node < graph_.node_count(); ++node) {
      if (graph_.live(node)) note_own_needs(node, needs);
    }
    for (const id edge : std::move(needs).unneeded_feeds()) {
      const id owner = graph_.edges[edge].target;
      const int yields = graph_.ports(edge).yields();
      if (yields >= 0) dropped_outputs_.intern(owner, yields);
      if (yields < 0) wait_instead(edge, owner, reason::output_unused);
      edit_.remove_edge(edge, reason::output_unused);
    }
  }

 private:
  /// What a node needs even if no value of it is used.
  constexpr void note_own_needs(id node, needed_outputs& needs) {
    const node_record& record = graph_.nodes[node];
    const bool stays_for_effects = graph_.is_owner(node) && !record.pure && !record.keep && graph_.outputs_are_marked;
    if (!(may_lose_values(node) || stays_for_effects) || has_delay(node)) needs.need_whole(node);
    if (stays_for_effects || pinned_[node] || (record.role != role::noop && !may_become_noop(node)))
      needs.need_node(node);
    if (record.role != role::opaque) return;
    for (const id edge : edit_.outputs(node)) {  // An anchor may come to read it.
      if (graph_.edges[edge].is_data()) needs.need_value(edge);
    }
  }

  [[nodiscard]] constexpr degree edges_of(id node) const { return edit_.degree_of(node); }

  constexpr void drop_unused_value(id node) {
    if (!graph_.live(node) || graph_.nodes[node].keep || !value_is_unused(node)) return;
    if (graph_.has_bodies() && is_held_by_bodies(node)) return;
    if (edges_of(node).out() == 0 && edges_of(node).kept == 0) {
      if (graph_.has_bodies()) hand_over_captures(node, true);
      edit_.remove_node(node, reason::unused);
    } else if (may_become_noop(node) && !is_always_ready(node) && !has_delay(node)) {
      make_noop(node);
    }
  }

  /// An owner stays with what it holds, and a carrier with its output.
  [[nodiscard]] constexpr bool is_held_by_bodies(id node) const {
    const int carried = graph_.carried_by(node);
    return pinned_[node] || (carried >= 0 && dropped_outputs_.find(graph_.owner_of(node), carried) == none);
  }

  /// An owner starts only after its captures, and dies with them. So before a node's contents go, and `with_node` the
  /// node itself, the owners that stay get control edges for what those captured.
  constexpr void hand_over_captures(id node, bool with_node) {
    for (const id edge : awaited_edges(edit_, node)) {
      const edge_record ends = graph_.edges[edge];
      const id waiter = waiter_of(graph_, ends);
      if (with_node ? waiter != node : ends.target != node) wait_instead(edge, waiter, reason::value_unused);
    }
  }

  /// Gives `waiter` the order and the deadness that an edge passes on.
  constexpr void wait_instead(id edge, id waiter, reason why) {
    const edge_record ends = graph_.edges[edge];
    const bool is_anchored = ends.is_data() && needs_anchor(graph_.role_of(ends.source));
    edit_.add_control(is_anchored ? anchor_for(edge) : ends.source, waiter, why);
  }

  /// A delay on a value would be lost with it.
  constexpr bool has_delay(id node) {
    if (!graph_.has_delays()) return false;
    for (const id edge : edit_.inputs(node)) {  // NOLINT(readability-use-anyofallof): the list is no common range.
      if (graph_.delay(edge) != 0) return true;
    }
    return false;
  }

  [[nodiscard]] constexpr bool is_always_ready(id node) const {
    const node_record& it = graph_.nodes[node];
    const bool does_nothing = it.role == role::constant || it.role == role::noop;
    return does_nothing && !it.keep && edges_of(node).in() == 0 && edges_of(node).control_out > 0;
  }

  [[nodiscard]] constexpr bool value_is_unused(id node) const {
    return graph_.nodes[node].role == role::noop || (may_lose_values(node) && edges_of(node).data_out == 0);
  }

  [[nodiscard]] constexpr bool may_lose_values(id node) const {
    const node_record& record = graph_.nodes[node];
    if (is_control_flow(record.role) || record.role == role::send || record.role == role::recv) return false;
    return graph_.outputs_are_marked && record.pure && !record.keep;
  }

  constexpr bool may_become_noop(id node) {
    const role r = graph_.role_of(node);
    if (r != role::identity) return r != role::noop && r != role::opaque;
    const edge_record& value = graph_.edges[*edit_.inputs(node)];
    const bool is_anchor = needs_anchor(graph_.role_of(value.source)) && is_level(graph_, value);
    return !is_anchor;
  }

  constexpr void release_consumers(id node) {
    for (const id edge : edit_.outputs(node)) {
      if (graph_.edges[edge].kind == edge_kind::control) edit_.remove_edge(edge, reason::always_ready);
    }
  }

  constexpr void make_noop(id node) {
    if (graph_.is_owner(node)) hand_over_captures(node, false);
    for (const id edge : edit_.inputs(node)) {
      if (!graph_.edges[edge].is_data()) continue;
      if (!graph_.ports(edge).is_from_body()) wait_instead(edge, node, reason::value_unused);
      edit_.remove_edge(edge, reason::value_unused);
    }
    edit_.make_noop(node, reason::value_unused);
  }

  [[nodiscard]] constexpr tuple_key anchor_key(id edge, id cluster) const {
    const edge_record& it = graph_.edges[edge];
    return {it.source, static_cast<id>(graph_.ports(edge).output), bench_.where.device(it.target), cluster};
  }

  /// An identity on the output that `edge` reads. It is on the reader's device, so it adds no transfer, and in no
  /// other cluster than the reader's, so it closes no cycle of clusters.
  constexpr id anchor_for(id edge) {
    const edge_record it = graph_.edges[edge];
    find_anchors(it.source);
    for (const id cluster : {none, bench_.where.cluster(it.target)}) {
      const id anchor = anchors_.get(anchor_key(edge, cluster));
      if (anchor != none && graph_.live(anchor)) return anchor;
    }
    const id anchor = edit_.add_node({role::identity, it.source, it.target}, reason::anchor);
    edit_.add_data(it.source, anchor, reason::anchor, {graph_.ports(edge).output, 0}, graph_.origins(edge));
    return anchors_[anchor_key(edge, none)] = anchor;
  }

  /// An identity with a control input would pass that on too, so it cannot stand for the output alone.
  constexpr void find_anchors(id source) {
    if (searched_[source]) return;
    searched_.set(source);
    for (const id edge : edit_.outputs(source)) {
      const id reader = graph_.edges[edge].target;
      if (graph_.role_of(reader) != role::identity || edges_of(reader).in() != 1) continue;
      if (!is_level(graph_, graph_.edges[edge])) continue;
      anchors_[anchor_key(edge, bench_.where.cluster(reader))] = reader;
    }
  }

  workbench& bench_;
  basic_rewriter& edit_ = bench_.edit;
  const topology& graph_ = bench_.graph;
  flags pinned_ = pinned_owners(edit_);
  outlet_table dropped_outputs_;
  flags searched_;
  id_map<tuple_key, id> anchors_{none};
};

}  // namespace flowpass::detail
