#pragma once

#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/flags.hpp>

namespace flowpass::detail {

/// Finds the nodes that may give no token at all, live or dead, in some iteration of their output's frame.
class firing_gaps {
 public:
  constexpr explicit firing_gaps(const basic_plan& source) : graph_(&source.records()) {
    const topology& graph = *graph_;
    if (!graph.may_have(role::enter)) return;
    gaps_.assign(graph.node_count(), 0);
    each_edge(graph, [&](id /*edge*/, const edge_record& it) {
      if (graph.is_back_edge(it)) has_back_edge_.set(it.target);
    });
    enters_ = group(graph.frames, [&](auto emit) {
      for (id node = 0; node < graph.node_count(); ++node) {
        if (graph.role_of(node) == role::enter) emit(graph.nodes[node].frame, node);
      }
    });
    for (id node = 0; node < graph.node_count(); ++node) {
      if (graph.role_of(node) == role::enter && !graph.nodes[node].loop_invariant) add(node, later);
      if (graph.role_of(node) == role::next_iteration) add(node, first);
    }
    while (!open_.empty()) {
      const id node = open_.back();
      open_.pop_back();
      for (const id edge : source.outputs(node)) pass_on(graph.edges[edge]);
    }
  }

  [[nodiscard]] constexpr bool fires_every_iteration(id node) const { return node >= gaps_.size() || gaps_[node] == 0; }

  [[nodiscard]] constexpr bool fires_in_first_iteration_only(id node) const {
    return node < gaps_.size() && gaps_[node] == later;
  }

 private:
  static constexpr unsigned first = 1;  ///< Iteration 0.
  static constexpr unsigned later = 2;  ///< The others.

  constexpr void add(id node, unsigned gaps) {
    if ((gaps & ~gaps_[node]) != 0) open_.push_back(node);
    gaps_[node] |= gaps;
  }

  constexpr void pass_on(const edge_record& edge) {
    const unsigned gaps = gaps_[edge.source];
    const node_record& target = graph_->nodes[edge.target];
    if (target.role == role::enter) {
      // The loop does not run whole in each iteration around it.
      if (irregular_[target.frame]) return;
      irregular_.set(target.frame);
      for (const id enter : enters_[target.frame]) add(enter, first | later);
    } else if (target.role == role::exit || target.role == role::next_iteration) {
      add(edge.target, first | later);
    } else if (edge.is_data() && has_back_edge_[edge.target]) {
      add(edge.target, gaps & (graph_->is_back_edge(edge) ? later : first));
    } else {
      add(edge.target, gaps);
      add(graph_->outermost(edge.target), gaps);
    }
  }

  const topology* graph_;
  std::vector<unsigned> gaps_;
  std::vector<id> open_;
  adjacency enters_;
  flags has_back_edge_;
  flags irregular_;
};

}  // namespace flowpass::detail
