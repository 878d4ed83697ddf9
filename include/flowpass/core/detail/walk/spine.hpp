#pragma once

#include <flowpass/core/detail/walk/long_paths.hpp>

namespace flowpass::detail {

/// Some long chains, with the first place where each node can join one and a late place from which one reaches the
/// node. It takes linear time, and in a deep graph it proves most implied edges to be so.
class spines {
 public:
  /// The longest chain, and each other that has `least_steps`. More spines reach more nodes, but can hide each other.
  constexpr spines(const path_graph graph, const long_paths& all, id least_steps = none)
      : chains_(&all), several_(least_steps != none), joins_(graph.size), leaves_(graph.size) {
    scratch_array<id> nearest(std::size_t{graph.size} + 1);  // The last place on a spine, at or above each place.
    nearest[0] = 0;
    for (id place = 1; place <= graph.size; ++place) {
      const id above = all.previous(place);
      const bool is_long = all.chain_of(place) == all.longest() || all.steps_after(place) >= least_steps;
      const bool is_on_spine = all.is_start(place) ? is_long : nearest[above] == above;
      leaves_[graph.node_at(place)] = nearest[above];
      nearest[place] = is_on_spine ? place : nearest[above];
    }
    find_joins(graph, nearest.data());
  }

  /// A test that is true if a source joins a spine no later than a target leaves it: that makes a path of two edges or
  /// more.
  [[nodiscard]] constexpr auto bypasses() const {
    return [joins = joins_.data(), leaves = leaves_.data(), several = several_, all = chains_](id source, id target) {
      if (!several) return joins[source] <= leaves[target];
      return joins[source] <= leaves[target] && all->chain_of(joins[source]) == all->chain_of(leaves[target]);
    };
  }

 private:
  constexpr void find_joins(const path_graph graph, const id* nearest) {
    scratch_array<id> through(graph.size);  // Where a path that steps to the node joins.
    for (id place = graph.size; place > 0; --place) {
      graph.prefetch_at(place - lookahead);
      const id node = graph.node_at(place);
      id first = none;
      for (id arc = graph.first[node], end = graph.first[node + 1]; arc < end; ++arc)
        first = through[graph.targets[arc]] < first ? through[graph.targets[arc]] : first;
      joins_[node] = first;
      const path_rule rule = graph.rule_at(node);
      const id own = nearest[place] == place ? place : first;
      through[node] = rule.may_enter && rule.may_leave ? own : none;
    }
  }

  const long_paths* chains_;
  bool several_;
  scratch_array<id> joins_;   ///< For each node, the first place on a spine that it reaches, or `none`.
  scratch_array<id> leaves_;  ///< For each node, a place on a spine that reaches it, or 0.
};

}  // namespace flowpass::detail
