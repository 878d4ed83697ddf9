#pragma once

#include <optional>
#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/flags.hpp>

namespace flowpass::detail {

/// The frame that is outside every loop.
inline constexpr id root_frame = 0;

struct frame_record {
  id parent = none;
  id enter = none;  ///< One of its enters.
  id loop_cond = none;
};

/// Which loop each node is in.
struct frame_table {
  std::vector<frame_record> frames;
  std::vector<id> of_inputs;   ///< The frame that a node's inputs are in, which is the one that it fires in.
  std::vector<id> of_outputs;  ///< Differs for an enter or an exit.
  std::optional<problem> fault = {};
};

constexpr bool may_have_loops(const topology& graph) {
  return graph.may_have(role::enter) || graph.may_have(role::exit) || graph.may_have(role::next_iteration) ||
         graph.may_have(role::loop_cond);
}

/// For the passes that take no loops.
constexpr std::optional<problem> find_loop(const topology& graph) {
  for (id node = 0; node < graph.node_count() && graph.may_have(role::enter); ++node) {
    if (graph.role_of(node) == role::enter) return problem{.what = fault::has_loop, .nodes = {node}};
  }
  return {};
}

/// For the passes that cannot honour a delay, or with `only_negative` one that lets two nodes run at once.
constexpr std::optional<problem> find_delay(const topology& graph) {
  for (id edge = 0; edge < graph.edge_count() && graph.has_delays(); ++edge) {
    const edge_record& it = graph.edges[edge];
    if (it.live() && graph.delay(edge) != 0) return problem{.what = fault::has_delay, .nodes = {it.source, it.target}};
  }
  return {};
}

/// Works out the frame of a node's outputs from that of its inputs.
constexpr std::optional<problem> pass_through(const topology& graph, id node, frame_table& table) {
  const node_record& it = graph.nodes[node];
  const id here = table.of_outputs[node] = table.of_inputs[node];
  if (it.role == role::enter) {
    if (it.frame == none) return problem{.what = fault::missing_frame, .nodes = {node}};
    frame_record& entered = table.frames[it.frame];
    if (entered.enter == none) entered = {.parent = here, .enter = node};
    if (entered.parent != here) return problem{.what = fault::two_parent_frames, .nodes = {entered.enter, node}};
    table.of_outputs[node] = it.frame;
  } else if (it.role == role::exit || it.role == role::next_iteration || it.role == role::loop_cond) {
    if (here == root_frame) return problem{.what = fault::outside_any_loop, .nodes = {node}};
    frame_record& frame = table.frames[here];
    if (it.role == role::exit) table.of_outputs[node] = frame.parent;
    if (it.role != role::loop_cond) return {};
    if (frame.loop_cond != none) return problem{.what = fault::two_loop_conds, .nodes = {frame.loop_cond, node}};
    frame.loop_cond = node;
  }
  return {};
}

/// The frames of a graph without cycles, or the first fault in them. An owner is in that of its inputs and captures,
/// and so is all inside it.
constexpr frame_table frames_of(const basic_plan& source) {
  const topology& graph = source.records();
  frame_table table{.frames = std::vector<frame_record>(graph.frames, frame_record{}),
                    .of_inputs = std::vector<id>(graph.node_count(), root_frame),
                    .of_outputs = std::vector<id>(graph.node_count(), root_frame)};
  if (!may_have_loops(graph)) return table;
  const auto require_same_frame = [&](id from, id to) {
    if (table.fault || table.of_outputs[from] == table.of_inputs[to]) return;
    table.fault = problem{.what = fault::mixed_frames, .nodes = {to, from}};
  };
  flags has_frame(graph.node_count());
  for (const id node : source.order()) {
    const id unit = graph.lifted(node, none);
    for (const id edge : source.inputs(node)) {
      const edge_record& it = graph.edges[edge];
      if (graph.is_back_edge(it) || graph.body_of(it.source) != none) continue;
      if (!has_frame[unit]) table.of_inputs[unit] = table.of_outputs[it.source];
      has_frame.set(unit);
      require_same_frame(it.source, unit);
    }
    if (!table.fault) table.fault = pass_through(graph, node, table);
    if (table.fault) return table;
  }
  for (id node = 0; node < graph.bodies.of_node.size(); ++node) {
    if (graph.body_of(node) != none)
      table.of_inputs[node] = table.of_outputs[node] = table.of_inputs[graph.outermost(node)];
  }
  each_edge(graph, [&](id /*edge*/, const edge_record& it) { require_same_frame(it.source, it.target); });
  for (const channel_ends& ends : channels_of(graph)) {
    if (ends.joined()) require_same_frame(ends.send, ends.recv);
  }
  return table;
}

/// The successors of each node, and one more node for each frame, which stands before all its exits, and after all its
/// nodes with the role `gate`.
constexpr adjacency precedence_through_frames(const topology& graph, const frame_table& table, role gate) {
  const id nodes = graph.node_count();
  return group(nodes + graph.frames, [&](auto emit) {
    each_precedence(graph, emit);
    for (id node = 0; node < nodes && graph.frames > 1; ++node) {
      if (graph.role_of(node) == gate) emit(node, nodes + table.of_outputs[node]);
      if (graph.role_of(node) == role::exit) emit(nodes + table.of_inputs[node], node);
    }
  });
}

/// Through its back edges any exit of a loop may depend on any enter.
constexpr adjacency precedence_with_whole_loops(const topology& graph, const frame_table& table) {
  return precedence_through_frames(graph, table, role::enter);
}

/// Whatever takes a loop's body once needs the end of that body, or the exits would come first.
constexpr adjacency precedence_with_body_ends(const topology& graph, const frame_table& table) {
  return precedence_through_frames(graph, table, role::next_iteration);
}

/// An exit that leads back into the body of its own loop would wait for itself.
constexpr std::optional<problem> find_reentry(const topology& graph, const frame_table& table) {
  if (graph.frames == 1) return {};
  const adjacency successors = precedence_with_body_ends(graph, table);
  return cycle_among(graph.node_count(), successors, kahn_order(successors));
}

}  // namespace flowpass::detail
