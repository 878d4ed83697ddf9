#pragma once

#include <vector>

#include <flowpass/passes/detail/allocate/answer.hpp>

namespace flowpass::detail {

struct found_memory_plan {
  std::vector<id> order;
  found_allocation arena;
};

FLOWPASS_ENTRY result<found_memory_plan, id> find_memory_plan(const basic_plan& source,
                                                              const memory_question& question);

}  // namespace flowpass::detail
