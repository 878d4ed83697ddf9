#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <flowpass/detail/entry.hpp>
#include <flowpass/passes/detail/memory/question.hpp>

namespace flowpass::detail {

struct found_order {
  std::vector<id> nodes;
  std::uint64_t peak = 0;
  std::uint64_t bound = 0;
  std::uint64_t listed_peak = 0;
};

/// What the searches find whatever the capacity. Calls that differ only in that may share one, and each search then
/// runs once.
struct search_cache {
  std::optional<found_order> low_order = {};
  std::vector<id> leanest_runs = {};  ///< The jobs of `recompute` with the lowest peak, or none yet...
  std::int64_t leanest_peak = 0;      ///< ...and that peak.
};

FLOWPASS_ENTRY result<found_order, id> find_order(const basic_plan& source, const memory_question& question);

}  // namespace flowpass::detail
