#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <span>
#include <type_traits>
#include <vector>

#include <flowpass/detail/zeros.hpp>

namespace flowpass {

/// One list of items for each key from 0, in two flat arrays.
template <std::semiregular Item>
struct lists_of {
  std::vector<node_id> first;  ///< The list of key k is items[first[k]] up to items[first[k + 1]].
  std::vector<Item> items;

  [[nodiscard]] constexpr node_id size() const { return first.empty() ? 0 : detail::count_of(first) - 1; }
  constexpr std::span<const Item> operator[](node_id key) const {
    return {items.data() + first[key], first[key + 1] - first[key]};
  }

  /// Sorts (key, item) pairs into the lists, stably and in linear time. `pairs(emit)` is called twice, and must call
  /// `emit(key, item)` for the same pairs both times.
  constexpr void assign(node_id keys, const auto& pairs) {
    detail::reset(first, std::size_t{keys} + 2);
    node_id* const starts = first.data();
    pairs([starts](node_id key, Item /*item*/) { ++starts[key + 2]; });
    for (node_id key = 0; key < keys; ++key) starts[key + 2] += starts[key + 1];
    detail::reset(items, first.back());
    pairs([starts, all = items.data()](node_id key, Item item) { all[starts[key + 1]++] = item; });
    first.pop_back();
  }

  /// Erases each item for which `goes(key, item, position in items)` holds.
  constexpr void erase_if(const auto& goes) {
    node_id kept = 0;
    for (node_id key = 0, at = 0; key < size(); first[++key] = kept) {
      for (; at < first[key + 1]; ++at) {
        Item it = items[at];  // `goes` may change it, and copying what was just written stalls the processor.
        if (!goes(key, it, at)) items[kept++] = it;
      }
    }
    items.resize(kept, Item{});
  }

  /// True if the lists are too many for the processor's nearer caches, so that `prefetch` is worth its cost.
  [[nodiscard]] constexpr bool is_large() const { return first.size() > 100'000 && !std::is_constant_evaluated(); }

  /// Asks for the list of `key` to be fetched. Requires `is_large()`.
  [[gnu::always_inline]] void prefetch([[maybe_unused]] node_id key) const {
#if defined(__GNUC__)
    __builtin_prefetch(items.data() + first[key]);
#endif
  }
};

/// A list of nodes for each node.
using adjacency = lists_of<node_id>;

/// New lists, as `assign` fills them.
template <std::semiregular Item = node_id>
constexpr lists_of<Item> group(node_id keys, const auto& pairs) {
  lists_of<Item> lists;
  lists.assign(keys, pairs);
  return lists;
}

namespace detail {

/// How far ahead a loop that visits lists out of their order should ask for them.
inline constexpr id lookahead = 16;

/// Asks for the list of `keys[at]` to be fetched, if there is such a key and that is worth while.
[[gnu::always_inline]] constexpr void prefetch_list(const adjacency& lists, const std::vector<id>& keys, id at) {
  if (lists.is_large() && at < keys.size()) lists.prefetch(keys[at]);
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
