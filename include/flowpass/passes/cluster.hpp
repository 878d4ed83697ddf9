#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/cluster/clustering.hpp>
#include <flowpass/passes/detail/cluster_fusion.hpp>
#include <flowpass/passes/detail/cluster_growth.hpp>
#include <flowpass/passes/detail/cluster_kinds.hpp>

namespace flowpass {

/// Says whether two groups of nodes may become one, or is `unset` for yes.
template <class F, class Node>
concept optional_fusion_test = !given<F> || std::predicate<const F&, std::span<const Node>, std::span<const Node>>;

/// Gives what it gains to make two groups of nodes one, as any number, or is `unset` for 0.
template <class F, class Node>
concept optional_fusion_gain =
    !given<F> || detail::number<detail::answer_or_unset_t<F, std::span<const Node>, std::span<const Node>>>;

/// Which clusters `cluster` may form, and which it prefers.
template <class DeviceOf = unset, class MayFuse = unset, class Gain = unset>
struct cluster_options {
  DeviceOf device_of = {};
  std::size_t min_size = 2;  ///< The nodes of a smaller cluster are left in none.
  std::size_t max_size = SIZE_MAX;
  MayFuse may_fuse = {};  ///< It gets two spans of nodes, each in no order. An edge leads from the first to the second.
  Gain gain = {};         ///< It gets the same. The greatest gains are taken first, and a negative one never.
};

namespace detail {

/// A cluster cannot pause in its middle. So each edge with a positive delay also leads through a node of its own, after
/// all the others, which no cluster may hold.
constexpr void add_pauses(const topology& graph, adjacency& successors) {
  std::vector<id> delayed_edges;
  each_edge(graph, [&](id edge, const edge_record& it) {
    if (graph.delay(edge) > 0 && !graph.is_back_edge(it)) delayed_edges.push_back(edge);
  });
  successors = group(successors.size() + count_of(delayed_edges), [&](auto emit) {
    for (id node = 0; node < successors.size(); ++node) {
      for (const id next : successors[node]) emit(node, next);
    }
    for (id pause = successors.size(); const id edge : delayed_edges) {
      emit(graph.edges[edge].source, pause);
      emit(pause++, graph.edges[edge].target);
    }
  });
}

}  // namespace detail

/// Groups `fusible` nodes that edges join into clusters, each of which can be compiled and run as one unit.
///
/// A cluster lies on one device and in one frame, holds no control-flow node, recv or edge with a positive delay, and
/// its members are live together. The graph of clusters and remaining nodes has no cycle, and no two neighbouring
/// clusters could still merge. Each merge searches only between its two ends in an order that is kept up to date. With
/// `may_fuse` or `gain`, each merge asks again about the new cluster and its neighbours, or if those are over 64, as
/// their turns come. That is near linear on real graphs, but a refused merge can cost a pass over all that lies between
/// its ends. It fails with `cycle` if an exit leads back to an enter of its own loop.
template <graph Graph, std::predicate<const node_t<Graph>&> Fusible,
          optional_device_map<node_t<Graph>> DeviceOf = unset, optional_fusion_test<node_t<Graph>> MayFuse = unset,
          optional_fusion_gain<node_t<Graph>> Gain = unset>
constexpr result<clustering<node_t<Graph>>, node_t<Graph>> cluster(
    const Graph& input, const Fusible& fusible, const cluster_options<DeviceOf, MayFuse, Gain>& options = {}) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  const topology& numbered = source->records();
  const detail::frame_table frames = detail::frames_of(*source);
  // A cluster that fed a loop and read its result would wait for itself.
  adjacency successors = detail::precedence_with_whole_loops(numbered, frames);
  if (const auto found = detail::cycle_among(numbered.node_count(), successors, detail::kahn_order(successors))) {
    return source->named(*found);
  }
  std::vector<detail::id> kinds =
      detail::cluster_kinds(*source, frames, ask_nodes(*source, fusible), sites(*source, options.device_of));
  if (numbered.has_delays()) detail::add_pauses(numbered, successors);
  kinds.resize(successors.size(), no_id);
  if constexpr (given<MayFuse> || given<Gain>) {
    return detail::list_clusters(*source, detail::cluster_fuser(*source, successors, std::move(kinds), options).run());
  } else {
    return detail::list_clusters(
        *source, detail::cluster_grower(successors, std::move(kinds), options.max_size).run(options.min_size));
  }
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
