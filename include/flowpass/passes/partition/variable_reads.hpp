#pragma once

#include <span>
#include <vector>

#include <flowpass/analysis/aliases.hpp>
#include <flowpass/passes/partition/layout.hpp>

namespace flowpass::detail {

/// A node reads a variable when it fires, but a send would read it as soon as it could. So each read from another part
/// gets an identity of its own beside the variable, which waits for all that the reader waits for.
class variable_reader {
 public:
  constexpr explicit variable_reader(layout& where) : where_(&where) {}

  constexpr void run() {
    const flags variables = variable_aliases(graph());
    std::vector<id> reads;
    each_edge(graph(), [&](id edge, const edge_record& it) {
      if (it.is_data() && variables[it.source] && where_->crosses_parts(it)) reads.push_back(edge);
    });
    if (reads.empty()) return;
    inputs_ = inputs_of(graph());
    for (const id edge : reads) {
      const id gate = gate_for(graph().edges[edge]);
      const id read = where_->add_reader_of(edge, role::identity, why);
      if (gate != none) graph().add_edge(gate, read, why);
      where_->reroute(edge, read, why);
    }
  }

 private:
  static constexpr reason why = reason::variable_read;
  static constexpr id unknown = none - 1;

  [[nodiscard]] constexpr topology& graph() const { return *where_->graph; }

  /// A trigger in the variable's part, or `none` if the reader waits for nothing. It passes on order and not deadness,
  /// which a merge would mistake for its input's.
  constexpr id gate_for(edge_record read) {
    id& gate = gates_[{read.target, where_->part(read.source)}];
    if (gate != unknown) return gate;
    gate = none;
    seen_.clear();
    for (const id edge : inputs_[read.target]) {
      const edge_record it = graph().edges[edge];
      const bool waits = !it.is_data() || graph().role_of(it.target) != role::merge;
      const bool always_ready =
          it.is_data() && graph().role_of(it.source) == role::variable && inputs_[it.source].empty();
      if (!waits || always_ready || !seen_.insert(it.source)) continue;
      if (gate == none) gate = where_->add_node(role::trigger, read.target, read.source, why);
      graph().add_edge(it.source, gate, why);
    }
    return gate;
  }

  layout* where_;
  adjacency inputs_;
  id_map<tuple_key, id> gates_{unknown};
  marks seen_;
};

}  // namespace flowpass::detail
