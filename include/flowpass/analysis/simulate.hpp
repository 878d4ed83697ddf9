#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/questions.hpp>
#include <flowpass/analysis/detail/simulate/report.hpp>
#include <flowpass/analysis/detail/simulate/turns.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass {

/// Which ready node a device takes next. Ties go by declaration order.
enum class policy : std::uint8_t { first_ready, last_ready, longest_path, listed };

/// The machine that `simulate` models. By default transfers are free, and a device runs one node at a time.
template <class Bytes = unset, class TransferTime = unset, class ControlLatency = unset, class Slots = unset,
          class Priority = unset, class Branch = unset, class Trips = unset, class ResultBytes = unset,
          class MayOverwrite = unset, class Prefilled = unset, class ClusterOf = unset, class Follow = unset>
struct simulate_options {
  Bytes bytes = {};                     ///< The size of the value on an `edge_ref`.
  TransferTime transfer_time = {};      ///< An `interconnect`, or any (bytes, from, to) -> time.
  ControlLatency control_latency = {};  ///< Of a control edge between devices. By default that of an empty transfer.
  Slots slots = {};                     ///< How many nodes a device runs at once.
  flowpass::policy policy = flowpass::policy::first_ready;
  Priority priority = {};         ///< A number or time for each node. If given, the greatest goes first instead.
  Branch branch = {};             ///< Which way a switch goes. By default both branches run.
  Trips trips = {};               ///< How often the body runs of the loop that an enter leads into.
  ResultBytes result_bytes = {};  ///< This and the next three are as in `memory_options`.
  MayOverwrite may_overwrite = {};
  Prefilled prefilled = {};
  ClusterOf cluster_of = {};
  Follow follow = {};  ///< An order or streams that the run keeps to, as `allocate` takes them.
};

/// A `launch_order`, or `unset` for a run in which each device chooses among its ready nodes.
template <class Run, class Node>
concept optional_launch_order = !given<Run> || launch_order<Run, Node>;

namespace detail {

/// A count below 1 gives a device no slot.
template <class Device, class SlotsOf>
constexpr std::vector<id> ask_slots(const id_table<Device>& devices, const SlotsOf& slots_of) {
  std::vector<id> slots(devices.size(), 1);
  if constexpr (given<SlotsOf>) {
    for (id device = 0; device < devices.size(); ++device) {
      const auto count = std::invoke(slots_of, devices[device]);
      slots[device] = count < 1 ? 0 : static_cast<id>(std::min<std::uint64_t>(static_cast<std::uint64_t>(count), none));
    }
  }
  return slots;
}

/// Asks for the plan to follow, and the clusters.
template <class Node, class DeviceOf, class Options>
constexpr std::optional<error<Node>> ask_turns(const plan<Node>& source, const DeviceOf& device_of,
                                               const Options& options, workload& work) {
  if constexpr (given<decltype(options.follow)>) {
    if (const auto found = find_loop(source.records())) return source.named(*found);
    auto followed = ask_run(source, options.follow);
    if (!followed) return followed.error();
    work.followed = std::move(*followed);
  }
  if constexpr (given<decltype(options.cluster_of)>) {
    if (const auto found = form_units(sites(source, device_of, options.cluster_of), work)) return source.named(*found);
  }
  return {};
}

constexpr std::optional<problem> find_starved(const workload& work, const std::vector<id>& device,
                                              const std::vector<id>& slots) {
  for (const channel_ends& ends : work.channels) {
    if (ends.send == none && ends.recv != none) return problem{.what = fault::no_sender, .nodes = {ends.recv}};
  }
  for (id node = 0; node < device.size(); ++node) {
    if (work.graph->live(node) && slots[device[node]] == 0) return problem{.what = fault::no_slot, .nodes = {node}};
  }
  return {};
}

template <class Node, class Device, class Time>
constexpr bool has_overflowed(const schedule<Node, Device, Time>& run) {
  const auto is_full = [](const device_use<Device, Time>& it) {
    return is_saturated(ticks_of(it.busy)) || is_saturated(it.peak_bytes) || is_saturated(it.persistent_bytes);
  };
  return is_saturated(ticks_of(run.makespan)) || std::ranges::any_of(run.devices, is_full) ||
         std::ranges::any_of(run.channels, [](const channel_use<Time>& it) { return is_saturated(it.bytes); });
}

template <class Node, class Time, class Priority>
constexpr std::optional<problem> run_tasks(const plan<Node>& source, simulation<Time>& run,
                                           const task_graph<ticks_t<Time>>& tasks, const std::vector<id>& slots,
                                           policy choice, const Priority& priority) {
  if constexpr (given<Priority>) {
    std::vector<ticks_t<answer_t<Priority, Node>>> urgency;
    for (id node = 0; node < source.id_limit(); ++node) {
      urgency.push_back(ticks_of(std::invoke(priority, source.handle_of(node))));
      if (!is_finite(urgency.back())) return problem{.what = fault::bad_cost, .nodes = {node}};
    }
    run.runs = run_by_urgency(tasks, slots, urgency);
  } else if (choice == policy::longest_path) {
    run.runs = run_by_urgency(tasks, slots, run.remaining);
  } else if (choice == policy::listed) {
    run.runs = run_by_readiness(tasks, slots, 0);
  } else {
    run.runs = run_by_readiness(tasks, slots, choice == policy::first_ready ? 1 : -1);
  }
  return {};
}

}  // namespace detail

/// Runs a placed or partitioned graph on its devices, event by event, and reports times, use, memory and what set the
/// makespan. docs/passes/simulate.md gives the model.
///
/// A node that can never run is an error that names what it waits for: a send (`fault::no_sender`), a slot
/// (`fault::no_slot`), or other nodes (`fault::cycle`). Clusters and a plan to follow bring the errors of
/// `check_order`, `has_loop` and `has_delay`. O((nodes + edges) log nodes).
template <graph Graph, device_map<node_t<Graph>> DeviceOf, time_map<node_t<Graph>> CostOf, handle Node = node_t<Graph>,
          handle Device = answer_t<DeviceOf, Node>, optional_bytes_map<edge_ref<Node>> Bytes = unset,
          optional_transfer_map<Device> TransferTime = unset, optional_time Latency = unset,
          optional_count_map<Device> Slots = unset, optional_time_map<Node> Priority = unset,
          optional_branch_map<Node> Branch = unset, optional_count_map<Node> Trips = unset,
          optional_result_map<Node> ResultBytes = unset, optional_predicate<edge_ref<Node>> MayOverwrite = unset,
          optional_partial_predicate<Node> Prefilled = unset, optional_cluster_map<Node> ClusterOf = unset,
          optional_launch_order<Node> Follow = unset,
          time_value Time = detail::linked_time_t<answer_t<CostOf, Node>, TransferTime, Device, Latency>>
constexpr result<schedule<Node, Device, Time>, Node> simulate(
    const Graph& input, const DeviceOf& device_of, const CostOf& cost_of,
    const simulate_options<Bytes, TransferTime, Latency, Slots, Priority, Branch, Trips, ResultBytes, MayOverwrite,
                           Prefilled, ClusterOf, Follow>& options = {}) {
  const auto source = validate(input);
  if (!source) return source.error();
  const auto costs = detail::ask_times<Time>(*source, cost_of);
  if (!costs) return costs.error();
  auto memory = detail::ask_memory_options(*source, options);
  if (!memory) return memory.error();
  auto work = detail::ask_workload(*source, options, std::move(*memory));
  if (!work) return work.error();
  if (auto found = detail::ask_turns(*source, device_of, options, *work)) return *found;
  const detail::device_numbers<Device> devices(*source, device_of);
  std::vector<detail::id> device = devices.of_each_node(source->records());
  if (detail::needs_dependencies(source->records())) detail::keep_views_with_storage(*work, device);
  std::vector<detail::id> slots = detail::ask_slots(devices.keys, options.slots);
  if (const auto found = detail::find_starved(*work, device, slots)) return source->named(*found);

  detail::transfer_clock<Time, Device, TransferTime, Latency> clock{&devices.keys, &options.transfer_time,
                                                                    options.control_latency};
  if constexpr (given<Latency>) clock.signal(0, 0);
  detail::simulation<Time> run{&*work, &device,
                               detail::task_builder(*work, device, clock).build(*costs, devices.keys.size())};
  if (clock.failed) return error<Node>{.what = fault::bad_transfer_time};
  const std::vector<detail::id> order = detail::kahn_order(run.tasks.successors);
  if (const auto found = detail::cycle_among(source->id_limit(), run.tasks.successors, order))
    return source->named(*found);
  run.remaining = detail::remaining_paths(run.tasks.successors, order, run.tasks.duration);
  if constexpr (given<Follow>) {
    if (!given<Slots>) slots = detail::streams_on_devices(work->followed, run.tasks);
    auto in_turn = run.tasks;
    in_turn.successors = detail::with_turns(*work, device, run.tasks);
    if (const auto found = detail::run_tasks(*source, run, in_turn, slots, options.policy, options.priority))
      return source->named(*found);
    detail::find_ready_times(run.tasks, run.runs);
  } else if (const auto found = detail::run_tasks(*source, run, run.tasks, slots, options.policy, options.priority)) {
    return source->named(*found);
  }
  detail::spread_clusters(work->units, run.tasks, run.runs);
  schedule<Node, Device, Time> made = run.report(*source, devices.keys, slots);
  if (detail::has_overflowed(made)) return error<Node>{.what = fault::overflow};
  return made;
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
