#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <range/v3/algorithm/any_of.hpp>

#include <flowpass/adapters/onnx/outline.hpp>
#include <flowpass/views.hpp>

namespace flowpass::onnx_adapter {
namespace detail {

inline void redirect(const plan_edge& edge, const outline& before, onnx::GraphProto& graph) {
  const item& reader = before.items[edge.target];
  const std::string& name = before.items[edge.source].yields[static_cast<std::size_t>(edge.output)];
  if (reader.kind == kind::output) {
    graph.mutable_output(reader.index)->set_name(name);
    return;
  }
  const std::string& old_name = reader.reads[static_cast<std::size_t>(edge.input)];
  for (std::string& input : *graph.mutable_node(reader.index)->mutable_input()) {
    if (input == old_name) input = name;
  }
}

/// Takes out of the file what a plan removes.
class eraser {
 public:
  eraser(const outline& before, const std::vector<node_id>& removed) : before_(&before) {
    for (const node_id node : removed) {
      const item& gone = before.items[node];
      if (gone.is_part_of_owner()) continue;
      entries_.emplace(gone.graph, gone.kind, gone.index);
      for (int output = 0; output < std::ssize(gone.yields); ++output) values_.emplace(node, output);
      if (gone.yielded_as) values_.emplace(before.owner_of(node), *gone.yielded_as);
    }
  }

  /// The inputs and outputs of an owner that its graph loses.
  void trim_owner(onnx::NodeProto& node, std::size_t graph) const {
    const graph_scope& scope = before_->graphs[graph];
    const auto is_dropped = [&](int output) { return values_.contains({scope.owner, output}); };
    erase_from(*node.mutable_input(), goes(graph, kind::input));
    erase_from(*node.mutable_output(), [&](const auto& /*name*/, int at) { return is_dropped(at); });
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (!attribute.name().starts_with("scan_output_")) continue;
      int kept = 0;
      for (int at = 0; at < attribute.ints_size(); ++at) {
        if (!is_dropped(scope.layout.carried + at)) attribute.set_ints(kept++, attribute.ints(at));
      }
      attribute.mutable_ints()->Truncate(kept);
    }
    erase_from(*node.mutable_attribute(), [](const onnx::AttributeProto& attribute, int /*at*/) {
      return attribute.name().starts_with("scan_output_") && attribute.ints().empty();
    });
  }

  void trim(onnx::GraphProto& proto, std::size_t graph) const {
    const auto is_gone = [&](const std::string& name) {
      const auto found = before_->find(name, graph);
      return found && values_.contains({found->node, found->output});
    };
    erase_from(*proto.mutable_input(), goes(graph, kind::input));
    erase_from(*proto.mutable_initializer(), goes(graph, kind::initializer));
    erase_from(*proto.mutable_sparse_initializer(), goes(graph, kind::sparse_initializer));
    erase_from(*proto.mutable_node(), goes(graph, kind::operation));
    erase_from(*proto.mutable_output(), goes(graph, kind::output));
    erase_from(*proto.mutable_value_info(), [&](const auto& info, int /*at*/) { return is_gone(info.name()); });
    erase_from(*proto.mutable_quantization_annotation(),
               [&](const auto& annotation, int /*at*/) { return is_gone(annotation.tensor_name()); });
  }

 private:
  using entry = std::tuple<std::size_t, kind, int>;

  struct list_test {
    const std::set<entry>* entries;
    std::size_t graph;
    kind list;
    bool operator()(const auto& /*element*/, int at) const { return entries->contains({graph, list, at}); }
  };

  [[nodiscard]] list_test goes(std::size_t graph, kind list) const { return {&entries_, graph, list}; }

  const outline* before_;
  std::set<entry> entries_;
  std::set<std::pair<node_id, int>> values_;
};

inline bool carry_out(const plan<node_id>& edits, const outline& before, onnx::GraphProto& main) {
  const auto is_foreign = [](const auto& node) { return node.is_new() || node.is_changed(); };
  const auto leaves_a_body = [](const plan_edge& edge) { return edge.input < 0; };
  if (ranges::any_of(views::nodes(edits), is_foreign) || edits.size().control_edges > 0 ||
      ranges::any_of(views::added_edges(edits), leaves_a_body)) {
    return false;
  }
  const std::vector<onnx::GraphProto*> protos = graph_protos(before, main);
  for (const plan_edge& edge : views::added_edges(edits)) {
    redirect(edge, before, *protos[before.items[edge.target].graph]);
  }
  const eraser removed(before, edits.removed_nodes());
  // From the inside out, so that an owner is still where it was.
  for (std::size_t graph = protos.size(); graph-- > 0;) {
    removed.trim(*protos[graph], graph);
    const graph_scope& scope = before.graphs[graph];
    if (!scope.layout.is_known || scope.number > 0) continue;
    const item& owner = before.items[scope.owner];
    removed.trim_owner(*protos[owner.graph]->mutable_node(owner.index), graph);
  }
  return true;
}

}  // namespace detail

/// Carries out, on the model that it was made from, a plan that removes and bypasses nodes, as `optimize` does. What is
/// said about a removed value goes with it, and the rest keeps its order. Returns false and changes nothing if the plan
/// has what ONNX cannot say, such as a send. O(n log n) time.
[[nodiscard]] inline bool write_back(const plan<node_id>& edits, onnx::ModelProto& model) {
  return detail::carry_out(edits, outline(model), *model.mutable_graph());
}

}  // namespace flowpass::onnx_adapter

#include <flowpass/detail/macros_on.hpp>
