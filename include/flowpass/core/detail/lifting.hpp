#pragma once

// An edge into a body holds up the whole owner. These see each edge as the nodes beside its source do.

#include <vector>

#include <flowpass/core/basic_plan.hpp>

namespace flowpass::detail {

constexpr bool is_inner(const topology& graph, id node) { return graph.body_of(node) != none; }

/// False for a capture, and for an edge from a body to its owner.
constexpr bool is_level(const topology& graph, const edge_record& edge) {
  return !graph.has_bodies() || graph.body_of(edge.source) == graph.body_of(edge.target);
}

/// The node whose start waits for an edge: the target, or the owner that captures the source for it. It is `none` for
/// an edge from a body to its owner.
constexpr id waiter_of(const topology& graph, const edge_record& edge) {
  return graph.has_bodies() ? graph.lifted(edge.target, graph.body_of(edge.source)) : edge.target;
}

/// True if an edge does not show that its waiter starts after its source has ended.
constexpr bool is_loose_for_waiter(const topology& graph, id edge) {
  const edge_record& ends = graph.edges[edge];
  if (is_level(graph, ends)) return graph.is_loose(edge);
  const id waiter = waiter_of(graph, ends);
  return waiter == none || graph.is_loose(edge) || (ends.is_data() && graph.role_of(waiter) == role::opaque);
}

/// The edges that a node's start waits for. Those of an owner are its inputs and all that it captures.
constexpr std::vector<id> awaited_edges(auto& edit, id node) {
  const topology& graph = edit.records();
  std::vector<id> edges;
  const auto list = [&](id target) {
    for (const id edge : edit.inputs(target)) {
      const id source = graph.edges[edge].source;
      if (!is_inner(graph, source) || graph.lifted(source, graph.body_of(node)) != node) edges.push_back(edge);
    }
  };
  list(node);
  if (!graph.is_owner(node)) return edges;
  for (const id inner : edit.contents(node)) list(inner);
  return edges;
}

/// Takes a node out of its cluster, with all that it holds.
constexpr void release_with_contents(auto& edit, id node, reason why) {
  edit.release(node, why);
  if (!edit.records().is_owner(node)) return;
  for (const id inner : edit.contents(node)) edit.release(inner, why);
}

/// The successors of each node, and after those of one more id for each owner, which is its start: it follows the
/// owner's inputs and captures, and precedes its contents.
constexpr adjacency precedence_with_starts(const topology& graph) {
  std::vector<id> start(graph.node_count(), none);
  id ids = graph.node_count();
  for (id node = 0; node < graph.node_count(); ++node) {
    if (graph.is_owner(node)) start[node] = ids++;
  }
  return group(ids, [&](auto emit) {
    each_precedence(graph, emit);
    each_edge(graph, [&](id /*edge*/, const edge_record& ends) {
      const id waiter = waiter_of(graph, ends);
      if (waiter != none && start[waiter] != none) emit(ends.source, start[waiter]);
    });
    for (id node = 0; node < graph.node_count(); ++node) {
      if (graph.live(node) && is_inner(graph, node))
        emit(start[graph.owner_of(node)], start[node] == none ? node : start[node]);
      if (start[node] != none) emit(start[node], node);
    }
  });
}

/// All that comes before what in a plan. With bodies it has the ids of `precedence_with_starts`.
class full_flow {
 public:
  constexpr explicit full_flow(const basic_plan& source) : plain_(&flow_of(source)) {
    if (!source.records().has_bodies()) return;
    with_starts_.successors = precedence_with_starts(source.records());
    with_starts_.order = kahn_order(with_starts_.successors);
  }

  constexpr const precedence& operator*() const { return with_starts_.order.empty() ? *plain_ : with_starts_; }
  constexpr const precedence* operator->() const { return &**this; }

 private:
  const precedence* plain_;
  precedence with_starts_;
};

}  // namespace flowpass::detail
