#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <flowpass/analysis/detail/units.hpp>

namespace flowpass {

/// The order that always takes the first listed of the ready nodes. A cluster stands where its first member does, and
/// is ready when all its members can run. The errors are those of `validate`, and `cluster_cycle`. O(edges + nodes log
/// nodes).
template <graph Graph, optional_cluster_map<node_t<Graph>> ClusterOf = unset>
constexpr result<sequence<node_t<Graph>>, node_t<Graph>> program_order(const Graph& input,
                                                                       const ClusterOf& cluster_of = {}) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  const steps listed(*source);
  const auto clusters = detail::clusters_of(*source, sites(*source, unset{}, cluster_of));
  if (!clusters) return source->named(clusters.error());
  if (clusters->empty()) return detail::sequence_of(*source, listed.node);
  const auto units = detail::units_of(*source, listed, *clusters);
  if (!units) return source->named(units.error());
  return detail::sequence_of(*source, units->members.items);
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
