#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/questions.hpp>
#include <flowpass/core/interconnect.hpp>
#include <flowpass/core/node_map.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/detail/stages/outcome.hpp>

namespace flowpass {

/// What a cut costs, where `stages` may not cut, and how hard it searches.
template <class Bytes = unset, class Inseparable = unset, class TransferTime = unset, class MemoryOf = unset,
          class ClusterOf = unset, class Backward = unset, class Branch = unset, class Trips = unset>
struct stages_options {
  Bytes bytes = {};              ///< The size of the value that a data edge carries. Unset, each counts as 1.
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

  /// A `device_map`, so it can be given to `partition` or `contract`.
  constexpr std::size_t operator()(const Node& node) const { return stage_of[node]; }
};

namespace detail {

template <class Time, class TransferTime>
constexpr std::optional<problem> ask_crossing_times(stage_facts& facts, const TransferTime& transfer_time) {
  facts.time.assign(facts.bytes.size(), 0);
  if constexpr (given<TransferTime>) {
    for (id at = 0; at < facts.bytes.size(); ++at) {
      const std::optional<std::uint64_t> bytes = as_size<std::uint64_t>(facts.bytes[at]);
      if (!bytes) return problem{.what = fault::bad_size, .nodes = {facts.carried[at].maker}};
      const auto time = std::invoke(transfer_time, *bytes, std::size_t{0}, std::size_t{1});
      if (!is_valid_cost<Time>(time)) return problem{.what = fault::bad_transfer_time};
      facts.time[at] = static_cast<double>(ticks_of(static_cast<Time>(time)));
    }
  }
  return {};
}

/// A value on a side of a branch that is not taken is never sent.
constexpr void drop_dead_values(stage_facts& facts, const workload& work) {
  each_edge(*work.graph, [&](id edge, const edge_record& it) {
    if (it.is_data() && work.dead_edges[edge])
      facts.bytes[facts.carried.on(edge)] = facts.time[facts.carried.on(edge)] = 0;
  });
}

}  // namespace detail

/// Cuts a graph into at most `count` pipeline stages, so that every edge stays in its stage or leads to a later one,
/// and the greatest load is least.
///
/// A stage's load is the cost of its nodes, and the time of each value that enters or leaves it. A constant is held by
/// each stage that reads it. No loop, cluster or written storage is cut, and no stage is empty. Without `transfer_time`
/// there are as many stages as can be, and of the cuts within `tolerance` it takes those with the fewest bytes. The
/// errors are `bad_cost`, `bad_size`, `bad_transfer_time`, `overflow`, `no_devices` if `count` is 0, `node_too_large`
/// and `memory_too_small`. Besides its steps it takes O(edges + nodes log nodes + count^2).
template <graph Graph, time_map<node_t<Graph>> CostOf, handle Node = node_t<Graph>,
          optional_bytes_map<edge_ref<Node>> Bytes = unset, optional_predicate<edge_ref<Node>> Inseparable = unset,
          optional_transfer_map<std::size_t> TransferTime = unset, optional_bytes_map<Node> MemoryOf = unset,
          optional_cluster_map<Node> ClusterOf = unset, optional_predicate<Node> Backward = unset,
          optional_branch_map<Node> Branch = unset, optional_count_map<Node> Trips = unset>
constexpr result<staging<Node>, Node> stages(const Graph& input, std::size_t count, const CostOf& cost_of,
                                             const stages_options<Bytes, Inseparable, TransferTime, MemoryOf, ClusterOf,
                                                                  Backward, Branch, Trips>& options = {}) {
  using Time = detail::linked_time_t<answer_t<CostOf, Node>, TransferTime, std::size_t, unset>;
  const auto source = detail::open(input);
  if (!source) return source.error();
  if (count == 0) return error<Node>{.what = fault::no_devices};
  detail::stage_facts facts{&*source};
  const auto costs = detail::ask_times<Time>(*source, cost_of);
  if (!costs) return costs.error();
  auto bytes = detail::ask_bytes(*source, facts.carried, options.bytes, 1.0);
  if (!bytes) return bytes.error();
  auto held = detail::ask_held_bytes(*source, options.memory_of);
  if (!held) return held.error();
  facts.bytes = std::move(*bytes);
  facts.held = std::move(*held);
  if (const auto found = detail::ask_crossing_times<Time>(facts, options.transfer_time)) return source->named(*found);
  const sites where(*source, unset{}, options.cluster_of);
  for (node_id node = 0; node < source->id_limit(); ++node) {
    facts.cost.push_back(static_cast<double>((*costs)[node]));
    facts.cluster.push_back(where.cluster(node));
  }
  std::optional<detail::workload> work;
  if (const auto found = detail::charge_runs(*source, options, facts.cost, work)) return source->named(*found);
  if (work) detail::drop_dead_values(facts, *work);
  facts.backward = ask_nodes(*source, options.backward);
  facts.inseparable = ask_edges(*source, options.inseparable, &edge_origins::at_target);

  auto found = detail::find_stages(
      facts, count, options.memory_limit ? static_cast<double>(*options.memory_limit) : detail::unlimited,
      given<TransferTime> ? std::nullopt : std::optional(options.tolerance), {options.effort, options.progress});
  if (!found) return source->named(found.error());
  return staging<Node>{{*source, std::move(found->stage_of)},
                       found->loads.size(),
                       std::move(found->bytes),
                       std::move(found->loads),
                       std::move(found->memory),
                       found->bound};
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
