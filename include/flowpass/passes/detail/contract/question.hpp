#pragma once

#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/core/lists.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// Which answer of the `sites` names a node's group.
enum class grouping : bool { by_device, by_cluster };

template <class Group>
struct found_groups {
  plan<Group> graph;
  std::vector<id> group;  ///< For each node.
  adjacency members;
  std::vector<id> edge_origins;  ///< For each edge between groups, one that it stands for, or `none`.
};

/// `Group` is always `id`. As a template, it costs nothing to a program that does not contract.
template <class Group>
FLOWPASS_ENTRY result<found_groups<Group>, id> find_groups(const basic_plan& source, const sites& where, grouping by);

}  // namespace flowpass::detail
