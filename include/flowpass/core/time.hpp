#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/core/ticks.hpp>

namespace flowpass {

/// Gives a time for an `Argument`: the cost of a node, or the delay of an edge.
template <class F, class Argument>
concept time_map = time_value<answer_t<F, Argument>>;

/// A `time_map`, or `unset` for zero.
template <class F, class Argument>
concept optional_time_map = !given<F> || time_map<F, Argument>;

namespace detail {

/// What `F` answers, or `unset` if it cannot be called, as `unset` itself cannot.
template <class F, class... Arguments>
using answer_or_unset_t = std::remove_cvref_t<
    typename std::conditional_t<std::invocable<const F&, const Arguments&...>,
                                std::invoke_result<const F&, const Arguments&...>, std::type_identity<unset>>::type>;

/// The type that holds a `Time` and those of the `Others` that are given, without rounding any.
template <class Time, class... Others>
using common_time_t = std::common_type_t<Time, std::conditional_t<given<Others>, Others, Time>...>;

template <class Time>
constexpr std::vector<Time> as_times(const std::vector<ticks_t<Time>>& ticks) {
  std::vector<Time> times;
  times.reserve(ticks.size());
  for (const auto count : ticks) times.push_back(Time(count));
  return times;
}

/// Reads an answer as ticks of `Time`, unless it is negative or not finite.
template <class Time>
struct read_ticks {
  constexpr std::optional<ticks_t<Time>> operator()(time_value auto time) const {
    if (!is_valid_cost<Time>(time)) return {};
    return ticks_of(static_cast<Time>(time));
  }
};

/// The time that `time_of` gives each node, in ticks of `Time`. Nodes that only pass tokens on for a plan get zero.
template <class Time, class Node, class Base, class TimeOf>
constexpr result<std::vector<ticks_t<Time>>, Node> ticks_by_node(const plan<Node, Base>& source,
                                                                 const TimeOf& time_of) {
  return ask<ticks_t<Time>>(by_node(source), time_of, read_ticks<Time>{}, fault::bad_cost);
}

/// The time that `time_of` gives each edge, or nothing if it is unset. A new edge answers through the one that it
/// replaces at its target.
template <class Time, class Node, class TimeOf>
constexpr result<std::vector<ticks_t<Time>>, Node> ticks_by_edge(const plan<Node>& source, const TimeOf& time_of) {
  auto times = ask<ticks_t<Time>>(by_edge(source, asked::all), time_of, read_ticks<Time>{}, fault::bad_cost);
  if (!given<TimeOf> || !times) return times;
  for (const edge_origins& origins : source.records().origin_table)
    times->push_back(origins.at_target == none ? ticks_t<Time>{} : (*times)[origins.at_target]);
  return times;
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
