#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/node_map.hpp>
#include <flowpass/detail/entry.hpp>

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
  /// The values read outside it, and output 0 of each `keep` member that has one, or all of a `keep` owner's: by
  /// member, then by output.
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

FLOWPASS_ENTRY std::vector<node_cluster<id>> numbered_clusters(const basic_plan& source, const std::vector<id>& unit);

/// `unit` is equal for the members of a cluster, and `none` for other nodes. An owner's contents join it.
template <class Node>
constexpr clustering<Node> list_clusters(const plan<Node>& source, std::vector<id> unit) {
  const topology& graph = source.records();
  for (id node = 0; node < graph.bodies.of_node.size(); ++node) {
    if (graph.live(node)) unit[node] = unit[graph.outermost(node)];
  }
  const auto in_handles = [&](const std::vector<value_ref<id>>& values) {
    std::vector<value_ref<Node>> named;
    named.reserve(values.size());
    for (const value_ref<id>& value : values) named.push_back({source.handle_of(value.id), value.output, value.id});
    return named;
  };
  std::vector<node_cluster<Node>> clusters;
  std::vector<std::optional<std::size_t>> cluster_of(source.id_limit(), std::nullopt);
  for (const node_cluster<id>& cluster : numbered_clusters(source, unit)) {
    clusters.push_back({{}, in_handles(cluster.inputs), in_handles(cluster.outputs)});
    for (const id member : cluster.nodes) {
      clusters.back().nodes.push_back(source.handle_of(member));
      cluster_of[member] = clusters.size() - 1;
    }
  }
  return {std::move(clusters), {source, std::move(cluster_of)}};
}

}  // namespace detail
}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/clustering/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
