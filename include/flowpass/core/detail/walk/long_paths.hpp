#pragma once

#include <cstddef>
#include <cstdint>

#include <flowpass/core/lists.hpp>
#include <flowpass/detail/scratch_array.hpp>

namespace flowpass::detail {

/// What a path that implies an edge may do at a node.
struct path_rule {
  bool may_enter = true;
  bool may_leave = true;
};

/// Flat lists of successors, with a topological order, and where paths may lead. A place is one more than a position in
/// that order, and 0 is no place.
struct path_graph {
  id size;
  const id* first;
  const id* targets;
  const id* order = nullptr;         ///< Unless the nodes are numbered in one.
  const path_rule* rules = nullptr;  ///< For each node, unless paths may lead anywhere.

  [[nodiscard]] constexpr id node_at(id place) const { return order == nullptr ? place - 1 : order[place - 1]; }
  [[nodiscard]] constexpr path_rule rule_at(id node) const { return rules == nullptr ? path_rule{} : rules[node]; }

  /// Lists that are read out of their order lie apart in memory.
  [[gnu::always_inline]] constexpr void prefetch_at(id place) const {
    if (order != nullptr && place - 1 < size) prefetch(targets + first[order[place - 1]]);
  }
};

/// The places as a forest, in which each hangs from the end of a longest path to it. The forest is cut into chains,
/// each of which goes as deep as it can.
class long_paths {
 public:
  [[gnu::noinline]] constexpr explicit long_paths(const path_graph graph)
      : previous_(std::size_t{graph.size} + 1), depth_(previous_.size()), end_(previous_.size(), 0) {
    hang(graph);
    for (id place = graph.size; place > 0; --place) {
      if (end_[place] == 0) end_[place] = place;
      id& above = end_[previous_[place]];
      if (depth_[end_[place]] > depth_[above]) above = end_[place];
    }
  }

  [[nodiscard]] constexpr id previous(id place) const { return previous_[place]; }
  [[nodiscard]] constexpr id depth(id place) const { return depth_[place]; }

  /// A chain is named by the place at which it ends.
  [[nodiscard]] constexpr id chain_of(id place) const { return end_[place]; }
  [[nodiscard]] constexpr id longest() const { return end_[0]; }

  [[nodiscard]] constexpr bool is_start(id place) const {
    return previous_[place] == 0 || end_[previous_[place]] != end_[place];
  }

  /// How many steps its chain goes on for.
  [[nodiscard]] constexpr id steps_after(id place) const { return depth_[end_[place]] - depth_[place]; }

  /// How many chains have at least `steps` steps.
  [[nodiscard]] constexpr id count_with(id steps) const {
    id count = 0;
    for (id place = 1; place < end_.size(); ++place) count += steps_after(place) == steps ? 1U : 0U;
    return count;
  }

 private:
  /// A path's length is its depth, then the place of its last step.
  constexpr void hang(const path_graph graph) {
    scratch_array<std::uint64_t> longest_to(graph.size, 0);
    previous_[0] = depth_[0] = 0;
    for (id place = 1; place <= graph.size; ++place) {
      graph.prefetch_at(place + lookahead);
      const id node = graph.node_at(place);
      const path_rule rule = graph.rule_at(node);
      const std::uint64_t reaching = rule.may_enter ? longest_to[node] : 0;
      const std::uint64_t depth = (reaching >> 32U) + 1;
      previous_[place] = static_cast<id>(reaching);
      depth_[place] = static_cast<id>(depth);
      const std::uint64_t length = (depth << 32U) | place;
      for (id arc = graph.first[node], end = rule.may_leave ? graph.first[node + 1] : arc; arc < end; ++arc) {
        std::uint64_t& best = longest_to[graph.targets[arc]];
        best = best < length ? length : best;
      }
    }
  }

  scratch_array<id> previous_;
  scratch_array<id> depth_;
  scratch_array<id> end_;
};

}  // namespace flowpass::detail
