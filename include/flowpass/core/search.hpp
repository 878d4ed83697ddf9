#pragma once

// What every search is made of: a number of steps to spend, random numbers that repeat, and the loop of annealing.

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include <flowpass/detail/id.hpp>

namespace flowpass {

/// Is told how much of a search is done, from 0 to 1, about a hundred times. A search that meets its bound ends early.
using progress_function = void (*)(double done);

/// How hard a search tries, and whom it tells.
struct search_effort {
  double effort = 1;  ///< A multiple of the search's usual number of steps.
  progress_function progress = nullptr;
  double from = 0;  ///< The part of the whole job that this search is.
  double span = 1;

  /// For one of several searches that share the steps: `share` of them, after the first `before`.
  [[nodiscard]] constexpr search_effort part(double before, double share) const {
    return {effort * share, progress, from + (before * span), share * span};
  }
};

/// Counts the steps of a search. A compiler is far slower than a program, so in constant evaluation the same effort
/// buys a thousandth of them.
class step_budget {
 public:
  constexpr step_budget(double usual_steps, const search_effort& asked)
      : asked_(asked), total_(asked.effort > 0 ? usual_steps * std::min(asked.effort, 1e9) : 0) {
    if (std::is_constant_evaluated()) total_ /= 1000;
    next_report_ = total_ / 100;
  }

  constexpr void spend(double steps) {
    used_ += steps;
    if (used_ < next_report_ || asked_.progress == nullptr || is_spent()) return;
    asked_.progress(asked_.from + (asked_.span * used_ / total_));
    next_report_ = used_ + (total_ / 100);
  }

  [[nodiscard]] constexpr double total() const { return total_; }
  [[nodiscard]] constexpr double used() const { return used_; }
  [[nodiscard]] constexpr double left() const { return total_ - used_; }
  [[nodiscard]] constexpr bool is_spent() const { return used_ >= total_; }

 private:
  search_effort asked_;
  double total_;
  double used_ = 0;
  double next_report_ = 0;
};

namespace detail {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

/// A search refuses costs that add up to this, so that no sum of its own can overflow.
inline constexpr double greatest_total = 1e300;

/// Two sums that differ by less than this share are taken to be equal.
inline constexpr double rounding_slack = 1e-9;

/// Within 0.005 of the logarithm of a positive number. The standard's is not constexpr, and differs between libraries.
constexpr double rough_log2(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  const double fraction = static_cast<double>(bits << 12U >> 12U) * 0x1p-52;
  return static_cast<double>(bits >> 52U) - 1023 + fraction + (0.3466 * fraction * (1 - fraction));
}

/// Within 0.3% of 2 to a power between -1000 and 1000.
constexpr double rough_exp2(double power) {
  const auto whole = static_cast<std::uint64_t>(power + 1023);
  const double fraction = power + 1023 - static_cast<double>(whole);
  return std::bit_cast<double>(whole << 52U) * (1 + fraction - (0.3398 * fraction * (1 - fraction)));
}

constexpr double rough_power(double base, double power) { return rough_exp2(rough_log2(base) * power); }

}  // namespace detail

/// The same random numbers on every run and with every compiler: Steele, Lea and Flood's SplitMix.
class random_source {
 public:
  constexpr std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  /// From 0 to `count` - 1.
  constexpr std::uint32_t below(std::size_t count) {
    return static_cast<std::uint32_t>((next() >> 32U) * count >> 32U);
  }
  constexpr bool one_in(std::size_t count) { return below(count) == 0; }

  /// Between 0 and 1, and neither.
  constexpr double fraction() { return (static_cast<double>(next() >> 12U) + 0.5) * 0x1p-52; }

  /// How much worse a move may be at this temperature, and still be taken by simulated annealing.
  constexpr double allowance(double temperature) {
    return -std::numbers::ln2 * temperature * detail::rough_log2(fraction());
  }

  constexpr void shuffle(auto& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

  /// An item of a range that is not empty.
  constexpr auto pick(const auto& items) { return items[below(items.size())]; }

 private:
  std::uint64_t state_ = 0;
};

/// How the temperature of `anneal` falls.
struct cooling {
  double first = 1;
  /// The share of `first` that is left at the end, reached by a steady factor. With 0 it falls in a straight line.
  double last_share = 0;

  /// `done` is from 0 to 1.
  [[nodiscard]] constexpr double at(double done) const {
    return first * (last_share > 0 ? detail::rough_power(last_share, done) : 1 - done);
  }
};

/// Simulated annealing, for `steps` of the budget or until `goes_on()` is false. That is also asked after the last
/// move.
///
/// `try_moves(temperature, done)` makes one random move or several, and returns the steps that they took, which must be
/// more than 0. It undoes a move that does more harm than `random_source::allowance(temperature)`. So a hot search can
/// climb out of a dip, and a cold one settles in the nearest. `done` is from 0 to 1.
constexpr void anneal(step_budget& budget, double steps, cooling temperature, std::predicate auto goes_on,
                      std::invocable<double, double> auto try_moves) {
  for (double spent = 0; goes_on() && spent < steps;) {
    const double done = spent / steps;
    const double taken = try_moves(temperature.at(done), done);
    spent += taken;
    budget.spend(taken);
  }
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
