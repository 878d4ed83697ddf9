#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/graph.hpp"
#include "model/value_table.hpp"

namespace tool {

/// Makes a graph of nodes and edges that come in any order. Each function throws a `failure` on bad input.
class graph_builder {
 public:
  /// Room for edges that is not written to costs nothing, and saves copying them as they come.
  void reserve(std::size_t bytes) { graph_.edges.reserve(bytes / sizeof(edge)); }

  /// It need have no `id` yet.
  void add_node(const attribute_list& attributes);
  void add_edge(const value& source, const value& target, const edge& rest);

  /// For the nodes to be given their ids.
  [[nodiscard]] std::vector<node>& nodes() { return graph_.nodes; }

  /// True if every end of an edge is the position of a node, and none is also an id.
  [[nodiscard]] bool has_positions() const;

  graph finish(const attribute_list& attributes, bool by_position = false) &&;

 private:
  std::uint32_t mention_of(const value& id);
  std::uint32_t mention_after(std::uint32_t last, const value& id);
  [[nodiscard]] bool ends_fit_positions() const;
  [[nodiscard]] std::vector<node_index> nodes_by_id();

  graph graph_;
  value_table mentions_;                          ///< Until `finish`, the ends of edges are numbers in this.
  std::array<std::uint32_t, 2> recent_ = {0, 0};  ///< The ends of the last edge.
  std::vector<std::uint32_t> followers_;          ///< For each mention, the one that last came after it.
};

}  // namespace tool
