#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/questions.hpp>
#include <flowpass/analysis/detail/time_sweeps.hpp>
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
template <class Delay = unset, class Deadline = unset, class Branch = unset, class Trips = unset>
struct times_options {
  Delay delay = {};  ///< More time between the ends of an `edge_ref`, besides the delay that it was described with.
  Deadline deadline = {};  ///< When a sink is required: a `time_map`, or `own_finish{}`. By default at the makespan.
  merge_input merge = merge_input::latest;
  Branch branch = {};  ///< As for `simulate`.
  Trips trips = {};    ///< As for `simulate`.
};

/// What `savings` may also be told.
template <class Branch = unset, class Trips = unset>
struct savings_options {
  Branch branch = {};  ///< As for `simulate`.
  Trips trips = {};    ///< As for `simulate`.
};

/// What `estimate_times` finds. The makespan is the latest finish of any node.
template <class Node, class Time>
struct timing {
  Time makespan;
  sequence<Node> critical_path;         ///< A chain of nodes that takes the whole makespan.
  std::vector<edge_id> critical_edges;  ///< The edges along it. None leads from a send, or from a body to its exit.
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

/// As `charge_runs`, for a graph whose exits can follow their bodies.
template <class Node, class Options, number Ticks>
constexpr std::optional<problem> charge_timed_runs(const plan<Node>& source, const Options& options,
                                                   std::vector<Ticks>& costs, std::optional<workload>& work) {
  if (auto found = charge_runs(source, options, costs, work)) return found;
  if (work) return find_reentry(source.records(), work->frames);
  return {};
}

}  // namespace detail

/// When each node starts and finishes if it never waits for a device, and by when it must finish.
///
/// A loop's body is taken once, with its costs multiplied by its `trips`, and its exits follow it. An exit that leads
/// back into its own loop is `fault::cycle`. Slack is never negative without a `deadline`. A node that a plan added
/// costs nothing unless it is a copy. A time that is negative (a deadline may be) or not finite is `fault::bad_cost`,
/// and a sum that does not fit is `fault::overflow`. Linear time.
template <graph Graph, time_map<node_t<Graph>> CostOf, optional_time_map<edge_ref<node_t<Graph>>> Delay = unset,
          optional_deadline<node_t<Graph>> Deadline = unset, optional_branch_map<node_t<Graph>> Branch = unset,
          optional_count_map<node_t<Graph>> Trips = unset>
constexpr result<detail::timing_t<node_t<Graph>, CostOf, Delay, Deadline>, node_t<Graph>> estimate_times(
    const Graph& input, const CostOf& cost_of, const times_options<Delay, Deadline, Branch, Trips>& options = {}) {
  using Node = node_t<Graph>;
  using Time = decltype(detail::timing_t<Node, CostOf, Delay, Deadline>::makespan);
  const auto source = detail::open(input);
  if (!source) return source.error();
  auto costs = detail::ask_times<Time>(*source, cost_of);
  if (!costs) return costs.error();
  auto delays = detail::ask_edge_times<Time>(*source, options.delay);
  if (!delays) return delays.error();
  std::optional<detail::workload> work;
  if (const auto found = detail::charge_timed_runs(*source, options, *costs, work)) return source->named(*found);

  const detail::time_sweeps sweeps(*source, work, *costs, std::move(*delays), options.merge);
  if (detail::is_saturated(sweeps.makespan)) return error<Node>{.what = fault::overflow};
  node_id bad_deadline = no_id;
  auto times = sweeps.template with_slack<Time>([&](node_id sink, [[maybe_unused]] bool is_sink) {
    if constexpr (time_map<Deadline, Node>) {
      static_assert(std::is_signed_v<detail::ticks_t<Time>>, "with a deadline, a duration must be signed");
      const auto said = std::invoke(options.deadline, source->handle_of(sink));
      auto deadline = static_cast<Time>(said);
      if constexpr (std::is_unsigned_v<decltype(said)>)
        deadline = deadline < 0 ? std::numeric_limits<Time>::max() : deadline;
      if (detail::is_finite(detail::ticks_of(deadline))) return detail::ticks_of(deadline);
      bad_deadline = sink;
    }
    return std::same_as<Deadline, own_finish> && is_sink ? sweeps.finish[sink] : sweeps.makespan;
  });
  if (bad_deadline != no_id) return source->named({.what = fault::bad_cost, .nodes = {bad_deadline}});
  times.resize(source->id_limit(), node_times<Time>{});

  for (const node_times<Time>& it : times) {
    const auto slack = detail::ticks_of(it.slack);
    if (slack < detail::ticks_of(it.finish) && detail::is_saturated(slack)) return error<Node>{.what = fault::overflow};
  }

  std::vector<node_id> path;
  std::vector<edge_id> edges;
  sweeps.trace_critical_path(path, edges);
  return timing<Node, Time>{
      Time(sweeps.makespan), detail::sequence_of(*source, path), std::move(edges), {*source, std::move(times)}};
}

/// What to speed up: for each node, how much the makespan of `estimate_times` would fall if that node alone cost
/// nothing. It is 0 off the critical path, and less than the node's cost where another path is nearly as long. The
/// errors are `bad_cost`, `overflow` and `cycle`. O(edges log edges).
template <graph Graph, time_map<node_t<Graph>> CostOf, handle Node = node_t<Graph>,
          time_value Time = answer_t<CostOf, Node>, optional_branch_map<Node> Branch = unset,
          optional_count_map<Node> Trips = unset>
constexpr result<node_map<Node, Time>, Node> savings(const Graph& input, const CostOf& cost_of,
                                                     const savings_options<Branch, Trips>& options = {}) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  auto costs = detail::ask_times<Time>(*source, cost_of);
  if (!costs) return costs.error();
  std::optional<detail::workload> work;
  if (const auto found = detail::charge_timed_runs(*source, options, *costs, work)) return source->named(*found);
  const detail::time_sweeps sweeps(*source, work, *costs, {}, merge_input::latest);
  if (detail::is_saturated(sweeps.makespan)) return error<Node>{.what = fault::overflow};
  return node_map<Node, Time>(*source, detail::as_times<Time>(sweeps.savings()));
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
