#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdint>
#include <iterator>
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
};

/// A list of nodes for each node.
using adjacency = lists_of<node_id>;

/// What the walks read: a number of nodes, and for each a range of integers that may be read several times.
template <class Lists>
concept successor_lists = requires(const Lists& lists, node_id node) {
  { lists.size() } -> std::same_as<node_id>;
  requires requires(decltype(lists[node]) list) {
    { +*std::ranges::begin(list) } -> std::integral;
  };
};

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

/// True if the lists are too many for the processor's nearer caches, so that to ask for them early is worth its cost.
constexpr bool is_large(const successor_lists auto& lists) {
  constexpr id many_flat_lists = 100'000;
  constexpr id many_own_lists = 4096;
  constexpr bool is_flat = requires { lists.items; };
  return lists.size() > (is_flat ? many_flat_lists : many_own_lists) && !std::is_constant_evaluated();
}

[[gnu::always_inline]] constexpr void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
  if (!std::is_constant_evaluated()) __builtin_prefetch(address);
#endif
}

/// Asks for what says where a node's list is to be fetched, if that is an object of its own.
[[gnu::always_inline]] constexpr void prefetch_header(const successor_lists auto& lists, [[maybe_unused]] id node) {
  if constexpr (std::is_lvalue_reference_v<decltype(lists[node])>) prefetch(&lists[node]);
}

/// Asks for the start of a node's list to be fetched. Lists lie apart in memory, so the processor does not foresee it.
[[gnu::always_inline]] constexpr void prefetch_items(const successor_lists auto& lists, [[maybe_unused]] id node) {
  using List = decltype(lists[node]);
  constexpr bool costs_nothing = std::is_lvalue_reference_v<List> || std::is_trivially_copyable_v<List>;
  if constexpr (costs_nothing && requires(List list) { static_cast<const void*>(list.data()); })
    prefetch(lists[node].data());
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
