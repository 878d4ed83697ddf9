#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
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
  run_units units = {};                        ///< None unless there are clusters.
  numbered_run followed = {};                  ///< Empty unless the run follows a plan.
  id_map<tuple_key, id> owners_outputs{none};  ///< The value for an owner and an output.
  flags has_carrier = {};                      ///< For each value.

  constexpr explicit workload(const basic_plan& whole) : run_counts(whole) {}

  /// The values are numbered as `bytes` is.
  constexpr value operator[](id number) const {
    return number < carried.size() ? carried[number] : memory.results[number - carried.size()].made;
  }
  [[nodiscard]] constexpr id on(id edge) const { return carried.on(edge); }

  /// The edges whose storage a value shares.
  [[nodiscard]] constexpr std::span<const id> shared_edges(id number) const {
    return state.shared_edges(*source, (*this)[number]);
  }

  /// True if a node waits for its device even where it takes no time.
  [[nodiscard]] constexpr bool computes(id node) const {
    const bool does_work = graph->role_of(node) == role::ordinary || graph->role_of(node) == role::opaque;
    return does_work && !is_bracket(*graph, node) && runs_of(node) > 0;
  }

  /// The value that is an output of an owner. `none` if nothing reads it, carries it or gives it a size.
  [[nodiscard]] constexpr id output_of(id owner, int output) const {
    return output < 0 ? none : owners_outputs.get({owner, static_cast<id>(output)});
  }

  /// True for an output of a `repeat` that has a carrier.
  [[nodiscard]] constexpr bool is_carried(value made) const { return has_carrier[output_of(made.maker, made.output)]; }
};

/// The node whose device `node` runs on. As in `partition`, a pure view of state follows that state, unless it is
/// in a body.
constexpr id host_of(const workload& work, id node) {
  const bool follows = work.state[node] && work.graph->nodes[node].pure && work.graph->body_of(node) == none;
  return follows ? work.state.origin_of(node) : node;
}

constexpr void keep_views_with_storage(const workload& work, std::vector<id>& device) {
  for (id node = 0; node < device.size(); ++node) device[node] = device[host_of(work, node)];
}

}  // namespace flowpass::detail
