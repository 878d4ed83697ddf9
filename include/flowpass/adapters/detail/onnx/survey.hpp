#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/onnx/inference.hpp>
#include <flowpass/adapters/onnx/outline.hpp>
#include <flowpass/analysis/topological_order.hpp>
#include <flowpass/io/messages.hpp>

/// Inference over the whole of a model.
namespace flowpass::onnx_adapter::detail {

/// What a caller calls a dimension of an input: its name, or else `INPUT:AXIS`.
inline std::string dimension_name(const std::string& input, std::size_t axis, const amount& size) {
  return size.symbol.empty() ? input + ':' + std::to_string(axis) : size.symbol;
}

inline void enter_inputs(const onnx::ModelProto& model, const inference_rules& rules, scope& main) {
  for (const onnx::ValueInfoProto& input : model.graph().input()) {
    // Before IR version 4 every initializer had to be an input. Since, being one means that it may be overridden.
    if (main.values.contains(input.name()) && (model.ir_version() < 4 || rules.is_one_run)) continue;
    tensor& made = main.values[input.name()] = tensor_of(input.type());
    for (std::size_t axis = 0; axis < made.shape.size(); ++axis) {
      const auto given = rules.sizes.find(dimension_name(input.name(), axis, made.shape[axis]));
      if (given != rules.sizes.end() && !made.shape[axis].known())
        made.shape[axis] = static_cast<double>(given->second);
    }
  }
}

struct survey {
  std::unordered_map<std::string, onnx::TypeProto> types = {};
  std::vector<std::int64_t> costs = {};
  std::string problem = {};
  room_table rooms = {};
  bool saw_stale_shape = false;
};

inline survey survey_once(const onnx::ModelProto& model, const outline& nodes, const inference_rules& rules) {
  const opsets versions = opsets_of(model);
  scope main{.versions = &versions};
  main.enter(model.graph());
  enter_inputs(model, rules, main);
  inference known(model, rules);
  survey made{.costs = std::vector<std::int64_t>(nodes.items.size(), 0)};
  const auto order = topological_order(nodes);
  if (!order) made.problem = message(order.error(), [&](node_id node) { return nodes.items[node].name; });
  for (std::size_t at = 0; order && at < order->handles.size(); ++at) {
    const node_id node = order->handles[at];
    if (node >= nodes.main_items || nodes.items[node].kind != kind::operation) continue;
    outcome found = known.visit(model.graph().node(nodes.items[node].index), main);
    made.costs[node] = as_integer(found.cost);
    if (made.problem.empty()) made.problem = found.problem;
    made.rooms.merge(found.rooms);
  }
  if (rules.is_one_run) main.note_rooms(model.graph(), made.rooms);
  for (const auto& [name, value] : main.values) {
    if (value.is_typed()) made.types[name] = type_of(value);
  }
  made.saw_stale_shape = known.saw_stale_shape;
  return made;
}

/// If one declared shape is found to be stale, no declared size is believed.
inline survey survey_of(const onnx::ModelProto& model, const outline& nodes, inference_rules rules) {
  survey trusting = survey_once(model, nodes, rules);
  if (!trusting.saw_stale_shape) return trusting;
  rules.trusts_sizes = false;
  return survey_once(model, nodes, rules);
}

}  // namespace flowpass::onnx_adapter::detail
