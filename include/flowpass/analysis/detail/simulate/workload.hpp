#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include <flowpass/analysis/detail/units.hpp>
#include <flowpass/analysis/values.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/detail/memory_answers.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/core/time.hpp>

namespace flowpass::detail {

template <number Ticks>
constexpr Ticks saturating_times(Ticks ticks, std::uint64_t count) {
  constexpr Ticks most = std::numeric_limits<Ticks>::max();
  if (count == 1 || ticks == 0) return ticks;
  if constexpr (std::is_integral_v<Ticks>) {
    return count > static_cast<std::uint64_t>(most / ticks) ? most
                                                            : static_cast<Ticks>(ticks * static_cast<Ticks>(count));
  } else {
    return count > 1 && ticks > most / static_cast<Ticks>(count) ? most : ticks * static_cast<Ticks>(count);
  }
}

/// What there is to do in a graph, wherever it is placed: what is live, how often it runs, and what it yields.
struct workload {
  const basic_plan* source;
  const topology* graph = &source->records();
  frame_table frames = frames_of(*source);
  std::vector<channel_ends> channels = channels_of(*graph);
  variables state{*source};
  flowpass::values carried{*source, state};
  std::vector<std::uint64_t> bytes = {};  ///< Of each carried value, and then of each of the results in `memory`.
  memory_answers memory = {};
  run_units units = {};        ///< None unless there are clusters.
  numbered_run followed = {};  ///< Empty unless the run follows a plan.
  /// For each frame: the product of the trip counts of it and those around it.
  std::vector<std::uint64_t> repeats = std::vector<std::uint64_t>(graph->frames, 1);
  flags dead_nodes = {};
  flags dead_edges = {};

  constexpr explicit workload(const basic_plan& whole) : source(&whole) {}

  /// The values are numbered as `bytes` is.
  constexpr value operator[](id number) const {
    return number < carried.size() ? carried[number] : memory.results[number - carried.size()].made;
  }
  [[nodiscard]] constexpr id on(id edge) const { return carried.on(edge); }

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

/// The node whose device `node` runs on. As in `partition`, a pure view of state follows that state.
constexpr id host_of(const workload& work, id node) {
  return work.state[node] && work.graph->nodes[node].pure ? work.state.origin_of(node) : node;
}

constexpr void keep_views_with_storage(const workload& work, std::vector<id>& device) {
  for (id node = 0; node < device.size(); ++node) device[node] = device[host_of(work, node)];
}

}  // namespace flowpass::detail
