#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <flowpass/passes/reduction/ranked_dag.hpp>

namespace flowpass::detail {

/// Consecutive nodes whose edges out are judged by one sweep. No block depends on another.
struct source_block {
  id first = 0;
  id last = 0;
  id horizon = 0;  ///< Where the sweep can stop.
};

struct block_plan {
  std::vector<source_block> blocks;
  std::vector<id> bit_of;  ///< The bit that stands for a node in its block's rows, or `none` if it needs none.
};

/// Only a node with an undecided edge out takes one of a block's `width` bits, so few control edges make few blocks.
constexpr block_plan plan_blocks(const horizons& horizon, id width) {
  block_plan plan{.blocks = {}, .bit_of = std::vector<id>(horizon.size(), none)};
  id used = width;
  for (id node = 0, nodes = count_of(horizon); node < nodes; ++node) {
    if (horizon[node] == 0) continue;
    if (used == width) {
      plan.blocks.push_back({.first = node});
      used = 0;
    }
    source_block& open = plan.blocks.back();
    open.last = node;
    open.horizon = std::max(open.horizon, horizon[node]);
    plan.bit_of[node] = used++;
  }
  return plan;
}

/// How many nodes and edges the sweeps of `plan` visit.
constexpr std::uint64_t sweep_cost(const ranked_dag& dag, const block_plan& plan) {
  std::uint64_t cost = 0;
  for (const source_block& it : plan.blocks) {
    cost += it.horizon - it.first;
    cost += dag.arcs_before(it.horizon + 1) - dag.arcs_before(it.first);
  }
  return cost;
}

}  // namespace flowpass::detail
