#pragma once

// Finds the outputs of owners that nothing needs.
//
// Counting readers is not enough, since a carried value reads itself round the loop. So need is marked from the nodes
// that will go on computing whatever happens. A node needs its inputs, but an owner needs a yield or a carried input
// only for an output that is needed, and a carrier needs its output. Each edge is followed at most once.

#include <vector>

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/core/detail/lifting.hpp>
#include <flowpass/detail/outlet_table.hpp>

namespace flowpass::detail {

/// The owners that hold an end of an edge that is kept or has a delay. They stay, as that node does.
constexpr flags pinned_owners(basic_rewriter& edit) {
  const topology& graph = edit.records();
  flags pinned;
  if (!graph.has_bodies()) return pinned;
  for (id node = 0; node < graph.node_count(); ++node) {
    if (edit.degree_of(node).kept == 0) continue;
    for (id inner = node; is_inner(graph, inner) && !pinned[graph.owner_of(inner)]; inner = graph.owner_of(inner))
      pinned.set(graph.owner_of(inner));
  }
  return pinned;
}

class needed_outputs {
 public:
  constexpr explicit needed_outputs(basic_rewriter& edit) : edit_(edit) {
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (graph_.ports(edge).yields() >= 0) outputs_.intern(ends.target, graph_.ports(edge).yields());
    });
    for (id node = 0; node < graph_.node_count(); ++node) {
      if (graph_.live(node) && graph_.carried_by(node) >= 0) is_carried_.set(output_of_carrier(node));
    }
    feeds_ = group(outputs_.size(), [&](auto emit) {
      each_edge(graph_, [&](id edge, const edge_record& /*ends*/) {
        if (const id output = output_fed_by(edge); output != none) emit(output, edge);
      });
    });
  }

  /// The node will run, though none of its outputs may be needed.
  constexpr void need_node(id node) {
    need_inputs(node);
    if (graph_.carried_by(node) >= 0) need_output(output_of_carrier(node));
  }

  /// The node will run with all its inputs and yields.
  constexpr void need_whole(id node) {
    need_node(node);
    if (!graph_.is_owner(node)) return;
    for (const id edge : edit_.inputs(node)) need_output(output_fed_by(edge));
  }

  constexpr void need_value(id edge) { open_.push_back(edge); }

  /// The yields and carried inputs of the outputs that all this does not need.
  constexpr std::vector<id> unneeded_feeds() && {
    while (!open_.empty()) {
      const id edge = open_.back();
      open_.pop_back();
      const id source = graph_.edges[edge].source;
      need_node(source);
      if (graph_.is_owner(source)) need_output(outputs_.find(source, graph_.ports(edge).output));
    }
    std::vector<id> edges;
    for (id output = 0; output < outputs_.size(); ++output) {
      if (!needed_outputs_[output]) edges.insert(edges.end(), feeds_[output].begin(), feeds_[output].end());
    }
    return edges;
  }

 private:
  [[nodiscard]] constexpr id output_of_carrier(id node) const {
    return outputs_.find(graph_.owner_of(node), graph_.carried_by(node));
  }

  /// `none` unless the edge is a yield or a carried input.
  [[nodiscard]] constexpr id output_fed_by(id edge) const {
    const edge_record& ends = graph_.edges[edge];
    const edge_ports ports = graph_.ports(edge);
    if (!ends.is_data() || !graph_.is_owner(ends.target)) return none;
    if (ports.is_from_body()) return ports.yields() >= 0 ? outputs_.find(ends.target, ports.yields()) : none;
    const id output = outputs_.find(ends.target, ports.input);
    return is_carried_[output] ? output : none;
  }

  constexpr void need_output(id output) {
    if (output == none || needed_outputs_[output]) return;
    needed_outputs_.set(output);
    open_.insert(open_.end(), feeds_[output].begin(), feeds_[output].end());
    need_inputs(outputs_.source_of(output));
  }

  /// But for those that only feed an output.
  constexpr void need_inputs(id node) {
    if (needed_nodes_[node]) return;
    needed_nodes_.set(node);
    for (const id edge : edit_.inputs(node)) {
      if (graph_.edges[edge].is_data() && output_fed_by(edge) == none) open_.push_back(edge);
    }
  }

  basic_rewriter& edit_;
  const topology& graph_ = edit_.records();
  outlet_table outputs_;  ///< Those that are yielded.
  flags is_carried_;
  adjacency feeds_;  ///< For each output, its yields and its carried input.
  flags needed_nodes_;
  flags needed_outputs_;
  std::vector<id> open_;  ///< Edges whose values are needed.
};

}  // namespace flowpass::detail
