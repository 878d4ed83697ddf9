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

/// Is shown each plan before it is carried out, with the graph, body or function that it is for.
using plan_observer = std::function<void(const outline&, const plan<node_id>&)>;

namespace detail {

/// Optimizes a graph and its bodies. It recurses only on the nesting of bodies, which protobuf's parser limits.
struct graph_optimizer {
  const operator_test* purity;
  opsets versions;
  const plan_observer* observe;

  /// The graph's own problem, if any. Bodies go first, since they may stop reading the values around them.
  std::string run(onnx::GraphProto& graph, const name_set& falses) const {  // NOLINT(misc-no-recursion)
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g()) run_body(*attribute.mutable_g(), falses);
        for (onnx::GraphProto& body : *attribute.mutable_graphs()) run_body(body, falses);
      }
    }
    lower_dropouts(graph, versions, falses);
    std::string problem = sweep(graph);
    // A mask may have been read only by nodes that are gone now.
    while (problem.empty() && lower_dropouts(graph, versions, falses)) problem = sweep(graph);
    return problem;
  }

  /// What a body captures is an input of it for the while. A broken one is left as it is.
  void run_body(onnx::GraphProto& body, const name_set& outer_falses) const {  // NOLINT(misc-no-recursion)
    const name_set falses = false_values(body, outer_falses, true);
    const int own_inputs = body.input_size();
    name_set known = names_defined_by(body);
    const auto capture = [&](const std::string& name) {
      if (known.insert(name).second) body.add_input()->set_name(name);
    };
    for (const onnx::NodeProto& node : body.node()) {
      for (const std::string* name : mentions_in(node).reads) capture(*name);
    }
    for (const auto& output : body.output()) capture(output.name());
    run(body, falses);
    body.mutable_input()->DeleteSubrange(own_inputs, body.input_size() - own_inputs);
  }

  std::string sweep(onnx::GraphProto& graph) const {
    const outline nodes(graph, [&](const onnx::NodeProto& node) { return purity->throughout(node, versions); });
    if (!nodes.problem.empty()) return nodes.problem;
    const auto edits = flowpass::optimize(nodes);
    if (!edits) return message(edits.error(), [&](node_id node) { return nodes.items[node].name; });
    if (*observe) (*observe)(nodes, *edits);
    return carry_out(*edits, nodes, graph) ? "" : "the optimized graph cannot be written as ONNX";
  }
};

}  // namespace detail

/// The first step of `optimize_in_place` on the main graph: makes an Identity of each inference Dropout whose mask is
/// not read, so that a plan from `optimize` can drop it.
inline void lower_dropouts(onnx::ModelProto& model) {
  if (detail::hidden_reader_in(model) != nullptr) return;
  detail::lower_dropouts(*model.mutable_graph(), detail::opsets_of(model), detail::false_values(model));
}

/// Drops identities, inference Dropouts, and unused nodes and weights from a model, its bodies and its functions.
/// Returns the problem with a model that is broken, or else nothing.
[[nodiscard]] inline std::string optimize_in_place(onnx::ModelProto& model, const plan_observer& observe = {}) {
  const outline nodes(model);
  if (!nodes.problem.empty() || detail::hidden_reader_in(model) != nullptr) return nodes.problem;
  const detail::operator_test purity(model, detail::is_pure_operator);
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    onnx::GraphProto body = detail::signature_of(function);
    body.mutable_node()->Swap(function.mutable_node());
    detail::graph_optimizer{&purity, detail::opsets_of(function), &observe}.run_body(body, {});
    body.mutable_node()->Swap(function.mutable_node());
  }
  const detail::name_set falses = detail::false_values(model);
  return detail::graph_optimizer{&purity, detail::opsets_of(model), &observe}.run(*model.mutable_graph(), falses);
}

}  // namespace flowpass::onnx_adapter

#include <flowpass/detail/macros_on.hpp>
