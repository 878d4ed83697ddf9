#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// A number for each id, at first 0, and the greatest of them. To set one takes O(log n), and most often far less.
template <class Number>
class max_tree {
 public:
  [[nodiscard]] constexpr Number greatest() const { return tree_[1]; }

  /// An id that has the greatest number.
  [[nodiscard]] constexpr id holder() const {
    std::size_t at = 1;
    while (at < leaves()) at = tree_[2 * at] == tree_[at] ? 2 * at : (2 * at) + 1;
    return static_cast<id>(at - leaves());
  }

  constexpr void set(id key, Number value) {
    while (key >= leaves()) grow();
    for (std::size_t at = leaves() + key; at > 0 && tree_[at] != value; at /= 2) {
      tree_[at] = value;
      value = std::max(value, tree_[at ^ 1U]);
    }
  }

 private:
  [[nodiscard]] constexpr std::size_t leaves() const { return tree_.size() / 2; }

  /// The tree becomes the left half of one twice as large.
  constexpr void grow() {
    std::vector<Number> larger(2 * tree_.size(), Number{});
    for (std::size_t width = 1; width <= leaves(); width *= 2) {
      for (std::size_t at = 0; at < width; ++at) larger[(2 * width) + at] = tree_[width + at];
    }
    larger[1] = tree_[1];
    tree_.swap(larger);
  }

  std::vector<Number> tree_ = std::vector<Number>(2, Number{});  ///< The children of n are 2n and 2n + 1.
};

}  // namespace flowpass::detail
