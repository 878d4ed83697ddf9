#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <flowpass/core/describer.hpp>

#include "benchmarks/plain_sort.hpp"

namespace benchmarks {

struct shaped_node {
  flowpass::role role = flowpass::role::ordinary;
  bool pure = true;
  bool keep = false;
  int device = 0;
  int depth = 0;
};

/// Successor lists with all that the passes ask about. An edge is a control edge if either end is a noop, or its target
/// is an identity that has an input already.
struct shaped_graph {
  families::successor_lists lists;
  std::vector<shaped_node> nodes;

  /// One node in 16 has effects, and one in 8 is an identity. The four devices take turns every 1,000 nodes.
  explicit shaped_graph(families::successor_lists successors) : lists(std::move(successors)), nodes(lists.size()) {
    std::vector<bool> has_input(lists.size());
    for (int depth = 0; const int node : plain_sort(lists)) {
      nodes[node] = {.pure = depth % 16 != 0, .device = (depth / 1000) % 4, .depth = depth};
      if (depth % 8 == 3 && has_input[node]) nodes[node].role = flowpass::role::identity;
      if (lists[node].empty()) nodes[node] = {.role = flowpass::role::noop, .keep = true, .depth = depth};
      for (const int next : lists[node]) has_input[next] = true;
      ++depth;
    }
  }
};

/// The graph of `families::training`.
inline shaped_graph training_graph(int nodes) { return shaped_graph(families::training(nodes)); }

/// One node with all the others as inputs, or as consumers.
inline shaped_graph star(int nodes, bool inward, flowpass::role centre) {
  families::successor_lists lists(nodes + 2);
  lists[nodes] = {inward ? nodes + 1 : 0};
  for (int leaf = 1; leaf < nodes; ++leaf) lists[inward ? leaf : 0].push_back(inward ? 0 : leaf);
  if (inward) lists[0] = {nodes};
  shaped_graph graph(std::move(lists));
  graph.nodes[0].role = centre;
  for (int leaf = 1; leaf < nodes; ++leaf)
    graph.nodes[leaf] = {.pure = false, .device = leaf % 4, .depth = graph.nodes[leaf].depth};
  return graph;
}

/// A chain of noops. Each in the first half also waits for an effect, and each in the second holds one up, so that
/// edges pile up whichever way a pass goes.
inline shaped_graph noop_chain(int noops) {
  families::successor_lists lists(2 * static_cast<std::size_t>(noops));
  for (int noop = 0; noop < noops; ++noop) {
    if (noop + 1 < noops) lists[noop].push_back(noop + 1);
    if (2 * noop < noops) {
      lists[noops + noop].push_back(noop);
    } else {
      lists[noop].push_back(noops + noop);
    }
  }
  shaped_graph graph(std::move(lists));
  for (int node = 0; node < 2 * noops; ++node) {
    const bool is_noop = node < noops;
    graph.nodes[node] = {.role = is_noop ? flowpass::role::noop : flowpass::role::ordinary,
                         .pure = is_noop,
                         .depth = graph.nodes[node].depth};
  }
  return graph;
}

}  // namespace benchmarks

template <>
struct flowpass::graph_traits<benchmarks::shaped_graph> {
  using node = int;
  static void describe(const benchmarks::shaped_graph& graph, describer<int>& out) {
    std::vector<bool> has_input(graph.nodes.size());
    for (int source = 0; const benchmarks::shaped_node& it : graph.nodes) {
      out.node(source, {.role = it.role, .pure = it.pure, .keep = it.keep});
      for (const int target : graph.lists[source]) {
        const role taker = graph.nodes[target].role;
        if (it.role == role::noop || taker == role::noop || (taker == role::identity && has_input[target])) {
          out.control(source, target);
        } else {
          out.data(source, target);
          has_input[target] = true;
        }
      }
      ++source;
    }
  }
};
