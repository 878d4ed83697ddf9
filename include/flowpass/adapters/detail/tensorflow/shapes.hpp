#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <tensorflow/core/grappler/costs/graph_properties.h>
#include <tensorflow/core/grappler/grappler_item.h>

#include <flowpass/adapters/detail/tensorflow/resources.hpp>

// What is known of values before a run, and how that passes into a function.
namespace flowpass::tf::detail {

/// A type, a shape and perhaps a constant.
using value_facts = tensorflow::OpInfo::TensorProperties;

struct node_values {
  std::vector<value_facts> inputs;
  std::vector<value_facts> outputs;
};

/// Fills the gaps in `shape` from what tracing noted on the node that makes the value.
inline void complete_shape(tensorflow::TensorShapeProto& shape, const NodeDef& maker, int output) {
  const auto& noted = attr(maker, "_output_shapes").list().shape();
  if (output >= noted.size()) return;
  const tensorflow::TensorShapeProto& other = noted[output];
  if (shape.unknown_rank()) shape = other;
  if (shape.dim_size() != other.dim_size()) return;
  for (int at = 0; at < shape.dim_size(); ++at) {
    if (shape.dim(at).size() < 0 && other.dim(at).size() >= 0) *shape.mutable_dim(at) = other.dim(at);
  }
}

inline node_values values_at(const node_table& nodes, node_index at,
                             const tensorflow::grappler::GraphProperties& inferred) {
  const NodeDef& node = nodes.node(at);
  node_values values{inferred.GetInputProperties(node.name()), inferred.GetOutputProperties(node.name())};
  const std::span<const tensor> inputs = nodes.data_inputs(at);
  for (std::size_t slot = 0; slot < std::min(inputs.size(), values.inputs.size()); ++slot) {
    complete_shape(*values.inputs[slot].mutable_shape(), nodes.node(inputs[slot].node), inputs[slot].output);
  }
  for (int output = 0; value_facts & it : values.outputs) complete_shape(*it.mutable_shape(), node, output++);
  return values;
}

/// The inputs and outputs of each node, by Grappler's shape inference. That goes through a function anew for each call
/// of it, so the `hidden` ones are emptied, and their results stay unknown.
inline absl::StatusOr<std::vector<node_values>> infer_values(const node_table& nodes,
                                                             const absl::flat_hash_set<std::string_view>& hidden) {
  tensorflow::grappler::GrapplerItem item;
  item.graph = nodes.def();
  for (tensorflow::FunctionDef& function : *item.graph.mutable_library()->mutable_function()) {
    if (hidden.contains(function.signature().name())) function.clear_node_def();
  }
  for (node_index at = 0; NodeDef & node : *item.graph.mutable_node()) {
    if (const tensorflow::OpDef* op = nodes.signature(at++).op) tensorflow::AddDefaultsToNodeDef(*op, &node);
  }
  tensorflow::grappler::GraphProperties inferred(item);
  if (absl::Status done = inferred.InferStatically(/*assume_valid_feeds=*/true); !done.ok()) return done;
  std::vector<node_values> values;
  values.reserve(nodes.size());
  for (node_index at = 0; at < nodes.size(); ++at) values.push_back(values_at(nodes, at, inferred));
  return values;
}

/// The type and shape of the variable behind a handle. If that cannot be found, the type is that of a handle.
inline value_facts variable_behind(const node_table& nodes, const handle_flow& flow, tensor handle) {
  for (node_index steps = nodes.size(); steps > 0 && !flow.sources(handle).empty(); --steps) {
    handle = flow.sources(handle).front();
  }
  const NodeDef& home = nodes.node(handle.node);
  const auto& types = attr(home, "_handle_dtypes").list();
  const auto& shapes = attr(home, "_handle_shapes").list();
  value_facts variable;
  variable.set_dtype(tensorflow::DT_RESOURCE);
  if (home.op() == "VarHandleOp") {
    variable.set_dtype(attr(home, "dtype").type());
    *variable.mutable_shape() = attr(home, "shape").shape();
  } else if (types.type_size() == 1 && shapes.shape_size() == 1) {
    variable.set_dtype(types.type(0));
    *variable.mutable_shape() = shapes.shape(0);
  }
  return variable;
}

inline bool is_integer(tensorflow::DataType type) {
  return type == tensorflow::DT_INT32 || type == tensorflow::DT_INT64;
}

/// What a node gives the functions that it calls. A handle stands for its variable. Only integer constants can bear on
/// shapes, and Grappler's numbers for unknown dimensions mean nothing in another graph.
inline std::vector<value_facts> arguments_of(const node_table& nodes, const handle_flow& flow, node_index at,
                                             std::vector<value_facts> inputs) {
  inputs.resize(std::min(inputs.size(), nodes.data_inputs(at).size()));
  for (std::size_t slot = 0; value_facts & it : inputs) {
    const tensor value = nodes.data_inputs(at)[slot++];
    if (it.dtype() == tensorflow::DT_RESOURCE) it = variable_behind(nodes, flow, value);
    if (!is_integer(it.dtype())) it.clear_value();
    for (auto& dim : *it.mutable_shape()->mutable_dim()) dim.set_size(std::max<std::int64_t>(-1, dim.size()));
  }
  return inputs;
}

/// Tells shape inference what an `_Arg` is given.
inline void bind_argument(const value_facts& given, NodeDef& argument) {
  if (attr(argument, "T").type() == tensorflow::DT_RESOURCE) {
    if (given.dtype() == tensorflow::DT_RESOURCE) return;
    set_attr(argument, "_handle_dtypes").mutable_list()->clear_type();
    set_attr(argument, "_handle_dtypes").mutable_list()->add_type(given.dtype());
    set_attr(argument, "_handle_shapes").mutable_list()->clear_shape();
    *set_attr(argument, "_handle_shapes").mutable_list()->add_shape() = given.shape();
  } else if (given.has_value()) {
    argument.set_op("Const");
    argument.clear_attr();
    set_attr(argument, "dtype").set_type(given.dtype());
    *set_attr(argument, "value").mutable_tensor() = given.value();
  } else {
    tensorflow::TensorShapeProto shape = given.shape();
    complete_shape(shape, argument, 0);
    set_attr(argument, "_output_shapes").mutable_list()->clear_shape();
    *set_attr(argument, "_output_shapes").mutable_list()->add_shape() = shape;
  }
}

}  // namespace flowpass::tf::detail
