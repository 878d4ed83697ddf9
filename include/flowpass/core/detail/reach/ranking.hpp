#pragma once

#include <vector>

#include <flowpass/core/detail/plan_state.hpp>
#include <flowpass/core/detail/walk/judge.hpp>
#include <flowpass/core/detail/walk/reduce.hpp>

namespace flowpass::detail {

constexpr bool may_ignore_dead_inputs(const topology& graph) {
  return graph.may_have(role::merge) || graph.may_have(role::trigger) || graph.may_have(role::recv);
}

constexpr bool is_all_ordinary(const topology& graph) {
  return (graph.roles & ~(1U << static_cast<unsigned>(role::ordinary))) == 0;
}

/// Spares a large plain DAG a cache miss for each node.
constexpr role quick_role(const topology& graph, id node) {
  return is_all_ordinary(graph) ? role::ordinary : graph.role_of(node);
}

/// No order can be inferred through these: their outputs belong to another iteration, or may not wait at all.
constexpr bool ends_paths(role r) {
  return r == role::enter || r == role::exit || r == role::next_iteration || r == role::opaque;
}

/// Where each node stands in the DAG that is reduced. One that ends paths is split in two: one half takes its inputs,
/// and the other has its outputs.
struct ranking {
  std::vector<id> as_source;
  std::vector<id> as_target;
  id ranks = 0;
};

/// A path that implies an edge passes deadness on. Empty if every node lets it.
constexpr std::vector<path_rule> path_rules_of(const topology& graph) {
  std::vector<path_rule> rules(is_all_ordinary(graph) ? 0 : graph.node_count(), path_rule{});
  for (id node = 0; node < rules.size(); ++node)
    rules[node] = {.may_enter = !ignores_dead_inputs(graph.role_of(node)),
                   .may_leave = !ends_paths(graph.role_of(node))};
  return rules;
}

constexpr path_graph path_graph_of(const precedence& flow, const std::vector<path_rule>& rules) {
  return {count_of(flow.order), flow.successors.first.data(), flow.successors.items.data(), flow.order.data(),
          rules.empty() ? nullptr : rules.data()};
}

constexpr ranking ranking_of(const topology& graph, const precedence& flow) {
  ranking ranked{.as_source = zeros(graph.node_count()), .as_target = zeros(graph.node_count())};
  rank_with_late_roots(flow.successors, flow.order.data(), ranked.as_target.data());
  for (const id node : positions(ranked.as_target, graph.node_count())) {
    ranked.as_target[node] = ranked.ranks;
    ranked.ranks += ends_paths(quick_role(graph, node)) ? 2U : 1U;
    ranked.as_source[node] = ranked.ranks - 1;
  }
  return ranked;
}

}  // namespace flowpass::detail
