#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/verify/bodies.hpp>
#include <flowpass/core/detail/checks.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass::detail::proof {

/// What is the same in two graphs about a node. Names are the ids of the first graph, and greater for other nodes.
struct identity {
  id name = none;             ///< Its counterpart, or for a copy without one its original's.
  id computes = none;         ///< Equal on a node and all its copies.
  bool known = true;          ///< It is in the first graph, or copies a node that is.
  bool keep = false;          ///< The first graph keeps it.
  bool wanted = false;        ///< It yields a value, in a first graph that marks no output.
  std::uint64_t written = 0;  ///< A bit for each output, up to 63, that it makes and the first graph writes.
  bool watched = false;       ///< The first graph has a kept control edge into or out of it.
};

constexpr std::uint64_t output_bit(int output) { return std::uint64_t{1} << std::min(output, 63); }

/// A node, ready to run. Its inputs are its data inputs by slot, then its control inputs.
struct instruction {
  id source = none;  ///< Its id in the plan.
  proof::identity is = {};
  flowpass::role role = flowpass::role::ordinary;
  bool in_after = false;
  bool effect = false;
  bool has_effects = false;
  bool keep = false;  ///< By its own graph's word.
  bool loop_invariant = false;
  std::uint64_t channel = 0;  ///< The digest of its name.
  id part = 0;
  id frame = root_frame;  ///< The one that it fires in.
  id frame_out = root_frame;
  id peer = none;  ///< The other end of its channel.
  id data = 0;     ///< The message counts as a data input of a recv that has a peer.
  id back_edges = 0;
  id controls = 0;
  id cell = 0;         ///< Its place among the nodes of its frame.
  id first_input = 0;  ///< The place of its inputs among those of its frame.
  /// If it declares views: for each slot that one shares, the `output_bit` of each output that does.
  std::vector<std::optional<std::uint64_t>> views = {};
  bool only_views = false;  ///< Else its other outputs may be computed from what it views.
  nesting nest = {};
  /// In the first graph, if the second copies it and no write races with its reads: the names of the next writers.
  std::optional<std::vector<id>> next_writers = {};
};

/// An edge, as its source sees it.
struct wire {
  id target = none;
  id input = 0;
  int output = control_port;
  bool back = false;
  bool kept = false;
  edge_use use = edge_use::unsaid;
};

struct frame_layout {
  id parent = none;
  id cells = 0;
  id inputs = 0;
};

/// A valid graph without removed nodes, laid out for running.
struct program {
  std::vector<instruction> nodes;
  lists_of<wire> wires;
  std::vector<frame_layout> frames;
  adjacency recvs;  ///< For each frame, those that have a send.
  /// The place of each node, then of each frame, in an order in which a loop follows its enters and precedes its exits.
  std::vector<id> rank;
};

/// The nodes and edges that a plan leaves, checked afresh, since the pass that made it is what is on trial.
constexpr result<plan<id>, id> revalidated(const topology& graph) {
  describer<id> out;
  out.reserve(graph.nodes.size(), graph.edges.size());
  out.dependencies_are_explicit();
  for (id node = 0; node < graph.node_count(); ++node) {
    if (!graph.live(node)) continue;
    out.node(node, graph.facts_of(node));
    if (graph.body_of(node) != none)
      out.inside(node, graph.owner_of(node), graph.bodies.list[graph.body_of(node)].number);
  }
  each_edge(graph, [&](id edge, const edge_record& it) {
    if (it.is_data()) {
      const edge_ports at = graph.ports(edge);
      data_facts facts{
          .output = at.output, .input = at.is_from_body() ? next_input : at.input, .writes = graph.writes(edge)};
      if (at.yields() >= 0) facts.yields = std::optional(at.yields());
      out.data(it.source, it.target, facts);
    } else {
      out.control(it.source, it.target, {.keep = it.kind == edge_kind::kept_control});
    }
  });
  auto left = access::finish(out);
  if (const auto found = left ? check_flow(*left) : std::nullopt) return left->named(*found);
  return left;
}

constexpr std::vector<id> ranks_of(const topology& graph, std::span<const id> order, const frame_table& table) {
  const id count = graph.node_count() + graph.frames;
  std::vector<id> rank = positions(kahn_order(precedence_with_whole_loops(graph, table)), count);
  // What is left follows a loop that feeds itself from an exit.
  for (id next = count; const id node : order) {
    if (rank[node] == none) rank[node] = next++;
  }
  for (id frame = 1; frame < graph.frames; ++frame) {
    id& place = rank[graph.node_count() + frame];
    if (place == none) place = rank[table.frames[frame].enter];
  }
  return rank;
}

/// Counts each node's inputs, and lists its outputs.
constexpr void connect(const topology& graph, program& code) {
  for (const channel_ends& ends : channels_of(graph)) {
    if (!ends.joined()) continue;
    code.nodes[ends.send].peer = ends.recv;
    code.nodes[ends.recv].peer = ends.send;
    code.nodes[ends.recv].data = 1;
  }
  std::vector<id> place(graph.edge_count(), 0);
  each_edge(graph, [&](id edge, const edge_record& it) {
    instruction& target = code.nodes[it.target];
    place[edge] = it.is_data() ? target.data++ : target.controls++;
    if (graph.is_back_edge(it)) ++target.back_edges;
  });
  code.wires = group<wire>(graph.node_count(), [&](auto emit) {
    each_edge(graph, [&](id edge, const edge_record& it) {
      const edge_ports at = graph.ports(edge);
      emit(it.source, wire{.target = it.target,
                           .input = it.is_data() ? static_cast<id>(at.input) : code.nodes[it.target].data + place[edge],
                           .output = at.output,
                           .back = graph.is_back_edge(it),
                           .kept = it.kind == edge_kind::kept_control,
                           .use = it.use});
    });
  });
}

/// Tells each node which of its outputs share which inputs.
constexpr void note_views(const topology& edited, program& code) {
  for (id node = 0; node < code.nodes.size(); ++node) {
    instruction& it = code.nodes[node];
    if (it.role != role::ordinary && it.role != role::opaque) continue;
    it.only_views = edited.only_views(it.source);
    for (id slot = 0; slot < it.data; ++slot) {
      if (!edited.shares_input(it.source, static_cast<int>(slot))) continue;
      it.views.resize(it.data, std::nullopt);
      it.views[slot] = 0;
    }
    for (const wire& edge : code.wires[node]) {
      const auto slot =
          static_cast<id>(edge.output == control_port ? no_view : edited.shared_input(it.source, edge.output));
      if (slot < it.views.size()) it.views[slot] = it.views[slot].value_or(0) | output_bit(edge.output);
    }
  }
}

/// Tells each node its place among the bodies. An owner is an effect if it holds one, or a keep node.
constexpr void note_bodies(const basic_plan& source, const std::vector<identity>& identities, program& code) {
  const body_survey survey(source);
  const topology& graph = source.records();
  flags holds_effect;
  for (const instruction& node : code.nodes) {
    if (!node.effect && !node.keep) continue;
    for (id owner = graph.owner_of(node.source); owner != none && !holds_effect[owner]; owner = graph.owner_of(owner))
      holds_effect.set(owner);
  }
  for (instruction& node : code.nodes) {
    if (node.nest.is_start && graph.owner_of(node.source) == none) node.nest.outermost = node.is.name;
    if (node.nest.is_start) continue;
    node.nest = survey.of(node.source, [&](id owner) { return identities[owner].name; });
    node.effect = node.effect || holds_effect[node.source];
  }
}

/// `identities` and `parts` are indexed by the ids of `source`, and so are the culprits of an error.
constexpr result<program, id> compile(const basic_plan& source, const std::vector<identity>& identities,
                                      const std::vector<id>& parts) {
  const topology& edited = source.records();
  const auto checked = revalidated(edited);
  if (!checked) return checked.error();
  plan<id> valid = *checked;
  if (edited.has_bodies()) valid = flattened(source).value();
  const topology& graph = valid.records();
  const frame_table table = frames_of(valid);
  program code{.nodes = std::vector<instruction>(graph.node_count(), instruction{}),
               .wires = {},
               .frames = {},
               .recvs = {},
               .rank = ranks_of(graph, valid.order(), table)};
  for (const frame_record& frame : table.frames) code.frames.push_back({.parent = frame.parent});
  connect(graph, code);
  for (id node = 0; node < graph.node_count(); ++node) {
    instruction& it = code.nodes[node];
    const node_record& record = graph.nodes[node];
    it.nest.is_start = valid.handle_of(node) >= source.id_limit();
    it.source = valid.handle_of(node) - (it.nest.is_start ? source.id_limit() : 0);
    it.is = identities[it.source];
    if (it.nest.is_start) it.is = {.name = it.is.name, .computes = it.is.computes, .known = it.is.known};
    it.role = record.role;
    it.effect = it.role == role::send || it.role == role::recv ? it.peer == none : !record.pure;
    it.has_effects = it.effect;
    it.effect = it.effect || (it.is.written != 0 && it.role != role::identity);  // Its storage must not be cloned.
    it.keep = record.keep;
    it.loop_invariant = record.loop_invariant;
    it.channel = edited.channels.digest_of(edited.nodes[it.source].channel);
    it.part = parts[it.source];
    it.frame = table.of_inputs[node];
    it.frame_out = table.of_outputs[node];
    frame_layout& frame = code.frames[it.frame];
    it.cell = frame.cells++;
    it.first_input = std::exchange(frame.inputs, frame.inputs + it.data + it.controls);
  }
  if (edited.storage.has_views()) note_views(edited, code);
  if (edited.has_bodies()) note_bodies(source, identities, code);
  code.recvs = group(graph.frames, [&](auto emit) {
    for (id node = 0; node < graph.node_count(); ++node) {
      const instruction& it = code.nodes[node];
      if (it.role == role::recv && it.peer != none) emit(it.frame, node);
    }
  });
  return code;
}

}  // namespace flowpass::detail::proof
