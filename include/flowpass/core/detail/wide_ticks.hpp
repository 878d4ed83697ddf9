#pragma once

// Behind an entry, time is counted in std::int64_t or in double, whatever the user counts it in.

#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <vector>

#include <flowpass/core/time.hpp>
#include <flowpass/detail/callback.hpp>

namespace flowpass::detail {

template <time_value Time>
using wide_ticks_t = std::conditional_t<std::is_integral_v<ticks_t<Time>>, std::int64_t, double>;

/// Converts a number that is not negative, stopping at the greatest `To`.
template <number To, number From>
constexpr To saturating_cast(From amount) {
  using Both = std::common_type_t<To, From>;
  constexpr To most = std::numeric_limits<To>::max();
  return static_cast<Both>(amount) < static_cast<Both>(most) ? static_cast<To>(amount) : most;
}

template <number To, number From>
constexpr std::vector<To> saturating_cast(const std::vector<From>& amounts) {
  std::vector<To> converted;
  converted.reserve(amounts.size());
  for (const From amount : amounts) converted.push_back(saturating_cast<To>(amount));
  return converted;
}

/// One of the user's times, in wide ticks of `Time`. The answer is negative if it is not a valid cost.
template <time_value Time>
constexpr wide_ticks_t<Time> widened(time_value auto time) {
  if (!is_valid_cost<Time>(time)) return -1;
  return saturating_cast<wide_ticks_t<Time>>(ticks_of(static_cast<Time>(time)));
}

template <time_value Time>
constexpr Time narrowed(wide_ticks_t<Time> ticks) {
  return Time(saturating_cast<ticks_t<Time>>(ticks));
}

/// True if a sum was cut short in wide ticks, or would have been in a `Time`.
template <time_value Time>
constexpr bool overflows(wide_ticks_t<Time> ticks) {
  return is_saturated(ticks) || is_saturated(ticks_of(narrowed<Time>(ticks)));
}

/// Keys compare as their numbers do, if those are finite and of one type.
template <number Number>
constexpr std::int64_t order_key(Number amount) {
  using limits = std::numeric_limits<std::int64_t>;
  if constexpr (std::is_floating_point_v<Number>) {
    const auto bits = std::bit_cast<std::int64_t>(static_cast<double>(amount));
    return bits < 0 ? -(bits & limits::max()) : bits;
  } else if constexpr (std::is_signed_v<Number>) {
    return amount;
  } else {
    return static_cast<std::int64_t>(amount) ^ limits::min();
  }
}

/// The time of some bytes from one numbered device to another, as `widened` gives it.
template <number Ticks>
using transfer_callback = callback<Ticks, std::uint64_t, id, id>;

/// Gives the times between devices, and remembers whether any answer was not a valid time.
template <number Ticks>
struct transfer_clock {
  const transfer_callback<Ticks>* transfer_time;
  std::optional<Ticks> control_latency;
  bool failed = false;

  constexpr Ticks transfer(std::uint64_t bytes, id from, id to) { return checked((*transfer_time)(bytes, from, to)); }

  /// The time of a control edge or a dead mark, which is by default that of an empty transfer.
  constexpr Ticks signal(id from, id to) { return control_latency ? checked(*control_latency) : transfer(0, from, to); }

  constexpr Ticks checked(Ticks time) {
    failed = failed || time < 0;
    return failed ? 0 : time;
  }
};

/// `devices[number]` is the user's name for a device. The callback refers to both arguments.
template <time_value Time, class TransferTime, class Devices>
constexpr auto transfer_callback_of(const TransferTime& transfer_time, const Devices& devices) {
  using Ticks = wide_ticks_t<Time>;
  if constexpr (given<TransferTime>) {
    return make_callback<transfer_callback<Ticks>>([&transfer_time, &devices](std::uint64_t bytes, id from, id to) {
      return widened<Time>(std::invoke(transfer_time, bytes, devices[from], devices[to]));
    });
  } else {
    return make_callback<transfer_callback<Ticks>>(
        [](std::uint64_t /*bytes*/, id /*from*/, id /*to*/) { return Ticks{}; });
  }
}

template <time_value Time, class Latency>
constexpr std::optional<wide_ticks_t<Time>> widened_latency([[maybe_unused]] const Latency& latency) {
  if constexpr (given<Latency>) {
    return widened<Time>(latency);
  } else {
    return {};
  }
}

}  // namespace flowpass::detail
