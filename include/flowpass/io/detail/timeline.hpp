#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <flowpass/analysis/simulate/schedule.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/detail/heap.hpp>
#include <flowpass/io/detail/labels.hpp>

namespace flowpass::detail {

/// A node that runs, or a transfer of one of its outputs. Times are in ticks.
struct activity {
  double ready = 0;
  double start = 0;
  double finish = 0;
  std::uint64_t bytes = 0;
  node_id node = 0;
  int output = -1;  ///< -1 unless it is a transfer.
  bool on_chain = false;
  bool waited_for_limit = false;

  [[nodiscard]] bool is_transfer() const { return output >= 0; }
};

/// A slot of a device, a channel, or the chain: something that does one thing at a time.
struct lane {
  std::string name;
  std::vector<activity> activities = {};

  void sort() {
    std::sort(activities.begin(), activities.end(), [](const activity& left, const activity& right) {
      return std::tie(left.start, left.finish, left.node) < std::tie(right.start, right.finish, right.node);
    });
  }
};

/// A schedule as the Gantt chart and the trace show it, free of the user's types.
struct drawn_run {
  lane chain = {"chain"};
  std::vector<lane> slots = {};     ///< Those that were used, and at least one for each device.
  std::vector<lane> channels = {};  ///< By sender, then by receiver.
  std::vector<lane> owners = {};    ///< From the start of their bodies. A slot shows only an owner's own cost.
  double makespan = 0;
  double critical_path = 0;
  double seconds_per_tick = 0;  ///< 0 if the time has no unit.
  std::function<std::string(node_id)> node_name = {};

  [[nodiscard]] std::string name_of(const activity& it) const {
    return node_name(it.node) + (it.output > 0 ? ":" + std::to_string(it.output) : "");
  }
};

template <class Time>
double as_double(Time time) {
  return static_cast<double>(ticks_of(time));
}

template <class Time>
double seconds_per_tick([[maybe_unused]] double microseconds_per_tick) {
  if constexpr (requires { Time::period::den; }) {
    return static_cast<double>(Time::period::num) / static_cast<double>(Time::period::den);
  } else {
    return microseconds_per_tick > 0 && std::isfinite(microseconds_per_tick) ? microseconds_per_tick / 1e6 : 0;
  }
}

template <class Run>
activity activity_of(const Run& run, const value_use& value, bool on_chain) {
  return {as_double(run.ready),
          as_double(run.start),
          as_double(run.finish),
          value.bytes,
          value.node,
          value.output,
          on_chain};
}

inline std::vector<bool> chain_members(const std::vector<chain_step>& chain, bool transfers, std::size_t count) {
  std::vector<bool> members(count);
  for (const chain_step& step : chain) {
    if (step.is_transfer == transfers) members[step.index] = true;
  }
  return members;
}

template <class Node, class Device, class Time>
std::vector<lane> slot_lanes(const schedule<Node, Device, Time>& run, const std::vector<std::string>& devices) {
  const auto nodes = run.nodes.by_id();
  std::vector<std::size_t> used(devices.size(), 1);
  for (const node_run<Time>& it : nodes) {
    if (it.slot != no_id) used[it.device] = std::max(used[it.device], std::size_t{it.slot} + 1);
  }
  std::vector<lane> lanes;
  std::vector<std::size_t> first;
  for (std::size_t device = 0; device < devices.size(); ++device) {
    first.push_back(lanes.size());
    for (std::size_t slot = 0; slot < used[device]; ++slot) {
      lanes.push_back({devices[device] + (run.devices[device].slots > 1 ? " slot " + std::to_string(slot) : "")});
    }
  }
  const std::vector<bool> on_chain = chain_members(run.chain, false, nodes.size());
  for (node_id node = 0; node < nodes.size(); ++node) {
    const node_run<Time>& it = nodes[node];
    if (it.slot == no_id) continue;
    activity own = activity_of(it, {.node = node, .output = -1}, on_chain[node]);
    own.waited_for_limit = it.waited_for_limit;
    if (it.own_start > it.start) own.ready = own.start = as_double(it.own_start);
    lanes[first[it.device] + it.slot].activities.push_back(own);
  }
  return lanes;
}

/// Puts each activity in the first lane that is free, the longest first of those that start together.
inline void stack_in_lanes(std::vector<activity> activities, const std::string& name, std::vector<lane>& lanes) {
  std::ranges::sort(activities, {},
                    [](const activity& span) { return std::tuple(span.start, -span.finish, span.node); });
  heap<std::pair<double, std::size_t>> busy;
  heap<std::size_t> idle;
  for (const activity& span : activities) {
    while (!busy.empty() && busy.top().first <= span.start) idle.push(busy.pop().second);
    if (idle.empty()) {
      idle.push(lanes.size());
      lanes.push_back({name});
    }
    const std::size_t chosen = idle.pop();
    lanes[chosen].activities.push_back(span);
    busy.push({span.finish, chosen});
  }
}

template <class Node, class Device, class Time>
std::vector<lane> owner_lanes(const schedule<Node, Device, Time>& run, const std::vector<std::string>& devices) {
  const topology& graph = run.graph.records();
  if (!graph.has_bodies()) return {};
  const auto nodes = run.nodes.by_id();
  std::vector<std::vector<activity>> on_device(devices.size());
  for (node_id node = 0; node < nodes.size(); ++node) {
    if (!graph.is_owner(node) || nodes[node].dead) continue;
    activity whole = activity_of(nodes[node], {.node = node, .output = -1}, false);
    whole.waited_for_limit = nodes[node].waited_for_limit;
    on_device[nodes[node].device].push_back(whole);
  }
  std::vector<lane> lanes;
  for (std::size_t device = 0; device < devices.size(); ++device)
    stack_in_lanes(std::move(on_device[device]), devices[device], lanes);
  return lanes;
}

template <class Node, class Device, class Time>
std::vector<lane> channel_lanes(const schedule<Node, Device, Time>& run, const std::vector<std::string>& devices) {
  std::vector<lane> lanes;
  lanes.reserve(run.channels.size());
  for (const channel_use<Time>& it : run.channels)
    lanes.push_back({devices[it.from] + " \xE2\x86\x92 " + devices[it.to]});
  const std::vector<bool> on_chain = chain_members(run.chain, true, run.transfers.size());
  for (std::size_t at = 0; at < run.transfers.size(); ++at) {
    const transfer_run<Time>& it = run.transfers[at];
    lanes[it.channel].activities.push_back(activity_of(it, it.value, on_chain[at]));
  }
  std::vector<std::size_t> by_ends(lanes.size());
  std::iota(by_ends.begin(), by_ends.end(), 0);
  std::ranges::sort(by_ends, {}, [&](std::size_t at) { return std::pair(run.channels[at].from, run.channels[at].to); });
  std::vector<lane> ordered;
  ordered.reserve(lanes.size());
  for (const std::size_t at : by_ends) ordered.push_back(std::move(lanes[at]));
  return ordered;
}

/// The result refers to `run` and `name_of`.
template <class Node, class Device, class Time, class NameOf, class DeviceNameOf>
drawn_run timeline_of(const schedule<Node, Device, Time>& run, const NameOf& name_of,
                      const DeviceNameOf& device_name_of, double microseconds_per_tick) {
  std::vector<std::string> devices;
  devices.reserve(run.devices.size());
  for (const auto& use : run.devices)
    devices.push_back(titled("device", label_of(use.device, devices.size(), device_name_of)));
  drawn_run made{.slots = slot_lanes(run, devices),
                 .channels = channel_lanes(run, devices),
                 .owners = owner_lanes(run, devices),
                 .makespan = as_double(run.makespan),
                 .critical_path = as_double(run.critical_path_time),
                 .seconds_per_tick = seconds_per_tick<Time>(microseconds_per_tick)};
  made.node_name = [&run, &name_of](node_id node) {
    return display_name(run.graph, node, [&](const Node& it) { return label_of(it, run.graph.id_of(it), name_of); });
  };
  for (std::vector<lane>* lanes : {&made.slots, &made.channels}) {
    for (lane& it : *lanes) {
      it.sort();
      for (const activity& step : it.activities) {
        if (step.on_chain) made.chain.activities.push_back(step);
      }
    }
  }
  made.chain.sort();
  return made;
}

}  // namespace flowpass::detail
