#pragma once

#include <vector>

#include <flowpass/core/detail/condition_table.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/core/variables.hpp>

namespace flowpass::detail {

/// What can be shown about when a loop goes round again.
enum class loop_kind : std::uint8_t {
  once,          ///< Never: it has no next_iteration.
  by_loop_cond,  ///< Exactly when its loop_cond is true.
  together,      ///< On another condition, which all its next_iterations share.
  uneven,        ///< Some of its next_iterations may be dead while others are live.
};

struct loop_shape {
  loop_kind kind = loop_kind::once;
  id next = none;      ///< Its first next_iteration.
  id odd_next = none;  ///< One that may differ from it.
};

/// Works out when each node is live. Nodes of one frame with equal numbers are live together; others may be too.
///
/// It first assumes that each loop is well behaved, checks that by induction over the iterations, and starts again
/// without the assumptions that failed.
class liveness {
 public:
  constexpr liveness(const basic_plan& source, const frame_table& frames)
      : source_(&source),
        graph_(&source.records()),
        frames_(&frames),
        of_node_(source.id_limit(), condition_table::always),
        variables_(source) {
    const topology& graph = *graph_;
    if (!graph.may_have(role::switch_) && !graph.may_have(role::recv) && !graph.may_have(role::enter)) return;
    channels_ = channels_of(graph);
    origin_.assign(graph.node_count(), tuple_key{});
    for (bool settled = false; !settled; settled = check_loops()) {
      within_.assign(graph.bodies.of_node.size(), condition_table::always);
      for (const id node : source.order()) {
        of_node_[node] = derive(node);
        if (const id owner = graph.owner_of(node); owner != none)
          within_[owner] = table_.both(within_[owner], of_node_[node]);
        origin_[node] = forwarded_by(node);
      }
    }
  }

  constexpr id operator[](id node) const { return of_node_[node]; }
  /// True if `other` is known to be live whenever `node` is.
  constexpr bool implies(id node, id other) { return table_.both(of_node_[node], of_node_[other]) == of_node_[node]; }

  [[nodiscard]] constexpr const loop_shape& loop(id frame) const { return loops_[frame]; }

 private:
  // What a fact is about, other than a predicate's value.
  static constexpr id message = 1;
  static constexpr id in_loop = 2;
  static constexpr id after_loop = 3;

  [[nodiscard]] constexpr id send_of(id node) const { return detail::send_of(*graph_, channels_, node); }

  /// The output that a node passes on unchanged, or `none` in its first place.
  [[nodiscard]] constexpr tuple_key forwarded_by(id node) const {
    const node_record& it = graph_->nodes[node];
    if (send_of(node) != none) return origin_[send_of(node)];
    const bool forwards = it.role == role::identity || it.role == role::loop_cond || it.role == role::switch_ ||
                          it.role == role::send || it.loop_invariant;
    return forwards ? origin_of(source_->inputs(node)[0]) : tuple_key{none};
  }

  /// The output at which an edge's value was computed. Each read of a variable yields a value of its own.
  [[nodiscard]] constexpr tuple_key origin_of(id edge) const {
    const id source = graph_->edges[edge].source;
    if (variables_[source]) return {graph_->edges[edge].target, none};
    return origin_[source].a != none ? origin_[source] : tuple_key{source, static_cast<id>(graph_->ports(edge).output)};
  }

  constexpr id of_edge(id edge) {
    const id source = graph_->edges[edge].source;
    const role r = graph_->role_of(source);
    if (!graph_->edges[edge].is_data()) return of_node_[source];
    if (r == role::switch_) {
      return table_.both(of_node_[source],
                         table_.of(origin_of(source_->inputs(source)[1]), graph_->ports(edge).output == 1));
    }
    if (r != role::recv) return of_node_[source];
    return send_of(source) == none ? table_.of({source, 0, message}) : of_node_[send_of(source)];
  }

  constexpr id loop_cond_says(id loop_cond, bool value) {
    return table_.both(of_node_[loop_cond], table_.of(origin_[loop_cond], value));
  }

  constexpr id derive(id node) {
    const role r = graph_->role_of(node);
    if (r == role::merge) return derive_merge(node);
    if (ignores_dead_inputs(r) && graph_->body_of(node) == none) return condition_table::always;
    id all = within_.empty() ? condition_table::always : within_[node];
    for (const id edge : source_->inputs(node)) all = table_.both(all, of_edge(edge));
    if (r != role::exit) return all;
    // A loop that its loop_cond steers ends with that false, so such an exit is live if the loop runs at all.
    const id frame = frames_->of_inputs[node];
    const id loop_cond = frames_->frames[frame].loop_cond;
    const bool at_the_end = loop_cond != none && !unsteered_[frame] && all == loop_cond_says(loop_cond, false);
    return at_the_end ? of_node_[loop_cond] : table_.of({frame, all, after_loop});
  }

  constexpr id derive_merge(id node) {
    id any = none;
    for (const id edge : source_->inputs(node)) {
      if (!graph_->edges[edge].is_data() || graph_->is_back_edge(graph_->edges[edge])) continue;
      any = any == none ? of_edge(edge) : table_.either(any, of_edge(edge));
    }
    return revived_[node] ? table_.of({frames_->of_inputs[node], any, in_loop}) : any;
  }

  /// True if all assumptions held.
  constexpr bool check_loops() {
    bool held = true;
    const auto doubt = [&](flags& doubts, id at) {
      held = held && doubts[at];
      doubts.set(at);
    };
    each_edge(*graph_, [&](id /*edge*/, const edge_record& it) {
      if (!graph_->is_back_edge(it)) return;
      if (table_.both(of_node_[it.source], of_node_[it.target]) != of_node_[it.source]) doubt(revived_, it.target);
    });
    classify_loops();
    for (id frame = 1; frame < graph_->frames; ++frame) {
      if (loops_[frame].kind != loop_kind::by_loop_cond) doubt(unsteered_, frame);
    }
    return held;
  }

  constexpr void classify_loops() {
    loops_.assign(graph_->frames, loop_shape{});
    for (id node = 0; node < graph_->node_count(); ++node) {
      if (graph_->role_of(node) != role::next_iteration) continue;
      loop_shape& shape = loops_[frames_->of_inputs[node]];
      const id loop_cond = frames_->frames[frames_->of_inputs[node]].loop_cond;
      if (shape.next == none) {
        const bool steered = loop_cond != none && of_node_[node] == loop_cond_says(loop_cond, true);
        shape = {.kind = steered ? loop_kind::by_loop_cond : loop_kind::together, .next = node};
      } else if (of_node_[node] != of_node_[shape.next]) {
        shape = {.kind = loop_kind::uneven, .next = shape.next, .odd_next = node};
      }
    }
  }

  const basic_plan* source_;
  const topology* graph_;
  const frame_table* frames_;
  std::vector<id> of_node_;
  std::vector<id> within_;  ///< For each owner: when all that it captures is live.
  std::vector<loop_shape> loops_;
  std::vector<channel_ends> channels_;
  std::vector<tuple_key> origin_;
  condition_table table_;
  variables variables_;
  flags revived_;    ///< The merges that may be live in a later iteration, although they were dead in the first.
  flags unsteered_;  ///< The frames that are not known to follow their loop_cond.
};

}  // namespace flowpass::detail
