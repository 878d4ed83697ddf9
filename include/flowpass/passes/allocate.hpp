#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

#include <flowpass/analysis/program_order.hpp>
#include <flowpass/core/memory_options.hpp>
#include <flowpass/passes/allocate/allocation.hpp>
#include <flowpass/passes/detail/allocate/arenas.hpp>

namespace flowpass {
namespace detail {

/// True for a result of the graph that makes storage, but of no size.
constexpr bool lacks_room(const basic_plan& source, const memory_model& model, id node) {
  const topology& graph = source.records();
  if (!graph.does_users_work(node) || !graph.nodes[node].keep || is_input(source, node)) return false;
  const bool computes = graph.role_of(node) == role::ordinary || graph.role_of(node) == role::opaque;
  if (!computes || graph.shared_input(node, 0) != no_view) return false;
  return model.store_of[node] == none || model.stores[model.store_of[node]].bytes == 0;
}

template <class Node>
constexpr result<allocation<Node>, Node> allocation_of(const plan<Node>& source, memory_model model, numbered_run run,
                                                       std::optional<std::uint64_t> capacity,
                                                       const search_effort& asked) {
  const auto units = keep_clusters_whole(source, run, model.clusters);
  if (!units) return source.named(units.error());
  if (!model.clusters.empty()) model = in_units(std::move(model), *units);
  const auto found = arena_planner(source, model, run, *units, capacity).run(asked);
  if (!found) return source.named(found.error());
  const auto bytes = [](extent it) { return static_cast<std::uint64_t>(it); };
  allocation<Node> made{0, 0, {}, {}, count_of(run.order), {}, access::handles(source), {}, model.store_of};
  for (id node = 0; node < source.id_limit(); ++node) {
    if (!source.records().live(node)) continue;
    if (lacks_room(source, model, node)) made.without_room.push_back(source.handle_of(node));
    const id device = model.device[node];
    if (device != made.arenas.size()) continue;
    const packed& it = found->arenas[device];
    made.arenas.push_back({source.node(node).beside, bytes(it.height), bytes(it.bound),
                           bytes(found->peaks[device].bytes), found->peaks[device].step});
    made.size = std::max(made.size, bytes(it.height));
    made.lower_bound = std::max(made.lower_bound, bytes(it.bound));
  }
  for (id at = 0; const store& it : model.stores) {
    const buffer& life = found->lifetimes[at];
    made.blocks.push_back({source.handle_of(it.made.maker), it.made.maker, it.made.output, it.device,
                           bytes(found->offsets[at++]), bytes(it.bytes), static_cast<id>(life.lower),
                           static_cast<id>(life.upper)});
  }
  for (id at = 0; at < model.outputs.size(); ++at)
    made.outputs.intern(model.outputs[at].maker, model.outputs[at].output);
  return made;
}

}  // namespace detail

/// Gives each storage an offset in the arena of its maker's device, so that two that may be alive together share no
/// byte.
///
/// `run` is the result of `order` or `streams`, or any range of the nodes. Without streams each device runs its nodes
/// one after another, at its own pace. The search ends as soon as it meets its lower bound, or with a capacity as soon
/// as all fits. The errors are those of `order` and `pack`, and `not_listed_once`, `out_of_order` and `split_cluster`.
/// It takes O(n log n) time and memory for n nodes and edges, besides its steps.
template <graph Graph, launch_order<node_t<Graph>> Run, bytes_map<edge_ref<node_t<Graph>>> BytesOf,
          memory_options_for<node_t<Graph>> Options = memory_options<>>
constexpr result<allocation<node_t<Graph>>, node_t<Graph>> allocate(const Graph& input, const Run& run,
                                                                    const BytesOf& bytes_of,
                                                                    const Options& options = {}) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  auto model = detail::ask_memory(*source, bytes_of, options);
  if (!model) return model.error();
  auto given = detail::ask_run(*source, run);
  if (!given) return given.error();
  return detail::allocation_of(*source, std::move(*model), std::move(*given), options.capacity,
                               {options.effort, options.progress});
}

/// The same for program order, in which a cluster waits until all its members can run.
template <graph Graph, bytes_map<edge_ref<node_t<Graph>>> BytesOf,
          memory_options_for<node_t<Graph>> Options = memory_options<>>
constexpr result<allocation<node_t<Graph>>, node_t<Graph>> allocate(const Graph& input, const BytesOf& bytes_of,
                                                                    const Options& options = {}) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  const auto listed = program_order(*source, options.cluster_of);
  if (!listed) return listed.error();
  return allocate(*source, *listed, bytes_of, options);
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
