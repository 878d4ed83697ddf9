#pragma once

// What goes into the search for stages, and what comes out, with no type of the user's in it.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <flowpass/analysis/detail/simulate/work_question.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/core/ties.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// The time that some bytes take to cross a cut. It is negative if the user's answer is not a valid time.
using crossing_callback = callback<double, std::uint64_t>;

struct stages_question {
  std::size_t count;
  std::vector<double> costs;  ///< Of one run of each node.
  std::vector<double> held;   ///< For each node.
  std::vector<double> edge_bytes;
  const runs_callback* fill_in_runs;
  const crossing_callback* crossing_time;  ///< Null if transfers are free.
  double tolerance;
  double memory_limit;
  const sites* clusters;
  flags backward;
  edge_fact inseparable;
  search_effort effort;
};

/// A `staging`, by node id.
struct found_stages {
  std::vector<std::size_t> stage_of = {};
  std::vector<double> loads = {};
  std::vector<std::uint64_t> memory = {};
  std::vector<double> bytes = {};
  double bound = 0;
  std::vector<node_tie<id>> ties = {};
};

FLOWPASS_ENTRY result<found_stages, id> find_stages(const basic_plan& source, const stages_question& question);

}  // namespace flowpass::detail
