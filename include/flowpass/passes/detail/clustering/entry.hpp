#pragma once

#include <algorithm>
#include <vector>

#include <flowpass/passes/cluster/clustering.hpp>  // NOLINT(*-include-cycle)

namespace flowpass::detail {

/// Replaces `outputs` by those that a node gives out because it is `keep`. Nothing leaves a body that way.
constexpr void list_kept_outputs(const basic_plan& source, id node, std::vector<int>& outputs) {
  const topology& graph = source.records();
  outputs.clear();
  if (!graph.nodes[node].keep || graph.role_of(node) == role::noop || graph.body_of(node) != none) return;
  if (!graph.is_owner(node)) outputs.push_back(0);
  for (const id edge : source.inputs(node)) {
    if (graph.ports(edge).yields() >= 0) outputs.push_back(graph.ports(edge).yields());
  }
}

FLOWPASS_ENTRY std::vector<node_cluster<id>> numbered_clusters(const basic_plan& source, const std::vector<id>& unit) {
  const topology& graph = source.records();
  const auto value = [](id node, int output) { return value_ref<id>{node, output, node}; };
  const auto carries_across = [&](id edge) {
    return graph.edges[edge].is_data() && unit[graph.edges[edge].source] != unit[graph.edges[edge].target];
  };

  std::vector<node_cluster<id>> clusters;
  std::vector<id> number(unit.size(), none);
  id_table<tuple_key> read;
  std::vector<int> given_out;
  for (id node = 0; node < graph.node_count(); ++node) {
    if (unit[node] == none) continue;
    if (number[unit[node]] == none) {
      number[unit[node]] = count_of(clusters);
      clusters.push_back({});
    }
    node_cluster<id>& cluster = clusters[number[unit[node]]];
    cluster.nodes.push_back(node);
    for (const id edge : source.inputs(node)) {
      if (!carries_across(edge)) continue;
      const id known = read.size();
      const int output = graph.ports(edge).output;
      if (read.intern({unit[node], graph.edges[edge].source, static_cast<id>(output)}) < known) continue;
      cluster.inputs.push_back(value(graph.edges[edge].source, output));
    }
    list_kept_outputs(source, node, given_out);
    for (const id edge : source.outputs(node)) {
      if (carries_across(edge)) given_out.push_back(graph.ports(edge).output);
    }
    std::sort(given_out.begin(), given_out.end());
    given_out.erase(std::unique(given_out.begin(), given_out.end()), given_out.end());
    for (const int output : given_out) cluster.outputs.push_back(value(node, output));
  }
  return clusters;
}

}  // namespace flowpass::detail
