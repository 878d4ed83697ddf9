#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/onnx/owners.hpp>
#include <flowpass/core/describer.hpp>

namespace flowpass::onnx_adapter {

/// Which list of a GraphProto an `item` comes from. A `result` is in none: it stands for an output of an owner whose
/// way of running its graphs is not known.
enum class kind : std::uint8_t { input, initializer, sparse_initializer, operation, output, result };

/// The item, and the output of it, that yields a value.
struct definition {
  node_id node = 0;
  int output = 0;
};

/// One node of a model, as the passes see it.
struct item {
  onnx_adapter::kind kind = kind::operation;
  int index = 0;  ///< In the GraphProto's list of that kind.
  std::string name;
  /// By input slot, the inputs that are not omitted: a Loop's carried ones first. In the main graph, then its captures.
  std::vector<std::string> reads = {};
  std::vector<std::string> yields = {};  ///< By output. An omitted one is empty.
  node_facts facts = {};
  std::size_t graph = 0;                 ///< In the outline's `graphs`.
  std::vector<definition> sources = {};  ///< By input slot.
  std::optional<int> yielded_as = {};    ///< Which output of its owner it becomes.
  bool holds_effects = false;            ///< Something in its bodies is not pure, or is kept.

  /// With all that is inside it.
  [[nodiscard]] bool is_pure() const { return facts.pure && !holds_effects; }

  /// True of what an owner has whether or not it is read, such as the number of the trip.
  [[nodiscard]] bool is_part_of_owner() const {
    return kind == kind::result || (kind == kind::input && graph != 0 && !facts.carries);
  }
};

/// The main graph, or one that a node holds.
struct graph_scope {
  node_id owner = no_id;
  int number = 0;  ///< Among the owner's graphs, in the file's order.
  detail::owner_layout layout = {};
  std::unordered_map<std::string, definition> values = {};  ///< The main graph's are in the outline itself.

  [[nodiscard]] int body() const { return layout.is_known ? number : 0; }
};

/// The nodes and values of a model. A node's handle is its position in `items`. It does not refer to the model.
class outline {
 public:
  /// Graph by graph: inputs with no default, initializers, operations and outputs, each in the file's order.
  std::vector<item> items;
  std::size_t main_items = 0;                          ///< So many come first, and are those of the main graph.
  std::vector<graph_scope> graphs;                     ///< The main one first, and each before those inside it.
  std::unordered_map<std::string, definition> values;  ///< Of the main graph.
  std::string problem;  ///< Names a value that is defined twice or never. The passes refuse such a model.

  using purity_test = std::function<bool(const onnx::NodeProto&)>;

  explicit outline(const onnx::ModelProto& model) : outline(model.graph(), purity_in(model), detail::opsets_of(model)) {
    if (detail::hidden_reader_in(model) == nullptr) return;
    for (item& node : items) node.facts.keep = true;
  }

  /// Of a graph that captures nothing. A `Loop` or `Scan` is understood only if `versions` has the opset of its domain.
  outline(const onnx::GraphProto& main, const purity_test& is_pure,
          const std::unordered_map<std::string, int>& versions = {})
      : graphs(1) {
    std::vector<const onnx::GraphProto*> protos{&main};
    for (std::size_t graph = 0; graph < protos.size(); ++graph) {
      const onnx::GraphProto& proto = *protos[graph];
      add_sources(proto, graph);
      for (int at = 0; const onnx::NodeProto& node : proto.node()) {
        add_operation(node, {.index = at++, .name = node.name(), .graph = graph}, versions, protos);
        items.back().facts.pure = is_pure(node);
      }
      add_outputs(proto, graph);
      for (const auto& annotation : proto.quantization_annotation()) {
        for (const auto& parameter : annotation.quant_parameter_tensor_names()) keep(parameter.value(), graph);
      }
      if (graph == 0) main_items = items.size();
    }
    for (node_id node = 0; node < items.size(); ++node) find_sources(node);
    mark_identities(protos);
    keep_an_output_of_effects();
  }

  /// `no_id` in the main graph.
  [[nodiscard]] node_id owner_of(node_id node) const { return graphs[items[node].graph].owner; }

  /// What a name means in a graph.
  [[nodiscard]] std::optional<definition> find(const std::string& name, std::size_t graph) const {
    for (;; graph = items[graphs[graph].owner].graph) {
      const auto& defined = graph == 0 ? values : graphs[graph].values;
      if (const auto found = defined.find(name); found != defined.end()) return found->second;
      if (graph == 0) return std::nullopt;
    }
  }

  void describe(describer<node_id>& out) const {
    out.outputs_are_marked();
    for (node_id node = 0; node < items.size(); ++node) {
      const item& described = items[node];
      out.node(node, described.facts);
      if (node == redefiner_) out.node(node);
      for (const definition source : described.sources) out.data(source.node, node, {.output = source.output});
      if (described.graph == 0) continue;
      out.inside(node, owner_of(node), graphs[described.graph].body());
      if (described.yielded_as) out.data(node, owner_of(node), {.yields = described.yielded_as});
      // An owner that is not known reads its own results, so that none of them is dropped.
      const bool is_read = described.kind == kind::result || (described.kind == kind::output && !described.yielded_as);
      if (is_read) out.data(node, owner_of(node));
    }
  }

 private:
  static purity_test purity_in(const onnx::ModelProto& model) {
    return [is_pure = detail::operator_test(model, detail::is_pure_operator),
            versions = detail::opsets_of(model)](const onnx::NodeProto& node) { return is_pure(node, versions); };
  }

  void fail(std::string why) {
    if (problem.empty()) problem = std::move(why);
  }

  void add(item added) {
    const auto node = static_cast<node_id>(items.size());
    auto& defined = added.graph == 0 ? values : graphs[added.graph].values;
    for (int output = 0; const std::string& name : added.yields) {
      if (!name.empty() && !defined.try_emplace(name, definition{.node = node, .output = output}).second) {
        fail("the value \"" + name + "\" is defined twice");
        redefiner_ = node;
      }
      ++output;
    }
    items.push_back(std::move(added));
  }

  void keep(const std::string& value, std::size_t graph) {
    if (const auto found = find(value, graph)) items[found->node].facts.keep = true;
  }

  void add_sources(const onnx::GraphProto& proto, std::size_t graph) {
    const auto add_source = [&](kind what, int index, const std::string& name, const node_facts& facts) {
      add({.kind = what, .index = index, .name = name, .yields = {name}, .facts = facts, .graph = graph});
    };
    detail::name_set weights;
    for (const auto& weight : proto.initializer()) weights.insert(weight.name());
    for (const auto& weight : proto.sparse_initializer()) weights.insert(weight.values().name());
    const detail::owner_layout layout = graphs[graph].layout;
    for (int at = 0; at < proto.input_size(); ++at) {
      node_facts facts{.pure = graph != 0};
      const int slot = at - layout.first_carried;
      if (slot >= 0 && slot < layout.carried) facts.carries = slot;
      if (!weights.contains(proto.input(at).name())) add_source(kind::input, at, proto.input(at).name(), facts);
    }
    for (int at = 0; const auto& weight : proto.initializer()) {
      add_source(kind::initializer, at++, weight.name(), {.role = role::constant, .pure = true});
    }
    for (int at = 0; const auto& weight : proto.sparse_initializer()) {
      add_source(kind::sparse_initializer, at++, weight.values().name(), {.role = role::constant, .pure = true});
    }
    for (const auto& input : proto.input()) {
      if (graph == 0 || weights.contains(input.name())) keep(input.name(), graph);
    }
  }

  /// The node's graphs join those that are still to be added.
  void add_operation(const onnx::NodeProto& node, item made, const detail::opsets& versions,
                     std::vector<const onnx::GraphProto*>& protos) {
    made.yields.assign(node.output().begin(), node.output().end());
    if (made.name.empty()) made.name = node.op_type() + (made.yields.empty() ? "" : " " + made.yields[0]);
    made.reads.assign(node.input().begin(), node.input().end());
    if (const std::vector<const onnx::GraphProto*> bodies = detail::bodies_of(node); !bodies.empty()) {
      const detail::owner_layout layout = detail::layout_of(node, versions);
      made.facts.bodies = layout.bodies;
      std::ranges::rotate(made.reads, made.reads.begin() + layout.first_carried);
      for (int number = 0; const onnx::GraphProto* body : bodies) {
        graphs.push_back({.owner = static_cast<node_id>(items.size()), .number = number++, .layout = layout});
        protos.push_back(body);
      }
    } else if (detail::is_view(node)) {
      made.facts.view_of = 0;
    } else if (detail::is_standard(node, "Constant") && made.reads.empty()) {
      made.facts.role = role::constant;
    }
    std::erase(made.reads, "");
    add(std::move(made));
  }

  void add_outputs(const onnx::GraphProto& proto, std::size_t graph) {
    const graph_scope& scope = graphs[graph];
    for (int at = 0; const auto& output : proto.output()) {
      item made{.kind = kind::output, .index = at++, .name = output.name(), .reads = {output.name()}, .graph = graph};
      made.facts = {.pure = graph != 0, .keep = graph == 0, .view_of = 0};
      const int yielded = made.index - scope.layout.first_yielded;
      if (scope.layout.is_known && yielded >= 0) made.yielded_as = yielded;
      add(std::move(made));
    }
    if (graph == 0 || scope.layout.is_known || scope.number > 0) return;
    const int results = std::max(1, static_cast<int>(items[scope.owner].yields.size()));
    for (int at = 0; at < results; ++at) {
      const std::string name = "result of " + items[scope.owner].name;
      add({.kind = kind::result, .index = at, .name = name, .facts = {.pure = true}, .graph = graph, .yielded_as = at});
    }
  }

  /// An owner comes before what is inside it, so its own inputs are found before it is told of its captures.
  void find_sources(node_id node) {
    node_id outermost = node;
    while (outermost >= main_items) outermost = owner_of(outermost);
    for (const std::string& name : items[node].reads) {
      const definition source = find(name, items[node].graph).value_or(definition{.node = no_id});
      if (source.node == no_id) fail("the value \"" + name + "\" is read but never defined");
      if (outermost != node && source.node < main_items) items[outermost].reads.push_back(name);
      items[node].sources.push_back(source);
    }
  }

  /// Makes an `identity` of each Identity whose readers may as well name what it reads.
  void mark_identities(const std::vector<const onnx::GraphProto*>& protos) {
    std::vector<detail::name_set> pinned(protos.size());  // Names that must stay as they are.
    detail::name_set shadowed;                            // Names that mean something else in some body.
    for (std::size_t graph = 0; graph < protos.size(); ++graph) {
      for (const auto& output : protos[graph]->output()) pinned[graph].insert(output.name());
      for (const auto& annotation : protos[graph]->quantization_annotation()) {
        pinned[graph].insert(annotation.tensor_name());
      }
      for (const auto& [name, value] : graphs[graph].values) {
        if (find(name, items[graphs[graph].owner].graph)) shadowed.insert(name);
      }
    }
    for (item& node : items) {
      if (node.kind != kind::operation || !node.facts.view_of || node.reads.size() != 1) continue;
      if (!detail::is_standard(protos[node.graph]->node(node.index), "Identity")) continue;
      if (!pinned[node.graph].contains(node.yields[0]) && !shadowed.contains(node.reads[0])) {
        node.facts = {.role = role::identity, .pure = node.facts.pure, .keep = node.facts.keep};
      }
    }
  }

  /// ONNX has no owner without outputs, so one that stays for what is inside it keeps its first.
  void keep_an_output_of_effects() {
    for (auto node = static_cast<node_id>(items.size()); node-- > main_items;) {
      if (!items[node].is_pure() || items[node].facts.keep) items[owner_of(node)].holds_effects = true;
    }
    for (auto node = static_cast<node_id>(main_items); node < items.size(); ++node) {
      const bool is_first = items[node].yielded_as == 0 || items[node].facts.carries == 0;
      if (is_first && items[owner_of(node)].holds_effects) items[node].facts.keep = true;
    }
  }

  node_id redefiner_ = no_id;
};

namespace detail {

/// The GraphProto of each of an outline's `graphs`, which are as constant as the main one.
template <class Graph>
std::vector<Graph*> graph_protos(const outline& nodes, Graph& main) {
  std::vector<Graph*> protos{&main};
  for (std::size_t graph = 1; graph < nodes.graphs.size(); ++graph) {
    const item& owner = nodes.items[nodes.graphs[graph].owner];
    const auto number = static_cast<std::size_t>(nodes.graphs[graph].number);
    protos.push_back(const_cast<Graph*>(bodies_of(protos[owner.graph]->node(owner.index))[number]));
  }
  return protos;
}

}  // namespace detail

/// What to call each of an outline's `graphs`, as in `then_branch of If y`. The main one has no name.
inline std::vector<std::string> graph_names(const onnx::ModelProto& model, const outline& nodes) {
  const std::vector<const onnx::GraphProto*> protos = detail::graph_protos(nodes, model.graph());
  std::vector<std::string> names(protos.size());
  for (std::size_t graph = 1; graph < protos.size(); ++graph) {
    const item& owner = nodes.items[nodes.graphs[graph].owner];
    std::string attribute_name = "graph";
    for (const onnx::AttributeProto& attribute : protos[owner.graph]->node(owner.index).attribute()) {
      if (&attribute.g() == protos[graph]) attribute_name = attribute.name();
    }
    names[graph] = attribute_name + " of " + owner.name;
  }
  return names;
}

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
