#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/event_loop.hpp>
#include <flowpass/analysis/detail/simulate/task_graph.hpp>
#include <flowpass/analysis/simulate/schedule.hpp>

namespace flowpass::detail {

template <number Ticks>
struct task_run {
  Ticks ready = 0;
  Ticks start = 0;
  Ticks finish = 0;
  id slot = none;
  id cause = none;  ///< The task whose end let it start: its last input, or the one before it in its slot.
};

/// Which ready task a device takes: the most urgent, or if there is no `urgency` the one that the policy names.
struct task_choice {
  flowpass::policy policy = flowpass::policy::first_ready;
  std::vector<std::int64_t> urgency = {};

  /// For a task that becomes ready `now`. The least key goes first.
  [[nodiscard]] constexpr std::int64_t key_of(id task, number auto now) const {
    if (!urgency.empty()) return ~urgency[task];
    if (policy == flowpass::policy::listed) return 0;
    return policy == flowpass::policy::last_ready ? ~order_key(now) : order_key(now);
  }
};

/// Devices and channels, as the `Machine` of an `event_loop`. A channel takes its tasks as they come.
template <number Ticks>
struct simulated_machine {
  using ticks = Ticks;
  using key = std::int64_t;
  using idle_slots = heap<id>;
  using end_list = heap<std::pair<Ticks, id>>;

  /// So that no choice depends on the order of the ends.
  static constexpr bool sees_ends_together = true;

  const task_graph<Ticks>& tasks;
  const std::vector<id>& slots;
  const task_choice& choice;
  std::vector<task_run<Ticks>> runs = std::vector<task_run<Ticks>>(tasks.size(), task_run<Ticks>{});
  key arrivals = 0;

  [[nodiscard]] constexpr id resource_count() const { return tasks.devices + tasks.channels.size(); }
  [[nodiscard]] constexpr id slots_of(id resource) const { return resource < tasks.devices ? slots[resource] : 1; }
  [[nodiscard]] constexpr id resource_of(id task) const {
    return tasks.resource[task] == lead ? none : tasks.resource[task];
  }
  [[nodiscard]] constexpr id slot_of(id task) const { return runs[task].slot; }

  constexpr bool note_ready(id task, Ticks now, id after) {
    if (tasks.resource[task] == lead) return false;
    runs[task].cause = after;
    runs[task].ready = now;
    return true;
  }

  constexpr key key_of(id task, Ticks now) {
    return tasks.resource[task] >= tasks.devices ? arrivals++ : choice.key_of(task, now);
  }

  constexpr void start(id task, id slot, Ticks now, id freed_by, end_list& ends) {
    runs[task].slot = slot;
    if (runs[task].ready != now) runs[task].cause = freed_by;
    begin(task, now, ends);
    auto pair = std::lower_bound(tasks.leads.begin(), tasks.leads.end(), std::pair(task, id{0}));
    for (; pair != tasks.leads.end() && pair->first == task; ++pair) {
      runs[pair->second].cause = task;
      begin(pair->second, now, ends);
    }
  }

  constexpr void begin(id task, Ticks now, end_list& ends) {
    runs[task].start = now;
    runs[task].finish = saturating_add(now, tasks.duration[task]);
    ends.push({runs[task].finish, task});
  }
};

/// Requires that the `successors` form no cycle, and that each device has a slot.
template <number Ticks>
constexpr std::vector<task_run<Ticks>> run_tasks(const task_graph<Ticks>& tasks, const adjacency& successors,
                                                 const std::vector<id>& slots, const task_choice& choice) {
  simulated_machine<Ticks> machine{tasks, slots, choice};
  event_loop<simulated_machine<Ticks>>().run(successors, machine);
  return std::move(machine.runs);
}

/// The task that finishes last, or `none`.
template <number Ticks>
constexpr id last_task(const std::vector<task_run<Ticks>>& runs) {
  id last = none;
  for (id task = 0; task < runs.size(); ++task) {
    if (last == none || runs[task].finish > runs[last].finish) last = task;
  }
  return last;
}

template <number Ticks>
constexpr Ticks makespan_of(const std::vector<task_run<Ticks>>& runs) {
  return runs.empty() ? Ticks{} : runs[last_task(runs)].finish;
}

}  // namespace flowpass::detail
