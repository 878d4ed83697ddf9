#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/run_counts.hpp>
#include <flowpass/core/detail/walk/time_sweeps.hpp>

namespace flowpass::detail {

/// A plan as the sweeps take it: its lists, and the answers of `plain_waits` for delays, channels, branches and loops.
/// A loop's body is taken once, and its exits wait for the end of that body, which is one more id after the plan's own.
template <number Ticks>
class plan_waits {
 public:
  static constexpr bool are_plain = false;

  /// A graph with branches, loops or bodies needs its `runs`. `asked` is empty, or has more delay for each edge.
  constexpr plan_waits(const basic_plan& source, const std::optional<run_counts>& runs, std::vector<Ticks> asked,
                       merge_input merge)
      : graph_(source.records()), runs_(runs ? &*runs : nullptr), asked_(std::move(asked)) {
    if (merge == merge_input::earliest && graph_.may_have(role::merge))
      earliest_.assign(graph_.node_count(), first_input{});
    const id count = graph_.node_count() + (graph_.frames > 1 ? graph_.frames : 0);
    edges_ = group(count, [&](auto emit) { each_arc([&](id from, id /*to*/, id edge) { emit(from, edge); }); }).items;
    successors.assign(count, [&](auto emit) { each_arc([&](id from, id to, id /*edge*/) { emit(from, to); }); });
  }

  adjacency successors;

  /// `none` for an arc that is no edge, or that leads to the end of a body or to or from a bracket.
  [[nodiscard]] constexpr id edge_of(id arc) const {
    if (successors.items[arc] >= graph_.node_count() || edges_[arc] == none) return none;
    return graph_.edges[edges_[arc]].added == reason::bracket ? none : edges_[arc];
  }

  constexpr Ticks arrival(id arc, id target, Ticks finish) {
    const Ticks time = arrival_along(arc, finish);
    if (!is_one_of_several(arc, target)) return time;
    if (first_input& first = earliest_[target]; first.arc == none || time < first.arrival) first = {arc, time};
    return 0;
  }

  [[nodiscard]] constexpr Ticks start_of(id node, Ticks latest_arrival) const {
    return node < earliest_.size() ? std::max(latest_arrival, earliest_[node].arrival) : latest_arrival;
  }

  [[nodiscard]] constexpr bool holds(id arc, id target) const {
    return !is_one_of_several(arc, target) || earliest_[target].arc == arc;
  }

  [[nodiscard]] constexpr Ticks room(id arc, Ticks finish, Ticks start) const {
    const Ticks time = arrival_along(arc, finish);
    const double delay = edges_[arc] == none ? 0 : delay_of(edges_[arc]);
    return delay >= 0 || time > 0 ? time_gap(start, time) : time_gap(delayed(start, -delay), finish);
  }

  [[nodiscard]] constexpr bool overlaps(id arc) const {
    return graph_.has_leads && edges_[arc] != none && graph_.delay(edges_[arc]) < 0;
  }
  [[nodiscard]] constexpr bool is_node(id node) const { return node < graph_.node_count() && graph_.live(node); }

 private:
  /// Of a merge's data inputs, the one that arrives first.
  struct first_input {
    id arc = none;
    Ticks arrival = 0;
  };

  [[nodiscard]] constexpr bool is_one_of_several(id arc, id target) const {
    return target < earliest_.size() && graph_.role_of(target) == role::merge && graph_.edges[edges_[arc]].is_data();
  }

  [[nodiscard]] constexpr id end_of_body(id node) const { return graph_.node_count() + runs_->frames.of_inputs[node]; }

  /// Calls `visit(source, target, edge)` for each wait. The end of a body waits for its next_iterations, and for the
  /// delays on their back edges, but only if some exit waits for it.
  constexpr void each_arc(const auto& visit) const {
    flags has_exit;
    for (id node = 0; node < graph_.node_count() && graph_.frames > 1; ++node) {
      if (graph_.role_of(node) != role::exit) continue;
      has_exit.set(end_of_body(node));
      visit(end_of_body(node), node, none);
    }
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (graph_.is_back_edge(ends)) {
        const id end = end_of_body(ends.source);
        if (has_exit[end] && graph_.delay(edge) >= 0) visit(ends.source, end, edge);
      } else if (!is_untaken(edge, ends)) {
        visit(ends.source, ends.target, edge);
      }
    });
    for (id node = 0; node < graph_.node_count() && graph_.frames > 1; ++node) {
      if (graph_.role_of(node) == role::next_iteration && has_exit[end_of_body(node)])
        visit(node, end_of_body(node), none);
    }
    for (const channel_ends& ends : channels_of(graph_)) {
      if (ends.joined()) visit(ends.send, ends.recv, none);
    }
  }

  /// A live merge does not wait for a dead value.
  [[nodiscard]] constexpr bool is_untaken(id edge, const edge_record& ends) const {
    return uses_of(edge) == 0 && ends.is_data() && graph_.role_of(ends.target) == role::merge &&
           !runs_->dead_nodes[ends.target];
  }

  /// How often an edge's delay is waited out.
  [[nodiscard]] constexpr std::uint64_t uses_of(id edge) const {
    if (runs_ == nullptr) return 1;
    return runs_->is_idle(edge) ? 0 : runs_->signals_of(graph_.edges[edge].source);
  }

  /// A negative delay is gained only once.
  [[nodiscard]] constexpr double delay_of(id edge) const {
    const double delay = graph_.delay(edge);
    return delay * static_cast<double>(delay < 0 ? std::min<std::uint64_t>(uses_of(edge), 1) : uses_of(edge));
  }

  [[nodiscard, gnu::always_inline]] constexpr Ticks arrival_along(id arc, Ticks finish) const {
    if ((asked_.empty() && !graph_.has_delays()) || edges_[arc] == none) return finish;
    return after_delays(edges_[arc], finish);
  }

  [[nodiscard]] constexpr Ticks after_delays(id edge, Ticks finish) const {
    const Ticks asked = asked_.empty() ? Ticks{} : saturating_times(asked_[edge], uses_of(edge));
    return delayed(saturating_add(finish, asked), delay_of(edge));
  }

  const topology& graph_;
  const run_counts* runs_;
  std::vector<Ticks> asked_;
  std::vector<id> edges_;              ///< For each arc.
  std::vector<first_input> earliest_;  ///< For each node, if a merge takes its first data input.
};

}  // namespace flowpass::detail
