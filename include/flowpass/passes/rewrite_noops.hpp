#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <utility>

#include <flowpass/core/rewriter.hpp>
#include <flowpass/passes/detail/optimize/declarations.hpp>

namespace flowpass {

/// Removes the pure nodes that nothing needs, turns those that are needed only for their order into noops, and bypasses
/// noops and identities where that adds neither edges nor transfers, until nothing changes.
///
/// Until the outputs are marked, every node that yields a value stays as it is. Given `cluster_of`, no edit closes a
/// cycle of clusters. Each round takes O((nodes + edges) log edges). Fails as `validate` does.
template <graph Graph, optional_device_map<node_t<Graph>> DeviceOf = unset,
          optional_cluster_map<node_t<Graph>> ClusterOf = unset>
constexpr plan_result<Graph> rewrite_noops(Graph&& input, const DeviceOf& device_of = {},
                                           const ClusterOf& cluster_of = {}) {
  auto edit = rewrite(std::forward<Graph>(input), device_of, cluster_of);
  if (!edit) return edit.error();
  detail::settle_noops(*edit, sites(*edit, device_of, cluster_of));
  return std::move(*edit).finish();
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/optimize/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
