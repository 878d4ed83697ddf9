#pragma once

#include <optional>
#include <vector>

#include <flowpass/core/detail/launches/completion.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<std::vector<id>, id> completed_order(const basic_plan& source, const std::vector<id>& listed) {
  return with_added_nodes(source, listed);
}

FLOWPASS_ENTRY std::optional<problem> launch_bodies_whole(const topology& graph, numbered_run& run) {
  return make_bodies_whole(graph, run);
}

}  // namespace flowpass::detail
