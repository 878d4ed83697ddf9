#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <flowpass/adapters/onnx/outline.hpp>

/// A node of a body may define a name that a graph around it defines later, but not one that it has defined before. The
/// checker goes by the file's order and ONNX Runtime by one of its own, so no new order is safe with such a name.
namespace flowpass::onnx_adapter::detail {

/// By item and output.
using new_names = std::map<std::pair<node_id, int>, std::string>;

inline new_names names_for_reused(const outline& nodes) {
  name_set taken;
  for (const item& maker : nodes.items) taken.insert(maker.yields.begin(), maker.yields.end());
  new_names made;
  for (auto node = static_cast<node_id>(nodes.main_items); node < nodes.items.size(); ++node) {
    if (nodes.items[node].kind != kind::operation) continue;
    for (int output = 0; std::string name : nodes.items[node].yields) {
      if (nodes.find(name, nodes.items[nodes.owner_of(node)].graph)) {
        while (!taken.insert(name).second) name += '_' + std::to_string(node);
        made[{node, output}] = name;
      }
      ++output;
    }
  }
  return made;
}

inline void rename_reused(const outline& nodes, const std::vector<onnx::GraphProto*>& protos) {
  const new_names names = names_for_reused(nodes);
  for (std::size_t graph = 1; graph < protos.size() && !names.empty(); ++graph) {
    const auto rename = [&](std::string& name) {
      const auto value = nodes.find(name, graph);
      if (value && names.contains({value->node, value->output})) name = names.at({value->node, value->output});
    };
    for (onnx::NodeProto& node : *protos[graph]->mutable_node()) {
      for (std::string& name : *node.mutable_input()) rename(name);
      for (std::string& name : *node.mutable_output()) rename(name);
    }
    for (auto& output : *protos[graph]->mutable_output()) rename(*output.mutable_name());
    for (auto& info : *protos[graph]->mutable_value_info()) rename(*info.mutable_name());
    for (auto& annotation : *protos[graph]->mutable_quantization_annotation()) {
      rename(*annotation.mutable_tensor_name());
      for (auto& parameter : *annotation.mutable_quant_parameter_tensor_names()) rename(*parameter.mutable_value());
    }
  }
}

}  // namespace flowpass::onnx_adapter::detail
