#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include <flowpass/adapters/onnx/types.hpp>

namespace flowpass::onnx_adapter::detail {

/// Makes models of some of a model's nodes.
class part_builder {
 public:
  /// `fixed` says which items depend on weights alone. They go into every part that needs them.
  part_builder(const onnx::ModelProto& model, const outline& nodes, const type_table& types,
               const std::vector<bool>& fixed)
      : graph_(&model.graph()), nodes_(&nodes), types_(&types), fixed_(&fixed), shell_(model) {
    // Clearing a copy keeps the fields that the installed ONNX does not know.
    onnx::GraphProto& graph = *shell_.mutable_graph();
    const auto release = [](auto*... lists) { (std::remove_pointer_t<decltype(lists)>().Swap(lists), ...); };
    release(graph.mutable_node(), graph.mutable_initializer(), graph.mutable_sparse_initializer(),
            graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info(),
            graph.mutable_quantization_annotation());
    for (const auto& it : graph_->value_info()) notes_[it.name()] = &it;
    for (const auto& it : graph_->output()) notes_[it.name()] = &it;
  }

  /// A model of `members`. It has as outputs the values in `handed_on` that they yield, and those of the whole model.
  [[nodiscard]] onnx::ModelProto build(std::set<node_id> members, const name_set& handed_on) const {
    add_sources(members);
    onnx::ModelProto part = shell_;
    onnx::GraphProto& graph = *part.mutable_graph();
    name_set defined;
    for (const node_id node : members) {
      const item& it = nodes_->items[node];
      defined.insert(it.yields.begin(), it.yields.end());
      copy(it, graph);
    }
    for (const auto& it : graph_->input()) {
      if (defined.contains(it.name())) *graph.add_input() = it;
    }
    name_set declared;
    for (const auto& it : graph.output()) declared.insert(it.name());
    for (const node_id node : members) {
      for (const std::string& name : nodes_->items[node].reads) {
        if (!defined.contains(name) && declared.insert(name).second) *graph.add_input() = typed(name);
      }
      for (const std::string& name : nodes_->items[node].yields) {
        if (handed_on.contains(name) && declared.insert(name).second) *graph.add_output() = typed(name);
      }
    }
    copy_notes(defined, declared, graph);
    return part;
  }

 private:
  /// Adds the inputs and weights that the members read, and the weights that say how their values are quantized.
  void add_sources(std::set<node_id>& members) const {
    std::vector<node_id> waiting(members.begin(), members.end());
    name_set seen;
    const auto need = [&](const std::string& name) {
      const auto found = nodes_->values.find(name);
      if (!seen.insert(name).second || found == nodes_->values.end()) return;
      const node_id source = found->second.node;
      const bool is_shared = (*fixed_)[source] || nodes_->items[source].kind == kind::input;
      if (is_shared && members.insert(source).second) waiting.push_back(source);
    };
    while (!waiting.empty()) {
      while (!waiting.empty()) {
        const item& it = nodes_->items[waiting.back()];
        waiting.pop_back();
        std::ranges::for_each(it.reads, need);
        std::ranges::for_each(it.yields, need);
      }
      for (const auto& annotation : graph_->quantization_annotation()) {
        if (!seen.contains(annotation.tensor_name())) continue;
        for (const auto& parameter : annotation.quant_parameter_tensor_names()) need(parameter.value());
      }
    }
  }

  void copy(const item& it, onnx::GraphProto& to) const {
    if (it.kind == kind::initializer) *to.add_initializer() = graph_->initializer(it.index);
    if (it.kind == kind::sparse_initializer) *to.add_sparse_initializer() = graph_->sparse_initializer(it.index);
    if (it.kind == kind::operation) *to.add_node() = graph_->node(it.index);
    if (it.kind == kind::output) *to.add_output() = without_stale_sizes(graph_->output(it.index));
  }

  void copy_notes(const name_set& defined, const name_set& declared, onnx::GraphProto& to) const {
    for (const auto& it : graph_->value_info()) {
      if (defined.contains(it.name()) && !declared.contains(it.name())) *to.add_value_info() = without_stale_sizes(it);
    }
    const auto is_here = [&](const std::string& name) { return defined.contains(name) || declared.contains(name); };
    for (const auto& it : graph_->quantization_annotation()) {
      const auto has_parameter = [&](const auto& parameter) { return is_here(parameter.value()); };
      if (is_here(it.tensor_name()) && std::ranges::all_of(it.quant_parameter_tensor_names(), has_parameter)) {
        *to.add_quantization_annotation() = it;
      }
    }
  }

  /// A runtime computes with a declared size, and a part may have lost the input that showed it to be stale.
  [[nodiscard]] onnx::ValueInfoProto without_stale_sizes(onnx::ValueInfoProto info) const {
    const tensor said = tensor_of(info.type());
    if (said.container) *info.mutable_type() = type_of(without_sizes(said));
    const tensor confirmed = tensor_named(*types_, info.name());
    for (int axis = 0; axis < said.rank(); ++axis) {
      if (confirmed.rank() == said.rank() && confirmed.size(axis) == said.size(axis)) continue;
      info.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(axis)->clear_dim_value();
    }
    return info;
  }

  [[nodiscard]] onnx::ValueInfoProto typed(const std::string& name) const {
    onnx::ValueInfoProto info = notes_.contains(name) ? *notes_.at(name) : onnx::ValueInfoProto();
    info.set_name(name);
    *info.mutable_type() = types_->at(name);
    return info;
  }

  const onnx::GraphProto* graph_;
  const outline* nodes_;
  const type_table* types_;
  const std::vector<bool>* fixed_;
  onnx::ModelProto shell_;
  std::unordered_map<std::string, const onnx::ValueInfoProto*> notes_;
};

}  // namespace flowpass::onnx_adapter::detail
