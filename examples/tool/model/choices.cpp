#include "model/choices.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "model/results.hpp"
#include "system/failure.hpp"

namespace tool {
namespace {

constexpr int capacities_tried = 6;

std::uint64_t size_of(const planned_run& made) { return made.planned.offsets.size; }

/// The plan that `plan_memory` finds, with its run, or else the least capacity that it found.
struct fitted_run {
  std::optional<planned_run> made;
  std::uint64_t least = 0;
};

fitted_run fitted_and_run(const graph& source, const machine& given, const arena_rules& rules, double effort) {
  fitted_graph found = fitted(source, static_cast<std::size_t>(given.slots.value_or(1)), rules, effort);
  if (!found.planned) return {std::nullopt, found.least};
  schedule run = simulated_as_listed(found.planned->graph, given);
  return {planned_run{std::move(*found.planned), std::move(run)}, found.least};
}

/// `allocate` takes graphs that `plan_memory` does not, and tries harder when it is given the capacity.
void repack(planned_run& made, const machine& given, const arena_rules& rules, double effort) try {
  made = planned_and_run(made.planned.graph, given, rules, effort);
} catch (const failure&) {
  return;  // It stays too large, which the caller reports.
}

flowpass::tradeoff_point point_of(const planned_run& made, const graph& source) {
  const graph& result = made.planned.graph;
  const std::uint64_t streams = count_in(result.attributes.get(streams_key)).value_or(0);
  return {.bytes = size_of(made),
          .time = made.run.makespan,
          .has_streams = streams > made.run.devices.size(),
          .copies = result.nodes.size() - std::min(result.nodes.size(), source.nodes.size())};
}

}  // namespace

bool is_faster(const schedule& one, const schedule& other) { return one.makespan < other.makespan * (1 - 1e-9); }

planned_run* choices::best_within(std::optional<std::uint64_t> capacity) {
  planned_run* best = nullptr;
  for (planned_run* const made : {&small, &fast, fitted ? &*fitted : nullptr}) {
    if (made == nullptr || size_of(*made) > capacity.value_or(UINT64_MAX)) continue;
    if (best == nullptr || is_faster(made->run, best->run)) best = made;
  }
  return best;
}

choices with_fitted(choices plans, const graph& source, const machine& given, const arena_rules& rules, double effort) {
  if (plans.best_within(rules.capacity) == plans.best_within(std::nullopt)) return plans;
  std::uint64_t least = std::min(size_of(plans.small), size_of(plans.fast));
  try {
    fitted_run found = fitted_and_run(source, given, rules, effort);
    plans.fitted = std::move(found.made);
    least = std::min(least, found.least);
  } catch (const failure& why) {
    plans.notes = fmt::format("No streams or copies were planned for the capacity: {}\n", why.what());
  }
  if (plans.best_within(rules.capacity) == nullptr) repack(plans.small, given, rules, effort);
  if (plans.best_within(rules.capacity) == nullptr)
    throw failure("no plan was found that fits in {} bytes; the least capacity found is {}", rules.capacity.value_or(0),
                  least);
  return plans;
}

std::vector<flowpass::tradeoff_point> tradeoffs(const choices& plans, const graph& source, const machine& given,
                                                std::uint64_t alignment, double effort) {
  std::vector points{point_of(plans.small, source), point_of(plans.fast, source)};
  if (plans.fitted) points.push_back(point_of(*plans.fitted, source));
  const std::uint64_t least = fitted_and_run(source, given, {alignment, 0}, effort).least;
  const std::uint64_t most = size_of(plans.fast);
  const double ratio = static_cast<double>(most) / static_cast<double>(std::max<std::uint64_t>(least, 1));
  std::set<std::uint64_t> capacities{least};
  for (int step = 1; step < capacities_tried && least < most; ++step)
    capacities.insert(
        static_cast<std::uint64_t>(static_cast<double>(least) * std::pow(ratio, 1.0 * step / capacities_tried)));
  for (const std::uint64_t capacity : capacities) {
    if (const auto made = fitted_and_run(source, given, {alignment, capacity}, effort).made)
      points.push_back(point_of(*made, source));
  }
  return flowpass::best_tradeoffs(std::move(points));
}

}  // namespace tool
