#pragma once

#include <cstdint>
#include <vector>

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/detail/entry.hpp>
#include <flowpass/passes/detail/order/answer.hpp>

namespace flowpass::detail {

struct recompute_question {
  memory_question memory;
  std::vector<double> cost = {};  ///< For each node.
  flags is_forbidden = {};        ///< The nodes that the user does not want copied.
};

struct found_runs {
  /// The nodes in running order. One that comes again is a copy, and each reads the latest run of each of its sources.
  std::vector<id> nodes = {};
  adjacency writers = {};  ///< For each node that comes again: those that all its runs must precede.
  double lower_bound = 0;
  std::uint64_t plain_peak = 0;  ///< The least that was found without copies.
};

/// The cheapest runs that fit the capacity. If it finds none, the last are those of lowest peak whatever the capacity,
/// and any before them came nearer. Either may still fit, since the search errs on the high side.
FLOWPASS_ENTRY result<std::vector<found_runs>, id> find_runs(const basic_plan& source,
                                                             const recompute_question& question, search_cache& cache);

/// Adds the copies, and returns the nodes in running order, without brackets.
FLOWPASS_ENTRY std::vector<id> add_copies(basic_rewriter& edit, const basic_plan& source, const found_runs& runs);

/// The same order with brackets, and its peak.
FLOWPASS_ENTRY result<found_order, id> measure_order(const basic_plan& source, const memory_question& question,
                                                     const std::vector<id>& listed);

}  // namespace flowpass::detail
