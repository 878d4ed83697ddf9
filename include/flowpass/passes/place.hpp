#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/node_map.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/detail/place/placer.hpp>

namespace flowpass {

/// Gives the cost of a node on a device, or where the devices are alike of a node alone.
template <class F, class Node, class Device>
concept placed_cost_map =
    time_map<F, Node> || time_value<std::remove_cvref_t<std::invoke_result_t<const F&, const Node&, const Device&>>>;

/// Gives the device that a node must be on, as a std::optional that is empty for a free node.
template <class F, class Node, class Device>
concept optional_pin_map = !given<F> || requires(const answer_t<F, Node>& pin) {
  { pin.has_value() } -> std::convertible_to<bool>;
  Device(*pin);
  requires std::is_reference_v<std::invoke_result_t<const F&, const Node&>> ||
               !detail::views_into<Device, std::remove_cvref_t<decltype(*pin)>>;
};

/// A number of bytes for every device, or a callable that gives one for each, or `unset` for no limit.
template <class F, class Device>
concept optional_memory_limit = detail::number<F> || optional_bytes_map<F, Device>;

/// Which placement `place` returns.
enum class strategy : std::uint8_t {
  best_simulated,  ///< The best that the search finds, with the times that the simulator gives under `first_ready`.
  heft,  ///< HEFT's own, with the times that it expects, where transfers never queue. With loops, the simulator's.
};

/// The machine that `place` plans for, the rules that it must keep, and how hard it searches.
template <class Bytes = unset, class TransferTime = unset, class ControlLatency = unset, class Pinned = unset,
          class GroupOf = unset, class Branch = unset, class Trips = unset, class MemoryOf = unset,
          class MemoryLimit = unset, class NotOn = unset, class StartFrom = unset>
struct place_options {
  Bytes bytes = {};                     ///< The size of the value on an `edge_ref`.
  TransferTime transfer_time = {};      ///< An `interconnect`, or any (bytes, from, to) -> time.
  ControlLatency control_latency = {};  ///< As for `simulate`.
  Pinned pinned = {};                   ///< The device may be one that is not offered to free nodes.
  GroupOf group_of = {};                ///< A `cluster_map`: nodes with the same answer share a device.
  Branch branch = {};                   ///< As for `simulate`.
  Trips trips = {};                     ///< As for `simulate`.
  flowpass::strategy strategy = flowpass::strategy::best_simulated;
  MemoryOf memory_of = {};        ///< The bytes that a node holds for the whole run, such as its weights.
  MemoryLimit memory_limit = {};  ///< For what the nodes of one device hold.
  NotOn not_on = {};              ///< True of a node and a device that it cannot run on.
  StartFrom start_from = {};      ///< A `device_map` of your own. The result is never slower. `heft` ignores it.
  double effort = 1;
  progress_function progress = nullptr;
};

/// A device for each node. It is a `device_map`, so it can be given to the other passes.
template <class Node, class Device, class Time>
struct placement {
  Time makespan;
  std::vector<Device> devices;  ///< Those offered, then those that only pins name.
  node_map<Node, std::uint32_t> device_index;
  node_map<Node, Time> start;
  Time lower_bound = {};  ///< No placement is faster, even with free transfers.

  constexpr Device operator()(const Node& node) const { return devices[device_index[node]]; }
};

namespace detail {

template <class Time, class Node, class Device>
constexpr placement<Node, Device, Time> placement_of(const plan<Node>& source, const id_table<Device>& devices,
                                                     timed_placement<ticks_t<Time>> chosen, double bound) {
  std::vector<Device> listed;
  listed.reserve(devices.size());
  for (id device = 0; device < devices.size(); ++device) listed.push_back(devices[device]);
  return {Time(chosen.makespan),
          std::move(listed),
          {source, std::move(chosen.device)},
          {source, as_times<Time>(chosen.start)},
          Time(std::min(as_ticks<ticks_t<Time>>(bound), chosen.makespan))};
}

}  // namespace detail

/// Chooses one of `devices` for each node, so that the simulator finds the graph fast: the best of many list schedules,
/// and then annealing. That is never slower than `start_from`, or than every free node on any one device.
///
/// Storage stays with the nodes that may write it, and its readers take copies only where that is faster. Unless pins,
/// limits or the start say otherwise, an edge that `partition` could not cut stays within a device. The errors are
/// `no_devices`, `pinned_apart`, `writer_apart`, `written_apart`, `cannot_run`, `node_too_large`, `memory_too_small`
/// and `bad_start`, and those of `simulate`. Each of 10 to 320 steps, twice as many where written storage has readers,
/// takes O((nodes + edges) log nodes), and that for each device if their costs or links differ.
template <
    graph Graph, handle_range Devices, handle Node = node_t<Graph>, handle Device = detail::item_t<Devices>,
    placed_cost_map<Node, Device> CostOf, optional_bytes_map<edge_ref<Node>> Bytes = unset,
    optional_transfer_map<Device> TransferTime = unset, optional_time Latency = unset,
    optional_pin_map<Node, Device> Pinned = unset, optional_cluster_map<Node> GroupOf = unset,
    optional_branch_map<Node> Branch = unset, optional_count_map<Node> Trips = unset,
    optional_bytes_map<Node> MemoryOf = unset, optional_memory_limit<Device> Limit = unset,
    optional_device_predicate<Node, Device> NotOn = unset, optional_device_map<Node> StartFrom = unset,
    time_value Time = detail::linked_time_t<detail::placed_cost_t<CostOf, Node, Device>, TransferTime, Device, Latency>>
constexpr result<placement<Node, Device, Time>, Node> place(
    const Graph& input, Devices&& devices, const CostOf& cost_of,
    const place_options<Bytes, TransferTime, Latency, Pinned, GroupOf, Branch, Trips, MemoryOf, Limit, NotOn,
                        StartFrom>& options = {}) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  detail::id_table<Device> table;
  for (auto&& device : devices) table.intern(device);
  if (table.size() == 0) return error<Node>{.what = fault::no_devices};
  const auto work = detail::ask_workload(*source, options);
  if (!work) return work.error();
  if (const auto found = detail::find_reentry(source->records(), work->frames)) return source->named(*found);
  auto held = detail::ask_held_bytes(*source, options.memory_of);
  if (!held) return held.error();
  detail::placer<Time, Node, Device, CostOf, std::remove_cvref_t<decltype(options)>> search(
      *source, *work, table, cost_of, options, std::move(*held));
  auto chosen = search.run(options.strategy == strategy::heft);
  if (!chosen) return chosen.error();
  return detail::placement_of<Time>(*source, table, std::move(*chosen), search.bound);
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
