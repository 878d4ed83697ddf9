#pragma once

// What goes into the search for a placement, and what comes out, with no type of the user's in it.

#include <cstdint>
#include <vector>

#include <flowpass/analysis/detail/simulate/sharing_question.hpp>
#include <flowpass/analysis/detail/simulate/work_question.hpp>
#include <flowpass/core/detail/wide_ticks.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// Answers about a node and a device.
template <class Answer>
using placed_callback = callback<Answer, id, id>;

template <number Ticks>
struct place_question {
  id choices;  ///< How many devices are on offer. Those that only pins name follow them.
  id devices;
  const placed_callback<Ticks>* cost;   ///< As `widened` gives it.
  bool costs_differ;                    ///< From one device to another.
  const placed_callback<bool>* not_on;  ///< Null if all can run anywhere.
  std::vector<std::uint64_t> edge_bytes;
  const runs_callback* fill_in_runs;
  transfer_clock<Ticks> clock;
  bool links_differ;
  std::vector<id> pins;   ///< A device or `none` for each node.
  std::vector<id> start;  ///< A device for each node, or empty.
  const sites* groups;
  std::vector<double> held;  ///< For each node.
  std::vector<double> room;  ///< For each device. Empty if there is no limit.
  bool by_heft;
  search_effort effort;
  limit_answers limits;
};

/// A placement and its times, by node id.
template <number Ticks>
struct timed_placement {
  std::vector<id> device = {};
  std::vector<Ticks> start = {};
  Ticks makespan = 0;
  Ticks lower_bound = 0;
};

template <number Ticks>
FLOWPASS_ENTRY result<timed_placement<Ticks>, id> find_placement(const basic_plan& source,
                                                                 const place_question<Ticks>& question);

}  // namespace flowpass::detail
