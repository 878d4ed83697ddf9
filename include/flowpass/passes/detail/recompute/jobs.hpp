#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <flowpass/analysis/dag.hpp>

namespace flowpass::detail {

/// What the search runs as one: a node, a cluster, or an owner with its contents.
struct job {
  double cost = 0;      ///< Of running it again, with all the views of its outputs...
  double own_cost = 0;  ///< ...and without them.
  bool may_repeat = false;
  id device = 0;
  std::int64_t passing = 0;  ///< The bytes that it needs only while it runs.
  id overwritten = none;     ///< An input that it writes an output over, if it is the last to read that...
  std::int64_t saving = 0;   ///< ...and the bytes that this saves.
  /// The bytes that are surely alive together with all its inputs. The other sizes may err on the high side.
  std::optional<std::int64_t> certain = {};
};

/// Storage that outlasts the job which makes it.
struct job_value {
  id maker = none;  ///< `none` if it is there before the run.
  std::int64_t bytes = 0;
  id device = 0;
  bool stays = false;  ///< To the end of the run.
};

/// The search for recomputation, with all that does not matter taken out. The jobs are numbered in an order in which
/// they can run.
struct job_graph {
  std::vector<job> jobs = {};
  std::vector<job_value> values = {};
  id devices = 1;
  dag precedence = {};  ///< Between first runs. Each maker is directly before its readers.
  dag deadlines = {};   ///< Every run of a job comes before those that follow it here, which write what it reads.
  adjacency inputs = {};
  adjacency outputs = {};
  adjacency readers = {};  ///< For each value.

  [[nodiscard]] constexpr id size() const { return count_of(jobs); }

  /// Fills in `outputs` and `readers`.
  constexpr void index() {
    outputs = group(size(), [&](auto emit) {
      for (id value = 0; value < values.size(); ++value) {
        if (values[value].maker != none) emit(values[value].maker, value);
      }
    });
    readers = group(count_of(values), [&](auto emit) {
      for (id reader = 0; reader < size(); ++reader) {
        for (const id value : inputs[reader]) emit(value, reader);
      }
    });
  }

  /// What is alive on a job's device while it runs, however the others do.
  [[nodiscard]] constexpr std::int64_t own_load(id number) const {
    std::int64_t load = jobs[number].passing - jobs[number].saving;
    for (const std::span<const id> used : {inputs[number], outputs[number]}) {
      for (const id value : used) load += values[value].device == jobs[number].device ? values[value].bytes : 0;
    }
    return load;
  }

  /// No sequence of runs has a lower peak.
  [[nodiscard]] constexpr std::int64_t least_peak() const {
    std::int64_t most = 0;
    for (id number = 0; number < size(); ++number) most = std::max(most, own_load(number));
    std::vector<std::int64_t> at_end(devices, 0);
    for (const job_value& value : values) at_end[value.device] += value.stays ? value.bytes : 0;
    return std::max(most, std::ranges::max(at_end));
  }
};

}  // namespace flowpass::detail
