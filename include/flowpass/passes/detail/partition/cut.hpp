#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/detail/clusters.hpp>
#include <flowpass/core/detail/dependencies.hpp>
#include <flowpass/core/detail/firing.hpp>
#include <flowpass/passes/detail/partition/control_loops.hpp>
#include <flowpass/passes/detail/partition/layout.hpp>
#include <flowpass/passes/detail/partition/loop_moves.hpp>
#include <flowpass/passes/detail/partition/variable_reads.hpp>

namespace flowpass::detail {

/// Replaces each edge between parts or memories by a send and a recv.
class cutter {
 public:
  constexpr explicit cutter(layout& where) : where_(where) {}

  constexpr std::optional<problem> run() {
    const bool loops = graph_.may_have(role::enter);
    if (std::optional<problem> found = find_parted_owner()) return found;
    keep_aliases_with_variables(where_);
    if (loops) loop_mover(where_).run();
    if (std::optional<problem> found = variable_reader(where_).run()) return found;
    if (loops) {
      frames_ = frames_of(edit_);
      if (std::optional<problem> found = loops_.add()) return found;
      if (std::optional<problem> found = find_unsafe_cut()) return found;
    }
    std::vector<id> edges;
    each_edge(graph_, [&](id edge, const edge_record& /*it*/) {
      if (where_.must_cut(edge)) edges.push_back(edge);
    });
    for (const id edge : edges) {  // A cluster cannot wait in its middle for a transfer.
      if (where_.is_inside_cluster(edge)) where_.release(graph_.edges[edge].target, reason::transfer);
    }
    const std::size_t likely = std::min(edges.size(), graph_.nodes.size());  // Of crossings, each up to four nodes.
    crossings_.reserve(likely);
    edit_.reserve(4 * likely, edges.size() + (3 * likely));
    for (const id edge : edges) cut(edge);
    if (needs_dependencies(graph_)) return order_each_part();
    return {};
  }

  /// The new pairs, by rising channel.
  [[nodiscard]] constexpr std::vector<cut_pair> crossings() && { return std::move(crossings_); }

 private:
  /// An owner is one unit: it lies in one cluster, and its bodies can hold no copy between memories.
  [[nodiscard]] constexpr std::optional<problem> find_parted_owner() const {
    if (!graph_.has_bodies()) return {};
    std::optional<problem> found = find_body_apart(graph_, where_.placed);
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (!found && is_inner(graph_, ends.source) && where_.must_cut(edge))
        found = problem{.what = fault::cut_in_body, .nodes = {ends.source, ends.target}};
    });
    return found;
  }

  /// A part that is described alone shows no order that runs through another, so it needs its own edges for those.
  constexpr std::optional<problem> order_each_part() {
    std::vector<id> parts(graph_.node_count(), 0);
    for (id node = 0; node < graph_.node_count(); ++node) parts[node] = graph_.live(node) ? where_.part(node) : 0;
    return add_dependencies(edit_, parts);
  }

  /// A recv in a loop expects a message in every iteration.
  [[nodiscard]] constexpr std::optional<problem> find_unsafe_cut() const {
    const firing_gaps firing(edit_);
    std::optional<problem> found;
    each_edge(graph_, [&](id /*edge*/, const edge_record& it) {
      if (found || !where_.crosses_parts(it) || firing.fires_every_iteration(it.source)) return;
      found = problem{.what = fault::cannot_cut, .nodes = {it.source, it.target}};
    });
    return found;
  }

  constexpr void cut(id edge) {
    const edge_record it = graph_.edges[edge];
    const id wire_type = where_.crosses_parts(it) ? where_.wire_type(edge) : 0;
    const id memories = (where_.leaves_host(edge) ? 2U : 0U) + (where_.enters_host(edge) ? 1U : 0U);
    const id number =
        keys_.intern(it.source, graph_.ports(edge).output, where_.part(it.target), (4 * wire_type) + memories);
    if (number == crossings_.size()) {
      crossings_.push_back(it.is_data() ? carry_value(edge, wire_type != 0) : carry_control(edge));
    }
    cut_pair& made = crossings_[number];
    if (it.kind == edge_kind::kept_control && graph_.edges[made.first_hop].kind != it.kind) {  // It stays at both ends.
      edit_.remove_edge(made.first_hop, reason::control_transfer);
      made.first_hop = edit_.add_control(it.source, made.before_send, reason::control_transfer, {.keep = true});
    }
    edit_.redirect(edge, made.output(), 0, it.is_data() ? reason::transfer : reason::control_transfer);
  }

  constexpr cut_pair carry_value(id edge, bool narrowed) {
    const edge_record it = graph_.edges[edge];
    cut_pair made{.edge = edge, .from_host = where_.leaves_host(edge), .to_host = where_.enters_host(edge)};
    if (narrowed) {
      made.before_send = where_.add_reader_of(edge, role::cast, reason::wire_cast);
      made.send = where_.add_reader(role::send, made.before_send, 0, it.source, reason::transfer,
                                    {.at_source = graph_.origins(edge).at_source});
    } else {
      made.send = where_.add_reader_of(edge, role::send, reason::transfer);
    }
    made.recv = add_recv(made.send, it, reason::transfer);
    if (narrowed) made.after_recv = where_.add_reader(role::cast, made.recv, 0, it.target, reason::wire_cast);
    return made;
  }

  /// The constant is dead if the source is, and the identity turns a dead message back into a dead node.
  constexpr cut_pair carry_control(id edge) {
    constexpr reason why = reason::control_transfer;
    const edge_record it = graph_.edges[edge];
    cut_pair made{.before_send = edit_.add_node({role::constant, it.source}, why), .edge = edge};
    made.first_hop = edit_.add_control(it.source, made.before_send, why);
    made.send = where_.add_reader(role::send, made.before_send, 0, it.source, why);
    made.recv = add_recv(made.send, it, why);
    made.after_recv = where_.add_reader(role::identity, made.recv, 0, it.target, why);
    return made;
  }

  /// In a loop a recv needs an input to put it into each iteration: its own send, or its part's control loop.
  constexpr id add_recv(id send, edge_record edge, reason why) {
    const id recv = edit_.add_node({role::recv, edge.source, edge.target}, why);
    edit_.add_channel(send, recv);
    if (!where_.crosses_parts(edge)) {
      edit_.add_control(send, recv, why);
    } else if (!frames_.of_outputs.empty() && frames_.of_outputs[edge.source] != root_frame) {
      edit_.add_control(loops_.merge_of(frames_.of_outputs[edge.source], where_.part(recv)), recv,
                        reason::control_loop);
    }
    return recv;
  }

  layout& where_;
  basic_rewriter& edit_ = where_.edit;
  const topology& graph_ = where_.graph;
  frame_table frames_;
  control_loops loops_{where_, frames_};
  outlet_table keys_;
  std::vector<cut_pair> crossings_;
};

}  // namespace flowpass::detail
