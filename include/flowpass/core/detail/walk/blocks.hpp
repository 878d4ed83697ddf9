#pragma once

#include <cstddef>
#include <cstdint>

#include <flowpass/core/detail/walk/ranked_dag.hpp>

namespace flowpass::detail {

/// Consecutive nodes whose edges in are judged by one sweep. No block depends on another.
struct target_block {
  id last;
  id horizon;      ///< Where the sweep, which runs backward from `last`, can stop.
  id first_input;  ///< Its inputs lie from here up to those of the next block.
};

/// An edge that ends in a block.
struct block_input {
  id source;
  id bit;
  id edge;  ///< As in `ranked_dag`.
};

/// For each node, the first source of a removable edge into it, or `none`.
constexpr void find_horizons(const ranked_dag& dag, id* horizon) {
  for (id node = dag.size; node-- > 0;) {
    horizon[node] = none;
    for (id arc = dag.first[node], end = dag.first[node + 1]; arc < end; ++arc) {
      if (dag.edge[arc] != none) horizon[dag.target[arc]] = node;
    }
  }
}

/// Only a node with an undecided edge in takes one of a block's bits, so few control edges make few blocks.
struct block_plan {
  id shift;  ///< A block has 2 to this power bits.
  id count = 0;
  scratch_array<target_block> blocks;  ///< And one to spare.
  scratch_array<id> place_of;  ///< Of each node: its block times the width, plus its bit. `none` if it needs no bit.

  constexpr block_plan(id nodes, id log_width) : shift(log_width), blocks((nodes >> shift) + 2), place_of(nodes) {}

  [[gnu::noinline]] constexpr void assign(const id* horizon) {
    id places = 0;
    for (id node = 0; node < place_of.size(); ++node) {
      place_of[node] = horizon[node] == none ? none : places;
      if (horizon[node] == none) continue;
      target_block& open = blocks[places >> shift];
      const bool is_first = places++ % (1U << shift) == 0;
      open = {node, is_first || horizon[node] < open.horizon ? horizon[node] : open.horizon, 0};
    }
    count = (places + (1U << shift) - 1) >> shift;
  }

  /// How many nodes and arcs the sweeps of some blocks visit.
  [[nodiscard]] constexpr std::uint64_t cost(const ranked_dag& dag, id from, id to) const {
    std::uint64_t steps = 0;
    for (const target_block* block = blocks.data() + from; block < blocks.data() + to; ++block)
      steps += std::uint64_t{block->last - block->horizon} + (dag.first[block->last] - dag.first[block->horizon]);
    return steps;
  }

  /// Lists the edges into each block, from the last source to the first. `inputs` needs room for every arc.
  constexpr void list_inputs(const ranked_dag& dag, block_input* inputs) {
    scratch_array<id> next(std::size_t{count} + 2, 0);
    const id* const places = place_of.data();
    const id log_width = shift;
    for (id arc = 0, end = dag.arc_count(); arc < end; ++arc) {
      if (const id place = places[dag.target[arc]]; place != none) ++next[(place >> log_width) + 1];
    }
    for (id block = 0; block <= count; ++block) {
      blocks[block].first_input = next[block];
      next[block + 1] += next[block];
    }
    for (id node = dag.size; node-- > 0;) {
      for (id arc = dag.first[node], end = dag.first[node + 1]; arc < end; ++arc) {
        const id place = places[dag.target[arc]];
        if (place != none) inputs[next[place >> log_width]++] = {node, place & ((1U << log_width) - 1), dag.edge[arc]};
      }
    }
  }
};

}  // namespace flowpass::detail
