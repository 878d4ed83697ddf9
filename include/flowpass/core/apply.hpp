#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <span>
#include <vector>

#include <flowpass/core/flags.hpp>
#include <flowpass/core/plan.hpp>

namespace flowpass {

/// One entry of a node's new input list.
template <class Node>
struct input {
  Node source;
  plan_edge edge = {};
};

/// Edits a graph in place. Handles must stay valid until `erase_nodes`.
template <class Editor, class Node>
concept editor = requires(Editor& out, const plan_node<Node>& node, const Node& handle,
                          std::span<const input<Node>> inputs, std::span<const Node> nodes) {
  { out.add_node(node) } -> std::convertible_to<Node>;
  out.change_node(node);
  out.set_inputs(handle, inputs);
  out.erase_nodes(nodes);
};

/// Carries out a plan on the graph that it was made from, in four phases. Linear time.
///
/// 1. `add_node` for each new node.
/// 2. `change_node` for each node that became a noop, left its cluster or moved.
/// 3. `set_inputs` for each node whose inputs differ, with the whole list: data edges by slot, then control edges.
/// 4. `erase_nodes` once, if any go, in the order in which they were described. No remaining node depends on them.
template <handle Node, editor<Node> Editor>
constexpr void apply(const plan<Node>& edits, Editor&& out) {
  const topology& numbered = edits.records();
  std::vector<Node> added;
  for (node_id node = numbered.user_nodes; node < numbered.node_count(); ++node) {
    added.push_back(numbered.live(node) ? Node(out.add_node(edits.node(node))) : edits.handle_of(node));
  }
  const auto handle_of = [&](node_id node) -> const Node& {
    return node < numbered.user_nodes ? edits.handle_of(node) : added[node - numbered.user_nodes];
  };

  for (node_id node = 0; node < numbered.user_nodes; ++node) {
    if (!numbered.live(node)) continue;
    if (const plan_node<Node> it = edits.node(node); it.is_changed()) out.change_node(it);
  }

  flags rewired(numbered.node_count());
  for (edge_id edge = 0; edge < numbered.edge_count(); ++edge) {
    const bool is_new = edge >= numbered.user_edges;
    if (numbered.edges[edge].live() == is_new) rewired.set(numbered.edges[edge].target);
  }
  std::vector<input<Node>> list;
  for (node_id node = 0; node < numbered.node_count(); ++node) {
    if (!rewired[node] || !numbered.live(node)) continue;
    list.clear();
    for (const edge_id edge : edits.inputs(node)) {
      // Filled in place: copying a record that was just written field by field stalls the processor.
      list.emplace_back(handle_of(numbered.edges[edge].source)).edge = edits.edge(edge);
    }
    out.set_inputs(handle_of(node), std::span<const input<Node>>(list));
  }

  if (const std::vector<Node> gone = edits.removed_nodes(); !gone.empty()) out.erase_nodes(std::span<const Node>(gone));
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
