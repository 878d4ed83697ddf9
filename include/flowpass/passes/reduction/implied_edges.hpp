#pragma once

#include <cstdint>
#include <vector>

#include <flowpass/detail/instruction_set.hpp>
#include <flowpass/passes/reduction/blocks.hpp>
#include <flowpass/passes/reduction/kernels.hpp>
#include <flowpass/passes/reduction/pretests.hpp>
#include <flowpass/passes/reduction/ranked_dag.hpp>

namespace flowpass::detail {

/// How the edges are judged. Every choice gives the same verdicts.
struct reduction_method {
  instruction_set instructions = best_instruction_set();
  /// The pre-tests are run if the sweeps would cost more than this many passes over the whole graph.
  std::uint64_t pretest_above = 16;
};

/// A verdict for each edge of `dag`: `implied` on a removable edge whose ends a longer path joins, or an edge that must
/// stay, or an earlier parallel edge.
constexpr std::vector<edge_verdict> judge_edges(const ranked_dag& dag, const reduction_method& method = {}) {
  const sweep_kernel kernel = kernel_for(method.instructions);
  const std::uint64_t one_pass = std::uint64_t{dag.size()} + dag.edge_count();
  std::vector<edge_verdict> verdicts(dag.edge_count(), edge_verdict::stays);
  block_plan plan = plan_blocks(horizons_of(dag), kernel.width);
  if (sweep_cost(dag, plan) > method.pretest_above * one_pass) plan = plan_blocks(pretest(dag, verdicts), kernel.width);
  kernel.run({.dag = &dag, .blocks = plan.blocks, .bit_of = plan.bit_of.data(), .verdicts = verdicts.data()});
  return verdicts;
}

}  // namespace flowpass::detail
