#pragma once

// Finds the first in line among those whose needs fit what is free. The seats are the leaves of a k-d tree, so that
// like needs sit together. Each subtree knows the first ticket and the least needs within it, and a search skips it if
// those needs do not fit, or if it has already found an earlier ticket.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// A key and a task. The least goes first.
using ticket = std::pair<std::int64_t, id>;

inline constexpr ticket no_ticket{std::numeric_limits<std::int64_t>::max(), none};

/// The units of each of a few things.
using needs = std::array<std::uint64_t, 4>;

class waiting_room {
 public:
  constexpr explicit waiting_room(std::size_t seats) : tree_(2 * std::bit_ceil(seats), subtree{}) {}

  /// Puts what has `wanted` needs in the order of the seats. Only the first so many `axes` of the needs differ.
  template <class Seat>
  static constexpr void arrange(std::span<Seat> seats, std::size_t axes) {
    std::size_t axis = 0;
    for (std::size_t width = std::bit_ceil(seats.size()); width > 1; width /= 2, axis = (axis + 1) % axes) {
      for (std::size_t first = 0; first + (width / 2) < seats.size(); first += width) {
        const std::span<Seat> part = seats.subspan(first, std::min(width, seats.size() - first));
        std::ranges::nth_element(part, part.begin() + static_cast<std::ptrdiff_t>(width / 2), {},
                                 [axis](const Seat& seat) { return seat.wanted[axis]; });
      }
    }
  }

  [[nodiscard]] constexpr ticket first() const { return tree_[1].first; }

  /// With `no_ticket` the seat is empty.
  constexpr void set(id seat, ticket shown, const needs& wanted) {
    std::size_t at = (tree_.size() / 2) + seat;
    tree_[at] = shown == no_ticket ? subtree{} : subtree{shown, wanted};
    for (at /= 2; at > 0; at /= 2) {
      const subtree& left = tree_[2 * at];
      const subtree& right = tree_[(2 * at) + 1];
      tree_[at].first = std::min(left.first, right.first);
      for (std::size_t axis = 0; axis < wanted.size(); ++axis)
        tree_[at].least[axis] = std::min(left.least[axis], right.least[axis]);
    }
  }

  /// The first ticket whose needs fit, or `found` if that is earlier.
  [[nodiscard]] constexpr ticket first_that_fits(const needs& free, ticket found) {
    open_.assign(1, 1);
    while (!open_.empty()) {
      const std::size_t at = open_.back();
      open_.pop_back();
      if (tree_[at].first >= found || !std::ranges::equal(tree_[at].least, free, std::less_equal{})) continue;
      if (at >= tree_.size() / 2) {
        found = tree_[at].first;
      } else {
        const std::size_t earlier = tree_[2 * at].first == tree_[at].first ? 2 * at : (2 * at) + 1;
        open_.push_back(earlier ^ 1U);
        open_.push_back(earlier);
      }
    }
    return found;
  }

 private:
  static constexpr std::uint64_t endless = std::numeric_limits<std::uint64_t>::max();

  struct subtree {
    ticket first = no_ticket;
    needs least = {endless, endless, endless, endless};
  };

  std::vector<subtree> tree_;      ///< The children of n are 2n and 2n + 1.
  std::vector<std::size_t> open_;  ///< The subtrees that a search has yet to look at.
};

}  // namespace flowpass::detail
