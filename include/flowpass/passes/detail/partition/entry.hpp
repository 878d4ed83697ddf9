#pragma once

#include <optional>
#include <utility>

#include <flowpass/passes/detail/partition/cut.hpp>
#include <flowpass/passes/detail/partition/declarations.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<cuts, id> cut_between_parts(basic_rewriter& edit, partition_question question) {
  layout where{std::move(question), edit};
  cutter cutting(where);
  if (const std::optional<problem> found = cutting.run()) return *found;
  cuts made{.crossings = std::move(cutting).crossings(), .clusters = {}};
  if (where.placed.has_clusters()) {
    for (id node = 0; node < where.graph.user_nodes; ++node) made.clusters.push_back(where.placed.cluster(node));
  }
  return made;
}

}  // namespace flowpass::detail
