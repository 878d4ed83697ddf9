#pragma once

#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/detail/clusters.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/detail/contract/contractor.hpp>
#include <flowpass/passes/detail/contract/question.hpp>

namespace flowpass::detail {

template <class Group>
FLOWPASS_ENTRY result<found_groups<Group>, id> find_groups(const basic_plan& source, const sites& where, grouping by) {
  const topology& graph = source.records();
  if (const auto found = find_body_apart(graph, where)) return *found;
  const steps listed(source);
  std::vector<id> group_of(source.id_limit(), none);
  for (const id node : listed.node) {
    const id named = by == grouping::by_cluster ? where.cluster(node) : where.device(node);
    group_of[node] = named == none ? source.id_limit() + graph.outermost(node) : named;
  }
  free_written_variables(source, group_of);
  if (const auto found = find_inner_delay(graph, group_of)) return *found;
  const id count = renumber(group_of, 2 * source.id_limit());
  adjacency members = group(count, [&](auto emit) {
    for (const id node : listed.node) emit(group_of[node], node);
  });
  contractor maker(source, group_of, members);
  auto groups = validate(make_graph<Group>([&](describer<Group>& out) { maker.describe(out); }));
  if (!groups) {
    problem why = groups.error();
    for (id& culprit : why.nodes) culprit = graph.outermost(members[culprit][0]);
    return why;
  }
  return found_groups<Group>{std::move(*groups), std::move(group_of), std::move(members),
                             std::move(maker.edge_origins)};
}

#if defined(FLOWPASS_COMPILED)
template result<found_groups<id>, id> find_groups<id>(const basic_plan&, const sites&, grouping);
#endif

}  // namespace flowpass::detail
