#pragma once

#include <algorithm>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/analysis/list_schedule.hpp>
#include <flowpass/core/search.hpp>

namespace flowpass::detail {

/// A graph that is to be made into tasks. Its nodes are steps.
struct task_problem {
  dag graph;
  id workers = 1;  ///< On each device.
  double overhead = 0;
  std::vector<double> cost = {};
  std::vector<id> kind = {};    ///< Only nodes of one kind may share a task.
  std::vector<id> device = {};  ///< Empty if there is one.
  std::vector<id> listed = {};  ///< The steps in the order of their nodes' ids.
  id all_workers = 1;
  double total = 0;
};

struct task_score {
  double makespan = unlimited;
  double smooth = unlimited;  ///< Also rewards fewer tasks and a shorter path, which may not yet shorten the makespan.
};

/// List schedules the tasks, longest remaining path first.
class task_judge {
 public:
  constexpr explicit task_judge(const task_problem& problem) : problem_(problem) {}

  /// Numbers the tasks anew, by their first nodes. A cycle, or a task of several kinds, takes for ever. So do tasks
  /// that plainly cannot end before `to_beat`.
  constexpr task_score operator()(std::vector<id>& task, double to_beat) {
    if (!number(task)) return {};
    const double overheads = problem_.overhead * static_cast<double>(cost_.size()) / problem_.all_workers;
    const double busy = overheads + (problem_.total / problem_.all_workers);
    if (busy >= to_beat || std::ranges::max(cost_) >= to_beat) return {};
    members_.assign(count_of(cost_), [&](auto emit) {
      for (id node = 0; node < task.size(); ++node) emit(task[node], node);
    });
    list_successors(task);
    const std::vector<id> order = kahn_order(successors_);
    if (order.size() < cost_.size()) return {};
    const std::vector<double> remaining = longest_paths(cost_, order, direction::backward, [&](id at, auto paths) {
      for (const id next : successors_[at]) paths.offer(at, cost_[at] + paths[next]);
    });
    const double path = std::ranges::max(remaining);
    if (path >= to_beat) return {};
    runs_.run(successors_, cost_, remaining, problem_.workers, pool_);
    const double makespan = runs_.made.makespan;
    return {makespan, makespan + (overhead_weight * overheads) + (path_weight * path)};
  }

 private:
  static constexpr double overhead_weight = 0.3;
  static constexpr double path_weight = 0.1;

  constexpr bool number(std::vector<id>& task) {
    number_.assign(task.size() + 1, none);
    cost_.clear();
    kind_.clear();
    pool_.clear();
    for (const id node : problem_.listed) {
      id& numbered = number_[task[node]];
      if (numbered == none) {
        numbered = count_of(cost_);
        cost_.push_back(problem_.overhead);
        kind_.push_back(problem_.kind[node]);
        if (!problem_.device.empty()) pool_.push_back(problem_.device[node]);
      }
      if (kind_[numbered] != problem_.kind[node]) return false;
      task[node] = numbered;
      cost_[numbered] += problem_.cost[node];
    }
    return true;
  }

  constexpr void list_successors(const std::vector<id>& task) {
    number_.assign(cost_.size(), none);
    successors_.first.assign(1, 0);
    successors_.items.clear();
    for (id at = 0; at < cost_.size(); ++at) {
      number_[at] = at;
      for (const id node : members_[at]) {
        for (const id next : problem_.graph.after[node]) {
          if (std::exchange(number_[task[next]], at) != at) successors_.items.push_back(task[next]);
        }
      }
      successors_.first.push_back(count_of(successors_.items));
    }
  }

  const task_problem& problem_;
  std::vector<id> number_;
  std::vector<double> cost_;
  std::vector<id> kind_;
  std::vector<id> pool_;
  adjacency members_;
  adjacency successors_;
  worker_runs runs_;
};

}  // namespace flowpass::detail
