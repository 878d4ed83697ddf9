#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/onnx/operators.hpp>
#include <flowpass/core/describer.hpp>

namespace flowpass::onnx_adapter {

/// Which list of a GraphProto an `item` comes from.
enum class kind : std::uint8_t { input, initializer, sparse_initializer, operation, output };

/// One node of a model's main graph, as the passes see it.
struct item {
  onnx_adapter::kind kind = kind::operation;
  int index = 0;  ///< In the GraphProto's list of that kind.
  std::string name;
  std::vector<std::string> reads = {};   ///< By input slot: inputs that are not omitted, then captured values.
  std::vector<std::string> yields = {};  ///< By output. An omitted one is empty.
  node_facts facts = {};
};

/// The item, and the output of it, that yields a value.
struct definition {
  node_id node = 0;
  int output = 0;
};

/// The nodes and values of a model. A node's handle is its position in `items`. It does not refer to the model.
class outline {
 public:
  std::vector<item> items;  ///< Inputs with no default, initializers, operations and outputs, each in the file's order.
  std::unordered_map<std::string, definition> values;
  std::string problem;  ///< Names a value that is defined twice or never. The passes refuse such a model.

  using purity_test = std::function<bool(const onnx::NodeProto&)>;

  explicit outline(const onnx::ModelProto& model)
      : outline(model.graph(), detail::operator_test(model, detail::is_pure_operator)) {
    if (detail::hidden_reader_in(model) == nullptr) return;
    for (item& it : items) it.facts.keep = true;
  }

  /// Of a graph that captures nothing.
  outline(const onnx::GraphProto& graph, const purity_test& is_pure) {
    add_sources(graph);
    add_operations(graph, is_pure);
    for (int at = 0; const auto& it : graph.output()) {
      add({.kind = kind::output, .index = at++, .name = it.name(), .reads = {it.name()}, .facts = {.keep = true}});
    }
    for (const auto& annotation : graph.quantization_annotation()) {
      for (const auto& parameter : annotation.quant_parameter_tensor_names()) keep(parameter.value());
    }
    for (const item& it : items) {
      for (const std::string& name : it.reads) {
        if (!values.contains(name)) fail("the value \"" + name + "\" is read but never defined");
      }
    }
  }

  void describe(describer<node_id>& out) const {
    out.outputs_are_marked();
    for (node_id node = 0; node < items.size(); ++node) {
      out.node(node, items[node].facts);
      if (node == redefiner_) out.node(node);
      for (const std::string& name : items[node].reads) {
        const auto found = values.find(name);
        const definition source = found == values.end() ? definition{.node = no_id} : found->second;
        out.data(source.node, node, {.output = source.output});
      }
    }
  }

 private:
  void fail(std::string why) {
    if (problem.empty()) problem = std::move(why);
  }

  void add(item it) {
    const auto node = static_cast<node_id>(items.size());
    for (int output = 0; const std::string& name : it.yields) {
      if (!name.empty() && !values.try_emplace(name, definition{.node = node, .output = output}).second) {
        fail("the value \"" + name + "\" is defined twice");
        redefiner_ = node;
      }
      ++output;
    }
    items.push_back(std::move(it));
  }

  void keep(const std::string& value) {
    if (const auto found = values.find(value); found != values.end()) items[found->second.node].facts.keep = true;
  }

  void add_sources(const onnx::GraphProto& graph) {
    const auto add_source = [&](kind what, int index, const std::string& name, const node_facts& facts) {
      add({.kind = what, .index = index, .name = name, .yields = {name}, .facts = facts});
    };
    detail::name_set weights;
    for (const auto& it : graph.initializer()) weights.insert(it.name());
    for (const auto& it : graph.sparse_initializer()) weights.insert(it.values().name());
    for (int at = 0; at < graph.input_size(); ++at) {
      if (!weights.contains(graph.input(at).name())) add_source(kind::input, at, graph.input(at).name(), {});
    }
    for (int at = 0; const auto& it : graph.initializer()) {
      add_source(kind::initializer, at++, it.name(), {.role = role::constant, .pure = true});
    }
    for (int at = 0; const auto& it : graph.sparse_initializer()) {
      add_source(kind::sparse_initializer, at++, it.values().name(), {.role = role::constant, .pure = true});
    }
    for (const auto& it : graph.input()) keep(it.name());
  }

  void add_operations(const onnx::GraphProto& graph, const purity_test& is_pure) {
    detail::name_set irreplaceable;  // Names that must stay as they are.
    detail::name_set shadowed;       // Names that mean something else in some body.
    for (const auto& it : graph.output()) irreplaceable.insert(it.name());
    for (const auto& it : graph.quantization_annotation()) irreplaceable.insert(it.tensor_name());
    for (const onnx::NodeProto& node : graph.node()) {
      for (const onnx::NodeProto* inner : detail::nodes_within(node)) {
        for (const onnx::GraphProto* body : detail::bodies_of(*inner)) shadowed.merge(detail::names_defined_by(*body));
      }
    }
    for (int at = 0; const onnx::NodeProto& node : graph.node()) {
      item it{.index = at++, .name = node.name(), .facts = {.pure = is_pure(node)}};
      it.yields.assign(node.output().begin(), node.output().end());
      if (it.name.empty()) it.name = node.op_type() + (it.yields.empty() ? "" : " " + it.yields[0]);
      for (const std::string* name : detail::mentions_in(node).reads) it.reads.push_back(*name);
      const bool forwards = detail::is_standard(node, "Identity") && it.reads.size() == 1 && it.yields.size() == 1;
      if (forwards && !irreplaceable.contains(it.yields[0]) && !shadowed.contains(it.reads[0])) {
        it.facts.role = role::identity;
      }
      add(std::move(it));
    }
  }

  node_id redefiner_ = no_id;
};

/// How many operations a model has, with those of its bodies and functions.
inline std::size_t count_operations(const onnx::ModelProto& model) {
  std::size_t count = 0;
  const auto add = [&](const auto& holder) {
    for (const onnx::NodeProto& node : holder.node()) count += detail::nodes_within(node).size();
  };
  add(model.graph());
  for (const onnx::FunctionProto& function : model.functions()) add(function);
  return count;
}

}  // namespace flowpass::onnx_adapter

template <>
struct flowpass::graph_traits<flowpass::onnx_adapter::outline> {
  using node = node_id;
  static void describe(const onnx_adapter::outline& graph, describer<node>& out) { graph.describe(out); }
};

/// A model has the handles of its outline.
template <>
struct flowpass::graph_traits<onnx::ModelProto> {
  using node = node_id;
  static void describe(const onnx::ModelProto& model, describer<node>& out) {
    onnx_adapter::outline(model).describe(out);
  }
};

#include <flowpass/detail/macros_on.hpp>
