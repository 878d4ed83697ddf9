#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass {

/// One bool for each id, false at first. std::vector<bool> does not work in every compiler's constant evaluation.
class flags {
 public:
  constexpr flags() = default;
  constexpr explicit flags(node_id size) : cells_(size, 0) {}

  /// False for an id past the end, such as a node that was added later.
  constexpr bool operator[](node_id at) const { return at < cells_.size() && cells_[at] != 0; }
  [[nodiscard]] constexpr bool any() const { return std::ranges::find(cells_, 1) != cells_.end(); }

  constexpr void set(node_id at, bool value = true) {
    if (at >= cells_.size()) cells_.resize((2 * std::size_t{at}) + 1, 0);
    cells_[at] = value ? 1 : 0;
  }

 private:
  std::vector<std::uint8_t> cells_;
};

/// A set of ids that is emptied in constant time.
class marks {
 public:
  constexpr marks() = default;
  /// With room for so many ids. It grows as needed.
  constexpr explicit marks(node_id size) : stamps_(size, 0) {}

  constexpr void clear() {
    if (++stamp_ != no_id) return;
    stamps_.clear();
    stamp_ = 1;
  }
  [[nodiscard]] constexpr bool contains(node_id at) const { return at < stamps_.size() && stamps_[at] == stamp_; }

  /// True if `at` was not yet in the set.
  constexpr bool insert(node_id at) {
    if (contains(at)) return false;
    if (at >= stamps_.size()) stamps_.resize((2 * std::size_t{at}) + 1, 0);
    stamps_[at] = stamp_;
    return true;
  }

 private:
  std::vector<node_id> stamps_;
  node_id stamp_ = 1;
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
