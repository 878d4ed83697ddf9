#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/callables.hpp>
#include <flowpass/core/detail/brackets.hpp>
#include <flowpass/core/detail/launches/numbered_run.hpp>
#include <flowpass/core/detail/orders.hpp>
#include <flowpass/core/node_map.hpp>
#include <flowpass/core/sequence.hpp>

namespace flowpass {

/// Nodes in the order in which they are launched, each on a stream. A stream runs its nodes one after another, and a
/// node may also wait for nodes on other streams.
template <handle Node>
struct launches : sequence<Node> {
  node_map<Node, std::uint32_t> stream_of;  ///< From 0. A node with `no_id` is held back only by its edges.
  adjacency waits;                          ///< For each `node_id`, the ids that it waits for.
  plan<Node> source;

  /// The nodes that one waits for. A node that a plan added is given as the one that it was made for.
  [[nodiscard]] constexpr std::vector<Node> waits_of(const Node& node) const {
    detail::require(source.id_of(node) != no_id, "a result was asked about a node that its graph does not have");
    std::vector<Node> found;
    for (const node_id earlier : waits[source.id_of(node)]) found.push_back(source.handle_of(earlier));
    return found;
  }
};

/// The order in which a graph's nodes are launched: any range of its handles, a `sequence`, `launches`, or a `result`
/// of one of these, whose error is then handed on.
template <class Run, class Node>
concept launch_order = requires(const detail::without_result_t<Run>& run) {
  { *std::ranges::begin(run) } -> std::convertible_to<Node>;
};

namespace detail {

/// Calls `visit(id)` for each node of a launch order. Returns the first handle that the graph lacks, as an error.
template <class Node, class Run>
constexpr std::optional<error<Node>> each_launched(const plan<Node>& source, const Run& run, const auto& visit) {
  if constexpr (std::derived_from<Run, sequence<Node>>) {
    // The ids serve only if the sequence was made of this graph, and not of one with the same handles.
    bool is_ours = true;
    std::size_t at = 0;
    for (const id node : run.ids) {
      is_ours = is_ours && node < source.id_limit();
      if (!is_ours || node >= source.records().user_nodes) continue;
      is_ours = at < run.size() && source.handle_of(node) == run[at];
      ++at;
    }
    if (is_ours && at == run.size()) {
      for (const id node : run.ids) visit(node);
      return {};
    }
  }
  for (const Node& handle : run) {
    const id node = source.id_of(handle);
    if (node == none) return error<Node>{.what = fault::unknown_node, .nodes = std::vector<Node>(1, handle)};
    visit(node);
  }
  return {};
}

template <class Node, class Run>
constexpr result<numbered_run, Node> number_run(const plan<Node>& source, const Run& run) {
  std::vector<id> listed;
  listed.reserve(source.id_limit());
  if (auto found = each_launched(source, run, [&](id node) { listed.push_back(node); })) return *found;
  auto order = completed_order(source, listed);
  if (!order) return source.named(order.error());
  numbered_run made{std::move(*order)};
  if constexpr (std::derived_from<Run, launches<Node>>) {
    require(listed == run.ids && run.waits.size() == source.id_limit(),
            "streams were given with another graph than theirs");
    made.stream.assign(run.stream_of.by_id().begin(), run.stream_of.by_id().end());
    made.waits = run.waits;
    if (source.records().has_bodies()) {
      if (const auto found = launch_bodies_whole(source.records(), made)) return source.named(*found);
    }
    const std::vector<id> turn = positions(made.order, source.id_limit());
    for (const id node : made.order) {
      for (const id earlier : made.waits[node]) {
        if (turn[earlier] >= turn[node]) return source.named({.what = fault::out_of_order, .nodes = {earlier, node}});
      }
    }
  }
  made.listed = std::move(listed);
  return made;
}

template <class Node, class Run>
constexpr result<numbered_run, Node> number_run(const plan<Node>& source, const result<Run, Node>& run) {
  if (!run.has_value()) return run.error();
  return number_run(source, run.value());
}

}  // namespace detail

/// Your own streams, in the form that `allocate` and the checks take. `stream_of` answers as a `cluster_map` does, and
/// `waits_of` gives the nodes that one waits for. The errors are `unknown_node`, `not_listed_once` and `out_of_order`.
/// O(edges + nodes log nodes).
template <graph Graph, launch_order<node_t<Graph>> Run, cluster_map<node_t<Graph>> StreamOf,
          nodes_map<node_t<Graph>> WaitsOf, handle Node = node_t<Graph>>
constexpr result<launches<Node>, Node> on_streams(const Graph& input, const Run& run, const StreamOf& stream_of,
                                                  const WaitsOf& waits_of) {
  const auto source = detail::open_to_run(input, run, stream_of);
  if (!source) return source.error();
  const auto given = detail::number_run(*source, run);
  if (!given) return given.error();
  const sites where(*source, unset{}, stream_of);
  std::vector<std::uint32_t> stream(source->id_limit(), no_id);
  std::vector<std::pair<node_id, node_id>> waits;
  for (const node_id node : given->order) {
    if (node >= source->records().user_nodes) continue;
    stream[node] = where.cluster(node);
    const auto note = [&](node_id earlier) { waits.emplace_back(node, earlier); };
    if (auto found = detail::each_launched(*source, std::invoke(waits_of, source->handle_of(node)), note))
      return *found;
  }
  adjacency lists = group(source->id_limit(), [&](auto emit) {
    for (const auto& [node, earlier] : waits) emit(node, earlier);
  });
  return launches<Node>{
      detail::sequence_of(*source, given->order), {*source, std::move(stream)}, std::move(lists), *source};
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/launches/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
