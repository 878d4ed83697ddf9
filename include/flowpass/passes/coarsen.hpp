#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/run_counts.hpp>
#include <flowpass/core/detail/wide_ticks.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/cluster/clustering.hpp>
#include <flowpass/passes/detail/coarsen/question.hpp>

namespace flowpass {

/// What `coarsen` may also be told.
template <class DeviceOf = unset, class Trips = unset, class Taken = unset>
struct coarsen_options {
  DeviceOf device_of = {};  ///< A task lies on one device, and each device has its own workers.
  double effort = 1;
  progress_function progress = nullptr;
  Trips trips = {};  ///< Of a `repeat`, as for `simulate`.
  Taken taken = {};  ///< As for `simulate`.
};

/// Each cluster is a task, and so is each node that is in none. Times are in ticks of the costs' and overhead's common
/// time.
template <handle Node>
struct coarsening : clustering<Node> {
  std::size_t task_count = 0;
  double makespan = 0;
  double plain_makespan = 0;  ///< With one task for each node.
  double lower_bound = 0;     ///< One overhead, and the longest path or an equal share of the costs.
};

/// Merges nodes, joined by an edge or not, into tasks for a runtime in which each task costs an `overhead` to start and
/// runs on one of `workers`. It makes the makespan least under `list_schedule`, longest remaining path first, and is
/// never slower than one task for each node.
///
/// The tasks form no cycle, and the members of each are live together, as those of a `cluster` are. An owner is one
/// node with the cost of all that it runs. The errors are `has_loop`, `has_delay`, `bad_cost`, `bad_arm`,
/// `bad_overhead`, `overflow`, and `no_devices` if `workers` is 0. It takes linear memory, a `transitive_reduction`,
/// and O(edges + nodes log nodes) for each step, of which a large graph gets few.
template <graph Graph, time_value Overhead, time_map<node_t<Graph>> CostOf,
          optional_device_map<node_t<Graph>> DeviceOf = unset, handle Node = node_t<Graph>,
          optional_count_map<Node> Trips = unset, optional_taken_map<Node> Taken = unset>
constexpr result<coarsening<Node>, Node> coarsen(const Graph& input, std::size_t workers, Overhead overhead,
                                                 const CostOf& cost_of,
                                                 const coarsen_options<DeviceOf, Trips, Taken>& options = {}) {
  using Time = detail::common_time_t<answer_t<CostOf, Node>, Overhead>;
  const auto source = detail::open(input, options.device_of);
  if (!source) return source.error();
  if (workers == 0) return error<Node>{.what = fault::no_devices};
  if (!detail::is_valid_cost<Time>(overhead)) return error<Node>{.what = fault::bad_overhead};
  const auto costs = detail::ticks_by_node<Time>(*source, cost_of);
  if (!costs) return costs.error();
  std::vector<std::uint64_t> turns;
  if (source->records().has_bodies()) {
    detail::run_counts runs(*source);
    if (const auto found = detail::count_turns_into(*source, options, runs)) return source->named(*found);
    turns = std::move(runs.turns);
  }
  const sites devices(*source, options.device_of);
  const detail::coarsen_question question{
      .workers = workers,
      .overhead = detail::saturating_cast<double>(detail::ticks_of(static_cast<Time>(overhead))),
      .costs = detail::saturating_cast<double>(*costs),
      .turns = std::move(turns),
      .devices = &devices,
      .effort = {options.effort, options.progress}};
  const auto found = detail::find_tasks(*source, question);
  if (!found) return source->named(found.error());
  return coarsening<Node>{detail::list_clusters(*source, found->leader), found->count, found->makespan,
                          found->plain_makespan, found->lower_bound};
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/coarsen/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
