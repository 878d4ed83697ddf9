#pragma once

#include <cstddef>
#include <cstdint>

namespace flowpass::detail {

/// Nodes, edges, devices and frames are numbered once, and every algorithm works on arrays of these numbers.
using id = std::uint32_t;

inline constexpr id none = ~id{0};

/// The number of items in a container, which is also the id that its next item gets.
template <class Container>
constexpr id count_of(const Container& items) {
  return static_cast<id>(items.size());
}

}  // namespace flowpass::detail
