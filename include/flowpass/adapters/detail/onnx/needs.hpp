#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <flowpass/adapters/onnx/outline.hpp>

/// Which nodes of the main graph a run has to compute. `order` is a topological one of them.
namespace flowpass::onnx_adapter::detail {

/// An order without the items that are inside bodies.
inline std::vector<node_id> in_main_graph(const outline& nodes, std::vector<node_id> order) {
  std::erase_if(order, [&](node_id node) { return node >= nodes.main_items; });
  return order;
}

/// The items that depend on weights alone.
inline std::vector<bool> fixed_items(const outline& nodes, const std::vector<node_id>& order) {
  std::vector<bool> fixed(nodes.main_items, false);
  const auto is_fixed = [&](const std::string& name) -> bool { return fixed[nodes.values.at(name).node]; };
  for (const node_id node : order) {
    fixed[node] = nodes.items[node].is_pure() && std::ranges::all_of(nodes.items[node].reads, is_fixed);
  }
  return fixed;
}

/// The operations that are needed and not fixed.
inline std::vector<bool> staged_items(const outline& nodes, const std::vector<node_id>& order,
                                      const std::vector<bool>& fixed) {
  std::vector<bool> needed(nodes.main_items, false);
  std::vector<bool> staged = needed;
  for (std::size_t left = order.size(); left-- > 0;) {
    const node_id node = order[left];
    const item& it = nodes.items[node];
    if (!needed[node] && it.is_pure() && !it.facts.keep) continue;
    for (const std::string& name : it.reads) needed[nodes.values.at(name).node] = true;
    staged[node] = it.kind == kind::operation && !fixed[node];
  }
  return staged;
}

}  // namespace flowpass::onnx_adapter::detail
