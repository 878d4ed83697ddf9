#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <flowpass/adapters/detail/onnx/cuts.hpp>
#include <flowpass/adapters/detail/onnx/part_builder.hpp>
#include <flowpass/adapters/onnx/costs.hpp>

namespace flowpass::onnx_adapter {

/// One stage of a pipeline, as a model of its own.
struct part {
  onnx::ModelProto model;
  double cost = 0;          ///< In nanoseconds, without the nodes that only make weights.
  double bytes_in = 0;      ///< What earlier parts hand to this one or to later ones.
  bool is_sized = true;     ///< Otherwise `bytes_in` counts an unknown size as 1.
  double weight_bytes = 0;  ///< Of its initializers and constants, external or not.
};

/// The parts of a model, or why it has none.
struct pipeline {
  std::vector<part> parts = {};
  std::string problem = {};
};

/// Where `split` cuts, or into how many parts.
struct split_options {
  std::size_t count = 1;
  std::vector<std::string> cuts = {};              ///< The values to cut after. If there are any, `count` is not used.
  std::optional<std::uint64_t> memory_limit = {};  ///< The most bytes of weights in one part.
};

namespace detail {

/// An output of the model comes from the part that computes it, or else from the last.
inline void stage_outputs(const cut_graph& graph, cuts& chosen) {
  for (node_id node = 0; node < graph.staged.size(); ++node) {
    if (graph.at(node).kind != kind::output) continue;
    const node_id source = graph.source_of(graph.at(node).name);
    chosen.stage_of[node] = graph.staged[source] ? chosen.stage_of[source] : chosen.count - 1;
  }
}

/// The values that leave their parts, each with the last part that reads it.
inline std::map<std::string, std::size_t> crossing_values(const cut_graph& graph, const cuts& chosen) {
  std::map<std::string, std::size_t> last_reader;
  for (node_id node = 0; node < graph.staged.size(); ++node) {
    for (const std::string& name : graph.at(node).reads) {
      const node_id source = graph.source_of(name);
      if (!graph.staged[node] || !graph.staged[source] || chosen.stage_of[source] == chosen.stage_of[node]) continue;
      last_reader[name] = std::max(last_reader[name], chosen.stage_of[node]);
    }
  }
  return last_reader;
}

inline std::vector<std::set<node_id>> members_of(const cut_graph& graph, const cuts& chosen) {
  std::vector<std::set<node_id>> members(chosen.count);
  name_set read;
  for (node_id node = 0; node < graph.staged.size(); ++node) {
    const item& it = graph.at(node);
    if (!graph.staged[node] && it.kind != kind::output && !graph.fixed[node]) continue;
    read.insert(it.reads.begin(), it.reads.end());
    if (!graph.fixed[node]) members[chosen.stage_of[node]].insert(node);
  }
  for (const auto& input : graph.model->graph().input()) {  // Whoever fed the whole model can feed the parts.
    if (!read.contains(input.name())) members[0].insert(graph.source_of(input.name()));
  }
  return members;
}

inline std::vector<part> parts_of(const cut_graph& graph, const pricing& prices, cuts chosen) {
  stage_outputs(graph, chosen);
  std::vector<part> parts(chosen.count);
  for (node_id node = 0; node < graph.staged.size(); ++node) {
    if (graph.staged[node]) parts[chosen.stage_of[node]].cost += static_cast<double>(prices.costs[node]);
  }
  name_set handed_on;
  for (const auto& [name, last] : crossing_values(graph, chosen)) {
    handed_on.insert(name);
    const bool is_sized = tensor_named(prices.types, name).elements().known();
    for (std::size_t stage = chosen.stage_of[graph.source_of(name)] + 1; stage <= last; ++stage) {
      parts[stage].bytes_in += bytes_of(prices.types, name);
      parts[stage].is_sized = parts[stage].is_sized && is_sized;
    }
  }
  const std::vector<std::set<node_id>> members = members_of(graph, chosen);
  const part_builder builder(*graph.model, *graph.nodes, graph.types, graph.fixed);
  for (std::size_t stage = 0; stage < parts.size(); ++stage) {
    parts[stage].model = builder.build(members[stage], handed_on);
    parts[stage].weight_bytes = weight_bytes(parts[stage].model.graph());
  }
  return parts;
}

/// Named cuts are not chosen to fit, and no stage is charged for a weight that is only an input or an output.
inline pipeline within(std::vector<part> parts, std::uint64_t limit) {
  for (std::size_t stage = 0; stage < parts.size(); ++stage) {
    if (parts[stage].weight_bytes <= static_cast<double>(limit)) continue;
    return {.problem = "part " + std::to_string(stage) + " would have " +
                       std::to_string(as_integer(parts[stage].weight_bytes)) + " bytes of weights, over the limit of " +
                       std::to_string(limit)};
  }
  return {.parts = std::move(parts)};
}

}  // namespace detail

/// Cuts a model after the values that are named, or else into parts of balanced cost with little data between them, as
/// `stages` does. The `prices` are from `price`, and their `costs` may be replaced by measured ones. Their
/// `measured` types give the ranks that inference cannot find.
///
/// Run the parts in order, and feed each by name from the model's inputs and the outputs of those before. They keep the
/// model's dynamic dimensions, and declare a size only if ONNX's inference or the model confirms it. Weights, and the
/// pure nodes that depend on weights alone, go into each part that reads them. Pure nodes that nothing needs are left
/// out. No cut goes through a quantized group, or a value of unknown type or rank. It is a problem if that leaves too
/// few places, if the weights do not fit, if the model is broken, or if it must be balanced and the prices have a
/// problem.
inline pipeline split(const onnx::ModelProto& model, const pricing& prices, const split_options& options) {
  const outline nodes(model);
  if (!nodes.problem.empty()) return {.problem = nodes.problem};
  if (const char* reader = detail::hidden_reader_in(model)) {
    return {.problem = std::string("a model with ") + reader + " cannot be split"};
  }
  const auto order = topological_order(nodes);
  if (!order) return {.problem = message(order.error(), [&](node_id node) { return nodes.items[node].name; })};
  if (options.cuts.empty() && !prices.problem.empty()) return {.problem = prices.problem};
  if (prices.costs.size() != nodes.items.size()) return {.problem = "the prices are those of another model"};
  const std::vector<node_id> sorted = detail::in_main_graph(nodes, order->handles);
  const detail::cut_graph graph(model, nodes, sorted, prices.measured);
  const detail::cuts chosen = options.cuts.empty()
                                  ? detail::balanced_cuts(graph, prices, options.count, options.memory_limit)
                                  : detail::named_cuts(graph, options.cuts);
  if (!chosen.problem.empty()) return {.problem = chosen.problem};
  return detail::within(detail::parts_of(graph, prices, chosen), options.memory_limit.value_or(~std::uint64_t{0}));
}

/// Prices a model whose only dynamic dimensions are first ones, and cuts it into `count` parts.
inline pipeline split(const onnx::ModelProto& model, std::size_t count, const roofline& device = default_device) {
  return split(model, price(model, outline(model), {}, device), {.count = count});
}

}  // namespace flowpass::onnx_adapter

#include <flowpass/detail/macros_on.hpp>
