#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/memory_options.hpp>
#include <flowpass/core/rewriter.hpp>
#include <flowpass/core/sequence.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/passes/detail/recompute/question.hpp>

namespace flowpass {

/// What `recompute` finds. `allocate` and the checks take its graph and its order.
template <handle Node, time_value Time>
struct recomputation {
  plan<Node> graph;        ///< With the copies.
  sequence<Node> order;    ///< The copies are only among its `ids`.
  std::uint64_t peak = 0;  ///< As `order` counts it.
  Time added_cost = {};    ///< Of the copies.
  Time lower_bound = {};   ///< No order that fits has cheaper copies, of the nodes that may be copied.
};

namespace detail {

template <class Node, number Ticks, class BytesOf, class Options>
constexpr result<std::vector<found_runs>, Node> runs_within_capacity(const plan<Node>& source,
                                                                     const std::vector<Ticks>& costs,
                                                                     const BytesOf& bytes_of, const Options& options,
                                                                     search_cache& cache) {
  auto memory = memory_question_of(source, bytes_of, options);
  if (!memory) return memory.error();
  recompute_question question{std::move(*memory)};
  double total = 0;
  for (const Ticks cost : costs) total += question.cost.emplace_back(static_cast<double>(cost));
  if (total >= greatest_total) return error<Node>{.what = fault::overflow};
  question.is_forbidden = ask<bool>(by_node(source), options.may_recompute, [](bool may) { return !may; });
  auto found = find_runs(source, question, cache);
  if (!found) return source.named(found.error());
  return std::move(*found);
}

/// The cost of each run of a node but its first.
template <number Ticks>
constexpr Ticks cost_of_repeats(const std::vector<id>& runs, const std::vector<Ticks>& costs) {
  Ticks sum = {};
  for (marks has_run; const id node : runs) {
    if (!has_run.insert(node)) sum = saturating_add(sum, costs[node]);
  }
  return sum;
}

/// A bound that was worked out in doubles. Whole costs have a whole sum, so it is then rounded up.
template <number Ticks>
constexpr Ticks bound_below(Ticks reached, double bound) {
  if (bound * (1 + rounding_slack) >= static_cast<double>(reached)) return reached;
  const double safe = std::is_integral_v<Ticks> ? bound * (1 - rounding_slack) : bound;
  const auto ticks = static_cast<Ticks>(safe);
  return std::is_integral_v<Ticks> && static_cast<double>(ticks) < safe ? static_cast<Ticks>(ticks + 1) : ticks;
}

/// `source` is `given_graph` with brackets.
template <class Time, class Node>
constexpr result<recomputation<Node, Time>, Node> with_copies(const plan<Node>& given_graph, const plan<Node>& source,
                                                              const found_runs& runs, const auto& costs,
                                                              const auto& bytes_of, const auto& options) {
  rewriter<Node> edit(given_graph);
  const std::vector<node_id> listed = add_copies(edit, source, runs);
  auto copied = std::move(edit).finish();
  const auto launched = open_to_run(copied);
  if (!launched) return launched.error();
  const auto question = memory_question_of(*launched, bytes_of, options);
  if (!question) return question.error();
  const auto found = measure_order(*launched, *question, listed);
  if (!found) return launched->named(found.error());
  if (options.capacity && found->peak > *options.capacity) {
    const std::uint64_t least = std::min(found->peak, runs.plain_peak);
    return error<Node>{.what = fault::memory_too_small, .number = static_cast<std::int64_t>(least)};
  }
  const auto added = cost_of_repeats(runs.nodes, costs);
  if (is_saturated(added)) return error<Node>{.what = fault::overflow};
  return recomputation<Node, Time>{std::move(*copied), sequence_of(*launched, found->nodes), found->peak, Time(added),
                                   Time(bound_below(added, runs.lower_bound))};
}

template <class Time, class Graph, class Node = node_t<Graph>>
constexpr result<recomputation<Node, Time>, Node> recompute_with(const Graph& input, const auto& cost_of,
                                                                 const auto& bytes_of, const auto& options,
                                                                 search_cache& cache) {
  const auto given_graph = open(input, options.device_of, options.cluster_of);
  if (!given_graph) return given_graph.error();
  const auto source = open_to_run(*given_graph);
  if (!source) return source.error();
  const auto costs = ticks_by_node<Time>(*source, cost_of);
  if (!costs) return costs.error();
  const auto runs = runs_within_capacity(*source, *costs, bytes_of, options, cache);
  if (!runs) return runs.error();
  for (const found_runs& tried : std::span(*runs).first(runs->size() - 1)) {
    if (auto made = with_copies<Time>(*given_graph, *source, tried, *costs, bytes_of, options)) return made;
  }
  return with_copies<Time>(*given_graph, *source, runs->back(), *costs, bytes_of, options);
}

}  // namespace detail

/// Runs pure nodes again, so that their values need not be held in between, and finds an order whose peak is within
/// `options.capacity` on each device, for the least added cost that it can. If `order` finds one that fits, or there
/// is no capacity, it adds nothing.
///
/// It copies no effect, `keep` node, owner, node in a body or member of a cluster, and no maker of storage that is
/// written. A copy reads variables and written storage between the same writes as its original. The errors are those of
/// `order`, `bad_cost`, `overflow`, and `memory_too_small` with the least peak that it found. It takes the time of
/// `order`, steps that are linear in a large graph, and for each device memory that is linear.
template <graph Graph, time_map<node_t<Graph>> CostOf, bytes_map<edge_ref<node_t<Graph>>> BytesOf,
          memory_options_for<node_t<Graph>> Options = memory_options<>, handle Node = node_t<Graph>,
          time_value Time = answer_t<CostOf, Node>>
constexpr result<recomputation<Node, Time>, Node> recompute(const Graph& input, const CostOf& cost_of,
                                                            const BytesOf& bytes_of, const Options& options = {}) {
  detail::search_cache cache;
  return detail::recompute_with<Time>(input, cost_of, bytes_of, options, cache);
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/recompute/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
