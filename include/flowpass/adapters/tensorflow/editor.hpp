#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/tensorflow/colocation.hpp>
#include <flowpass/adapters/tensorflow/graph.hpp>
#include <flowpass/core/apply.hpp>
#include <flowpass/views.hpp>

namespace flowpass::tf::detail {

/// The op of a node that a pass made.
inline std::string_view op_for(role made) {
  switch (made) {
    case role::identity:
      return "Identity";
    case role::constant:
      return "Const";
    case role::switch_:
      return "Switch";
    case role::merge:
      return "Merge";
    case role::trigger:
      return "ControlTrigger";
    case role::enter:
      return "Enter";
    case role::next_iteration:
      return "NextIteration";
    case role::send:
      return "_Send";
    case role::recv:
      return "_Recv";
    case role::cast:
      return "Cast";
    default:
      return "NoOp";
  }
}

/// Drops the op's own attributes, and those of the runtime's that speak of its kernel, inputs or outputs.
inline void make_noop(NodeDef& node) {
  static constexpr auto stale =
      std::to_array<std::string_view>({"_kernel", "_input_", "_output_", "_handle_", "_XlaCompileTimeConstantInputs"});
  node.set_op("NoOp");
  node.clear_experimental_type();
  auto& attrs = *node.mutable_attr();
  for (auto it = attrs.begin(); it != attrs.end();) {
    const auto begins_name = [&](std::string_view start) { return it->first.starts_with(start); };
    const bool stays = begins_name("_") && std::ranges::none_of(stale, begins_name);
    it = stays ? std::next(it) : attrs.erase(it);
  }
}

/// In place, so that most inputs need no allocation.
inline void write_input(std::string_view source, const plan_edge& edge, std::string& text) {
  text.clear();
  if (!edge.is_data()) text.push_back('^');
  text.append(source);
  if (edge.output > 0) absl::StrAppend(&text, ":", edge.output);
}

inline void delete_nodes(const flags& gone, GraphDef& def) {
  auto& nodes = *def.mutable_node();
  int kept = 0;
  for (int at = 0; at < nodes.size(); ++at) {
    if (!gone[static_cast<node_index>(at)]) nodes.SwapElements(kept++, at);
  }
  nodes.DeleteSubrange(kept, nodes.size() - kept);
}

/// The type of each new node's value, found from the plan alone, so that a failure leaves the GraphDef untouched.
class value_types {
 public:
  value_types(const graph& source, const plan<node_index>& edits)
      : source_(&source), edits_(&edits), feeds_(edits.id_limit() - source.size()) {
    if (feeds_.empty()) return;
    absl::flat_hash_map<std::uint32_t, node_id> sends;
    for (const plan_node<node_index>& it : views::added_nodes(edits)) {
      if (it.role == role::send) sends[it.channel] = it.id;
      if (it.role == role::recv) feeds_[it.id - source.size()] = {sends[it.channel], 0};
    }
    const topology& numbered = edits.records();
    for (edge_id id = numbered.user_edges; id < numbered.edge_count(); ++id) {
      const edge_record& edge = numbered.edges[id];
      if (!edge.live() || edge.target < source.size() || numbered.ports(id).input != 0) continue;
      feeds_[edge.target - source.size()] = {edge.source, numbered.ports(id).output};
    }
  }

  /// What a new node reads or yields, casts for the wire aside. DT_INVALID if that comes from an unknown op, except
  /// that an anchor has the type of the reader that it stands for.
  [[nodiscard]] tensorflow::DataType of(node_id id) const {
    tensor value{id, 0};
    while (value.node >= source_->size() && !edits_->node(value.node).is_copy) {
      value = feeds_[value.node - source_->size()];
      if (value.output < 0) return tensorflow::DT_FLOAT;  // That of a new constant.
    }
    value.node = edits_->handle_of(value.node);
    const tensorflow::DataType type = source_->type_of(value);
    const bool ask_reader = type == tensorflow::DT_INVALID && edits_->node(id).role == role::identity;
    return tensorflow::BaseType(ask_reader ? source_->table().type_as_read(value) : type);
  }

  [[nodiscard]] absl::Status check() const {
    for (node_id id = source_->size(); id < edits_->id_limit(); ++id) {
      if (feeds_[id - source_->size()].output < 0 || of(id) != tensorflow::DT_INVALID) continue;
      return bad_node(source_->node(edits_->handle_of(id)),
                      "has a value of unknown type: load the library that registers the op that makes it");
    }
    return absl::OkStatus();
  }

 private:
  const graph* source_;
  const plan<node_index>* edits_;
  std::vector<tensor> feeds_;  ///< For each new node, its first data input, or the send of a recv.
};

/// The `flowpass::editor` of a GraphDef. Sends, recvs and casts are left for `partition` to fill in, and no node moves
/// or goes before `finish`.
class editor {
 public:
  editor(const graph& source, const value_types& types, GraphDef& def) : source_(&source), types_(&types), def_(&def) {}

  node_index add_node(const plan_node<node_index>& it) {
    NodeDef& made = *def_->add_node();
    const NodeDef& origin = source_->node(it.origin);
    if (it.is_copy && !it.became_noop) {
      made = origin;
      made.clear_input();
      made.mutable_attr()->erase(cluster_attr);
    } else {
      made.set_op(op_for(it.role));
      fill_in(made, it);
    }
    std::string name = absl::StrCat(origin.name(), "/", it.is_copy ? "copy" : role_name(it.role), "_", it.id);
    while (source_->find(name)) name += '_';
    made.set_name(std::move(name));
    made.set_device(source_->device(it.beside).spelling);
    added_names_.emplace_back(made.name());
    added_.resize(it.id - source_->size());  // The plan may have removed some of its own.
    return added_.emplace_back(static_cast<node_index>(def_->node_size() - 1));
  }

  void change_node(const plan_node<node_index>& it) {
    NodeDef& changed = node(it.id);
    if (it.became_noop) make_noop(changed);
    if (it.released) changed.mutable_attr()->erase(cluster_attr);
    if (it.moved) changed.set_device(source_->device(it.beside).name);
  }

  void set_inputs(node_index at, std::span<const input<node_index>> inputs) {
    NodeDef& target = node(at);
    auto& texts = *target.mutable_input();
    if (std::cmp_greater(texts.size(), inputs.size())) texts.Clear();  // It keeps the strings for `Add`.
    for (const std::string& text : texts) __builtin_prefetch(text.data(), 1);
    for (int slot = 0; const auto& [from, edge] : inputs) {
      write_input(name_of(from), edge, slot < texts.size() ? texts[slot] : *texts.Add());
      ++slot;
    }
    if (at >= source_->size() && target.op() == "Merge") {
      set_attr(target, "N").set_i(std::ranges::count_if(inputs, [](const auto& it) { return it.edge.is_data(); }));
    }
  }

  void erase_nodes(std::span<const node_index> nodes) {
    for (const node_index at : nodes) gone_.set(at);
    erases_ = true;
  }

  /// A node of the plan that has been applied.
  [[nodiscard]] NodeDef& node_for(node_id id) const { return node(index_of(id)); }
  [[nodiscard]] node_index index_of(node_id id) const {
    return id < source_->size() ? id : added_[id - source_->size()];
  }

  void finish() {
    if (!erases_) return;
    mend_colocation(*source_, gone_, *def_);
    delete_nodes(gone_, *def_);
  }

 private:
  [[nodiscard]] NodeDef& node(node_index at) const { return *def_->mutable_node(static_cast<int>(at)); }

  [[nodiscard]] std::string_view name_of(node_index at) const {
    return at < source_->size() ? source_->table().name(at) : added_names_[at - source_->size()];
  }

  void fill_in(NodeDef& made, const plan_node<node_index>& it) const {
    if (it.role == role::constant) {
      set_attr(made, "dtype").set_type(tensorflow::DT_FLOAT);
      tensorflow::TensorProto& nothing = *set_attr(made, "value").mutable_tensor();
      nothing.set_dtype(tensorflow::DT_FLOAT);
      nothing.mutable_tensor_shape()->add_dim()->set_size(0);
    } else if (it.role == role::identity || (is_control_flow(it.role) && it.role != role::trigger)) {
      set_attr(made, "T").set_type(types_->of(it.id));
    }
    if (it.role != role::enter) return;
    set_attr(made, "is_constant").set_b(it.loop_invariant);
    for (const std::string_view name : {"frame_name", "parallel_iterations"}) {
      const NodeDef& sibling = source_->node(it.origin);
      if (sibling.attr().contains(name)) set_attr(made, name) = attr(sibling, name);
    }
  }

  const graph* source_;
  const value_types* types_;
  GraphDef* def_;
  std::vector<node_index> added_;              ///< For each new node of the plan.
  std::vector<std::string_view> added_names_;  ///< For each new node of the GraphDef.
  flags gone_;
  bool erases_ = false;
};

}  // namespace flowpass::tf::detail

namespace flowpass::tf {

/// Carries out, in place, what a pass planned for `source`, which must have been read from `def`. Passes on the plan's
/// error, if it is one. Sends and recvs need `tf::partition` instead. On failure `def` is unchanged. Linear time.
inline absl::Status write(const result<plan<node_index>, node_index>& edits, const graph& source, GraphDef& def) {
  if (&source.def() != &def) return absl::InvalidArgumentError("the graph was read from another GraphDef");
  if (!edits) return source.status_of(edits.error());
  for (const plan_node<node_index>& it : views::added_nodes(*edits)) {
    if (it.role == role::send) return absl::InvalidArgumentError("only tf::partition writes transfers");
    if (it.role == role::ordinary && !it.is_copy) return absl::InvalidArgumentError("a new node has no op");
  }
  const detail::value_types types(source, *edits);
  if (absl::Status known = types.check(); !known.ok()) return known;
  detail::editor out(source, types, def);
  flowpass::apply(*edits, out);
  out.finish();
  return absl::OkStatus();
}

}  // namespace flowpass::tf

#include <flowpass/detail/macros_on.hpp>
