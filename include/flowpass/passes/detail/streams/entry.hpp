#pragma once

#include <cstdint>

#include <flowpass/passes/detail/streams/outcome.hpp>
#include <flowpass/passes/detail/streams/question.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<found_streams<std::int64_t>, id> find_streams(const basic_plan& source,
                                                                    const stream_question<std::int64_t>& question) {
  return plan_streams(source, question);
}

FLOWPASS_ENTRY result<found_streams<double>, id> find_streams(const basic_plan& source,
                                                              const stream_question<double>& question) {
  return plan_streams(source, question);
}

}  // namespace flowpass::detail
