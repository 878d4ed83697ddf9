#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <flowpass/detail/adjacency.hpp>

namespace flowpass::detail {

/// How many lists each node is in.
constexpr std::vector<id> in_degrees(const adjacency& successors) {
  std::vector<id> degree(successors.size(), 0);
  for (const id next : successors.items) ++degree[next];
  return degree;
}

/// A breadth-first topological order. Nodes on or below a cycle are left out.
constexpr std::vector<id> kahn_order(const adjacency& successors) {
  std::vector<id> degrees = in_degrees(successors);
  // Each candidate is written before it is known to be ready, which saves a branch that cannot be predicted.
  std::vector<id> order(degrees.size() + 1, 0);
  id* const waiting = degrees.data();
  id* const queue = order.data();
  id end = 0;
  const auto offer = [&](id node, id missing) {
    queue[end] = node;
    end += static_cast<id>(missing == 0);
  };
  for (id node = 0, nodes = successors.size(); node < nodes; ++node) offer(node, waiting[node]);
  const bool large = successors.is_large();
  for (id at = 0; at < end; ++at) {
    const std::span<const id> list = successors[queue[at]];
    if (large) {  // In a narrow graph these are soon taken from the queue, with nothing to do while they load.
      for (const id next : list) successors.prefetch(next);
    }
    for (const id next : list) offer(next, --waiting[next]);
  }
  order.resize(end, 0);
  return order;
}

/// Where each of `nodes` nodes stands in `order`, or `none`.
constexpr std::vector<id> positions(const std::vector<id>& order, id nodes) {
  std::vector<id> position(nodes, none);
  for (id at = 0; const id node : order) position[node] = at++;
  return position;
}

/// One cycle among the nodes that `kahn_order` left out: in the direction of its edges, from its least node.
constexpr std::vector<id> find_cycle(const adjacency& successors, const std::vector<id>& partial_order) {
  const std::vector<id> position = positions(partial_order, successors.size());
  // Every node that was left out has a predecessor that was left out, so walking backward must close a cycle.
  std::vector<id> previous(successors.size(), none);
  id start = none;
  for (id node = successors.size(); node-- > 0;) {
    if (position[node] != none) continue;
    start = node;
    for (const id next : successors[node]) previous[next] = node;
  }
  for (id step = 0; step < successors.size(); ++step) start = previous[start];
  id least = start;
  for (id node = previous[start]; node != start; node = previous[node]) least = std::min(least, node);
  std::vector<id> cycle{least};
  for (id node = previous[least]; node != least; node = previous[node]) cycle.push_back(node);
  std::reverse(cycle.begin() + 1, cycle.end());
  return cycle;
}

}  // namespace flowpass::detail
