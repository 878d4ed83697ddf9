#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/result.hpp>
#include <flowpass/core/search.hpp>

namespace flowpass {

/// `size` bytes that are alive from step `lower` until just before `upper`.
struct buffer {
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  std::int64_t size = 0;

  [[nodiscard]] constexpr bool takes_room() const { return size > 0 && lower < upper; }
};

/// A range of anything with those three members, as integers of any type.
template <class Range>
concept buffer_range = requires(Range& range) {
  { +(*std::ranges::begin(range)).lower } -> std::integral;
  { +(*std::ranges::begin(range)).upper } -> std::integral;
  { +(*std::ranges::begin(range)).size } -> std::integral;
};

/// The rules of an arena, and how hard `pack` searches.
struct pack_options {
  std::uint64_t alignment = 1;                 ///< Every offset is a multiple, and every size is rounded up to one.
  std::optional<std::uint64_t> capacity = {};  ///< The search ends as soon as all fits, and fails if it does not.
  double effort = 1;
  progress_function progress = nullptr;
};

namespace detail {

/// Sizes add up to less than this, so that no search need look out for overflow.
inline constexpr std::uint64_t too_many_bytes = std::uint64_t{1} << 62U;

constexpr bool is_alignment(std::uint64_t alignment) { return alignment > 0 && alignment < too_many_bytes; }

/// Rounds sizes up, and adds them up.
struct byte_counter {
  std::uint64_t alignment;
  std::uint64_t total = 0;

  /// Nothing if the sum has become too great.
  constexpr std::optional<std::int64_t> add(std::uint64_t size) {
    if (size >= too_many_bytes) return {};
    size = (size + alignment - 1) / alignment * alignment;
    total += size;
    return total < too_many_bytes ? std::optional(static_cast<std::int64_t>(size)) : std::nullopt;
  }
};

/// The user's buffers, checked and aligned.
template <class Buffers>
constexpr result<std::vector<buffer>, std::size_t> checked_buffers(Buffers& given, std::uint64_t alignment) {
  if (!is_alignment(alignment)) return error<std::size_t>{.what = fault::bad_alignment};
  std::vector<buffer> all;
  byte_counter counter{alignment};
  for (const auto& item : given) {
    if (all.size() == max_graph_size) return error<std::size_t>{.what = fault::too_large};
    if (std::cmp_less(+item.upper, +item.lower) || std::cmp_less(+item.size, 0))
      return error<std::size_t>{.what = fault::bad_buffer, .nodes = {all.size()}};
    const std::optional<std::int64_t> size = counter.add(static_cast<std::uint64_t>(item.size));
    if (!size) return error<std::size_t>{.what = fault::buffers_overflow, .nodes = {all.size()}};
    // The greatest unsigned number is a common way to say "to the end".
    const auto step = [](auto at) { return std::cmp_less(at, INT64_MAX) ? static_cast<std::int64_t>(at) : INT64_MAX; };
    all.push_back({step(+item.lower), step(+item.upper), *size});
  }
  return all;
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
