#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/units.hpp>
#include <flowpass/passes/detail/streams/question.hpp>
#include <flowpass/passes/detail/streams/search.hpp>

namespace flowpass::detail {

/// Program order, with or without the nodes that the plan added.
constexpr steps steps_to_launch(const basic_plan& source, bool has_added_nodes) {
  steps all(source);
  if (has_added_nodes || source.id_limit() == source.records().user_nodes) return all;
  std::erase_if(all.node, [&](id node) { return node >= source.records().user_nodes; });
  return {source, std::move(all.node)};
}

template <number Ticks>
constexpr Ticks longest_path(const adjacency& successors, const std::vector<id>& order,
                             const std::vector<Ticks>& cost) {
  const std::vector<Ticks> ends = longest_paths(cost, order, direction::forward, [&](id node, auto paths) {
    for (const id next : successors[node]) paths.offer(next, saturating_add(paths[node], cost[next]));
  });
  return ends.empty() ? Ticks{} : std::ranges::max(ends);
}

/// Makes a cluster of each owner that is in none, with all that is inside it.
constexpr void cluster_bodies(const basic_plan& source, cluster_table& clusters) {
  const topology& graph = source.records();
  if (!graph.has_bodies()) return;
  clusters.of.resize(source.id_limit(), none);
  for (const id node : source.order()) {
    const id owner = graph.outermost(node);
    if (owner == node) continue;
    if (clusters.of[owner] == none) clusters.of[owner] = clusters.count++;
    clusters.of[node] = clusters.of[owner];
  }
}

/// From streams of units to streams of nodes. The first member of a unit waits, or the owner that it is in, and the
/// last is waited for.
template <number Ticks>
constexpr found_streams<Ticks> streams_of_nodes(const topology& graph, id nodes, const run_units& units,
                                                const lanes& made, const adjacency& enforced) {
  found_streams<Ticks> found{.stream = std::vector<id>(nodes, none)};
  found.order.reserve(units.members.items.size());
  for (const id unit : made.launch) {
    found.count = std::max(found.count, made.stream[unit] + 1);
    for (const id node : units.members[unit]) {
      found.order.push_back(node);
      found.stream[node] = made.stream[unit];
    }
  }
  found.waits = group(nodes, [&](auto emit) {
    for (const id unit : made.launch) {
      for (const id next : enforced[unit]) {
        if (made.stream[unit] != made.stream[next])
          emit(graph.outermost(units.members[next].front()), units.members[unit].back());
      }
    }
  });
  return found;
}

/// The search works in doubles. The makespan and its bound are then added up exactly, in `Ticks`.
template <number Ticks>
constexpr result<found_streams<Ticks>, id> plan_streams(const basic_plan& source,
                                                        const stream_question<Ticks>& question) {
  const steps listed = steps_to_launch(source, question.has_added_nodes);
  auto clusters = clusters_of(source, question.where);
  if (!clusters) return clusters.error();
  cluster_bodies(source, *clusters);
  const auto units = units_of(source, listed, *clusters);
  if (!units) return units.error();

  stream_problem job{
      {without_implied(units->successors(source, listed))}, zeros<double>(units->size()), zeros(units->size())};
  std::vector<Ticks> cost(units->size(), 0);
  std::vector<Ticks> work(listed.size() + 1, 0);  // For each device.
  for (id unit = 0; unit < units->size(); ++unit) {
    for (const id node : units->members[unit]) cost[unit] = saturating_add(cost[unit], question.cost[node]);
    const id device = question.where.device(units->members[unit].front());
    job.cost[unit] = static_cast<double>(cost[unit]);
    job.device[unit] = device;
    job.devices = std::max(job.devices, device + 1);
    work[device] = saturating_add(work[device], cost[unit]);
  }
  if (question.count > question.most_streams / job.devices)
    return problem{.what = fault::too_many_streams, .number = question.most_streams};

  const auto each = static_cast<id>(question.count.value_or(none));
  lanes made = best_lanes(job, each, question.effort);
  const adjacency enforced = enforced_by(made, each == none ? job.graph.size() : each * job.devices);
  found_streams<Ticks> found = streams_of_nodes<Ticks>(source.records(), question.id_limit, *units, made, enforced);
  found.makespan = longest_path(enforced, made.launch, cost);
  if (is_saturated(found.makespan)) return problem{.what = fault::overflow};
  Ticks bound = longest_path(job.graph.after, made.launch, cost);
  if (question.count) bound = std::max(bound, std::ranges::max(work) / static_cast<Ticks>(each));
  found.lower_bound = std::min(bound, found.makespan);
  return found;
}

}  // namespace flowpass::detail
