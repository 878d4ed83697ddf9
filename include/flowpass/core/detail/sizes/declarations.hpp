#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>
#include <vector>

#include <flowpass/core/topology.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

template <class Size>
struct sized {
  value made = {};
  Size bytes = 0;
};

using sized_value = sized<std::uint64_t>;

/// Raises the size on each of the user's data edges to that of its value, in the graph as it was described.
FLOWPASS_ENTRY void spread_sizes(const topology& graph, std::vector<std::uint64_t>& on_edge);

/// Turns the sizes on the user's edges into those on the edges of the plan, so that no value has lost its own. An
/// output whose every edge was removed gets its size in `results`.
FLOWPASS_ENTRY void carry_sizes(const topology& graph, std::vector<std::uint64_t>& on_edge,
                                std::vector<sized_value>& results);
FLOWPASS_ENTRY void carry_sizes(const topology& graph, std::vector<double>& on_edge,
                                std::vector<sized<double>>& results);

}  // namespace flowpass::detail

#include <flowpass/detail/macros_on.hpp>
