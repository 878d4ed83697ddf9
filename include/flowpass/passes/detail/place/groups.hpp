#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/values.hpp>
#include <flowpass/core/callables.hpp>
#include <flowpass/core/detail/firing.hpp>
#include <flowpass/core/detail/liveness.hpp>
#include <flowpass/core/disjoint_sets.hpp>

namespace flowpass::detail {

/// The sets of nodes that share a device, and the devices that some are pinned to.
class device_groups {
 public:
  /// `pins` has a device or `none` for each node. `start` is a placement to start from, or empty.
  constexpr device_groups(std::vector<id> pins, std::span<const id> start)
      : sets_(count_of(pins)), pins_(std::move(pins)), start_(start) {
    for (id node = 0; node < pins_.size(); ++node) pinned_.set(node, pins_[node] != none);
  }

  /// False, and nothing changes, if the two are pinned to different devices.
  constexpr bool join(id left, id right) {
    const id kept = sets_.root(left);
    const id absorbed = sets_.root(right);
    if (pins_[kept] != none && pins_[absorbed] != none && pins_[kept] != pins_[absorbed]) return false;
    if (pins_[kept] == none) pins_[kept] = pins_[absorbed];
    if (kept != absorbed) sets_.join(kept, absorbed);
    return true;
  }

  /// Joins each node of a plan to the one that it stands beside, and the members of each cluster.
  constexpr std::optional<problem> join_as_told(const topology& graph, const sites& told) {
    for (id node = 0; node < graph.node_count(); ++node) {
      const id host = graph.nodes[node].beside;
      if (!join(host, node) && graph.live(node) && graph.body_of(node) != none)
        return problem{.what = fault::pinned_apart, .nodes = {host, node}};
    }
    std::vector<id> firsts(graph.user_nodes, none);
    for (id node = 0; node < graph.user_nodes; ++node) {
      if (told.cluster(node) == none) continue;
      id& first = firsts[told.cluster(node)];
      first = std::min(first, node);
      if (!join(first, node)) return problem{.what = fault::pinned_apart, .nodes = {first, node}};
    }
    return {};
  }

  /// Keeps each writer with its variable, which it would otherwise change a copy of. A node that hands the variable on
  /// binds nothing, since `partition` moves it, but a merge may hand on any of several.
  constexpr std::optional<problem> join_writers(const topology& graph, const variables& state) {
    id_map<id, id> pinned_by(none);  // For a writer, a variable that ties it to a device.
    flags written;
    std::optional<problem> found;
    each_edge(graph, [&](id edge, const edge_record& ends) {
      if (found || !state.may_write(edge)) return;
      const id variable = state.origin_on(edge);
      const bool was_free = pins_[sets_.root(ends.target)] == none;
      written.set(variable);
      if (join(variable, ends.target)) {
        if (was_free && pins_[sets_.root(ends.target)] != none) pinned_by[ends.target] = variable;
      } else if (const id other = pinned_by.get(ends.target); other != none) {
        found = problem{.what = fault::written_apart, .nodes = {ends.target, other, variable}};
      } else {
        found = problem{.what = fault::writer_apart, .nodes = {variable, ends.target}};
      }
    });
    each_edge(graph, [&](id edge, const edge_record& ends) {
      if (found || !state.on(edge) || !state.hands_on(edge)) return;
      const id one = state.origin_on(edge);
      const id other = state.origin_of(ends.target);
      if (join(one, other) || !(written[one] || written[other])) return;
      found = problem{.what = fault::variable_cannot_cross, .nodes = {ends.source, ends.target}};
    });
    return found;
  }

  /// Keeps together, as far as the pins and the start allow, the `written` storage and its readers, and what
  /// `partition` could not cut.
  constexpr void join_inseparable(const basic_plan& source, const variables& state, const frame_table& frames,
                                  const flags& written) {
    const topology& graph = source.records();
    const firing_gaps firing(source);
    const std::vector<id> anchor = anchors_of_whole_loops(source, frames);
    // `partition` moves these to their consumers, so their pins need not bind anything.
    const auto will_move = [&](id node) {
      const node_record& record = graph.nodes[node];
      const bool follows =
          record.role == role::next_iteration || (record.role == role::enter && !record.loop_invariant);
      return follows && pinned_[node];
    };
    const auto join_if_free = [&](id left, id right) {
      if (start_.empty() || start_[left] == start_[right]) join(left, right);
    };
    id_map<id, id> first_in_loop(none);
    each_edge(graph, [&](id edge, const edge_record& ends) {
      const id whole = anchor[frames.of_outputs[ends.source]];
      for (const id end : {ends.source, ends.target}) {
        if (whole == none || will_move(end)) continue;
        id& first = first_in_loop[whole];
        first = first == none ? end : first;
        join_if_free(first, end);
      }
      const bool shares_state = state.on(edge) && (written[state.origin_on(edge)] || state.hands_on(edge));
      const bool inseparable = !firing.fires_every_iteration(ends.source) || shares_state;
      if (inseparable && !will_move(ends.source)) join_if_free(ends.source, ends.target);
    });
  }

  constexpr id group_of(id node) { return sets_.root(node); }
  [[nodiscard]] constexpr const std::vector<id>& pins() const { return pins_; }

 private:
  /// For each loop that cannot span devices, or is inside one that cannot, an enter of the outermost such loop.
  static constexpr std::vector<id> anchors_of_whole_loops(const basic_plan& source, const frame_table& frames) {
    const topology& graph = source.records();
    std::vector<id> anchor(graph.frames, none);
    if (graph.frames == 1) return anchor;
    const liveness live_when(source, frames);
    for (const id node : source.order()) {
      const id frame = graph.nodes[node].frame;
      if (frame == none || frames.frames[frame].enter != node) continue;
      const bool whole = frames.frames[frame].loop_cond == none || live_when.loop(frame).kind == loop_kind::uneven;
      anchor[frame] = anchor[frames.frames[frame].parent];
      if (whole && anchor[frame] == none) anchor[frame] = node;
    }
    return anchor;
  }

  disjoint_sets sets_;
  flags pinned_;
  std::vector<id> pins_;  ///< Holds for the root of each group.
  std::span<const id> start_;
};

}  // namespace flowpass::detail
