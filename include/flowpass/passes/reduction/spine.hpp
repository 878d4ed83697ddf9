#pragma once

#include <vector>

#include <flowpass/analysis/precedence.hpp>
#include <flowpass/passes/reduction/ranking.hpp>

namespace flowpass::detail {

/// Each rank's closest neighbours along edges into nodes that die with their inputs.
struct nearest_ranks {
  std::vector<id> next;      ///< Or `none`.
  std::vector<id> previous;  ///< Plus one, or 0.
};

constexpr nearest_ranks nearest_of(const precedence& flow, const ranking& ranked) {
  nearest_ranks nearest{.next = std::vector<id>(ranked.ranks, none), .previous = std::vector<id>(ranked.ranks, 0)};
  const id* const as_target = ranked.as_strict_target.data();
  id* const previous = nearest.previous.data();
  for (const id node : flow.order) {
    const id source = ranked.as_source[node];
    id next = none;
    for (const id successor : flow.successors[node]) {
      const id target = as_target[successor];
      if (target == none) continue;
      next = target < next ? target : next;
      previous[target] = source + 1;  // The sources come in order, so the last is the closest.
    }
    nearest.next[source] = next;
  }
  return nearest;
}

/// Marks the longest of the paths that always step to `next`.
constexpr std::vector<char> longest_walk(const std::vector<id>& next) {
  std::vector<id> length(next.size(), 0);
  id start = none;
  for (id rank = count_of(next); rank-- > 0;) {
    if (next[rank] != none) length[rank] = length[next[rank]] + 1;
    if (start == none || length[rank] > length[start]) start = rank;
  }
  std::vector<char> on_walk(next.size(), 0);
  for (id rank = start; rank != none; rank = next[rank]) on_walk[rank] = 1;
  return on_walk;
}

/// Replaces each neighbour that is off the walk by the rank on the walk that its own neighbours lead to.
constexpr void follow_to(const std::vector<char>& on_walk, nearest_ranks& nearest) {
  for (id rank = count_of(on_walk); rank-- > 0;) {
    id& next = nearest.next[rank];
    if (next != none && on_walk[next] == 0) next = nearest.next[next];
  }
  for (id& previous : nearest.previous) {
    if (previous != 0 && on_walk[previous - 1] == 0) previous = nearest.previous[previous - 1];
  }
}

/// One long path, with a place where each node can join it and a place from which it reaches each node. It takes linear
/// time, and in a deep graph it proves most implied edges to be so.
class spine {
 public:
  constexpr spine(const precedence& flow, const ranking& ranked)
      : joins_(flow.order.size(), none), leaves_(flow.order.size(), 0) {
    nearest_ranks nearest = nearest_of(flow, ranked);
    follow_to(longest_walk(nearest.next), nearest);
    for (id node = 0, nodes = count_of(joins_); node < nodes; ++node) {
      joins_[node] = nearest.next[ranked.as_source[node]];
      leaves_[node] = nearest.previous[ranked.as_target[node]];
    }
  }

  /// A function of two nodes, which refers to the spine. True proves that a path of two edges or more joins them, and
  /// passes deadness on.
  [[nodiscard]] constexpr auto bypass_test() const {
    return [joins = joins_.data(), leaves = leaves_.data()](id source, id target) {
      return joins[source] < leaves[target];
    };
  }

 private:
  std::vector<id> joins_;   ///< A rank on the path that each node reaches, or `none`.
  std::vector<id> leaves_;  ///< One more than a rank on the path that reaches each node, or 0.
};

}  // namespace flowpass::detail
