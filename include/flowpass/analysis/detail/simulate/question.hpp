#pragma once

// What goes into the simulator, and what comes out, with no type of the user's in it.

#include <cstdint>
#include <vector>

#include <flowpass/analysis/detail/simulate/sharing_question.hpp>
#include <flowpass/analysis/detail/simulate/work_question.hpp>
#include <flowpass/analysis/simulate/schedule.hpp>
#include <flowpass/core/detail/memory_answers.hpp>
#include <flowpass/core/detail/wide_ticks.hpp>
#include <flowpass/core/launches.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

template <number Ticks>
struct simulation_question {
  std::vector<Ticks> costs;
  memory_answers memory;
  const runs_callback* fill_in_runs;
  transfer_clock<Ticks> clock;
  id devices;
  std::vector<id> device;  ///< For each node.
  std::vector<id> slots;   ///< For each device. Empty if the user did not say.
  const sites* clusters;
  flowpass::policy policy;
  std::vector<std::int64_t> urgency;  ///< The `order_key` of each node's priority. Empty if the policy chooses.
  numbered_run followed;              ///< Empty unless the run follows a plan.
  std::vector<double> share;          ///< For each node, or empty.
  limit_answers limits;
};

/// A `schedule` whose nodes and devices are numbers.
template <number Ticks>
struct numbered_schedule {
  std::vector<node_run<Ticks>> nodes = {};
  Ticks makespan = 0;
  std::vector<chain_step> chain = {};
  Ticks critical_path_time = 0;
  std::vector<id> critical_path = {};
  std::vector<device_use<id, Ticks>> devices = {};
  std::vector<channel_use<Ticks>> channels = {};
  std::vector<transfer_run<Ticks>> transfers = {};
};

template <number Ticks>
FLOWPASS_ENTRY result<numbered_schedule<Ticks>, id> find_schedule(const basic_plan& source,
                                                                  simulation_question<Ticks> question);

}  // namespace flowpass::detail
