#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <flowpass/analysis/detail/simulate/workload.hpp>

namespace flowpass::detail {

/// Asks which way branches go, and how often loops go round.
template <class Node, class Options>
constexpr std::optional<problem> ask_runs(const plan<Node>& source, const Options& options, workload& work) {
  if constexpr (given<decltype(options.branch)>) {
    work.take_branches([&](id node) {
      if (!work.graph->does_users_work(node)) return -1;
      const std::optional<bool> taken = std::invoke(options.branch, source.handle_of(node));
      return taken.has_value() ? static_cast<int>(*taken) : -1;
    });
  }
  if constexpr (given<decltype(options.trips)>) {
    id bad = none;
    work.set_trips([&](id frame) {
      const auto count = std::invoke(options.trips, source.handle_of(work.frames.frames[frame].enter));
      if (count < decltype(count){}) bad = work.frames.frames[frame].enter;
      return static_cast<std::uint64_t>(count);
    });
    if (bad != none) return problem{.what = fault::bad_cost, .nodes = {bad}};
  }
  return {};
}

/// Turns each node's cost into that of all its runs. It fills in `work` only if the graph has branches or loops.
template <class Node, class Options, number Ticks>
constexpr std::optional<problem> charge_runs(const plan<Node>& source, const Options& options,
                                             std::vector<Ticks>& costs, std::optional<workload>& work) {
  if (!source.records().may_have(role::switch_) && !source.records().may_have(role::enter)) return {};
  if (auto found = ask_runs(source, options, work.emplace(source))) return found;
  for (id node = 0; node < costs.size(); ++node) costs[node] = saturating_times(costs[node], work->runs_of(node));
  return {};
}

}  // namespace flowpass::detail
