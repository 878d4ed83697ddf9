#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/order/bodies.hpp>
#include <flowpass/passes/detail/sized_streams/question.hpp>
#include <flowpass/passes/detail/sized_streams/search.hpp>
#include <flowpass/passes/detail/streams/entry.hpp>

namespace flowpass::detail {

/// Plans from one order of the nodes.
template <number Ticks>
constexpr result<found_sized_streams<Ticks>, id> streams_from(const basic_plan& source,
                                                              const stream_question<Ticks>& question,
                                                              const sized_question& sizes, const memory_model& model,
                                                              std::vector<id> order, const search_effort& asked) {
  flags take_room;
  for (const store& made : model.stores) take_room.set(made.born);
  const auto posed = pose_streams(source, question, std::move(order), take_room);
  if (!posed) return posed.error();
  const sized_search search(source, *sizes.launched, *posed, model);
  if (!sizes.memory.capacity) {
    auto found = outcome_of(source, question, *posed, search.lean_lanes(asked));
    if (!found) return found.error();
    return found_sized_streams<Ticks>{std::move(*found)};
  }
  auto fitted = search.fit(*sizes.memory.capacity, asked);
  if (!fitted) return fitted.error();
  auto found = outcome_of(source, question, *posed, std::move(fitted->made));
  if (!found) return found.error();
  found_allocation arena = search.allocation_of(found->run, std::move(fitted->arenas));
  return found_sized_streams<Ticks>{std::move(*found), std::move(arena)};
}

/// A lower peak need not pack better, so where the order that it finds does not fit, program order may.
template <number Ticks>
constexpr result<found_sized_streams<Ticks>, id> plan_sized_streams(const basic_plan& source,
                                                                    const stream_question<Ticks>& question,
                                                                    const sized_question& sizes) {
  const basic_plan& launched = *sizes.launched;
  const auto model = model_builder(launched, sizes.memory).build();
  if (!model) return model.error();
  const bool takes_no_room = std::ranges::all_of(model->stores, [](const store& made) { return made.bytes == 0; });
  if (!sizes.memory.capacity && (!question.count || takes_no_room)) {
    auto found = find_streams(source, question);
    if (!found) return found.error();
    return found_sized_streams<Ticks>{std::move(*found)};
  }
  if (!sizes.reference.empty()) {
    auto given = completed_order(launched, sizes.reference);
    if (!given) return given.error();
    return streams_from(source, question, sizes, *model, std::move(*given), question.effort);
  }

  auto low = cached_order(launched, *model, within(question.effort, 0, 0.5), *sizes.cache);
  if (!low) return low.error();
  const search_effort rest = within(question.effort, 0.5, 0.5);
  auto found = streams_from(source, question, sizes, *model, std::move(low->nodes), rest);
  if (found || low->peak == low->listed_peak || std::cmp_less_equal(found.error().number, low->listed_peak))
    return found;
  auto other = streams_from(source, question, sizes, *model, steps(launched).node, {rest.effort});
  if (other || found.error().number > other.error().number) return other;
  return found;
}

FLOWPASS_ENTRY result<found_sized_streams<std::int64_t>, id> find_sized_streams(
    const basic_plan& source, const stream_question<std::int64_t>& question, const sized_question& sizes) {
  return plan_sized_streams(source, question, sizes);
}

FLOWPASS_ENTRY result<found_sized_streams<double>, id> find_sized_streams(const basic_plan& source,
                                                                          const stream_question<double>& question,
                                                                          const sized_question& sizes) {
  return plan_sized_streams(source, question, sizes);
}

}  // namespace flowpass::detail
