#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <flowpass/core/search.hpp>
#include <flowpass/passes/detail/order/profile.hpp>

namespace flowpass::detail {

/// Lowers the peak of an order by simulated annealing.
///
/// A move carries a few units to the far end of a window, with all in it that must stay beyond them. Nearly every move
/// leaves the peak as it is, so the energy is the sum of a high power of the loads, and the power rises as it cools.
class order_annealer {
 public:
  constexpr order_annealer(const order_problem& problem, const std::vector<id>& start, random_source& random)
      : problem_(problem), random_(random), now_(problem, start), best_(start), least_(now_.peak()) {
    for (const unit& work : problem.units) typical_bytes_ += static_cast<double>(work.made) / count_;
  }

  /// Spends `steps`, unless it reaches `bound`. `heat` is the first temperature, in typical sizes.
  constexpr std::vector<id> run(step_budget& budget, double steps, double heat, byte_count bound) && {
    const auto is_above_bound = [&] { return take_stock() > bound; };
    anneal(budget, steps, {.first = heat, .last_share = 0.02}, is_above_bound, [&](double temperature, double done) {
      squarings_ = 3 + static_cast<int>(4 * done * done);
      temperature_ = temperature * typical_bytes_ * per_peak_ * (1 << squarings_);
      double round = 0;
      while (round < 4.0 * count_) round += try_move();
      return round;
    });
    return std::move(best_);
  }

 private:
  /// From the step `first` to the step `last`, which lies `way` from it: 1 for later, and -1 for earlier.
  struct move {
    int way;
    int first;
    int last;
  };

  constexpr byte_count take_stock() {
    top_ = static_cast<int>(now_.fullest_step());
    const byte_count peak = now_.load[static_cast<id>(top_)];
    if (peak < least_) best_ = now_.order;
    per_peak_ = 1 / static_cast<double>(std::max<byte_count>(peak, 1));
    return least_ = std::min(least_, peak);
  }

  [[nodiscard]] constexpr double energy(byte_count load) const {
    constexpr double negligible = 0.01;  // Both are shares of the peak.
    constexpr double hopeless = 100;
    const double share = static_cast<double>(static_cast<std::int64_t>(load)) * per_peak_;
    if (share < negligible) return 0;
    double power = std::min(share, hopeless);
    for (int left = squarings_; left > 0; --left) power *= power;
    return power;
  }

  /// From 1 to the number of units, and mostly small.
  constexpr int distance() {
    return static_cast<int>(rough_exp2(log_count_ * random_.fraction() * random_.fraction()));
  }

  [[nodiscard]] constexpr int within(int at) const { return std::clamp(at, 0, count_ - 1); }
  [[nodiscard]] constexpr id unit_at(int at) const { return now_.order[static_cast<id>(at)]; }
  [[nodiscard]] constexpr int step_of(id node) const { return static_cast<int>(now_.step[node]); }
  [[nodiscard]] constexpr std::span<const id> beyond(id node, int way) const {
    return way > 0 ? problem_.graph.after[node] : problem_.graph.before[node];
  }

  /// Marks the units to be carried. A quarter of the moves start near the peak.
  constexpr move propose() {
    const int way = random_.one_in(2) ? 1 : -1;
    const int first =
        random_.one_in(4) ? within(top_ - (way * (distance() - 1))) : static_cast<int>(random_.below(problem_.size()));
    move shift{way, first, first + (way * distance())};
    const id node = unit_at(first);
    carried_[node] = ++stamp_;
    const id kind = random_.below(8);
    if (kind < 3) {  // Alone, so no further than it can go.
      for (const id next : beyond(node, way)) shift.last = way * std::min(way * shift.last, (way * step_of(next)) - 1);
    } else if (kind < 5) {  // With those beside it.
      const int end = within(first + (way * distance()));
      for (int at = first; at != end; at += way) carried_[unit_at(at + way)] = stamp_;
      shift.last += end - first;
    } else if (kind == 5 && !problem_.uses[node].empty()) {  // With the other users of some storage.
      for (const id user : problem_.users[random_.pick(problem_.uses[node]).held]) {
        carried_[user] = stamp_;
        shift.first = way * std::min(way * shift.first, way * step_of(user));
        ++effort_;
      }
    } else if (kind == 6 && way * (top_ - first) > 0 && random_.one_in(4)) {  // Over the peak.
      shift.last = top_ + (way * (distance() - 1));
    }
    shift.last = within(shift.last);
    return shift;
  }

  /// Returns the steps that it took.
  constexpr double try_move() {
    effort_ = 10;
    const move shift = propose();
    window_.clear();
    carried_units_.clear();
    for (int at = shift.first; at != shift.last + shift.way; at += shift.way) {
      const id node = unit_at(at);
      (carried_[node] == stamp_ ? carried_units_ : window_).push_back(node);
      effort_ += 1 + (problem_.uses[node].size() / 3);
      if (carried_[node] != stamp_) continue;
      for (const id next : beyond(node, shift.way)) carried_[next] = stamp_;
      effort_ += beyond(node, shift.way).size() / 8;
    }
    if (window_.empty()) return static_cast<double>(effort_);
    window_.insert(window_.end(), carried_units_.begin(), carried_units_.end());
    if (shift.way < 0) std::reverse(window_.begin(), window_.end());
    const auto first = static_cast<id>(std::min(shift.first, shift.last));
    double change = 0;
    now_.preview(first, window_, [&](id at, byte_count load) { change += energy(load) - energy(now_.load[at]); });
    if (change <= 0 || change < random_.allowance(temperature_)) now_.replace(first, window_);
    return static_cast<double>(effort_);
  }

  const order_problem& problem_;
  random_source& random_;
  int count_ = static_cast<int>(problem_.size());
  double log_count_ = rough_log2(count_ + 1);
  load_profile now_;
  std::vector<id> best_;
  byte_count least_;
  double typical_bytes_ = 0;
  double per_peak_ = 0;
  double temperature_ = 0;
  int squarings_ = 0;
  int top_ = 0;
  std::vector<std::uint64_t> carried_ = std::vector<std::uint64_t>(problem_.size(), 0);
  std::uint64_t stamp_ = 0;
  std::size_t effort_ = 0;
  std::vector<id> window_;
  std::vector<id> carried_units_;
};

}  // namespace flowpass::detail
