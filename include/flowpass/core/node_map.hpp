#pragma once

#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/plan.hpp>

namespace flowpass {

/// A value for each node of a graph, found by the user's handle or by `node_id`. It does not refer to the graph.
template <class Node, class Value>
class node_map {
 public:
  constexpr node_map(const plan<Node>& source, std::vector<Value> by_id)
      : handles_(detail::access::handles(source)), values_(std::move(by_id)) {}

  /// The value of one of the user's nodes. Aborts on a handle that the graph never had.
  constexpr const Value& operator[](const Node& handle) const {
    const node_id id = handles_->find(handle);
    if (id == no_id) std::abort();
    return values_[id];
  }

  /// All values, indexed by `node_id`. A node that a plan removed has the default value.
  [[nodiscard]] constexpr std::span<const Value> by_id() const { return values_; }

 private:
  detail::handle_table<Node> handles_;
  std::vector<Value> values_;
};

}  // namespace flowpass
