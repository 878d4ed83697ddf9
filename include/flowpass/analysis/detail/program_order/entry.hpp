#pragma once

#include <vector>

#include <flowpass/analysis/detail/program_order/question.hpp>
#include <flowpass/analysis/detail/units.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<std::vector<id>, id> find_program_order(const basic_plan& source, const sites& where) {
  const auto clusters = clusters_of(source, where);
  if (!clusters) return clusters.error();
  return clustered_program_order(source, *clusters);
}

}  // namespace flowpass::detail
