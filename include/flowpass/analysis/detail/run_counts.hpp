#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/core/time.hpp>

namespace flowpass::detail {

/// What is live in a run of a graph, and how often each node runs.
struct run_counts {
  const basic_plan* source;
  const topology* graph = &source->records();
  frame_table frames = frames_of(*source);
  std::vector<channel_ends> channels = channels_of(*graph);
  /// For each frame: the product of the trip counts of it and those around it.
  std::vector<std::uint64_t> repeats = std::vector<std::uint64_t>(graph->frames, 1);
  flags dead_nodes = {};
  flags dead_edges = {};

  constexpr explicit run_counts(const basic_plan& whole) : source(&whole) {}

  [[nodiscard]] constexpr id send_of(id node) const { return detail::send_of(*graph, channels, node); }

  /// How often a node is charged. An exit is live once for each run of its loop.
  [[nodiscard]] constexpr std::uint64_t runs_of(id node) const {
    if (!graph->live(node) || dead_nodes[node] || dead_nodes[send_of(node)]) return 0;
    return repeats[graph->role_of(node) == role::exit ? frames.of_outputs[node] : frames.of_inputs[node]];
  }

  /// How often a node's output is sent. An invariant enter gives its value to every iteration.
  [[nodiscard]] constexpr std::uint64_t sends_of(id node) const {
    return graph->nodes[node].loop_invariant ? repeats[frames.of_outputs[node]] : runs_of(node);
  }

  /// How often a control edge or dead mark leaves a node.
  [[nodiscard]] constexpr std::uint64_t signals_of(id node) const { return std::max<std::uint64_t>(sends_of(node), 1); }

  /// `trips_of(frame)` is how often the frame's body runs each time that it is entered.
  template <class TripsOf>
  constexpr void set_trips(const TripsOf& trips_of) {
    for (const id node : source->order()) {  // A frame is first entered after the one around it.
      const id frame = graph->nodes[node].frame;
      if (frame == none || frames.frames[frame].enter != node) continue;
      repeats[frame] = saturating_times(repeats[frames.frames[frame].parent], trips_of(frame));
    }
  }

  /// `taken_by(node)` is the one live output of a switch, or a negative number if both are.
  template <class TakenBy>
  constexpr void take_branches(const TakenBy& taken_by) {
    for (const id node : source->order()) {
      dead_nodes.set(node, dies_of(node, source->inputs(node)));
      const bool no_value = dead_nodes[node] || dead_nodes[send_of(node)];
      const int taken = graph->role_of(node) == role::switch_ ? taken_by(node) : -1;
      for (const id edge : source->outputs(node)) {
        const bool untaken = taken >= 0 && graph->ports(edge).output != taken;
        dead_edges.set(edge, graph->edges[edge].is_data() ? no_value || untaken : dead_nodes[node]);
      }
    }
  }

 private:
  [[nodiscard]] constexpr bool dies_of(id node, std::span<const id> inputs) const {
    const role r = graph->role_of(node);
    if (!ignores_dead_inputs(r)) return std::ranges::any_of(inputs, [&](id edge) { return dead_edges[edge]; });
    if (r != role::merge) return false;
    return std::ranges::all_of(inputs, [&](id edge) {
      return dead_edges[edge] || !graph->edges[edge].is_data() || graph->is_back_edge(graph->edges[edge]);
    });
  }
};

/// Asks which way branches go, and how often loops go round.
template <class Node, class Options>
constexpr std::optional<problem> count_runs_into(const plan<Node>& source, const Options& options, run_counts& work) {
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

/// Turns each node's cost into that of all its runs. It fills in `work` only if the graph has branches or loops.
template <class Node, class Options, number Ticks>
constexpr std::optional<problem> charge_runs(const plan<Node>& source, const Options& options,
                                             std::vector<Ticks>& costs, std::optional<run_counts>& work) {
  if (!source.records().may_have(role::switch_) && !source.records().may_have(role::enter)) return {};
  if (auto found = count_runs_into(source, options, work.emplace(source))) return found;
  for (id node = 0; node < costs.size(); ++node) costs[node] = saturating_times(costs[node], work->runs_of(node));
  return {};
}

}  // namespace flowpass::detail
