#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include <flowpass/adapters/tensorflow/editor.hpp>

namespace flowpass::tf::detail {

/// The nodes that a session runs for the fetches, and the user's own sends, results and marked nodes.
class needed_nodes {
 public:
  needed_nodes(const graph& source, const endpoints& ends) : nodes_(&source.table()), needed_(source.size()) {
    for (const std::string& name : ends.feeds) {
      const tensor value = tensor_named(name);
      if (may_be_replaced(value.node)) {
        fed_.emplace(value.node, value.output);
        if (is_placeholder(nodes_->node(value.node))) fed_.emplace(value.node, -1);  // Its feed ends the waits for it.
      } else {
        need({value.node});
      }
    }
    for (const std::string& name : ends.fetches) need(tensor_named(name));
    for (node_index at = 0; at < source.size(); ++at) {
      if (is_wanted_anyway(at)) need({at});
    }
    while (!open_.empty()) {
      const node_index at = open_.back();
      open_.pop_back();
      for (const tensor input : nodes_->inputs(at)) need(input);
    }
  }

  [[nodiscard]] bool contains(node_index at) const { return needed_[at]; }

 private:
  /// Reading the graph has checked the name.
  [[nodiscard]] tensor tensor_named(std::string_view text) const {
    const auto [name, output] = split_tensor_name(text);
    return {nodes_->find(name).value_or(0), output};
  }

  /// A default is there for the runs that leave the feed out, so it stays unless it would make the others do more.
  [[nodiscard]] bool may_be_replaced(node_index at) const {
    if (nodes_->inputs(at).empty() || nodes_->signature(at).outputs.empty()) return false;
    return nodes_->node(at).op() != "PlaceholderWithDefault" || sends_could_run_an_effect(at);
  }

  [[nodiscard]] bool is_pure(node_index at) const {
    const role its_role = nodes_->signature(at).role;
    return nodes_->signature(at).pure || its_role == role::constant || its_role == role::identity ||
           its_role == role::noop || is_control_flow(its_role);
  }

  /// Of all that the node needs, some is on another device, and some is not pure.
  [[nodiscard]] bool sends_could_run_an_effect(node_index fed) const {
    bool crosses = false;
    bool has_effect = false;
    absl::flat_hash_set<node_index> seen;
    for (std::vector<node_index> open{fed}; !open.empty();) {
      const node_index at = open.back();
      open.pop_back();
      for (const tensor input : nodes_->inputs(at)) {
        if (!seen.insert(input.node).second) continue;
        open.push_back(input.node);
        crosses = crosses || nodes_->device(input.node).name != nodes_->device(fed).name;
        has_effect = has_effect || !is_pure(input.node);
      }
    }
    return crosses && has_effect;
  }

  [[nodiscard]] bool is_wanted_anyway(node_index at) const {
    const NodeDef& node = nodes_->node(at);
    return nodes_->signature(at).role == role::send || is_result(node.op()) ||
           (nodes_->is_kept(at) && attr(node, keep_attr).b());
  }

  void need(tensor value) {
    if (needed_[value.node] || fed_.contains({value.node, value.output})) return;
    needed_.set(value.node);
    open_.push_back(value.node);
  }

  const node_table* nodes_;
  absl::flat_hash_set<std::pair<node_index, int>> fed_;
  flags needed_;
  std::vector<node_index> open_;
};

inline void make_placeholder(NodeDef& node, tensorflow::DataType type) {
  node.set_op("Placeholder");
  set_attr(node, "dtype").set_type(tensorflow::BaseType(type));
  set_attr(node, "shape").mutable_shape()->set_unknown_rank(true);
}

/// Leaves of a fed node only the outputs to feed: a placeholder, or an IdentityN of several.
inline void make_stand_in(const graph& source, node_index at, GraphDef& def) {
  NodeDef& fed = *def.mutable_node(static_cast<int>(at));
  fed.clear_input();
  fed.clear_attr();
  fed.clear_experimental_type();
  const tensorflow::DataTypeVector& types = source.signature(at).outputs;
  if (types.size() == 1) {
    make_placeholder(fed, types.front());
    return;
  }
  fed.set_op("IdentityN");
  for (const tensorflow::DataType type : types) {
    std::string name = absl::StrCat(fed.name(), "/placeholder_", fed.input_size());
    while (source.find(name)) name += '_';
    NodeDef& output = *def.add_node();
    output.set_name(name);
    output.set_device(fed.device());
    make_placeholder(output, type);
    fed.add_input(std::move(name));
    set_attr(fed, "T").mutable_list()->add_type(tensorflow::BaseType(type));
  }
}

/// Every send of a part is run, with all that it needs. So what a session would not run must go before the graph is
/// cut. Returns true if `def` has changed, and must be read again.
inline bool prune(const graph& source, const endpoints& ends, GraphDef& def) {
  if (ends.fetches.empty()) return false;
  const needed_nodes needed(source, ends);
  flags gone;
  bool changed = false;
  for (node_index at = 0; at < source.size(); ++at) {
    if (needed.contains(at)) continue;
    changed = true;
    if (source.table().is_fed(at)) {
      make_stand_in(source, at, def);
    } else {
      gone.set(at);
    }
  }
  if (changed) delete_nodes(gone, def);
  return changed;
}

}  // namespace flowpass::tf::detail
