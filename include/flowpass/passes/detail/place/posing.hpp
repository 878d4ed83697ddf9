#pragma once

// Fills in a `placing` from the user's answers.

#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/slowest_arms.hpp>
#include <flowpass/passes/detail/place/fitting.hpp>
#include <flowpass/passes/detail/place/groups.hpp>
#include <flowpass/passes/detail/place/question.hpp>

namespace flowpass::detail {

/// Which nodes share a device. Each takes in those before it.
enum class ties : std::uint8_t {
  required,     ///< Those that do in every legal placement: the user's groups, and storage with its writers.
  inseparable,  ///< The ends of an edge that `partition` would not cut as it stands.
  readers,      ///< Written storage and its readers. They could take copies, but those cost a wait.
};

/// Fills in the groups, their pins and what they hold.
constexpr std::optional<problem> form_groups(placing& job, ties kept, device_groups groups, const sites& told,
                                             const std::vector<double>& held) {
  const workload& work = *job.work;
  if (auto found = groups.join_as_told(*work.graph, told)) return found;
  if (auto found = groups.join_writers(*work.graph, work.state)) return found;
  if (kept != ties::required)
    groups.join_inseparable(*work.source, work.state, work.frames,
                            kept == ties::readers ? work.state.written_origins() : flags());
  for (const id node : job.listed.node) job.group.push_back(groups.group_of(node));
  job.pin.assign(renumber(job.group, job.size()), none);
  job.held.assign(job.pin.size(), 0);
  for (id step = 0; const id node : job.listed.node) {
    job.pin[job.group[step]] = groups.pins()[groups.group_of(node)];
    job.held[job.group[step]] += held[node];
    ++step;
  }
  return {};
}

/// A view also keeps its storage off the devices that it cannot use, since it will run there.
constexpr std::optional<problem> bar_devices(placing& job, const placed_callback<bool>& not_on) {
  std::vector<id> culprit(job.pin.size(), none);
  for (id node = 0; node < job.size(); ++node) {
    if (!job.work->graph->does_users_work(node)) continue;
    for (id device = 0; device < job.devices; ++device) {
      if (!not_on(node, device)) continue;
      if (job.barred.empty()) job.barred.assign(job.pin.size() * job.devices, 0);
      for (const id kept_off : {node, host_of(*job.work, node)}) {
        const id group = job.group[job.listed.of[kept_off]];
        job.barred[(std::size_t{group} * job.devices) + device] = 1;
        culprit[group] = node;
      }
    }
  }
  return find_homeless(job, culprit);
}

/// Leaves a load only to the slowest body of each `one_of`, which may depend on the kind of device.
template <number Ticks>
constexpr void unload_idle_arms(placing& job, const std::vector<Ticks>& costs) {
  std::vector<Ticks> by_step(job.size(), 0);
  for (id kind = 0; kind < job.loads_per_node; ++kind) {
    const auto place_of = [&](id step) { return (std::size_t{step} * job.loads_per_node) + kind; };
    for (id step = 0; step < job.size(); ++step) by_step[step] = costs[place_of(step)];
    run_counts runs = static_cast<const run_counts&>(*job.work);
    take_slowest_arms(runs, job.by_id(by_step));
    for (id step = 0; step < job.size(); ++step) {
      if (runs.dead_nodes[job.listed.node[step]]) job.loads[place_of(step)] = 0;
    }
  }
}

/// The cost of one run of each node on each kind of device. It also fills in the loads. A node is not asked about a
/// device that it cannot use.
template <number Ticks>
constexpr result<std::vector<Ticks>, id> list_costs(placing& job, const placed_callback<Ticks>& cost_of) {
  std::vector<Ticks> costs(std::size_t{job.size()} * job.loads_per_node, 0);
  job.loads.assign(costs.size(), 0);
  const bool may_be_barred = job.loads_per_node > 1 && !job.barred.empty();
  for (std::size_t at = 0; at < costs.size(); ++at) {
    const auto step = static_cast<id>(at / job.loads_per_node);
    const auto device = static_cast<id>(at % job.loads_per_node);
    const id node = job.listed.node[step];
    if (may_be_barred && !job.allows(job.group[step], device)) continue;
    if (!job.work->graph->does_users_work(node)) continue;
    costs[at] = cost_of(node, device);
    if (costs[at] < 0) return problem{.what = fault::bad_cost, .nodes = {node}};
    job.loads[at] = static_cast<double>(costs[at]) * static_cast<double>(job.work->runs_of(node));
  }
  if (job.work->graph->has_bodies()) unload_idle_arms(job, costs);
  return costs;
}

}  // namespace flowpass::detail
