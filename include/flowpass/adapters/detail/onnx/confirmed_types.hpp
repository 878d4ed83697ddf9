#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <flowpass/adapters/onnx/types.hpp>

/// The types that a part may declare. A runtime rejects an input of another size than the declared one, while an open
/// size is never wrong. So a size needs two witnesses. The first is our own inference, which believes no size in
/// `value_info`. The second is the installed ONNX, asked about one node with only confirmed sizes and constants for
/// inputs, or where that has no answer the model's own declaration.
namespace flowpass::onnx_adapter::detail {

inline tensor confirmed(const tensor& own, const tensor& by_onnx, const tensor& declared) {
  tensor made = without_sizes(own);
  for (int axis = 0; axis < own.rank(); ++axis) {
    const tensor& witness = by_onnx.size(axis).known() ? by_onnx : declared;
    if (witness.rank() != own.rank() || witness.size(axis) != own.size(axis)) continue;
    made.shape[static_cast<std::size_t>(axis)] = own.size(axis);
  }
  return made;
}

/// True if the rank of a result may differ from one run to the next, though that of each input does not.
inline bool may_choose_rank(const call& it) {
  static const name_set choosers{"ConstantOfShape", "Expand", "If", "Loop", "Reshape"};
  if (!is_standard(*it.node, "Squeeze")) return choosers.contains(key_of(*it.node));
  const bool names_axes = it.in(1).elements().value > 0 || attribute_of(*it.node, "axes").ints_size() > 0;
  return !names_axes;
}

/// Goes through the main graph, and keeps for each value both what we infer and what of that is confirmed.
class type_confirmer {
 public:
  type_confirmer(const onnx::ModelProto& model, const opsets& versions, const type_table& measured)
      : inference_(model, {.trusts_sizes = false}), measured_(&measured), own_{.versions = &versions} {
    own_.enter(model.graph());
    enter_inputs(model, {}, own_);
    confirmed_ = own_;
  }

  /// The nodes must come in a topological order.
  void visit(const onnx::NodeProto& node) {
    const tensors results = inference_.visit(node, own_).results;
    const tensors by_onnx = second_opinion(node, results);
    const auto varies = [&](const std::string& name) { return of_varying_rank_.contains(name); };
    const bool may_vary = may_choose_rank(own_.call_of(node, false)) || std::ranges::any_of(node.input(), varies);
    for (std::size_t at = 0; at < results.size(); ++at) {
      const std::string& name = node.output(static_cast<int>(at));
      if (name.empty()) continue;
      tensor& own = own_.values[name];
      if (!own.has_shape && may_vary) of_varying_rank_.insert(name);
      if (!own.container) add_measured(name, own);
      confirmed_.values[name] = is_standard(node, "Constant") ? own : confirmed(own, by_onnx[at], declared(name));
    }
  }

  [[nodiscard]] type_table types() const {
    type_table made;
    for (const auto& [name, value] : confirmed_.values) {
      if (value.is_typed()) made[name] = type_of(value);
    }
    return made;
  }

 private:
  /// One tensor for each output. ONNX is asked only if there is a size to confirm, which spares it broken nodes.
  [[nodiscard]] tensors second_opinion(const onnx::NodeProto& node, const tensors& own) const {
    const auto has_size = [](const tensor& result) { return std::ranges::any_of(result.shape, &amount::known); };
    const bool is_asked =
        bodies_of(node).empty() && !is_standard(node, "Constant") && std::ranges::any_of(own, has_size);
    tensors results = is_asked ? inferred_by_onnx(confirmed_.call_of(node, false), *own_.versions) : tensors();
    results.resize(own.size());
    return results;
  }

  [[nodiscard]] tensor declared(const std::string& name) const {
    const auto found = own_.declared.find(name);
    return found == own_.declared.end() ? tensor() : tensor_of(*found->second);
  }

  /// A run vouches for no size, and for a rank only if the next run cannot have another.
  void add_measured(const std::string& name, tensor& made) const {
    const tensor seen = tensor_named(*measured_, name);
    if (made.element == 0) made.element = seen.element;
    if (made.has_shape || !seen.has_shape || of_varying_rank_.contains(name)) return;
    made = shaped(made.element, amounts(seen.shape.size()));
  }

  inference inference_;
  const type_table* measured_;
  scope own_;
  scope confirmed_;
  name_set of_varying_rank_;
};

/// They hold at every size of the inputs. `measured` has the types that a real run had, if any are known.
inline type_table confirmed_types(const onnx::ModelProto& model, const outline& nodes,
                                  const std::vector<node_id>& order, const type_table& measured) {
  const opsets versions = opsets_of(model);
  type_confirmer confirmer(model, versions, measured);
  for (const node_id node : order) {
    if (nodes.items[node].kind == kind::operation) confirmer.visit(model.graph().node(nodes.items[node].index));
  }
  return confirmer.types();
}

}  // namespace flowpass::onnx_adapter::detail
