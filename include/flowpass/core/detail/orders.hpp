#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include <flowpass/core/error.hpp>
#include <flowpass/core/sweeps.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass::detail {

/// Each candidate is written before it is known to be ready, which saves a branch that cannot be predicted. So the
/// queue needs one place to spare.
struct first_in_first_out {
  id* queue;
  id taken = 0;
  id end = 0;

  constexpr void offer(id node, bool is_ready, id /*after*/) {
    queue[end] = node;
    end += static_cast<id>(is_ready);
  }

  constexpr id take() { return taken < end ? queue[taken++] : none; }

  /// The node that will be taken after so many others, or else the last that is known to be.
  [[nodiscard]] constexpr id upcoming(id others) const { return queue[std::min(taken + others, end - 1)]; }
};

/// What `sort_breadth_first` finds.
struct sorted_counts {
  id nodes = 0;  ///< Those on or below a cycle are left out, and all if a list names an unknown one.
  id edges = 0;
};

/// Writes a breadth-first topological order to `order`, which needs one place to spare.
template <successor_lists Lists>
constexpr sorted_counts sort_breadth_first(const Lists& successors, id* order) {
  node_array<id> waiting(successors.size(), 0);
  const id edges = count_predecessors(successors, waiting.data());
  if (edges == none) return {};
  first_in_first_out policy{order};
  release_in_turn(successors, waiting.data(), policy);
  return {policy.end, edges};
}

/// The same as a vector.
template <successor_lists Lists>
constexpr std::vector<id> kahn_order(const Lists& successors) {
  std::vector<id> order = zeros(std::size_t{successors.size()} + 1);
  order.erase(order.begin() + sort_breadth_first(successors, order.data()).nodes, order.end());
  return order;
}

/// Takes the ready node with the least id, except that those from `urgent` on go before all others.
template <class Key = std::uint64_t>
struct first_listed {
  id urgent = none;
  heap<Key> ready = {};
  std::vector<id> order = {};

  constexpr void offer(id node, bool is_ready, id /*after*/) {
    if (is_ready) ready.push((Key{node < urgent} << 32U) | node);
  }

  constexpr id take() { return ready.empty() ? none : order.emplace_back(static_cast<id>(ready.pop())); }
};

/// The topological order that keeps closest to the order of description. Nodes on or below a cycle are left out.
template <successor_lists Lists>
constexpr std::vector<id> program_order(const Lists& successors, id urgent = none) {
  first_listed<> policy{urgent};
  policy.order.reserve(successors.size());
  ready_loop(successors, policy);
  return std::move(policy.order);
}

/// Where each of `nodes` nodes stands in `order`, or `none`.
constexpr std::vector<id> positions(std::span<const id> order, id nodes) {
  std::vector<id> position(nodes, none);
  for (id at = 0; const id node : order) position[node] = at++;
  return position;
}

/// One cycle among the nodes that `kahn_order` left out: in the direction of its edges, from its least node.
template <successor_lists Lists>
[[gnu::cold]] constexpr std::vector<id> find_cycle(const Lists& successors, const std::vector<id>& partial_order) {
  const std::vector<id> position = positions(partial_order, successors.size());

  // Every node that was left out has a predecessor that was left out, so walking backward must close a cycle.
  std::vector<id> previous(successors.size(), none);
  id start = none;
  for (id node = successors.size(); node-- > 0;) {
    if (position[node] != none) continue;
    start = node;
    for (const auto next : successors[node]) previous[static_cast<id>(next)] = node;
  }
  for (id step = 0; step < successors.size(); ++step) start = previous[start];

  id least = start;
  id length = 1;
  for (id node = previous[start]; node != start; node = previous[node], ++length) least = std::min(least, node);
  std::vector<id> cycle(length, least);
  for (id node = previous[least]; node != least; node = previous[node]) cycle[--length] = node;
  return cycle;
}

/// The cycle that kept `order` from being complete, if one did. Ids from `nodes` on are not nodes, and are left out.
template <successor_lists Lists>
constexpr std::optional<problem> cycle_among(id nodes, const Lists& successors, const std::vector<id>& order) {
  if (order.size() == successors.size()) return {};
  std::vector<id> cycle = find_cycle(successors, order);
  std::erase_if(cycle, [&](id item) { return item >= nodes; });
  return problem{.what = fault::cycle, .nodes = cycle};
}

}  // namespace flowpass::detail
