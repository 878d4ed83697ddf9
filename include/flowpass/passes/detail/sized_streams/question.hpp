#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <flowpass/passes/detail/allocate/answer.hpp>
#include <flowpass/passes/detail/order/answer.hpp>
#include <flowpass/passes/detail/streams/question.hpp>

namespace flowpass::detail {

struct sized_question {
  const basic_plan* launched = nullptr;  ///< The same graph with brackets, which `memory` is about.
  memory_question memory;
  std::vector<id> reference = {};  ///< Its nodes in an order of low peak. If this is empty, `order` finds one.
  search_cache* cache = nullptr;
};

template <number Ticks>
struct found_sized_streams {
  found_streams<Ticks> streams;
  std::optional<found_allocation> arena = {};  ///< With a capacity.
};

FLOWPASS_ENTRY result<found_sized_streams<std::int64_t>, id> find_sized_streams(
    const basic_plan& source, const stream_question<std::int64_t>& question, const sized_question& sizes);
FLOWPASS_ENTRY result<found_sized_streams<double>, id> find_sized_streams(const basic_plan& source,
                                                                          const stream_question<double>& question,
                                                                          const sized_question& sizes);

}  // namespace flowpass::detail
