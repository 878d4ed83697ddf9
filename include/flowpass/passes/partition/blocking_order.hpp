#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <vector>

#include <flowpass/core/detail/nesting.hpp>
#include <flowpass/core/sequence.hpp>
#include <flowpass/passes/partition/partitioned.hpp>

namespace flowpass {

/// For each part, an order in which one thread can run its nodes without deadlock, even if each send blocks until it is
/// received. A pair within a part is a copy, and its send must not block. Back edges are ignored, so the promise is for
/// graphs without loops. An owner's contents come just before it.
///
/// The orders are cut from one order of the whole graph, in which a send and its recv are a single step. Only the
/// user's own pairs can make that impossible, which is `fault::cycle`. Linear time.
template <handle Node, handle Device>
constexpr result<std::vector<sequence<Node>>, Node> blocking_order(const partitioned<Node, Device>& split) {
  const plan<Node>& edits = split;
  const topology& graph = edits.records();
  std::vector<node_id> send_for(graph.node_count(), no_id);
  std::vector<node_id> recv_for = send_for;
  for (const transfer<Device>& pair : split.transfers()) {
    if (split.part_of(pair.send) != split.part_of(pair.recv)) recv_for[send_for[pair.recv] = pair.send] = pair.recv;
  }
  const auto step_of = [&](node_id node) { return send_for[node] == no_id ? node : send_for[node]; };
  adjacency successors = group(graph.node_count(), [&](auto emit) {
    detail::each_precedence(graph, [&](node_id earlier, node_id later) {
      if (step_of(earlier) != step_of(later)) emit(step_of(earlier), step_of(later));
    });
  });
  if (graph.has_bodies()) successors = detail::among_siblings(graph, successors);
  std::vector<node_id> steps = detail::kahn_order(successors);
  if (steps.size() < graph.node_count()) {
    return edits.named({.what = fault::cycle, .nodes = detail::find_cycle(successors, steps)});
  }
  if (graph.has_bodies()) steps = detail::nested(graph, steps);

  std::vector<std::vector<node_id>> orders(split.parts().size(), std::vector<node_id>{});
  for (const node_id node : steps) {
    if (!graph.live(node) || step_of(node) != node) continue;
    orders[split.part_of(node)].push_back(node);
    if (recv_for[node] != no_id) orders[split.part_of(recv_for[node])].push_back(recv_for[node]);
  }
  std::vector<sequence<Node>> named;
  named.reserve(orders.size());
  for (const std::vector<node_id>& order : orders) named.push_back(detail::sequence_of(edits, order));
  return named;
}

/// The same for the `result` of `partition` or `schedule_recvs`, whose error is handed on.
template <handle Node, handle Device>
constexpr result<std::vector<sequence<Node>>, Node> blocking_order(
    const result<partitioned<Node, Device>, Node>& split) {
  if (!split) return split.error();
  return blocking_order(*split);
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
