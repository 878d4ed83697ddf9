#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include <flowpass/adapters/detail/onnx/survey.hpp>
#include <flowpass/adapters/onnx/outline.hpp>

namespace flowpass::onnx_adapter {

/// The type of each value that has a known one.
using type_table = std::unordered_map<std::string, onnx::TypeProto>;

namespace detail {

/// Nothing is known of a value that the table lacks.
inline tensor tensor_named(const type_table& types, const std::string& name) {
  const auto found = types.find(name);
  return found == types.end() ? tensor() : tensor_of(found->second);
}

}  // namespace detail

/// The types that hold at every size of the inputs: those that the model declares, and those that inference can add. It
/// refuses no model: a value is missing from the table, or has a partial shape, where inference gave up. No declared
/// size is used if one is found to be stale, or if an input is dynamic, since they may date from before it was.
inline type_table infer_types(const onnx::ModelProto& model, const outline& nodes) {
  const auto is_static = [](const onnx::ValueInfoProto& input) { return detail::tensor_of(input.type()).is_sized(); };
  return detail::survey_of(model, nodes, {.trusts_sizes = std::ranges::all_of(model.graph().input(), is_static)}).types;
}

/// The bytes that a weight's type and shape call for, or nothing if its shape is not valid.
inline std::optional<std::uint64_t> stored_size(const onnx::TensorProto& weight) {
  const detail::amount bytes = detail::bytes_in(detail::tensor_of(weight));
  if (!bytes.known()) return std::nullopt;
  return static_cast<std::uint64_t>(detail::as_integer(bytes.value));
}

}  // namespace flowpass::onnx_adapter

#include <flowpass/detail/macros_on.hpp>
