#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include <flowpass/core/time.hpp>
#include <flowpass/detail/id_table.hpp>

namespace flowpass::detail {

/// When a device is free: from some time on, and in the gaps before it. The gaps are a treap in time order, in which
/// each knows the longest below it, so the first that fits is found in O(log n).
template <number Ticks>
class free_time {
 public:
  struct opening {
    Ticks start = 0;
    id gap = none;  ///< `none` for the time after all work.
  };

  /// The first time from `ready` on at which the device is free for `length`.
  [[nodiscard]] constexpr opening find(Ticks ready, Ticks length) const {
    if (ready >= end_) return {ready};
    id first = none;  // The first gap that ends late enough.
    for (id at = root_; at != none;) {
      const bool late_enough = gaps_[at].until >= saturating_add(ready, length);
      if (late_enough) first = at;
      at = gaps_[at].child[late_enough ? earlier : later];
    }
    const id gap = first == none ? none : first_fit_from(first, length);
    return gap == none ? opening{end_} : opening{std::max(ready, gaps_[gap].from), gap};
  }

  /// The same, leaving the gaps alone.
  [[nodiscard]] constexpr opening find_at_end(Ticks ready) const { return {std::max(ready, end_)}; }

  /// Takes all the time up to `finish`, and keeps no gap.
  constexpr void occupy_until(Ticks finish) { end_ = finish; }

  constexpr void occupy(opening at, Ticks length) {
    const Ticks finish = saturating_add(at.start, length);
    if (at.gap == none) {
      if (at.start > end_) insert(end_, at.start);
      end_ = finish;
      return;
    }
    const Ticks from = gaps_[at.gap].from;
    gaps_[at.gap].from = std::min(finish, gaps_[at.gap].until);
    for (id up = at.gap; up != none; up = gaps_[up].parent) refresh(up);
    if (at.start > from) insert(from, at.start);
  }

 private:
  static constexpr std::size_t earlier = 0;
  static constexpr std::size_t later = 1;

  struct gap_record {
    Ticks from;
    Ticks until;
    Ticks longest;
    id parent;
    std::array<id, 2> child = {none, none};
  };

  [[nodiscard]] constexpr bool fits(id gap, Ticks length) const { return gaps_[gap].until - gaps_[gap].from >= length; }
  [[nodiscard]] constexpr bool fits_below(id gap, Ticks length) const {
    return gap != none && gaps_[gap].longest >= length;
  }

  [[nodiscard]] constexpr id first_fit_from(id at, Ticks length) const {
    // Climb to the first gap that fits, or has one among the later ones below it.
    while (at != none && !fits(at, length) && !fits_below(gaps_[at].child[later], length)) {
      while (gaps_[at].parent != none && gaps_[gaps_[at].parent].child[later] == at) at = gaps_[at].parent;
      at = gaps_[at].parent;
    }
    while (at != none && !fits(at, length)) {
      at = gaps_[at].child[later];
      while (fits_below(gaps_[at].child[earlier], length)) at = gaps_[at].child[earlier];
    }
    return at;
  }

  constexpr void refresh(id at) {
    gap_record& record = gaps_[at];
    record.longest = static_cast<Ticks>(record.until - record.from);
    for (const id child : record.child) {
      if (child != none) record.longest = std::max(record.longest, gaps_[child].longest);
    }
  }

  constexpr id& link_to(id at) {
    const id parent = gaps_[at].parent;
    return parent == none ? root_ : gaps_[parent].child[gaps_[parent].child[later] == at ? later : earlier];
  }

  constexpr void rotate_up(id at) {
    const id parent = gaps_[at].parent;
    const std::size_t side = gaps_[parent].child[later] == at ? later : earlier;
    const id inner = gaps_[at].child[side ^ 1U];
    link_to(parent) = at;
    gaps_[at].parent = gaps_[parent].parent;
    gaps_[at].child[side ^ 1U] = parent;
    gaps_[parent].parent = at;
    gaps_[parent].child[side] = inner;
    if (inner != none) gaps_[inner].parent = parent;
    refresh(parent);
    refresh(at);
  }

  constexpr void insert(Ticks from, Ticks until) {
    const id added = count_of(gaps_);
    const auto length = static_cast<Ticks>(until - from);
    gaps_.push_back({from, until, length, none});
    id* link = &root_;
    while (*link != none) {
      gaps_[added].parent = *link;
      gap_record& above = gaps_[*link];
      above.longest = std::max(above.longest, length);
      link = &above.child[until > above.until ? later : earlier];
    }
    *link = added;
    while (gaps_[added].parent != none && mix(mix(added)) > mix(mix(gaps_[added].parent))) rotate_up(added);
  }

  std::vector<gap_record> gaps_;
  id root_ = none;
  Ticks end_ = 0;
};

}  // namespace flowpass::detail
