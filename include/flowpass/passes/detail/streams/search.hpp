#pragma once

// Streams with few waits between them.
//
// With no limit, each edge of the reduced graph either keeps its ends on one stream or needs a wait, so a largest
// matching leaves the fewest waits. With a limit, list scheduling sets the makespan to keep to. It is then repeated
// with each new wait counted as a delay, which makes nodes queue behind their inputs. The right delay depends on the
// graph, so several are tried, and the fewest waits win.

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/list_schedule.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/passes/detail/streams/chains.hpp>
#include <flowpass/passes/detail/streams/matching.hpp>
#include <flowpass/passes/detail/streams/patient.hpp>

namespace flowpass::detail {

/// A schedule may take this many times as long as another, if it has fewer waits or streams.
inline constexpr double most_slowdown = 1.01;

/// For a part of a job that takes its own usual steps.
constexpr search_effort within(const search_effort& asked, double before, double share) {
  return {asked.effort, asked.progress, asked.from + (before * asked.span), share * asked.span};
}

constexpr void note_remaining(stream_problem& problem) {
  problem.remaining = remaining_costs(problem.graph, first_ids(problem.graph.size()), problem.cost);
}

constexpr void wait_for_inputs(const dag& graph, lanes& made) {
  made.waits.reserve(graph.after.items.size());
  for (id node = 0; node < graph.size(); ++node) {
    for (const id next : graph.after[node]) {
      if (made.stream[node] != made.stream[next]) made.waits.emplace_back(node, next);
    }
  }
}

/// Each matched edge keeps its ends on one stream. Every other edge of the reduction needs a wait, and no fewer do.
constexpr lanes unlimited_lanes(const stream_problem& problem, std::vector<id> order) {
  const dag& graph = problem.graph;
  const adjacency local = group(graph.size(), [&](auto emit) {
    for (id node = 0; node < graph.size(); ++node) {
      for (const id next : graph.after[node]) {
        if (problem.device[node] == problem.device[next]) emit(node, next);
      }
    }
  });
  std::vector<id> stream = chain_streams(graph, problem.device, edge_matching(local).run()).run(order);
  lanes made{.launch = std::move(order), .stream = std::move(stream)};
  wait_for_inputs(graph, made);
  return made;
}

/// A small graph has few schedules, and a large one takes long for each, so both get fewer tries.
constexpr double usual_stream_steps(id nodes, double steps_per_try) {
  constexpr double fewest_tries = 3;
  constexpr double most_tries = 24;
  constexpr double wanted_steps = 1e7;
  const double tries = std::clamp<double>(nodes, fewest_tries, most_tries);
  return std::clamp(wanted_steps, fewest_tries * steps_per_try, tries * steps_per_try);
}

/// Of `best` and several patient schedules that take no longer than `longest`, that with the fewest waits.
constexpr lanes with_fewest_waits(const stream_problem& problem, const std::vector<id>& allowed,
                                  std::span<const id> order, lanes best, double longest, const search_effort& asked) {
  double mean = 0;
  for (const double cost : problem.cost) mean += cost / problem.graph.size();
  constexpr std::array first_tries{0.3, 0.03, 1.01, 1e-9, 0.1, 0.6, 2.01, 4.01, 0.01};  // In mean costs.
  constexpr double lowest_power = -7;  // Later tries are random powers of two.
  constexpr double power_range = 11;
  const double run =
      problem.graph.weight() + (0.25 * problem.graph.size() * std::ranges::max(allowed) * problem.devices);
  step_budget budget(usual_stream_steps(problem.graph.size(), run), asked);
  random_source random;
  patient_scheduler scheduler(problem, allowed);
  for (std::size_t at = 0; !budget.is_spent() && !best.waits.empty(); ++at, budget.spend(run)) {
    const double patience =
        at < first_tries.size() ? first_tries.at(at) : rough_exp2((power_range * random.fraction()) + lowest_power);
    const lanes& next = scheduler.run(patience * (mean > 0 ? mean : 1), order);
    if (next.makespan <= longest && next.waits.size() < best.waits.size()) best = next;
  }
  return best;
}

/// Takes at most 1% longer than list scheduling.
constexpr lanes limited_lanes(const stream_problem& problem, id each, const search_effort& asked) {
  worker_schedule plain = list_schedule(problem.graph.after, problem.cost, problem.remaining, each, problem.device);
  lanes first{.launch = std::move(plain.started), .stream = std::move(plain.worker), .makespan = plain.makespan};
  wait_for_inputs(problem.graph, first);
  const std::vector<id> allowed(problem.devices, each);
  return with_fewest_waits(problem, allowed, {}, std::move(first), most_slowdown * plain.makespan, asked);
}

/// Launches the nodes in `order`. To save waits it takes up to 1% longer, but not so as to pass `longest`.
constexpr lanes lanes_in_order(const stream_problem& problem, const std::vector<id>& allowed, std::span<const id> order,
                               const search_effort& asked, double longest = unlimited) {
  lanes first = patient_scheduler(problem, allowed).run(0, order);
  longest = std::min(longest, most_slowdown * first.makespan);
  return with_fewest_waits(problem, allowed, order, std::move(first), longest, asked);
}

/// With `each` streams on each device, or with `none` as many as are of use. `order` is topological, or empty if the
/// numbers of the nodes are.
constexpr lanes best_lanes(const stream_problem& problem, id each, const std::vector<id>& order,
                           const search_effort& asked) {
  if (each != none) return limited_lanes(problem, each, asked);
  if (order.empty()) return unlimited_lanes(problem, first_ids(problem.graph.size()));
  return unlimited_lanes(problem, order);
}

/// What streams and waits enforce. The streams are numbered anew, as they are first used.
constexpr adjacency orders_of(lanes& made) {
  std::vector<id> number(made.stream.empty() ? 0 : std::ranges::max(made.stream) + 1, none);
  std::vector<id> last;
  for (const id node : made.launch) {
    id& stream = number[made.stream[node]];
    if (stream == none) {
      stream = count_of(last);
      last.push_back(node);
    } else {
      made.waits.emplace_back(std::exchange(last[stream], node), node);
    }
    made.stream[node] = stream;
  }
  return group(count_of(made.launch), [&](auto emit) {
    for (const auto& [earlier, later] : made.waits) emit(earlier, later);
  });
}

}  // namespace flowpass::detail
