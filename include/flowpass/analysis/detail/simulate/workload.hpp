#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include <flowpass/analysis/detail/run_counts.hpp>
#include <flowpass/analysis/detail/units.hpp>
#include <flowpass/analysis/values.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/detail/memory_answers.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/core/time.hpp>

namespace flowpass::detail {

/// What there is to do in a graph, wherever it is placed: what is live, how often it runs, and what it yields.
struct workload : run_counts {
  variables state{*source};
  flowpass::values carried{*source, state};
  std::vector<std::uint64_t> bytes = {};  ///< Of each carried value, and then of each of the results in `memory`.
  memory_answers memory = {};
  run_units units = {};        ///< None unless there are clusters.
  numbered_run followed = {};  ///< Empty unless the run follows a plan.

  constexpr explicit workload(const basic_plan& whole) : run_counts(whole) {}

  /// The values are numbered as `bytes` is.
  constexpr value operator[](id number) const {
    return number < carried.size() ? carried[number] : memory.results[number - carried.size()].made;
  }
  [[nodiscard]] constexpr id on(id edge) const { return carried.on(edge); }
};

/// The node whose device `node` runs on. As in `partition`, a pure view of state follows that state.
constexpr id host_of(const workload& work, id node) {
  return work.state[node] && work.graph->nodes[node].pure ? work.state.origin_of(node) : node;
}

constexpr void keep_views_with_storage(const workload& work, std::vector<id>& device) {
  for (id node = 0; node < device.size(); ++node) device[node] = device[host_of(work, node)];
}

}  // namespace flowpass::detail
