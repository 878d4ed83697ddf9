#pragma once

// Reduction in linear memory. Each step is exact, and runs only where the next would cost much more. Spines prove most
// long edges of a deep graph to be implied. Pre-tests settle the edges that a forest or a short search decides. Sweeps
// judge the rest. To leave an implied edge out at once changes no other verdict, since the path that implies it stays.

#include <cstdint>
#include <type_traits>

#include <flowpass/core/detail/walk/pretests.hpp>
#include <flowpass/core/detail/walk/spine.hpp>
#include <flowpass/core/detail/walk/sweep.hpp>

namespace flowpass::detail {

/// How the edges are judged. Every choice gives the same verdicts.
struct reduction_method {
  bool may_use_table = true;
  bool may_use_wide_vectors = true;
  /// Spines and pre-tests are used if the sweeps would cost more than this many passes over the whole graph.
  std::uint64_t pretest_above = 8;
  /// Short searches see to the edges beside a shorter chain than this.
  id least_spine_steps = 128;
  /// The sweeps are split into at most this many jobs, and into no more than one for each `least_job_cost` steps.
  id max_jobs = 1;
  std::uint64_t least_job_cost = 1U << 18U;
  /// Runs a job, and each like it whose `first` is greater by less than the stride. Null with one job.
  void (*run_jobs)(sweep_job) = nullptr;

  /// So many edges that to sift them pays, however cheap the sweeps.
  [[nodiscard]] constexpr bool is_dense(std::uint64_t nodes, std::uint64_t edges) const {
    return edges > 2 * pretest_above * nodes;
  }
};

/// Calls `sift(spines)` for the longest chain, and then, where long ones run side by side, for all of those.
[[gnu::always_inline]] constexpr void sift_by_spines(const path_graph graph, const long_paths& all,
                                                     const reduction_method& method, const auto& sift) {
  for (id least_steps = none;; least_steps = method.least_spine_steps) {
    sift(spines(graph, all, least_steps));
    if (least_steps != none || all.count_with(method.least_spine_steps) < 2) return;
  }
}

constexpr void drop_beside_spines(ranked_dag& dag, const path_graph graph, const long_paths& paths,
                                  const reduction_method& method, edge_verdict* verdicts) {
  sift_by_spines(graph, paths, method, [&](const spines& along) {
    dag.drop_if([verdicts, bypasses = along.bypasses()](id source, id target, id edge) {
      const bool is_implied = bypasses(source, target);
      if (edge != none) add_verdict(verdicts[edge], is_implied);
      return is_implied;
    });
  });
}

/// Sweeps the blocks from the last to the first. Where that is costly it goes in rounds, and between them drops the
/// arcs that lead beyond all the blocks that are left.
constexpr void sweep_blocks(ranked_dag& dag, block_plan& plan, const reduction_method& method, edge_verdict* verdicts) {
  constexpr std::uint64_t passes_in_a_round = 3;
  constexpr id most_rounds = 16;
  scratch_array<block_input> inputs(dag.arc_count());
  plan.list_inputs(dag, inputs.data());
  for (id end = plan.count, first = end; end > 0; end = first) {
    const std::uint64_t enough = passes_in_a_round * (std::uint64_t{dag.size} + dag.arc_count());
    std::uint64_t cost = 0;
    for (; first > 0 && (cost < enough || end - first < plan.count / most_rounds); --first)
      cost += plan.cost(dag, first - 1, first);
    const std::uint64_t worthwhile = cost / method.least_job_cost;
    const auto jobs = static_cast<id>(worthwhile < method.max_jobs ? worthwhile : method.max_jobs);
    const sweep_job job{&dag,
                        plan.blocks.data(),
                        inputs.data(),
                        verdicts,
                        first,
                        end,
                        jobs > 1 ? jobs : 1,
                        method.may_use_wide_vectors};
    jobs > 1 ? method.run_jobs(job) : run_sweeps(job);
    if (first > 0)
      dag.drop_if(
          [last = plan.blocks[first - 1].last](id /*source*/, id target, id /*edge*/) { return target > last; });
  }
}

/// Sets the verdict to `implied` on each removable edge whose ends a longer path joins, or an edge that must stay, or
/// an earlier parallel edge. It uses `dag` up.
constexpr void judge_edges(ranked_dag& dag, const reduction_method& method, edge_verdict* verdicts) {
  scratch_array<id> horizon(dag.size);
  block_plan plan(dag.size, block_shift(std::is_constant_evaluated()));
  find_horizons(dag, horizon.data());
  plan.assign(horizon.data());
  const std::uint64_t cost = plan.cost(dag, 0, plan.count);
  const std::uint64_t cheap = method.pretest_above * (std::uint64_t{dag.size} + dag.arc_count());
  if (cost > cheap || method.is_dense(dag.size, dag.arc_count())) {
    const path_graph graph{dag.size, dag.first.data(), dag.target.data()};
    const long_paths paths(graph);
    // In a shallow graph the forest decides little, so only far costlier sweeps are worth a try.
    const bool is_deep = paths.depth(paths.longest()) >= method.least_spine_steps;
    if (is_deep) drop_beside_spines(dag, graph, paths, method, verdicts);
    if (is_deep || cost >= 4 * cheap) {
      // Searches that give up may waste a small part of what the sweeps would cost.
      constexpr std::uint64_t wasted_share = 128;
      pretest(dag, paths, cost / wasted_share / short_search::max_steps, verdicts, horizon.data());
      plan.assign(horizon.data());
    }
  }
  sweep_blocks(dag, plan, method, verdicts);
}

}  // namespace flowpass::detail
