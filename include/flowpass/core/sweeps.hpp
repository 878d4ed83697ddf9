#pragma once

// The two loops that nearly every pass is made of. Each takes its policy as an argument.

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <concepts>
#include <functional>
#include <span>
#include <vector>

#include <flowpass/core/error.hpp>
#include <flowpass/core/lists.hpp>
#include <flowpass/detail/scratch_array.hpp>
#include <flowpass/detail/stop.hpp>

namespace flowpass {

/// Chooses among the nodes that are ready. `offer(node, is_ready, after)` is called at the start for each node, with
/// `after` as `no_id`, and again for each of its inputs as that is done. `take()` gives the next node that is done, or
/// `no_id` to stop.
template <class Policy>
concept ready_policy = requires(Policy& policy, node_id node) {
  policy.offer(node, true, node);
  { policy.take() } -> std::same_as<node_id>;
};

namespace detail {

/// A negative number is below nothing.
[[gnu::always_inline]] constexpr bool is_below(std::integral auto number, id limit) {
  return static_cast<std::uint64_t>(number) < limit;
}

/// Adds each node's predecessors to `waiting`, and returns the number of edges. That is `none` if they are too many, or
/// if a list names an unknown node. `first`, if given, gets the number of each node's first edge.
template <successor_lists Lists>
[[gnu::always_inline]] constexpr id count_predecessors(const Lists& successors, id* waiting, id* first = nullptr) {
  const id nodes = successors.size();
  std::size_t edges = 0;
  if constexpr (std::same_as<Lists, adjacency>) {  // One loop, whose end is foreseen.
    for (const id next : successors.items) {
      if (next >= nodes) return none;
      ++waiting[next];
    }
    for (id node = 0; first != nullptr && node < nodes; ++node) first[node] = successors.first[node];
    return count_of(successors.items);
  }
  for (id node = 0; node < nodes; ++node) {
    if (first != nullptr) first[node] = static_cast<id>(edges);
    auto&& list = successors[node];
    edges += static_cast<std::size_t>(std::ranges::distance(list));
    for (const auto next : list) {
      if (!is_below(next, nodes)) [[unlikely]]
        return none;
      ++waiting[static_cast<id>(next)];
    }
  }
  return edges > max_graph_size ? none : static_cast<id>(edges);
}

/// Asks for the lists that will soon be wanted. If the policy cannot say which, those of the successors are, since in a
/// narrow graph they are soon taken.
template <successor_lists Lists>
[[gnu::always_inline]] constexpr void prefetch_ahead(const Lists& successors, auto& list, const auto& policy) {
  if constexpr (!std::same_as<Lists, adjacency> && requires { policy.upcoming(lookahead); }) {
    prefetch_header(successors, policy.upcoming(lookahead / 2));
    prefetch_items(successors, policy.upcoming(lookahead / 4));
  } else {
    for (const auto next : list) prefetch_items(successors, static_cast<id>(next));
  }
}

/// The rest of `ready_loop`, once `waiting` is counted.
template <successor_lists Lists>
[[gnu::always_inline]] constexpr void release_in_turn(const Lists& successors, id* waiting, ready_policy auto& policy) {
  for (id node = 0, nodes = successors.size(); node < nodes; ++node) policy.offer(node, waiting[node] == 0, no_id);
  const bool large = is_large(successors);
  for (id done = policy.take(); done != no_id; done = policy.take()) {
    auto&& list = successors[done];
    if (large) prefetch_ahead(successors, list, policy);
    for (const auto item : list) {
      const auto next = static_cast<id>(item);
      policy.offer(next, --waiting[next] == 0, done);
    }
  }
}

}  // namespace detail

/// Offers each node to `policy` as ready once all that come before it are done. Linear time, besides the policy's.
template <successor_lists Lists>
[[gnu::always_inline]] constexpr void ready_loop(const Lists& successors, ready_policy auto& policy) {
  detail::node_array<node_id> waiting(successors.size(), 0);
  const bool is_valid = detail::count_predecessors(successors, waiting.data()) != no_id;
  detail::require(is_valid, "ready_loop was given a successor that has no list of its own");
  detail::release_in_turn(successors, waiting.data(), policy);
}

/// Along the edges, or against them.
enum class direction : bool { forward, backward };

/// The best lengths so far, as `longest_paths` shows them to its policy.
template <class Length, class Shorter>
struct path_lengths {
  Length* best;

  constexpr Length operator[](node_id node) const { return best[node]; }
  constexpr void offer(node_id node, Length length) const { best[node] = std::max(best[node], length, Shorter{}); }
};

/// Calls `steps(node, paths)` for each node along a topological order, or against it, and returns the `lengths` with
/// each raised to the greatest that was offered. A step reads `paths[node]`, and calls `paths.offer(node, length)`.
template <std::copyable Length, std::strict_weak_order<Length, Length> Shorter = std::less<>,
          std::invocable<node_id, path_lengths<Length, Shorter>> Steps>
constexpr std::vector<Length> longest_paths(std::vector<Length> lengths, std::span<const node_id> order, direction way,
                                            Steps steps, Shorter /*shorter*/ = {}) {
  const path_lengths<Length, Shorter> paths{lengths.data()};
  for (std::size_t at = 0; at < order.size(); ++at)
    steps(order[way == direction::forward ? at : order.size() - 1 - at], paths);
  return lengths;
}

/// 0, 1, 2 and so on: a topological order of nodes that are numbered in one, as steps are.
constexpr std::vector<node_id> first_ids(node_id count) {
  std::vector<node_id> ids(count, 0);
  for (node_id at = 0; at < count; ++at) ids[at] = at;
  return ids;
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
