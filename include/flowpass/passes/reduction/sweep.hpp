#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <flowpass/detail/bit_row.hpp>
#include <flowpass/passes/reduction/blocks.hpp>
#include <flowpass/passes/reduction/ranked_dag.hpp>

namespace flowpass::detail {

/// Some blocks to sweep. Jobs over different blocks write different verdicts, and share nothing else that changes.
struct sweep_job {
  const ranked_dag* dag;
  std::span<const source_block> blocks;
  const id* bit_of;
  edge_verdict* verdicts;
};

/// Walks the DAG from a block to its horizon, and keeps for each node a `Row` of the block's nodes that reach it.
/// The members are always inlined, so that they are compiled for the instruction set of their caller.
template <class Row>
class sweeper {
 public:
  constexpr explicit sweeper(const sweep_job& job) : job_(job), rows_(longest_sweep(job.blocks) + 2, Row{}) {}

  [[gnu::always_inline]] constexpr void run() {
    for (const source_block& sources : job_.blocks) {
      for (id node = sources.first + 1; node <= sources.horizon; ++node) visit(sources, node);
    }
  }

 private:
  static constexpr std::size_t longest_sweep(std::span<const source_block> blocks) {
    id longest = 0;
    for (const source_block& it : blocks) longest = std::max(longest, it.horizon - it.first);
    return longest;
  }

  /// The union of the inputs' rows holds the nodes that reach `node` in two steps or more.
  [[gnu::always_inline]] constexpr void visit(const source_block sources, id node) {
    const std::span<const arc> inputs = job_.dag->inputs(node);
    if (direct_.size() < inputs.size()) direct_.resize(inputs.size(), arc{});
    Row* const rows = rows_.data();
    const id empty_row = count_of(rows_) - 1;
    arc* const direct = direct_.data();
    std::size_t count = 0;
    Row reached{};
    // No branch here depends on the input: it would be mispredicted half the time.
    for (const arc *input = inputs.data(), *const end = input + inputs.size(); input != end; ++input) {
      // For a node before the block the offset wraps round, and the last row, which stays empty, serves.
      const id offset = input->source - sources.first;
      reached.unite(rows[offset < empty_row ? offset : empty_row]);
      direct[count] = *input;
      count += static_cast<std::size_t>(offset <= sources.last - sources.first);
    }
    Row& row = rows[node - sources.first];
    row = reached;
    judge(direct, direct + count, row);
  }

  /// Adds the sources of edges straight from the block. An edge whose source is there already is implied.
  [[gnu::always_inline]] constexpr void judge(const arc* input, const arc* end, Row& row) const {
    const id* const bit_of = job_.bit_of;
    edge_verdict* const verdicts = job_.verdicts;
    for (; input != end; ++input) {
      const auto [source, edge] = *input;
      if (bit_of[source] == none) continue;
      const bool implied = row.test_and_set(bit_of[source]);
      if (edge != none) verdicts[edge] = implied ? edge_verdict::implied : edge_verdict::stays;
    }
  }

  sweep_job job_;
  std::vector<Row> rows_;
  std::vector<arc> direct_;  ///< The inputs of one node that come straight from the block.
};

}  // namespace flowpass::detail
