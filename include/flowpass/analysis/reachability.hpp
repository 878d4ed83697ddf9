#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/detail/lifting.hpp>
#include <flowpass/core/detail/walk/merging_lists.hpp>
#include <flowpass/core/detail/walk/reduce.hpp>
#include <flowpass/core/detail/walk/two_way_search.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass {
namespace detail {

/// True if a path of one edge or more leads from one node to the other. It looks only at what `order` has between them.
template <successor_lists Lists>
constexpr bool leads_to(const Lists& successors, const id* order, id from, id to) {
  node_array<bool> is_reached(successors.size(), false);
  while (*order != from && *order != to) ++order;
  for (; *order != to; ++order) {
    if (*order != from && !is_reached[*order]) continue;
    for (const auto next : successors[*order]) is_reached[static_cast<id>(next)] = true;
  }
  return is_reached[to];
}

/// A topological order of lists that the user vouches for.
constexpr std::vector<id> order_without_cycle(const adjacency& successors) {
  for (const id next : successors.items)
    require(next < successors.size(), "reachability was given a successor that has no list of its own");
  std::vector<id> order = kahn_order(successors);
  require(order.size() == successors.size(), "reachability was given lists that form a cycle");
  return order;
}

}  // namespace detail

/// Says what leads to what within one iteration, by edges other than back edges and by channels. An owner's inputs and
/// captures lead to all that it holds, and that to the owner. It is a snapshot in linear memory, and does not refer to
/// the graph. A question searches only what lies between its two nodes.
class reachability {
 public:
  constexpr explicit reachability(const basic_plan& source)
      : reachability(*detail::full_flow(source), source.id_limit()) {}

  /// Of successor lists without a cycle.
  constexpr explicit reachability(const adjacency& successors)
      : reachability(successors, detail::order_without_cycle(successors), successors.size()) {}

  /// True if a path leads from one node to the other.
  constexpr bool precedes(node_id earlier, node_id later) {
    return search_.joins(lists_, group_of(earlier), group_of(later), true);
  }

  /// Nearest first, and without the node itself.
  constexpr std::vector<node_id> descendants(node_id node) {
    return without_starts(lists_.reached_from(group_of(node), detail::along));
  }
  constexpr std::vector<node_id> ancestors(node_id node) {
    return without_starts(lists_.reached_from(group_of(node), detail::against));
  }

  /// Makes two nodes one for all later questions, unless a path through a third would then be a cycle. True if they
  /// are.
  constexpr bool try_merge(node_id one, node_id other) {
    node_id first = group_of(one);
    node_id second = group_of(other);
    if (first == second) return true;
    if (search_.is_before(second, first)) std::swap(first, second);
    if (search_.joins(lists_, first, second, false)) return false;
    search_.exchange(first, second);
    search_.remove(second);
    lists_.merge(first, second);
    return true;
  }

  /// The node that stands for all those that have been merged with this one.
  constexpr node_id group_of(node_id node) {
    detail::require(node < id_limit_, "reachability was asked about a node id that its graph does not have");
    return lists_.root(node);
  }

 private:
  constexpr reachability(const detail::precedence& flow, node_id id_limit)
      : reachability(flow.successors, flow.order, id_limit) {}
  constexpr reachability(const adjacency& successors, const std::vector<node_id>& order, node_id id_limit)
      : lists_(successors, order), search_(order), id_limit_(id_limit) {}

  [[nodiscard]] constexpr std::vector<node_id> without_starts(std::vector<node_id> nodes) const {
    std::erase_if(nodes, [&](node_id node) { return node >= id_limit_; });
    return nodes;
  }

  detail::merging_lists lists_;
  detail::two_way_search search_;
  node_id id_limit_;
};

/// One question for `precedes`: does a path lead from `earlier` to `later`?
struct node_pair {
  node_id earlier = no_id;
  node_id later = no_id;
};

/// `reachability::precedes` for many pairs at once, on the kernels of `transitive_reduction`: at worst one pass over
/// the graph for each 1,024 later nodes. `order` is topological.
constexpr flags precedes(const adjacency& successors, std::span<const node_id> order,
                         std::span<const node_pair> pairs) {
  using detail::ranked_edge;
  // Each pair gets a node of its own, with an edge to both of the pair. The second is implied just if a path leads
  // there.
  std::vector<node_id> rank(order.size(), 0);
  for (const auto& [earlier, later] : pairs) {
    detail::require(earlier < order.size() && later < order.size(),
                    "precedes was asked about a node id that its graph does not have");
    ++rank[earlier];
  }
  node_id ranks = 0;
  for (const node_id node : order) ranks = (rank[node] += ranks) + 1;
  std::vector<node_id> next_probe = rank;
  std::vector<ranked_edge> edges;
  for (const auto& [earlier, later] : pairs) {
    const node_id probe = --next_probe[earlier];
    edges.push_back({probe, rank[earlier], false});
    edges.push_back({probe, std::max(rank[later], rank[earlier]), rank[later] > rank[earlier]});
  }
  for (const node_id node : order) {
    for (const node_id next : successors[node]) edges.push_back({rank[node], rank[next], false});
  }
  detail::ranked_dag dag(ranks, detail::count_of(edges), [&](edge_id at) { return edges[at]; });
  detail::scratch_array<detail::edge_verdict> verdicts(edges.size(), detail::edge_verdict::stays);
  if (!pairs.empty()) judge_ranked_dag(dag, verdicts.data());
  flags found;
  for (node_id at = 0; at < pairs.size(); ++at) found.set(at, verdicts[(2 * at) + 1] == detail::edge_verdict::implied);
  return found;
}

constexpr flags precedes(const basic_plan& source, std::span<const node_pair> pairs) {
  for (const auto& [earlier, later] : pairs) {
    detail::require(std::max(earlier, later) < source.id_limit(),
                    "precedes was asked about a node id that its graph does not have");
  }
  const detail::full_flow flow(source);
  return precedes(flow->successors, flow->order, pairs);
}

/// One question about two of the user's own nodes, dependencies included. It takes linear time, reads an indexed graph
/// in place, and has the errors of `validate`, and `unknown_node` for a handle that the graph never had.
template <graph Graph>
constexpr result<bool, node_t<Graph>> precedes(const Graph& input, const node_t<Graph>& earlier,
                                               const node_t<Graph>& later) {
  using Node = node_t<Graph>;
  const auto unknown = [](const Node& handle) {
    return error<Node>{fault::unknown_node, std::vector<Node>(1, handle)};
  };
  if constexpr (detail::plain_graph<Graph>) {
    return detail::with_lists<detail::lists_wanted::either>(input, [&](const auto& opened) -> result<bool, Node> {
      detail::node_array<node_id> order(std::size_t{opened.lists.size()} + 1);
      if (detail::sort_breadth_first(opened.lists, order.data()).nodes < opened.lists.size())
        return opened.fault_in_lists();
      node_id from = opened.handles.find(earlier);
      node_id to = opened.handles.find(later);
      if (from == no_id || to == no_id) return unknown(from == no_id ? earlier : later);
      if (opened.is_reversed) std::swap(from, to);
      return detail::leads_to(opened.lists, order.data(), from, to);
    });
  } else {
    const auto source = detail::open(input);
    if (!source) return source.error();
    const node_id from = source->id_of(earlier);
    const node_id to = source->id_of(later);
    if (from == no_id || to == no_id) return unknown(from == no_id ? earlier : later);
    const detail::full_flow flow(*source);
    return detail::leads_to(flow->successors, flow->order.data(), from, to);
  }
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
