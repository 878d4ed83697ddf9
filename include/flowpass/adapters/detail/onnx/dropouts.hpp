#pragma once

#include <string>

#include <flowpass/adapters/detail/onnx/entries.hpp>
#include <flowpass/adapters/detail/onnx/operators.hpp>

/// Finds the Dropouts that only pass their input on.
namespace flowpass::onnx_adapter::detail {

/// The values that are certainly false in a graph, given those that are `outside` it.
inline name_set false_values(const onnx::GraphProto& graph, name_set outside, bool inputs_override) {
  for (const std::string& name : names_defined_by(graph)) outside.erase(name);
  const auto is_false = [](const tensor& it) { return it.element == element_type::BOOL && it.scalar().is(0); };
  for (const onnx::TensorProto& it : graph.initializer()) {
    if (it.data_type() == element_type::BOOL && is_false(tensor_of(it))) outside.insert(it.name());
  }
  for (const onnx::ValueInfoProto& it : graph.input()) {
    if (inputs_override) outside.erase(it.name());
  }
  for (const onnx::NodeProto& node : graph.node()) {
    if (!is_standard(node, "Constant") || node.output_size() != 1) continue;
    if (is_false(entries::of_constant(node))) outside.insert(node.output(0));
  }
  return outside;
}

/// Those of the main graph. From IR version 4 on, an input may override the initializer of its name.
inline name_set false_values(const onnx::ModelProto& model) {
  return false_values(model.graph(), {}, model.ir_version() >= 4);
}

/// An input chooses the mode from opset 12 on, and an attribute up to opset 6. In between there is no way to train.
inline bool is_inference_dropout(const onnx::NodeProto& node, const opsets& versions, const name_set& falses) {
  if (!is_standard(node, "Dropout") || node.input_size() == 0 || node.output_size() == 0) return false;
  const auto version = versions.find("");
  if (version == versions.end()) return false;
  if (version->second < 7) return attribute_of(node, "is_test").i() != 0;
  return node.input_size() < 3 || node.input(2).empty() || falses.contains(node.input(2));
}

/// Makes an Identity of each inference Dropout whose mask is not read. Returns true if there was one.
inline bool lower_dropouts(onnx::GraphProto& graph, const opsets& versions, const name_set& falses) {
  name_set read;
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string* name : mentions_in(node).reads) read.insert(*name);
  }
  for (const auto& it : graph.output()) read.insert(it.name());
  for (const auto& it : graph.quantization_annotation()) read.insert(it.tensor_name());
  name_set masks;
  bool found = false;
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    if (!is_inference_dropout(node, versions, falses)) continue;
    if (node.output_size() > 1 && read.contains(node.output(1))) continue;
    if (node.output_size() > 1) masks.insert(node.output(1));
    node.set_op_type("Identity");
    node.clear_attribute();
    node.mutable_input()->DeleteSubrange(1, node.input_size() - 1);
    node.mutable_output()->DeleteSubrange(1, node.output_size() - 1);
    found = true;
  }
  erase_from(*graph.mutable_value_info(), [&](const auto& it, int /*at*/) { return masks.contains(it.name()); });
  return found;
}

}  // namespace flowpass::onnx_adapter::detail
