#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// `count` value-initialised items. Without a fill value, g++ clears memory several times as fast, but with libstdc++
/// 12 clang cannot evaluate that at compile time.
template <class Item = id>
constexpr std::vector<Item> zeros(std::size_t count) {
  if (std::is_constant_evaluated()) return std::vector<Item>(count, Item{});
  return std::vector<Item>(count);
}

}  // namespace flowpass::detail
