#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/adapters/detail/onnx/reused_names.hpp>
#include <flowpass/adapters/onnx/costs.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/order.hpp>

namespace flowpass::onnx_adapter {

/// The room that the values of one run need.
struct value_sizes {
  std::vector<std::vector<std::uint64_t>> bytes = {};  ///< By item and output: the most of any trip.
  std::string problem = {};                            ///< Why the memory cannot be planned.
  std::optional<definition> unsized = {};              ///< The value of unknown size, if that is why.
};

namespace detail {

/// What in a model keeps values where the outline does not show them, or nothing.
inline std::string why_no_memory_plan(const onnx::ModelProto& model, const outline& nodes) {
  if (!nodes.problem.empty()) return nodes.problem;
  if (const char* reader = hidden_reader_in(model)) {
    return std::string("the memory of a model with ") + reader + " cannot be planned";
  }
  for (const graph_scope& scope : nodes.graphs) {
    if (scope.owner == no_id || scope.layout.is_known) continue;
    return "it is not known how \"" + nodes.items[scope.owner].name + "\" runs its graphs";
  }
  const function_table functions(model);
  for (const onnx::GraphProto* graph : graph_protos(nodes, model.graph())) {
    for (const onnx::NodeProto& node : graph->node()) {
      if (functions.called_by(node) == nullptr) continue;
      return described(node) + " calls a function, whose values would have no room; inline it with onnx.inliner";
    }
  }
  return {};
}

/// Zero for a constant and an omitted output, which are in no arena. A view has at least the room of its input.
inline std::optional<std::uint64_t> size_of(definition value, const outline& nodes, const pricing& prices,
                                            const value_sizes& earlier) {
  const item& maker = nodes.items[value.node];
  const auto output = static_cast<std::size_t>(value.output);
  if (maker.facts.view_of || maker.facts.role == role::identity) {
    const definition source = maker.sources[0];
    return source.node < value.node ? earlier.bytes[source.node][static_cast<std::size_t>(source.output)] : 0;
  }
  if (maker.yields[output].empty()) return 0;
  const bool is_measured = maker.graph == 0 && prices.measured.contains(maker.yields[output]);
  const std::optional<std::uint64_t> bytes =
      is_measured ? whole_bytes(room_for(tensor_named(prices.measured, maker.yields[output])))
                  : prices.bytes[value.node][output];
  return maker.facts.role == role::constant ? bytes.value_or(0) : bytes;
}

/// The inputs of a body are there when it starts, since a file cannot list them later.
inline void describe_inputs_first(const outline& nodes, describer<node_id>& out) {
  std::vector<node_id> last_input(nodes.graphs.size(), no_id);
  for (auto node = static_cast<node_id>(nodes.main_items); node < nodes.items.size(); ++node) {
    const item& inner = nodes.items[node];
    const bool is_input = inner.is_part_of_owner();
    const bool computes = inner.kind == kind::operation && inner.facts.role != role::constant;
    if ((is_input || computes) && last_input[inner.graph] != no_id) out.control(last_input[inner.graph], node);
    if (is_input) last_input[inner.graph] = node;
  }
}

/// Calls `pass(graph, bytes_of, options)`.
auto plan_with(const outline& nodes, const value_sizes& sizes, const memory_options<>& given, const auto& pass) {
  flowpass::detail::require(sizes.bytes.size() == nodes.items.size(),
                            "the sizes have a problem, or are not the model's");
  const auto graph = make_graph<node_id>([&](describer<node_id>& out) {
    nodes.describe(out);
    describe_inputs_first(nodes, out);
  });
  const auto on_edge = [&](const edge_ref<node_id>& edge) -> std::uint64_t {
    return edge.is_data() ? sizes.bytes[edge.source][static_cast<std::size_t>(edge.output)] : 0;
  };
  const auto of_outputs = [&](node_id node) -> const std::vector<std::uint64_t>& { return sizes.bytes[node]; };
  return pass(graph, on_edge,
              memory_options{.result_bytes = of_outputs,
                             .alignment = given.alignment,
                             .capacity = given.capacity,
                             .effort = given.effort,
                             .progress = given.progress});
}

}  // namespace detail

/// The size of every output, read or not, from the `bytes` and `measured` types of `price`'s result. It does not guess:
/// a size that is not known is a `problem`, and so are a sequence, a string and a call to a function.
inline value_sizes sizes_of(const onnx::ModelProto& model, const outline& nodes, const pricing& prices) {
  value_sizes made{.problem = detail::why_no_memory_plan(model, nodes)};
  if (!made.problem.empty()) return made;
  if (const auto order = topological_order(nodes); !order) {
    return {.problem = message(order.error(), [&](node_id node) { return nodes.items[node].name; })};
  }
  if (prices.bytes.size() != nodes.items.size()) return {.problem = "the prices are those of another model"};
  for (node_id node = 0; node < nodes.items.size(); ++node) {
    const item& maker = nodes.items[node];
    const int outputs = maker.kind == kind::output ? 1 : static_cast<int>(maker.yields.size());
    made.bytes.emplace_back();
    for (definition value{.node = node}; value.output < outputs; ++value.output) {
      const std::optional<std::uint64_t> bytes = detail::size_of(value, nodes, prices, made);
      if (!bytes) {
        const std::string& name = maker.yields[static_cast<std::size_t>(value.output)];
        return {.problem = "the size of the value \"" + name + "\" cannot be known", .unsized = value};
      }
      made.bytes[node].push_back(*bytes);
    }
  }
  return made;
}

/// `order` for a model: an order of low peak memory that its file can have. The sizes must have no problem. Its
/// errors and complexity are those of `order`.
inline result<ordering<node_id>, node_id> order_nodes(const outline& nodes, const value_sizes& sizes,
                                                      const memory_options<>& options = {}) {
  return detail::plan_with(nodes, sizes, options, [](const auto&... given) { return flowpass::order(given...); });
}

/// `allocate` for a model, whose nodes run in the file's order. The sizes must have no problem. Its errors and
/// complexity are those of `allocate`.
inline result<allocation<node_id>, node_id> allocate_values(const outline& nodes, const value_sizes& sizes,
                                                            const memory_options<>& options = {}) {
  return detail::plan_with(nodes, sizes, options, [](const auto&... given) { return flowpass::allocate(given...); });
}

/// Lists the nodes of a model and of its bodies in the order that `order_nodes` gave for it. A result in a body that
/// has the name of a value around it gets a new name.
inline void write_order(const sequence<node_id>& order, onnx::ModelProto& model) {
  const outline nodes(model);
  flowpass::detail::require(order.size() == nodes.items.size(), "write_order was given the order of another model");
  const std::vector<onnx::GraphProto*> protos = detail::graph_protos(nodes, *model.mutable_graph());
  detail::rename_reused(nodes, protos);
  std::vector<std::vector<onnx::NodeProto*>> listed(protos.size());
  for (const node_id node : order) {
    const item& next = nodes.items[node];
    if (next.kind == kind::operation) listed[next.graph].push_back(protos[next.graph]->mutable_node(next.index));
  }
  for (std::size_t graph = 0; graph < protos.size(); ++graph) {
    std::copy(listed[graph].begin(), listed[graph].end(), protos[graph]->mutable_node()->pointer_begin());
  }
}

}  // namespace flowpass::onnx_adapter

#include <flowpass/detail/macros_on.hpp>
