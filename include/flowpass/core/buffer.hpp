#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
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

/// A `buffer` with a say in where it lies.
struct buffer_request {
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  std::int64_t size = 0;
  std::uint64_t alignment = 1;                     ///< Its offset is a multiple. Its size is not rounded up to one.
  std::optional<std::uint64_t> fixed_offset = {};  ///< It lies here, and the others are fitted round it.
  std::size_t memory_index = 0;                    ///< Each memory is an arena of its own.
};

/// Every `memory_index` is below this.
inline constexpr std::size_t max_memories = 65536;

/// A range of anything with a `lower`, an `upper` and a `size`, as integers of any type. Any of the other members of
/// `buffer_request` that it has count too. `alignment` and `memory_index` may be enumerations.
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
  std::vector<std::optional<std::uint64_t>> capacities = {};  ///< By `memory_index`, in place of `capacity`.

  /// The capacity that holds for one memory.
  [[nodiscard]] constexpr std::optional<std::uint64_t> capacity_of(std::size_t memory_index) const {
    return memory_index < capacities.size() && capacities[memory_index] ? capacities[memory_index] : capacity;
  }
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

inline constexpr std::int64_t not_fixed = -1;

/// Where a buffer asks to lie.
struct buffer_terms {
  std::int64_t alignment = 1;  ///< A multiple of that in the options.
  std::int64_t fixed = not_fixed;
  id memory = 0;
};

/// The user's buffers, checked and aligned.
struct buffer_list {
  std::vector<buffer> buffers = {};
  std::vector<buffer_terms> terms = {};  ///< Empty if their type can state none.
  id memories = 1;
};

template <class Item>
concept has_alignment = requires(const Item& item) { static_cast<std::uint64_t>(item.alignment); };
template <class Item>
concept has_fixed_offset = requires(const Item& item) { item.fixed_offset; };
template <class Item>
concept has_memory_index = requires(const Item& item) { item.memory_index; };

template <class Item>
constexpr buffer_request terms_asked_by(const Item& item) {
  buffer_request asked;
  if constexpr (has_alignment<Item>) asked.alignment = static_cast<std::uint64_t>(item.alignment);
  if constexpr (has_memory_index<Item>) asked.memory_index = static_cast<std::size_t>(item.memory_index);
  if constexpr (has_fixed_offset<Item>) {
    if (item.fixed_offset.has_value()) asked.fixed_offset = static_cast<std::uint64_t>(*item.fixed_offset);
  }
  return asked;
}

/// Checks buffers one by one. The room that their terms may waste counts towards `too_many_bytes`.
class buffer_reader {
 public:
  constexpr explicit buffer_reader(std::uint64_t alignment) : counter_{alignment} {}

  buffer_list all;

  template <class Item>
  constexpr std::optional<error<std::size_t>> add(const Item& item) {
    if (std::cmp_less(+item.upper, +item.lower) || std::cmp_less(+item.size, 0)) return refusal(fault::bad_buffer);
    const std::optional<std::int64_t> size = counter_.add(static_cast<std::uint64_t>(item.size));
    if (!size) return refusal(fault::buffers_overflow);
    if constexpr (has_alignment<Item> || has_fixed_offset<Item> || has_memory_index<Item>) {
      if (auto found = add_terms(terms_asked_by(item))) return found;
    }
    // The greatest unsigned number is a common way to say "to the end".
    const auto step = [](auto at) { return std::cmp_less(at, INT64_MAX) ? static_cast<std::int64_t>(at) : INT64_MAX; };
    all.buffers.push_back({step(+item.lower), step(+item.upper), *size});
    return {};
  }

 private:
  [[nodiscard]] constexpr error<std::size_t> refusal(fault what, std::int64_t number = 0) const {
    return {what, {all.buffers.size()}, number};
  }

  constexpr std::optional<error<std::size_t>> add_terms(const buffer_request& asked) {
    if (!is_alignment(asked.alignment)) return refusal(fault::bad_own_alignment);
    if (asked.memory_index >= max_memories) return refusal(fault::bad_memory_index, std::int64_t{max_memories});
    const std::uint64_t factor = asked.alignment / std::gcd(asked.alignment, counter_.alignment);
    if (factor > too_many_bytes / counter_.alignment) return refusal(fault::buffers_overflow);
    const std::uint64_t alignment = factor * counter_.alignment;
    const std::uint64_t fixed = asked.fixed_offset.value_or(0);
    const std::uint64_t rise = fixed - std::min(fixed, highest_fixed_);
    if (!counter_.add(2 * (alignment - counter_.alignment)) || !counter_.add(rise))
      return refusal(fault::buffers_overflow);
    highest_fixed_ += rise;
    const auto memory = static_cast<id>(asked.memory_index);
    all.memories = std::max(all.memories, memory + 1);
    all.terms.push_back({static_cast<std::int64_t>(alignment),
                         asked.fixed_offset ? static_cast<std::int64_t>(fixed) : not_fixed, memory});
    return {};
  }

  byte_counter counter_;
  std::uint64_t highest_fixed_ = 0;
};

template <class Buffers>
constexpr result<buffer_list, std::size_t> checked_buffers(Buffers& given, std::uint64_t alignment) {
  if (!is_alignment(alignment)) return error<std::size_t>{.what = fault::bad_alignment};
  buffer_reader reader(alignment);
  for (const auto& item : given) {
    if (reader.all.buffers.size() == max_graph_size) return error<std::size_t>{.what = fault::too_large};
    if (const auto found = reader.add(item)) return *found;
  }
  return std::move(reader.all);
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
