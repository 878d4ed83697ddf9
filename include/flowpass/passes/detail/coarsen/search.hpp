#pragma once

// The search for tasks. Large tasks save overhead, but hold up what waits for their first members, and where the
// balance lies differs over the run. So tasks are grown during a mock run, which knows how busy the workers are at each
// moment. The style of growth is found by trial, with list scheduling as the judge. Annealing then moves nodes between
// the tasks of the best. Where there are few ways to form tasks, it tries them all instead.

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/coarsen/growth.hpp>
#include <flowpass/passes/detail/labelings.hpp>

namespace flowpass::detail {

/// A step is one judgement.
class task_search {
 public:
  constexpr task_search(const task_problem& problem, const search_effort& asked)
      : problem_(problem), budget_(usual_steps(problem), asked) {
    const double path = std::ranges::max(remaining_costs(problem.graph, first_ids(size_), problem.cost));
    bound = problem.overhead + std::max(path, problem.total / problem.all_workers);
    trial_ = first_ids(size_);
    accepts_trial(0);
    plain = shortest;
    trial_.assign(size_, 0);
    accepts_trial(0);
  }

  std::vector<id> best;
  double shortest = unlimited;
  double plain = 0;  ///< With one task for each node.
  double bound = 0;

  /// Tasks are grown once at any effort.
  constexpr void run() {
    grows_better({});
    try_equal_shares();
    if (shortest <= bound || try_every_way()) return;
    try_styles();
    const auto try_move = [&](double temperature, double /*done*/) {
      const double allowance = random_.allowance(temperature);
      move_a_piece();
      accepts_trial(allowance);
      return 1.0;
    };
    anneal(budget_, budget_.left(), {.first = first_temperature()}, [&] { return shortest > bound; }, try_move);
  }

 private:
  static constexpr double growth_steps = 3;  ///< What growing and judging count for.

  /// A small graph has little to try. A large one gets fewer too, so that the time grows more slowly than it does.
  static constexpr double usual_steps(const task_problem& problem) {
    constexpr double steps_for_each_node = 100;
    constexpr double many_nodes = 32;
    constexpr double visits = 4e7;  // Of nodes and edges, in all the steps.
    const double nodes = problem.graph.size();
    const double wanted = steps_for_each_node * nodes * std::min(nodes / many_nodes, 1.0);
    return std::max(std::min(visits / problem.graph.weight(), wanted), 4 * growth_steps);
  }

  /// A share of what one task more or less is worth. It is greater if there are the moves to cool down in.
  [[nodiscard]] constexpr double first_temperature() const {
    constexpr double least_tasks = 200;  // A task is taken to be worth no more than if this many ran in turn.
    constexpr double most_share = 0.5;
    constexpr double share_for_each_sweep = 0.002;
    const double worth = std::min(problem_.overhead / problem_.all_workers, shortest / least_tasks);
    return worth * std::min(most_share, share_for_each_sweep * budget_.left() / size_);
  }

  constexpr bool grows_better(const growth_style& style) {
    trial_ = task_grower(problem_, style).run();
    budget_.spend(growth_steps);
    return accepts_trial(0);
  }

  /// One task for each worker, cut from the order of the steps. That is best for like nodes that wait for nothing, and
  /// growth finds it only by luck.
  constexpr void try_equal_shares() {
    if (problem_.total == 0) return;
    trial_.clear();
    double before = 0;
    for (const double cost : problem_.cost) {
      const double middle = (before + (cost / 2)) / problem_.total;
      trial_.push_back(std::min(static_cast<id>(middle * problem_.all_workers), problem_.all_workers - 1));
      before += cost;
    }
    keep_if_best(judge_(trial_, shortest));
  }

  /// The first half of the styles are drawn afresh, and the rest lie near the best.
  constexpr void try_styles() {
    constexpr double most_styles = 100;  // At the usual effort.
    constexpr double styles_for_each_node = 4;
    constexpr double least_share = 1.0 / 20;  // Of the steps, at a great effort.
    const double styles = std::min(most_styles, styles_for_each_node * size_);
    const double steps = std::max(std::min(budget_.total(), styles * growth_steps), budget_.total() * least_share);
    growth_style good;
    for (bool is_first = true; budget_.used() < steps && shortest > bound; is_first = false) {
      growth_style next{.way = 0, .size = 0.25};
      if (!is_first) next = varied(good, budget_.used() < steps / 2);
      if (grows_better(next)) good = next;
    }
  }

  constexpr growth_style varied(growth_style style, bool afresh) {
    constexpr double nudge_width = 0.4;
    for (double* setting : {&style.way, &style.size, &style.portion, &style.left_for_others, &style.chain_preference,
                            &style.path_overhead, &style.tolerated_delay}) {
      const double nudge = nudge_width * (random_.fraction() - 0.5);
      const double nudged = std::clamp(*setting + (nudge * random_.fraction()), 0.0, 1.0);
      *setting = afresh || random_.one_in(8) ? random_.fraction() : nudged;
    }
    return style;
  }

  /// False if they are too many.
  constexpr bool try_every_way() {
    constexpr double ways_for_each_step = 4;  // The judge dismisses most without scheduling them.
    const labelings all(size_, size_, true);
    if (!all.are_at_most(ways_for_each_step * budget_.total())) return false;
    all.each([&](const std::vector<id>& task) {
      trial_ = task;
      keep_if_best(judge_(trial_, shortest));
      budget_.spend(1 / ways_for_each_step);
      return shortest > bound;
    });
    return true;
  }

  constexpr void keep_if_best(const task_score& score) {
    if (score.makespan >= shortest && !best.empty()) return;
    shortest = score.makespan;
    best = trial_;
  }

  /// True if the search goes on from the tasks of the trial.
  constexpr bool accepts_trial(double allowance) {
    const task_score score = judge_(trial_, unlimited);
    keep_if_best(score);
    if (!current_.empty() && (score.smooth == unlimited || score.smooth > score_ + allowance)) return false;
    score_ = score.smooth;
    std::swap(current_, trial_);
    return true;
  }

  /// Moves a node into a new task, with all in its old one that lies one `way` from it. Returns the old task.
  constexpr id split_off(id node, direction way) {
    const id new_task = size_;
    const id old_task = std::exchange(trial_[node], new_task);
    piece_.assign(1, node);
    nearby_.clear();
    for (std::size_t at = 0; at < piece_.size(); ++at) {
      for (const id next : problem_.graph.toward(way)[piece_[at]]) {
        if (trial_[next] == old_task) {
          trial_[next] = new_task;
          piece_.push_back(next);
        }
        if (trial_[next] != new_task) nearby_.push_back(next);
      }
    }
    return old_task;
  }

  /// Makes a trial in which a piece of a task stands alone, or joins another. Sometimes the rest follows.
  constexpr void move_a_piece() {
    trial_ = current_;
    const direction way = random_.one_in(2) ? direction::forward : direction::backward;
    const id old_task = split_off(random_.below(size_), way);
    const id draw = random_.below(8);
    const bool stands_alone = draw == 0;
    const bool goes_anywhere = draw == 1;
    const bool joins_a_sibling = draw >= 6;
    if (stands_alone) return;
    id host = nearby_.empty() || goes_anywhere ? random_.below(size_) : random_.pick(nearby_);
    const auto siblings = problem_.graph.toward(opposite(way))[host];
    if (joins_a_sibling && !siblings.empty()) host = random_.pick(siblings);
    const id new_task = trial_[host];
    for (const id node : piece_) trial_[node] = new_task;
    if (random_.one_in(4)) std::replace(trial_.begin(), trial_.end(), old_task, new_task);
  }

  const task_problem& problem_;
  id size_ = problem_.graph.size();
  step_budget budget_;
  random_source random_;
  task_judge judge_{problem_};
  std::vector<id> current_;  ///< The task of each node, in what the search goes on from.
  double score_ = unlimited;
  std::vector<id> trial_;
  std::vector<id> piece_;
  std::vector<id> nearby_;  ///< The nodes in other tasks that the piece leads to.
};

}  // namespace flowpass::detail
