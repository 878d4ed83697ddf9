#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/plan.hpp>

namespace flowpass {

/// A value for each node of a graph, found by the user's handle or by `node_id`. It does not refer to the graph.
template <handle Node, std::copyable Value>
class node_map {
 public:
  constexpr node_map(const plan<Node>& source, std::vector<Value> by_id)
      : handles_(detail::access::handles(source)), values_(std::move(by_id)) {}

  /// For a walk that has no plan.
  constexpr node_map(detail::handle_index<Node> handles, std::vector<Value> by_id)
      : handles_(std::move(handles)), values_(std::move(by_id)) {}

  /// The value of one of the user's nodes. Stops the program on a handle that the graph never had.
  constexpr const Value& operator[](const Node& handle) const& {
    const node_id id = handles_.find(handle);
    detail::require(id != no_id, "a result was asked about a node that its graph does not have");
    return values_[id];
  }
  constexpr Value operator[](const Node& handle) const&& { return (*this)[handle]; }

  /// All values, indexed by `node_id`. A node that a plan removed has the default value.
  [[nodiscard]] constexpr std::span<const Value> by_id() const& { return values_; }
  [[nodiscard]] constexpr std::vector<Value> by_id() const&& { return values_; }

 private:
  detail::handle_index<Node> handles_;
  std::vector<Value> values_;
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
