#pragma once

#include <vector>

#include <flowpass/detail/id_table.hpp>

namespace flowpass::detail {

/// Numbers the ways out of nodes: one output, to one device. The edges of a node mostly take the same way as the one
/// before, so that is tried before hashing.
class outlet_table {
 public:
  [[nodiscard]] constexpr id size() const { return outlets_.size(); }
  [[nodiscard]] constexpr id source_of(id outlet) const { return outlets_[outlet].a; }

  /// The outlet's number, or `none`.
  [[nodiscard]] constexpr id find(id source, int output, id device) const {
    return outlets_.find({source, static_cast<id>(output), device});
  }

  /// The outlet's number, which is new if the outlet is.
  constexpr id intern(id source, int output, id device) {
    if (source >= latest_.size()) latest_.resize((2 * std::size_t{source}) + 1, none);
    const tuple_key key{source, static_cast<id>(output), device};
    id& latest = latest_[source];
    if (latest == none || outlets_[latest] != key) latest = outlets_.intern(key);
    return latest;
  }

 private:
  id_table<tuple_key> outlets_;
  std::vector<id> latest_;  ///< For each node.
};

}  // namespace flowpass::detail
