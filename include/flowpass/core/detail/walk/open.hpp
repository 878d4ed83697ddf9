#pragma once

// A graph as lists of numbers, without a plan. An indexed graph is read in place. Any other whose edges say nothing but
// their ends costs one table of handles and one of lists.

#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/detail/orders.hpp>
#include <flowpass/core/graph.hpp>
#include <flowpass/core/result.hpp>
#include <flowpass/detail/handle_index.hpp>

namespace flowpass::detail {

/// The walks can take it without a plan.
template <class Graph>
concept plain_graph = indexed_graph<Graph> || says_it_is_plain<Graph>;

/// Our adaptors say so of a plain graph whose edges are all data edges. Otherwise they are all control edges.
template <class Graph>
concept carries_values = graph_traits<Graph>::carries_values;

/// The lists of an indexed graph: its successors, or if it has none, its predecessors.
template <indexed_graph Graph>
struct own_lists {
  using traits = graph_traits<Graph>;
  const Graph* graph;
  std::size_t count = static_cast<std::size_t>(traits::node_count(*graph));

  [[nodiscard]] constexpr id size() const { return static_cast<id>(count); }

  [[nodiscard]] constexpr bool is_too_large() const {
    const auto most_handles = static_cast<std::uint64_t>(std::numeric_limits<node_t<Graph>>::max());
    return count > max_graph_size || (count > 0 && count - 1 > most_handles);
  }

  [[gnu::always_inline]] constexpr decltype(auto) operator[](id node) const {
    if constexpr (gives_successors<Graph>) {
      return traits::successors(*graph, static_cast<node_t<Graph>>(node));
    } else {
      return traits::predecessors(*graph, static_cast<node_t<Graph>>(node));
    }
  }
};

template <class Graph>
constexpr void describe_lists(const own_lists<Graph>& lists, auto& out) {
  using Node = node_t<Graph>;
  if (lists.is_too_large()) return out.fail({.what = fault::too_large});
  if constexpr (requires { std::ranges::size(lists[0]); }) {
    std::size_t edges = 0;
    for (id node = 0; node < lists.size(); ++node) edges += static_cast<std::size_t>(std::ranges::size(lists[node]));
    out.reserve(lists.count, edges);
  }
  for (id number = 0; number < lists.size(); ++number) {
    if (number + 1 < lists.size()) prefetch_items(lists, number + 1);
    const auto node = static_cast<Node>(number);
    out.node(node);
    for (const auto item : lists[number]) {
      const auto listed = static_cast<Node>(item);
      if (static_cast<decltype(item)>(listed) != item) return out.fail({.what = fault::too_large});
      if constexpr (gives_successors<Graph>) {
        out.control(node, listed);
      } else if constexpr (carries_values<Graph>) {
        out.data(listed, node);
      } else {
        out.control(listed, node);
      }
    }
  }
}

/// Tells `out` a graph's nodes and edges.
template <class Graph, class Out>
constexpr void describe(const Graph& input, Out& out) {
  if constexpr (requires { graph_traits<Graph>::describe(input, out); }) {
    graph_traits<Graph>::describe(input, out);
  } else {
    describe_lists(own_lists<Graph>{&input}, out);
  }
}

/// A graph as the walks take it, and how to word their answers.
template <class Node, class Lists, bool IsReversed = false>
struct walked_graph {
  static constexpr bool is_reversed = IsReversed;  ///< The lists are of predecessors.
  Lists lists;
  handle_index<Node> handles{lists.size()};
  std::vector<edge_id> described_as = {};  ///< For each item of the lists in turn. Empty if that is how they were.

  [[nodiscard, gnu::always_inline]] constexpr Node handle_of(id node) const {
    if constexpr (std::same_as<Lists, adjacency>) {
      return handles[node];
    } else {
      return static_cast<Node>(node);
    }
  }

  /// What is wrong with lists that a walk has refused.
  [[nodiscard, gnu::cold]] constexpr error<Node> fault_in_lists() const {
    std::size_t edges = 0;
    for (id node = 0; node < lists.size(); ++node) {
      for (const auto next : lists[node]) {
        if (++edges > max_graph_size) return {.what = fault::too_large};
        if constexpr (std::integral<Node>) {
          if (!is_below(next, lists.size())) return {fault::unknown_node, std::vector(1, static_cast<Node>(next))};
        }
      }
    }
    const std::vector<id> cycle = find_cycle(lists, kahn_order(lists));
    error<Node> why{.what = fault::cycle};
    for (std::size_t at = 0; at < cycle.size(); ++at)
      why.nodes.push_back(handles[cycle[is_reversed && at > 0 ? cycle.size() - at : at]]);
    return why;
  }
};

/// The part of a `describer` that a plain graph needs.
template <class Node>
class plain_describer {
 public:
  constexpr void node(const Node& handle) {
    if (const id known = handles_.size(); handles_.intern(handle) != known)
      fail({fault::duplicate_node, std::vector(1, handle)});
  }

  constexpr void node_if_new(const Node& handle) { handles_.intern(handle); }

  constexpr void control(const Node& source, const Node& target) {
    add_end(source);
    add_end(target);
  }

  constexpr void data(const Node& source, const Node& target) { control(source, target); }

  constexpr void reserve(std::size_t nodes, std::size_t edges) {
    if (nodes > max_graph_size || edges > max_graph_size) return;
    handles_.reserve(nodes);
    ends_.reserve(2 * edges);
  }

  constexpr void fail(error<Node> why) {
    if (!error_) error_ = std::move(why);
  }

  constexpr result<walked_graph<Node, adjacency>, Node> finish() && {
    if (handles_.size() > max_graph_size || ends_.size() / 2 > max_graph_size) return error<Node>{};
    for (const auto& [handle, end] : early_) {
      ends_[end] = handles_.find(handle);
      if (ends_[end] == none) fail({fault::unknown_node, std::vector(1, handle)});
    }
    if (error_) return *error_;
    adjacency edges = group(handles_.size(), [&](auto emit) {
      for (std::size_t end = 0; end < ends_.size(); end += 2) emit(ends_[end], static_cast<id>(end / 2));
    });
    std::vector<edge_id> described_as = edges.items;
    for (id& item : edges.items) item = ends_[(std::size_t{2} * item) + 1];
    return walked_graph<Node, adjacency>{std::move(edges), handle_table<Node>(std::move(handles_)),
                                         std::move(described_as)};
  }

 private:
  /// An end of an edge that came before its node.
  struct early_end {
    Node handle;
    std::size_t end;
  };

  constexpr void add_end(const Node& handle) {
    if (ends_.emplace_back(handles_.find(handle)) == none) early_.push_back({handle, ends_.size() - 1});
  }

  id_table<Node> handles_;
  std::vector<id> ends_;  ///< The source and the target of each edge.
  std::vector<early_end> early_;
  std::optional<error<Node>> error_;
};

/// Which lists a walk can take.
enum class lists_wanted : bool { successors, either };

/// Returns `walk(walked_graph)`, which is a result, or else the error in the graph's handles. The lists are not
/// checked.
template <lists_wanted Wanted, plain_graph Graph>
[[gnu::always_inline]] constexpr auto with_lists(const Graph& input, const auto& walk) {
  using Node = node_t<Graph>;
  if constexpr (gives_successors<Graph> || (gives_predecessors<Graph> && Wanted == lists_wanted::either)) {
    const walked_graph<Node, own_lists<Graph>, !gives_successors<Graph>> opened{{&input}};
    if (opened.lists.is_too_large()) return decltype(walk(opened))(error<Node>{.what = fault::too_large});
    return walk(opened);
  } else {
    plain_describer<Node> out;
    detail::describe(input, out);
    const auto opened = std::move(out).finish();
    if (!opened) return decltype(walk(*opened))(opened.error());
    return walk(*opened);
  }
}

}  // namespace flowpass::detail
