#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <flowpass/passes/detail/partition/layout.hpp>

namespace flowpass::detail {

/// Only values cross between parts, so a node that only hands a variable on goes to the variable's part.
constexpr void keep_aliases_with_variables(layout& where) {
  for (id node = 0; node < where.graph.node_count() && !where.state.empty(); ++node) {
    const id origin = where.state.origin_of(node);
    if (origin == none || is_inner(where.graph, node)) continue;
    if (where.graph.nodes[node].pure && where.part(origin) != where.part(node))
      where.move(node, origin, reason::follows_variable);
  }
}

/// A node reads a variable when it fires, but a send would read it as soon as it could. So each read from another part
/// or memory gets an identity of its own beside the variable, which waits for all that the reader waits for. The nodes
/// in an owner share one, which waits for all that the owner does.
class variable_reader {
 public:
  constexpr explicit variable_reader(layout& where) : where_(where) {}

  constexpr std::optional<problem> run() {
    where_.state = variables(edit_);
    if (where_.state.empty()) return {};
    std::vector<id> reads;
    each_edge(graph_, [&](id edge, const edge_record& /*it*/) {
      if (where_.state.on(edge) && where_.must_cut(edge)) reads.push_back(edge);
    });
    if (reads.empty()) return {};
    leave_clusters(reads);
    for (const id edge : reads) {
      const edge_record it = graph_.edges[edge];
      if (where_.state.may_write(edge))
        return problem{.what = fault::writer_apart, .nodes = {where_.state.origin_on(edge), it.target}};
      if (where_.state.hands_on(edge))
        return problem{.what = fault::variable_cannot_cross, .nodes = {it.source, it.target}};
      const id read = read_for(edge);
      edit_.remove_edge(edge, why);  // Not `redirect`: the transfer must still find the value's size at its source.
      edit_.add_data(read, it.target, why, {0, graph_.ports(edge).input}, graph_.origins(edge));
    }
    return {};
  }

 private:
  static constexpr reason why = reason::variable_read;
  static constexpr id unknown = none - 1;

  /// A cluster fires as one, so it cannot wait in the middle for a read that waits for its first half.
  constexpr void leave_clusters(const std::vector<id>& reads) {
    for (const id edge : reads) {
      const id reader = graph_.outermost(graph_.edges[edge].target);
      if (seen_.insert(reader) && where_.follows_own_cluster(reader)) where_.release(reader, why);
    }
  }

  constexpr id read_for(id edge) {
    const edge_record ends = graph_.edges[edge];
    const id reader = graph_.outermost(ends.target);
    if (!graph_.is_owner(reader)) return add_read(edge, reader);
    id& shared = shared_reads_[{ends.source, static_cast<id>(graph_.ports(edge).output), reader}];
    if (shared == none) shared = add_read(edge, reader);
    return shared;
  }

  constexpr id add_read(id edge, id reader) {
    const id gate = gate_for(reader);
    const id read = where_.add_reader_of(edge, role::identity, why);
    where_.settle(read, where_.leaves_host(edge));
    if (gate != none) edit_.add_control(gate, read, why);
    return read;
  }

  [[nodiscard]] constexpr bool is_always_ready(id node) const {
    return graph_.role_of(node) == role::variable && edit_.degree_of(node).in() == 0;
  }

  /// A trigger beside the reader, or `none` if the reader waits for nothing.
  constexpr id gate_for(id reader) {
    id& gate = gates_[reader];
    if (gate != unknown) return gate;
    gate = none;
    seen_.clear();
    for (const id edge : awaited_edges(edit_, reader)) {
      const edge_record it = graph_.edges[edge];
      if ((it.is_data() && is_always_ready(it.source)) || !seen_.insert(it.source)) continue;
      if (gate == none) gate = edit_.add_node({role::trigger, reader}, why);
      edit_.add_control(it.source, gate, why);
    }
    return gate;
  }

  layout& where_;
  basic_rewriter& edit_ = where_.edit;
  const topology& graph_ = where_.graph;
  id_map<id, id> gates_{unknown};
  id_map<tuple_key, id> shared_reads_{none};  ///< For an output and an owner.
  marks seen_;
};

}  // namespace flowpass::detail
