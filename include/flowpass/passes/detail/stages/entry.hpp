#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/workload.hpp>
#include <flowpass/analysis/detail/slowest_arms.hpp>
#include <flowpass/passes/detail/stages/blame.hpp>
#include <flowpass/passes/detail/stages/question.hpp>
#include <flowpass/passes/detail/stages/search.hpp>

namespace flowpass::detail {

constexpr std::optional<problem> time_crossings(stage_facts& facts, const crossing_callback& crossing_time) {
  for (id value = 0; value < facts.bytes.size(); ++value) {
    const std::optional<std::uint64_t> bytes = as_size<std::uint64_t>(facts.bytes[value]);
    if (!bytes) return problem{.what = fault::bad_size, .nodes = {facts.carried[value].maker}};
    facts.time[value] = crossing_time(*bytes);
    if (facts.time[value] < 0) return problem{.what = fault::bad_transfer_time};
  }
  return {};
}

/// Charges each node for all its runs. A value on a side of a branch that is not taken is never sent.
constexpr std::optional<problem> count_runs(stage_facts& facts, const runs_callback& fill_in_runs) {
  const topology& graph = facts.source->records();
  if (!needs_run_counts(graph)) return {};
  run_counts work(*facts.source);
  if (auto found = fill_in_runs(work)) return found;
  take_slowest_arms(work, facts.cost);
  work.charge(facts.cost);
  each_edge(graph, [&](id edge, const edge_record& ends) {
    if (!ends.is_data() || !work.dead_edges[edge]) return;
    facts.bytes[facts.carried.on(edge)] = 0;
    facts.time[facts.carried.on(edge)] = 0;
  });
  return {};
}

constexpr std::optional<problem> fill_in_facts(stage_facts& facts, const stages_question& question) {
  facts.cost = question.costs;
  facts.held = question.held;
  facts.bytes = bytes_by_value(facts.carried, question.edge_bytes);
  size_storage_by_views(*facts.source, variables(*facts.source), facts.carried, facts.bytes);
  facts.time.assign(facts.bytes.size(), 0);
  facts.backward = question.backward;
  const topology& graph = facts.source->records();
  for (id node = 0; node < graph.node_count() && graph.has_bodies(); ++node)
    facts.backward.set(node, question.backward[graph.outermost(node)]);
  facts.inseparable = question.inseparable;
  for (id node = 0; node < facts.cost.size(); ++node) facts.cluster.push_back(question.clusters->cluster(node));
  if (question.crossing_time != nullptr) {
    if (auto found = time_crossings(facts, *question.crossing_time)) return found;
  }
  if (auto found = count_runs(facts, *question.fill_in_runs)) return found;
  double total = 0;
  for (const auto* amounts : {&facts.cost, &facts.bytes, &facts.time}) {
    for (const double amount : *amounts) total += amount;
  }
  if (!(total < greatest_total)) return problem{.what = fault::overflow};
  return {};
}

constexpr problem memory_fault(const stage_facts& facts, const stage_problem& units, const staged& leanest) {
  problem why{.what = fault::memory_too_small, .number = static_cast<std::int64_t>(std::ranges::max(leanest.held))};
  std::vector<double> held = units.held;
  for (id unit = 0; unit < units.size(); ++unit) {
    for (const id net : units.nets_of_unit[unit]) held[unit] += units.nets[net].held;
  }
  id culprit = none;
  for (id node = 0; node < facts.held.size(); ++node) {
    const bool is_over = held[units.unit_of[node]] > units.memory_limit;
    if (is_over && (culprit == none || facts.held[node] > facts.held[culprit])) culprit = node;
  }
  if (culprit != none) why = {fault::node_too_large, {culprit}, why.number};
  return why;
}

/// Leaves out the stages that are empty. A weight is given the first stage that reads it.
constexpr found_stages stages_of_nodes(const stage_facts& facts, const stage_problem& units, const staged& best) {
  std::vector<id> number(units.count, 0);
  for (const id stage : best.stage) number[stage] = 1;
  found_stages found;
  const std::vector<double> bytes = crossing(units, best.stage, units.count, &stage_net::bytes);
  for (id stage = 0; stage < units.count; ++stage) {
    if (std::exchange(number[stage], count_of(found.loads)) == 0) continue;
    if (number[stage] > 0) found.bytes.push_back(bytes[stage]);
    found.loads.push_back(best.load[stage]);
    found.memory.push_back(static_cast<std::uint64_t>(best.held[stage]));
  }
  for (const id unit : units.unit_of) found.stage_of.push_back(number[best.stage[unit]]);
  each_edge(facts.source->records(), [&](id /*edge*/, const edge_record& ends) {
    std::size_t& own = found.stage_of[ends.source];
    if (!facts.is_weight(ends.source) || facts.cluster[ends.source] != none || found.stage_of[ends.target] >= own)
      return;
    found.loads[own] -= facts.cost[ends.source];
    own = found.stage_of[ends.target];
    found.loads[own] += facts.cost[ends.source];
  });
  return found;
}

FLOWPASS_ENTRY result<found_stages, id> find_stages(const basic_plan& source, const stages_question& question) {
  if (source.order().empty()) return found_stages{std::vector<std::size_t>(source.id_limit(), 0)};
  stage_facts facts{&source};
  if (const auto found = fill_in_facts(facts, question)) return *found;
  stage_problem units = stage_unit_builder(facts).build();
  units.count = static_cast<id>(std::min<std::size_t>(question.count, units.size()));
  units.memory_limit = question.memory_limit;
  stage_search search(units, question.effort);
  staged best = search.run();
  if (std::ranges::max(best.held) > units.memory_limit) return memory_fault(facts, units, best);
  if (question.crossing_time == nullptr) best = search.thinned(question.tolerance);
  found_stages found = stages_of_nodes(facts, units, best);
  found.bound = std::min(search.bound(), std::ranges::max(found.loads));
  if (const id unit = overlarge_unit(facts, units, question.count); unit != none)
    found.ties = ties_of(facts, units, unit);
  return found;
}

}  // namespace flowpass::detail
