#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <flowpass/adapters/detail/tensorflow/node_table.hpp>
#include <flowpass/adapters/detail/tensorflow/resources.hpp>
#include <flowpass/adapters/detail/tensorflow/writes.hpp>
#include <flowpass/core/describer.hpp>

namespace flowpass::tf::detail {

/// What the passes are told of resource handles.
enum class handles : std::uint8_t { are_values, bind_their_users, are_read_or_written };

/// Says what a GraphDef's nodes and edges mean.
class description {
 public:
  description(const node_table& nodes, handles told) : nodes_(&nodes), told_(told), flow_(nodes) {}

  void tell(describer<node_index>& out) const {
    if (nodes_->has_fetches()) out.outputs_are_marked();
    const std::size_t count = nodes_->size();
    out.reserve(count, nodes_->edge_count() + (2 * count));  // With room for the edges that a pass adds.
    out.dependencies_are_explicit();                         // TensorFlow lets writes race that no edge orders.
    for (node_index at = 0; at < count; ++at) out.node(at, facts_of(at));
    for (node_index at = 0; told_ == handles::are_read_or_written && at < count; ++at) tell_views(at, out);
    tell_edges(out);
  }

  /// To anything with a describer's `data` and `control`.
  void tell_edges(auto& out) const {
    const std::size_t count = nodes_->size();
    // Data edges go first, since ports are stored up to the last of them, and control edges can be far more.
    for (node_index at = 0; at < count; ++at) {
      for (int slot = 0; const tensor input : nodes_->data_inputs(at)) {
        out.data(input.node, at, {.output = input.output, .input = slot, .writes = writes(at, slot, input)});
        ++slot;
      }
    }
    const bool joins_keep_waits = has_fed_join();
    for (node_index at = 0; at < count; ++at) {
      const bool keeps_all = joins_keep_waits && is_join(at);
      for (const tensor input : nodes_->inputs(at).subspan(nodes_->data_inputs(at).size()))
        out.control(input.node, at, {.keep = keeps_all || nodes_->is_overridden(input.node)});
    }
  }

  [[nodiscard]] node_facts facts_of(node_index at) const {
    const signature& op = nodes_->signature(at);
    node_facts facts{.role = op.role,
                     .pure = op.pure && !nodes_->reads_ref(at),
                     .keep = nodes_->is_kept(at) || (!nodes_->has_fetches() && !is_control_flow(op.role))};
    add_labels(nodes_->node(at), facts);
    if (const std::optional<role> other = role_with_effects(at)) {
      facts.role = *other;
      facts.pure = false;
    }
    return facts;
  }

 private:
  [[nodiscard]] bool is_join(node_index at) const { return ignores_dead_inputs(nodes_->signature(at).role); }

  /// A fed merge or recv cannot be called opaque, so a path through it would seem to imply a wait. It could do so only
  /// for another such node.
  [[nodiscard]] bool has_fed_join() const {
    for (node_index at = 0; at < nodes_->size(); ++at) {
      if (nodes_->is_overridden(at) && is_join(at)) return true;
    }
    return false;
  }

  /// A handle that is handed on is still that of the same variable.
  void tell_views(node_index at, describer<node_index>& out) const {
    const signature& op = nodes_->signature(at);
    if (is_control_flow(op.role)) return;
    for (int output = 0; const tensorflow::DataType type : op.outputs) {
      const std::optional<int> slot = type == tensorflow::DT_RESOURCE ? flow_.slot_of({at, output}) : std::nullopt;
      if (slot) out.view(at, {.output = output, .input = *slot});
      ++output;
    }
  }

  static void add_labels(const NodeDef& node, node_facts& facts) {
    if (facts.role == role::enter) {
      if (const std::string& frame = attr(node, "frame_name").s(); !frame.empty()) facts.frame = frame;
      facts.loop_invariant = attr(node, "is_constant").b();
    } else if (facts.role == role::send || facts.role == role::recv) {
      facts.channel = channel_of(node);
    }
  }

  /// The role of a node that is more than its op says.
  [[nodiscard]] std::optional<role> role_with_effects(node_index at) const {
    const signature& op = nodes_->signature(at);
    const bool computes = op.role == role::ordinary || op.role == role::identity || op.role == role::constant;
    // The readers of a fed value do not wait for the node, nor for its inputs.
    if (nodes_->is_overridden(at) && (computes || op.role == role::variable || op.role == role::switch_)) {
      return role::opaque;
    }
    if (!computes) return std::nullopt;
    if (told_ != handles::are_values && std::ranges::count(op.outputs, tensorflow::DT_RESOURCE) > 0) {
      return told_ == handles::are_read_or_written && only_forwards(*nodes_, at) ? role::ordinary : role::variable;
    }
    // Were this node to go, a control edge would take the place of its input, and make the fed node run.
    const auto is_fed = [&](tensor it) { return nodes_->is_overridden(it.node); };
    return std::ranges::any_of(nodes_->data_inputs(at), is_fed) ? std::optional(role::ordinary) : std::nullopt;
  }

  /// Whether the node needs the state itself, and not a value read from it. An unknown op does not say.
  [[nodiscard]] std::optional<bool> writes(node_index at, int slot, tensor input) const {
    const signature& op = nodes_->signature(at);
    if (is_control_flow(op.role) || op.role == role::send) return std::nullopt;
    if (told_ != handles::are_values && nodes_->type_of(input) == tensorflow::DT_RESOURCE) {
      if (told_ == handles::are_read_or_written) return may_write(*nodes_, at, slot);
      return !op.reaches_afar || only_forwards(*nodes_, at) || flow_.returns(at, slot);
    }
    if (op.op != nullptr) return is_ref(op.inputs[static_cast<std::size_t>(slot)]);
    return is_ref(nodes_->type_of(input)) ? std::nullopt : std::optional(false);
  }

  const node_table* nodes_;
  handles told_;
  handle_flow flow_;
};

}  // namespace flowpass::tf::detail
