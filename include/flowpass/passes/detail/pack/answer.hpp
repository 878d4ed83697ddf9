#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <flowpass/core/buffer.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

struct found_packing {
  std::vector<std::uint64_t> offsets;
  std::uint64_t size = 0;
  std::uint64_t lower_bound = 0;
};

/// `buffers` are as `checked_buffers` gives them.
FLOWPASS_ENTRY result<found_packing, std::size_t> find_packing(const std::vector<buffer>& buffers,
                                                               const pack_options& options);

}  // namespace flowpass::detail
