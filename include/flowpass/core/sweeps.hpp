#pragma once

// The two loops that nearly every pass is made of. Each takes its policy as an argument.

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <concepts>
#include <functional>
#include <span>
#include <vector>

#include <flowpass/core/lists.hpp>

namespace flowpass {

/// Chooses among the nodes that are ready. `offer(node, is_ready, after)` is called at the start for each node, with
/// `after` as `no_id`, and again for each of its inputs as that is done. `take()` gives the next node that is done, or
/// `no_id` to stop.
template <class Policy>
concept ready_policy = requires(Policy& policy, node_id node) {
  policy.offer(node, true, node);
  { policy.take() } -> std::same_as<node_id>;
};

/// Offers each node to `policy` as ready once all that come before it are done. Linear time, besides the policy's.
[[gnu::always_inline]] constexpr void ready_loop(const adjacency& successors, ready_policy auto& policy) {
  std::vector<node_id> degrees = detail::zeros(successors.size());
  node_id* const waiting = degrees.data();
  for (const node_id next : successors.items) ++waiting[next];
  for (node_id node = 0, nodes = successors.size(); node < nodes; ++node) policy.offer(node, waiting[node] == 0, no_id);
  const bool large = successors.is_large();
  for (node_id done = policy.take(); done != no_id; done = policy.take()) {
    const std::span<const node_id> list = successors[done];
    if (large) {  // In a narrow graph these are soon taken, with nothing to do while they load.
      for (const node_id next : list) successors.prefetch(next);
    }
    for (const node_id next : list) policy.offer(next, --waiting[next] == 0, done);
  }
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
