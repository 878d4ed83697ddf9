#pragma once

#include <optional>
#include <utility>

#include <flowpass/passes/detail/allocate/answer.hpp>
#include <flowpass/passes/detail/allocate/outcome.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<found_allocation, id> find_allocation(const basic_plan& source, const memory_question& question,
                                                            std::optional<numbered_run> run) {
  const auto model = model_builder(source, question).build();
  if (!model) return model.error();
  if (run) return allocation_for(source, question, *model, std::move(*run));
  auto listed = clustered_program_order(source, model->clusters);
  if (!listed) return listed.error();
  return allocation_for(source, question, *model, {std::move(*listed)});
}

}  // namespace flowpass::detail
