#pragma once

// The size of a value may stand on only one of its edges, or only on an edge of one of its views. An edit may remove or
// cut just that edge, so sizes are worked out on the graph as it was described.

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/interconnect.hpp>

namespace flowpass {
namespace detail {

/// Calls `visit(edge)` for each of the user's edges whose storage an output shared, before any edit.
constexpr void each_shared_as_described(const topology& graph, const adjacency& inputs, value made, const auto& visit) {
  const role kind = graph.nodes[made.maker].role;
  const int slot = forwards_storage(kind) ? 0 : graph.storage.viewed_input(made.maker, made.output);
  for (const id edge : slot == no_view ? std::span<const id>() : inputs[made.maker]) {
    if (kind == role::merge ? made.output == 0 : graph.ports(edge).input == slot) visit(edge);
  }
}

/// Raises the size on each of the user's data edges to that of its value.
constexpr void spread_sizes(const topology& graph, std::vector<std::uint64_t>& on_edge) {
  const auto each_data_edge = [&](const auto& visit) {
    for (id edge = 0; edge < on_edge.size(); ++edge) {
      if (graph.edges[edge].is_data()) visit(edge, graph.edges[edge]);
    }
  };
  outlet_table values;
  std::vector<id> value_on(on_edge.size(), none);
  std::vector<std::uint64_t> size;
  each_data_edge([&](id edge, const edge_record& ends) {
    value_on[edge] = values.intern(ends.source, graph.ports(edge).output);
    size.resize(values.size(), 0);
    size[value_on[edge]] = std::max(size[value_on[edge]], on_edge[edge]);
  });

  if (std::ranges::find(size, 0U) != size.end()) {
    const adjacency inputs = group(graph.user_nodes, [&](auto emit) {
      each_data_edge([&](id edge, const edge_record& ends) { emit(ends.target, edge); });
    });
    heap<std::pair<std::uint64_t, id>> largest;  // First, so that storage takes the size of its largest view.
    for (id number = 0; number < values.size(); ++number) {
      if (size[number] > 0) largest.push({~size[number], number});
    }
    while (!largest.empty()) {
      const id view = largest.pop().second;
      each_shared_as_described(graph, inputs, {values.source_of(view), values.output_of(view)}, [&](id edge) {
        if (size[value_on[edge]] > 0) return;
        size[value_on[edge]] = size[view];
        largest.push({~size[view], value_on[edge]});
      });
    }
  }
  each_data_edge([&](id edge, const edge_record& /*ends*/) { on_edge[edge] = size[value_on[edge]]; });
}

}  // namespace detail

/// For each of the user's edges, also those that the plan removes, the size of the value that it carried: the greatest
/// that `bytes_of` gives for any edge of that output, or if that is 0, for its views. Keep these when you rebuild a
/// plan. The error is `bad_size`. O(edges log edges).
template <handle Node, optional_bytes_map<edge_ref<Node>> BytesOf>
constexpr result<std::vector<std::uint64_t>, Node> edge_sizes(const plan<Node>& source, const BytesOf& bytes_of) {
  const topology& graph = source.records();
  std::vector<std::uint64_t> sizes(graph.user_edges, 0);
  if constexpr (given<BytesOf>) {
    for (edge_id edge = 0; edge < graph.user_edges; ++edge) {
      const edge_record& ends = graph.edges[edge];
      if (!ends.is_data()) continue;
      const auto bytes = detail::as_size<std::uint64_t>(std::invoke(bytes_of, source.user_edge(edge)));
      if (!bytes) return source.named({.what = fault::bad_size, .nodes = {ends.source, ends.target}});
      sizes[edge] = *bytes;
    }
    detail::spread_sizes(graph, sizes);
  }
  return sizes;
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
