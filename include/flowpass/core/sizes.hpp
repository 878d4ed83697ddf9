#pragma once

// The size of a value may stand on only one of its edges, or only on an edge of one of its views. An edit may remove or
// cut just that edge, so sizes are worked out on the graph as it was described.

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include <flowpass/core/detail/sizes/declarations.hpp>
#include <flowpass/core/interconnect.hpp>

namespace flowpass {
namespace detail {

template <class Size>
struct read_size {
  constexpr std::optional<Size> operator()(number auto bytes) const { return as_size<Size>(bytes); }
};

/// The size on each edge of a plan, or `otherwise` if `bytes_of` is unset: `edge_sizes`, carried through the edits. An
/// output whose every edge was removed gets its size in `results`, if that is given.
template <class Size, class Node, class BytesOf>
constexpr result<std::vector<Size>, Node> planned_sizes(const plan<Node>& source, const BytesOf& bytes_of,
                                                        [[maybe_unused]] Size otherwise,
                                                        [[maybe_unused]] std::vector<sized<Size>>* results = nullptr) {
  if constexpr (given<BytesOf>) {
    auto sizes = ask<Size>(by_edge(source), bytes_of, read_size<Size>{}, fault::bad_size);
    std::vector<sized<Size>> unwanted;
    if (sizes) carry_sizes(source.records(), *sizes, results == nullptr ? unwanted : *results);
    return sizes;
  } else {
    return std::vector<Size>(source.records().edge_count(), otherwise);
  }
}

}  // namespace detail

/// For each of the user's edges, also those that the plan removes, the size of the value that it carried: the greatest
/// that `bytes_of` gives for any edge of that output, or if that is 0, for its views. Keep these when you rebuild a
/// plan. The error is `bad_size`. O(edges log edges).
template <handle Node, optional_bytes_map<edge_ref<Node>> BytesOf>
constexpr result<std::vector<std::uint64_t>, Node> edge_sizes(const plan<Node>& source, const BytesOf& bytes_of) {
  auto sizes = ask<std::uint64_t>(by_edge(source), bytes_of, detail::read_size<std::uint64_t>{}, fault::bad_size);
  if (!sizes) return sizes;
  sizes->resize(source.records().user_edges, 0);
  if constexpr (given<BytesOf>) detail::spread_sizes(source.records(), *sizes);
  return sizes;
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/sizes/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
