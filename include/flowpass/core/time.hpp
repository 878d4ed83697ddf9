#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <functional>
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

/// The time that `time_of` gives each node, in ticks of `Time`. Nodes that only pass tokens on for a plan get zero.
template <class Time, class Node, class Base, class TimeOf>
constexpr result<std::vector<ticks_t<Time>>, Node> ask_times(const plan<Node, Base>& source, const TimeOf& time_of) {
  std::vector<ticks_t<Time>> times(source.id_limit(), 0);
  for (id node = 0; node < source.id_limit(); ++node) {
    if (!source.records().does_users_work(node)) continue;
    const auto time = std::invoke(time_of, source.handle_of(node));
    if (!is_valid_cost<Time>(time)) return source.named({.what = fault::bad_cost, .nodes = {node}});
    times[node] = ticks_of(static_cast<Time>(time));
  }
  return times;
}

/// The time that `time_of` gives each edge, or nothing if it is unset. A new edge answers through the one that it
/// replaces at its target.
template <class Time, class Node, class TimeOf>
constexpr result<std::vector<ticks_t<Time>>, Node> ask_edge_times(const plan<Node>& source, const TimeOf& time_of) {
  std::vector<ticks_t<Time>> times;
  if constexpr (given<TimeOf>) {
    const topology& graph = source.records();
    times.assign(graph.edge_count(), 0);
    for (id edge = 0; edge < graph.edge_count(); ++edge) {
      const id origin = graph.origins(edge).at_target;
      if (origin == none) continue;
      const auto time = std::invoke(time_of, source.user_edge(origin));
      const edge_record& it = graph.edges[origin];
      if (!is_valid_cost<Time>(time)) return source.named({.what = fault::bad_cost, .nodes = {it.source, it.target}});
      times[edge] = ticks_of(static_cast<Time>(time));
    }
  }
  return times;
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
