#pragma once

// What `simulate`, `place` and `stages` all ask: how large the values are, and how often the nodes run.

#include <algorithm>
#include <optional>
#include <vector>

#include <flowpass/analysis/detail/run_counts.hpp>
#include <flowpass/core/interconnect.hpp>
#include <flowpass/detail/callback.hpp>

namespace flowpass::detail {

/// Fills in which way branches go, and how often loops go round. Only the entry knows which nodes to ask about.
using runs_callback = callback<std::optional<problem>, run_counts&>;

/// The callback refers to both arguments.
template <class Node, class Options>
constexpr auto runs_callback_of(const plan<Node>& source, const Options& options) {
  return make_callback<runs_callback>(
      [&source, &options](auto& work) { return count_runs_into(source, options, work); });
}

/// The size of each value is the greatest that its edges have.
template <class Size>
constexpr std::vector<Size> bytes_by_value(const auto& carried, const std::vector<Size>& edge_bytes) {
  std::vector<Size> sizes(carried.size(), 0);
  for (id edge = 0; edge < edge_bytes.size(); ++edge) {
    if (const id number = carried.on(edge); number != none) sizes[number] = std::max(sizes[number], edge_bytes[edge]);
  }
  return sizes;
}

}  // namespace flowpass::detail
