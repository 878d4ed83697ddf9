#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <utility>
#include <vector>

#include <flowpass/core/plan.hpp>

namespace flowpass {

/// Nodes in an order. As a range it gives the user's handles.
template <handle Node>
struct sequence {
  std::vector<Node> handles;  ///< The user's own nodes.
  std::vector<node_id> ids;   ///< All nodes, with those that a plan added.

  [[nodiscard]] constexpr auto begin() const { return handles.begin(); }
  [[nodiscard]] constexpr auto end() const { return handles.end(); }
  [[nodiscard]] constexpr std::size_t size() const { return handles.size(); }
  constexpr const Node& operator[](std::size_t at) const& {
    detail::require(at < size(), "a sequence was asked for a position past its end");
    return handles[at];
  }
  constexpr Node operator[](std::size_t at) const&& { return (*this)[at]; }
};

namespace detail {

/// Leaves out the nodes that `source` has removed.
template <class Node>
constexpr sequence<Node> sequence_of(const plan<Node>& source, std::span<const id> order) {
  const topology& graph = source.records();
  sequence<Node> nodes;
  nodes.ids.reserve(order.size());
  nodes.handles.reserve(order.size());
  for (const id node : order) {
    if (!graph.live(node)) continue;
    nodes.ids.push_back(node);
    if (node < graph.user_nodes) nodes.handles.push_back(source.handle_of(node));
  }
  return nodes;
}

/// The same for a walk that has no plan.
template <class Node>
constexpr sequence<Node> sequence_of(const handle_index<Node>& handles, std::vector<id> order) {
  if constexpr (std::is_integral_v<Node> && !std::same_as<Node, bool>) {
    if (handles.has_no_table()) return {std::vector<Node>(order.begin(), order.end()), std::move(order)};
  }
  sequence<Node> nodes{{}, std::move(order)};
  nodes.handles.reserve(nodes.ids.size());
  for (const id node : nodes.ids) nodes.handles.push_back(handles[node]);
  return nodes;
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
