#pragma once

#include <optional>
#include <vector>

#include <flowpass/analysis/aliases.hpp>
#include <flowpass/analysis/validate.hpp>
#include <flowpass/passes/partition/layout.hpp>

namespace flowpass::detail {

/// Only values cross between parts, so a control-flow node that hands a variable on goes to the variable's part.
constexpr void keep_aliases_with_variables(layout& where) {
  variable_aliases(*where.graph, [&](id from, id node) {
    if (where.part(from) != where.part(node)) where.move(node, from, reason::follows_variable);
  });
}

/// A node reads a variable when it fires, but a send would read it as soon as it could. So each read from another part
/// gets an identity of its own beside the variable, which waits for all that the reader waits for.
class variable_reader {
 public:
  constexpr explicit variable_reader(layout& where) : where_(&where) {}

  constexpr std::optional<problem> run() {
    const flags variables = variable_aliases(graph());
    std::vector<id> reads;
    each_edge(graph(), [&](id edge, const edge_record& it) {
      if (it.is_data() && variables[it.source] && where_->crosses_parts(it)) reads.push_back(edge);
    });
    if (reads.empty()) return {};
    nodes_ = graph().node_count();
    inputs_ = group(2 * nodes_, [&](auto emit) {
      each_edge(graph(), [&](id edge, const edge_record& it) {
        if (unit_of(it.source) != unit_of(it.target)) emit(unit_of(it.target), edge);
      });
    });
    for (const id edge : reads) {
      const edge_record it = graph().edges[edge];
      if (hands_on(graph(), edge))
        return problem{.what = fault::variable_cannot_cross, .nodes = {it.source, it.target}};
      const id gate = gate_for(it.target);
      const id read = where_->add_reader_of(edge, role::identity, why);
      if (gate != none) graph().add_edge(gate, read, why);
      where_->reroute(edge, read, why);
    }
    // Clusters that lie on a cycle, or across frames, could not have run.
    return find_flow_fault(graph(), precedence_of(graph()));
  }

 private:
  static constexpr reason why = reason::variable_read;
  static constexpr id unknown = none - 1;

  [[nodiscard]] constexpr topology& graph() const { return *where_->graph; }

  /// A cluster fires as one, so a read for one of its members waits for the inputs of the whole.
  [[nodiscard]] constexpr id unit_of(id node) const {
    const bool clustered = node < where_->cluster.size() && where_->cluster[node] != none;
    return clustered ? nodes_ + where_->cluster[node] : node;
  }

  [[nodiscard]] constexpr bool is_always_ready(id node) const {
    return graph().role_of(node) == role::variable && inputs_[unit_of(node)].empty();
  }

  /// A trigger beside the reader, or `none` if the reader waits for nothing.
  constexpr id gate_for(id reader) {
    id& gate = gates_[unit_of(reader)];
    if (gate != unknown) return gate;
    gate = none;
    seen_.clear();
    for (const id edge : inputs_[unit_of(reader)]) {
      const edge_record it = graph().edges[edge];
      if ((it.is_data() && is_always_ready(it.source)) || !seen_.insert(it.source)) continue;
      if (gate == none) gate = where_->add_node(role::trigger, reader, reader, why);
      graph().add_edge(it.source, gate, why);
    }
    return gate;
  }

  layout* where_;
  id nodes_ = 0;
  adjacency inputs_;  ///< Of each unit.
  id_map<id, id> gates_{unknown};
  marks seen_;
};

}  // namespace flowpass::detail
