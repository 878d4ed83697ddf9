#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/interconnect.hpp>
#include <flowpass/core/node_map.hpp>
#include <flowpass/core/sizes.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/detail/place/question.hpp>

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
  heft,            ///< HEFT's own, with the times that it expects, where transfers never queue. With loops, bodies
                   ///< or limits, the simulator's.
};

/// The machine that `place` plans for, the rules that it must keep, and how hard it searches.
template <class Bytes = unset, class TransferTime = unset, class ControlLatency = unset, class Pinned = unset,
          class GroupOf = unset, class Branch = unset, class Trips = unset, class MemoryOf = unset,
          class MemoryLimit = unset, class NotOn = unset, class StartFrom = unset, class Taken = unset,
          class Uses = unset, class Limits = unset>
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
  Taken taken = {};  ///< This and the next two are as for `simulate`.
  Uses uses = {};
  Limits limits = {};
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

template <class CostOf, class Node, class Device>
constexpr auto cost_on(const CostOf& cost_of, const Node& node, const Device& device) {
  if constexpr (std::invocable<const CostOf&, const Node&, const Device&>) {
    return std::invoke(cost_of, node, device);
  } else {
    return std::invoke(cost_of, node);
  }
}

template <class CostOf, class Node, class Device>
using placed_cost_t = decltype(cost_on(std::declval<CostOf>(), std::declval<Node>(), std::declval<Device>()));

template <class TransferTime>
inline constexpr bool links_are_alike = !given<TransferTime>;

template <class Time>
inline constexpr bool links_are_alike<interconnect<Time>> = true;

/// `none` for a free node, as each new one is.
template <class Node, class Device, class Pinned>
constexpr std::vector<id> pins_of(const plan<Node>& source, const Pinned& pinned, id_table<Device>& devices) {
  const auto number_of = [&](const auto& pin) { return pin.has_value() ? devices.intern(Device(*pin)) : none; };
  std::vector<id> pins = ask<id>(by_node(source, asked::all), pinned, number_of);
  pins.resize(source.records().user_nodes, none);
  pins.resize(source.id_limit(), none);
  return pins;
}

/// Empty if it is unset. A device that is not on offer is `none`.
template <class Node, class Device, class StartFrom>
constexpr std::vector<id> start_of([[maybe_unused]] const plan<Node>& source,
                                   [[maybe_unused]] const StartFrom& start_from,
                                   [[maybe_unused]] const id_table<Device>& devices) {
  std::vector<id> start;
  if constexpr (given<StartFrom>) {
    for (const node_record& node : source.records().nodes)
      start.push_back(devices.find(Device(std::invoke(start_from, source.handle_of(node.beside)))));
  }
  return start;
}

/// The callback refers to its arguments.
template <class Node, class Device, class NotOn>
constexpr auto not_on_callback_of(const plan<Node>& source, const NotOn& not_on, const id_table<Device>& devices) {
  if constexpr (given<NotOn>) {
    return make_callback<placed_callback<bool>>([&source, &not_on, &devices](id node, id device) {
      return static_cast<bool>(std::invoke(not_on, source.handle_of(node), devices[device]));
    });
  } else {
    return make_callback<placed_callback<bool>>([](id /*node*/, id /*device*/) { return false; });
  }
}

/// Empty if no limit could ever be met. A negative one leaves no room.
template <class Device, class Limit>
constexpr std::vector<double> room_of(const id_table<Device>& devices, const Limit& limit) {
  std::vector<double> room;
  const auto read_room = [](auto bytes) { return std::max(0.0, static_cast<double>(bytes)); };
  if constexpr (number<Limit>) {
    room.assign(devices.size(), read_room(limit));
  } else {
    room = ask<double>(by_device(devices), limit, read_room);
  }
  if (std::ranges::all_of(room, [](double bytes) { return bytes >= 0x1p53; })) room.clear();
  return room;
}

/// Words a placement in the user's nodes, devices and times.
template <class Time, class Node, class Device>
constexpr placement<Node, Device, Time> worded_placement(const plan<Node>& source, const id_table<Device>& devices,
                                                         timed_placement<wide_ticks_t<Time>>& chosen) {
  std::vector<Device> listed;
  listed.reserve(devices.size());
  for (id device = 0; device < devices.size(); ++device) listed.push_back(devices[device]);
  const id limit = first_bracket(source.records());
  std::vector<Time> start;
  start.reserve(limit);
  for (id node = 0; node < limit; ++node)
    start.push_back(narrowed<Time>(chosen.start[opening_of(source.records(), node)]));
  chosen.device.resize(limit, 0);
  return {narrowed<Time>(chosen.makespan),
          std::move(listed),
          {source, std::move(chosen.device)},
          {source, std::move(start)},
          narrowed<Time>(chosen.lower_bound)};
}

}  // namespace detail

/// Chooses one of `devices` for each node, so that the simulator finds the graph fast: the best of many list schedules,
/// and then annealing, or on a tiny graph of every placement. That is never slower than `start_from`, or than every
/// free node on any one device.
///
/// An owner stays with all that is inside it. Storage stays with the nodes that may write it, and its readers take
/// copies only where that is faster. Unless pins, limits or the start say otherwise, an edge that `partition` could not
/// cut stays within a device. The errors are `no_devices`, `pinned_apart`, `writer_apart`, `written_apart`,
/// `cannot_run`, `node_too_large`, `memory_too_small` and `bad_start`, and those of `simulate`. Each of 10 to 320
/// steps, twice as many where written storage has readers, takes O((nodes + edges) log nodes), and that for each device
/// if their costs or links differ.
template <
    graph Graph, handle_range Devices, handle Node = node_t<Graph>, handle Device = detail::item_t<Devices>,
    placed_cost_map<Node, Device> CostOf, optional_bytes_map<edge_ref<Node>> Bytes = unset,
    optional_transfer_map<Device> TransferTime = unset, optional_time Latency = unset,
    optional_pin_map<Node, Device> Pinned = unset, optional_cluster_map<Node> GroupOf = unset,
    optional_branch_map<Node> Branch = unset, optional_count_map<Node> Trips = unset,
    optional_bytes_map<Node> MemoryOf = unset, optional_memory_limit<Device> Limit = unset,
    optional_device_predicate<Node, Device> NotOn = unset, optional_device_map<Node> StartFrom = unset,
    optional_taken_map<Node> Taken = unset, optional_uses_map<Node> Uses = unset,
    optional_limit_map<Uses, Node> Limits = unset,
    time_value Time = detail::linked_time_t<detail::placed_cost_t<CostOf, Node, Device>, TransferTime, Device, Latency>>
constexpr result<placement<Node, Device, Time>, Node> place(
    const Graph& input, Devices&& devices, const CostOf& cost_of,
    const place_options<Bytes, TransferTime, Latency, Pinned, GroupOf, Branch, Trips, MemoryOf, Limit, NotOn, StartFrom,
                        Taken, Uses, Limits>& options = {}) {
  using Ticks = detail::wide_ticks_t<Time>;
  const auto source = detail::open_to_run(input, options.pinned, options.group_of, options.start_from);
  if (!source) return source.error();
  detail::id_table<Device> table;
  for (auto&& device : devices) table.intern(device);
  const detail::id choices = table.size();
  if (choices == 0) return error<Node>{.what = fault::no_devices};
  auto edge_bytes = detail::planned_sizes(*source, options.bytes, std::uint64_t{0});
  if (!edge_bytes) return edge_bytes.error();
  auto held = detail::held_bytes(*source, options.memory_of);
  if (!held) return held.error();
  std::vector<detail::id> pins = detail::pins_of(*source, options.pinned, table);
  const sites groups(*source, unset{}, options.group_of);
  const auto fill_in_runs = detail::runs_callback_of(*source, options);
  const auto transfer_time = detail::transfer_callback_of<Time>(options.transfer_time, table);
  const auto cost = detail::make_callback<detail::placed_callback<Ticks>>([&](node_id node, detail::id device) {
    return detail::widened<Time>(detail::cost_on(cost_of, source->handle_of(node), table[device]));
  });
  const auto not_on = detail::not_on_callback_of(*source, options.not_on, table);

  const detail::place_question<Ticks> question{
      .choices = choices,
      .devices = table.size(),
      .cost = &cost,
      .costs_differ = std::invocable<const CostOf&, const Node&, const Device&>,
      .not_on = given<NotOn> ? &not_on : nullptr,
      .edge_bytes = std::move(*edge_bytes),
      .fill_in_runs = &fill_in_runs,
      .clock = {&transfer_time, detail::widened_latency<Time>(options.control_latency)},
      .links_differ = !detail::links_are_alike<TransferTime>,
      .pins = std::move(pins),
      .start = detail::start_of(*source, options.start_from, table),
      .groups = &groups,
      .held = std::move(*held),
      .room = detail::room_of(table, options.memory_limit),
      .by_heft = options.strategy == strategy::heft,
      .effort = {options.effort, options.progress},
      .limits = detail::limit_answers_of(*source, options.uses, options.limits)};
  auto chosen = detail::find_placement(*source, question);
  if (!chosen) return source->named(chosen.error());
  if (detail::overflows<Time>(chosen->makespan)) return error<Node>{.what = fault::overflow};
  return detail::worded_placement<Time>(*source, table, *chosen);
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/place/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
