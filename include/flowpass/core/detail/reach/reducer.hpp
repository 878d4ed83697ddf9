#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/core/detail/reach/delays.hpp>
#include <flowpass/core/detail/walk/reduce.hpp>

namespace flowpass::detail {

/// Gives out the verdicts in turn.
constexpr auto by_verdicts(const edge_verdict* verdicts) {
  return [next = verdicts](id /*edge*/, const edge_record& /*it*/) mutable { return *next++ == edge_verdict::implied; };
}

/// Removes the control edges that other paths imply. A capture is judged as an edge into the owner that waits for it,
/// which leaves each body a graph of its own.
class reducer {
 public:
  constexpr explicit reducer(basic_rewriter& edit, const reduction_method& method = {})
      : edit_(edit),
        graph_(edit.records()),
        flow_(flow_of(edit)),
        method_(method),
        ranked_(ranking_of(graph_, flow_)) {}

  /// `flow_` goes on describing the graph as it was, which has the same paths.
  constexpr void run() {
    if (graph_.has_bodies()) drop_edges_from_bodies();
    reduce_strict();
    if (may_ignore_dead_inputs(graph_)) reduce_lenient();
    if (graph_.has_delays()) drop_outlasted(edit_);
  }

 private:
  /// An owner ends after all that it holds in any case.
  constexpr void drop_edges_from_bodies() {
    edit_.remove_edges_if([&](id /*edge*/, const edge_record& ends) { return waiter_of(graph_, ends) == none; },
                          reason::implied);
  }

  /// Each edge as one into its waiter, or nothing if there are no bodies.
  [[nodiscard]] constexpr std::vector<edge_record> lifted_edges() const {
    if (!graph_.has_bodies()) return {};
    std::vector<edge_record> edges = graph_.edges;
    for (edge_record& edge : edges) edge.target = waiter_of(graph_, edge);
    return edges;
  }

  [[nodiscard]] constexpr role waiting_role(const edge_record& edge) const {
    const id waiter = waiter_of(graph_, edge);
    return graph_.role_of(waiter == none ? edge.target : waiter);
  }

  /// Drops each control edge that `bypasses(source, target)` proves to be implied, and returns the edges that are left.
  /// Leaving an edge out at once changes no other verdict, since the path that implies it is still there.
  constexpr std::vector<id> sift(const auto bypasses) {
    std::vector<id> left = zeros(graph_.edges.size());
    id count = 0;
    const auto is_implied = [numbers = left.data(), &count, bypasses](id edge, const edge_record& it) {
      const bool implied = it.kind == edge_kind::control && bypasses(it.source, it.target);
      numbers[count] = edge;
      count += static_cast<id>(!implied);
      return implied;
    };
    edit_.remove_edges_if(is_implied, reason::implied);
    left.resize(count, 0);
    return left;
  }

  constexpr std::vector<id> all_edges() {
    return sift([](id /*source*/, id /*target*/) { return false; });
  }

  /// Drops those of the `chosen` edges that are `removable(record)` and that paths of the others imply.
  constexpr void drop_implied(std::vector<id> chosen, const auto& removable) {
    if (graph_.may_have_loose_edges() || graph_.has_bodies())
      std::erase_if(chosen, [&](id edge) { return is_loose_for_waiter(graph_, edge); });
    const std::vector<edge_record> lifted = lifted_edges();
    const edge_record* const edges = lifted.empty() ? graph_.edges.data() : lifted.data();
    const auto edge_at = [edges, &removable, numbers = chosen.data(), as_source = ranked_.as_source.data(),
                          as_target = ranked_.as_target.data()](id place) {
      const edge_record& it = edges[numbers[place]];
      return ranked_edge{.source = as_source[it.source], .target = as_target[it.target], .removable = removable(it)};
    };
    ranked_dag dag(ranked_.ranks, count_of(chosen), edge_at);
    scratch_array<edge_verdict> verdicts(chosen.size(), edge_verdict::stays);
    judge_edges(dag, method_, verdicts.data());
    edit_.remove_edges_if(chosen, by_verdicts(verdicts.data()), reason::implied);
  }

  /// The flow without the edges that imply no order, or nothing if there are none.
  [[nodiscard]] constexpr precedence firm_flow() const {
    if (!graph_.may_have_loose_edges()) return {};
    const auto firm_edges = [&](auto emit) {
      each_edge(graph_, [&](id edge, const edge_record& it) {
        if (!graph_.is_loose(edge) && !graph_.is_back_edge(it)) emit(it.source, it.target);
      });
    };
    return {group(graph_.node_count(), firm_edges), flow_.order};
  }

  /// Reduces the control edges into nodes that die with their inputs, along paths of edges into such nodes.
  constexpr void reduce_strict() {
    std::vector<id> strict;
    const bool is_dense = method_.is_dense(flow_.order.size(), flow_.successors.items.size());
    if (is_dense && !graph_.has_bodies()) {  // Too many to rank them all.
      const precedence firm = firm_flow();
      const std::vector<path_rule> rules = path_rules_of(graph_);
      const path_graph paths = path_graph_of(firm.order.empty() ? flow_ : firm, rules);
      sift_by_spines(paths, long_paths(paths), method_, [&](const spines& along) { strict = sift(along.bypasses()); });
    } else {
      strict = all_edges();
    }
    if (may_ignore_dead_inputs(graph_)) {
      std::erase_if(strict, [&](id edge) { return ignores_dead_inputs(waiting_role(graph_.edges[edge])); });
    }
    drop_implied(std::move(strict), [](const edge_record& it) { return it.kind == edge_kind::control; });
  }

  /// Reduces the control edges into nodes that ignore dead inputs, along paths of edges that their targets wait for.
  constexpr void reduce_lenient() {
    const auto removable = [&](const edge_record& it) {
      return it.live() && it.kind == edge_kind::control && ignores_dead_inputs(waiting_role(it));
    };
    if (std::ranges::none_of(graph_.edges, removable)) return;
    std::vector<id> awaited = all_edges();
    std::erase_if(awaited, [&](id edge) {
      return graph_.edges[edge].is_data() && graph_.role_of(graph_.edges[edge].target) == role::merge;
    });
    drop_implied(std::move(awaited), removable);
  }

  basic_rewriter& edit_;
  const topology& graph_;
  const precedence& flow_;
  reduction_method method_;
  ranking ranked_;
};

}  // namespace flowpass::detail
