#pragma once

#include <cstdint>
#include <utility>

#include <flowpass/passes/detail/streams/gainful.hpp>
#include <flowpass/passes/detail/streams/outcome.hpp>
#include <flowpass/passes/detail/streams/question.hpp>

namespace flowpass::detail {

template <number Ticks>
constexpr result<found_streams<Ticks>, id> plan_streams(const basic_plan& source,
                                                        const stream_question<Ticks>& question) {
  const auto posed = pose_streams(source, question, steps(source).node);
  if (!posed) return posed.error();
  const double share = question.share.empty() ? 1 : 0.5;
  lanes made = best_lanes(posed->job, posed->each, {}, within(question.effort, 0, share));
  made = only_gainful(posed->job, std::move(made), within(question.effort, share, 1 - share));
  return outcome_of(source, question, *posed, std::move(made));
}

FLOWPASS_ENTRY result<found_streams<std::int64_t>, id> find_streams(const basic_plan& source,
                                                                    const stream_question<std::int64_t>& question) {
  return plan_streams(source, question);
}

FLOWPASS_ENTRY result<found_streams<double>, id> find_streams(const basic_plan& source,
                                                              const stream_question<double>& question) {
  return plan_streams(source, question);
}

}  // namespace flowpass::detail
