#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include <flowpass/analysis/detail/simulate/overwrites.hpp>
#include <flowpass/analysis/simulate/schedule.hpp>

namespace flowpass::detail {

/// A finished simulation in numbers, and how to word it as a `schedule`.
template <class Time>
struct simulation {
  using ticks = ticks_t<Time>;

  const workload* work;
  const std::vector<id>* device;
  task_graph<ticks> tasks;
  std::vector<ticks> remaining = {};
  std::vector<task_run<ticks>> runs = {};

  template <class Node, class Device>
  [[nodiscard]] constexpr schedule<Node, Device, Time> report(const plan<Node>& source, const id_table<Device>& devices,
                                                              const std::vector<id>& slots) const {
    schedule<Node, Device, Time> made{.graph = source, .nodes = {source, node_runs()}};
    made.makespan = Time(makespan_of(runs));
    made.chain = chain();
    made.critical_path_time = Time(remaining.empty() ? ticks{} : *std::max_element(remaining.begin(), remaining.end()));
    made.critical_path = sequence_of(source, critical_path());
    const std::vector<ticks> busy = busy_times();
    for (id number = 0; number < devices.size(); ++number) {
      made.devices.push_back({.device = devices[number], .slots = slots[number], .busy = Time(busy[number])});
    }
    for (id number = 0; number < tasks.channels.size(); ++number) {
      made.channels.push_back({tasks.channels[number].a, tasks.channels[number].b, Time(busy[tasks.devices + number])});
    }
    for (const shipment& it : tasks.shipments) {
      const task_run<ticks>& run = runs[it.task];
      const id channel = tasks.resource[it.task] - tasks.devices;
      made.transfers.push_back({use_of(it.value), channel, Time(run.ready), Time(run.start), Time(run.finish)});
      made.channels[channel].bytes = saturating_add(made.channels[channel].bytes, work->bytes[it.value]);
      ++made.channels[channel].transfers;
    }
    add_memory(made.devices);
    return made;
  }

 private:
  [[nodiscard]] constexpr id node_count() const { return work->graph->node_count(); }

  [[nodiscard]] constexpr value_use use_of(id value) const {
    return {(*work)[value].maker, (*work)[value].output, work->bytes[value]};
  }

  [[nodiscard]] constexpr std::vector<node_run<Time>> node_runs() const {
    std::vector<node_run<Time>> nodes;
    nodes.reserve(node_count());
    for (id node = 0; node < node_count(); ++node) {
      const task_run<ticks>& it = runs[node];
      nodes.push_back(
          {Time(it.ready), Time(it.start), Time(it.finish), (*device)[node], it.slot, work->dead_nodes[node]});
    }
    return nodes;
  }

  [[nodiscard]] constexpr std::vector<ticks> busy_times() const {
    std::vector<ticks> busy(tasks.devices + tasks.channels.size(), 0);
    for (id task = 0; task < tasks.size(); ++task) {
      if (const id it = tasks.resource[task]; it < lead) busy[it] = saturating_add(busy[it], tasks.duration[task]);
    }
    return busy;
  }

  [[nodiscard]] constexpr std::vector<chain_step> chain() const {
    std::vector<chain_step> steps;
    for (id task = last_task(runs); task != none; task = runs[task].cause) {
      const bool is_transfer = task >= node_count();
      if (is_transfer ? tasks.resource[task] >= lead : !work->graph->live(task)) continue;
      chain_step step{.is_transfer = is_transfer, .index = task, .cause = waited_for::input};
      if (is_transfer) {
        step.index = static_cast<std::size_t>(std::ranges::lower_bound(tasks.shipments, task, {}, &shipment::task) -
                                              tasks.shipments.begin());
      }
      if (runs[task].ready < runs[task].start) step.cause = is_transfer ? waited_for::channel : waited_for::device;
      if (runs[task].cause == none) step.cause = waited_for::nothing;
      steps.push_back(step);
    }
    std::reverse(steps.begin(), steps.end());
    return steps;
  }

  [[nodiscard]] constexpr std::vector<id> critical_path() const {
    const auto longest_of = [&](const auto& candidates) {
      const auto found = std::ranges::max_element(candidates, {}, [&](id task) { return remaining[task]; });
      return found == candidates.end() ? none : *found;
    };
    std::vector<id> first;
    for (id task = 0; task < tasks.size(); ++task) {
      if (runs[task].cause == none || runs[task].ready == 0) first.push_back(task);
    }
    std::vector<id> path;
    for (id task = longest_of(first); task != none; task = longest_of(tasks.successors[task])) {
      if (task >= node_count() || work->units.first(task) != task) continue;
      if (work->units.last(task) == task) {
        path.push_back(task);
      } else {
        const std::span<const id> members = work->units.members[work->units.of[task]];
        path.insert(path.end(), members.begin(), members.end());
      }
    }
    return path;
  }

  template <class Device>
  constexpr void add_memory(std::vector<device_use<Device, Time>>& devices) const {
    const std::vector<residence<ticks>> stays = residences_of(*work, *device, tasks, runs);
    const std::vector<memory_peak<ticks>> peaks = peaks_of(*work, stays, tasks.devices);
    for (const residence<ticks>& stay : stays) {
      device_use<Device, Time>& use = devices[stay.device];
      if (stay.persistent) {
        use.persistent_bytes = saturating_add(use.persistent_bytes, work->bytes[stay.value]);
      } else if (stay.covers(peaks[stay.device].time)) {
        use.at_peak.push_back(use_of(stay.value));
      }
    }
    for (id number = 0; number < tasks.devices; ++number) {
      devices[number].peak_bytes = peaks[number].bytes;
      devices[number].peak_time = Time(peaks[number].time);
      std::sort(devices[number].at_peak.begin(), devices[number].at_peak.end(), [](value_use left, value_use right) {
        return std::tie(right.bytes, left.node, left.output) < std::tie(left.bytes, right.node, right.output);
      });
    }
  }
};

}  // namespace flowpass::detail
