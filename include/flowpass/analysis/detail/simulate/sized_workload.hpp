#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/work_question.hpp>
#include <flowpass/analysis/detail/simulate/workload.hpp>

namespace flowpass::detail {

/// The workload that the user's answers describe.
constexpr result<workload, id> sized_workload(const basic_plan& source, memory_answers memory,
                                              const runs_callback& fill_in_runs) {
  workload work(source);
  work.bytes = bytes_by_value(work.carried, memory.edge_bytes);
  work.memory = std::move(memory);
  for (const sized_value& unread : work.memory.results) work.bytes.push_back(unread.bytes);
  size_storage_by_views(source, work.state, work, work.bytes);
  if (const auto found = fill_in_runs(work)) return *found;
  return work;
}

}  // namespace flowpass::detail
