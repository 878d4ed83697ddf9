#pragma once

#include <optional>
#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/result.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// A launch order in numbers.
struct numbered_run {
  std::vector<id> order;
  std::vector<id> stream = {};  ///< For each node. Empty if each device runs its nodes one after another.
  adjacency waits = {};
  std::vector<id> listed = {};  ///< The order as it was given, which may lack the nodes that a plan added.
};

/// Fits in the nodes that a plan added, where `listed` lacks them. It must have each of the user's nodes once, after
/// all that it needs. Of a graph with bodies only the order within each counts.
FLOWPASS_ENTRY result<std::vector<id>, id> completed_order(const basic_plan& source, const std::vector<id>& listed);

/// Puts all that is inside an owner on its stream, and makes its waits, and those for it, those of the whole.
FLOWPASS_ENTRY std::optional<problem> launch_bodies_whole(const topology& graph, numbered_run& run);

}  // namespace flowpass::detail
