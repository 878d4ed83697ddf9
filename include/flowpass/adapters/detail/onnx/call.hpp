#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include <flowpass/adapters/detail/onnx/scopes.hpp>
#include <flowpass/adapters/detail/onnx/tensor.hpp>

namespace flowpass::onnx_adapter::detail {

/// Ends a rule whose node is broken, or depends on what is not known. So does `at` with an index that is out of range.
inline void require(bool holds) {
  if (!holds) throw std::domain_error("no rule applies");
}

/// What a rule gives, or nothing if it was ended.
auto attempt(const auto& rule, const auto&... arguments) -> decltype(rule(arguments...)) {
  try {
    return rule(arguments...);
  } catch (const std::logic_error&) {
    return {};
  }
}

/// A number as an index below `count`. A negative one counts from the end.
inline std::size_t index_in(const amount& number, std::size_t count) {
  const double index = number.value < 0 ? number.value + static_cast<double>(count) : number.value;
  require(index >= 0 && index < static_cast<double>(count));
  return static_cast<std::size_t>(index);
}

/// A node, with what is known of its inputs.
struct call {
  const onnx::NodeProto* node = nullptr;
  std::vector<const tensor*> inputs = {};  ///< Null for one that is omitted or undefined.
  int version = 0;                         ///< Of its domain.
  bool is_one_run = false;                 ///< The sizes are those of one run, and need not hold of all.

  [[nodiscard]] bool has(int slot) const { return slot < node->input_size() && !node->input(slot).empty(); }
  [[nodiscard]] bool has(const char* name) const { return !attribute_of(*node, name).name().empty(); }

  [[nodiscard]] const tensor& in(int slot) const {
    static const tensor nothing;
    const auto at = static_cast<std::size_t>(slot);
    return at < inputs.size() && inputs[at] != nullptr ? *inputs[at] : nothing;
  }

  [[nodiscard]] const amounts& shape(int slot) const {
    require(in(slot).has_shape);
    return in(slot).shape;
  }

  [[nodiscard]] amount number(const char* name, const amount& otherwise = {}) const {
    return has(name) ? amount(static_cast<double>(attribute_of(*node, name).i())) : otherwise;
  }

  [[nodiscard]] bool flag(const char* name, bool otherwise = false) const {
    return has(name) ? attribute_of(*node, name).i() != 0 : otherwise;
  }

  [[nodiscard]] const std::string& text(const char* name) const { return attribute_of(*node, name).s(); }

  /// An attribute that names a type of element.
  [[nodiscard]] int element(const char* name, int otherwise) const {
    const auto given = attribute_of(*node, name).i();
    return given > 0 && given < 1000 ? static_cast<int>(given) : otherwise;
  }

  /// One entry of an attribute that is a list.
  [[nodiscard]] amount entry(const char* name, int at, const amount& otherwise) const {
    const auto& list = attribute_of(*node, name).ints();
    return at >= 0 && at < list.size() ? amount(static_cast<double>(list[at])) : otherwise;
  }

  /// The entries of an input. They may be unknown, but their number must be known.
  [[nodiscard]] amounts list(int slot) const {
    if (in(slot).has_entries()) return in(slot).entries;
    require(in(slot).elements().value <= most_entries);
    return amounts(static_cast<std::size_t>(in(slot).elements().value));
  }

  /// A list that is an attribute at one opset and an input at another. Empty if it is neither.
  [[nodiscard]] amounts list(const char* name, int slot) const {
    return has(slot) ? list(slot) : amounts_of(attribute_of(*node, name).ints());
  }

  /// The attribute or input `axes`, or else all the axes of the first input.
  [[nodiscard]] amounts axes(int slot) const {
    amounts given = list("axes", slot);
    if (!given.empty()) return given;
    given.resize(shape(0).size());
    for (std::size_t axis = 0; axis < given.size(); ++axis) given[axis] = static_cast<double>(axis);
    return given;
  }

  /// A result with the elements of the first input.
  [[nodiscard]] tensor result(amounts sizes) const { return shaped(in(0).element, std::move(sizes)); }
  [[nodiscard]] tensor result_of_any_size() const { return result(amounts(shape(0).size())); }
};

/// For an input that an operator does not have.
inline constexpr int no_slot = 1 << 30;

/// The operator's type, after `ms.` if it is of `com.microsoft`, or after its domain if that is another.
inline std::string key_of(const onnx::NodeProto& node) {
  if (node.domain().empty() || node.domain() == "ai.onnx") return node.op_type();
  return (node.domain() == "com.microsoft" ? "ms." : node.domain() + ':') + node.op_type();
}

/// A node as a message names it.
inline std::string described(const onnx::NodeProto& node) {
  const std::string& name = node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
  return node.op_type() + " \"" + name + '"';
}

}  // namespace flowpass::onnx_adapter::detail
