#pragma once

#include <atomic>
#include <vector>

#include <flowpass/core/detail/orders.hpp>
#include <flowpass/core/topology.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// Calls `emit(earlier, later)` for each edge but the back edges, from each send to its recv, and from each
/// node in a body to its owner.
constexpr void each_precedence(const topology& graph, const auto& emit) {
  const bool loops = graph.may_have(role::next_iteration);
  each_edge(graph, [&](id /*edge*/, const edge_record& it) {
    if (!loops || !graph.is_back_edge(it)) emit(it.source, it.target);
  });
  for (const channel_ends& ends : channels_of(graph)) {
    if (ends.joined()) emit(ends.send, ends.recv);
  }
  for (id node = 0; node < graph.bodies.of_node.size(); ++node) {
    if (graph.body_of(node) != none && graph.live(node)) emit(node, graph.owner_of(node));
  }
}

/// What comes before what within one iteration. Removed nodes are in it, without edges.
struct precedence {
  adjacency successors;
  std::vector<id> order;  ///< Topological, with the removed nodes first. Shorter than the graph if there is a cycle.
  /// True promises that item k of `successors` is edge k, and that each is a removable control edge.
  bool plain = false;
};

/// Lets the first thread that wants an index build it, while the others wait.
class once {
 public:
  [[nodiscard]] constexpr bool is_done() {
    if (std::is_constant_evaluated()) return stage_ == done;
    return std::atomic_ref(stage_).load(std::memory_order_acquire) == done;
  }

  constexpr void ensure(const auto& build) {
    if (std::is_constant_evaluated()) {
      if (stage_ != done) build();
      stage_ = done;
    } else {
      race_to(build);
    }
  }

  /// Only for the one owner of a state.
  constexpr void undo() { stage_ = undone; }

 private:
  static constexpr int undone = 0;
  static constexpr int claimed = 1;
  static constexpr int done = 2;

  /// If `build` runs out of memory, the next thread may try.
  struct claim {
    std::atomic_ref<int> stage;
    int result = undone;
    ~claim() { stage.store(result, std::memory_order_release); }
  };

  [[gnu::noinline]] void race_to(const auto& build) {
    const std::atomic_ref stage(stage_);
    for (int seen = undone; !stage.compare_exchange_weak(seen, claimed); seen = undone) {
      if (seen == done) return;
    }
    claim mine{stage};
    build();
    mine.result = done;
  }

  int stage_ = undone;
};

/// What the copies of a plan share: the graph, and indexes that are filled in when they are first read.
struct plan_state {
  topology graph;
  precedence flow = {};
  id removed_nodes = 0;
  id sorted_edges = 0;  ///< How many edges there were when the order was made.
  bool has_cycle = false;
  adjacency inputs = {};
  adjacency outputs = {};
  once has_order = {};
  once has_successors = {};
  once has_inputs = {};
  once has_outputs = {};

  /// Without the indexes that edits would soon spoil. Other threads may be reading this state.
  FLOWPASS_ENTRY plan_state copy();

  /// Says that edges have changed. Unless they have only gone, the order may be wrong too.
  constexpr void touch(bool order_holds) {
    if (!order_holds) has_order.undo();
    has_successors.undo();
    has_inputs.undo();
    has_outputs.undo();
  }

  /// After this, reading the inputs, outputs and order allocates nothing. Room that is never used costs only addresses.
  constexpr void make_room() {
    if (std::is_constant_evaluated()) return;
    for (adjacency* lists : {&inputs, &outputs}) {
      lists->first.reserve((std::size_t{graph.node_count()} * (lists == &inputs ? 2 : 1)) + 2);
      lists->items.reserve(graph.edges.size());
    }
  }

  constexpr const adjacency& successors() {
    if (!has_successors.is_done()) list_successors();
    return flow.successors;
  }

  constexpr const std::vector<id>& order() {
    if (!has_order.is_done()) find_order();
    return flow.order;
  }

  constexpr const adjacency& input_lists() {
    if (!has_inputs.is_done()) list_inputs();
    return inputs;
  }

  constexpr const adjacency& output_lists() {
    if (!has_outputs.is_done()) list_outputs();
    return outputs;
  }

 private:
  FLOWPASS_ENTRY void list_successors();
  FLOWPASS_ENTRY void find_order();
  FLOWPASS_ENTRY void list_inputs();
  FLOWPASS_ENTRY void list_outputs();
};

}  // namespace flowpass::detail

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/plan_state/entry.hpp>
#endif
