#pragma once

#include <optional>
#include <vector>

#include <flowpass/core/callables.hpp>

namespace flowpass::detail {

/// The clusters that have several members, numbered from 0. Each runs as one unit.
struct cluster_table {
  std::vector<id> of = {};  ///< For each node, unless there are no clusters.
  id count = 0;

  [[nodiscard]] constexpr bool empty() const { return count == 0; }

  /// `none` for a node that runs alone.
  constexpr id operator[](id node) const { return node < of.size() ? of[node] : none; }

  [[nodiscard]] constexpr bool joins(id one, id other) const {
    return (*this)[one] != none && (*this)[one] == (*this)[other];
  }
};

/// An owner runs as one with its contents, so they can be in no other cluster.
constexpr std::optional<problem> find_body_apart(const topology& graph, const sites& where) {
  for (id node = 0; node < graph.bodies.of_node.size() && where.has_clusters(); ++node) {
    const id unit = graph.outermost(node);
    if (graph.live(node) && where.cluster(node) != where.cluster(unit))
      return problem{.what = fault::body_apart, .nodes = {node, unit}};
  }
  return {};
}

/// A node that a plan has moved to another device has left its cluster. Any other on two devices is an error.
constexpr result<cluster_table, id> clusters_of(const basic_plan& source, const sites& where) {
  cluster_table table;
  if (!where.has_clusters()) return table;
  if (const auto found = find_body_apart(source.records(), where)) return *found;
  table.of.assign(source.id_limit(), none);
  std::vector<id> first_member(source.id_limit(), none);
  for (const id node : source.order()) {
    const id unit = source.records().outermost(node);
    if (where.cluster(node) == none || source.records().nodes[unit].moved != reason::none) continue;
    id& first = first_member[where.cluster(node)];
    if (first == none) {
      first = node;
      continue;
    }
    if (where.device(first) != where.device(node)) return problem{.what = fault::cluster_apart, .nodes = {first, node}};
    if (table.of[first] == none) table.of[first] = table.count++;
    table.of[node] = table.of[first];
  }
  return table;
}

}  // namespace flowpass::detail
