#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <flowpass/adapters/detail/onnx/confirmed_types.hpp>
#include <flowpass/adapters/detail/onnx/needs.hpp>
#include <flowpass/adapters/onnx/costs.hpp>

namespace flowpass::onnx_adapter::detail {

inline double weight_bytes(const onnx::TensorProto& weight) { return bytes_in(tensor_of(weight)).value_or(0); }

inline double weight_bytes(const onnx::SparseTensorProto& weight) {
  return weight_bytes(weight.values()) + weight_bytes(weight.indices());
}

/// Those of a Constant, or of the constants and initializers in a node's bodies.
inline double weight_bytes(const onnx::NodeProto& node) {
  double total = 0;
  for (const onnx::NodeProto* inner : nodes_within(node)) {
    if (is_standard(*inner, "Constant")) total += bytes_in(entries::of_constant(*inner)).value_or(0);
    for (const onnx::GraphProto* body : bodies_of(*inner)) {
      for (const auto& it : body->initializer()) total += weight_bytes(it);
      for (const auto& it : body->sparse_initializer()) total += weight_bytes(it);
    }
  }
  return total;
}

inline double weight_bytes(const onnx::GraphProto& graph) {
  double total = 0;
  for (const auto& it : graph.initializer()) total += weight_bytes(it);
  for (const auto& it : graph.sparse_initializer()) total += weight_bytes(it);
  for (const auto& it : graph.node()) total += weight_bytes(it);
  return total;
}

/// A model as a split sees it: which nodes get a stage, and which of their values may cross a cut.
class cut_graph {
 public:
  cut_graph(const onnx::ModelProto& whole, const outline& outlined, const std::vector<node_id>& sorted,
            const type_table& measured)
      : model(&whole),
        nodes(&outlined),
        order(&sorted),
        types(confirmed_types(whole, outlined, sorted, measured)),
        fixed(fixed_items(outlined, sorted)),
        staged(staged_items(outlined, sorted, fixed)),
        measured_(&measured) {
    for (const node_id node : sorted) {
      if (staged[node]) note_quantized(node);
    }
  }

  [[nodiscard]] const item& at(node_id node) const { return nodes->items[node]; }
  [[nodiscard]] node_id source_of(const std::string& value) const { return nodes->values.at(value).node; }

  /// The checker wants the rank of each tensor that a model takes or returns. One that was measured and still has none
  /// has none to declare.
  [[nodiscard]] bool can_be_declared(const std::string& value) const {
    const auto found = types.find(value);
    if (found == types.end()) return false;
    return !found->second.has_tensor_type() || found->second.tensor_type().has_shape() || measured_->contains(value);
  }

  [[nodiscard]] bool is_quantized(const std::string& value) const { return in_groups_.contains(value); }
  [[nodiscard]] bool can_cross(const std::string& value) const {
    return can_be_declared(value) && !is_quantized(value);
  }

  /// The bytes of the weights that an item itself is or holds.
  [[nodiscard]] double held_by(node_id node) const {
    const item& it = at(node);
    if (it.kind == kind::initializer) return weight_bytes(model->graph().initializer(it.index));
    if (it.kind == kind::sparse_initializer) return weight_bytes(model->graph().sparse_initializer(it.index));
    return it.kind == kind::operation ? weight_bytes(model->graph().node(it.index)) : 0;
  }

  /// The fixed items that must be in a node's part.
  [[nodiscard]] std::set<node_id> fixed_sources(node_id node) const {
    std::set<node_id> found;
    for (std::vector<node_id> waiting{node}; !waiting.empty();) {
      const item& it = at(waiting.back());
      waiting.pop_back();
      for (const std::string& name : it.reads) {
        if (fixed[source_of(name)] && found.insert(source_of(name)).second) waiting.push_back(source_of(name));
      }
    }
    return found;
  }

  const onnx::ModelProto* model;
  const outline* nodes;
  const std::vector<node_id>* order;
  type_table types;          ///< They hold at every size of the inputs.
  std::vector<bool> fixed;   ///< Depends on weights alone.
  std::vector<bool> staged;  ///< An operation that is needed and not fixed.

 private:
  [[nodiscard]] std::string type_at(node_id node) const {
    return at(node).kind == kind::operation ? model->graph().node(at(node).index).op_type() : "";
  }

  /// A runtime makes one integer kernel of an operator, its activation and the conversions around them.
  void note_quantized(node_id node) {
    static const name_set opening{"ConvInteger", "DequantizeLinear", "DynamicQuantizeLinear", "MatMulInteger"};
    const std::string type = type_at(node);
    const item& it = at(node);
    if (it.reads.empty()) return;
    const node_id source = source_of(it.reads[0]);
    const std::string before = type_at(source);
    if (opening.contains(type) || (type == "Cast" && before.ends_with("Integer"))) {
      in_groups_.insert(it.yields.begin(), it.yields.end());
    }
    if (type != "QuantizeLinear") return;
    in_groups_.insert(it.reads[0]);
    if ((before == "Relu" || before == "Clip") && !at(source).reads.empty()) in_groups_.insert(at(source).reads[0]);
  }

  const type_table* measured_;
  name_set in_groups_;
};

}  // namespace flowpass::onnx_adapter::detail
