#pragma once

#include <utility>
#include <vector>

#include <flowpass/passes/detail/allocate/outcome.hpp>
#include <flowpass/passes/detail/order/bodies.hpp>
#include <flowpass/passes/detail/plan_memory/answer.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<found_memory_plan, id> find_memory_plan(const basic_plan& source,
                                                              const memory_question& question) {
  const auto model = model_builder(source, question).build();
  if (!model) return model.error();
  auto found = best_nested_order(source, *model, question.effort);
  if (!found) return found.error();
  auto room = allocation_for(source, question, *model, {found->nodes});
  if (found->peak < found->listed_peak && (!room || room->size > found->listed_peak)) {
    std::vector<id> listed = clustered_program_order(source, model->clusters).value();
    auto other = allocation_for(source, question, *model, {listed});
    if (other && (!room || other->size < room->size)) return found_memory_plan{std::move(listed), std::move(*other)};
  }
  if (!room) return room.error();
  return found_memory_plan{std::move(found->nodes), std::move(*room)};
}

}  // namespace flowpass::detail
