#pragma once

#include <utility>
#include <vector>

#include <flowpass/core/detail/launches/numbered_run.hpp>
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

FLOWPASS_ENTRY result<std::vector<id>, id> completed_order(const basic_plan& source, const std::vector<id>& listed) {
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
  policy.order.reserve(graph.node_count());
  ready_loop(source.successors(), policy);
  std::erase_if(policy.order, [&](id node) { return !graph.live(node); });
  return std::move(policy.order);
}

}  // namespace flowpass::detail
