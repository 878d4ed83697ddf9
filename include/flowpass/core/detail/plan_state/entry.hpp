#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <flowpass/core/detail/orders.hpp>
#include <flowpass/core/detail/plan_state.hpp>  // NOLINT(*-include-cycle)

namespace flowpass::detail {

/// Lists the successors in one pass over the edges, if they are sorted by source, as successor lists are.
constexpr bool list_sorted_successors(const topology& graph, precedence& flow) {
  if (graph.channels.size() > 0 || graph.may_have(role::next_iteration) || !flow.successors.first.empty()) return false;
  if (graph.has_bodies()) return false;
  reset(flow.successors.first, std::size_t{graph.node_count()} + 1);
  reset(flow.successors.items, graph.edge_count());
  id* const first = flow.successors.first.data();
  id* const items = flow.successors.items.data();
  const edge_record* const edges = graph.edges.data();
  id other_kinds = 0;
  for (id edge = 0, end = graph.edge_count(), latest = 0; edge < end; ++edge) {
    const edge_record record = edges[edge];
    if (record.source < latest || record.removed != reason::none) return false;
    latest = record.source;
    first[latest + 1] = edge + 1;
    items[edge] = record.target;
    other_kinds |= static_cast<id>(record.kind) ^ static_cast<id>(edge_kind::control);
  }
  // A node without successors has not been written to.
  for (id node = 0, nodes = graph.node_count(); node < nodes; ++node) {
    if (first[node + 1] == 0) first[node + 1] = first[node];
  }
  flow.plain = other_kinds == 0;
  return true;
}

constexpr void sort_order(const topology& graph, precedence& flow, const auto& key_of) {
  flow.order = group(graph.node_count() + 2, [&](auto emit) {
                 for (const id node : flow.order) emit(key_of(node), node);
               }).items;
}

/// Puts each new node just after its last input, which is much quicker than sorting. False if that is no order.
constexpr bool mend_order(const topology& graph, precedence& flow, id sorted_edges) {
  const id old_nodes = count_of(flow.order);
  std::vector<id> key(graph.node_count(), 1);
  for (id at = 2; const id node : flow.order) key[node] = at++;
  const std::vector<channel_ends> channels = channels_of(graph);
  const auto each_new_step = [&](const auto& visit) {
    for (id edge = sorted_edges; edge < graph.edge_count(); ++edge) {
      const edge_record& record = graph.edges[edge];
      if (!record.live() || graph.is_back_edge(record)) continue;
      visit(record.source, record.target);
      const id channel = record.is_data() && !channels.empty() ? graph.nodes[record.target].channel : none;
      if (channel != none && channels[channel].joined()) visit(channels[channel].send, channels[channel].recv);
    }
  };
  each_new_step([&](id from, id to) { key[to] = to < old_nodes ? key[to] : std::max(key[to], key[from]); });
  bool holds = true;
  each_new_step([&](id from, id to) { holds = holds && (key[from] == key[to] ? from < to : key[from] < key[to]); });
  if (!holds) return false;
  for (id node = old_nodes; node < graph.node_count(); ++node) flow.order.push_back(node);
  sort_order(graph, flow, [&](id node) { return graph.live(node) ? key[node] : 0; });
  return true;
}

FLOWPASS_ENTRY plan_state plan_state::copy() {
  plan_state made{graph, {{}, order()}, removed_nodes, sorted_edges};
  made.has_order.ensure([] {});
  return made;
}

FLOWPASS_ENTRY void plan_state::list_successors() {
  has_successors.ensure([&] {
    flow.plain = false;
    if (list_sorted_successors(graph, flow)) return;
    flow.successors.assign(graph.node_count(), [&](auto emit) { each_precedence(graph, emit); });
  });
}

FLOWPASS_ENTRY void plan_state::find_order() {
  has_order.ensure([&] {
    if (flow.order.empty() || has_cycle || graph.has_bodies() || !mend_order(graph, flow, sorted_edges)) {
      flow.order = kahn_order(successors());
      has_cycle = flow.order.size() < graph.node_count();
      if (removed_nodes > 0) sort_order(graph, flow, [&](id node) { return graph.live(node) ? 1U : 0U; });
    }
    sorted_edges = graph.edge_count();
  });
}

/// An owner's slots may have gaps, and what comes from its bodies has none. `inputs` has two lists for each node.
constexpr void sort_inputs_of_owners(const topology& graph, adjacency& inputs) {
  const auto is_before = [&](id one, id other) {
    return std::pair(graph.ports(one).input, one) < std::pair(graph.ports(other).input, other);
  };
  for (const body_record& body : graph.bodies.list) {
    const id* const first = inputs.first.data() + (std::size_t{2} * body.owner);
    if (body.number == 0) std::sort(inputs.items.begin() + first[0], inputs.items.begin() + first[1], is_before);
  }
}

FLOWPASS_ENTRY void plan_state::list_inputs() {
  has_inputs.ensure([&] {
    inputs.assign(2 * graph.node_count(), [&](auto emit) {
      each_edge(graph, [&](id edge, const edge_record& record) {
        emit((2 * record.target) + (record.is_data() ? 0 : 1), edge);
      });
    });
    const bool has_owners = graph.has_bodies();
    if (has_owners) sort_inputs_of_owners(graph, inputs);
    each_edge(graph, [&](id edge, const edge_record& record) {
      if (!record.is_data() || (has_owners && graph.is_owner(record.target))) return;
      const id* const first = inputs.first.data() + (std::size_t{2} * record.target);
      const auto slot = static_cast<id>(graph.ports(edge).input);
      if (slot < first[1] - first[0]) inputs.items[first[0] + slot] = edge;  // A rewriter may have left a gap.
    });
    for (id node = 0; node <= graph.node_count(); ++node) inputs.first[node] = inputs.first[std::size_t{2} * node];
    inputs.first.resize(std::size_t{graph.node_count()} + 1, 0);
  });
}

FLOWPASS_ENTRY void plan_state::list_outputs() {
  has_outputs.ensure([&] {
    outputs.assign(graph.node_count(), [&](auto emit) {
      each_edge(graph, [&](id edge, const edge_record& record) { emit(record.source, edge); });
    });
  });
}

}  // namespace flowpass::detail
