#pragma once

// What the passes for memory know of a graph. Each output that is no view has a store, and a store has a life, which
// ends when the last node that uses it or any of its views has ended.

#include <cstdint>
#include <vector>

#include <flowpass/analysis/detail/units.hpp>
#include <flowpass/passes/allocate/allocation.hpp>
#include <flowpass/passes/detail/memory/output_numbers.hpp>
#include <flowpass/passes/detail/memory/question.hpp>

namespace flowpass::detail {

/// The outputs that edges carry or that have a size, and output 0 of every node. The end of a body has one for each
/// yield, and scratch.
class output_table {
 public:
  constexpr output_table(const topology& graph, const std::vector<sized_value>& results)
      : numbers(graph.node_count()), graph_(&graph), carried_(graph.node_count()) {
    each_edge(graph, [&](id edge, const edge_record& ends) {
      if (!ends.is_data()) return;
      const edge_ports ports = graph.ports(edge);
      carried_.set(numbers.add(ends.source, ports.output));
      if (ports.yields() < 0) return;
      carried_.set(numbers.add(ends.target, ports.yields()));
      const id end = graph.bodies.list[graph.body_of(ends.source)].end;
      numbers.add(end, ports.yields());
      numbers.add(end, scratch);
    });
    for (const sized_value& unread : results) numbers.add(unread.made.maker, unread.made.output);
  }

  output_numbers numbers;

  [[nodiscard]] constexpr id size() const { return numbers.size(); }
  [[nodiscard]] constexpr id find(value made) const { return numbers.find(made.maker, made.output); }
  [[nodiscard]] constexpr id on(id edge) const {
    return find({graph_->edges[edge].source, graph_->ports(edge).output});
  }
  [[nodiscard]] constexpr bool is_carried(id output) const { return carried_[output]; }
  constexpr value operator[](id output) const { return {numbers.maker_of(output), numbers.output_of(output)}; }

 private:
  const topology* graph_;
  flags carried_;
};

/// Storage that needs room in an arena.
struct store {
  value made = {};
  std::int64_t bytes = 0;  ///< Rounded up to the alignment.
  id device = 0;
  id life = none;  ///< Its own, but for storages that one merge may yield: those end together.
  bool prefilled = false;
  id born = made.maker;  ///< The node at whose start it takes its bytes, unless it is prefilled.
};

/// `node` may put the store `made` in the store `old`, if it is the last to use that.
struct overwrite {
  id node = none;
  id old = none;
  id made = none;
};

/// Two stores that hold one output of an owner in turn, and so have one offset.
struct tie {
  id earlier = none;
  id later = none;
};

/// A `body_copy` whose offsets still count from the starts of two stores.
struct store_copy {
  body_copy<id> copy = {};
  id from = none;
  id to = none;
};

/// Which storage there is, and who keeps it alive.
struct memory_model {
  output_numbers outputs = {};
  std::vector<id> device = {};  ///< For each node.
  id devices = 1;
  cluster_table clusters = {};
  std::vector<store> stores = {};
  std::vector<id> store_of = {};  ///< For each output, views included. `none` for constants, variables and merges.
  adjacency users = {};           ///< For each life: the nodes that must have ended before its bytes are free.
  flags stays = {};               ///< The lives that last to the end of the run.
  flags inner = {};               ///< The lives that begin and end inside one cluster.
  std::vector<overwrite> overwrites = {};
  std::vector<tie> ties = {};  ///< Those of an owner come after those inside it.
  std::vector<store_copy> copies = {};
  flags may_be_in_place = {};  ///< The stores for a next carried value whose bytes may be in use up to that moment.
};

/// The model for one order of each cluster's members: what enters or leaves a cluster is alive throughout it.
constexpr memory_model in_units(memory_model model, const run_units& units) {
  for (store& made : model.stores) {
    if (!model.inner[made.life]) made.born = units.first(made.born);
  }
  for (id life = 0; life < model.users.size(); ++life) {
    if (model.inner[life]) continue;
    for (id at = model.users.first[life]; at < model.users.first[life + 1]; ++at)
      model.users.items[at] = units.last(model.users.items[at]);
  }
  return model;
}

}  // namespace flowpass::detail
