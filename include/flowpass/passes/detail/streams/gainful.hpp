#pragma once

// With shares, nodes that run side by side slow each other, so a further stream may gain nothing. The nodes are put on
// fewer streams in the order in which they started, one device after another, and each device keeps the fewest that
// are within 1% of the fastest.

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/streams/search.hpp>
#include <flowpass/passes/detail/streams/shares.hpp>

namespace flowpass::detail {

constexpr slowed_run run_with_shares(const stream_problem& problem, lanes made) { return {problem, orders_of(made)}; }

constexpr std::vector<id> streams_in_use(const stream_problem& problem, const lanes& made) {
  std::vector<id> used = zeros(problem.devices);
  marks seen;
  for (const id node : made.launch) used[problem.device[node]] += seen.insert(made.stream[node]) ? 1 : 0;
  return used;
}

class stream_thinner {
 public:
  constexpr stream_thinner(const stream_problem& problem, lanes made, const search_effort& asked)
      : problem_(problem), best_(std::move(made)), asked_(asked) {
    for (id& count : allowed_) count = std::clamp<id>(count, 1, std::min(most_each, most_in_all / problem.devices + 1));
  }

  constexpr lanes run() && {
    best_.makespan = first_.makespan();
    const double steps_per_try = problem_.graph.weight() * problem_.devices;
    step_budget budget(std::max(wanted_steps, fewest_tries * steps_per_try), {.effort = std::max(asked_.effort, 1.0)});
    for (id device = 0; device < problem_.devices && (device == 0 || !budget.is_spent()); ++device) {
      const search_effort part = asked_.part(1.0 * device / problem_.devices, 1.0 / problem_.devices);
      budget.spend(steps_per_try * thin(device, part));
    }
    return std::move(best_);
  }

 private:
  static constexpr id most_each = 64;
  static constexpr id most_in_all = 1024;
  static constexpr double wanted_steps = 1e9;
  static constexpr double fewest_tries = 32;

  /// Every count up to 8, and then ever fewer.
  static constexpr id next_count(id count) { return count + std::max<id>(count / 4, 1); }

  [[nodiscard]] constexpr lanes timed(lanes made) const {
    made.makespan = run_with_shares(problem_, made).makespan();
    return made;
  }

  /// Returns how many schedules it tried.
  constexpr double thin(id device, const search_effort& asked) {
    const id used = streams_in_use(problem_, best_)[device];
    std::vector<id> allowed = allowed_;
    std::vector<std::pair<id, double>> makespans;
    for (id count = 1; count < used && count <= allowed_[device]; count = next_count(count)) {
      allowed[device] = count;
      makespans.emplace_back(count, timed(lanes_in_order(problem_, allowed, first_.started(), {.effort = 0})).makespan);
      fastest_ = std::min(fastest_, makespans.back().second);
    }
    for (const auto& [count, makespan] : makespans) {
      if (makespan > most_slowdown * fastest_) continue;
      allowed_[device] = count;
      best_ = timed(lanes_in_order(problem_, allowed_, first_.started(), asked));
      if (best_.makespan > most_slowdown * fastest_)
        best_ = timed(lanes_in_order(problem_, allowed_, first_.started(), {.effort = 0}));
      break;
    }
    return static_cast<double>(makespans.size());
  }

  const stream_problem& problem_;
  lanes best_;
  search_effort asked_;
  slowed_run first_ = run_with_shares(problem_, best_);
  double fastest_ = first_.makespan();
  std::vector<id> allowed_ = streams_in_use(problem_, best_);
};

/// The same lanes if there are no shares. Otherwise their makespan counts the slow-down.
constexpr lanes only_gainful(const stream_problem& problem, lanes made, const search_effort& asked) {
  if (!problem.has_shares()) return made;
  return stream_thinner(problem, std::move(made), asked).run();
}

}  // namespace flowpass::detail
