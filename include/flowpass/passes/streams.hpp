#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <flowpass/analysis/detail/slowest_arms.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/launches.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/passes/detail/streams/question.hpp>

namespace flowpass {

/// The greatest limit on streams, over all devices. With no limit there may be more.
inline constexpr std::uint32_t max_streams = 4096;

/// How many streams there may be, and how hard `streams` searches.
template <class DeviceOf = unset, class ClusterOf = unset, class Trips = unset, class Taken = unset>
struct streams_options {
  std::optional<std::size_t> count = {};  ///< The most streams on each device.
  DeviceOf device_of = {};                ///< A stream belongs to one device.
  double effort = 1;                      ///< With 0 and a `count`, the result is that of plain list scheduling.
  progress_function progress = nullptr;
  ClusterOf cluster_of = {};  ///< A cluster runs as one unit: its first member waits, and its last is waited for.
  Trips trips = {};           ///< How often the body of a `repeat` runs.
  Taken taken = {};           ///< As for `simulate`.
};

/// What `streams` finds. `allocate` and the checks take it as an order.
template <handle Node, time_value Time>
struct stream_plan : launches<Node> {
  std::size_t count = 0;       ///< Of the streams.
  std::size_t wait_count = 0;  ///< With no limit on streams, the fewest that keep independent nodes so.
  Time makespan = {};          ///< If waits and transfers take no time.
  Time lower_bound = {};       ///< Of the makespan: the longest path, or a device's work shared among its streams.
};

/// Puts the nodes on streams, with waits between them that enforce every edge and dependency. No wait is implied by the
/// others. An owner is one unit with all that is inside it, and has its waits.
///
/// With no `count`, independent nodes stay so, with the fewest waits. With one, the makespan is within 1% of that of
/// list scheduling by longest remaining path, with as few waits as the search finds. The errors are `has_loop`,
/// `has_delay`, `bad_cost`, `bad_arm`, `body_apart`, `overflow`, `cluster_apart`, `cluster_cycle`, `no_devices` for a
/// count of 0, and `too_many_streams`. It takes linear memory, two `transitive_reduction`s, and a matching or O(edges x
/// streams + nodes log nodes) for each of up to 24 tries.
template <graph Graph, time_map<node_t<Graph>> CostOf, optional_device_map<node_t<Graph>> DeviceOf = unset,
          optional_cluster_map<node_t<Graph>> ClusterOf = unset, handle Node = node_t<Graph>,
          optional_count_map<Node> Trips = unset, optional_taken_map<Node> Taken = unset,
          time_value Time = answer_t<CostOf, Node>>
constexpr result<stream_plan<Node, Time>, Node> streams(
    const Graph& input, const CostOf& cost_of, const streams_options<DeviceOf, ClusterOf, Trips, Taken>& options = {}) {
  using Ticks = detail::ticks_t<Time>;
  const auto source = detail::open(input, options.device_of, options.cluster_of);
  if (!source) return source.error();
  if (options.count == 0U) return error<Node>{.what = fault::no_devices};
  if (const auto found = detail::find_loop(source->records())) return source->named(*found);
  if (const auto found = detail::find_delay(source->records())) return source->named(*found);
  auto costs = detail::ticks_by_node<Time>(*source, cost_of);
  if (!costs) return costs.error();
  if (source->records().has_bodies()) {
    detail::run_counts runs(*source);
    if (const auto found = detail::count_turns_into(*source, options, runs)) return source->named(*found);
    detail::take_slowest_arms(runs, *costs);
    runs.charge(*costs);
    if (std::ranges::any_of(*costs, [](Ticks cost) { return detail::is_saturated(cost); }))
      return error<Node>{.what = fault::overflow};
  }
  // Whoever takes the result counts the brackets among the ids.
  const auto launched = detail::open_to_run(*source);
  if (!launched) return launched.error();
  const detail::stream_question<detail::wide_ticks_t<Time>> question{
      .cost = detail::saturating_cast<detail::wide_ticks_t<Time>>(*costs),
      .where = sites(*source, options.device_of, options.cluster_of),
      .id_limit = launched->id_limit(),
      .count = options.count,
      .most_streams = max_streams,
      .has_added_nodes = detail::planned<Graph>,
      .effort = {options.effort, options.progress}};

  auto found = detail::find_streams(*source, question);
  if (!found) return source->named(found.error());
  if (!detail::holds_ticks<Ticks>(found->makespan)) return error<Node>{.what = fault::overflow};
  stream_plan<Node, Time> made{launches<Node>{detail::sequence_of(*source, found->order),
                                              {*source, std::move(found->stream)},
                                              std::move(found->waits),
                                              *launched}};
  made.count = found->count;
  made.wait_count = made.waits.items.size();
  made.makespan = Time(static_cast<Ticks>(found->makespan));
  made.lower_bound = Time(static_cast<Ticks>(found->lower_bound));
  return made;
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/streams/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
