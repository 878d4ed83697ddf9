#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// A count of bytes for each place, at first 0. To add to a range of places, or find its greatest, takes O(log n).
class range_tree {
 public:
  constexpr explicit range_tree(id places) : leaves_(std::bit_ceil(std::size_t{places} + 2)) {}

  /// From `from` until just before `to`.
  constexpr void add(id from, id to, std::int64_t bytes) {
    if (from >= to) return;
    // The two ends climb from just outside the range. Each sibling that lies between them is wholly inside it.
    for (std::size_t left = leaves_ + from, right = leaves_ + to + 1; left > 1;) {
      if (right - left > 1 && left % 2 == 0) raise(left + 1, bytes);
      if (right - left > 1 && right % 2 == 1) raise(right - 1, bytes);
      refresh(left /= 2);
      refresh(right /= 2);
    }
  }

  /// Of a range that is not empty.
  [[nodiscard]] constexpr std::int64_t greatest(id from, id to) const {
    std::int64_t on_left = nothing;
    std::int64_t on_right = nothing;
    for (std::size_t left = leaves_ + from, right = leaves_ + to + 1; left > 1;) {
      if (right - left > 1 && left % 2 == 0) on_left = std::max(on_left, cells_[left + 1].greatest);
      if (right - left > 1 && right % 2 == 1) on_right = std::max(on_right, cells_[right - 1].greatest);
      left /= 2;
      right /= 2;
      if (on_left != nothing) on_left += cells_[left].added;
      if (on_right != nothing) on_right += cells_[right].added;
    }
    return std::max(on_left, on_right);
  }

 private:
  static constexpr std::int64_t nothing = INT64_MIN;

  struct cell {
    std::int64_t added = 0;     ///< To all the places below.
    std::int64_t greatest = 0;  ///< Of them, without what the cells above have added.
  };

  constexpr void raise(std::size_t at, std::int64_t bytes) {
    cells_[at].added += bytes;
    cells_[at].greatest += bytes;
  }

  constexpr void refresh(std::size_t at) {
    cells_[at].greatest = cells_[at].added + std::max(cells_[2 * at].greatest, cells_[(2 * at) + 1].greatest);
  }

  std::size_t leaves_;  ///< Place p is the leaf p + 1, so that every range has a leaf on each side.
  std::vector<cell> cells_ = std::vector<cell>(2 * leaves_, cell{});
};

}  // namespace flowpass::detail
