#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <utility>

#include <flowpass/core/rewriter.hpp>
#include <flowpass/passes/detail/optimize/declarations.hpp>

namespace flowpass {

/// Where k nodes all control the same m nodes, puts a noop between them on each device involved, so that about k + m
/// edges do the work of k x m. Sends several control edges from one device into one node through a noop, where that
/// saves transfers. Repeats until nothing changes.
///
/// Transfers never grow. Given `cluster_of`, no noop closes a cycle of clusters. Each round takes O(edges log edges).
/// Fails as `validate` does.
template <graph Graph, optional_device_map<node_t<Graph>> DeviceOf = unset,
          optional_cluster_map<node_t<Graph>> ClusterOf = unset>
constexpr plan_result<Graph> insert_barriers(Graph&& input, const DeviceOf& device_of = {},
                                             const ClusterOf& cluster_of = {}) {
  auto edit = rewrite(std::forward<Graph>(input), device_of, cluster_of);
  if (!edit) return edit.error();
  detail::settle_barriers(*edit, sites(*edit, device_of, cluster_of));
  return std::move(*edit).finish();
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/optimize/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
