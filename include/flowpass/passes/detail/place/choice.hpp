#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/event_loop.hpp>
#include <flowpass/core/result.hpp>
#include <flowpass/passes/detail/place/fitting.hpp>
#include <flowpass/passes/detail/place/search.hpp>

namespace flowpass::detail {

/// A placement and its times, by node id and in the user's own ticks.
template <number Ticks>
struct timed_placement {
  std::vector<id> device = {};
  std::vector<Ticks> start = {};
  Ticks makespan = 0;
};

/// Stops at the greatest number.
template <number Ticks>
constexpr Ticks as_ticks(double time) {
  constexpr Ticks most = std::numeric_limits<Ticks>::max();
  return time < static_cast<double>(most) ? static_cast<Ticks>(time) : most;
}

/// The result of the search, or if memory is short any placement that fits.
constexpr result<std::vector<id>, id> searched_placement(const placing& job, const std::vector<id>& start,
                                                         const std::vector<double>& held, double bound,
                                                         const search_effort& asked) {
  const bool has_choice = job.choices > 1 && job.size() > 0;
  place_search search(job, bound, asked);
  if (!start.empty()) search.offer(start);
  if (has_choice) search.try_list_schedules();
  if (search.best.empty()) {
    const group_fitter fitter(job);
    const auto any = fitter.fit(job.room.empty() ? std::vector<double>(job.devices, unlimited) : job.room);
    if (!any) return fitter.fault_of(held);
    has_choice ? search.offer(*any) : void(search.best = *any);
  }
  if (has_choice) search.anneal();
  return std::move(search.best);
}

/// A placement by node id, with the times that the simulator gives it.
template <number Ticks, class Clock>
constexpr timed_placement<Ticks> simulated(const placing& job, const std::vector<Ticks>& costs, Clock& clock,
                                           std::vector<id> device) {
  std::vector<Ticks> times(device.size(), 0);
  for (std::size_t step = 0; const id node : job.listed.node)
    times[node] = costs[(step++ * job.loads_per_node) + (job.loads_per_node == 1 ? 0 : device[node])];
  std::vector<id> runs_on = device;
  if (needs_dependencies(*job.work->graph)) keep_views_with_storage(*job.work, runs_on);
  const task_graph<Ticks> tasks = task_builder(*job.work, runs_on, clock).build(times, job.devices);
  const std::vector<task_run<Ticks>> runs = run_by_readiness(tasks, std::vector<id>(job.devices, 1));
  for (id node = 0; node < device.size(); ++node) times[node] = runs[node].start;
  return {std::move(device), std::move(times), makespan_of(runs)};
}

/// The best, by the simulator, of the start, the search's result, and each single device that could beat those.
template <number Ticks, class Clock>
constexpr timed_placement<Ticks> best_simulated(const placing& job, const std::vector<Ticks>& costs, Clock& clock,
                                                const std::vector<id>& start, const std::vector<id>& found) {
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
  const bool are_alike = job.loads_per_node == 1 && job.barred.empty() && job.room.empty() &&
                         std::ranges::all_of(job.pin, [](id pin) { return pin == none; });
  for (id device = are_alike ? 1 : job.choices; device-- > 0;) {
    if (busy_with_all(job, device) > static_cast<double>(best.makespan) * (1 + 1e-9)) continue;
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
  timed_placement<Ticks> timed{job.by_id(made->device), {}, as_ticks<Ticks>(made->makespan)};
  for (const double start : job.by_id(made->start)) timed.start.push_back(as_ticks<Ticks>(start));
  return timed;
}

}  // namespace flowpass::detail
