#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/units.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/passes/detail/streams/search.hpp>

namespace flowpass {

/// The greatest limit on streams, over all devices. With no limit there may be more.
inline constexpr std::uint32_t max_streams = 4096;

/// How many streams there may be, and how hard `streams` searches.
template <class DeviceOf = unset, class ClusterOf = unset>
struct streams_options {
  std::optional<std::size_t> count = {};  ///< The most streams on each device.
  DeviceOf device_of = {};                ///< A stream belongs to one device.
  double effort = 1;                      ///< With 0 and a `count`, the result is that of plain list scheduling.
  progress_function progress = nullptr;
  ClusterOf cluster_of = {};  ///< A cluster runs as one unit: its first member waits, and its last is waited for.
};

/// What `streams` finds. `allocate` and the checks take it as an order.
template <handle Node, time_value Time>
struct stream_plan : launches<Node> {
  std::size_t count = 0;       ///< Of the streams.
  std::size_t wait_count = 0;  ///< With no limit on streams, the fewest that keep independent nodes so.
  Time makespan = {};          ///< If waits and transfers take no time.
  Time lower_bound = {};       ///< Of the makespan: the longest path, or a device's work shared among its streams.
};

namespace detail {

/// The streams and what they enforce, by unit.
struct found_streams {
  lanes made = {};
  adjacency enforced = {};
};

constexpr found_streams find_streams(stream_problem& problem, id each, const search_effort& asked) {
  found_streams found;
  if (each == none) {
    found.made = unlimited_lanes(problem);
  } else {
    problem.remaining = remaining_costs(problem.graph, first_ids(problem.graph.size()), problem.cost);
    found.made = limited_lanes(problem, each, asked);
  }
  found.enforced = enforced_by(found.made, each == none ? problem.graph.size() : each * problem.devices);
  return found;
}

template <number Ticks>
constexpr Ticks longest_path(const adjacency& successors, const std::vector<id>& order,
                             const std::vector<Ticks>& cost) {
  const std::vector<Ticks> ends = longest_paths(cost, order, direction::forward, [&](id node, auto paths) {
    for (const id next : successors[node]) paths.offer(next, saturating_add(paths[node], cost[next]));
  });
  return ends.empty() ? Ticks{} : std::ranges::max(ends);
}

template <class Node>
constexpr launches<Node> launches_of(const plan<Node>& source, const run_units& units, const found_streams& found) {
  std::vector<id> order;
  std::vector<std::uint32_t> stream(source.id_limit(), none);
  order.reserve(units.members.items.size());
  for (const id unit : found.made.launch) {
    for (const id node : units.members[unit]) stream[order.emplace_back(node)] = found.made.stream[unit];
  }
  adjacency waits = group(source.id_limit(), [&](auto emit) {
    for (const id unit : found.made.launch) {
      for (const id next : found.enforced[unit]) {
        if (found.made.stream[unit] != found.made.stream[next])
          emit(units.members[next].front(), units.members[unit].back());
      }
    }
  });
  return {sequence_of(source, order), {source, std::move(stream)}, std::move(waits), source};
}

/// Program order. The triggers that dependencies added to a graph which is not a plan are left out: the user lacks
/// them.
template <class Graph>
constexpr steps users_steps(const basic_plan& source) {
  steps all(source);
  if (planned<Graph> || source.id_limit() == source.records().user_nodes) return all;
  std::erase_if(all.node, [&](id node) { return node >= source.records().user_nodes; });
  return {source, std::move(all.node)};
}

}  // namespace detail

/// Puts the nodes on streams, with waits between them that enforce every edge and dependency. No wait is implied by the
/// others.
///
/// With no `count`, independent nodes stay so, with the fewest waits. With one, the makespan is within 1% of that of
/// list scheduling by longest remaining path, with as few waits as the search finds. The errors are `has_loop`,
/// `has_delay`, `bad_cost`, `overflow`, `cluster_apart`, `cluster_cycle`, `no_devices` for a count of 0, and
/// `too_many_streams`. It takes linear memory, two `transitive_reduction`s, and a matching or O(edges x streams + nodes
/// log nodes) for each of up to 24 tries.
template <graph Graph, time_map<node_t<Graph>> CostOf, optional_device_map<node_t<Graph>> DeviceOf = unset,
          optional_cluster_map<node_t<Graph>> ClusterOf = unset, handle Node = node_t<Graph>,
          time_value Time = answer_t<CostOf, Node>>
constexpr result<stream_plan<Node, Time>, Node> streams(const Graph& input, const CostOf& cost_of,
                                                        const streams_options<DeviceOf, ClusterOf>& options = {}) {
  using Ticks = detail::ticks_t<Time>;
  const auto source = detail::open(input);
  if (!source) return source.error();
  if (options.count == 0U) return error<Node>{.what = fault::no_devices};
  if (const auto found = detail::find_loop(source->records())) return source->named(*found);
  if (const auto found = detail::find_delay(source->records())) return source->named(*found);
  const auto costs = detail::ask_times<Time>(*source, cost_of);
  if (!costs) return costs.error();
  const steps listed = detail::users_steps<Graph>(*source);
  const sites where(*source, options.device_of, options.cluster_of);
  const auto clusters = detail::clusters_of(*source, where);
  if (!clusters) return source->named(clusters.error());
  const auto units = detail::units_of(*source, listed, *clusters);
  if (!units) return source->named(units.error());
  detail::stream_problem problem{{without_implied(units->successors(*source, listed))}};
  std::vector<Ticks> ticks(units->size(), 0);
  std::vector<Ticks> work(listed.size() + 1, 0);
  for (node_id unit = 0; unit < units->size(); ++unit) {
    for (const node_id node : units->members[unit]) ticks[unit] = detail::saturating_add(ticks[unit], (*costs)[node]);
    const std::uint32_t device = problem.device.emplace_back(where.device(units->members[unit].front()));
    problem.cost.push_back(static_cast<double>(ticks[unit]));
    problem.devices = std::max(problem.devices, device + 1);
    work[device] = detail::saturating_add(work[device], ticks[unit]);
  }
  if (options.count > max_streams / problem.devices)
    return error<Node>{.what = fault::too_many_streams, .number = max_streams};

  const auto each = static_cast<std::uint32_t>(options.count.value_or(no_id));
  const detail::found_streams found = detail::find_streams(problem, each, {options.effort, options.progress});
  const Ticks makespan = detail::longest_path(found.enforced, found.made.launch, ticks);
  if (detail::is_saturated(makespan)) return error<Node>{.what = fault::overflow};
  Ticks bound = detail::longest_path(problem.graph.after, found.made.launch, ticks);
  if (options.count) bound = std::max(bound, static_cast<Ticks>(std::ranges::max(work) / static_cast<int>(each)));
  stream_plan<Node, Time> made{detail::launches_of(*source, *units, found)};
  made.count = listed.size() == 0 ? 0 : std::ranges::max(found.made.stream) + 1;
  made.wait_count = made.waits.items.size();
  made.makespan = Time(makespan);
  made.lower_bound = Time(std::min(bound, makespan));
  return made;
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
