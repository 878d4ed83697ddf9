#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/task_runs.hpp>
#include <flowpass/analysis/detail/slowest_arms.hpp>
#include <flowpass/core/result.hpp>
#include <flowpass/passes/detail/place/fitting.hpp>
#include <flowpass/passes/detail/place/question.hpp>
#include <flowpass/passes/detail/place/search.hpp>

namespace flowpass::detail {

/// The result of the search, or if memory is short any placement that fits.
constexpr result<std::vector<id>, id> searched_placement(const placing& job, const std::vector<id>& start,
                                                         const std::vector<double>& held, const placement_judge* judge,
                                                         const search_effort& asked) {
  const bool has_choice = job.choices > 1 && job.size() > 0;
  place_search search(job, judge, asked);
  if (!start.empty()) search.offer(start);
  const bool is_done = !has_choice || search.try_first_placements();
  if (search.best.empty()) {
    const group_fitter fitter(job);
    std::vector<double> room = job.room;
    room.resize(job.devices, unlimited);
    const auto any = fitter.fit(room);
    if (!any) return fitter.fault_of(held);
    if (is_done) return std::vector<id>(*any);
    search.offer(*any);
  }
  if (!is_done) search.move_pieces();
  return std::move(search.best);
}

/// A placement by node id, with the times that the simulator gives it.
template <number Ticks>
constexpr timed_placement<Ticks> simulated(const placing& job, const std::vector<Ticks>& costs,
                                           transfer_clock<Ticks>& clock, std::vector<id> device) {
  std::vector<Ticks> times(device.size(), 0);
  for (id step = 0; step < job.size(); ++step) {
    const id node = job.listed.node[step];
    const id kind = job.loads_per_node == 1 ? 0 : device[node];
    times[node] = costs[(std::size_t{step} * job.loads_per_node) + kind];
  }
  std::vector<id> runs_on = device;
  if (needs_dependencies(*job.work->graph)) keep_views_with_storage(*job.work, runs_on);
  std::optional<workload> with_arms;
  if (job.work->graph->has_bodies()) take_slowest_arms(with_arms.emplace(*job.work), times);
  const workload& work = with_arms ? *with_arms : *job.work;
  task_graph<Ticks> tasks = task_builder(work, runs_on, clock).build(times, job.devices);
  const std::vector<task_run<Ticks>> runs =  // Only a plan to follow can lock a run up.
      *run_shared(work, tasks, tasks.successors, std::vector<id>(job.devices, 1), {}, *job.shared);
  for (id node = 0; node < device.size(); ++node) times[node] = runs[node].start;
  return {std::move(device), std::move(times), makespan_of(runs)};
}

/// The best, by the simulator, of the start, the search's result, and each single device that could beat those.
template <number Ticks>
constexpr timed_placement<Ticks> best_simulated(const placing& job, const std::vector<Ticks>& costs,
                                                transfer_clock<Ticks>& clock, const std::vector<id>& start,
                                                const std::vector<id>& found) {
  timed_placement<Ticks> best;
  const auto consider = [&](const std::vector<id>& by_step, bool wins_ties) {
    std::vector<id> device = job.by_id(by_step);
    if (device == best.device) return;
    timed_placement<Ticks> timed = simulated(job, costs, clock, std::move(device));
    const bool is_better = wins_ties ? timed.makespan <= best.makespan : timed.makespan < best.makespan;
    if (is_better || best.device.empty()) best = std::move(timed);
  };
  if (!start.empty()) consider(start, false);
  consider(found, false);
  for (id device = job.has_like_devices() ? 1 : job.choices; device-- > 0;) {
    if (busy_with_all(job, device) > static_cast<double>(best.makespan) * (1 + rounding_slack)) continue;
    const std::vector<id> single = all_on(job, device);
    if (first_misplaced(job, single) == none) consider(single, start.empty());
  }
  return best;
}

/// HEFT's own placement and times, unless it runs out of memory.
template <number Ticks>
constexpr std::optional<timed_placement<Ticks>> heft_placement(const placing& job) {
  std::optional<candidate> made = list_scheduler(job, job.group, {}).run();
  if (!made) return {};
  return timed_placement<Ticks>{job.by_id(made->device), saturating_cast<Ticks>(job.by_id(made->start)),
                                saturating_cast<Ticks>(made->makespan)};
}

}  // namespace flowpass::detail
