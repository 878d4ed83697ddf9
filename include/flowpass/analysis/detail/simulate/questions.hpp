#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/workload.hpp>
#include <flowpass/core/interconnect.hpp>

namespace flowpass::detail {

/// Asks which way branches go, and how often loops go round.
template <class Node, class Options>
constexpr std::optional<problem> ask_runs(const plan<Node>& source, const Options& options, workload& work) {
  if constexpr (given<decltype(options.branch)>) {
    work.take_branches([&](id node) {
      if (!work.graph->does_users_work(node)) return -1;
      const std::optional<bool> taken = std::invoke(options.branch, source.handle_of(node));
      return taken.has_value() ? static_cast<int>(*taken) : -1;
    });
  }
  if constexpr (given<decltype(options.trips)>) {
    id bad = none;
    work.set_trips([&](id frame) {
      const auto count = std::invoke(options.trips, source.handle_of(work.frames.frames[frame].enter));
      if (count < decltype(count){}) bad = work.frames.frames[frame].enter;
      return static_cast<std::uint64_t>(count);
    });
    if (bad != none) return problem{.what = fault::bad_cost, .nodes = {bad}};
  }
  return {};
}

/// The same, and how large the values are.
template <class Node, class Options>
constexpr result<workload, Node> ask_workload(const plan<Node>& source, const Options& options,
                                              memory_answers memory = {}) {
  workload work(source);
  auto bytes = ask_bytes(source, work.carried, options.bytes, std::uint64_t{0});
  if (!bytes) return bytes.error();
  work.bytes = std::move(*bytes);
  work.memory = std::move(memory);
  for (const sized_value& unread : work.memory.results) work.bytes.push_back(unread.bytes);
  size_storage_by_views(source, work.state, work, work.bytes);
  if (const auto found = ask_runs(source, options, work)) return source.named(*found);
  return work;
}

/// Turns each node's cost into that of all its runs. It fills in `work` only if the graph has branches or loops.
template <class Node, class Options, number Ticks>
constexpr std::optional<problem> charge_runs(const plan<Node>& source, const Options& options,
                                             std::vector<Ticks>& costs, std::optional<workload>& work) {
  if (!source.records().may_have(role::switch_) && !source.records().may_have(role::enter)) return {};
  if (auto found = ask_runs(source, options, work.emplace(source))) return found;
  for (id node = 0; node < costs.size(); ++node) costs[node] = saturating_times(costs[node], work->runs_of(node));
  return {};
}

/// An edge whose delay would have to be kept inside a cluster, or would let a member start before its cluster does.
constexpr std::optional<problem> find_delay_in_cluster(const topology& graph, const cluster_table& clusters) {
  for (id edge = 0; edge < graph.edge_count() && graph.has_delays(); ++edge) {
    const edge_record& ends = graph.edges[edge];
    const bool touches_one = clusters[ends.source] != none || clusters[ends.target] != none;
    const bool is_lost = graph.delay(edge) < 0 ? touches_one : clusters.joins(ends.source, ends.target);
    if (ends.live() && graph.delay(edge) != 0 && is_lost)
      return problem{.what = fault::has_delay, .nodes = {ends.source, ends.target}};
  }
  return {};
}

/// Finds the units in which the nodes run: in the order that is followed, or else in program order.
constexpr std::optional<problem> form_units(const sites& where, workload& work) {
  const auto clusters = clusters_of(*work.source, where);
  if (!clusters) return clusters.error();
  if (clusters->empty()) return {};
  if (auto found = find_delay_in_cluster(*work.graph, *clusters)) return found;
  const auto units = [&] {
    if (work.followed.order.empty()) return units_of(*work.source, steps(*work.source), *clusters);
    return keep_clusters_whole(*work.source, work.followed, *clusters);
  }();
  if (!units) return units.error();
  work.units = *units;
  return {};
}

}  // namespace flowpass::detail
