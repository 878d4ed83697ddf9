#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/core/search.hpp>
#include <flowpass/passes/detail/stages/units.hpp>

namespace flowpass::detail {

/// Moves units to other stages, each with all that its edges drag along. It judges by the sum of a high power of the
/// loads, which also rewards a move that helps a stage other than the dearest.
class stage_annealer {
 public:
  /// It keeps a count for each net and stage.
  static constexpr bool is_affordable(const stage_problem& problem) {
    constexpr std::size_t most_counts = std::size_t{1} << 24U;
    return problem.nets.size() * problem.count <= most_counts;
  }

  constexpr stage_annealer(const stage_problem& problem, const staged& start, random_source& random)
      : problem_(problem), random_(random), now_(start), best_(start.stage), least_(start.greatest) {
    for (id net = 0; net < problem.nets.size(); ++net) {
      for (const id unit : problem.units_of_net[net]) ++inside(net, now_.stage[unit]);
    }
  }

  /// Spends `steps`, unless it gets the greatest load down to `goal`.
  constexpr staged run(step_budget& budget, double steps, double goal) && {
    energy_ = energy();
    const auto is_above_goal = [&] { return least_ > goal; };
    anneal(budget, steps, temperatures, is_above_goal, [&](double temperature, double /*done*/) {
      const double next = try_move() ? energy() : unlimited;
      const std::size_t taken = std::exchange(steps_, 0) + move_steps + (item_steps * problem_.count);
      keep_or_undo(next, random_.allowance(temperature));
      return static_cast<double>(taken);
    });
    return {problem_, std::move(best_)};
  }

 private:
  static constexpr cooling temperatures{.first = 0.004, .last_share = 0.01};  ///< As shares of a load.
  static constexpr int squarings = 5;
  static constexpr double power = 1U << unsigned{squarings};
  static constexpr std::size_t most_moved = 40;
  static constexpr id most_followed = 12;  ///< How many units of a move may draw those behind them along.
  static constexpr std::size_t move_steps = 40;
  static constexpr std::size_t item_steps = 4;  ///< What looking at a stage, a unit or a net counts for.

  /// Loads that grow by the share `allowance` raise the energy by a factor of e to the `power` times that.
  constexpr void keep_or_undo(double next_energy, double allowance) {
    constexpr double log2_of_e = 1.44;
    const double allowed_factor = rough_exp2(power * log2_of_e * allowance);
    if (next_energy > energy_ * allowed_factor) {
      for (const auto& [unit, stage] : moved_) put(unit, stage);
      return;
    }
    energy_ = next_energy;
    const double greatest = std::ranges::max(now_.load);
    if (greatest >= least_ * (1 - rounding_slack)) return;
    least_ = greatest;
    best_ = now_.stage;
    steps_ += best_.size() / 8;
  }

  constexpr id& inside(id net, id stage) { return inside_[(std::size_t{net} * problem_.count) + stage]; }

  [[nodiscard]] constexpr double energy() const {
    double sum = 0;
    for (id stage = 0; stage < problem_.count; ++stage) {
      if (now_.held[stage] > problem_.memory_limit) return unlimited;
      double term = std::clamp(now_.load[stage] * scale_, 0.01, 100.0);  // So that its power stays a normal number.
      for (int left = squarings; left > 0; --left) term *= term;
      sum += term;
    }
    return sum;
  }

  constexpr void count(id unit, id stage, int sign) {
    now_.load[stage] += sign * problem_.cost[unit];
    now_.held[stage] += sign * problem_.held[unit];
    for (const id net : problem_.nets_of_unit[unit]) {
      // The fewer of its units here, before and after.
      const id fewer = sign > 0 ? inside(net, stage)++ : --inside(net, stage);
      const bool is_whole = fewer + 1 == problem_.units_of_net[net].size();
      now_.load[stage] += sign * problem_.nets[net].time * ((fewer == 0 ? 1 : 0) - (is_whole ? 1 : 0));
      now_.held[stage] += fewer == 0 ? sign * problem_.nets[net].held : 0;
    }
    steps_ += item_steps * (1 + problem_.nets_of_unit[unit].size());
  }

  constexpr void put(id unit, id stage) {
    count(unit, now_.stage[unit], -1);
    now_.stage[unit] = stage;
    count(unit, stage, 1);
  }

  /// False if it is no move, or too large a one.
  constexpr bool try_move() {
    moved_.clear();
    const id first = random_.below(problem_.size());
    const id from = now_.stage[first];
    const id to = random_.one_in(4) ? random_.below(problem_.count) : from + (random_.one_in(2) ? 1 : none);
    if (to >= problem_.count || to == from) return false;
    const direction way = to > from ? direction::forward : direction::backward;
    const std::size_t followed = random_.one_in(2) ? 0 : random_.below(most_followed);
    const auto drag = [&](id unit) {
      if (moved_.size() == most_moved) return;
      moved_.emplace_back(unit, now_.stage[unit]);
      put(unit, to);
    };
    drag(first);
    for (std::size_t at = 0; at < moved_.size() && moved_.size() < most_moved; ++at) {
      const id unit = moved_[at].first;
      for (const id next : problem_.graph.toward(way)[unit]) {
        if (to > from ? now_.stage[next] < to : now_.stage[next] > to) drag(next);
      }
      for (const id behind : problem_.guide.toward(opposite(way))[unit]) {
        if (at < followed && now_.stage[behind] == from) drag(behind);
      }
      steps_ += problem_.guide.after[unit].size() + problem_.guide.before[unit].size();
    }
    return moved_.size() < most_moved;
  }

  const stage_problem& problem_;
  random_source& random_;
  staged now_;
  std::vector<id> best_;
  double least_;
  double energy_ = 0;
  double scale_ = 1 / least_;
  std::vector<id> inside_ = std::vector<id>(problem_.nets.size() * problem_.count, 0);
  std::vector<std::pair<id, id>> moved_;  ///< Units, and the stages that they were in.
  std::size_t steps_ = 0;
};

}  // namespace flowpass::detail
