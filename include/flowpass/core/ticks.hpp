#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace flowpass {
namespace detail {

template <class T>
concept number = std::is_arithmetic_v<T> && !std::same_as<T, bool>;

template <class T>
concept duration = std::semiregular<T> && number<typename T::rep> && requires(T time) { T(time.count()); };

}  // namespace detail

/// An integer, a floating-point number or a std::chrono::duration.
template <class Time>
concept time_value = detail::number<Time> || detail::duration<Time>;

namespace detail {

/// The algorithms count in the number inside a time.
template <time_value Time>
constexpr auto ticks_of(Time time) {
  if constexpr (duration<Time>) {
    return time.count();
  } else {
    return time;
  }
}

template <time_value Time>
using ticks_t = decltype(ticks_of(Time{}));

template <number Ticks>
constexpr bool is_finite(Ticks ticks) {
  return ticks >= std::numeric_limits<Ticks>::lowest() && ticks <= std::numeric_limits<Ticks>::max();
}

/// True if `cost` is finite and not negative, both as it is and as a `Time`.
template <time_value Time, time_value Given>
constexpr bool is_valid_cost(Given cost) {
  const auto holds = [](auto ticks) { return is_finite(ticks) && ticks >= decltype(ticks){}; };
  return holds(ticks_of(cost)) && holds(ticks_of(static_cast<Time>(cost)));
}

/// `left + right` for a `right` that is not negative, stopping at the greatest number.
template <number Ticks>
constexpr Ticks saturating_add(Ticks left, Ticks right) {
  constexpr Ticks most = std::numeric_limits<Ticks>::max();
  return left > most - right ? most : static_cast<Ticks>(left + right);
}

/// True if a saturating sum or difference may have been cut short.
template <number Ticks>
constexpr bool is_saturated(Ticks ticks) {
  using limits = std::numeric_limits<Ticks>;
  return ticks == limits::max() || (limits::is_signed && ticks == limits::lowest());
}

/// `left - right` for a `right` that is not negative, stopping at the least number.
template <number Ticks>
constexpr Ticks saturating_subtract(Ticks left, Ticks right) {
  constexpr Ticks least = std::numeric_limits<Ticks>::lowest();
  return left < least + right ? least : static_cast<Ticks>(left - right);
}

/// `time` moved by a delay, and not below 0. In whole ticks it is rounded up.
template <number Ticks>
constexpr Ticks delayed(Ticks time, double delay) {
  constexpr Ticks most = std::numeric_limits<Ticks>::max();
  if (delay == 0) return time;
  const double size = delay < 0 ? -delay : delay;
  const Ticks ticks = size < static_cast<double>(most) ? static_cast<Ticks>(size) : most;
  if (delay < 0) return time > ticks ? static_cast<Ticks>(time - ticks) : Ticks{};
  const bool is_cut = std::is_integral_v<Ticks> && static_cast<double>(ticks) < size;
  return saturating_add(saturating_add(time, ticks), static_cast<Ticks>(is_cut ? 1 : 0));
}

template <number Ticks>
constexpr Ticks saturating_times(Ticks ticks, std::uint64_t count) {
  constexpr Ticks most = std::numeric_limits<Ticks>::max();
  if (count == 1 || ticks == 0) return ticks;
  if constexpr (std::is_integral_v<Ticks>) {
    return count > static_cast<std::uint64_t>(most / ticks) ? most
                                                            : static_cast<Ticks>(ticks * static_cast<Ticks>(count));
  } else {
    return count > 1 && ticks > most / static_cast<Ticks>(count) ? most : ticks * static_cast<Ticks>(count);
  }
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
