#pragma once

#include <flowpass/detail/outlet_table.hpp>

namespace flowpass::detail {

/// Numbers the outputs: output 0 of each node under the node's id, and then the others as they are added.
class output_numbers {
 public:
  constexpr output_numbers() = default;
  constexpr explicit output_numbers(id nodes) : nodes_(nodes) {}

  constexpr id add(id node, int output) { return output == 0 ? node : nodes_ + others_.intern(node, output); }

  [[nodiscard]] constexpr id size() const { return nodes_ + others_.size(); }
  [[nodiscard]] constexpr id maker_of(id number) const {
    return number < nodes_ ? number : others_.source_of(number - nodes_);
  }
  [[nodiscard]] constexpr int output_of(id number) const {
    return number < nodes_ ? 0 : others_.output_of(number - nodes_);
  }

  /// The output's number, or `none`.
  [[nodiscard]] constexpr id find(id node, int output) const {
    if (output == 0) return node < nodes_ ? node : none;
    const id other = others_.find(node, output);
    return other == none ? none : nodes_ + other;
  }

 private:
  id nodes_ = 0;
  outlet_table others_;
};

}  // namespace flowpass::detail
