#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/core/detail/walk/two_way_search.hpp>

namespace flowpass::detail {

/// The nodes whose times are out of date, to be taken along a topological order or against it. Where they lie close
/// together the next is found by walking the order, so many cost one pass. Only the others go through a heap.
template <std::size_t Way>
class stale_nodes {
 public:
  constexpr explicit stale_nodes(id nodes) : is_stale_(nodes, 0) {}

  [[nodiscard]] constexpr bool empty() const { return count_ == 0; }

  constexpr void add_node() { is_stale_.push_back(0); }

  constexpr void insert(id node) {
    if (is_stale_[node] != 0) return;
    is_stale_[node] = 1;
    unsorted_.push_back(node);
    ++count_;
  }

  /// For a node that has gone for good.
  constexpr void erase(id node) {
    count_ -= std::exchange(is_stale_[node], id{0});
    if (count_ != 0) return;
    unsorted_.clear();
    sorted_.clear();
  }

  /// The first, which lies beyond `previous`. Until none is left the order must not change. The caller erases it.
  constexpr id first_after(id previous, const order_list& order) {
    constexpr int short_walk = 12;
    for (int steps = 0; steps < short_walk; ++steps) {
      previous = Way == along ? order.next(previous) : order.previous(previous);
      if (is_stale_[previous] != 0) return previous;
    }
    for (const id node : unsorted_) {
      if (is_stale_[node] != 0) sorted_.push({Way == along ? order.rank(node) : ~order.rank(node), node});
    }
    unsorted_.clear();
    while (is_stale_[sorted_.top().second] == 0) sorted_.pop();
    return sorted_.top().second;
  }

 private:
  std::vector<id> is_stale_;  ///< Not bytes, a store to which might change anything, for all that a compiler knows.
  id count_ = 0;
  std::vector<id> unsorted_;  ///< With `sorted_` it holds all that are stale, and some that no longer are.
  heap<std::pair<std::uint64_t, id>> sorted_;
};

}  // namespace flowpass::detail
