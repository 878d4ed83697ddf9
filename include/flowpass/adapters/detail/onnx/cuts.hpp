#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/onnx/cut_graph.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/stages.hpp>

/// Chooses a stage for each staged node: by balance, or at the values that the caller names.
namespace flowpass::onnx_adapter::detail {

struct cuts {
  std::vector<std::size_t> stage_of = {};
  std::size_t count = 0;
  std::string problem = {};
};

inline std::string why_only(const cut_graph& graph, std::size_t count) {
  const std::string most = "the model can be cut into at most " + std::to_string(std::max<std::size_t>(count, 1));
  bool has_groups = false;
  for (node_id node = 0; node < graph.staged.size(); ++node) {
    for (const std::string& name : graph.at(node).reads) {
      if (!graph.staged[node] || !graph.staged[graph.source_of(name)]) continue;
      has_groups = has_groups || graph.is_quantized(name);
      if (graph.can_be_declared(name)) continue;
      return most + ", since no cut goes through a value of unknown type or rank, such as \"" + name +
             "\"; give it value_info or a profile";
    }
  }
  return most + (has_groups ? ", since no cut goes through a quantized group"
                            : ", since each part needs a node that computes");
}

inline std::string over_memory(std::uint64_t limit, std::int64_t least) {
  return "the weights do not fit in " + std::to_string(limit) + " bytes a part; the least that fits is " +
         std::to_string(least);
}

/// The staged nodes, and `with_weights` the fixed ones too, each as a constant of every staged node that needs it.
inline void describe_staged(const cut_graph& graph, bool with_weights, describer<node_id>& out) {
  std::vector<bool> is_listed(graph.staged.size(), false);
  for (node_id node = 0; node < graph.staged.size(); ++node) {
    if (!graph.staged[node]) continue;
    out.node(node);
    for (const std::string& name : graph.at(node).reads) {
      const definition source = graph.nodes->values.at(name);
      if (graph.staged[source.node]) out.data(source.node, node, {.output = source.output});
    }
    if (!with_weights) continue;
    for (const node_id weight : graph.fixed_sources(node)) {
      if (!is_listed[weight]) out.node(weight, {.role = role::constant, .pure = true});
      is_listed[weight] = true;
      out.data(weight, node, {.output = 0});
    }
  }
}

inline cuts balanced_cuts(const cut_graph& graph, const pricing& prices, std::size_t count,
                          std::optional<std::uint64_t> memory) {
  const auto carried = [&](const edge_ref<node_id>& edge) -> const std::string& {
    return graph.at(edge.source).yields[static_cast<std::size_t>(edge.output)];
  };
  const stages_options options{
      .bytes = [&](const auto& edge) { return graph.staged[edge.source] ? bytes_of(prices.types, carried(edge)) : 0; },
      .inseparable = [&](const auto& edge) { return graph.staged[edge.source] && !graph.can_cross(carried(edge)); },
      .memory_of = [&](node_id node) { return memory ? graph.held_by(node) : 0; },
      .memory_limit = memory};
  const auto cut = stages(
      make_graph<node_id>([&](auto& out) { describe_staged(graph, memory.has_value(), out); }), count,
      [&](node_id node) { return graph.staged[node] ? prices.costs[node] : 0; }, options);
  if (!cut && (cut.error().what == fault::node_too_large || cut.error().what == fault::memory_too_small)) {
    return {.problem = over_memory(memory.value_or(0), cut.error().number)};
  }
  if (!cut) return {.problem = message(cut.error(), [&](node_id node) { return graph.at(node).name; })};
  if (count > 1 && cut->count < count) return {.problem = why_only(graph, cut->count)};
  cuts made{.stage_of = std::vector<std::size_t>(graph.staged.size(), 0), .count = count};
  for (node_id node = 0; node < graph.staged.size(); ++node) {
    if (graph.staged[node]) made.stage_of[node] = cut->stage_of[node];
  }
  return made;
}

inline std::string cannot_cut(const std::string& value, const std::string& why) {
  return "cannot cut after \"" + value + "\": " + why;
}

/// Empty if there can be a cut after the value.
inline std::string why_no_cut(const cut_graph& graph, const std::string& value) {
  if (!graph.nodes->values.contains(value)) {
    const auto defines = [&](const graph_scope& scope) { return scope.values.contains(value); };
    return std::ranges::any_of(graph.nodes->graphs, defines) ? "it is inside a body" : "the model has no such value";
  }
  if (!graph.staged[graph.source_of(value)]) return "it is an input, a weight or unused";
  if (!graph.can_be_declared(value)) return "its type or rank is unknown; give it value_info or a profile";
  return graph.is_quantized(value) ? "it is inside a quantized group" : "";
}

/// For each staged node, those that must not be in a later part: its sources, and the readers of what cannot cross.
inline std::vector<std::vector<node_id>> no_later_than(const cut_graph& graph) {
  std::vector<std::vector<node_id>> pulled(graph.staged.size());
  for (node_id node = 0; node < graph.staged.size(); ++node) {
    for (const std::string& name : graph.at(node).reads) {
      const node_id source = graph.source_of(name);
      if (!graph.staged[node] || !graph.staged[source]) continue;
      pulled[node].push_back(source);
      if (!graph.can_cross(name)) pulled[source].push_back(node);
    }
  }
  return pulled;
}

/// Each value ends a part, which has what it needs and no earlier part has. The last part has the rest.
inline cuts named_cuts(const cut_graph& graph, std::vector<std::string> values) {
  for (const std::string& value : values) {
    if (const std::string why = why_no_cut(graph, value); !why.empty()) return {.problem = cannot_cut(value, why)};
  }
  std::vector<std::size_t> place(graph.staged.size(), 0);
  for (std::size_t at = 0; const node_id node : *graph.order) place[node] = at++;
  std::ranges::sort(values, {}, [&](const std::string& value) { return place[graph.source_of(value)]; });
  const std::vector<std::vector<node_id>> pulled = no_later_than(graph);
  const std::size_t last = values.size();
  cuts made{.stage_of = std::vector<std::size_t>(graph.staged.size(), last), .count = last + 1};
  auto left = std::ranges::count(graph.staged, true);
  for (std::size_t stage = 0; stage < last; ++stage) {
    std::vector<node_id> waiting{graph.source_of(values[stage])};
    if (made.stage_of[waiting[0]] != last) return {.problem = cannot_cut(values[stage], "another cut is there")};
    while (!waiting.empty()) {
      const node_id node = waiting.back();
      waiting.pop_back();
      if (made.stage_of[node] != last) continue;
      made.stage_of[node] = stage;
      --left;
      waiting.insert(waiting.end(), pulled[node].begin(), pulled[node].end());
    }
    if (left == 0) return {.problem = cannot_cut(values[stage], "nothing is computed after it")};
  }
  return made;
}

}  // namespace flowpass::onnx_adapter::detail
