#pragma once

#include <optional>
#include <unordered_map>

#include "json/values.hpp"
#include "model/graph.hpp"

namespace tool {

/// Finds the nodes that the keys of others name.
class node_finder {
 public:
  explicit node_finder(const graph& whole) {
    for (node_index index = 0; const node& one : whole.nodes) positions_.emplace(json::by_value(one.id), index++);
  }

  /// In DOT every id is text, though a list may spell it as a number.
  [[nodiscard]] std::optional<node_index> find(const value& id) const {
    if (id.is_null()) return {};
    auto found = positions_.find(json::by_value(id));
    if (found == positions_.end()) found = positions_.find({value::form::text, id.text()});
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::unordered_map<value, node_index> positions_;
};

}  // namespace tool
