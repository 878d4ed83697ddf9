#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <flowpass/adapters/detail/onnx/entries.hpp>
#include <flowpass/adapters/onnx/outline.hpp>

/// Finds the Dropouts that only pass their input on.
namespace flowpass::onnx_adapter::detail {

/// Nothing is known of any other value. An input may override the initializer of its name, which is then `keep`.
inline tensor constant_value(const item& source, const onnx::GraphProto& graph, bool inputs_override) {
  if (source.facts.role != role::constant || source.kind == kind::sparse_initializer) return {};
  if (source.kind == kind::operation) return entries::of_constant(graph.node(source.index));
  const bool may_differ = source.facts.keep && (inputs_override || source.graph != 0);
  return may_differ ? tensor() : tensor_of(graph.initializer(source.index));
}

/// An input chooses the mode from opset 12 on, and an attribute up to opset 6. In between there is no way to train.
inline bool is_inference_dropout(const onnx::NodeProto& node, const opsets& versions, const auto& is_false) {
  if (!is_standard(node, "Dropout") || node.input_size() == 0 || node.output_size() == 0) return false;
  const auto version = versions.find("");
  if (version == versions.end()) return false;
  if (version->second < 7) return attribute_of(node, "is_test").i() != 0;
  return node.input_size() < 3 || node.input(2).empty() || is_false(node.input(2));
}

/// The items of which an output after the first is read or annotated.
inline std::vector<bool> with_masks_used(const outline& nodes, const std::vector<onnx::GraphProto*>& protos) {
  std::vector<bool> is_used(nodes.items.size(), false);
  const auto use = [&](definition value) {
    if (value.output > 0) is_used[value.node] = true;
  };
  for (const item& reader : nodes.items) std::ranges::for_each(reader.sources, use);
  for (std::size_t graph = 0; graph < protos.size(); ++graph) {
    for (const auto& annotation : protos[graph]->quantization_annotation()) {
      use(nodes.find(annotation.tensor_name(), graph).value_or(definition()));
    }
  }
  return is_used;
}

/// Makes an Identity of each inference Dropout whose mask is not read. Returns true if there was one.
inline bool lower_dropouts(onnx::GraphProto& main, const outline& nodes, const opsets& versions, bool inputs_override) {
  const std::vector<onnx::GraphProto*> protos = graph_protos(nodes, main);
  const std::vector<bool> is_mask_used = with_masks_used(nodes, protos);
  std::vector<name_set> masks(protos.size());
  bool found = false;
  for (node_id at = 0; at < nodes.items.size(); ++at) {
    const item& dropout = nodes.items[at];
    if (dropout.kind != kind::operation || dropout.facts.bodies != body_kind::none || is_mask_used[at]) continue;
    const auto is_false = [&](const std::string& name) {
      const auto value = nodes.find(name, dropout.graph);
      if (!value) return false;
      const item& source = nodes.items[value->node];
      const tensor mode = constant_value(source, *protos[source.graph], inputs_override);
      return mode.element == element_type::BOOL && mode.scalar().is(0);
    };
    onnx::NodeProto& node = *protos[dropout.graph]->mutable_node(dropout.index);
    if (!is_inference_dropout(node, versions, is_false)) continue;
    if (node.output_size() > 1) masks[dropout.graph].insert(node.output(1));
    node.set_op_type("Identity");
    node.clear_attribute();
    node.mutable_input()->DeleteSubrange(1, node.input_size() - 1);
    node.mutable_output()->DeleteSubrange(1, node.output_size() - 1);
    found = true;
  }
  for (std::size_t graph = 0; graph < protos.size(); ++graph) {
    erase_from(*protos[graph]->mutable_value_info(),
               [&](const auto& info, int /*at*/) { return masks[graph].contains(info.name()); });
  }
  return found;
}

}  // namespace flowpass::onnx_adapter::detail
