#pragma once

#include <cstdint>
#include <vector>

#include <flowpass/analysis/precedence.hpp>
#include <flowpass/passes/reduction/ranking.hpp>

namespace flowpass::detail {

/// One long path, with the first place where each node can join it and a late place from which it reaches each node.
/// It takes linear time, and in a deep graph it proves most implied edges to be so.
/// A place is one more than a position in the topological order, and 0 is no place.
class spine {
 public:
  constexpr spine(const topology& graph, const precedence& flow)
      : joins_(flow.order.size(), none), leaves_(flow.order.size(), 0) {
    std::vector<id> previous = latest_inputs(graph, flow);
    const std::vector<std::uint8_t> on_path = longest_walk(previous);
    for (id place = 1; const id node : flow.order) {
      id& before = previous[place++];
      if (on_path[before] == 0) before = previous[before];
      leaves_[node] = before;
    }
    find_joins(graph, flow, on_path);
  }

  /// A function of two nodes, which refers to the spine. True proves that a path of two edges or more joins them, and
  /// passes deadness on.
  [[nodiscard]] constexpr auto bypass_test() const {
    return [joins = joins_.data(), leaves = leaves_.data()](id source, id target) {
      return joins[source] <= leaves[target];
    };
  }

 private:
  /// For each place, the last one from which a path can step to it. In a breadth-first order that ends a longest path.
  static constexpr std::vector<id> latest_inputs(const topology& graph, const precedence& flow) {
    std::vector<id> previous(flow.order.size() + 1, 0);
    std::vector<id> of_node(flow.order.size(), 0);
    id* const latest = of_node.data();
    for (id place = 0; const id node : flow.order) {
      prefetch_list(flow.successors, flow.order, place + lookahead);
      ++place;
      const role r = quick_role(graph, node);
      if (!ignores_dead_inputs(r)) previous[place] = latest[node];
      if (ends_paths(r)) continue;
      for (const id successor : flow.successors[node]) latest[successor] = place;
    }
    return previous;
  }

  /// Marks the longest of the paths that always step back to `previous`.
  static constexpr std::vector<std::uint8_t> longest_walk(const std::vector<id>& previous) {
    std::vector<id> length(previous.size(), 0);
    id end = 0;
    for (id place = 1; place < previous.size(); ++place) {
      length[place] = length[previous[place]] + 1;
      if (length[place] >= length[end]) end = place;
    }
    std::vector<std::uint8_t> on_walk(previous.size(), 0);
    for (id place = end; place != 0; place = previous[place]) on_walk[place] = 1;
    return on_walk;
  }

  constexpr void find_joins(const topology& graph, const precedence& flow, const std::vector<std::uint8_t>& on_path) {
    std::vector<id> through_node(flow.order.size(), none);  // Where a path that steps to the node joins.
    id* const through = through_node.data();
    for (id place = count_of(flow.order); place > 0; --place) {
      prefetch_list(flow.successors, flow.order, place - lookahead);
      const id node = flow.order[place - 1];
      id first = none;
      for (const id successor : flow.successors[node]) first = through[successor] < first ? through[successor] : first;
      joins_[node] = first;
      const role r = quick_role(graph, node);
      if (!ignores_dead_inputs(r) && !ends_paths(r)) through[node] = on_path[place] != 0 ? place : first;
    }
  }

  std::vector<id> joins_;   ///< The first place on the path that each node reaches, or `none`.
  std::vector<id> leaves_;  ///< A place on the path that reaches each node, or 0.
};

}  // namespace flowpass::detail
