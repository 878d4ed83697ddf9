#pragma once

// The search for the fastest plan within a capacity. It decides what to ask of `recompute` and `streams`.
//
// Streams come first, on the graph as it is, since they add no work. If they fit and are as fast as with no capacity,
// that is the answer. Otherwise `recompute` is aimed at the capacity, and streams are laid over its copies. Offsets may
// need more than the peak, so after a miss the aim falls by what was missing. Once a plan fits, lower aims buy room for
// nodes to run side by side, until the copies alone take longer than the best plan.
//
// The last resort is the smallest plan, which is found without regard to the capacity. So the size that an error gives
// is sure to succeed.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include <flowpass/core/result.hpp>

namespace flowpass::detail {

/// The bytes that a pass asks for, if it failed for want of them.
template <class Value, class Node>
constexpr std::optional<std::uint64_t> bytes_wanted(const result<Value, Node>& outcome) {
  if (outcome.has_value() || outcome.error().what != fault::memory_too_small) return {};
  return static_cast<std::uint64_t>(outcome.error().number);
}

/// The first result of `attempt(capacity)` that fits, where each capacity after `first` is what the attempt before
/// asked for.
constexpr auto tightest(std::uint64_t first, const auto& attempt) {
  constexpr std::uint64_t least_growth = 64;  // As a divisor.
  for (std::uint64_t capacity = first;;) {
    auto outcome = attempt(capacity);
    const std::optional<std::uint64_t> wanted = bytes_wanted(outcome);
    if (!wanted) return outcome;
    capacity = std::max(*wanted, capacity + 1 + (capacity / least_growth));
  }
}

/// `Passes` gives `copies(peak)`, `launched(capacity)`, `launched(copies, capacity)` and `free_makespan()`.
template <class Passes>
class fit_search {
 public:
  using found_plan = typename Passes::found_plan;
  using outcome = result<found_plan, typename Passes::node>;

  constexpr fit_search(const Passes& passes, std::uint64_t capacity) : passes_(passes), capacity_(capacity) {}

  [[nodiscard]] constexpr outcome run() const {
    outcome plain = passes_.launched(capacity_);
    if (plain) return with_more_room(std::move(*plain));
    const std::optional<std::uint64_t> wanted = bytes_wanted(plain);
    if (!wanted) return plain;
    if (std::optional<found_plan> found = first_with_copies()) return with_more_room(std::move(*found));
    return smallest(*wanted);
  }

 private:
  static constexpr int most_misses = 4;
  static constexpr int most_lower_aims = 3;
  static constexpr std::uint64_t least_step = 128;   ///< After a miss the aim falls by this part, and then by twice it.
  static constexpr std::uint64_t room_step = 4;      ///< Each lower aim is less by this part.
  static constexpr std::uint64_t squeeze_step = 16;  ///< The same, below the least peak so far.
  static constexpr double close_enough = 1.01;

  [[nodiscard]] constexpr std::optional<found_plan> first_with_copies() const {
    std::uint64_t aim = capacity_;
    std::uint64_t step = 1 + (capacity_ / least_step);
    for (int misses = 0; misses < most_misses; ++misses) {
      const auto copies = passes_.copies(aim);
      if (!copies) break;
      outcome found = passes_.launched(*copies, capacity_);
      if (found) return std::move(*found);
      const std::uint64_t missing = std::max(bytes_wanted(found).value_or(0), capacity_) - capacity_;
      aim = copies->peak - std::min(copies->peak, std::max(missing, step));
      step *= 2;
    }
    return {};
  }

  static constexpr double time_of(const found_plan& found) { return Passes::ticks_in(found.makespan); }
  static constexpr double bound_of(const found_plan& found) { return Passes::ticks_in(found.streams.lower_bound); }

  /// More copies cannot help a plan that is at its own lower bound.
  [[nodiscard]] constexpr found_plan with_more_room(found_plan best) const {
    if (time_of(best) <= close_enough * bound_of(best)) return best;
    const double goal = close_enough * passes_.free_makespan();
    std::uint64_t aim = capacity_;
    for (int round = 0; round < most_lower_aims && time_of(best) > goal; ++round) {
      aim -= aim / room_step;
      const auto copies = passes_.copies(aim);
      if (!copies) break;
      aim = copies->peak;
      outcome found = passes_.launched(*copies, capacity_);
      if (!found) continue;
      if (bound_of(*found) >= time_of(best)) break;
      if (time_of(*found) < time_of(best)) best = std::move(*found);
    }
    return best;
  }

  /// An aim that is nearly within reach may be met, though one far below it was missed by more.
  [[nodiscard]] constexpr auto leanest_copies() const {
    auto least = tightest(0, [&](std::uint64_t peak) { return passes_.copies(peak); });
    for (int round = 0; round < most_lower_aims && least && least->peak > 0; ++round) {
      auto lower = passes_.copies(least->peak - 1 - (least->peak / squeeze_step));
      if (!lower) break;
      least = std::move(lower);
    }
    return least;
  }

  /// What streams ask for `without_copies` is the same at every capacity that they miss.
  [[nodiscard]] constexpr outcome smallest(std::uint64_t without_copies) const {
    outcome found = tightest(without_copies, [&](std::uint64_t capacity) { return passes_.launched(capacity); });
    if (!found) return found;
    const auto copies = leanest_copies();
    if (!copies) return copies.error();
    outcome lean = tightest(0, [&](std::uint64_t capacity) { return passes_.launched(*copies, capacity); });
    if (!lean) return lean;
    if (found->arena.size <= capacity_) return found;
    if (lean->arena.size <= capacity_) return lean;
    const std::uint64_t least = std::min(found->arena.size, lean->arena.size);
    return error<typename Passes::node>{.what = fault::memory_too_small, .number = static_cast<std::int64_t>(least)};
  }

  const Passes& passes_;
  std::uint64_t capacity_;
};

}  // namespace flowpass::detail
