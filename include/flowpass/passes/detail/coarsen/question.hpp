#pragma once

// What goes into the search for tasks, and what comes out, with no type of the user's in it.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

struct coarsen_question {
  std::size_t workers;
  double overhead;
  std::vector<double> costs;         ///< For each node.
  std::vector<std::uint64_t> turns;  ///< For each body, how often it may run when its owner does.
  const sites* devices;
  search_effort effort;
};

/// A `coarsening`, by node id.
struct found_tasks {
  std::vector<id> leader;  ///< For each node, one member of its task, or `none` if it is alone.
  std::size_t count = 0;
  double makespan = 0;
  double plain_makespan = 0;
  double lower_bound = 0;
};

FLOWPASS_ENTRY result<found_tasks, id> find_tasks(const basic_plan& source, const coarsen_question& question);

}  // namespace flowpass::detail
