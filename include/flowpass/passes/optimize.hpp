#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <utility>
#include <vector>

#include <flowpass/passes/detail/optimize/recent_edits.hpp>
#include <flowpass/passes/insert_barriers.hpp>
#include <flowpass/passes/rewrite_noops.hpp>
#include <flowpass/passes/transitive_reduction.hpp>

namespace flowpass {
namespace detail {

/// Each edit can make room for another beside it. These rounds look only there, so a long run of such edits does not
/// cost a pass over the graph for each.
constexpr void follow_up(workbench& bench, const variables& state, recent_edits& recent) {
  while (recent.are_few()) {
    recent.drop_implied();
    const std::vector<id> touched = recent.take_touched();
    sweep_noops(bench, state, touched);
    barrier_finder(bench, recent.edges_around(touched)).run();
  }
}

/// This ends, because every edit lowers the first of these that it changes: nodes that compute a value (anchors aside),
/// transfers, edges, nodes.
constexpr void optimize(workbench bench) {
  const variables state(bench.edit);
  for (std::size_t edits = none; edits != bench.edit.edit_count();) {
    reducer(bench.edit).run();
    edits = bench.edit.edit_count();
    const std::vector<id> order = bench.edit.order();
    recent_edits recent(bench.edit, order);
    sweep_noops(bench, state, order);
    sweep_barriers(bench);
    follow_up(bench, state, recent);
  }
}

}  // namespace detail

/// Runs `transitive_reduction`, `rewrite_noops` and `insert_barriers` until none of them changes anything.
///
/// The result has the same effects, `keep` values, deadness and guaranteed order, on branches and loops too. Give
/// `device_of` if the graph is placed, and `cluster_of` if it is clustered. Fails as `validate` does. Each round has
/// the complexity of its three parts.
template <graph Graph, optional_device_map<node_t<Graph>> DeviceOf = unset,
          optional_cluster_map<node_t<Graph>> ClusterOf = unset>
constexpr plan_result<Graph> optimize(Graph&& input, const DeviceOf& device_of = {}, const ClusterOf& cluster_of = {}) {
  auto edit = rewrite(std::forward<Graph>(input));
  if (!edit) return edit.error();
  detail::optimize({*edit, sites(*edit, device_of, cluster_of)});
  return std::move(*edit).finish();
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
