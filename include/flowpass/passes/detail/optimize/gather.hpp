#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/optimize/barriers.hpp>

namespace flowpass::detail {

/// An enter or next_iteration may fire in only some iterations. A noop below it could then not be cut off.
constexpr bool may_be_gathered(const workbench& bench, const edge_record& edge) {
  const role from = bench.graph.role_of(edge.source);
  return edge.kind == edge_kind::control && bench.where.device(edge.source) != bench.where.device(edge.target) &&
         from != role::enter && from != role::next_iteration && is_level(bench.graph, edge);
}

/// Sends control edges from one device into one node through one noop, if at least two transfers then go.
constexpr void gather(workbench& bench, std::span<const id> edges) {
  if (std::count_if(edges.begin(), edges.end(), [&](id edge) { return bench.transfers.sharers(edge) == 1; }) < 2)
    return;
  const edge_record first = bench.graph.edges[edges[0]];
  const id noop = bench.edit.add_node({role::noop, first.target, first.source}, reason::gathered);
  for (const id edge : edges) {
    bench.edit.remove_edge(edge, reason::gathered);
    bench.edit.add_control(bench.graph.edges[edge].source, noop, reason::gathered);
  }
  bench.edit.add_control(noop, first.target, reason::gathered);
}

constexpr void gather_transfers(workbench& bench) {
  const topology& graph = bench.graph;
  std::vector<id> edges;
  std::vector<keyed_id> by_device;
  for (id node = 0, nodes = graph.node_count(); node < nodes; ++node) {
    if (bench.edit.degree_of(node).control_in < 2) continue;
    by_device.clear();
    for (const id edge : bench.edit.inputs(node)) {
      if (may_be_gathered(bench, graph.edges[edge]))
        by_device.push_back({bench.where.device(graph.edges[edge].source), edge});
    }
    sort_by_key(by_device);
    for (std::size_t at = 0; at < by_device.size();) {
      edges.clear();
      for (const auto device = by_device[at].key; at < by_device.size() && by_device[at].key == device; ++at) {
        edges.push_back(by_device[at].item);
      }
      gather(bench, edges);
    }
  }
}

constexpr void sweep_barriers(workbench& bench) {
  barrier_finder(bench, first_ids(bench.graph.edge_count())).run();
  if (bench.where.has_several_devices()) gather_transfers(bench);
}

}  // namespace flowpass::detail
