#include "model/times.hpp"

#include <algorithm>
#include <cmath>

#include <flowpass/analysis/times.hpp>

#include "json/values.hpp"
#include "model/answers.hpp"
#include "model/passes.hpp"
#include "model/traits.hpp"

namespace tool {
namespace {

template <class Time>
Time as(const number& amount) {
  return std::visit([](auto it) { return static_cast<Time>(it); }, amount);
}

/// Nothing if the makespan does not fit in a `Time`.
template <class Time>
std::optional<timing> times_as(const graph& source, const plan& checked, const std::vector<number>& costs,
                               const deadline& sinks) {
  const auto cost = [&](node_index index) { return as<Time>(costs[index]); };
  const flowpass::savings_options runs{
      .branch = field_of(source, &node::taken), .trips = trips_in(source), .taken = taken_in(source)};
  const auto estimate = [&](auto required) {
    const flowpass::times_options options{
        .deadline = required, .branch = runs.branch, .trips = runs.trips, .taken = runs.taken};
    return flowpass::estimate_times(checked, cost, options);
  };
  const auto outcome = [&] {
    if (sinks.is_own) return estimate(flowpass::own_finish{});
    if (!sinks.time) return estimate(flowpass::unset{});
    return estimate([time = as<Time>(*sinks.time)](node_index /*sink*/) { return time; });
  }();
  if (!outcome && outcome.error().what == flowpass::fault::overflow) return {};
  const auto found = value_of(outcome, source);
  const auto saved = value_of(flowpass::savings(checked, cost, runs), source);
  timing times{.makespan = found.makespan, .critical_path = found.critical_path.handles, .nodes = {}};
  for (std::size_t at = 0; const auto& it : found.nodes.by_id())
    times.nodes.push_back({it.start, it.finish, it.required, it.slack, saved.by_id()[at++]});
  return times;
}

}  // namespace

timing times_of(const graph& source, const deadline& sinks) {
  const plan checked = validated(source);
  std::vector<number> costs;
  costs.reserve(source.nodes.size());
  for (const bool has_costs = source.has_costs(); const node& it : source.nodes)
    costs.push_back(cost_of(it, has_costs));
  const auto is_whole = [](const number& it) { return std::holds_alternative<std::int64_t>(it); };
  const bool is_exact =
      std::ranges::all_of(costs, is_whole) && is_whole(sinks.time.value_or(0)) &&
      std::ranges::all_of(source.edges, [](const edge& it) { return it.delay() == std::floor(it.delay()); });
  std::optional<timing> times;
  if (is_exact) times = times_as<std::int64_t>(source, checked, costs, sinks);
  if (!times) times = times_as<double>(source, checked, costs, sinks);
  if (!times) throw failure("the costs add up to more than a double can hold");
  return *std::move(times);
}

number cost_of(const node& it, bool has_costs) {
  const bool computes = it.role == flowpass::role::ordinary || it.role == flowpass::role::opaque;
  if (it.cost().is_null()) return std::int64_t{computes && !has_costs ? 1 : 0};
  if (it.cost().is_number()) return number_in(it.cost().text());
  for (const auto& [name, cost] : json::members_of(it.cost())) {
    if (!it.device().is_null() && name.text() == it.device().text() && !cost.is_null()) return number_in(cost.text());
  }
  if (it.device().is_null())
    throw failure("node {} has a cost for each device, but no device; run place first", shown(it.id));
  throw failure("node {} has no cost for its device, {}", shown(it.id), shown(it.device()));
}

}  // namespace tool
