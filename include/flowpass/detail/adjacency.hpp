#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include <flowpass/detail/id.hpp>
#include <flowpass/detail/zeros.hpp>

namespace flowpass::detail {

/// One list of items for each key, in two flat arrays.
template <class Item>
struct lists_of {
  std::vector<id> first;  ///< The list of key k is items[first[k]] up to items[first[k + 1]].
  std::vector<Item> items;

  [[nodiscard]] constexpr id size() const { return first.empty() ? 0 : count_of(first) - 1; }
  constexpr std::span<const Item> operator[](id key) const {
    return {items.data() + first[key], first[key + 1] - first[key]};
  }

  /// True if the lists are too many for the processor's nearer caches, so that `prefetch` is worth its cost.
  [[nodiscard]] constexpr bool is_large() const { return first.size() > 100'000 && !std::is_constant_evaluated(); }

  /// Asks for the list of `key` to be fetched. Requires `is_large()`.
  [[gnu::always_inline]] void prefetch([[maybe_unused]] id key) const {
#if defined(__GNUC__)
    __builtin_prefetch(items.data() + first[key]);
#endif
  }
};

using adjacency = lists_of<id>;

/// How far ahead a loop that visits lists out of their order should ask for them.
inline constexpr id lookahead = 16;

/// Asks for the list of `keys[at]` to be fetched, if there is such a key and that is worth while.
[[gnu::always_inline]] constexpr void prefetch_list(const adjacency& lists, const std::vector<id>& keys, id at) {
  if (lists.is_large() && at < keys.size()) lists.prefetch(keys[at]);
}

/// Sorts (key, item) pairs into lists, stably and in linear time. `pairs(emit)` is called twice, and must call
/// `emit(key, item)` for the same pairs both times.
template <class Item = id, class Pairs>
constexpr lists_of<Item> group(id keys, const Pairs& pairs) {
  lists_of<Item> lists{.first = zeros(std::size_t{keys} + 2), .items = {}};
  id* const first = lists.first.data();
  pairs([first](id key, Item /*item*/) { ++first[key + 2]; });
  for (id key = 0; key < keys; ++key) first[key + 2] += first[key + 1];
  lists.items = zeros<Item>(lists.first.back());
  pairs([first, items = lists.items.data()](id key, Item item) { items[first[key + 1]++] = item; });
  lists.first.pop_back();
  return lists;
}

/// The same graph with every edge turned round.
constexpr adjacency reversed(const adjacency& lists) {
  return group(lists.size(), [&](auto emit) {
    for (id source = 0; source < lists.size(); ++source) {
      for (const id target : lists[source]) emit(target, source);
    }
  });
}

}  // namespace flowpass::detail
