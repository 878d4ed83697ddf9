#pragma once

#include <cstdint>
#include <type_traits>

#include <flowpass/core/detail/walk/bit_row.hpp>
#include <flowpass/core/detail/walk/blocks.hpp>

namespace flowpass::detail {

/// Every `stride`-th block, from `first` up to `end`. Jobs over different blocks write different verdicts, and share
/// nothing else that changes.
struct sweep_job {
  const ranked_dag* dag;
  const target_block* blocks;
  const block_input* inputs;
  edge_verdict* verdicts;
  id first;
  id end;
  id stride;
  bool may_use_wide_vectors;
};

/// Walks the DAG backward from a block to its horizon, and keeps for each node a `Row` of the block's nodes that it
/// reaches. It goes a strip of nodes at a time, in three loops whose branches do not depend on the rows.
/// The members are always inlined, so that they are compiled for the instruction set of their caller.
template <class Row>
class sweeper {
 public:
  [[gnu::always_inline]] constexpr explicit sweeper(const sweep_job& job)
      : job_(job), rows_(longest_sweep(job) + strip + 1) {}

  [[gnu::always_inline]] constexpr void run() {
    rows_[0].assign({});
    for (id block = job_.first; block < job_.end; block += job_.stride) sweep(job_.blocks + block);
  }

 private:
  static constexpr id strip = 128;

  static constexpr id longest_sweep(const sweep_job& job) {
    id longest = 0;
    for (const target_block* block = job.blocks + job.first; block < job.blocks + job.end; ++block)
      longest = longest < block->last - block->horizon ? block->last - block->horizon : longest;
    return longest;
  }

  [[gnu::always_inline]] constexpr void sweep(const target_block* block) {
    last_ = block->last;
    const block_input* inputs = job_.inputs + block[0].first_input;
    for (id end = last_; end > block->horizon;) {
      const id begin = end - block->horizon < strip ? block->horizon : end - strip;
      const block_input* const beyond = start_rows(begin, end, inputs, job_.inputs + block[1].first_input);
      finish_rows(begin, end);
      judge(begin, inputs, beyond);
      inputs = beyond;
      end = begin;
    }
  }

  /// Starts the rows of a strip with the edges straight into the block, and returns where those end. One that is there
  /// already is implied.
  [[gnu::always_inline]] constexpr const block_input* start_rows(id begin, id end, const block_input* input,
                                                                 const block_input* last_input) {
    Row* const rows = rows_.data();
    const id last = last_;
    for (id node = begin; node < end; ++node) rows[last - node].assign({});
    for (; input != last_input && input->source >= begin; ++input) {
      if (test_and_set(rows + (last - input->source), input->bit) && input->edge != none)
        job_.verdicts[input->edge] = edge_verdict::implied;
    }
    return input;
  }

  /// The union of the successors' rows holds what a node reaches in two steps or more.
  [[gnu::always_inline]] constexpr void finish_rows(id begin, id end) {
    Row* const rows = rows_.data();
    Row* const far = far_rows();
    const id* const first = job_.dag->first.data();
    const id* const targets = job_.dag->target.data();
    const id last = last_;
    for (id node = end; node-- > begin;) {
      Row reached{};
      for (id arc = first[node], stop = first[node + 1]; arc < stop; ++arc)
        reached.unite(rows[last - (targets[arc] < last ? targets[arc] : last)]);
      far[node - begin].assign(reached);
      rows[last - node].unite(reached);
    }
  }

  [[gnu::always_inline]] constexpr void judge(id begin, const block_input* input, const block_input* beyond) {
    const Row* const far = far_rows();
    edge_verdict* const verdicts = job_.verdicts;
    for (; input != beyond; ++input) {
      const auto [source, bit, edge] = *input;
      if (edge != none) add_verdict(verdicts[edge], has_bit(far + (source - begin), bit));
    }
  }

  /// What each node of the strip reaches in two steps or more.
  [[gnu::always_inline]] constexpr Row* far_rows() { return rows_.data() + (rows_.size() - strip); }

  sweep_job job_;
  id last_ = 0;              ///< Of the block.
  scratch_array<Row> rows_;  ///< By distance from `last_`. The first stays empty, and serves for all beyond the block.
};

/// Two cache lines. Each node of a sweep costs a mispredicted branch, and one line would make twice the sweeps.
inline constexpr id block_bits = 2 * cache_line_bits;

#if defined(FLOWPASS_HAS_WIDE_LANES)
[[gnu::target("avx2,bmi2")]] inline void sweep_wide(const sweep_job& job) {
  sweeper<bit_row<wide_lane, block_bits>>(job).run();
}
#endif

/// A compiler takes as long for each word as for a whole vector, so at compile time a block is one word.
constexpr id block_shift(bool is_compiling) { return is_compiling ? 6 : 10; }
static_assert(1U << block_shift(true) == word_bits && 1U << block_shift(false) == block_bits);

constexpr void run_sweeps(const sweep_job& job) {
  if (std::is_constant_evaluated()) {
    sweeper<bit_row<std::uint64_t, word_bits>>(job).run();
    return;
  }
#if defined(FLOWPASS_HAS_WIDE_LANES)
  if (job.may_use_wide_vectors && has_wide_lanes()) {
    sweep_wide(job);
    return;
  }
#endif
  sweeper<bit_row<narrow_lane, block_bits>>(job).run();
}

}  // namespace flowpass::detail
