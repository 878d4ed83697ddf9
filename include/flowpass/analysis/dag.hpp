#pragma once

// Precedence alone, as lists of numbers: the form in which searches hold a graph.

#include <flowpass/detail/macros_off.hpp>

#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/detail/nesting.hpp>
#include <flowpass/core/detail/walk/reduce.hpp>
#include <flowpass/core/flags.hpp>

namespace flowpass {

/// For each node, those whose lists it is in, in rising order. Linear time.
constexpr adjacency transposed(const adjacency& lists) {
  return group(lists.size(), [&](auto emit) {
    for (node_id node = 0; node < lists.size(); ++node) {
      for (const node_id next : lists[node]) emit(next, node);
    }
  });
}

/// The lists without repeats, and without what other paths imply. They must form no cycle. It takes the time of
/// `transitive_reduction`.
constexpr adjacency without_implied(adjacency successors) {
  const std::vector<node_id> order = detail::kahn_order(successors);
  detail::require(order.size() == successors.size(), "without_implied was given a cycle, or an unknown node");
  const std::vector<detail::edge_verdict> verdicts = detail::verdicts_on(successors, order.data());
  successors.erase_if(
      [&](node_id /*node*/, node_id /*next*/, edge_id at) { return verdicts[at] == detail::edge_verdict::implied; });
  return successors;
}

/// Lists of successors without a cycle, and the same the other way round.
struct dag {
  adjacency after;
  adjacency before = transposed(after);

  [[nodiscard]] constexpr node_id size() const { return after.size(); }
  /// What one pass over it costs.
  [[nodiscard]] constexpr double weight() const { return static_cast<double>(size() + after.items.size()); }
  [[nodiscard]] constexpr const adjacency& toward(direction way) const& {
    return way == direction::forward ? after : before;
  }
  void toward(direction way) const&& = delete;
};

/// The other direction.
constexpr direction opposite(direction way) {
  return way == direction::forward ? direction::backward : direction::forward;
}

/// Numbers labels below `limit` from 0, as they first come up, and returns how many there are. `no_id` stays.
constexpr node_id renumber(std::vector<node_id>& labels, node_id limit) {
  std::vector<node_id> number(limit, no_id);
  node_id count = 0;
  for (node_id& it : labels) {
    if (it == no_id) continue;
    if (number[it] == no_id) number[it] = count++;
    it = number[it];
  }
  return count;
}

/// A topological order in which each node comes just before the first that needs it, or going backward just after the
/// last that it needs. `preference` has every node once, and says which goes first where there is a choice. With
/// `from_ends` the walks start only from nodes that nothing follows. Linear time.
constexpr std::vector<node_id> depth_first_order(const dag& graph, std::span<const node_id> preference,
                                                 direction way = direction::forward, bool from_ends = true) {
  const adjacency needs = group(graph.size(), [&](auto emit) {
    for (const node_id node : preference) {
      for (const node_id next : graph.toward(way)[node]) emit(next, node);
    }
  });
  std::vector<edge_id> cursor = needs.first;
  std::vector<node_id> order;
  std::vector<node_id> path;
  flags seen(graph.size());
  const auto enter = [&](node_id node) {
    if (!seen[node]) seen.set(path.emplace_back(node));
  };
  for (const node_id root : preference) {
    if (!from_ends || graph.toward(way)[root].empty()) enter(root);
    while (!path.empty()) {
      if (const node_id node = path.back(); cursor[node] < needs.first[node + 1]) {
        enter(needs.items[cursor[node]++]);
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  if (way == direction::backward) std::reverse(order.begin(), order.end());
  return order;
}

/// For each node, the number of the largest set around it whose members all lead to each other. The sets are numbered
/// as their first members come up. Kosaraju's method, in linear time.
constexpr std::vector<node_id> strong_components(adjacency successors) {
  const dag graph{std::move(successors)};
  const std::vector<node_id> finished = depth_first_order(graph, first_ids(graph.size()), direction::forward, false);
  std::vector<node_id> leader(graph.size(), no_id);
  std::vector<node_id> open;
  for (node_id at = graph.size(); at-- > 0;) {
    for (open.push_back(finished[at]); !open.empty();) {
      const node_id node = open.back();
      open.pop_back();
      if (leader[node] != no_id) continue;
      leader[node] = finished[at];
      open.insert(open.end(), graph.after[node].begin(), graph.after[node].end());
    }
  }
  renumber(leader, graph.size());
  return leader;
}

/// The nodes of a plan in one order, so that each has a step.
struct steps {
  std::vector<node_id> node;  ///< For each step.
  std::vector<node_id> of;    ///< For each node id, its step or `no_id`.

  constexpr steps(const basic_plan& source, std::vector<node_id> order)
      : node(std::move(order)), of(detail::positions(node, source.id_limit())) {}

  /// Program order: always the first listed of the ready nodes, and a node that a plan added as soon as it is ready.
  /// An owner's contents come just before it.
  constexpr explicit steps(const basic_plan& source) : steps(source, listed(source)) {}

  [[nodiscard]] constexpr node_id size() const { return detail::count_of(node); }

  /// Calls `emit(earlier, later)` with the steps of each edge and channel. A node without a step is passed through, so
  /// it should have few successors, and they must have steps.
  constexpr void each_arc(const basic_plan& source, const auto& emit) const {
    const adjacency& successors = source.successors();
    for (node_id step = 0; step < size(); ++step) {
      for (const node_id next : successors[node[step]]) {
        if (of[next] != no_id) {
          emit(step, of[next]);
        } else {
          for (const node_id beyond : successors[next]) emit(step, of[beyond]);
        }
      }
    }
  }

  /// The plan's precedence between steps, without what is implied.
  [[nodiscard]] constexpr dag precedence(const basic_plan& source) const {
    return {without_implied(group(size(), [&](auto emit) { each_arc(source, emit); }))};
  }

 private:
  static constexpr std::vector<node_id> listed(const basic_plan& source) {
    const topology& graph = source.records();
    std::vector<node_id> order;
    if (graph.has_bodies()) {
      const adjacency siblings = detail::among_siblings(graph, source.successors());
      order = detail::nested(graph, detail::program_order(siblings, graph.user_nodes));
    } else {
      order = detail::program_order(source.successors(), graph.user_nodes);
    }
    std::erase_if(order, [&](node_id node) { return !graph.live(node); });
    return order;
  }
};

/// For each node, the greatest cost of a path that starts with it and leads `way`. `order` is topological.
constexpr std::vector<double> remaining_costs(const dag& graph, std::span<const node_id> order,
                                              const std::vector<double>& cost, direction way = direction::forward) {
  return longest_paths(cost, order, opposite(way), [&](node_id node, auto paths) {
    for (const node_id next : graph.toward(way)[node]) paths.offer(node, cost[node] + paths[next]);
  });
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
