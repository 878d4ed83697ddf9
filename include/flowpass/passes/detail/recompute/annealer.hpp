#pragma once

// Anneals a sequence in which jobs may run more than once. It lowers the cost of the copies plus a price on the bytes
// that are over the capacity. A hard limit would freeze the search, since most changes first need room. So the price is
// steered to hold the peak a shrinking margin over the capacity, and at the end under it for part of the time.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include <flowpass/passes/detail/recompute/moves.hpp>

namespace flowpass::detail {

struct run_sequence {
  std::vector<id> jobs = {};
  std::int64_t peak = std::numeric_limits<std::int64_t>::max();
  double cost = 0;  ///< Of the copies.

  /// To fit counts first, then the cost of those that do, and the peak of those that do not.
  [[nodiscard]] constexpr bool is_beaten_by(std::int64_t other_peak, double other_cost, std::int64_t capacity) const {
    return peak > capacity ? other_peak < peak : other_peak <= capacity && other_cost < cost * (1 - rounding_slack);
  }
};

class recompute_annealer {
 public:
  constexpr recompute_annealer(const job_graph& graph, const std::vector<id>& start, random_source& random)
      : graph_(graph), random_(random) {
    for (const job& work : graph.jobs) mean_cost_ += work.cost / graph.size();
    if (mean_cost_ <= 0) mean_cost_ = 1;
    for (const job_value& value : graph.values)
      mean_bytes_ += static_cast<double>(value.bytes) / static_cast<double>(graph.values.size());
    spread(start);
    best_ = {start, load_.peak, cost_};
  }

  /// The cheapest sequence that fits, or else the one with the lowest peak. It stops at a cost of `enough`.
  constexpr run_sequence fit(std::int64_t capacity, double enough, step_budget& budget) && {
    capacity_ = wanted_ = capacity;
    run(budget, enough);
    if (best_.peak <= wanted_) drop_spare_copies();
    return std::move(best_);
  }

  /// The sequence with the lowest peak. The capacity keeps just below the best so far.
  constexpr run_sequence shrink(step_budget& budget) && {
    is_shrinking_ = true;
    wanted_ = graph_.least_peak();
    run(budget, unlimited);
    return std::move(best_);
  }

 private:
  static constexpr double rounds = 1000;
  /// Temperatures are in units of a job's mean cost, and prices in that for a value's mean bytes.
  static constexpr double hot = 1.5;
  static constexpr double cold = 0.04;
  static constexpr double price_step = 1.05;
  static constexpr double least_price = 1e-4;
  static constexpr double early_price = 15;  ///< The most in the first half, lest it freeze the search.
  static constexpr double late_rise = 2000;  ///< How many times that it may be at the end.
  static constexpr double first_margin = 0.04;
  static constexpr double margin_ends = 0.8;
  static constexpr double fitting_share = 0.3;
  static constexpr double shrinking_share = 0.97;
  static constexpr double least_weight = 1e-3;  ///< A copy that costs nothing still counts as this.
  static constexpr std::size_t steps_per_move = 6;

  /// It ends early at a sequence that fits and costs no more than `enough`.
  constexpr void run(step_budget& budget, double enough) {
    const auto goes_on = [&] { return best_.peak > wanted_ || best_.cost > enough; };
    load_ = now_.loads().against(capacity_);
    const double steps_per_round = budget.total() / rounds;
    anneal(budget, budget.total(), {hot, cold / hot}, goes_on,
           [&](double temperature, double done) { return round(temperature, done, steps_per_round); });
  }

  [[nodiscard]] constexpr double weight_of(id number) const {
    return (graph_.jobs[number].cost / mean_cost_) + least_weight;
  }

  constexpr void spread(const std::vector<id>& sequence) {
    const std::size_t steps_before = now_.steps;
    now_.spread(sequence);
    spreading_steps_ = static_cast<double>(now_.steps - steps_before);
    since_spread_ = 0;
    load_ = now_.loads().against(capacity_);
    cost_ = 0;
    for (id number = 0; number < graph_.size(); ++number)
      cost_ += graph_.jobs[number].cost * static_cast<double>(now_.runs(number).size() - 1);
  }

  constexpr double round(double temperature, double done, double steps) {
    constexpr double steps_per_spreading = 15;
    now_.steps = 0;
    if (since_spread_ > steps_per_spreading * spreading_steps_) spread(now_.sequence());
    if (is_shrinking_) {
      capacity_ = next_aim();
      load_ = now_.loads().against(capacity_);
    }
    std::size_t tries = 0;
    double fits = 0;
    for (const std::size_t first = now_.steps; tries == 0 || static_cast<double>(now_.steps - first) < steps; ++tries) {
      now_.steps += steps_per_move;
      const double allowance = random_.allowance(temperature);
      judge(moves_.propose(), allowance);
      fits += load_.peak <= capacity_ ? 1 : 0;
      if (load_.peak <= wanted_ || tries == 0) offer();
    }
    steer_price(done, fits / static_cast<double>(tries));
    since_spread_ += static_cast<double>(now_.steps);
    return static_cast<double>(now_.steps);
  }

  /// The peak falls by whole values, and an aim that is much nearer would not pay for the copies that free one.
  [[nodiscard]] constexpr std::int64_t next_aim() const {
    const auto peak = static_cast<double>(best_.peak);
    const double less_a_value = std::max(peak - mean_bytes_, static_cast<double>(wanted_));
    return static_cast<std::int64_t>(std::min(shrinking_share * peak, less_a_value));
  }

  constexpr void steer_price(double done, double fitted_share) {
    const double margin =
        is_shrinking_ ? 0 : first_margin * static_cast<double>(capacity_) * (1 - (done / margin_ends));
    const bool is_low =
        margin > 0 ? static_cast<double>(load_.peak - capacity_) <= margin : fitted_share > fitting_share;
    const double most = early_price * rough_power(late_rise, std::max(0.0, (2 * done) - 1));
    price_ = std::clamp(is_low ? price_ / price_step : price_ * price_step, least_price, most);
  }

  /// To be over by a few bytes must cost more than those are worth.
  [[nodiscard]] constexpr double priced_bytes(const load_tree::summary& load) const {
    constexpr double least_share = 0.01;
    return load.excess > 0 ? load.excess + (least_share * mean_bytes_) : 0;
  }

  /// Keeps the edit if it does no more harm than is allowed, which is mostly clear before the load is measured.
  constexpr void judge(bool is_valid, double allowance) {
    double added = 0;
    for (const auto& [number, slot, is_added] : now_.changes()) {
      allowance -= is_added ? weight_of(number) : -weight_of(number);
      added += is_added ? graph_.jobs[number].cost : -graph_.jobs[number].cost;
    }
    const double most_excess = priced_bytes(load_) + (allowance * mean_bytes_ / price_);
    if (is_valid && most_excess >= 0) {
      if (const load_tree::summary after = now_.measure(capacity_); priced_bytes(after) <= most_excess) {
        load_ = after;
        cost_ += added;
        now_.keep();
        return;
      }
    }
    now_.undo();
  }

  constexpr void offer() {
    if (!best_.is_beaten_by(load_.peak, cost_, wanted_)) return;
    best_ = {now_.sequence(), load_.peak, cost_};
    now_.steps += best_.jobs.size() / 2;
  }

  constexpr void drop_spare_copies() {
    spread(best_.jobs);
    price_ = unlimited;
    for (id slot = now_.end(); slot-- > 0;) {
      const id number = now_.job_at(slot);
      if (number != none && now_.runs(number).front() != slot) judge(moves_.drop(slot), 0);
    }
    best_ = {now_.sequence(), load_.peak, cost_};
  }

  const job_graph& graph_;
  random_source& random_;
  timeline now_{graph_};
  timeline_moves moves_{graph_, now_, random_};
  double mean_cost_ = 0;
  double mean_bytes_ = 0;
  std::int64_t wanted_ = 0;    ///< A sequence with no higher peak is judged by its cost.
  std::int64_t capacity_ = 0;  ///< The bytes over this have a price.
  bool is_shrinking_ = false;
  double price_ = 1;
  load_tree::summary load_;
  double cost_ = 0;
  double spreading_steps_ = 0;
  double since_spread_ = 0;
  run_sequence best_;
};

}  // namespace flowpass::detail
