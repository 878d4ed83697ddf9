#pragma once

// An owner runs as one node of its body, so an order is found among the nodes of each body, and these are then nested.

#include <algorithm>
#include <span>
#include <vector>

#include <flowpass/core/flags.hpp>
#include <flowpass/core/topology.hpp>

namespace flowpass::detail {

/// The same precedence as each body sees it: what leads into a body leads to its owner, and nothing leads out of one.
/// Ids that are no nodes count as outside all bodies.
constexpr adjacency among_siblings(const topology& graph, const adjacency& successors) {
  return group(successors.size(), [&](auto emit) {
    for (id node = 0; node < successors.size(); ++node) {
      for (const id next : successors[node]) {
        if (const id sibling = graph.lifted(next, graph.body_of(node)); sibling != none) emit(node, sibling);
      }
    }
  });
}

/// The nodes that are directly in each body, as `order` has them, and then those outside all. It leaves out the
/// brackets that start owners.
constexpr adjacency members_of_bodies(const topology& graph, std::span<const id> order) {
  const id outside = count_of(graph.bodies.list);
  return group(outside + 1, [&](auto emit) {
    for (const id node : order) {
      if (node >= graph.node_count() || !graph.is_start(node)) emit(std::min(graph.body_of(node), outside), node);
    }
  });
}

/// Keeps the order within each body, and puts just before each owner its start and then its bodies in turn.
constexpr std::vector<id> nested(const topology& graph, std::span<const id> order) {
  const adjacency members = members_of_bodies(graph, order);
  std::vector<id> waiting;  // A stack.
  const auto open = [&](body_id body) { waiting.insert(waiting.end(), members[body].rbegin(), members[body].rend()); };
  std::vector<id> listed;
  listed.reserve(order.size());
  flags is_open;
  for (open(members.size() - 1); !waiting.empty();) {
    const id node = waiting.back();
    if (node >= graph.node_count() || !graph.is_owner(node) || is_open[node]) {
      listed.push_back(node);
      waiting.pop_back();
      continue;
    }
    is_open.set(node);
    if (graph.bodies.has_brackets) listed.push_back(graph.bodies.start_of(node));
    const body_range own = graph.bodies.of_owner(node);
    for (body_id body = own.last; body-- > own.first;) open(body);
  }
  return listed;
}

/// Of two nodes, those that are or hold them in the innermost body that has both. They are one if either node holds the
/// other, or they are in two bodies of one owner.
constexpr std::pair<id, id> as_siblings(const topology& graph, id one, id other) {
  while (one != other && graph.body_of(one) != graph.body_of(other)) {
    id& deeper = graph.depth_of(one) > graph.depth_of(other) ? one : other;
    deeper = graph.owner_of(deeper);
  }
  return {one, other};
}

}  // namespace flowpass::detail
