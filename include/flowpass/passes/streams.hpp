#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/sharing_question.hpp>
#include <flowpass/analysis/detail/slowest_arms.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/launches.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/passes/detail/sized_streams/question.hpp>

namespace flowpass {

/// The greatest limit on streams, over all devices. With no limit there may be more.
inline constexpr std::uint32_t max_streams = 4096;

/// How many streams there may be, and how hard `streams` searches.
template <class DeviceOf = unset, class ClusterOf = unset, class Trips = unset, class Taken = unset,
          class Bytes = unset, class ResultBytes = unset, class MayOverwrite = unset, class Prefilled = unset,
          class ScratchBytes = unset, class Share = unset>
struct streams_options {
  std::optional<std::size_t> count = {};  ///< The most streams on each device.
  DeviceOf device_of = {};                ///< A stream belongs to one device.
  double effort = 1;                      ///< With 0 and a `count`, the result is that of plain list scheduling.
  progress_function progress = nullptr;
  ClusterOf cluster_of = {};  ///< A cluster runs as one unit: its first member waits, and its last is waited for.
  Trips trips = {};           ///< How often the body of a `repeat` runs.
  Taken taken = {};           ///< As for `simulate`.
  /// The size of the value on an `edge_ref`. Of plans that are equally fast, it then prefers that with less memory.
  Bytes bytes = {};
  std::optional<std::uint64_t> capacity = {};  ///< Of each arena. It needs `bytes`, and the plan then has offsets.
  std::uint64_t alignment = 1;                 ///< This and the next four are as in `memory_options`.
  ResultBytes result_bytes = {};
  MayOverwrite may_overwrite = {};
  Prefilled prefilled = {};
  ScratchBytes scratch_bytes = {};
  Share share = {};  ///< As for `simulate`. No stream is then added that gains nothing.
};

/// What `streams` finds. `allocate` and the checks take it as an order.
template <handle Node, time_value Time>
struct stream_plan : launches<Node> {
  std::size_t count = 0;       ///< Of the streams.
  std::size_t wait_count = 0;  ///< With no limit on streams, the fewest that keep independent nodes so.
  Time makespan = {};          ///< If waits and transfers take no time.
  Time lower_bound = {};       ///< Of the makespan: the longest path, or a device's work shared among its streams.
  std::optional<allocation<Node>> arena = {};  ///< With a `capacity`, the offsets that are safe for these streams.
};

namespace detail {

/// What each node costs, where an owner's contents count as often as they run.
template <class Time, class Node>
constexpr result<std::vector<wide_ticks_t<Time>>, Node> launch_costs(const plan<Node>& source, const auto& cost_of,
                                                                     const auto& options) {
  auto costs = ticks_by_node<Time>(source, cost_of);
  if (!costs) return costs.error();
  if (source.records().has_bodies()) {
    run_counts runs(source);
    if (const auto found = count_turns_into(source, options, runs)) return source.named(*found);
    take_slowest_arms(runs, *costs);
    runs.charge(*costs);
    if (std::ranges::any_of(*costs, [](ticks_t<Time> cost) { return is_saturated(cost); }))
      return error<Node>{.what = fault::overflow};
  }
  return saturating_cast<wide_ticks_t<Time>>(*costs);
}

/// `launched` is `source` with brackets.
template <class Time, class Node>
constexpr result<stream_plan<Node, Time>, Node> worded_streams(const plan<Node>& source, const plan<Node>& launched,
                                                               found_streams<wide_ticks_t<Time>>& found) {
  using Ticks = ticks_t<Time>;
  if (!holds_ticks<Ticks>(found.makespan)) return error<Node>{.what = fault::overflow};
  stream_plan<Node, Time> made{launches<Node>{sequence_of(source, found.run.order),
                                              {source, std::move(found.run.stream)},
                                              std::move(found.run.waits),
                                              launched}};
  made.count = found.count;
  made.wait_count = made.waits.items.size();
  made.makespan = Time(static_cast<Ticks>(found.makespan));
  made.lower_bound = Time(static_cast<Ticks>(found.lower_bound));
  return made;
}

/// `streams`, which with sizes starts from the order `reference`: the ids of all the graph's nodes, or none.
template <class Time, class Graph, class Options, class Node = node_t<Graph>>
constexpr result<stream_plan<Node, Time>, Node> streams_along(const Graph& input, const auto& cost_of,
                                                              const Options& options,
                                                              [[maybe_unused]] const std::vector<id>& reference,
                                                              [[maybe_unused]] search_cache& cache) {
  const auto source = open(input, options.device_of, options.cluster_of);
  if (!source) return source.error();
  if (options.count == 0U) return error<Node>{.what = fault::no_devices};
  if (const auto found = find_loop(source->records())) return source->named(*found);
  if (const auto found = find_delay(source->records())) return source->named(*found);
  auto costs = launch_costs<Time>(*source, cost_of, options);
  if (!costs) return costs.error();
  auto shares = ask<double>(by_node(*source), options.share, read_share, fault::bad_share);
  if (!shares) return shares.error();
  if (std::ranges::all_of(*shares, [](double share) { return share == 0; })) shares->clear();
  // Whoever takes the result counts the brackets among the ids.
  const auto launched = open_to_run(*source);
  if (!launched) return launched.error();
  const stream_question<wide_ticks_t<Time>> question{.cost = std::move(*costs),
                                                     .where = sites(*source, options.device_of, options.cluster_of),
                                                     .id_limit = launched->id_limit(),
                                                     .count = options.count,
                                                     .most_streams = max_streams,
                                                     .has_added_nodes = planned<Graph>,
                                                     .effort = {options.effort, options.progress},
                                                     .share = std::move(*shares),
                                                     .launches_all = options.count && !options.capacity};
  if constexpr (given<decltype(options.bytes)>) {
    auto memory = memory_question_of(*launched, options.bytes, options);
    if (!memory) return memory.error();
    auto found = find_sized_streams(*source, question, {&*launched, std::move(*memory), reference, &cache});
    if (!found) return launched->named(found.error());
    auto made = worded_streams<Time>(*source, *launched, found->streams);
    auto& arena = found->arena;
    if (made && arena) made->arena = allocation_of(*launched, std::move(*arena));
    return made;
  } else {
    static_assert(!given<decltype(options.result_bytes)> && !given<decltype(options.may_overwrite)> &&
                      !given<decltype(options.prefilled)> && !given<decltype(options.scratch_bytes)>,
                  "the options of streams that are about memory need the option bytes");
    require(!options.capacity, "streams was given a capacity, but not the option bytes");
    auto found = find_streams(*source, question);
    if (!found) return source->named(found.error());
    return worded_streams<Time>(*source, *launched, *found);
  }
}

}  // namespace detail

/// Puts the nodes on streams, with waits between them that enforce every edge and dependency. No wait is implied by the
/// others. An owner is one unit with all that is inside it, and has its waits. A constant or variable that costs
/// nothing and waits for nothing has the stream `no_id`, and nothing waits for it.
///
/// With no `count`, independent nodes stay so, with the fewest waits. With one, the makespan is within 1% of that of
/// list scheduling by longest remaining path, with as few waits as the search finds. A `capacity` or a `share` may hold
/// more nodes back. The errors are `has_loop`, `has_delay`, `bad_cost`, `bad_share`, `bad_arm`, `body_apart`,
/// `overflow`, `cluster_apart`, `cluster_cycle`, `no_devices` for a count of 0, `too_many_streams`, with `bytes` those
/// of `order`, and `memory_too_small` with the least capacity that it found. It takes linear memory, two
/// `transitive_reduction`s, and a matching or O(edges x streams + nodes log nodes) for each of up to 24 tries. With
/// `bytes` it takes a few times that, and an `order` and an `allocate`.
template <graph Graph, time_map<node_t<Graph>> CostOf, optional_device_map<node_t<Graph>> DeviceOf = unset,
          optional_cluster_map<node_t<Graph>> ClusterOf = unset, handle Node = node_t<Graph>,
          optional_count_map<Node> Trips = unset, optional_taken_map<Node> Taken = unset,
          time_value Time = answer_t<CostOf, Node>, optional_bytes_map<edge_ref<Node>> Bytes = unset,
          optional_result_map<Node> ResultBytes = unset, optional_overwrite_map<edge_ref<Node>> MayOverwrite = unset,
          optional_partial_predicate<Node> Prefilled = unset, optional_bytes_map<Node> ScratchBytes = unset,
          optional_share_map<Node> Share = unset>
constexpr result<stream_plan<Node, Time>, Node> streams(
    const Graph& input, const CostOf& cost_of,
    const streams_options<DeviceOf, ClusterOf, Trips, Taken, Bytes, ResultBytes, MayOverwrite, Prefilled, ScratchBytes,
                          Share>& options = {}) {
  detail::search_cache cache;
  return detail::streams_along<Time>(input, cost_of, options, {}, cache);
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/sized_streams/entry.hpp>
#include <flowpass/passes/detail/streams/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
