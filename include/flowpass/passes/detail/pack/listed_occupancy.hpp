#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <flowpass/passes/detail/pack/rules.hpp>

namespace flowpass::detail {

/// Answers as `occupancy` does, from one list of all slabs by their offsets. For few slabs that is quicker than a tree.
class listed_occupancy {
 public:
  static constexpr std::size_t most_slabs = 256;

  constexpr explicit listed_occupancy(std::size_t slabs) { placed_.reserve(slabs); }

  constexpr void take(const slab& piece, extent offset) {
    const auto is_lower = [&](const placed_slab& other) { return other.offset <= offset; };
    placed_.insert(std::partition_point(placed_.begin(), placed_.end(), is_lower), {piece, offset});
  }

  constexpr extent find_room(const slab& piece, extent alignment, bool tightest, std::uint64_t /*patience*/) {
    steps += placed_.size();
    extent top = 0;
    extent best = 0;
    extent least_gap = sky;
    for (const auto& [other, offset] : placed_) {
      if (other.upper <= piece.lower || piece.upper <= other.lower) continue;
      const extent gap = offset - top;
      if (gap >= piece.size && gap < least_gap) {
        if (!tightest) return top;
        least_gap = gap;
        best = top;
      }
      top = std::max(top, aligned_up(offset + other.size, alignment));
    }
    return least_gap == sky ? top : best;
  }

  std::uint64_t steps = 0;

 private:
  struct placed_slab {
    slab piece;
    extent offset;
  };

  std::vector<placed_slab> placed_;
};

}  // namespace flowpass::detail
