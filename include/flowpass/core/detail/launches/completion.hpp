#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/detail/launches/numbered_run.hpp>
#include <flowpass/core/detail/nesting.hpp>
#include <flowpass/core/detail/orders.hpp>
#include <flowpass/core/sweeps.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass::detail {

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

/// `sorted` is any topological order of `successors`.
constexpr result<std::vector<id>, id> completed_order(const topology& graph, const adjacency& successors,
                                                      std::span<const id> sorted, const std::vector<id>& listed) {
  const std::vector<id> turn = positions(listed, graph.node_count());
  for (id at = 0; at < listed.size(); ++at) {
    if (turn[listed[at]] != at) return problem{.what = fault::not_listed_once, .nodes = {listed[at]}};
  }
  std::vector<id> latest(graph.node_count(), none);  // The last listed of the nodes that lead to each.
  for (const id node : sorted) {
    if (!graph.live(node)) continue;
    if (node < graph.user_nodes && turn[node] == none) return problem{.what = fault::not_listed_once, .nodes = {node}};
    if (turn[node] != none && latest[node] != none && turn[latest[node]] > turn[node])
      return problem{.what = fault::out_of_order, .nodes = {latest[node], node}};
    const id last = turn[node] == none ? latest[node] : node;
    for (const id next : successors[node]) {
      if (last != none && (latest[next] == none || turn[last] > turn[latest[next]])) latest[next] = last;
    }
  }
  in_given_turn policy{turn};
  policy.order.reserve(graph.node_count());
  ready_loop(successors, policy);
  std::erase_if(policy.order, [&](id node) { return !graph.live(node); });
  return std::move(policy.order);
}

/// As `completed_order`.
constexpr result<std::vector<id>, id> with_added_nodes(const basic_plan& source, const std::vector<id>& listed) {
  const topology& graph = source.records();
  if (!graph.has_bodies()) return completed_order(graph, source.successors(), source.order(), listed);
  const adjacency siblings = among_siblings(graph, source.successors());
  auto order = completed_order(graph, siblings, kahn_order(siblings), listed);
  if (order) *order = nested(graph, *order);
  return order;
}

/// As `launch_bodies_whole`.
constexpr std::optional<problem> make_bodies_whole(const topology& graph, numbered_run& run) {
  for (const id node : run.order) {
    const id unit = graph.outermost(node);
    const id said = std::exchange(run.stream[node], run.stream[unit]);
    if (said != none && said != run.stream[unit]) return problem{.what = fault::body_apart, .nodes = {node, unit}};
  }
  run.waits = group(graph.node_count(), [&](auto emit) {
    for (const id node : run.order) {
      const id unit = graph.outermost(node);
      for (const id earlier : run.waits[node]) {
        const id awaited = graph.outermost(earlier);
        if (awaited != unit) emit(graph.is_owner(unit) ? graph.bodies.start_of(unit) : unit, awaited);
      }
    }
  });
  return {};
}

}  // namespace flowpass::detail
