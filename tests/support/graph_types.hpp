#pragma once

// Three unlike graph types that hold the same ops. Each has `op_of(handle)`, is its own editor, and reads back as a
// net.

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <flowpass/core/apply.hpp>
#include <flowpass/core/describer.hpp>

#include "support/net.hpp"

namespace test {

/// What a plan says about a node, with ops in place of handles.
struct node_change {
  flowpass::plan_node<int> node;
  const op* origin;
  const op* beside;
  const op* owner;
};

/// Makes the op that a node of a plan stands for. A new node is named for its role and numbered, and a copy is primed.
class op_maker {
 public:
  template <class Graph, class Node>
  op operator()(const Graph& graph, const flowpass::plan_node<Node>& it) {
    return make({.node = {.origin = 0,
                          .beside = 0,
                          .role = it.role,
                          .added = it.added,
                          .is_copy = it.is_copy,
                          .became_noop = it.became_noop,
                          .released = it.released,
                          .channel = it.channel,
                          .body = it.body},
                 .origin = &graph.op_of(it.origin),
                 .beside = &graph.op_of(it.beside),
                 .owner = it.owner ? &graph.op_of(*it.owner) : nullptr});
  }

  /// Keeps new nodes from taking a name or a channel of `graph`.
  explicit op_maker(const net& graph);

 private:
  op make(const node_change& change);
  std::string unused_name(const std::string& stem, bool primed);

  std::map<std::string, int> taken_;
  std::map<std::uint32_t, std::string> channels_;
};

template <class Node>
void describe_edge(flowpass::describer<Node>& out, const Node& source, const Node& target, const use& edge, int slot) {
  if (edge.is_data()) {
    out.data(source, target,
             {.output = edge.output, .input = edge.slot.value_or(slot), .writes = edge.writes, .yields = edge.yields});
  } else {
    out.control(source, target, {.keep = edge.keep});
  }
}

/// A plan's edge as the input at this `place` in its target's list, where slots come first.
use use_of(const flowpass::plan_edge& edge, int source, std::size_t place);

/// Index handles and input lists. Erasing a node renumbers the others.
class index_graph {
 public:
  using node = int;
  explicit index_graph(const net& graph) : graph_(graph), maker_(graph) {}

  [[nodiscard]] const op& op_of(int handle) const { return graph_.ops[static_cast<std::size_t>(handle)]; }
  [[nodiscard]] net to_net() const { return graph_; }
  void describe(flowpass::describer<node>& out) const;

  node add_node(const flowpass::plan_node<node>& added);
  void change_node(const flowpass::plan_node<node>& changed);
  void set_inputs(node target, std::span<const flowpass::input<node>> inputs);
  void erase_nodes(std::span<const node> gone);

 private:
  net graph_;
  op_maker maker_;
};

/// Pointer handles, allocated out of order, and successor lists.
class pointer_graph {
 public:
  struct vertex;
  using node = vertex*;
  struct successor {
    node target;
    use edge;
    int slot;
  };
  struct vertex {
    op payload;
    std::vector<successor> successors;
  };

  explicit pointer_graph(const net& graph);

  [[nodiscard]] static const op& op_of(node handle) { return handle->payload; }
  [[nodiscard]] net to_net() const;
  void describe(flowpass::describer<node>& out) const;

  node add_node(const flowpass::plan_node<node>& added);
  void change_node(const flowpass::plan_node<node>& changed);
  void set_inputs(node target, std::span<const flowpass::input<node>> inputs);
  void erase_nodes(std::span<const node> gone);

 private:
  std::vector<std::unique_ptr<vertex>> vertices_;
  op_maker maker_;
};

/// String handles, and one edge list that is described before any node.
class string_graph {
 public:
  using node = std::string;
  explicit string_graph(const net& graph);

  [[nodiscard]] const op& op_of(const node& handle) const { return ops_.at(handle); }
  [[nodiscard]] net to_net() const;
  void describe(flowpass::describer<node>& out) const;

  node add_node(const flowpass::plan_node<node>& added);
  void change_node(const flowpass::plan_node<node>& changed);
  void set_inputs(const node& target, std::span<const flowpass::input<node>> inputs);
  void erase_nodes(std::span<const node> gone);

 private:
  struct arc {
    node source;
    node target;
    use edge;
  };

  std::vector<node> names_;
  std::map<node, op> ops_;
  std::vector<arc> arcs_;
  op_maker maker_;
};

/// Builds a net from a plan of `Graph`.
template <class Graph>
class net_builder {
 public:
  explicit net_builder(const Graph& source) : source_(&source), maker_(source.to_net()) {}

  int add_node(const flowpass::plan_node<typename Graph::node>& node) {
    made_.ops.push_back(maker_(*source_, node));
    made_.ops.back().inputs.clear();
    return static_cast<int>(made_.ops.size()) - 1;
  }
  void add_edge(int source, int target, const flowpass::plan_edge& edge) {
    std::vector<use>& inputs = made_.ops[static_cast<std::size_t>(target)].inputs;
    inputs.push_back(use_of(edge, source, inputs.size()));
  }
  net finish() { return made_; }

 private:
  const Graph* source_;
  op_maker maker_;
  net made_;
};

template <class Graph>
struct member_traits {
  using node = typename Graph::node;
  static void describe(const Graph& graph, flowpass::describer<node>& out) {
    out.dependencies_are_explicit();  // So that a test's edges are all the order there is.
    graph.describe(out);
  }
};

}  // namespace test

template <>
struct flowpass::graph_traits<test::index_graph> : test::member_traits<test::index_graph> {};
template <>
struct flowpass::graph_traits<test::pointer_graph> : test::member_traits<test::pointer_graph> {};
template <>
struct flowpass::graph_traits<test::string_graph> : test::member_traits<test::string_graph> {};
