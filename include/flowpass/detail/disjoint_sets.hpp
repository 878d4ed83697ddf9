#pragma once

#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// Sets of ids that can be joined. Each is known by one member, its root.
class disjoint_sets {
 public:
  constexpr explicit disjoint_sets(id size) : parent_(size, none) {}

  constexpr id root(id item) {
    while (parent_[item] != none) {
      const id up = parent_[item];
      if (parent_[up] != none) parent_[item] = parent_[up];
      item = parent_[item];
    }
    return item;
  }

  /// Both must be roots, and differ. `kept` stays one.
  constexpr void join(id kept, id absorbed) { parent_[absorbed] = kept; }

 private:
  std::vector<id> parent_;
};

}  // namespace flowpass::detail
