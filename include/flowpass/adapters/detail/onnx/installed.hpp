#pragma once

#include <algorithm>
#include <exception>
#include <string>

#include <onnx/shape_inference/implementation.h>

#include <flowpass/adapters/detail/onnx/call.hpp>
#include <flowpass/adapters/detail/onnx/operators.hpp>

/// Asks the installed ONNX about one node, so that a node which makes it throw costs only its own types, and no weight
/// is copied.
namespace flowpass::onnx_adapter::detail {

/// The broken nodes on which ONNX 1.12 is known to divide by zero or read out of bounds.
inline bool would_crash(const call& it) {
  const auto is_zero = [](auto stride) { return stride == 0; };
  if (std::ranges::any_of(attribute_of(*it.node, "strides").ints(), is_zero)) return true;
  if (it.number("batch_dims").value < 0 || it.number("blocksize").value > 0x1p31) return true;
  const std::string& type = it.node->op_type();
  const int rank = it.in(0).rank();
  if (type.starts_with("Conv")) return rank > 0 && rank != it.in(1).rank();
  if (type == "QLinearConv") return rank > 0 && rank != it.in(3).rank();
  if (type == "LayerNormalization") return rank == 0 || it.number("axis").value < -rank;
  return type == "SplitToSequence" && it.in(1).scalar().is(0);
}

inline onnx::GraphProto graph_around(const call& it) {
  onnx::GraphProto graph;
  *graph.add_node() = *it.node;
  graph.mutable_node(0)->set_domain(plain_domain(it.node->domain()));
  name_set seen{""};
  for (int slot = 0; slot < it.node->input_size(); ++slot) {
    const std::string& name = it.node->input(slot);
    if (!seen.insert(name).second) continue;
    const tensor& given = it.in(slot);
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    *input.mutable_type() = type_of(given);
    if (!is_followed(given.element) || !given.has_entries() || !all_known(given.entries)) continue;
    (*graph.add_initializer() = weight_of(given)).set_name(name);
  }
  return graph;
}

/// Each run numbers its unknown sizes from 0, so two that have one name need not be equal.
inline void forget_symbols(onnx::TypeProto& type) {
  onnx::TypeProto::Tensor* inner = tensor_in(type);
  if (inner == nullptr || !inner->has_shape()) return;
  for (auto& size : *inner->mutable_shape()->mutable_dim()) {
    if (size.dim_param().starts_with("unk__")) size.clear_dim_param();
  }
}

/// ONNX infers a node of a later opset by the last rules that it knows. Up to `newest_ruled_opset`, each change to
/// those either came with a new input or attribute, which `Verify` refuses, or has a rule of our own.
inline tensors inferred_by_onnx(const call& it, const opsets& versions) {
  const onnx::OpSchema* schema = schema_of(*it.node, versions);
  if (schema == nullptr || would_crash(it)) return {};
  for (int slot = 0; slot < it.node->input_size(); ++slot) {
    if (it.has(slot) && !it.in(slot).is_typed()) return {};
  }
  onnx::GraphProto alone = graph_around(it);
  try {
    schema->Verify(alone.node(0));
    onnx::shape_inference::InferShapes(&alone, versions);
  } catch (const std::exception&) {
    return {};
  }
  tensors results(static_cast<std::size_t>(it.node->output_size()));
  for (onnx::ValueInfoProto& info : *alone.mutable_value_info()) {
    forget_symbols(*info.mutable_type());
    const auto at =
        static_cast<std::size_t>(std::ranges::find(it.node->output(), info.name()) - it.node->output().begin());
    if (at < results.size()) results[at] = tensor_of(info.type());
  }
  return results;
}

}  // namespace flowpass::onnx_adapter::detail
