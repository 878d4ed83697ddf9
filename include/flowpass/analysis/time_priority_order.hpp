#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/run_counts.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/detail/nesting.hpp>
#include <flowpass/core/node_map.hpp>
#include <flowpass/core/sequence.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass {

/// What `time_priority_order` finds.
template <class Node, class Time>
struct timed_order {
  sequence<Node> order;
  node_map<Node, Time> start;  ///< Raised where needed, so that each is later than those of the node's inputs.
                               ///< An owner starts with its bodies.
};

namespace detail {

/// Takes the ready node with the least time, and raises its successors to at least that time plus `step`, or plus the
/// delay of their edge if that is more. The ids after the plan's own stand for loops, and take no step.
template <number Ticks>
struct earliest_first {
  const basic_plan& source;
  std::vector<Ticks>& times;
  Ticks step;
  heap<std::pair<Ticks, id>> ready = {};
  std::vector<id> order = {};

  constexpr void offer(id node, bool is_ready, id after) {
    const bool is_own = node < source.id_limit();
    if (after != none)
      times[node] =
          std::max(times[node], saturating_add(times[after], is_own && takes_step(after, node) ? step : Ticks{}));
    if (is_ready && is_own && source.records().has_delays()) wait_out_delays(node);
    if (is_ready) ready.push({times[node], node});
  }
  constexpr id take() { return ready.empty() ? none : order.emplace_back(ready.pop().second); }

  /// An owner takes its step into its start, and no other.
  [[nodiscard]] constexpr bool takes_step(id from, id to) const {
    const topology& graph = source.records();
    if (!graph.has_bodies()) return true;
    if (from < graph.node_count() && graph.is_start(from)) return false;
    return graph.is_start(to) || !(graph.is_owner(to) || is_bracket(graph, to));
  }

  constexpr void wait_out_delays(id node) {
    const topology& graph = source.records();
    for (const id edge : source.inputs(node)) {
      if (graph.delay(edge) > 0 && !graph.is_back_edge(graph.edges[edge]))
        times[node] = std::max(times[node], delayed(times[graph.edges[edge].source], graph.delay(edge)));
    }
  }
};

template <number Ticks>
constexpr std::vector<id> sort_by_time(const basic_plan& source, const adjacency& successors, std::vector<Ticks>& times,
                                       Ticks step) {
  times.resize(successors.size(), 0);
  earliest_first<Ticks> policy{source, times, step};
  policy.order.reserve(successors.size());
  ready_loop(successors, policy);
  return std::move(policy.order);
}

/// Puts each owner where its start was, just after its contents, and leaves the brackets out.
constexpr std::vector<id> with_bodies_whole(const topology& graph, std::vector<id> order) {
  std::erase_if(order, [&](id node) { return graph.is_owner(node); });
  for (id& node : order) node = graph.is_start(node) ? graph.nodes[node].origin : node;
  order = nested(graph, order);
  std::erase_if(order, [&](id node) { return is_bracket(graph, node); });
  return order;
}

}  // namespace detail

/// A topological order that follows the wished start times as far as the edges allow.
///
/// It takes the ready node with the least time (ties by declaration order), and raises its successors' times to at
/// least one tick more, or the edge's delay. A loop's exits follow its body, and an owner its contents, with nothing
/// else among them. The errors are `bad_cost` for a time that is negative or not finite, `overflow`, and `cycle` if an
/// exit leads back into its own loop. O(edges + nodes log nodes).
template <graph Graph, time_map<node_t<Graph>> StartOf, handle Node = node_t<Graph>,
          time_value Time = answer_t<StartOf, Node>>
constexpr result<timed_order<Node, Time>, Node> time_priority_order(const Graph& input, const StartOf& start_of) {
  const auto source = detail::open_to_run(input);
  if (!source) return source.error();
  auto ticks = detail::ticks_by_node<Time>(*source, start_of);
  if (!ticks) return ticks.error();
  const node_id nodes = source->id_limit();
  const topology& graph = source->records();
  for (const body_record& body : graph.bodies.list) {
    if (body.start != no_id) (*ticks)[body.start] = (*ticks)[body.owner];
  }
  adjacency with_ends;
  if (graph.frames > 1) with_ends = detail::precedence_with_body_ends(graph, detail::frames_of(*source));
  const adjacency& successors = graph.frames > 1 ? with_ends : source->successors();
  std::vector<node_id> order = detail::sort_by_time(*source, successors, *ticks, detail::ticks_t<Time>{1});
  if (const auto found = detail::cycle_among(nodes, successors, order)) return source->named(*found);
  std::erase_if(order, [&](node_id node) { return node >= nodes; });
  ticks->resize(nodes, 0);
  for (const node_id node : order) {
    const bool has_no_later_time = detail::is_saturated((*ticks)[node]) && !successors[node].empty();
    if (has_no_later_time) return error<Node>{.what = fault::overflow};
  }
  if (graph.has_bodies()) {
    order = detail::with_bodies_whole(graph, std::move(order));
    for (const node_id node : order) (*ticks)[node] = (*ticks)[detail::opening_of(graph, node)];
    ticks->resize(detail::first_bracket(graph), 0);
  }
  return timed_order<Node, Time>{detail::sequence_of(*source, order), {*source, detail::as_times<Time>(*ticks)}};
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
