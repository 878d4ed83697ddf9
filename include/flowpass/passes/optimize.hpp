#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <utility>

#include <flowpass/passes/detail/optimize/declarations.hpp>
#include <flowpass/passes/insert_barriers.hpp>
#include <flowpass/passes/rewrite_noops.hpp>
#include <flowpass/passes/transitive_reduction.hpp>

namespace flowpass {

/// Runs `transitive_reduction`, `rewrite_noops` and `insert_barriers` until none of them changes anything.
///
/// The result has the same effects, `keep` values, deadness and guaranteed order, on branches and loops too. Give
/// `device_of` if the graph is placed, and `cluster_of` if it is clustered. Fails as `validate` does. Each round has
/// the complexity of its three parts.
template <graph Graph, optional_device_map<node_t<Graph>> DeviceOf = unset,
          optional_cluster_map<node_t<Graph>> ClusterOf = unset>
constexpr plan_result<Graph> optimize(Graph&& input, const DeviceOf& device_of = {}, const ClusterOf& cluster_of = {}) {
  auto edit = rewrite(std::forward<Graph>(input), device_of, cluster_of);
  if (!edit) return edit.error();
  detail::settle_all(*edit, sites(*edit, device_of, cluster_of));
  return std::move(*edit).finish();
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/optimize/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
