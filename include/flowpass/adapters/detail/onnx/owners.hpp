#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <flowpass/adapters/detail/onnx/operators.hpp>
#include <flowpass/core/facts.hpp>

/// How the inputs and outputs of a node correspond to those of the graphs that it holds.
namespace flowpass::onnx_adapter::detail {

/// The default is for a node that may run its graphs in any way: they are one body that is repeated, and the node reads
/// all that they give.
struct owner_layout {
  bool is_known = false;
  body_kind bodies = body_kind::repeat;
  int carried = 0;        ///< How many values go from one trip to the next. They are the node's first outputs.
  int first_carried = 0;  ///< Among the inputs of the node, and those of its graph.
  int first_yielded = 0;  ///< Which output of a graph is the node's first.
};

inline owner_layout layout_by_type(const onnx::NodeProto& node, int opset) {
  const auto has_graph = [&](const char* name) { return attribute_of(node, name).has_g(); };
  if (is_standard(node, "If")) {
    return {.is_known = has_graph("then_branch") && has_graph("else_branch"), .bodies = body_kind::one_of};
  }
  // An older Loop must carry something, and an older Scan has a batch.
  if (is_standard(node, "Loop") && opset >= 11) {
    return {.is_known = has_graph("body"), .carried = node.input_size() - 2, .first_carried = 2, .first_yielded = 1};
  }
  const auto scanned = attribute_of(node, "num_scan_inputs").i();
  if (is_standard(node, "Scan") && opset >= 9 && scanned >= 1 && scanned <= node.input_size()) {
    return {.is_known = has_graph("body"), .carried = node.input_size() - static_cast<int>(scanned)};
  }
  return {};
}

inline bool has_default_input(const onnx::GraphProto& graph) {
  name_set inputs;
  for (const auto& input : graph.input()) inputs.insert(input.name());
  const auto is_input = [&](const auto& weight) { return inputs.contains(weight.name()); };
  return std::ranges::any_of(graph.initializer(), is_input) ||
         std::ranges::any_of(graph.sparse_initializer(), is_input, &onnx::SparseTensorProto::values);
}

/// The default also for an If, Loop or Scan that is malformed, or takes an attribute from the caller of a function.
inline owner_layout layout_of(const onnx::NodeProto& node, const opsets& versions) {
  const owner_layout layout = layout_by_type(node, versions.contains("") ? versions.at("") : 0);
  if (!layout.is_known || layout.carried < 0 || node.output_size() < std::max(layout.carried, 1)) return {};
  const bool is_choice = layout.bodies == body_kind::one_of;
  const auto fits = [&](const onnx::GraphProto* body) {
    return body->input_size() == (is_choice ? 0 : node.input_size()) &&
           body->output_size() == layout.first_yielded + node.output_size() && !has_default_input(*body);
  };
  const auto is_borrowed = [](const onnx::AttributeProto& attribute) { return !attribute.ref_attr_name().empty(); };
  const auto is_omitted = [](const std::string& name) { return name.empty(); };
  const std::vector<const onnx::GraphProto*> bodies = bodies_of(node);
  const bool is_regular = bodies.size() == (is_choice ? 2U : 1U) && std::ranges::all_of(bodies, fits) &&
                          std::ranges::none_of(node.attribute(), is_borrowed) &&
                          std::none_of(node.input().begin() + layout.first_carried, node.input().end(), is_omitted);
  return is_regular ? layout : owner_layout();
}

}  // namespace flowpass::onnx_adapter::detail
