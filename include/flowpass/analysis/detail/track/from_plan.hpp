#pragma once

#include <limits>
#include <optional>
#include <type_traits>
#include <vector>

#include <flowpass/analysis/detail/track/live_dag.hpp>
#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/result.hpp>

namespace flowpass::detail {

constexpr std::optional<problem> find_control_flow(const topology& graph) {
  if (auto loop = find_loop(graph)) return loop;
  for (id node = 0; node < graph.node_count(); ++node) {
    if (!graph.live(node)) continue;
    if (is_control_flow(graph.role_of(node))) return problem{.what = fault::has_branch, .nodes = {node}};
    if (graph.is_owner(node)) return problem{.what = fault::has_body, .nodes = {node}};
  }
  return {};
}

/// Rounded up, as `delayed` does.
template <number Ticks>
constexpr Ticks delay_in_ticks(double delay) {
  constexpr Ticks most = std::numeric_limits<Ticks>::max();
  if (delay >= 0) return delayed(Ticks{}, delay);
  return -delay < static_cast<double>(most) ? static_cast<Ticks>(delay) : -most;
}

/// The live nodes of a plan, in the order of their ids, with its edges and channels.
template <number Ticks>
constexpr result<timed_dag<Ticks>, id> timed_dag_of(const basic_plan& source, const std::vector<Ticks>& cost) {
  const topology& graph = source.records();
  if (const auto found = find_control_flow(graph)) return *found;
  timed_dag<Ticks> dag;
  double weight = 0;
  std::vector<id> number(graph.node_count(), none);
  for (id node = 0; node < graph.node_count(); ++node) {
    if (!graph.live(node)) continue;
    number[node] = count_of(dag.cost);
    weight += weight_of(dag.cost.emplace_back(cost[node]));
  }
  dag.edges.reserve(graph.edge_count());
  each_edge(graph, [&](id edge, const edge_record& ends) {
    dag.edges.push_back({number[ends.source], number[ends.target], delay_in_ticks<Ticks>(graph.delay(edge))});
    weight += weight_of(dag.edges.back().delay);
  });
  if (weight >= 1) return problem{.what = fault::overflow};
  for (const channel_ends& ends : channels_of(graph)) {
    if (ends.joined()) dag.edges.push_back({number[ends.send], number[ends.recv], 0});
  }
  for (const id node : program_order(source.successors())) {
    if (graph.live(node)) dag.order.push_back(number[node]);
  }
  return dag;
}

}  // namespace flowpass::detail
