#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/core/detail/lifting.hpp>
#include <flowpass/core/detail/reach/ranking.hpp>

namespace flowpass::detail {

/// The edges that have come and gone since a graph was reduced.
class recent_edits {
 public:
  constexpr recent_edits(basic_rewriter& edit, const std::vector<id>& order)
      : edit_(edit), position_(positions(order, graph_.node_count())) {}

  /// True if there are some, and a pass over the whole graph would cost more than a look at each.
  [[nodiscard]] constexpr bool are_few() const {
    const std::size_t count = edit_.removals().size() - first_removal_ + (graph_.edge_count() - first_edge_);
    return count > 0 && count < graph_.edge_count() / 4;
  }

  /// Drops the new control edges that a short search shows to be implied. The rewrites add no order, so older edges
  /// need no look.
  constexpr void drop_implied() {
    const id old_nodes = count_of(position_);
    position_.resize(graph_.node_count(), 0);
    for (id edge = first_edge_; edge < graph_.edge_count(); ++edge) {
      const edge_record& it = graph_.edges[edge];
      if (it.target >= old_nodes) position_[it.target] = std::max(position_[it.target], position_[it.source]);
    }
    for (id edge = first_edge_; edge < graph_.edge_count(); ++edge) {
      const edge_record& it = graph_.edges[edge];
      if (it.live() && it.kind == edge_kind::control && has_detour(edge)) edit_.remove_edge(edge, reason::implied);
    }
  }

  /// The nodes at their ends, in rising order. After this the edits are recent no more.
  constexpr std::vector<id> take_touched() {
    const auto touch = [&](id edge) {
      visit(graph_.edges[edge].source);
      visit(graph_.edges[edge].target);
    };
    start_visits();
    for (; first_removal_ < edit_.removals().size(); ++first_removal_) touch(edit_.removals()[first_removal_]);
    for (; first_edge_ < graph_.edge_count(); ++first_edge_) touch(first_edge_);
    return visited_in_order();
  }

  /// The edges into the nodes, into their sources, and into all that either have edges to.
  constexpr std::vector<id> edges_around(const std::vector<id>& nodes) {
    start_visits();
    for (const id node : nodes) {
      visit(node);
      for (const id edge : edit_.inputs(node)) visit(graph_.edges[edge].source);
    }
    for (std::size_t at = visited_.size(); at-- > 0;) {
      for (const id edge : edit_.outputs(visited_[at])) visit(graph_.edges[edge].target);
    }
    std::vector<id> edges;
    for (const id node : visited_in_order()) {
      for (const id edge : edit_.inputs(node)) edges.push_back(edge);
    }
    return edges;
  }

 private:
  static constexpr id most_steps = 1024;

  constexpr void start_visits() {
    seen_.clear();
    visited_.clear();
  }

  constexpr void visit(id node) {
    if (graph_.live(node) && seen_.insert(node)) visited_.push_back(node);
  }

  /// By a scan, which costs no more than the tables by node that each round fills.
  constexpr std::vector<id> visited_in_order() {
    for (id node = 0, at = 0; at < visited_.size(); ++node) {
      visited_[at] = node;
      at += static_cast<id>(seen_.contains(node));
    }
    return visited_;
  }

  /// True proves that another path passes on both the order and the deadness that `direct` does.
  constexpr bool has_detour(id direct) {
    const edge_record ends = graph_.edges[direct];
    if (edit_.degree_of(ends.source).out() < 2) return false;
    start_visits();
    visit(ends.target);
    for (id at = 0, steps = 0; at < visited_.size(); ++at) {
      if (ignores_dead_inputs(graph_.role_of(visited_[at]))) continue;
      for (const id edge : edit_.inputs(visited_[at])) {
        if (++steps > most_steps) return false;
        if (edge == direct || is_loose_for_waiter(graph_, edge)) continue;
        const id source = graph_.edges[edge].source;
        if (source == ends.source) return true;
        if (position_[source] >= position_[ends.source] && !ends_paths(graph_.role_of(source))) visit(source);
      }
    }
    return false;
  }

  basic_rewriter& edit_;
  const topology& graph_ = edit_.records();
  std::vector<id> position_;  ///< In a topological order. It only bounds the searches, so a new node's is rough.
  id first_edge_ = graph_.edge_count();
  std::size_t first_removal_ = edit_.removals().size();
  marks seen_;
  std::vector<id> visited_;
};

}  // namespace flowpass::detail
