#pragma once

#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// A list of ids in which any two can be compared in constant time, and one can be moved in amortised O(log n).
/// This is the simpler of Dietz and Sleator's two order-maintenance structures.
class order_list {
 public:
  /// `order` holds each id below its size once.
  constexpr explicit order_list(const std::vector<id>& order)
      : base_(count_of(order)), cells_(order.size() + 1, cell{}) {
    const std::uint64_t step = ~std::uint64_t{0} / cells_.size();
    id last = base_;
    for (const id item : order) {
      cells_[item].label = cells_[last].label + step;
      join(last, item);
      last = item;
    }
    join(last, base_);
  }

  /// Rises along the list, and holds until the next move.
  [[nodiscard]] constexpr std::uint64_t rank(id item) const { return distance(base_, item); }

  constexpr void remove(id item) { join(cells_[item].previous, cells_[item].next); }

  constexpr void move_before(id next, id item) {
    remove(item);
    const id anchor = cells_[next].previous;
    if (gap(anchor, next) < 2) spread_after(anchor);

    cells_[item].label = cells_[anchor].label + (gap(anchor, next) / 2);
    join(anchor, item);
    join(item, next);
  }

 private:
  struct cell {
    std::uint64_t label = 0;  ///< Labels wrap round, and count from that of the base.
    id previous = none;
    id next = none;
  };

  constexpr void join(id first, id second) {
    cells_[first].next = second;
    cells_[second].previous = first;
  }

  [[nodiscard]] constexpr std::uint64_t distance(id from, id to) const { return cells_[to].label - cells_[from].label; }
  [[nodiscard]] constexpr std::uint64_t gap(id from, id to) const {
    return from == to ? ~std::uint64_t{0} : distance(from, to);
  }

  /// Finds the first j items after `anchor` that span more than j * j labels, and spaces them evenly.
  constexpr void spread_after(id anchor) {
    std::uint64_t count = 1;
    id end = cells_[anchor].next;
    for (; gap(anchor, end) <= count * count; ++count) end = cells_[end].next;
    const std::uint64_t step = gap(anchor, end) / count;
    for (id item = cells_[anchor].next; item != end; item = cells_[item].next) {
      cells_[item].label = cells_[cells_[item].previous].label + step;
    }
  }

  id base_;
  std::vector<cell> cells_;
};

}  // namespace flowpass::detail
