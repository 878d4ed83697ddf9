#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include <flowpass/analysis/detail/simulate/overwrites.hpp>
#include <flowpass/analysis/detail/simulate/question.hpp>

namespace flowpass::detail {

/// A finished simulation, and what can be read from it.
template <number Ticks>
struct simulation {
  const workload* work;
  const std::vector<id>* device;
  task_graph<Ticks> tasks;
  std::vector<Ticks> remaining = {};
  std::vector<task_run<Ticks>> runs = {};

  [[nodiscard]] constexpr numbered_schedule<Ticks> report(const std::vector<id>& slots) const {
    numbered_schedule<Ticks> made{.nodes = node_runs()};
    made.makespan = makespan_of(runs);
    made.chain = chain();
    made.critical_path_time = remaining.empty() ? Ticks{} : std::ranges::max(remaining);
    made.critical_path = critical_path();
    const std::vector<Ticks> busy = busy_times();
    for (id number = 0; number < tasks.devices; ++number) {
      made.devices.push_back({.device = number, .slots = slots[number], .busy = busy[number]});
    }
    for (id number = 0; number < tasks.channels.size(); ++number) {
      made.channels.push_back({tasks.channels[number].a, tasks.channels[number].b, busy[tasks.devices + number]});
    }
    for (const shipment& sent : tasks.shipments) {
      const task_run<Ticks>& run = runs[sent.task];
      const id channel = tasks.resource[sent.task] - tasks.devices;
      made.transfers.push_back({use_of(sent.value), channel, run.ready, run.start, run.finish});
      made.channels[channel].bytes = saturating_add(made.channels[channel].bytes, work->bytes[sent.value]);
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

  [[nodiscard]] constexpr std::vector<node_run<Ticks>> node_runs() const {
    std::vector<node_run<Ticks>> nodes;
    const id limit = first_bracket(*work->graph);
    nodes.reserve(limit);
    for (id node = 0; node < limit; ++node) {
      const task_run<Ticks>& run = runs[node];
      const id opening = opening_of(*work->graph, node);
      nodes.push_back({runs[opening].ready, runs[opening].start, run.finish, (*device)[node], run.slot,
                       work->dead_nodes[node], tasks.waited_for_limit[opening], opening == node ? Ticks{} : run.start});
    }
    return nodes;
  }

  [[nodiscard]] constexpr std::vector<Ticks> busy_times() const {
    std::vector<Ticks> busy(tasks.devices + tasks.channels.size(), 0);
    for (id task = 0; task < tasks.size(); ++task) {
      if (const id resource = tasks.resource[task]; resource < lead)
        busy[resource] = saturating_add(busy[resource], tasks.duration[task]);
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
      if (tasks.waited_for_limit[task]) step.cause = waited_for::limit;
      if (runs[task].cause == none) step.cause = waited_for::nothing;
      if (is_transfer || !is_bracket(*work->graph, task)) {
        steps.push_back(step);
      } else if (!steps.empty() && step.cause != waited_for::input) {
        steps.back().cause = step.cause;  // The next step waited for what the bracket did.
      }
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
    std::erase_if(path, [&](id node) { return is_bracket(*work->graph, node); });
    return path;
  }

  constexpr void add_memory(std::vector<device_use<id, Ticks>>& devices) const {
    const std::vector<residence<Ticks>> stays = residences_of(*work, *device, tasks, runs);
    const std::vector<memory_peak<Ticks>> peaks = peaks_of(*work, stays, tasks.devices);
    for (const residence<Ticks>& stay : stays) {
      device_use<id, Ticks>& use = devices[stay.device];
      if (stay.persistent) {
        use.persistent_bytes = saturating_add(use.persistent_bytes, work->bytes[stay.value]);
      } else if (stay.covers(peaks[stay.device].time, peaks[stay.device].within)) {
        use.at_peak.push_back(use_of(stay.value));
      }
    }
    for (id number = 0; number < tasks.devices; ++number) {
      devices[number].peak_bytes = peaks[number].bytes;
      devices[number].peak_time = peaks[number].time;
      std::sort(devices[number].at_peak.begin(), devices[number].at_peak.end(), [](value_use left, value_use right) {
        return std::tie(right.bytes, left.node, left.output) < std::tie(left.bytes, right.node, right.output);
      });
    }
  }
};

}  // namespace flowpass::detail
