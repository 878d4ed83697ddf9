#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/pack/answer.hpp>
#include <flowpass/passes/detail/pack/packer.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<found_packing, std::size_t> find_packing(const std::vector<buffer>& buffers,
                                                               const pack_options& options) {
  const packed made = pack_buffers(buffers, options.capacity, {options.effort, options.progress});
  if (options.capacity && std::cmp_greater(made.height, *options.capacity)) {
    const problem why = misfit(buffers, made, *options.capacity);
    return error<std::size_t>{why.what, {why.nodes.begin(), why.nodes.end()}, why.number, why.step};
  }
  return found_packing{{made.offsets.begin(), made.offsets.end()},
                       static_cast<std::uint64_t>(made.height),
                       static_cast<std::uint64_t>(made.bound)};
}

}  // namespace flowpass::detail
