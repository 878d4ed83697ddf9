#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "model/graph.hpp"

namespace tool {

/// Makes a graph from nodes and edges in the order of a file, where an edge may come before its ends.
class graph_builder {
 public:
  /// The attributes include the "id". Throws a `failure` if another node has it.
  void add_node(attribute_list attributes);

  void add_edge(const value& source, const value& target, edge rest);

  /// Throws a `failure` if an edge names an unknown node, or a known key has a wrong value.
  graph finish(attribute_list attributes) &&;

 private:
  struct mention {
    const value* id = nullptr;
    std::optional<node_index> node;
  };

  std::uint32_t mention_of(const value& id);

  graph graph_;  ///< Until `finish`, the ends of its edges are positions in `mentions_`.
  std::unordered_map<value, std::uint32_t> positions_;
  std::vector<mention> mentions_;
};

}  // namespace tool
