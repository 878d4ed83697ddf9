#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// An id, and what it is to be sorted by. Each new type to sort would add to every user's compile time.
struct keyed_id {
  std::uint64_t key = 0;
  id item = 0;
};

/// Equal keys go by their ids.
constexpr void sort_by_key(std::vector<keyed_id>& items) {
  std::sort(items.data(), items.data() + items.size(), [](const keyed_id& left, const keyed_id& right) {
    return left.key != right.key ? left.key < right.key : left.item < right.item;
  });
}

}  // namespace flowpass::detail
