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

  constexpr void add_node() { is_stale_.push_back(0); }

  constexpr void insert(id node) {
    if (is_stale_[node] != 0) return;
    is_stale_[node] = 1;
    unsorted_.push_back(node);
    ++count_;
  }

  constexpr void erase(id node) {
    count_ -= std::exchange(is_stale_[node], id{0});
    if (count_ != 0) return;
    unsorted_.clear();
    sorted_.clear();
  }

  /// How far a refresh must go to include `node`, or with `none` all. If the order has changed under the heap, it goes
  /// all the way, since to sort the rest again and again could cost more.
  constexpr std::uint64_t start_refresh(id node, const order_list& order) {
    if (std::exchange(version_, order.version()) == order.version() || sorted_.empty())
      return node == none ? everywhere : distance(node, order);
    while (!sorted_.empty()) unsorted_.push_back(sorted_.pop().second);
    return everywhere;
  }

  /// The first that lies beyond `previous`, or `none` if it is further than `limit`. The caller erases it.
  constexpr id first_after(id previous, std::uint64_t limit, const order_list& order) {
    constexpr int short_walk = 12;
    if (count_ == 0) return none;
    for (int steps = 0; steps < short_walk; ++steps) {
      previous = Way == along ? order.next(previous) : order.previous(previous);
      if (is_stale_[previous] == 0) continue;
      if (distance(previous, order) <= limit) return previous;
      break;
    }
    for (const id node : unsorted_) {
      if (is_stale_[node] != 0) sorted_.push({distance(node, order), node});
    }
    unsorted_.clear();
    while (is_stale_[sorted_.top().second] == 0) sorted_.pop();
    return sorted_.top().first <= limit ? sorted_.top().second : none;
  }

 private:
  static constexpr std::uint64_t everywhere = ~std::uint64_t{0};

  static constexpr std::uint64_t distance(id node, const order_list& order) {
    return Way == along ? order.rank(node) : ~order.rank(node);
  }

  std::vector<id> is_stale_;  ///< Not bytes, a store to which might change anything, for all that a compiler knows.
  id count_ = 0;
  std::vector<id> unsorted_;  ///< With `sorted_` it holds all that are stale, and some that no longer are.
  heap<std::pair<std::uint64_t, id>> sorted_;
  std::uint64_t version_ = 0;  ///< Of the order, when `sorted_` was last used.
};

}  // namespace flowpass::detail
