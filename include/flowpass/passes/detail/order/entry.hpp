#pragma once

#include <flowpass/passes/detail/order/answer.hpp>
#include <flowpass/passes/detail/order/bodies.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<found_order, id> find_order(const basic_plan& source, const memory_question& question) {
  const auto model = model_builder(source, question).build();
  if (!model) return model.error();
  return best_nested_order(source, *model, question.effort);
}

}  // namespace flowpass::detail
