#pragma once

#include <optional>
#include <vector>

#include <flowpass/analysis/frame_table.hpp>
#include <flowpass/passes/partition/layout.hpp>

namespace flowpass::detail {

/// A part starts an iteration only when one of its own next_iterations fires. So each part that shares a loop with
/// another gets a small loop that carries nothing, and goes round as long as the loop_cond says.
class control_loops {
 public:
  /// Adds the loops. `frames` is kept up to date for their nodes' outputs.
  constexpr std::optional<problem> add(layout& where, frame_table& frames) {
    where_ = &where;
    frames_ = &frames;
    find_members();
    for (id frame = 1; frame < frames.frames.size(); ++frame) {
      if (!is_shared(frame) || frames.frames[frame].loop_cond != none) continue;
      return problem{.what = fault::no_loop_cond, .nodes = {frames.frames[frame].enter}};
    }
    for (const member& it : members_) {
      if (!is_shared(it.frame)) continue;
      if (std::optional<problem> found = add_nest(it.frame, it.node)) return found;
    }
    return {};
  }

  /// The merge that fires once in each iteration of `frame` on `part`, or `none`.
  [[nodiscard]] constexpr id merge_of(id frame, id part) const { return merges_.get({frame, part}); }

 private:
  static constexpr reason why = reason::control_loop;

  /// One of a part's nodes in a frame.
  struct member {
    id frame;
    id node;
  };

  [[nodiscard]] constexpr topology& graph() const { return *where_->graph; }

  constexpr void find_members() {
    id_table<tuple_key> seen;
    id_table<tuple_key> iterating;
    each_edge(graph(), [&](id /*edge*/, const edge_record& it) {
      const id frame = frames_->of_outputs[it.source];
      if (frame == root_frame) return;
      if (where_->crosses_parts(it)) cut_.set(frame);
      if (graph().role_of(it.source) == role::next_iteration) {
        iterates_.set(frame);
        iterating.intern({frame, where_->part(it.source)});
      }
      for (const id end : {it.source, it.target}) {
        if (seen.intern({frame, where_->part(end)}) == members_.size()) members_.push_back({frame, end});
      }
    });
    for (const member& it : members_) {
      if (iterating.find({it.frame, where_->part(it.node)}) == none) has_idle_part_.set(it.frame);
    }
  }

  /// A part can have nodes in a loop with no edge to the rest of it, fed by invariants alone. They too run in every
  /// iteration.
  [[nodiscard]] constexpr bool is_shared(id frame) const {
    return cut_[frame] || (iterates_[frame] && has_idle_part_[frame]);
  }

  /// Gives the part of `beside` a control loop for `frame` and for each frame around it. Each has a cut edge from its
  /// loop_cond, whose part therefore needs one too.
  constexpr std::optional<problem> add_nest(id frame, id beside) {
    std::vector<member> open{{frame, beside}};
    while (!open.empty()) {
      const member next = open.back();
      const frame_record loop = frames_->frames[next.frame];
      const id part = where_->part(next.node);
      if (loop.loop_cond == none) return problem{.what = fault::no_loop_cond, .nodes = {loop.enter}};
      if (loop.parent != root_frame && merge_of(loop.parent, part) == none) {
        open.push_back({loop.parent, next.node});
        continue;
      }
      open.pop_back();
      if (merge_of(next.frame, part) != none) continue;
      add_loop(next.frame, next.node);
      open.push_back({next.frame, loop.loop_cond});
    }
    return {};
  }

  constexpr void add_loop(id frame, id beside) {
    const frame_record loop = frames_->frames[frame];
    id seed = merge_of(loop.parent, where_->part(beside));
    if (loop.parent == root_frame) {
      seed = where_->add_node(role::constant, loop.enter, beside, why);
      frames_->of_outputs.push_back(root_frame);
    }
    const id enter = where_->add_reader(role::enter, seed, 0, beside, why);
    graph().nodes[enter].frame = frame;
    graph().nodes[enter].origin = graph().nodes[loop.enter].origin;
    const id merge = where_->add_reader(role::merge, enter, 0, beside, why);
    const id branch = where_->add_reader(role::switch_, merge, 0, beside, why);
    const id next = where_->add_reader(role::next_iteration, branch, 1, beside, why);
    graph().add_edge(loop.loop_cond, branch, why, {.output = 0, .input = 1});
    graph().add_edge(next, merge, why, {.output = 0, .input = 1});
    frames_->of_outputs.resize(graph().node_count(), frame);
    merges_[{frame, where_->part(beside)}] = merge;
  }

  layout* where_ = nullptr;
  frame_table* frames_ = nullptr;
  std::vector<member> members_;
  flags cut_;
  flags iterates_;
  flags has_idle_part_;
  id_map<tuple_key, id> merges_{none};
};

}  // namespace flowpass::detail
