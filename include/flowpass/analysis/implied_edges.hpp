#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <type_traits>
#include <vector>

#include <flowpass/core/detail/walk/open.hpp>
#include <flowpass/core/detail/walk/reduce.hpp>

namespace flowpass {

/// An edge, as the handles of its ends.
template <class Node>
struct edge_ends {
  Node source;
  Node target;

  bool operator==(const edge_ends&) const = default;
};

namespace detail {

/// Each edge is written before it is known to be implied, which saves a branch that cannot be predicted.
template <class Node, bool IsReversed>
struct edge_sink {
  edge_ends<Node>* next;

  constexpr void start(id /*node*/) {}

  constexpr void judge(id from, id listed, bool is_implied) {
    *next = {static_cast<Node>(IsReversed ? listed : from), static_cast<Node>(IsReversed ? from : listed)};
    next += static_cast<int>(is_implied);
  }
};

template <class Node, class Graph, bool IsReversed>
constexpr std::vector<edge_ends<Node>> implied_in(const walked_graph<Node, own_lists<Graph>, IsReversed>& opened,
                                                  const id* order, id edges) {
  std::vector<edge_ends<Node>> found = zeros<edge_ends<Node>>(std::size_t{edges} + 1);
  const auto sink = judge_lists(opened.lists, order, edges, edge_sink<Node, IsReversed>{found.data()});
  found.erase(found.begin() + (sink.next - found.data()), found.end());
  return found;
}

template <class Node>
constexpr std::vector<edge_ends<Node>> implied_in(const walked_graph<Node, adjacency>& opened, const id* order,
                                                  id /*edges*/) {
  const std::vector<edge_verdict> verdicts = verdicts_on(opened.lists, order);
  std::vector<edge_ends<Node>> found;
  for (id node = 0, edge = 0; node < opened.lists.size(); ++node) {
    for (const id next : opened.lists[node]) {
      if (verdicts[edge++] == edge_verdict::implied) found.push_back({opened.handles[node], opened.handles[next]});
    }
  }
  return found;
}

/// Finds them by way of a plan. passes/transitive_reduction.hpp defines it.
template <class Graph>
struct implied_by_plan;

}  // namespace detail

/// The edges that `transitive_reduction` would remove, with no plan, and in no particular order. Of parallel edges all
/// but one are among them. It reads an indexed graph in place, and has the errors and the complexity of that pass.
///
/// This header is enough for an indexed graph, and for an adaptor that is given no facts. For a graph that has a
/// `describe`, or a plan, include passes/transitive_reduction.hpp.
template <graph Graph>
constexpr result<std::vector<edge_ends<node_t<Graph>>>, node_t<Graph>> implied_edges(const Graph& input) {
  using Edges = std::vector<edge_ends<node_t<Graph>>>;
  if constexpr (detail::plain_graph<Graph>) {
    return detail::with_lists<detail::lists_wanted::either>(
        input, [](const auto& opened) -> result<Edges, node_t<Graph>> {
          detail::node_array<node_id> order(std::size_t{opened.lists.size()} + 1);
          const detail::sorted_counts sorted = detail::sort_breadth_first(opened.lists, order.data());
          if (sorted.nodes < opened.lists.size()) return opened.fault_in_lists();
          if constexpr (detail::carries_values<Graph>) {
            return Edges();
          } else {
            return detail::implied_in(opened, order.data(), sorted.edges);
          }
        });
  } else {
    static_assert(
        requires { sizeof(detail::implied_by_plan<Graph>); },
        "for this kind of graph, include <flowpass/passes/transitive_reduction.hpp>");
    return detail::implied_by_plan<Graph>::find(input);
  }
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
