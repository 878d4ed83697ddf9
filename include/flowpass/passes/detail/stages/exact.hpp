#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <flowpass/core/search.hpp>
#include <flowpass/passes/detail/stages/units.hpp>

namespace flowpass::detail {

/// Branch and bound: it gives the units their stages in a topological order, in every way. Loads and memory only grow
/// as units are added, so it turns back as soon as they cannot beat the best.
class exact_stager {
 public:
  /// With more units it hardly ever ends.
  static constexpr id most_units = 24;

  constexpr exact_stager(const stage_problem& problem, staged& best) : problem_(problem), best_(best) {}

  /// Improves the best. True if it has ended within the budget, so that nothing is better.
  constexpr bool run(step_budget& budget) && {
    for (id depth = 0; !budget.is_spent();) {
      const id unit = order_[depth];
      budget.spend(steps_for_each_item * static_cast<double>(problem_.count + problem_.nets_of_unit[unit].size()));
      const id stage = stage_[unit] == none ? earliest_stage(unit) : take_out(unit) + 1;
      if (stage == problem_.count) {
        if (depth-- == 0) return true;
        continue;
      }
      put(depth, stage);
      if (!may_win(depth + 1)) continue;
      if (depth + 1 < problem_.size()) {
        ++depth;
      } else {
        best_ = staged(problem_, stage_);
      }
    }
    return false;
  }

 private:
  /// What looking at a stage or a net counts for.
  static constexpr double steps_for_each_item = 4;

  struct stage_totals {
    double load = 0;
    double held = 0;
  };

  /// Of a stage, when the first `placed` units have theirs.
  constexpr stage_totals& totals(id placed, id stage) {
    return totals_[(std::size_t{placed} * problem_.count) + stage];
  }
  constexpr id& inside(id net, id stage) { return inside_[(std::size_t{net} * problem_.count) + stage]; }

  [[nodiscard]] constexpr id earliest_stage(id unit) const {
    id earliest = 0;
    for (const id earlier : problem_.graph.before[unit]) earliest = std::max(earliest, stage_[earlier]);
    return earliest;
  }

  constexpr void put(id depth, id stage) {
    const id unit = order_[depth];
    stage_[unit] = stage;
    for (id each = 0; each < problem_.count; ++each) totals(depth + 1, each) = totals(depth, each);
    stage_totals& own = totals(depth + 1, stage);
    own.load += problem_.cost[unit];
    own.held += problem_.held[unit];
    cost_left_[depth + 1] = cost_left_[depth] - problem_.cost[unit];
    for (const id net : problem_.nets_of_unit[unit]) {
      if (inside(net, stage)++ > 0) continue;
      own.held += problem_.nets[net].held;
      const id spanned = ++stages_spanned_[net];
      if (spanned == 1) first_stage_[net] = stage;
      if (spanned == 2) totals(depth + 1, first_stage_[net]).load += problem_.nets[net].time;
      if (spanned >= 2) own.load += problem_.nets[net].time;
    }
  }

  /// Returns the stage that the unit was in.
  constexpr id take_out(id unit) {
    const id stage = std::exchange(stage_[unit], none);
    for (const id net : problem_.nets_of_unit[unit]) {
      if (--inside(net, stage) == 0) --stages_spanned_[net];
    }
    return stage;
  }

  /// Each stage must stay below the best, also with an equal share of the costs that are left.
  constexpr bool may_win(id placed) {
    const double limit = best_.greatest * (1 - rounding_slack);
    double all_loads = cost_left_[placed];
    for (id stage = 0; stage < problem_.count; ++stage) {
      const stage_totals& own = totals(placed, stage);
      if (own.load >= limit || own.held > problem_.memory_limit) return false;
      all_loads += own.load;
    }
    return all_loads < limit * problem_.count;
  }

  const stage_problem& problem_;
  staged& best_;
  std::vector<id> order_ = program_order(problem_.graph.after);
  std::vector<id> stage_ = std::vector<id>(problem_.size(), none);
  std::vector<stage_totals> totals_ =
      std::vector<stage_totals>(std::size_t{problem_.size() + 1} * problem_.count, stage_totals{});
  std::vector<double> cost_left_ = std::vector<double>(problem_.size() + 1, problem_.total_cost());
  std::vector<id> inside_ = std::vector<id>(problem_.nets.size() * problem_.count, 0);  ///< Units, by net and stage.
  std::vector<id> stages_spanned_ = std::vector<id>(problem_.nets.size(), 0);
  std::vector<id> first_stage_ = stages_spanned_;
};

}  // namespace flowpass::detail
