#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <flowpass/analysis/detail/program_order/question.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/detail/brackets.hpp>
#include <flowpass/core/sequence.hpp>

namespace flowpass {

/// The order that always takes the first listed of the ready nodes. A cluster stands where its first member does, and
/// is ready when all its members can run. An owner comes just after its contents. The errors are those of `validate`,
/// and `cluster_cycle`. O(edges + nodes log nodes).
template <graph Graph, optional_cluster_map<node_t<Graph>> ClusterOf = unset>
constexpr result<sequence<node_t<Graph>>, node_t<Graph>> program_order(const Graph& input,
                                                                       const ClusterOf& cluster_of = {}) {
  const auto source = detail::open_to_run(input, cluster_of);
  if (!source) return source.error();
  const auto found = detail::find_program_order(*source, sites(*source, unset{}, cluster_of));
  if (!found) return source->named(found.error());
  return detail::sequence_of(*source, *found);
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/analysis/detail/program_order/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
