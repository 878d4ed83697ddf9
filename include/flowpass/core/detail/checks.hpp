#pragma once

// What makes a graph valid, for the describer and the rewriter alike.

#include <optional>
#include <vector>

#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/flags.hpp>

namespace flowpass::detail {

/// The nodes whose ports are to be checked: by default all.
struct suspects {
  id first_node = 0;  ///< It, and all after it.
  id first_edge = 0;  ///< No earlier edge leads into a suspect.
  flags earlier = {};

  constexpr bool operator[](id node) const { return node >= first_node || earlier[node]; }
  constexpr void add(id node) {
    if (node >= first_node) return;
    earlier.set(node);
    first_edge = 0;
  }
};

/// Calls `visit(edge, ports)` for each data edge into a suspect.
constexpr void each_data_edge(auto& graph, const suspects& only, const auto& visit) {
  for (id edge = only.first_edge, end = count_of(graph.port_table); edge < end; ++edge) {
    const edge_record& it = graph.edges[edge];
    if (it.is_data() && it.live() && only[it.target]) visit(it, graph.port_table[edge]);
  }
}

/// The same for those that fill a slot.
constexpr void each_input(auto& graph, const suspects& only, const auto& visit) {
  each_data_edge(graph, only, [&](const edge_record& edge, auto& ports) {
    if (!ports.is_from_body()) visit(edge, ports);
  });
}

/// Gives a slot to each data edge that named none, and checks that every node's slots are 0, 1, 2... once each. Those
/// of a `repeat` may have gaps, since they are the numbers of what it carries.
constexpr std::optional<problem> sort_out_slots(topology& graph, const suspects& only, const std::vector<id>& counts) {
  std::vector<id> first(counts.size() + 1, 0);
  for (id node = 0; node < counts.size(); ++node) first[node + 1] = first[node] + counts[node];
  flags taken(first.back());
  std::optional<problem> found;
  each_input(graph, only, [&](const edge_record& edge, edge_ports at) {
    if (found || at.input == next_input) return;
    const auto slot = static_cast<id>(at.input);
    if (at.input < 0) {
      found = problem{.what = fault::no_such_input, .nodes = {edge.target}, .number = at.input};
    } else if (slot < counts[edge.target] && taken[first[edge.target] + slot]) {
      found = problem{.what = fault::duplicate_input, .nodes = {edge.target}, .number = at.input};
    } else if (slot < counts[edge.target]) {
      taken.set(first[edge.target] + slot);
    }
  });
  if (found) return found;

  std::vector<id> lowest_free(counts.size(), 0);
  const auto take_free_slot = [&](id node) {
    while (taken[first[node] + lowest_free[node]]) ++lowest_free[node];
    return static_cast<int>(lowest_free[node]++);
  };
  each_input(graph, only, [&](const edge_record& edge, edge_ports& at) {
    if (at.input == next_input) at.input = take_free_slot(edge.target);
  });
  // A slot past the end leaves one before it empty.
  each_input(graph, only, [&](const edge_record& edge, edge_ports at) {
    if (found || static_cast<id>(at.input) < counts[edge.target]) return;
    if (graph.nodes[edge.target].bodies == body_kind::repeat) return;
    found = problem{.what = fault::missing_input, .nodes = {edge.target}, .number = take_free_slot(edge.target)};
  });
  return found;
}

/// How many data inputs each node has, and the first fault in their slots.
struct input_counts {
  std::vector<id> counts;
  std::optional<problem> fault = {};
};

/// Slots mostly come in turn, or if `none_is_named` are given out so, and then one pass is enough.
constexpr input_counts count_inputs(topology& graph, const suspects& only, bool none_is_named) {
  input_counts found{zeros(graph.nodes.size())};
  bool in_turn = true;
  each_input(graph, only, [&, counts = found.counts.data()](const edge_record& edge, edge_ports& at) {
    const auto slot = static_cast<int>(counts[edge.target]++);
    if (none_is_named) at.input = slot;
    in_turn = in_turn && at.input == slot;
  });
  if (!in_turn) found.fault = sort_out_slots(graph, only, found.counts);
  return found;
}

constexpr bool takes_inputs(role r, id count) {
  if (r == role::ordinary || r == role::opaque || r == role::variable) return true;
  if (r == role::noop || r == role::constant || r == role::trigger || r == role::recv) return count == 0;
  if (r == role::merge) return count >= 1;
  return count == (r == role::switch_ ? 2U : 1U);
}

/// A merge's output 1 says which input it forwarded.
constexpr bool has_output(role r, int output) {
  if (output < 0 || r == role::noop || r == role::trigger || r == role::send) return false;
  if (r == role::ordinary || r == role::opaque || r == role::variable) return true;
  return output < (r == role::switch_ || r == role::merge ? 2 : 1);
}

constexpr std::optional<problem> check_ports(const topology& graph, const suspects& only,
                                             const std::vector<id>& counts) {
  if (graph.port_table.empty() && graph.roles <= 1) return {};
  for (id node = 0; node < graph.node_count(); ++node) {
    if (!only[node] || takes_inputs(graph.role_of(node), counts[node])) continue;
    return problem{.what = fault::wrong_input_count, .nodes = {node}, .number = counts[node]};
  }
  std::optional<problem> found;
  const bool loops = graph.may_have(role::next_iteration);
  flags fed(loops ? graph.node_count() : 0);
  each_data_edge(graph, only, [&](const edge_record& edge, edge_ports at) {
    if (loops && !graph.is_back_edge(edge)) fed.set(edge.target);
    if (found || has_output(graph.role_of(edge.source), at.output)) return;
    found = problem{.what = fault::no_such_output, .nodes = {edge.source, edge.target}, .number = at.output};
  });
  for (id node = 0; loops && node < graph.node_count() && !found; ++node) {
    if (counts[node] > 0 && !fed[node]) found = problem{.what = fault::loop_never_starts, .nodes = {node}};
  }
  return found;
}

constexpr std::optional<problem> check_channels(const topology& graph) {
  const std::vector<channel_ends> last = channels_of(graph);
  for (id node = 0; node < graph.node_count() && !last.empty(); ++node) {
    const node_record& it = graph.nodes[node];
    if (it.channel == none) continue;
    const id other = it.role == role::send ? last[it.channel].send : last[it.channel].recv;
    if (other != node) return problem{.what = fault::duplicate_channel, .nodes = {node, other}};
  }
  return {};
}

/// True if some `keep` node has inputs, and nothing reads it. One that is read may be an input with a default.
constexpr bool has_an_output(const topology& graph) {
  flags fed(graph.node_count());
  flags read(graph.node_count());
  for (const edge_record& it : graph.edges) {
    fed.set(graph.has_bodies() ? graph.outermost(it.target) : it.target);
    if (it.is_data()) read.set(it.source);
  }
  for (id node = 0; node < graph.node_count(); ++node) {
    if (graph.nodes[node].keep && fed[node] && !read[node]) return true;
  }
  return false;
}

/// The first fault in how a graph hangs together, once its ports are known to be right.
constexpr std::optional<problem> check_flow(const basic_plan& source) {
  plan_state& state = *access::state(source);
  const std::vector<id>& order = state.order();
  if (state.has_cycle) return cycle_among(source.id_limit(), source.successors(), order);
  if (may_have_loops(state.graph)) return frames_of(source).fault;
  return {};
}

}  // namespace flowpass::detail
