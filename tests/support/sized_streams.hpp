#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <flowpass/passes/streams.hpp>

namespace test {

/// The options of `streams` that say what some `memory_options` do.
template <class Bytes, class Memory>
auto streams_with(const Bytes& bytes, const Memory& memory, std::optional<std::size_t> count,
                  std::optional<std::uint64_t> capacity = {}) {
  return flowpass::streams_options{.count = count,
                                   .device_of = memory.device_of,
                                   .effort = memory.effort,
                                   .cluster_of = memory.cluster_of,
                                   .bytes = bytes,
                                   .capacity = capacity,
                                   .alignment = memory.alignment,
                                   .result_bytes = memory.result_bytes,
                                   .may_overwrite = memory.may_overwrite,
                                   .prefilled = memory.prefilled,
                                   .scratch_bytes = memory.scratch_bytes};
}

/// Sets the options' capacity to so many tenths more than the least that `streams` says it needs.
template <class Graph, class CostOf, class Options>
void set_tight_capacity(const Graph& graph, const CostOf& cost_of, Options& options, std::uint64_t tenths) {
  options.capacity = 0;
  const auto refused = flowpass::streams(graph, cost_of, options);
  if (!refused) options.capacity = static_cast<std::uint64_t>(refused.error().number) * (10 + tenths) / 10;
}

}  // namespace test
