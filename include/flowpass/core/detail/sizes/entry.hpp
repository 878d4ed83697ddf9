#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/detail/sizes/declarations.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/detail/outlet_table.hpp>

namespace flowpass::detail {

/// The values that some edges carry or carried, each with the greatest size that was given for it.
template <class Size>
struct value_sizes {
  outlet_table values = {};
  std::vector<Size> size = {};

  /// Returns the value's number.
  constexpr id raise(value made, Size bytes) {
    const id number = values.intern(made.maker, made.output);
    if (number == size.size()) size.push_back(0);
    size[number] = std::max(size[number], bytes);
    return number;
  }

  constexpr value operator[](id number) const { return {values.source_of(number), values.output_of(number)}; }
};

constexpr value carried_by(const topology& graph, id edge) {
  return {graph.edges[edge].source, graph.ports(edge).output};
}

/// Calls `visit(edge)` for each of the user's edges whose storage an output shared, before any edit.
constexpr void each_shared_as_described(const topology& graph, const adjacency& inputs, value made, const auto& visit) {
  const role kind = graph.nodes[made.maker].role;
  const int slot = forwards_storage(kind) ? 0 : graph.storage.viewed_input(made.maker, made.output);
  for (const id edge : slot == no_view ? std::span<const id>() : inputs[made.maker]) {
    if (kind == role::merge ? made.output == 0 : graph.ports(edge).input == slot) visit(edge);
  }
}

/// Gives each value that has no size that of its largest view. `value_on` is `none` for a control edge.
template <class Size>
constexpr void size_by_described_views(const topology& graph, const std::vector<id>& value_on,
                                       value_sizes<Size>& known) {
  const adjacency inputs = group(graph.user_nodes, [&](auto emit) {
    for (id edge = 0; edge < graph.user_edges; ++edge) {
      if (value_on[edge] != none) emit(graph.edges[edge].target, edge);
    }
  });
  std::vector<id> waiting;  // A stack, with the largest on top.
  for (id number = 0; number < known.size.size(); ++number) {
    if (known.size[number] > 0) waiting.push_back(number);
  }
  std::sort(waiting.begin(), waiting.end(), [&](id left, id right) { return known.size[left] < known.size[right]; });
  while (!waiting.empty()) {
    const id view = waiting.back();
    waiting.pop_back();
    each_shared_as_described(graph, inputs, known[view], [&](id edge) {
      if (known.size[value_on[edge]] > 0) return;
      known.size[value_on[edge]] = known.size[view];
      waiting.push_back(value_on[edge]);
    });
  }
}

template <class Size>
constexpr void spread_as_described(const topology& graph, std::vector<Size>& on_edge) {
  value_sizes<Size> known;
  std::vector<id> value_on(graph.user_edges, none);
  for (id edge = 0; edge < graph.user_edges; ++edge) {
    if (graph.edges[edge].is_data()) value_on[edge] = known.raise(carried_by(graph, edge), on_edge[edge]);
  }
  if (std::ranges::find(known.size, Size{0}) != known.size.end()) size_by_described_views(graph, value_on, known);
  for (id edge = 0; edge < graph.user_edges; ++edge) {
    if (value_on[edge] != none) on_edge[edge] = known.size[value_on[edge]];
  }
}

constexpr bool has_edited_data_edges(const topology& graph) {
  for (id edge = 0; edge < graph.edge_count(); ++edge) {
    const edge_record& ends = graph.edges[edge];
    if (ends.is_data() && (!ends.live() || edge >= graph.user_edges)) return true;
  }
  return false;
}

/// A copy makes all the outputs that its original does, whichever of them are read.
template <class Size>
constexpr void size_copies(const topology& graph, value_sizes<Size>& known) {
  const adjacency made_by = group(graph.user_nodes, [&](auto emit) {
    for (id number = 0; number < known.size.size(); ++number) {
      if (known[number].maker < graph.user_nodes) emit(known[number].maker, number);
    }
  });
  for (id node = graph.user_nodes; node < graph.node_count(); ++node) {
    if (!graph.does_users_work(node)) continue;
    for (const id number : made_by[graph.nodes[node].origin])
      known.raise({node, known[number].output}, known.size[number]);
  }
}

template <class Size>
constexpr void carry_through_edits(const topology& graph, std::vector<Size>& on_edge,
                                   std::vector<sized<Size>>& results) {
  on_edge.resize(graph.edge_count(), 0);
  if (!has_edited_data_edges(graph)) return;
  spread_as_described(graph, on_edge);

  value_sizes<Size> known;
  for (const sized<Size>& unread : results) known.raise(unread.made, unread.bytes);
  std::vector<id> value_on(graph.edge_count(), none);
  flags is_carried;
  for (id edge = 0; edge < graph.edge_count(); ++edge) {
    const edge_record& ends = graph.edges[edge];
    if (!ends.is_data() || !graph.live(ends.source) || graph.nodes[ends.source].became_noop != reason::none) continue;
    const edge_origins origins = graph.origins(edge);
    const id origin = origins.at_target == none ? origins.at_source : origins.at_target;
    const id number = known.raise(carried_by(graph, edge), origin == none ? 0 : on_edge[origin]);
    if (!ends.live()) continue;
    value_on[edge] = number;
    is_carried.set(number);
  }
  size_copies(graph, known);

  for (id edge = 0; edge < graph.edge_count(); ++edge)
    on_edge[edge] = value_on[edge] == none ? 0 : known.size[value_on[edge]];
  results.clear();
  for (id number = 0; number < known.size.size(); ++number) {
    if (!is_carried[number] && known.size[number] > 0) results.push_back({known[number], known.size[number]});
  }
}

FLOWPASS_ENTRY void spread_sizes(const topology& graph, std::vector<std::uint64_t>& on_edge) {
  spread_as_described(graph, on_edge);
}

FLOWPASS_ENTRY void carry_sizes(const topology& graph, std::vector<std::uint64_t>& on_edge,
                                std::vector<sized_value>& results) {
  carry_through_edits(graph, on_edge, results);
}

FLOWPASS_ENTRY void carry_sizes(const topology& graph, std::vector<double>& on_edge,
                                std::vector<sized<double>>& results) {
  carry_through_edits(graph, on_edge, results);
}

}  // namespace flowpass::detail

#include <flowpass/detail/macros_on.hpp>
