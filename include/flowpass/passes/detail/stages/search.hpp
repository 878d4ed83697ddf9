#pragma once

// The search for stages. Any staging is some topological order, cut into runs, and one order can be cut in the best way
// by dynamic programming. So it cuts many orders, most of them depth first, since those keep few values alive at a
// time. Annealing then moves single units, which reaches orders near the best one. A few units are staged exactly
// instead.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/stages/annealer.hpp>
#include <flowpass/passes/detail/stages/exact.hpp>
#include <flowpass/passes/detail/stages/fewest_bytes.hpp>

namespace flowpass::detail {

/// A step is about one look at a unit or a net.
class stage_search {
 public:
  constexpr stage_search(const stage_problem& problem, const search_effort& asked)
      : problem_(problem), asked_(asked), budget_(usual_steps(), asked) {}

  /// No staging has a lesser greatest load.
  [[nodiscard]] constexpr double bound() const { return bound_; }

  /// If nothing fits the memory, the result is what needs the least.
  constexpr staged run() {
    try_orders(0, first_orders);
    if (best_.stage.empty()) {
      staged leanest = least_memory();
      if (std::ranges::max(leanest.held) > problem_.memory_limit) return leanest;
      best_ = std::move(leanest);
    }
    if (!is_worth_trying() || solves_exactly()) return best_;
    try_orders(first_orders, static_cast<int>(std::clamp(usual_orders * asked_.effort, 0.0, most_orders)));
    if (!stage_annealer::is_affordable(problem_)) return best_;
    const double steps = budget_.left() / annealings;
    for (int round = 0; round < annealings && is_worth_trying(); ++round)
      best_ = stage_annealer(problem_, best_, random_).run(budget_, steps, goal_);
    return best_;
  }

  /// Where transfers are free: as many stages as there can be, within `tolerance` of the best, with the fewest bytes.
  constexpr staged thinned(double tolerance) {
    const double limit = (best_.greatest * (1 + std::max(tolerance, 0.0))) + (sum_error * total_cost_);
    std::optional<thin_cut> thinnest = thinnest_within(limit, false);
    if (!thinnest) thinnest = thinnest_within(limit, true);
    if (!thinnest) return best_;
    return {problem_, std::move(thinnest->stage)};
  }

 private:
  static constexpr int first_orders = 3;  ///< These are tried at any effort.
  static constexpr double usual_orders = 128;
  static constexpr double most_orders = 1e9;
  static constexpr int annealings = 4;
  static constexpr double order_steps = 30;   ///< What making an order counts for, for each unit and edge.
  static constexpr double sum_error = 1e-12;  ///< How far two sums of the same costs may differ, as a share.

  /// With few units there are few moves, so each unit also needs fewer steps.
  [[nodiscard]] constexpr double usual_steps() const {
    constexpr double steps_for_each_item = 2e4;  // For each stage.
    constexpr double many_units = 64;
    constexpr double most_steps = 2e8;
    const double items = problem_.guide.weight() + static_cast<double>(problem_.units_of_net.items.size());
    const double share = std::min(problem_.size() / many_units, 1.0);
    return std::min(steps_for_each_item * share * items * problem_.count, most_steps);
  }

  /// Loads that are sums of whole numbers are whole, so they cannot meet a bound that is not.
  [[nodiscard]] constexpr double reachable_bound() const {
    const auto whole_part = [](double amount) {
      return amount < 0x1p53 ? static_cast<double>(static_cast<std::int64_t>(amount)) : amount;
    };
    const auto is_whole = [&](double amount) { return whole_part(amount) == amount; };
    const bool has_whole_loads =
        std::ranges::all_of(problem_.cost, is_whole) && std::ranges::all_of(problem_.nets, is_whole, &stage_net::time);
    return has_whole_loads && !is_whole(bound_) ? whole_part(bound_) + 1 : bound_;
  }

  [[nodiscard]] constexpr bool is_worth_trying() const { return best_.greatest > goal_; }

  constexpr bool solves_exactly() {
    if (problem_.size() > exact_stager::most_units) return false;
    step_budget budget(usual_steps() / 2, {asked_.effort});
    return exact_stager(problem_, best_).run(budget);
  }

  /// Program order, then depth first from either end, at first as listed and later at random. Two rounds in sixteen
  /// start their walks anywhere.
  constexpr std::vector<id> order_of(int round, random_source& random) const {
    if (round == 0) return program_order(problem_.guide.after);
    std::vector<id> preference = first_ids(problem_.size());
    if (round >= first_orders) random.shuffle(preference);
    const direction way = round % 2 == 1 ? direction::forward : direction::backward;
    const bool from_ends = round % 16 < 14;
    return depth_first_order(problem_.guide, preference, way, from_ends);
  }

  /// Half of the later rounds keep the stages of the best, and shuffle only within them.
  static constexpr bool refines_the_best(int round) { return round >= 8 && round % 4 > 1; }

  constexpr std::optional<thin_cut> thinnest_within(double limit, bool may_idle) {
    std::optional<thin_cut> thinnest;
    for (int round = 0; round < 2 * first_orders; ++round) {
      std::vector<id> order = order_of(round % first_orders, random_);
      if (round >= first_orders) sort_by_stage(order, best_);
      std::optional<thin_cut> next = thinnest_cut(unit_row(problem_, order), problem_.count, limit, may_idle);
      if (next && (!thinnest || next->bytes < thinnest->bytes)) thinnest = std::move(next);
    }
    return thinnest;
  }

  /// It stays topological, as far as the edges that bind are concerned.
  constexpr void sort_by_stage(std::vector<id>& order, const staged& by) const {
    adjacency units_of_stage = group(problem_.count, [&](auto emit) {
      for (const id unit : order) emit(by.stage[unit], unit);
    });
    order = std::move(units_of_stage.items);
  }

  constexpr void try_orders(int first, int end) {
    for (int round = first; round < end && is_worth_trying(); ++round) {
      if (round >= first_orders && budget_.used() > budget_.total() / 2) return;
      std::vector<id> order = order_of(round, random_);
      if (refines_the_best(round)) sort_by_stage(order, best_);
      budget_.spend(order_steps * problem_.guide.weight());
      cut(unit_row(problem_, order));
    }
  }

  /// Takes the row's best cuts, by bisection, if they are no worse than the best so far.
  constexpr void cut(const unit_row& row) {
    constexpr int most_tries = 40;
    constexpr double just_below = 1 - 1e-6;
    double too_low = bound_;
    double limit = best_.greatest * (1 + sum_error);
    for (int tries = 0; tries < most_tries; ++tries) {
      if (std::optional<std::vector<id>> stage = row.cut_within(limit, problem_.memory_limit, budget_)) {
        best_ = staged(problem_, std::move(*stage));
      } else if (tries == 0) {
        return;
      } else {
        too_low = limit;
      }
      if (too_low >= best_.greatest * just_below) return;
      // Most rows that are as good as the best are no better.
      limit = tries == 0 ? best_.greatest * just_below : too_low + ((best_.greatest - too_low) / 2);
    }
  }

  /// It does not depend on the limit, so a limit that it names does fit.
  [[nodiscard]] constexpr staged least_memory() const {
    constexpr int most_rounds = 256;
    step_budget budget(usual_steps() / 2, {asked_.effort});
    random_source random;
    staged best(problem_, std::vector<id>(problem_.size(), 0));
    for (int round = 0; round < first_orders || (round < most_rounds && !budget.is_spent()); ++round) {
      std::vector<id> order = order_of(round, random);
      if (refines_the_best(round)) sort_by_stage(order, best);
      budget.spend(order_steps * problem_.guide.weight());
      const unit_row row(problem_, order);
      for (double too_low = -1, limit = std::ranges::max(best.held) - 1; limit > too_low;) {
        std::optional<std::vector<id>> stage = row.cut_within(unlimited, limit, budget);
        if (stage) best = staged(problem_, std::move(*stage));
        if (!stage) too_low = limit;
        const std::int64_t middle = static_cast<std::int64_t>(too_low + std::ranges::max(best.held) + 2) / 2;
        limit = static_cast<double>(middle - 1);
      }
    }
    return best;
  }

  const stage_problem& problem_;
  search_effort asked_;
  step_budget budget_;
  random_source random_;
  double total_cost_ = problem_.total_cost();
  double bound_ = std::max(total_cost_ / problem_.count, std::ranges::max(problem_.cost));
  double goal_ = reachable_bound() * (1 + rounding_slack);  ///< The search ends when it gets here.
  staged best_;
};

}  // namespace flowpass::detail
