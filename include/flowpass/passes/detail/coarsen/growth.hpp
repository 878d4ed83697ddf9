#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/coarsen/tasks.hpp>

namespace flowpass::detail {

/// How tasks are grown. Each is from 0 to 1.
struct growth_style {
  double way = 1;                 ///< Below a half, it works from the end of the graph.
  double size = 0.5;              ///< From the mean cost of a node to a worker's whole share.
  double portion = 0.3;           ///< How much of the time that is left one task may take.
  double left_for_others = 0.5;   ///< How much of the ready work is left for workers that are busy.
  double chain_preference = 0.5;  ///< How much a node that waits only for this task is preferred to a ready one.
  double path_overhead = 0.5;     ///< How much of an overhead counts for each node on a path.
  double tolerated_delay = 0.5;   ///< For how many overheads a task may hold up an urgent node.
};

/// Grows tasks during a mock run. A free worker takes_unrelated the most urgent ready node, and then more that are
/// ready or wait only for this task. So the tasks can form no cycle.
class task_grower {
 public:
  constexpr task_grower(const task_problem& problem, const growth_style& style)
      : problem_(problem), style_(style), way_(style.way < 0.5 ? direction::backward : direction::forward) {
    const double mean = problem.total / problem.graph.size();
    cap_ = mean * rough_power(std::max(2.0, 1.0 * problem.graph.size() / problem.all_workers), style.size);
    chain_bonus_ = cap_ * (rough_power(30, style.chain_preference) - 1) / 10;  // Up to about three full tasks.
    std::vector<double> padded = problem.cost;
    for (double& cost : padded) cost += style.path_overhead * style.path_overhead * problem.overhead;
    std::vector<id> order = first_ids(problem.graph.size());
    if (way_ == direction::backward) std::reverse(order.begin(), order.end());
    remaining_ = longest_paths(padded, order, direction::backward, [&](id node, auto paths) {
      for (const id next : onward_[node]) paths.offer(node, padded[node] + paths[next]);
    });
  }

  constexpr std::vector<id> run() && {
    for (id node = 0; node < task_.size(); ++node) {
      waits_[node] = count_of(problem_.graph.toward(opposite(way_))[node]);
      if (waits_[node] == 0) offer(node);
    }
    while (!ready_.empty() || !running_.empty()) {
      while (!ready_.empty() && busy_ < problem_.all_workers) grow_task();
      for (now_ = running_.top().first; !running_.empty() && running_.top().first == now_;)
        finish(running_.pop().second);
    }
    return std::move(task_);
  }

 private:
  using entry = std::pair<double, id>;

  /// Of equally urgent nodes, that which comes first on the way goes first. It also turns a key back into its node.
  [[nodiscard]] constexpr id tie_key(id node) const { return way_ == direction::forward ? node : ~node; }

  constexpr void offer(id node) {
    ready_.push({-remaining_[node], tie_key(node)});
    ready_cost_ += problem_.cost[node];
  }

  constexpr void finish(id task) {
    --busy_;
    for (const id node : members_[task]) {
      for (const id next : onward_[node]) {
        if (--waits_[next] == 0 && task_[next] == none) offer(next);
      }
    }
  }

  /// Returns the longest path from a node that now waits for this task and for another.
  constexpr double absorb(id node, id task) {
    task_[node] = task;
    members_.items.push_back(node);
    cost_left_ -= problem_.cost[node];
    double urgent = 0;
    for (const id next : onward_[node]) {
      if (std::exchange(claimant_[next], task) != task) claimed_[next] = 0;
      if (++claimed_[next] == waits_[next] && problem_.kind[next] == problem_.kind[node]) {
        chained_.push({-remaining_[next], tie_key(next)});
      } else {
        urgent = std::max(urgent, remaining_[next]);
      }
    }
    return urgent;
  }

  constexpr void grow_task() {
    const id task = members_.size();
    const double overhead = problem_.overhead;
    const double horizon = std::max(cost_left_ / problem_.all_workers, -ready_.top().first);
    const double portion = 0.15 + (1.35 * style_.portion);  // Up to half as much again as the time that is left.
    const double most = std::min(cap_, std::max(portion * horizon, overhead));
    const double share =
        std::max(ready_cost_ / (problem_.all_workers - ((1 - style_.left_for_others) * busy_)), overhead / 2);
    const id first = tie_key(ready_.pop().second);
    chained_.clear();
    double urgent = absorb(first, task);
    double size = problem_.cost[first];
    double taken = size;  // Of the nodes that any worker could have had.
    while (size < most) {
      const id unrelated = ready_.empty() ? none : tie_key(ready_.top().second);
      const bool may_take = unrelated != none && problem_.kind[unrelated] == problem_.kind[first] &&
                            taken + (problem_.cost[unrelated] / 2) <= share;
      if (!may_take && chained_.empty()) break;
      const bool takes_unrelated =
          may_take && (chained_.empty() || ready_.top().first < chained_.top().first - chain_bonus_);
      const id node = takes_unrelated ? unrelated : tie_key(chained_.top().second);
      if (size + problem_.cost[node] + urgent > horizon + (tolerated_overheads_ * overhead)) break;
      (takes_unrelated ? ready_ : chained_).pop();
      taken += takes_unrelated ? problem_.cost[node] : 0;
      size += problem_.cost[node];
      urgent = std::max(urgent, absorb(node, task));
    }
    ready_cost_ -= taken;
    members_.first.push_back(count_of(members_.items));
    running_.push({now_ + overhead + size, task});
    ++busy_;
  }

  const task_problem& problem_;
  growth_style style_;
  direction way_;
  const adjacency& onward_ = problem_.graph.toward(way_);
  double cap_ = 0;
  double chain_bonus_ = 0;
  double tolerated_overheads_ = rough_power(40, style_.tolerated_delay) / 4;  ///< From 1/4 to 10.
  std::vector<double> remaining_;
  std::vector<id> task_ = std::vector<id>(problem_.graph.size(), none);
  std::vector<id> waits_ = task_;
  std::vector<id> claimant_ = task_;  ///< The last task to take one of a node's inputs...
  std::vector<id> claimed_ = task_;   ///< ...and how many it took.
  adjacency members_{.first = std::vector<id>(1, 0), .items = {}};
  heap<entry> ready_;
  heap<entry> chained_;  ///< The nodes that wait only for the task that is growing.
  heap<std::pair<double, id>> running_;
  id busy_ = 0;
  double now_ = 0;
  double cost_left_ = problem_.total;  ///< The cost of the nodes that are in no task...
  double ready_cost_ = 0;              ///< ...and of those of them that are ready.
};

}  // namespace flowpass::detail
