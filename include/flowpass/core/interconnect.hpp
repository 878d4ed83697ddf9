#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>

#include <flowpass/core/time.hpp>

namespace flowpass {

/// Gives the size of the value on an edge, as any number. Where bytes are counted, a fraction is a whole one.
template <class F, class Argument>
concept optional_bytes_map = !given<F> || detail::number<answer_t<F, Argument>>;

/// Gives the time that some bytes take from one device to another, or is `unset` for none.
template <class F, class Device>
concept optional_transfer_map =
    !given<F> ||
    time_value<std::remove_cvref_t<std::invoke_result_t<const F&, std::uint64_t, const Device&, const Device&>>>;

/// A time, or `unset`.
template <class Time>
concept optional_time = !given<Time> || time_value<Time>;

/// The usual `transfer_time`: latency + bytes / bandwidth between any two devices, rounded up if `Time` is whole.
template <time_value Time = double>
struct interconnect {
  Time latency = {};
  /// Bytes for each unit of time, or for each second where `Time` is a duration.
  double bandwidth = std::numeric_limits<double>::infinity();

  constexpr Time operator()(std::uint64_t bytes, const auto& /*from*/, const auto& /*to*/) const {
    using Ticks = detail::ticks_t<Time>;
    constexpr Ticks most = std::numeric_limits<Ticks>::max();
    auto scaled = static_cast<double>(bytes);
    if constexpr (detail::duration<Time>) scaled *= static_cast<double>(Time::period::den) / Time::period::num;
    if (!(bandwidth > 0)) return Time(std::is_signed_v<Ticks> ? static_cast<Ticks>(-1) : most);
    const double exact = scaled / bandwidth;
    if (exact >= static_cast<double>(most)) return Time(most);
    auto ticks = static_cast<Ticks>(exact);
    if (std::is_integral_v<Ticks> && static_cast<double>(ticks) < exact) ++ticks;
    return Time(detail::saturating_add(detail::ticks_of(latency), ticks));
  }
};

namespace detail {

/// The type that holds a `Time`, the times of transfers and the control latency.
template <class Time, class F, class Device, class Latency>
using linked_time_t = common_time_t<Time, answer_or_unset_t<F, std::uint64_t, Device, Device>, Latency>;

/// Nothing if the size is negative, or too great.
template <class Size>
constexpr std::optional<Size> as_size(number auto bytes) {
  constexpr auto too_great = static_cast<double>(std::numeric_limits<Size>::max());
  if (!(bytes >= decltype(bytes){} && static_cast<double>(bytes) < too_great)) return {};
  const auto whole = static_cast<Size>(bytes);
  return whole + (static_cast<decltype(bytes)>(whole) < bytes ? 1 : 0);
}

/// The bytes that each node holds for the whole run. They add up to less than 2^53, so doubles hold their sums exactly.
template <class Node, class MemoryOf>
constexpr result<std::vector<double>, Node> held_bytes(const plan<Node>& source, const MemoryOf& memory_of) {
  constexpr double too_much = 0x1p53;
  double total = 0;
  const auto add_up = [&total](number auto answer) {
    const auto bytes = static_cast<double>(as_size<std::uint64_t>(answer).value_or(UINT64_MAX));
    total += bytes;
    return total < too_much ? std::optional(bytes) : std::nullopt;
  };
  auto held = ask<double>(by_node(source), memory_of, add_up, fault::bad_size);
  if (held) held->resize(source.id_limit(), 0);
  return held;
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
