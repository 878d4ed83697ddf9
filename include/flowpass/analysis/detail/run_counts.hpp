#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <flowpass/core/detail/brackets.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/core/time.hpp>

namespace flowpass::detail {

constexpr bool is_bracket(const topology& graph, id node) { return graph.nodes[node].added == reason::bracket; }

/// The node whose start is that of `node`: the start of an owner's bodies, and otherwise itself.
constexpr id opening_of(const topology& graph, id node) {
  return graph.bodies.has_brackets && graph.is_owner(node) ? graph.bodies.start_of(node) : node;
}

/// The `id_limit` of the plan before it got its brackets, which come last.
constexpr id first_bracket(const topology& graph) {
  id limit = graph.node_count();
  while (limit > 0 && is_bracket(graph, limit - 1)) --limit;
  return limit;
}

/// False if each node runs just once.
constexpr bool needs_run_counts(const topology& graph) {
  return graph.may_have(role::switch_) || graph.may_have(role::enter) || graph.has_bodies();
}

/// What is live in a run of a graph, and how often each node runs.
struct run_counts {
  const basic_plan* source;
  const topology* graph = &source->records();
  frame_table frames = frames_of(*source);
  std::vector<channel_ends> channels = channels_of(*graph);
  /// For each frame: the product of the trip counts of it and those around it.
  std::vector<std::uint64_t> repeats = std::vector<std::uint64_t>(graph->frames, 1);
  /// For each body: how often it runs each time that its owner does, and each time that its outermost owner does.
  std::vector<std::uint64_t> turns = std::vector<std::uint64_t>(graph->bodies.list.size(), 1);
  std::vector<std::uint64_t> body_runs = turns;
  flags dead_nodes = {};
  flags dead_edges = {};

  constexpr explicit run_counts(const basic_plan& whole) : source(&whole) {}

  [[nodiscard]] constexpr id send_of(id node) const { return detail::send_of(*graph, channels, node); }

  /// How often a node is charged. An exit is live once for each run of its loop.
  [[nodiscard]] constexpr std::uint64_t runs_of(id node) const {
    if (!graph->live(node) || dead_nodes[node] || dead_nodes[send_of(node)]) return 0;
    if (const id body = graph->body_of(node); body != none)
      return saturating_times(repeats[frames.of_inputs[node]], body_runs[body]);
    return repeats[graph->role_of(node) == role::exit ? frames.of_outputs[node] : frames.of_inputs[node]];
  }

  /// How often a node's output is sent. An invariant enter gives its value to every iteration.
  [[nodiscard]] constexpr std::uint64_t sends_of(id node) const {
    return graph->nodes[node].loop_invariant ? repeats[frames.of_outputs[node]] : runs_of(node);
  }

  /// How often a control edge or dead mark leaves a node.
  [[nodiscard]] constexpr std::uint64_t signals_of(id node) const { return std::max<std::uint64_t>(sends_of(node), 1); }

  /// True if an edge's delay is not waited out: it is dead, or leads into a body that does not run.
  [[nodiscard]] constexpr bool is_idle(id edge) const {
    const id body = graph->body_of(graph->edges[edge].target);
    return dead_edges[edge] || (body != none && body_runs[body] == 0);
  }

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

  /// Works out `body_runs` from the `turns`. All that is in a body which never runs is dead.
  constexpr void count_body_runs() {
    const std::span<const id> order = source->order();
    for (std::size_t at = order.size(); at-- > 0;) {  // An owner comes after its contents.
      const id node = order[at];
      const std::uint64_t runs = graph->body_of(node) == none ? 1 : body_runs[graph->body_of(node)];
      if (runs == 0) kill(node);
      if (!graph->is_owner(node)) continue;
      for (const id body : graph->bodies.of_owner(node))
        body_runs[body] = dead_nodes[node] ? 0 : saturating_times(runs, turns[body]);
    }
  }

  /// A count that was cut short would give a wrong time, which a double holds without complaint.
  [[nodiscard]] constexpr std::optional<problem> find_overflow() const {
    for (id node = 0; node < graph->node_count() && (graph->frames > 1 || graph->has_bodies()); ++node) {
      if (is_saturated(runs_of(node))) return problem{.what = fault::overflow};
    }
    return {};
  }

  /// Turns the cost of one run of each node into that of all its runs.
  template <number Ticks>
  constexpr void charge(std::vector<Ticks>& costs) const {
    for (id node = 0; node < costs.size(); ++node) costs[node] = saturating_times(costs[node], runs_of(node));
  }

 private:
  constexpr void kill(id node) {
    dead_nodes.set(node);
    for (const id edge : source->outputs(node)) dead_edges.set(edge);
  }

  [[nodiscard]] constexpr bool dies_of(id node, std::span<const id> inputs) const {
    if (graph->is_owner(node)) return dead_nodes[opening_of(*graph, node)];
    const role r = graph->role_of(node);
    if (!ignores_dead_inputs(r)) return std::ranges::any_of(inputs, [&](id edge) { return dead_edges[edge]; });
    if (r != role::merge) return false;
    return std::ranges::all_of(inputs, [&](id edge) {
      return dead_edges[edge] || !graph->edges[edge].is_data() || graph->is_back_edge(graph->edges[edge]);
    });
  }
};

/// Asks how often a `repeat` goes round. False if the answer is negative.
template <class Node, class Trips>
constexpr bool count_trips_into(const plan<Node>& source, id owner, const Trips& trips_of, run_counts& work) {
  if constexpr (given<Trips>) {
    const auto trips = std::invoke(trips_of, source.handle_of(owner));
    if (trips < decltype(trips){}) return false;
    for (const id body : work.graph->bodies.of_owner(owner)) work.turns[body] = static_cast<std::uint64_t>(trips);
  }
  return true;
}

/// Asks which body a `one_of` takes. If that is not said, all are live. False if the answer is negative.
template <class Node, class Taken>
constexpr bool take_arm_into(const plan<Node>& source, id owner, const Taken& taken_by, run_counts& work) {
  if constexpr (given<Taken>) {
    const std::optional<int> taken = std::invoke(taken_by, source.handle_of(owner));
    if (!taken) return true;
    if (*taken < 0) return false;
    const body_facts& bodies = work.graph->bodies;
    for (const id body : bodies.of_owner(owner)) work.turns[body] = bodies.list[body].number == *taken ? 1 : 0;
  }
  return true;
}

/// Asks both of each owner.
template <class Node, class Options>
constexpr std::optional<problem> count_turns_into(const plan<Node>& source, const Options& options, run_counts& work) {
  const topology& graph = *work.graph;
  if (!graph.has_bodies()) return work.find_overflow();
  for (id node = 0; node < graph.node_count(); ++node) {
    const body_kind kind = graph.is_owner(node) ? graph.nodes[node].bodies : body_kind::none;
    if (kind == body_kind::repeat && !count_trips_into(source, node, options.trips, work))
      return problem{.what = fault::bad_cost, .nodes = {node}};
    if (kind == body_kind::one_of && !take_arm_into(source, node, options.taken, work))
      return problem{.what = fault::bad_arm, .nodes = {node}};
  }
  work.count_body_runs();
  return work.find_overflow();
}

/// Asks which way branches go, and how often loops go round. A plan with bodies needs its brackets.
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
  return count_turns_into(source, options, work);
}

/// Turns each node's cost into that of all its runs. It fills in `work` only if the graph `needs_run_counts`.
template <class Node, class Options, number Ticks>
constexpr std::optional<problem> charge_runs(const plan<Node>& source, const Options& options,
                                             std::vector<Ticks>& costs, std::optional<run_counts>& work) {
  if (!needs_run_counts(source.records())) return {};
  if (auto found = count_runs_into(source, options, work.emplace(source))) return found;
  work->charge(costs);
  return {};
}

}  // namespace flowpass::detail
