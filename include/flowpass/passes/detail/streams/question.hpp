#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <flowpass/core/detail/launches/numbered_run.hpp>
#include <flowpass/core/detail/wide_ticks.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// True if a number that is not negative is in the range of `Ticks`. Both are integers, or neither is.
template <number Ticks, number Given>
constexpr bool holds_ticks(Given ticks) {
  using common = std::common_type_t<Ticks, Given>;
  return static_cast<common>(ticks) <= static_cast<common>(std::numeric_limits<Ticks>::max());
}

template <number Ticks>
struct stream_question {
  std::vector<Ticks> cost = {};  ///< For each node.
  sites where;
  id id_limit = 0;                        ///< The size of the tables that are found.
  std::optional<std::size_t> count = {};  ///< The most streams on each device...
  id most_streams = 0;                    ///< ...and the most that this may allow on all.
  bool has_added_nodes =
      false;  ///< False if the user lacks the triggers that dependencies added, so they get no stream.
  search_effort effort = {};
  std::vector<double> share = {};  ///< For each node. Empty if none has any.
  bool launches_all = false;       ///< Even what could be there before the run gets a stream.
};

template <number Ticks>
struct found_streams {
  numbered_run run;
  id count = 0;
  Ticks makespan = {};
  Ticks lower_bound = {};
};

FLOWPASS_ENTRY result<found_streams<std::int64_t>, id> find_streams(const basic_plan& source,
                                                                    const stream_question<std::int64_t>& question);
FLOWPASS_ENTRY result<found_streams<double>, id> find_streams(const basic_plan& source,
                                                              const stream_question<double>& question);

}  // namespace flowpass::detail
