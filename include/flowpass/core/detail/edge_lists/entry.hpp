#pragma once

#include <cstdint>

#include <flowpass/core/detail/edge_lists.hpp>  // NOLINT(*-include-cycle)

namespace flowpass::detail {

FLOWPASS_ENTRY void edge_lists::build(const topology& graph) {
  graph_ = &graph;
  nodes_.assign(graph.node_count(), node_links{});
  links_.reserve(graph.edges.capacity());
  links_.assign(graph.edge_count(), edge_links{});  // With g++, `resize` takes longer than all the linking.
  for (id edge = graph.edge_count(); edge-- > 0;) {
    if (graph.edges[edge].live()) link(edge);
  }
}

FLOWPASS_ENTRY void edge_lists::sort_inputs(id node) {
  sorted_.clear();
  id* link = &nodes_[node].first_in;
  for (const id edge : walk(*this, *link, &edge_links::next_in, degree_of(node).in())) {
    sorted_.push_back({(static_cast<std::uint64_t>(slot_of(edge)) << 32U) | sorted_.size(), edge});
  }
  sort_by_key(sorted_);
  for (const keyed_id& edge : sorted_) {
    *link = edge.item;
    link = &links_[edge.item].next_in;
  }
  *link = none;
  nodes_[node].lowest_slot = sorted_.empty() ? INT32_MAX : slot_of(sorted_[0].item);
}

}  // namespace flowpass::detail
