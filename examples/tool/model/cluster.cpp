#include "model/cluster.hpp"

#include <algorithm>

#include <flowpass/passes/cluster.hpp>
#include <flowpass/passes/coarsen.hpp>

#include "model/answers.hpp"
#include "model/passes.hpp"
#include "model/results.hpp"
#include "model/traits.hpp"
#include "system/progress.hpp"

namespace tool {
namespace {

void refuse_clusters(const graph& source) {
  for (const node& it : source.nodes) {
    if (!it.cluster()) continue;
    throw failure("node {} is already in the cluster {}; give --replace to dissolve the graph's clusters and regroup",
                  shown(it.id), shown(it.attributes.get("cluster")));
  }
}

/// Membership was the only record that a node is fusible, so that is written down.
void dissolve_clusters(graph& it) {
  for (node& member : it.nodes) {
    if (!member.cluster()) continue;
    if (member.attributes.get("fusible").is_null()) member.attributes.set("fusible", value::yes());
    member.attributes.erase("cluster");
  }
  read_keys(it);
}

void write_clusters(graph& it, const flowpass::clustering<node_index>& found) {
  for (std::int64_t name = 0; const auto& cluster : found.clusters) {
    for (const node_index index : cluster.nodes) it.nodes[index].attributes.set("cluster", value::of_integer(name));
    ++name;
  }
  forget_plans(it, plan_kind::stages);
  read_keys(it);
}

}  // namespace

clustered_graph clustered(const graph& source, const cluster_rules& rules) {
  const plan checked = validated(source);
  if (!rules.replace) refuse_clusters(source);
  graph result = source;
  dissolve_clusters(result);
  const flowpass::cluster_options options{
      .device_of = field_of(result, &node::device), .min_size = rules.min_size, .max_size = rules.max_size};
  const auto found = value_of(flowpass::cluster(checked, field_of(result, &node::fusible), options), source);
  write_clusters(result, found);
  const auto fusible = static_cast<std::size_t>(std::ranges::count(result.nodes, true, &node::fusible));
  return {.graph = std::move(result), .clusters = found.clusters.size(), .fusible = fusible};
}

coarsened_graph coarsened(const graph& source, const placing_rules& rules, bool replace, double effort) {
  if (!replace) refuse_clusters(source);
  const progress_line line("coarsen");
  const flowpass::coarsen_options options{field_of(source, &node::device), effort, line.report, trips_in(source),
                                          taken_in(source)};
  const auto found =
      value_of(flowpass::coarsen(validated(source), rules.devices, rules.overhead, costs_in(source), options), source);
  graph result = source;
  dissolve_clusters(result);
  for (node_index index = 0; node & it : result.nodes) {
    // `cluster --replace` would otherwise take membership of a task to mean that a node is fusible.
    if (found(index++) && it.attributes.get("fusible").is_null()) it.attributes.set("fusible", value::no());
  }
  write_clusters(result, found);
  return {std::move(result), found.task_count, found.plain_makespan, found.makespan, found.lower_bound};
}

}  // namespace tool
