#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/detail/wide_ticks.hpp>
#include <flowpass/core/interconnect.hpp>
#include <flowpass/core/node_map.hpp>
#include <flowpass/core/sizes.hpp>
#include <flowpass/core/ties.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/detail/stages/question.hpp>

namespace flowpass {

/// What a cut costs, where `stages` may not cut, and how hard it searches.
template <class Bytes = unset, class Inseparable = unset, class TransferTime = unset, class MemoryOf = unset,
          class ClusterOf = unset, class Backward = unset, class Branch = unset, class Trips = unset,
          class Taken = unset>
struct stages_options {
  Bytes bytes = {};              ///< The size of the value on a data edge. Unset, each is 1: the fewest values are cut.
  Inseparable inseparable = {};  ///< True of a data edge whose ends must share a stage.
  double tolerance = 0.05;  ///< Without `transfer_time`: how much dearer than need be a stage may get, to save bytes.
  TransferTime transfer_time = {};  ///< An `interconnect`, or any (bytes, from, to) -> time. It is asked about 0 and 1.
  MemoryOf memory_of = {};          ///< The bytes that a node holds for the whole run, such as its weights.
  std::optional<std::uint64_t> memory_limit = {};  ///< Of each stage.
  ClusterOf cluster_of = {};                       ///< A cluster stays in one stage.
  Backward backward = {};  ///< True of a node of the backward pass: the edges into it may lead to an earlier stage.
  double effort = 1;
  progress_function progress = nullptr;
  Branch branch = {};  ///< As for `simulate`.
  Trips trips = {};    ///< As for `simulate`.
  Taken taken = {};    ///< As for `simulate`.
};

/// What `stages` finds: a stage for each node, numbered from 0.
template <class Node>
struct staging {
  node_map<Node, std::size_t> stage_of;
  std::size_t count = 0;
  std::vector<double> bytes;               ///< For each cut: the values that are used on both sides of it.
  std::vector<double> loads = {};          ///< For each stage: its costs and transfers, in ticks of their common time.
  std::vector<std::uint64_t> memory = {};  ///< For each stage: what its nodes and constants hold.
  double lower_bound = 0;  ///< Of the greatest load: an equal share of the costs, or the dearest unit's.
  /// If ties keep the stages uneven or too few: those of the dearest unit, starting with the one that spans the most.
  std::vector<node_tie<Node>> ties = {};

  /// A `device_map`, so it can be given to `partition` or `contract`.
  constexpr std::size_t operator()(const Node& node) const { return stage_of[node]; }
};

namespace detail {

/// The callback refers to its argument.
template <class Time, class TransferTime>
constexpr auto crossing_callback_of(const TransferTime& transfer_time) {
  if constexpr (given<TransferTime>) {
    return make_callback<crossing_callback>([&transfer_time](std::uint64_t bytes) {
      return static_cast<double>(widened<Time>(std::invoke(transfer_time, bytes, std::size_t{0}, std::size_t{1})));
    });
  } else {
    return make_callback<crossing_callback>([](std::uint64_t /*bytes*/) { return 0.0; });
  }
}

}  // namespace detail

/// Cuts a graph into at most `count` pipeline stages, so that every edge stays in its stage or leads to a later one,
/// and the greatest load is least.
///
/// A stage's load is the cost of its nodes, and the time of each value that enters or leaves it. A constant is held by
/// each stage that reads it. No loop, owner, cluster or written storage is cut, and no stage is empty. Without
/// `transfer_time` there are as many stages as can be, and of the cuts within `tolerance` it takes those with the
/// fewest bytes. The errors are `bad_cost`, `bad_arm`, `bad_size`, `bad_transfer_time`, `overflow`, `no_devices` if
/// `count` is 0, `node_too_large` and `memory_too_small`. Besides its steps it takes O(edges + nodes log nodes +
/// count^2).
template <graph Graph, time_map<node_t<Graph>> CostOf, handle Node = node_t<Graph>,
          optional_bytes_map<edge_ref<Node>> Bytes = unset, optional_predicate<edge_ref<Node>> Inseparable = unset,
          optional_transfer_map<std::size_t> TransferTime = unset, optional_bytes_map<Node> MemoryOf = unset,
          optional_cluster_map<Node> ClusterOf = unset, optional_predicate<Node> Backward = unset,
          optional_branch_map<Node> Branch = unset, optional_count_map<Node> Trips = unset,
          optional_taken_map<Node> Taken = unset>
constexpr result<staging<Node>, Node> stages(const Graph& input, std::size_t count, const CostOf& cost_of,
                                             const stages_options<Bytes, Inseparable, TransferTime, MemoryOf, ClusterOf,
                                                                  Backward, Branch, Trips, Taken>& options = {}) {
  using Time = detail::linked_time_t<answer_t<CostOf, Node>, TransferTime, std::size_t, unset>;
  const auto source = detail::open_to_run(input, options.cluster_of);
  if (!source) return source.error();
  if (count == 0) return error<Node>{.what = fault::no_devices};
  const auto costs = detail::ticks_by_node<Time>(*source, cost_of);
  if (!costs) return costs.error();
  auto edge_bytes = detail::planned_sizes(*source, options.bytes, 1.0);
  if (!edge_bytes) return edge_bytes.error();
  auto held = detail::held_bytes(*source, options.memory_of);
  if (!held) return held.error();
  const sites clusters(*source, unset{}, options.cluster_of);
  const auto fill_in_runs = detail::runs_callback_of(*source, options);
  const auto crossing_time = detail::crossing_callback_of<Time>(options.transfer_time);

  const detail::stages_question question{
      .count = count,
      .costs = detail::saturating_cast<double>(*costs),
      .held = std::move(*held),
      .edge_bytes = std::move(*edge_bytes),
      .fill_in_runs = &fill_in_runs,
      .crossing_time = given<TransferTime> ? &crossing_time : nullptr,
      .tolerance = options.tolerance,
      .memory_limit = options.memory_limit ? static_cast<double>(*options.memory_limit) : detail::unlimited,
      .clusters = &clusters,
      .backward = ask_nodes(*source, options.backward),
      .inseparable = ask_edges(*source, options.inseparable, &edge_origins::at_target),
      .effort = {options.effort, options.progress}};
  auto found = detail::find_stages(*source, question);
  if (!found) return source->named(found.error());
  found->stage_of.resize(detail::first_bracket(source->records()), 0);
  std::vector<node_tie<Node>> ties;
  ties.reserve(found->ties.size());
  for (const auto& [reason, node] : found->ties) ties.push_back({reason, source->handle_of(node)});
  return staging<Node>{{*source, std::move(found->stage_of)},
                       found->loads.size(),
                       std::move(found->bytes),
                       std::move(found->loads),
                       std::move(found->memory),
                       found->bound,
                       std::move(ties)};
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/stages/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
