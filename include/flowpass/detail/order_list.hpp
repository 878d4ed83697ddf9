#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// A list of ids in which any two can be compared in constant time, and one can be moved in amortised O(log n).
/// This is the simpler of Dietz and Sleator's two order-maintenance structures. It is a ring, in which `none` stands
/// between the last and the first.
class order_list {
 public:
  /// `order` holds each id below its size once.
  constexpr explicit order_list(const std::vector<id>& order) : cells_(order.size() + 1, cell{}) {
    const std::uint64_t step = ~std::uint64_t{0} / cells_.size();
    id last = none;
    for (const id item : order) {
      at(item).label = at(last).label + step;
      join(last, item);
      last = item;
    }
    join(last, none);
  }

  /// Rises along the list, and holds while `version` stays the same.
  [[nodiscard]] constexpr std::uint64_t rank(id item) const { return distance(none, item); }

  [[nodiscard]] constexpr std::uint64_t version() const { return version_; }

  [[nodiscard]] constexpr id next(id item) const { return at(item).next; }
  [[nodiscard]] constexpr id previous(id item) const { return at(item).previous; }

  /// Puts the least id that it has never had at the end.
  constexpr void append() {
    cells_.push_back({});
    insert_before(none, count_of(cells_) - 2);
  }

  constexpr void remove(id item) { join(previous(item), next(item)); }

  constexpr void move_before(id later, id item) {
    ++version_;
    remove(item);
    insert_before(later, item);
  }

 private:
  struct cell {
    std::uint64_t label = 0;  ///< Labels wrap round, and count from that of `none`.
    id previous = none;
    id next = none;
  };

  [[nodiscard]] constexpr const cell& at(id item) const { return cells_[item + id{1}]; }
  constexpr cell& at(id item) { return cells_[item + id{1}]; }

  constexpr void join(id first, id second) {
    at(first).next = second;
    at(second).previous = first;
  }

  /// Items often come in runs, so each takes only a small part of a large gap.
  constexpr void insert_before(id later, id item) {
    constexpr std::uint64_t share = 32;
    constexpr std::uint64_t widest = 1U << 24U;
    const id anchor = previous(later);
    if (gap(anchor, later) < 2) spread_after(anchor);
    at(item).label = at(anchor).label + std::clamp<std::uint64_t>(gap(anchor, later) / share, 1, widest);
    join(anchor, item);
    join(item, later);
  }

  [[nodiscard]] constexpr std::uint64_t distance(id from, id to) const { return at(to).label - at(from).label; }
  [[nodiscard]] constexpr std::uint64_t gap(id from, id to) const {
    return from == to ? ~std::uint64_t{0} : distance(from, to);
  }

  /// Finds the first j items after `anchor` that span more than j * j labels, and spaces them evenly.
  constexpr void spread_after(id anchor) {
    ++version_;
    std::uint64_t count = 1;
    id end = next(anchor);
    for (; gap(anchor, end) <= count * count; ++count) end = next(end);
    const std::uint64_t step = gap(anchor, end) / count;
    for (id item = next(anchor); item != end; item = next(item)) at(item).label = at(previous(item)).label + step;
  }

  std::vector<cell> cells_;
  std::uint64_t version_ = 0;
};

}  // namespace flowpass::detail
