#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <flowpass/passes/detail/pack/answer.hpp>
#include <flowpass/passes/detail/pack/memories.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<found_packing, std::size_t> find_packing(const buffer_list& all, const pack_options& options) {
  const id count = count_of(all.buffers);
  const adjacency members = group(all.memories, [&](auto emit) {
    for (id at = 0; at < count; ++at) emit(all.terms.empty() ? 0 : all.terms[at].memory, at);
  });
  found_packing found{.offsets = std::vector<std::uint64_t>(count, 0)};
  for (id memory = 0; memory < all.memories; ++memory) {
    const search_effort asked = effort_for_part(options, members.first[memory], count_of(members[memory]), count);
    const auto made = pack_members(all, members[memory], options.capacity_of(memory), asked);
    if (!made) {
      const problem& why = made.error();
      return error<std::size_t>{why.what, {why.nodes.begin(), why.nodes.end()}, why.number, why.step};
    }
    for (id place = 0; const id at : members[memory])
      found.offsets[at] = static_cast<std::uint64_t>(made->offsets[place++]);
    found.sizes.push_back(static_cast<std::uint64_t>(made->height));
    found.lower_bounds.push_back(static_cast<std::uint64_t>(made->bound));
  }
  return found;
}

}  // namespace flowpass::detail
