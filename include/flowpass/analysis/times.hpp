#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/plan_waits.hpp>
#include <flowpass/core/node_map.hpp>
#include <flowpass/core/sequence.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass {

/// As a `deadline`: each sink is required when it finishes anyway.
struct own_finish {};

/// Says when a sink is required: a `time_map`, `own_finish`, or `unset` for the makespan.
template <class F, class Node>
concept optional_deadline = std::same_as<F, own_finish> || optional_time_map<F, Node>;

/// What `estimate_times` may also be told.
template <class Delay = unset, class Deadline = unset, class Branch = unset, class Trips = unset, class Taken = unset>
struct times_options {
  Delay delay = {};  ///< More time between the ends of an `edge_ref`, besides the delay that it was described with.
  Deadline deadline = {};  ///< When a sink is required: a `time_map`, or `own_finish{}`. By default at the makespan.
  merge_input merge = merge_input::latest;
  Branch branch = {};  ///< As for `simulate`.
  Trips trips = {};    ///< As for `simulate`.
  Taken taken = {};    ///< Which body a `one_of` runs. By default it waits for all, and so for the slowest.
};

/// What `savings` may also be told.
template <class Branch = unset, class Trips = unset, class Taken = unset>
struct savings_options {
  Branch branch = {};  ///< As for `simulate`.
  Trips trips = {};    ///< As for `simulate`.
  Taken taken = {};    ///< As for `estimate_times`.
};

/// What `estimate_times` finds. The makespan is the latest finish of any node.
template <class Node, class Time>
struct timing {
  Time makespan;
  sequence<Node> critical_path;         ///< A chain of nodes that takes the whole makespan.
  std::vector<edge_id> critical_edges;  ///< The edges along it. None leads from a send, or round a body.
  node_map<Node, node_times<Time>> nodes;

  constexpr const node_times<Time>& operator[](const Node& node) const& { return nodes[node]; }
  constexpr node_times<Time> operator[](const Node& node) const&& { return nodes[node]; }
};

namespace detail {

/// A deadline can make slack negative, so it needs a signed time.
template <class Node, class CostOf, class Delay, class Deadline,
          class Wide = common_time_t<answer_t<CostOf, Node>, answer_or_unset_t<Delay, edge_ref<Node>>,
                                     answer_or_unset_t<Deadline, Node>>>
using timing_t =
    timing<Node, std::conditional_t<time_map<Deadline, Node> && std::is_unsigned_v<Wide>, std::int64_t, Wide>>;

/// Asks for each cost as the sweep comes to its node.
template <class Time, class Opened, class CostOf>
struct cost_asker {
  const Opened& opened;
  const CostOf& cost_of;
  id& first_bad;

  [[gnu::always_inline]] constexpr ticks_t<Time> operator()(id node) const {
    const auto cost = std::invoke(cost_of, opened.handle_of(node));
    if (is_valid_cost<Time>(cost)) [[likely]]
      return ticks_of(static_cast<Time>(cost));
    first_bad = std::min(first_bad, node);
    return 0;
  }
};

/// Sweeps a plain graph both ways, and returns `finish(sweeps)`.
template <class Time, class Value, class Node, class Lists, bool IsReversed, class CostOf>
constexpr result<Value, Node> with_sweeps(const walked_graph<Node, Lists, IsReversed>& opened, const CostOf& cost_of,
                                          const auto& finish) {
  plain_waits<ticks_t<Time>> waits;
  time_sweeps<Time, Lists, plain_waits<ticks_t<Time>>> sweeps(opened.lists, waits);
  id first_bad = none;
  if (!sweeps.sweep_forward(
          cost_asker<Time, walked_graph<Node, Lists, IsReversed>, CostOf>{opened, cost_of, first_bad}))
    return opened.fault_in_lists();
  if (first_bad != none) return error<Node>{fault::bad_cost, std::vector<Node>(1, opened.handles[first_bad])};
  if (is_saturated(sweeps.makespan)) return error<Node>{.what = fault::overflow};
  sweeps.sweep_backward(at_makespan{});
  return finish(sweeps);
}

/// The same for any graph, by way of a plan. `finish` is also given the plan and its `plan_waits`.
template <class Time, class Value, graph Graph, class CostOf, class Options, class Node = node_t<Graph>>
constexpr result<Value, Node> with_plan_sweeps(const Graph& input, const CostOf& cost_of, const Options& options,
                                               const auto& finish) {
  using Ticks = ticks_t<Time>;
  const auto source = open_to_run(input);
  if (!source) return source.error();
  auto costs = ticks_by_node<Time>(*source, cost_of);
  if (!costs) return costs.error();
  auto delays = ticks_by_edge<Time>(*source, options.delay);
  if (!delays) return delays.error();
  std::optional<run_counts> runs;
  if (const auto found = charge_runs(*source, options, *costs, runs)) return source->named(*found);

  plan_waits<Ticks> waits(*source, runs, std::move(*delays), options.merge);
  time_sweeps<Time, adjacency, plan_waits<Ticks>> sweeps(waits.successors, waits);
  if (!sweeps.sweep_forward([&](id node) { return node < costs->size() ? (*costs)[node] : Ticks{}; })) {
    const std::optional<problem> reentry =
        cycle_among(source->id_limit(), waits.successors, kahn_order(waits.successors));
    return source->named(reentry.value_or(problem{}));
  }
  if (is_saturated(sweeps.makespan)) return error<Node>{.what = fault::overflow};
  sweeps.sweep_backward(at_makespan{});
  return finish(sweeps, *source, waits);
}

/// Sweeps backward again from the user's deadlines, if there are any. `handle_of` takes an id.
template <class Time, class Node, class Deadline>
constexpr std::optional<error<Node>> meet_deadlines(auto& sweeps, const Deadline& deadline_of, const auto& handle_of) {
  if constexpr (std::same_as<Deadline, own_finish>) {
    sweeps.sweep_backward(
        [&](id node, bool is_sink) { return is_sink ? ticks_of(sweeps.times[node].finish) : sweeps.makespan; });
  } else if constexpr (given<Deadline>) {
    static_assert(std::is_signed_v<ticks_t<Time>>, "with a deadline, a duration must be signed");
    id bad = none;
    sweeps.sweep_backward([&](id node, bool /*is_sink*/) {
      const auto said = std::invoke(deadline_of, handle_of(node));
      auto deadline = static_cast<Time>(said);
      if constexpr (std::is_unsigned_v<decltype(said)>)
        deadline = deadline < 0 ? std::numeric_limits<Time>::max() : deadline;
      if (is_finite(ticks_of(deadline))) return ticks_of(deadline);
      bad = node;
      return sweeps.makespan;
    });
    if (bad != none) return error<Node>{fault::bad_cost, std::vector<Node>(1, handle_of(bad))};
    for (const node_times<Time>& times : sweeps.times) {
      const auto slack = ticks_of(times.slack);
      if (slack < ticks_of(times.finish) && is_saturated(slack)) return error<Node>{.what = fault::overflow};
    }
  }
  return {};
}

/// The times of a graph, from those of its reverse. Slack is the same both ways.
template <class Time>
constexpr void mirror(std::vector<node_times<Time>>& all, Time makespan) {
  for (node_times<Time>& times : all) {
    const auto required = static_cast<Time>(makespan - times.start);
    const auto finish = static_cast<Time>(required - times.slack);
    times = {static_cast<Time>(finish - (times.finish - times.start)), finish, required, times.slack};
  }
}

template <class Time, class Node, class Lists, bool IsReversed, class CostOf, class Deadline>
constexpr result<timing<Node, Time>, Node> times_of_lists(const walked_graph<Node, Lists, IsReversed>& opened,
                                                          const CostOf& cost_of, const Deadline& deadline) {
  return with_sweeps<Time, timing<Node, Time>>(opened, cost_of, [&](auto& sweeps) -> result<timing<Node, Time>, Node> {
    std::vector<id> path;
    std::vector<edge_id> edges;
    sweeps.trace_critical_path(path, edges);
    if (!opened.described_as.empty()) {
      for (edge_id& edge : edges) edge = opened.described_as[edge];
    }
    if constexpr (IsReversed) {
      std::reverse(path.begin(), path.end());
      std::reverse(edges.begin(), edges.end());
      mirror(sweeps.times, Time(sweeps.makespan));
    }
    if (auto found = meet_deadlines<Time, Node>(sweeps, deadline, [&](id node) { return opened.handles[node]; }))
      return *found;
    return timing<Node, Time>{Time(sweeps.makespan),
                              sequence_of(opened.handles, std::move(path)),
                              std::move(edges),
                              {opened.handles, std::move(sweeps.times)}};
  });
}

template <class Time, graph Graph, class CostOf, class Options, class Node = node_t<Graph>>
constexpr result<timing<Node, Time>, Node> times_of_plan(const Graph& input, const CostOf& cost_of,
                                                         const Options& options) {
  const auto finish = [&](auto& sweeps, const plan<Node>& source,
                          const auto& waits) -> result<timing<Node, Time>, Node> {
    std::vector<id> path;
    std::vector<edge_id> edges;
    sweeps.trace_critical_path(path, edges);
    for (edge_id& edge : edges) edge = waits.edge_of(edge);
    std::erase(edges, none);
    const id limit = first_bracket(source.records());
    std::erase_if(path, [&](id node) { return node >= limit || !waits.is_node(node); });
    if (auto found =
            meet_deadlines<Time, Node>(sweeps, options.deadline, [&](id node) { return source.handle_of(node); }))
      return *found;
    for (id node = 0; node < limit; ++node) {
      sweeps.times[node].start = sweeps.times[opening_of(source.records(), node)].start;
      if (!waits.is_node(node)) sweeps.times[node] = {};
    }
    sweeps.times.resize(limit, node_times<Time>{});
    return timing<Node, Time>{
        Time(sweeps.makespan), sequence_of(source, path), std::move(edges), {source, std::move(sweeps.times)}};
  };
  return with_plan_sweeps<Time, timing<Node, Time>>(input, cost_of, options, finish);
}

}  // namespace detail

/// When each node starts and finishes if it never waits for a device, and by when it must finish.
///
/// A loop's body is taken once, with its costs multiplied by its `trips`, and its exits follow it. An exit that leads
/// back into its own loop is `fault::cycle`. An owner starts with its bodies, and adds its own cost after them. Slack
/// is never negative without a `deadline`. A node that a plan added costs nothing unless it is a copy. A time that is
/// negative (a deadline may be) or not finite is `fault::bad_cost`, a negative `taken` is `fault::bad_arm`, and a sum
/// that does not fit is `fault::overflow`. Linear time. Without a `delay`, it reads a graph's own lists of successors
/// in place.
template <graph Graph, time_map<node_t<Graph>> CostOf, optional_time_map<edge_ref<node_t<Graph>>> Delay = unset,
          optional_deadline<node_t<Graph>> Deadline = unset, optional_branch_map<node_t<Graph>> Branch = unset,
          optional_count_map<node_t<Graph>> Trips = unset, optional_taken_map<node_t<Graph>> Taken = unset>
constexpr result<detail::timing_t<node_t<Graph>, CostOf, Delay, Deadline>, node_t<Graph>> estimate_times(
    const Graph& input, const CostOf& cost_of,
    const times_options<Delay, Deadline, Branch, Trips, Taken>& options = {}) {
  using Time = decltype(detail::timing_t<node_t<Graph>, CostOf, Delay, Deadline>::makespan);
  if constexpr (detail::plain_graph<Graph> && !given<Delay>) {
    // Only whole numbers come out the same when they are mirrored.
    constexpr bool may_mirror = std::is_integral_v<detail::ticks_t<Time>> && !given<Deadline>;
    constexpr auto wanted = may_mirror ? detail::lists_wanted::either : detail::lists_wanted::successors;
    return detail::with_lists<wanted>(
        input, [&](const auto& opened) { return detail::times_of_lists<Time>(opened, cost_of, options.deadline); });
  } else {
    return detail::times_of_plan<Time>(input, cost_of, options);
  }
}

/// What to speed up: for each node, how much the makespan of `estimate_times` would fall if that node alone cost
/// nothing. It is 0 off the critical path, and less than the node's cost where another path is nearly as long. The
/// errors are `bad_cost`, `bad_arm`, `overflow` and `cycle`. O(edges log edges).
template <graph Graph, time_map<node_t<Graph>> CostOf, handle Node = node_t<Graph>,
          time_value Time = answer_t<CostOf, Node>, optional_branch_map<Node> Branch = unset,
          optional_count_map<Node> Trips = unset, optional_taken_map<Node> Taken = unset>
constexpr result<node_map<Node, Time>, Node> savings(const Graph& input, const CostOf& cost_of,
                                                     const savings_options<Branch, Trips, Taken>& options = {}) {
  using Savings = node_map<Node, Time>;
  if constexpr (detail::plain_graph<Graph>) {
    return detail::with_lists<detail::lists_wanted::either>(input, [&](const auto& opened) {
      return detail::with_sweeps<Time, Savings>(
          opened, cost_of, [&](const auto& sweeps) { return Savings(opened.handles, sweeps.savings()); });
    });
  } else {
    const times_options<unset, unset, Branch, Trips, Taken> asked{
        .branch = options.branch, .trips = options.trips, .taken = options.taken};
    return detail::with_plan_sweeps<Time, Savings>(
        input, cost_of, asked, [](const auto& sweeps, const plan<Node>& source, const auto& /*waits*/) {
          std::vector<Time> saving = sweeps.savings();
          saving.resize(detail::first_bracket(source.records()), Time{});
          return Savings(source, std::move(saving));
        });
  }
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
