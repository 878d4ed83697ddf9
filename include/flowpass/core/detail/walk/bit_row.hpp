#pragma once

#include <cstdint>
#include <type_traits>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

inline constexpr id word_bits = 64;
inline constexpr id cache_line_bits = 512;

/// What every processor has: SSE2 on x86, and NEON on ARM.
#if defined(__GNUC__)
using narrow_lane [[gnu::vector_size(16)]] = std::uint64_t;
#else
using narrow_lane = std::uint64_t;
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define FLOWPASS_HAS_WIDE_LANES
using wide_lane [[gnu::vector_size(32)]] = std::uint64_t;
#endif

/// True if this processor has AVX2, and the shifts that came with it. In a static initialiser the runtime may not have
/// asked it yet, and then says no.
constexpr bool has_wide_lanes() {
#if defined(FLOWPASS_HAS_WIDE_LANES)
  if (!std::is_constant_evaluated()) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#endif
  return false;
}

/// A set of the numbers below `Width`. With plain words as its lanes it works everywhere, in constant evaluation too.
/// Its members are always inlined, so that they are compiled for the instruction set of their caller, which a vector
/// `Lane` should match. It holds nothing until it is given a value, such as `{}`.
template <class Lane, id Width>
struct alignas(Width / 8) bit_row {
  static constexpr id width = Width;
  static constexpr id lane_count = Width / (8 * sizeof(Lane));
  Lane lanes[lane_count];  // NOLINT(*-avoid-c-arrays)

  [[gnu::always_inline]] constexpr void unite(const bit_row& other) {
#pragma GCC unroll 8
    for (id lane = 0; lane < lane_count; ++lane) lanes[lane] |= other.lanes[lane];
  }

  [[gnu::always_inline]] constexpr void assign(const bit_row& other) {
#pragma GCC unroll 8
    for (id lane = 0; lane < lane_count; ++lane) lanes[lane] = other.lanes[lane];
  }
};

/// The word that holds a bit of consecutive rows. In vectors it is reached through an alias, because compilers turn a
/// store to one element into a store of the whole vector.
template <class Row>
[[gnu::always_inline]] constexpr auto* word_with(Row* rows, id bit) {
  if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(rows->lanes[0])>>) {
    return &rows[bit / Row::width].lanes[bit % Row::width / word_bits];
  } else {
    // NOLINTNEXTLINE(*-reinterpret-cast): a vector may be read and written as its elements.
    return reinterpret_cast<std::conditional_t<std::is_const_v<Row>, const std::uint64_t, std::uint64_t>*>(rows) +
           (bit / word_bits);
  }
}

template <class Row>
[[gnu::always_inline]] constexpr bool has_bit(const Row* rows, id bit) {
  return ((*word_with(rows, bit) >> (bit % word_bits)) & 1U) != 0;
}

/// Adds `bit`, and says whether it was there before.
template <class Row>
[[gnu::always_inline]] constexpr bool test_and_set(Row* rows, id bit) {
  std::uint64_t* const word = word_with(rows, bit);
  const std::uint64_t before = *word;
  *word = before | (std::uint64_t{1} << (bit % word_bits));
  return ((before >> (bit % word_bits)) & 1U) != 0;
}

}  // namespace flowpass::detail
