#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/callables.hpp>
#include <flowpass/core/node_map.hpp>
#include <flowpass/core/sequence.hpp>
#include <flowpass/core/validate.hpp>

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

/// The order in which a graph's nodes are launched: any range of its handles, a `sequence`, or `launches`.
template <class Run, class Node>
concept launch_order = requires(const Run& run) {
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

/// Takes a node that was not listed as soon as it is ready, and the others in their turn.
struct in_given_turn {
  const std::vector<id>& turn;
  heap<std::pair<id, id>> ready = {};
  std::vector<id> order = {};

  constexpr void offer(id node, bool is_ready, id /*after*/) {
    if (is_ready) ready.push({turn[node] + 1, node});
  }
  constexpr id take() { return ready.empty() ? none : order.emplace_back(ready.pop().second); }
};

/// Fits in the nodes that a plan added, where `listed` lacks them. It must have each of the user's nodes once, after
/// all that it needs.
constexpr result<std::vector<id>, id> completed_order(const basic_plan& source, const std::vector<id>& listed) {
  const topology& graph = source.records();
  const std::vector<id> turn = positions(listed, graph.node_count());
  for (id at = 0; at < listed.size(); ++at) {
    if (turn[listed[at]] != at) return problem{.what = fault::not_listed_once, .nodes = {listed[at]}};
  }
  std::vector<id> latest(graph.node_count(), none);  // The last listed of the nodes that lead to each.
  for (const id node : source.order()) {
    if (node < graph.user_nodes && turn[node] == none) return problem{.what = fault::not_listed_once, .nodes = {node}};
    if (turn[node] != none && latest[node] != none && turn[latest[node]] > turn[node])
      return problem{.what = fault::out_of_order, .nodes = {latest[node], node}};
    const id last = turn[node] == none ? latest[node] : node;
    for (const id next : source.successors()[node]) {
      if (last != none && (latest[next] == none || turn[last] > turn[latest[next]])) latest[next] = last;
    }
  }
  in_given_turn policy{turn};
  ready_loop(source.successors(), policy);
  std::erase_if(policy.order, [&](id node) { return !graph.live(node); });
  return std::move(policy.order);
}

/// A launch order in numbers.
struct numbered_run {
  std::vector<id> order;
  std::vector<id> stream = {};  ///< For each node. Empty if each device runs its nodes one after another.
  adjacency waits = {};
  std::vector<id> listed = {};  ///< The order as it was given, which may lack the nodes that a plan added.
};

template <class Node, class Run>
constexpr result<numbered_run, Node> ask_run(const plan<Node>& source, const Run& run) {
  std::vector<id> listed;
  if (auto found = each_launched(source, run, [&](id node) { listed.push_back(node); })) return *found;
  auto order = completed_order(source, listed);
  if (!order) return source.named(order.error());
  numbered_run made{std::move(*order)};
  if constexpr (std::derived_from<Run, launches<Node>>) {
    require(listed == run.ids && run.waits.size() == source.id_limit(),
            "streams were given with another graph than theirs");
    made.stream.assign(run.stream_of.by_id().begin(), run.stream_of.by_id().end());
    made.waits = run.waits;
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

}  // namespace detail

/// Your own streams, in the form that `allocate` and the checks take. `stream_of` answers as a `cluster_map` does, and
/// `waits_of` gives the nodes that one waits for. The errors are `unknown_node`, `not_listed_once` and `out_of_order`.
/// O(edges + nodes log nodes).
template <graph Graph, launch_order<node_t<Graph>> Run, cluster_map<node_t<Graph>> StreamOf,
          nodes_map<node_t<Graph>> WaitsOf, handle Node = node_t<Graph>>
constexpr result<launches<Node>, Node> on_streams(const Graph& input, const Run& run, const StreamOf& stream_of,
                                                  const WaitsOf& waits_of) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  const auto given = detail::ask_run(*source, run);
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

#include <flowpass/detail/macros_on.hpp>
