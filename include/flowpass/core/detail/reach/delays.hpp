#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/core/detail/reach/delay_hops.hpp>
#include <flowpass/core/flags.hpp>

namespace flowpass::detail {

/// Finds the control edges that another path outlasts: its delays add up to as much. Costs are estimates, and do not
/// count.
class outlasted_edges {
 public:
  constexpr explicit outlasted_edges(const basic_plan& source) : source_(source) {}

  constexpr std::vector<id> run() && {
    for (const id node : source_.order()) {
      if (std::ranges::any_of(source_.outputs(node), [&](id edge) { return is_open(edge); })) judge_outputs(node);
    }
    return std::move(found_);
  }

 private:
  static constexpr double unreached = -1e305;

  [[nodiscard]] constexpr id target_of(id edge) const { return graph_.edges[edge].target; }

  /// Without negative delays, the edges that have none have been judged already.
  [[nodiscard]] constexpr bool is_open(id edge) const {
    const edge_kind kind = graph_.edges[edge].kind;
    const bool may_go = kind == edge_kind::delayed_control || (kind == edge_kind::control && graph_.has_leads);
    return may_go && is_level(graph_, graph_.edges[edge]);
  }

  constexpr void reach(id node) {
    if (!seen_.insert(node)) return;
    direct_[node] = none;
    far_[node] = unreached;
    open_.push(rank_[node]);
  }

  /// Of parallel edges, that with the longest delay. Of equal ones, one that must stay, or else the first.
  [[nodiscard]] constexpr bool beats(id edge, id other) const {
    if (other == none || graph_.delay(edge) != graph_.delay(other))
      return other == none || graph_.delay(edge) > graph_.delay(other);
    return !is_open(edge) && is_open(other);
  }

  /// Starts a search afresh, with the best edge straight to each node.
  constexpr void reach_outputs(id source) {
    seen_.clear();
    open_.clear();
    for (const id edge : source_.outputs(source)) {
      if (!binds(graph_, edge)) continue;
      reach(target_of(edge));
      if (beats(edge, direct_[target_of(edge)])) direct_[target_of(edge)] = edge;
    }
  }

  /// Leaves in `far_` the longest delays of the paths of two edges or more, as far as the rank `last`.
  constexpr void search_to(id last) {
    while (!open_.empty() && open_.top() < last) {
      const id node = source_.order()[open_.pop()];
      if (!passes_on(graph_, node)) continue;
      const double length = direct_[node] == none ? far_[node] : std::max(far_[node], graph_.delay(direct_[node]));
      for (const id edge : source_.outputs(node)) {
        if (!binds(graph_, edge) || rank_[target_of(edge)] > last) continue;
        reach(target_of(edge));
        far_[target_of(edge)] = std::max(far_[target_of(edge)], length + graph_.delay(edge));
      }
    }
  }

  /// It searches only as far as the edges that the hops leave in doubt.
  constexpr void judge_outputs(id source) {
    reach_outputs(source);
    const delay_hops::first_hops first = hops_.hops_from(source);
    in_doubt_.clear();
    id last = 0;
    for (const id edge : source_.outputs(source)) {
      if (!is_open(edge)) continue;
      const hop_verdict verdict = direct_[target_of(edge)] == edge ? hops_.judge(edge, first) : hop_verdict::implied;
      if (verdict == hop_verdict::implied) found_.push_back(edge);
      if (verdict == hop_verdict::unknown) last = std::max(last, rank_[target_of(in_doubt_.emplace_back(edge))]);
    }
    search_to(last);
    for (const id edge : in_doubt_) {
      if (far_[target_of(edge)] >= graph_.delay(edge)) found_.push_back(edge);
    }
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  std::vector<id> rank_ = positions(source_.order(), graph_.node_count());
  std::vector<id> direct_ = rank_;  ///< The best edge straight from the source.
  std::vector<double> far_ = std::vector<double>(graph_.node_count(), unreached);
  delay_hops hops_{source_};
  std::vector<id> in_doubt_;
  marks seen_;
  heap<id> open_;
  std::vector<id> found_;
};

constexpr void drop_outlasted(basic_rewriter& edit) {
  const topology& graph = edit.records();
  const auto is_delayed = [](const edge_record& it) { return it.live() && it.kind == edge_kind::delayed_control; };
  if (!graph.has_leads && std::ranges::none_of(graph.edges, is_delayed)) return;
  for (const id edge : outlasted_edges(edit).run()) edit.remove_edge(edge, reason::implied);
}

}  // namespace flowpass::detail
