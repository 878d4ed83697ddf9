#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <flowpass/core/buffer.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

struct found_packing {
  std::vector<std::uint64_t> offsets = {};
  std::vector<std::uint64_t> sizes = {};  ///< For each memory, as are the next.
  std::vector<std::uint64_t> lower_bounds = {};
};

FLOWPASS_ENTRY result<found_packing, std::size_t> find_packing(const buffer_list& all, const pack_options& options);

}  // namespace flowpass::detail
