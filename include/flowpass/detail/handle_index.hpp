#pragma once

#include <type_traits>
#include <utility>

#include <flowpass/detail/id_table.hpp>
#include <flowpass/detail/shared_ptr.hpp>

namespace flowpass::detail {

template <class Node>
using handle_table = shared_ptr<id_table<Node>>;

/// Turns handles into ids and back. Integers that are their own ids need no table.
template <class Node>
class handle_index {
 public:
  constexpr explicit handle_index(id count) : own_ids_(count) {}
  constexpr handle_index(handle_table<Node> table)
      : own_ids_(table->dense() ? table->size() : 0), table_(std::move(table)) {}

  [[nodiscard]] constexpr bool has_no_table() const { return !table_; }

  /// `none` for a handle that the graph never had.
  [[nodiscard]] constexpr id find(const Node& handle) const {
    if constexpr (std::is_integral_v<Node>) {
      if (hash_of(handle) < own_ids_) [[likely]]
        return static_cast<id>(handle);
    }
    return table_ ? table_->find(handle) : none;
  }

  constexpr Node operator[](id node) const {
    if constexpr (std::is_integral_v<Node>) {
      if (node < own_ids_) return static_cast<Node>(node);
    }
    return (*table_)[node];
  }

 private:
  id own_ids_;
  handle_table<Node> table_;
};

}  // namespace flowpass::detail
