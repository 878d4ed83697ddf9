#pragma once

#include <algorithm>
#include <vector>

namespace flowpass::detail {

/// A priority queue that gives its least item first. Unlike std::priority_queue it works in constant evaluation.
template <class Item>
class heap {
 public:
  [[nodiscard]] constexpr bool empty() const { return items_.empty(); }
  [[nodiscard]] constexpr const Item& top() const { return items_.front(); }

  constexpr void clear() { items_.clear(); }

  constexpr void push(const Item& item) {
    items_.push_back(item);
    std::push_heap(items_.begin(), items_.end(), later{});
  }

  constexpr Item pop() {
    std::pop_heap(items_.begin(), items_.end(), later{});
    const Item least = items_.back();
    items_.pop_back();
    return least;
  }

 private:
  struct later {
    constexpr bool operator()(const Item& left, const Item& right) const { return right < left; }
  };

  std::vector<Item> items_;
};

}  // namespace flowpass::detail
