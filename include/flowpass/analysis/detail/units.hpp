#pragma once

// A cluster runs as one unit: it starts when all that its members wait for has ended, and what waits for any of them
// waits for the last.

#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/core/detail/clusters.hpp>
#include <flowpass/core/launches.hpp>

namespace flowpass::detail {

/// True of a constant or variable that waits for nothing. If it has no stream, it is there before the run.
constexpr bool is_there_from_the_start(const basic_plan& source, id node) {
  const role kind = source.records().role_of(node);
  return (kind == role::constant || kind == role::variable) && source.inputs(node).empty();
}

/// Each cluster and each other node, numbered in an order in which they can run.
struct run_units {
  std::vector<id> of = {};  ///< For each node id.
  adjacency members = {};   ///< For each unit, in the order in which they run.

  [[nodiscard]] constexpr id size() const { return members.size(); }

  /// The members that start and end the unit of a node. With no units, the node itself.
  [[nodiscard]] constexpr id first(id node) const { return has(node) ? members[of[node]].front() : node; }
  [[nodiscard]] constexpr id last(id node) const { return has(node) ? members[of[node]].back() : node; }

  /// For each unit, those that an edge or channel leads to. `listed` has the nodes that the units were made of.
  [[nodiscard]] constexpr adjacency successors(const basic_plan& source, const steps& listed) const {
    std::vector<id> of_step = zeros(listed.size());
    for (id step = 0; step < listed.size(); ++step) of_step[step] = of[listed.node[step]];
    return group(size(), [&](auto emit) {
      listed.each_arc(source, [&](id earlier, id later) {
        if (of_step[earlier] != of_step[later]) emit(of_step[earlier], of_step[later]);
      });
    });
  }

  /// Lists the members of each unit as `order` does.
  constexpr void list_members(id count, const std::vector<id>& order) {
    members.assign(count, [&](auto emit) {
      for (const id node : order) emit(of[node], node);
    });
  }

 private:
  [[nodiscard]] constexpr bool has(id node) const { return node < of.size() && of[node] != none; }
};

/// The units keep as close to the order of their first members in `listed` as their edges allow.
constexpr result<run_units, id> units_of(const basic_plan& source, const steps& listed, const cluster_table& clusters) {
  run_units units{std::vector<id>(source.id_limit(), none)};
  std::vector<id> of_cluster(clusters.count, none);
  id count = 0;
  for (const id node : listed.node) {
    id& unit = clusters[node] == none ? units.of[node] : of_cluster[clusters[node]];
    if (unit == none) unit = count++;
    units.of[node] = unit;
  }
  units.list_members(count, listed.node);
  if (clusters.empty()) return units;

  const adjacency successors = units.successors(source, listed);
  const std::vector<id> order = detail::program_order(successors);
  if (std::optional<problem> cycle = cycle_among(count, successors, order)) {
    for (id& culprit : cycle->nodes) culprit = units.members[culprit].front();
    return problem{.what = fault::cluster_cycle, .nodes = std::move(cycle->nodes)};
  }
  const std::vector<id> position = positions(order, count);
  for (const id node : listed.node) units.of[node] = position[units.of[node]];
  units.list_members(count, listed.node);
  return units;
}

/// Program order, in which a cluster waits until all its members can run.
constexpr result<std::vector<id>, id> clustered_program_order(const basic_plan& source, const cluster_table& clusters) {
  steps listed(source);
  if (clusters.empty()) return std::move(listed.node);
  auto units = units_of(source, listed, clusters);
  if (!units) return units.error();
  return std::move(units->members.items);
}

/// A node that is launched between the members of a cluster, or a member on another stream than the rest. A trigger
/// does no work, so it may stand anywhere.
constexpr std::optional<problem> find_split_cluster(const basic_plan& source, const numbered_run& run,
                                                    const cluster_table& clusters) {
  std::vector<id> latest_member(clusters.count, none);
  id previous = none;
  for (const id node : run.listed) {
    if (node >= source.records().user_nodes && source.records().role_of(node) == role::trigger) continue;
    if (source.records().outermost(node) != node) continue;
    const id member = clusters[node] == none ? none : std::exchange(latest_member[clusters[node]], node);
    if (member != none && member != previous)
      return problem{.what = fault::split_cluster, .nodes = {member, node, previous}};
    if (member != none && !run.stream.empty() && run.stream[member] != run.stream[node])
      return problem{.what = fault::cluster_apart, .nodes = {member, node}};
    previous = node;
  }
  return {};
}

/// Checks that a run keeps each cluster whole, and moves what it did not list out of them. Returns its units, or none
/// if there are no clusters.
constexpr result<run_units, id> keep_clusters_whole(const basic_plan& source, numbered_run& run,
                                                    const cluster_table& clusters) {
  if (clusters.empty()) return run_units{};
  auto units = units_of(source, steps(source, run.order), clusters);
  if (!units) return units;
  if (const std::optional<problem> found = find_split_cluster(source, run, clusters)) return *found;
  run.order = units->members.items;
  return units;
}

}  // namespace flowpass::detail
