#pragma once

// Every way to give each of some items a label, for searches that are small enough to try them all.

#include <algorithm>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

class labelings {
 public:
  /// If the labels `are_alike`, ways that differ only in their names count as one.
  constexpr labelings(id items, id labels, bool are_alike) : items_(items), labels_(labels), are_alike_(are_alike) {}

  /// True if there are no more ways than `most`. It takes little time, however many there are.
  [[nodiscard]] constexpr bool are_at_most(double most) const {
    std::vector<double> ways(1, 1);  // By how many alike labels they use.
    double total = 1;
    for (id item = 0; item < items_ && total <= most; ++item) {
      total = are_alike_ ? add_item(ways) : total * labels_;
    }
    return total <= most;
  }

  /// Calls `visit(label of each item)` for each way, until that returns false.
  constexpr void each(const auto& visit) const {
    std::vector<id> label(items_, 0);
    while (visit(label) && advance(label)) {
    }
  }

 private:
  /// One more item takes a label that is in use, or the next. Returns how many ways there then are.
  constexpr double add_item(std::vector<double>& ways) const {
    if (ways.size() <= labels_) ways.push_back(0);
    double total = 0;
    for (std::size_t used = ways.size() - 1; used > 0; --used) {
      ways[used] = (static_cast<double>(used) * ways[used]) + ways[used - 1];
      total += ways[used];
    }
    ways[0] = 0;
    return total;
  }

  /// Counts up as an odometer does. Alike labels are first used in rising order.
  constexpr bool advance(std::vector<id>& label) const {
    for (id item = items_; item-- > 0;) {
      const id own = label[item];
      const bool is_first_use = are_alike_ && std::count(label.begin(), label.begin() + item, own) == 0;
      if (own + 1 < labels_ && !is_first_use) {
        ++label[item];
        return true;
      }
      label[item] = 0;
    }
    return false;
  }

  id items_;
  id labels_;
  bool are_alike_;
};

}  // namespace flowpass::detail
