#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <functional>
#include <string>

#include <flowpass/adapters/detail/onnx/dropouts.hpp>
#include <flowpass/adapters/detail/onnx/functions.hpp>
#include <flowpass/adapters/onnx/write_back.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/passes/optimize.hpp>

namespace flowpass::onnx_adapter {

/// Is shown each plan before it is carried out, with the main graph or function that it is for.
using plan_observer = std::function<void(const outline&, const plan<node_id>&)>;

namespace detail {

/// Optimizes a graph that captures nothing. Returns its problem, if any.
inline std::string optimize_graph(onnx::GraphProto& graph, const operator_test& is_pure, const opsets& versions,
                                  bool inputs_override, const plan_observer& observe) {
  const auto is_pure_here = [&](const onnx::NodeProto& node) { return is_pure(node, versions); };
  // A mask may have been read only by nodes that the round before has removed.
  for (bool is_first = true;; is_first = false) {
    outline nodes(graph, is_pure_here, versions);
    if (!nodes.problem.empty()) return nodes.problem;
    if (lower_dropouts(graph, nodes, versions, inputs_override)) {
      nodes = outline(graph, is_pure_here, versions);
    } else if (!is_first) {
      return {};
    }
    const auto edits = flowpass::optimize(nodes);
    if (!edits) return message(edits.error(), [&](node_id node) { return nodes.items[node].name; });
    if (observe) observe(nodes, *edits);
    if (!carry_out(*edits, nodes, graph)) return "the optimized graph cannot be written as ONNX";
  }
}

/// From IR version 4 on, an input may override the initializer of its name.
inline bool inputs_override(const onnx::ModelProto& model) { return model.ir_version() >= 4; }

}  // namespace detail

/// The first step of `optimize_in_place` on the main graph and its bodies: makes an Identity of each inference Dropout
/// whose mask is not read, so that a plan from `optimize` can drop it.
inline void lower_dropouts(onnx::ModelProto& model) {
  if (detail::hidden_reader_in(model) != nullptr) return;
  const outline nodes(model);
  detail::lower_dropouts(*model.mutable_graph(), nodes, detail::opsets_of(model), detail::inputs_override(model));
}

/// Drops identities, inference Dropouts, and unused nodes, weights, outputs of bodies and carried values from a model
/// and its functions. Returns the problem with a model that is broken, or else nothing.
[[nodiscard]] inline std::string optimize_in_place(onnx::ModelProto& model, const plan_observer& observe = {}) {
  const outline nodes(model);
  if (!nodes.problem.empty() || detail::hidden_reader_in(model) != nullptr) return nodes.problem;
  const detail::operator_test is_pure(model, detail::is_pure_operator);
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    onnx::GraphProto body = detail::signature_of(function);
    body.mutable_node()->Swap(function.mutable_node());
    detail::optimize_graph(body, is_pure, detail::opsets_of(function), true, observe);  // A broken one stays as it is.
    body.mutable_node()->Swap(function.mutable_node());
  }
  return detail::optimize_graph(*model.mutable_graph(), is_pure, detail::opsets_of(model),
                                detail::inputs_override(model), observe);
}

}  // namespace flowpass::onnx_adapter

#include <flowpass/detail/macros_on.hpp>
