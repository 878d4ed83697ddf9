#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/core/buffer.hpp>
#include <flowpass/passes/detail/pack/answer.hpp>

namespace flowpass {

/// What `pack` finds.
struct packing {
  std::vector<std::uint64_t> offsets;  ///< For each buffer. One that is empty or never alive gets 0.
  std::uint64_t size = 0;              ///< Of the arena.
  std::uint64_t lower_bound = 0;  ///< No arena is smaller: the most bytes alive at once, or more if that is proved.
};

/// Gives each buffer an offset in one small arena, so that two that are alive together share no byte.
///
/// It starts from best fit by falling size, and ends as soon as it meets the lower bound, or with a capacity as soon as
/// all fits. An error's culprits are positions in `buffers`: `bad_buffer`, `buffers_overflow`, `bad_alignment`, and
/// with a capacity `over_capacity`, `no_packing` or `out_of_steps`. O(n log n) time and memory, besides the search's
/// steps.
template <buffer_range Buffers>
constexpr result<packing, std::size_t> pack(Buffers&& buffers, const pack_options& options = {}) {
  const auto all = detail::checked_buffers(buffers, options.alignment);
  if (!all) return all.error();
  auto found = detail::find_packing(*all, options);
  if (!found) return found.error();
  return packing{std::move(found->offsets), found->size, found->lower_bound};
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/pack/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
