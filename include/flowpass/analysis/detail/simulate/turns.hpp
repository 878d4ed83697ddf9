#pragma once

// A run that follows a plan: each node also waits for the one before it on its stream, and for its waits.

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/task_runs.hpp>

namespace flowpass::detail {

/// For each device, how many nodes its streams can run at once. A node with no stream may always run.
template <number Ticks>
constexpr std::vector<id> streams_on_devices(const numbered_run& plan, const task_graph<Ticks>& tasks) {
  std::vector<id> counts = zeros(tasks.devices);
  outlet_table seen;
  for (const id node : plan.order) {
    const id device = tasks.resource[node];
    if (device == none || plan.stream.empty()) continue;
    const id known = seen.size();
    if (plan.stream[node] == none || seen.intern(plan.stream[node], 0, device) == known) ++counts[device];
  }
  for (id& count : counts) count = std::max<id>(count, 1);
  return counts;
}

/// Calls `visit(earlier, later)` for the nodes that follow each other on a stream, or without streams on a device, and
/// for each wait.
constexpr void each_turn(const numbered_run& plan, const std::vector<id>& device, id nodes, const auto& visit) {
  const std::vector<id>& stream = plan.stream.empty() ? device : plan.stream;
  std::vector<id> last(nodes, none);
  for (const id node : plan.order) {
    const id previous = stream[node] == none ? none : std::exchange(last[stream[node]], node);
    if (previous != none) visit(previous, node);
    if (plan.stream.empty()) continue;
    for (const id awaited : plan.waits[node]) visit(awaited, node);
  }
}

/// The successors of the tasks, with those that the plan adds. A send keeps its turn until its bytes are out, since
/// they may then be used again.
template <number Ticks>
constexpr adjacency with_turns(const workload& work, const std::vector<id>& device, const task_graph<Ticks>& tasks) {
  std::vector<id> ending = first_ids(work.graph->node_count());
  for (const shipment& sent : tasks.shipments) {
    if (sent.recv != none) ending[work.send_of(sent.recv)] = sent.task;
  }
  return group(tasks.size(), [&](auto emit) {
    for (id task = 0; task < tasks.size(); ++task) {
      for (const id next : tasks.successors[task]) emit(task, next);
    }
    const auto holds_back = [&](id earlier, id later) {
      if (work.units.first(earlier) == work.units.first(later)) return;
      emit(work.units.first(earlier), work.units.first(later));
      if (ending[earlier] != earlier) emit(ending[earlier], work.units.first(later));
    };
    each_turn(work.followed, device, work.graph->node_count(), holds_back);
  });
}

/// Makes each task ready when its inputs are, so that the rest of its wait shows as one for its device.
template <number Ticks>
constexpr void find_ready_times(const task_graph<Ticks>& tasks, std::vector<task_run<Ticks>>& runs) {
  for (task_run<Ticks>& run : runs) run.ready = 0;
  for (id task = 0; task < tasks.size(); ++task) {
    for (const id next : tasks.successors[task]) runs[next].ready = std::max(runs[next].ready, runs[task].finish);
  }
}

/// A cluster ran as the task of its first member. This shares its time out among the members.
template <number Ticks>
constexpr void spread_clusters(const run_units& units, const task_graph<Ticks>& tasks,
                               std::vector<task_run<Ticks>>& runs) {
  for (task_run<Ticks>& run : runs) run.cause = units.last(run.cause);
  for (id unit = 0; unit < units.size(); ++unit) {
    const std::span<const id> members = units.members[unit];
    const task_run<Ticks> whole = runs[members.front()];
    for (std::size_t at = 1; at < members.size(); ++at) {
      task_run<Ticks>& before = runs[members[at - 1]];
      before.finish = std::min(saturating_add(before.start, tasks.own_duration[members[at - 1]]), whole.finish);
      runs[members[at]] = {before.finish, before.finish, whole.finish, whole.slot, members[at - 1]};
    }
  }
}

}  // namespace flowpass::detail
