#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/cluster_kinds.hpp>
#include <flowpass/passes/detail/coarsen/question.hpp>
#include <flowpass/passes/detail/coarsen/search.hpp>

namespace flowpass::detail {

/// Adds to each owner's cost that of its dearest body, since one worker runs them both.
constexpr std::vector<double> costs_with_contents(const basic_plan& source, const coarsen_question& question) {
  const topology& graph = source.records();
  std::vector<double> costs = question.costs;
  if (!graph.has_bodies()) return costs;
  std::vector<double> of_body(graph.bodies.list.size(), 0);
  for (const id node : source.order()) {
    double dearest = 0;
    for (const body_id body : graph.bodies.of_owner(node))
      dearest = std::max(dearest, of_body[body] * static_cast<double>(question.turns[body]));
    costs[node] += dearest;
    if (graph.body_of(node) != none) of_body[graph.body_of(node)] += costs[node];
  }
  return costs;
}

/// Program order, without the nodes in bodies.
constexpr steps outer_steps(const basic_plan& source) {
  steps all(source);
  if (!source.records().has_bodies()) return all;
  std::erase_if(all.node, [&](id node) { return source.records().body_of(node) != none; });
  return {source, std::move(all.node)};
}

constexpr dag outer_precedence(const basic_plan& source, const steps& listed) {
  const topology& graph = source.records();
  if (!graph.has_bodies()) return listed.precedence(source);
  return {without_implied(group(listed.size(), [&](auto emit) {
    for (const id node : listed.node) {
      for (const id next : source.successors()[node]) emit(listed.of[node], listed.of[graph.outermost(next)]);
    }
  }))};
}

/// A node that may share no task is of a kind of its own.
constexpr task_problem task_problem_of(const basic_plan& source, const steps& listed,
                                       const coarsen_question& question) {
  const sites& where = *question.devices;
  flags all(source.id_limit());
  for (const id node : source.order()) all.set(node);
  const std::vector<id> kinds = cluster_kinds(source, frames_of(source), all, where);
  const auto workers = static_cast<id>(std::min<std::size_t>(question.workers, listed.size()));
  task_problem problem{outer_precedence(source, listed), workers, question.overhead};
  const std::vector<double> costs = costs_with_contents(source, question);
  std::size_t devices = 1;
  for (const id node : listed.node) {
    problem.kind.push_back(kinds[node] == none ? none - node : kinds[node]);
    problem.cost.push_back(costs[node]);
    problem.total += costs[node];
    if (!where.has_several_devices()) continue;
    problem.device.push_back(where.device(node));
    devices = std::max<std::size_t>(devices, where.device(node) + 1);
  }
  problem.all_workers = static_cast<id>(std::min<std::size_t>(devices * problem.workers, listed.size()));
  problem.listed = listed.of;
  std::erase(problem.listed, none);
  return problem;
}

/// For each node, one member of its task, or `none` if it is alone.
constexpr std::vector<id> shared_tasks(const steps& listed, const std::vector<id>& task) {
  std::vector<id> first(task.size(), none);
  std::vector<id> unit(listed.of.size(), none);
  for (id step = 0; step < task.size(); ++step) {
    id& leader = first[task[step]];
    if (leader != none) unit[listed.node[step]] = unit[leader] = leader;
    if (leader == none) leader = listed.node[step];
  }
  return unit;
}

FLOWPASS_ENTRY result<found_tasks, id> find_tasks(const basic_plan& source, const coarsen_question& question) {
  if (const auto found = find_loop(source.records())) return *found;
  if (const auto found = find_delay(source.records())) return *found;
  const steps listed = outer_steps(source);
  if (listed.size() == 0) return found_tasks{listed.of};
  const task_problem job = task_problem_of(source, listed, question);
  if (!(job.total + (job.overhead * listed.size()) < greatest_total)) return problem{.what = fault::overflow};
  task_search search(job, question.effort);
  search.run();
  return found_tasks{.leader = shared_tasks(listed, search.best),
                     .count = std::size_t{std::ranges::max(search.best)} + 1,
                     .makespan = search.shortest,
                     .plain_makespan = search.plain,
                     .lower_bound = std::min(search.bound, search.shortest)};
}

}  // namespace flowpass::detail
