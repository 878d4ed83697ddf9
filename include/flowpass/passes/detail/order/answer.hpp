#pragma once

#include <cstdint>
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

FLOWPASS_ENTRY result<found_order, id> find_order(const basic_plan& source, const memory_question& question);

}  // namespace flowpass::detail
