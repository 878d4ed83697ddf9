#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/core/buffer.hpp>
#include <flowpass/passes/detail/pack/answer.hpp>

namespace flowpass {

/// What `pack` finds.
struct packing {
  /// The arena of one memory.
  struct memory {
    std::uint64_t size = 0;
    std::uint64_t lower_bound = 0;
  };

  std::vector<std::uint64_t> offsets;  ///< For each buffer. One that is empty or never alive gets 0, unless fixed.
  std::uint64_t size = 0;              ///< Of the arena, or of the largest.
  std::uint64_t lower_bound = 0;  ///< No `size` is smaller: the most bytes alive at once, or more if that is proved.
  std::vector<memory> memories = {};  ///< By `memory_index`, up to the greatest that a buffer has.
};

/// Gives each buffer an offset in a small arena, so that two of one memory that are alive together share no byte.
///
/// It starts from best fit by falling size, and ends as soon as it meets the lower bound, or with a capacity as soon as
/// all fits. An error's culprits are positions in `buffers`: `bad_buffer`, `buffers_overflow`, `bad_alignment`,
/// `bad_own_alignment`, `bad_memory_index`; for fixed offsets `overlap` and `bad_offset`; and with a capacity
/// `over_capacity`, `no_packing` or `out_of_steps`. O(n log n) time and memory, besides the search's steps.
template <buffer_range Buffers>
constexpr result<packing, std::size_t> pack(Buffers&& buffers, const pack_options& options = {}) {
  const auto all = detail::checked_buffers(buffers, options.alignment);
  if (!all) return all.error();
  auto found = detail::find_packing(*all, options);
  if (!found) return found.error();
  packing made{std::move(found->offsets), std::ranges::max(found->sizes), std::ranges::max(found->lower_bounds)};
  for (std::size_t at = 0; at < found->sizes.size(); ++at)
    made.memories.push_back({found->sizes[at], found->lower_bounds[at]});
  return made;
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/pack/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
