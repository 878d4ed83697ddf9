#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/flags.hpp>
#include <flowpass/core/node_map.hpp>

namespace flowpass {

/// One output of one node.
template <class Node>
struct value_ref {
  Node node;  ///< For a node that a plan added, the one that it was made for.
  int output = 0;
  node_id id = 0;

  bool operator==(const value_ref&) const = default;
};

/// One cluster, with the values that enter and leave it.
template <class Node>
struct node_cluster {
  std::vector<Node> nodes;  ///< In declaration order.
  /// The values that it reads from outside, each once: by the first member that reads it, then by that member's slot.
  std::vector<value_ref<Node>> inputs;
  /// The values read outside it, and output 0 of each `keep` member that has one: by member, then by output.
  std::vector<value_ref<Node>> outputs;
};

/// The clusters of a graph. It is a `cluster_map`, so it can be given to the other passes.
template <class Node>
struct clustering {
  std::vector<node_cluster<Node>> clusters;  ///< In the order of their first members.
  node_map<Node, std::optional<std::size_t>> cluster_of;

  constexpr std::optional<std::size_t> operator()(const Node& node) const { return cluster_of[node]; }
};

namespace detail {

/// `unit` is equal for the members of a cluster, and `none` for other nodes.
template <class Node>
constexpr clustering<Node> list_clusters(const plan<Node>& source, const std::vector<id>& unit) {
  const topology& graph = source.records();
  const auto value = [&](id node, int output) { return value_ref<Node>{source.handle_of(node), output, node}; };
  const auto carries_across = [&](id edge) {
    return graph.edges[edge].is_data() && unit[graph.edges[edge].source] != unit[graph.edges[edge].target];
  };

  std::vector<node_cluster<Node>> clusters;
  std::vector<std::optional<std::size_t>> cluster_of(graph.node_count(), std::nullopt);
  std::vector<id> number(unit.size(), none);
  id_table<tuple_key> read;
  std::vector<int> given_out;
  for (id node = 0; node < graph.node_count(); ++node) {
    if (unit[node] == none) continue;
    if (number[unit[node]] == none) {
      number[unit[node]] = count_of(clusters);
      clusters.push_back({});
    }
    cluster_of[node] = number[unit[node]];
    node_cluster<Node>& cluster = clusters[number[unit[node]]];
    cluster.nodes.push_back(source.handle_of(node));
    for (const id edge : source.inputs(node)) {
      if (!carries_across(edge)) continue;
      const id known = read.size();
      const int output = graph.ports(edge).output;
      if (read.intern({unit[node], graph.edges[edge].source, static_cast<id>(output)}) < known) continue;
      cluster.inputs.push_back(value(graph.edges[edge].source, output));
    }
    given_out.assign(graph.nodes[node].keep && graph.role_of(node) != role::noop ? 1 : 0, 0);
    for (const id edge : source.outputs(node)) {
      if (carries_across(edge)) given_out.push_back(graph.ports(edge).output);
    }
    std::sort(given_out.begin(), given_out.end());
    given_out.erase(std::unique(given_out.begin(), given_out.end()), given_out.end());
    for (const int output : given_out) cluster.outputs.push_back(value(node, output));
  }
  return {std::move(clusters), {source, std::move(cluster_of)}};
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
