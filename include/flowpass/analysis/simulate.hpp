#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/question.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/interconnect.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass {

/// The machine that `simulate` models. By default transfers are free, and a device runs one node at a time.
template <class Bytes = unset, class TransferTime = unset, class ControlLatency = unset, class Slots = unset,
          class Priority = unset, class Branch = unset, class Trips = unset, class ResultBytes = unset,
          class MayOverwrite = unset, class Prefilled = unset, class ClusterOf = unset, class Follow = unset,
          class Taken = unset, class ScratchBytes = unset, class Share = unset, class Uses = unset,
          class Limits = unset>
struct simulate_options {
  Bytes bytes = {};                     ///< The size of the value on an `edge_ref`.
  TransferTime transfer_time = {};      ///< An `interconnect`, or any (bytes, from, to) -> time.
  ControlLatency control_latency = {};  ///< Of a control edge between devices. By default that of an empty transfer.
  Slots slots = {};                     ///< How many nodes a device runs at once.
  flowpass::policy policy = flowpass::policy::first_ready;
  Priority priority = {};         ///< A number or time for each node. If given, the greatest goes first instead.
  Branch branch = {};             ///< Which way a switch goes. By default both branches run.
  Trips trips = {};               ///< How often the body runs of a `repeat`, or of the loop that an enter leads into.
  ResultBytes result_bytes = {};  ///< This and the next three are as in `memory_options`.
  MayOverwrite may_overwrite = {};
  Prefilled prefilled = {};
  ClusterOf cluster_of = {};
  Follow follow = {};               ///< An order or streams that the run keeps to, as `allocate` takes them.
  Taken taken = {};                 ///< Which body a `one_of` runs. By default the slowest.
  ScratchBytes scratch_bytes = {};  ///< As in `memory_options`.
  Share share = {};    ///< How much of its device a node fills. Where the sum is over 1, all there are slowed by it.
  Uses uses = {};      ///< The names and amounts of what a node holds while it runs.
  Limits limits = {};  ///< How much there is of each name, for all devices together.
};

/// A `launch_order`, or `unset` for a run in which each device chooses among its ready nodes.
template <class Run, class Node>
concept optional_launch_order = !given<Run> || launch_order<Run, Node>;

namespace detail {

/// A count below 1 gives a device no slot.
inline constexpr auto read_slots = [](auto count) {
  return count < 1 ? id{0} : saturating_cast<id>(static_cast<std::uint64_t>(count));
};

inline constexpr auto read_urgency = [](time_value auto priority) {
  const auto ticks = ticks_of(priority);
  return is_finite(ticks) ? std::optional(order_key(ticks)) : std::nullopt;
};

/// Empty if it is unset.
template <class Node, class Follow>
constexpr result<numbered_run, Node> followed_run(const plan<Node>& source, const Follow& follow) {
  if constexpr (given<Follow>) {
    if (const auto found = find_loop(source.records())) return source.named(*found);
    return number_run(source, follow);
  } else {
    return numbered_run{};
  }
}

/// Words a schedule in the user's nodes, devices and times. Only the time that a device is busy can exceed the
/// makespan.
template <class Time, class Node, class Device>
constexpr result<schedule<Node, Device, Time>, Node> worded_schedule(const plan<Node>& source,
                                                                     const id_table<Device>& devices,
                                                                     numbered_schedule<wide_ticks_t<Time>>& found) {
  constexpr auto time = [](wide_ticks_t<Time> ticks) { return narrowed<Time>(ticks); };
  if (overflows<Time>(found.makespan)) return error<Node>{.what = fault::overflow};
  std::vector<node_run<Time>> nodes;
  nodes.reserve(found.nodes.size());
  for (const auto& run : found.nodes)
    nodes.push_back({time(run.ready), time(run.start), time(run.finish), run.device, run.slot, run.dead,
                     run.waited_for_limit, time(run.own_start)});
  schedule<Node, Device, Time> made{.graph = source,
                                    .nodes = {source, std::move(nodes)},
                                    .makespan = time(found.makespan),
                                    .chain = std::move(found.chain),
                                    .critical_path_time = time(found.critical_path_time),
                                    .critical_path = sequence_of(source, found.critical_path)};
  for (auto& use : found.devices) {
    if (overflows<Time>(use.busy)) return error<Node>{.what = fault::overflow};
    made.devices.push_back({devices[use.device], use.slots, time(use.busy), use.persistent_bytes, use.peak_bytes,
                            time(use.peak_time), std::move(use.at_peak)});
  }
  for (const auto& use : found.channels)
    made.channels.push_back({use.from, use.to, time(use.busy), use.bytes, use.transfers});
  for (const auto& run : found.transfers)
    made.transfers.push_back({run.value, run.channel, time(run.ready), time(run.start), time(run.finish)});
  return made;
}

}  // namespace detail

/// Runs a placed or partitioned graph on its devices, event by event, and reports times, use, memory and what set the
/// makespan. docs/passes/simulate.md gives the model.
///
/// A node that can never run is an error that names what it waits for: a send (`fault::no_sender`), a slot
/// (`fault::no_slot`), something that it uses (`fault::no_limit`, `fault::over_limit`), or other nodes
/// (`fault::cycle`). Clusters and a plan to follow bring the errors of `check_order`, `has_loop` and `has_delay`.
/// O((nodes + edges) log nodes), but see the manual for nodes that use several things.
template <graph Graph, device_map<node_t<Graph>> DeviceOf, time_map<node_t<Graph>> CostOf, handle Node = node_t<Graph>,
          handle Device = answer_t<DeviceOf, Node>, optional_bytes_map<edge_ref<Node>> Bytes = unset,
          optional_transfer_map<Device> TransferTime = unset, optional_time Latency = unset,
          optional_count_map<Device> Slots = unset, optional_time_map<Node> Priority = unset,
          optional_branch_map<Node> Branch = unset, optional_count_map<Node> Trips = unset,
          optional_result_map<Node> ResultBytes = unset, optional_overwrite_map<edge_ref<Node>> MayOverwrite = unset,
          optional_partial_predicate<Node> Prefilled = unset, optional_cluster_map<Node> ClusterOf = unset,
          optional_launch_order<Node> Follow = unset, optional_taken_map<Node> Taken = unset,
          optional_bytes_map<Node> ScratchBytes = unset, optional_share_map<Node> Share = unset,
          optional_uses_map<Node> Uses = unset, optional_limit_map<Uses, Node> Limits = unset,
          time_value Time = detail::linked_time_t<answer_t<CostOf, Node>, TransferTime, Device, Latency>>
constexpr result<schedule<Node, Device, Time>, Node> simulate(
    const Graph& input, const DeviceOf& device_of, const CostOf& cost_of,
    const simulate_options<Bytes, TransferTime, Latency, Slots, Priority, Branch, Trips, ResultBytes, MayOverwrite,
                           Prefilled, ClusterOf, Follow, Taken, ScratchBytes, Share, Uses, Limits>& options = {}) {
  using Ticks = detail::wide_ticks_t<Time>;
  if (const auto failed = detail::first_error<Node>(input, device_of, options.cluster_of)) return *failed;
  const auto described = validate(input);
  if (!described) return described.error();
  const auto source = detail::open_to_run(*described);
  if (!source) return source.error();
  const auto costs = detail::ticks_by_node<Time>(*source, cost_of);
  if (!costs) return costs.error();
  auto memory = detail::memory_answers_of(*source, options.bytes, options);
  if (!memory) return memory.error();
  auto followed = detail::followed_run(*source, options.follow);
  if (!followed) return followed.error();
  auto urgency =
      ask<std::int64_t>(by_node(*source, asked::all), options.priority, detail::read_urgency, fault::bad_cost);
  if (!urgency) return urgency.error();
  auto share = ask<double>(by_node(*source), options.share, detail::read_share, fault::bad_share);
  if (!share) return share.error();
  const detail::device_numbers<Device> devices(*source, device_of);
  const sites clusters(*source, devices, options.cluster_of);
  const auto fill_in_runs = detail::runs_callback_of(*source, options);
  const auto transfer_time = detail::transfer_callback_of<Time>(options.transfer_time, devices.keys);

  detail::simulation_question<Ticks> question{
      .costs = detail::saturating_cast<Ticks>(*costs),
      .memory = std::move(*memory),
      .fill_in_runs = &fill_in_runs,
      .clock = {&transfer_time, detail::widened_latency<Time>(options.control_latency)},
      .devices = devices.keys.size(),
      .device = devices.of_each_node(source->records()),
      .slots = ask<detail::id>(by_device(devices.keys), options.slots, detail::read_slots),
      .clusters = &clusters,
      .policy = options.policy,
      .urgency = std::move(*urgency),
      .followed = std::move(*followed),
      .share = std::move(*share),
      .limits = detail::limit_answers_of(*source, options.uses, options.limits)};
  auto found = detail::find_schedule(*source, std::move(question));
  if (!found) return source->named(found.error());
  return detail::worded_schedule<Time>(*described, devices.keys, *found);
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/analysis/detail/simulate/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
