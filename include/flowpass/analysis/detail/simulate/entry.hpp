#pragma once

// The simulator turns the nodes, and the transfers between them, into one graph of tasks, and runs that event by event.
// Memory is worked out afterwards from the times, since it never holds a task up.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/question.hpp>
#include <flowpass/analysis/detail/simulate/report.hpp>
#include <flowpass/analysis/detail/simulate/shared_run.hpp>
#include <flowpass/analysis/detail/simulate/sized_workload.hpp>
#include <flowpass/analysis/detail/simulate/turns.hpp>
#include <flowpass/analysis/detail/slowest_arms.hpp>

namespace flowpass::detail {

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

constexpr std::optional<problem> find_starved(const workload& work, const std::vector<id>& device,
                                              const std::vector<id>& slots) {
  for (const channel_ends& ends : work.channels) {
    if (ends.send == none && ends.recv != none) return problem{.what = fault::no_sender, .nodes = {ends.recv}};
  }
  for (id node = 0; node < device.size(); ++node) {
    if (work.graph->live(node) && slots[device[node]] == 0) return problem{.what = fault::no_slot, .nodes = {node}};
  }
  return {};
}

template <number Ticks>
constexpr bool has_too_many_bytes(const numbered_schedule<Ticks>& made) {
  const auto holds_too_many = [](const device_use<id, Ticks>& use) {
    return is_saturated(use.peak_bytes) || is_saturated(use.persistent_bytes);
  };
  const auto carries_too_many = [](const channel_use<Ticks>& use) { return is_saturated(use.bytes); };
  return std::ranges::any_of(made.devices, holds_too_many) || std::ranges::any_of(made.channels, carries_too_many);
}

/// `remaining` has the longest path from each task.
template <number Ticks>
constexpr task_choice choice_by(policy chosen, std::vector<std::int64_t> urgency, const std::vector<Ticks>& remaining) {
  if (!urgency.empty()) return {.urgency = std::move(urgency)};
  task_choice choice{.policy = chosen};
  if (chosen == policy::longest_path) {
    for (const Ticks length : remaining) choice.urgency.push_back(order_key(length));
  }
  return choice;
}

template <number Ticks>
FLOWPASS_ENTRY result<numbered_schedule<Ticks>, id> find_schedule(const basic_plan& source,
                                                                  simulation_question<Ticks> question) {
  auto work = sized_workload(source, std::move(question.memory), *question.fill_in_runs);
  if (!work) return work.error();
  work->followed = std::move(question.followed);
  if (const auto found = form_units(*question.clusters, *work)) return *found;
  std::vector<id>& device = question.device;
  if (needs_dependencies(source.records())) keep_views_with_storage(*work, device);
  std::vector<id> slots = question.slots;
  slots.resize(question.devices, 1);
  if (const auto found = find_starved(*work, device, slots)) return *found;
  auto claims = claims_of(source.records(), question.limits);
  if (!claims) return claims.error();
  const sharing shared{std::move(question.share), std::move(*claims)};
  take_slowest_arms(*work, question.costs, [&](id node) {
    const bool runs_in_turn = !work->followed.order.empty() || work->units.first(node) != work->units.last(node);
    return runs_in_turn ? 1 : slots[device[node]];
  });

  transfer_clock<Ticks>& clock = question.clock;
  if (clock.control_latency) clock.checked(*clock.control_latency);
  simulation<Ticks> run{&*work, &device, task_builder(*work, device, clock).build(question.costs, question.devices)};
  if (clock.failed) return problem{.what = fault::bad_transfer_time};
  const std::vector<id> order = kahn_order(run.tasks.successors);
  if (const auto found = cycle_among(source.id_limit(), run.tasks.successors, order)) return *found;
  run.remaining = remaining_paths(run.tasks.successors, order, run.tasks.duration);

  const task_choice choice = choice_by(question.policy, std::move(question.urgency), run.remaining);
  const bool follows = !work->followed.order.empty();
  if (follows && question.slots.empty()) slots = streams_on_devices(work->followed, run.tasks);
  const adjacency turns = follows ? with_turns(*work, device, run.tasks) : adjacency{};
  auto runs = run_shared(*work, run.tasks, follows ? turns : run.tasks.successors, slots, choice, shared);
  if (!runs) return runs.error();
  run.runs = std::move(*runs);
  if (follows) find_ready_times(run.tasks, run.runs);
  spread_clusters(work->units, run.tasks, run.runs);
  numbered_schedule<Ticks> made = run.report(slots);
  if (has_too_many_bytes(made)) return problem{.what = fault::overflow};
  return made;
}

#if defined(FLOWPASS_COMPILED)
template result<numbered_schedule<std::int64_t>, id> find_schedule(const basic_plan&,
                                                                   simulation_question<std::int64_t>);
template result<numbered_schedule<double>, id> find_schedule(const basic_plan&, simulation_question<double>);
#endif

}  // namespace flowpass::detail
