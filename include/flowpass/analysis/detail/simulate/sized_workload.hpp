#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/work_question.hpp>
#include <flowpass/analysis/detail/simulate/workload.hpp>

namespace flowpass::detail {

/// An owner's output is as large as all that is yielded as it, or that carries it. One that is carried takes room even
/// if nothing reads it.
constexpr void size_outputs_of_owners(workload& work) {
  const topology& graph = *work.graph;
  id_map<tuple_key, id> number_of(none);
  for (id number = 0; number < work.bytes.size(); ++number) {
    const value made = work[number];
    if (graph.is_owner(made.maker)) number_of[{made.maker, static_cast<id>(made.output)}] = number;
  }
  for (const id node : work.source->order()) {
    const int output = graph.carried_by(node);
    if (output < 0) continue;
    const tuple_key key{graph.owner_of(node), static_cast<id>(output)};
    work.carriers[key] = node;
    if (number_of.get(key) != none) continue;
    number_of[key] = count_of(work.bytes);
    work.memory.results.push_back({{graph.owner_of(node), output}, 0});
    work.bytes.push_back(0);
  }
  const auto hold = [&](id owner, int output, id edge) {
    const id number = output < 0 ? none : number_of.get({owner, static_cast<id>(output)});
    if (number != none) work.bytes[number] = std::max(work.bytes[number], work.bytes[work.on(edge)]);
  };
  for (const id node : work.source->order()) {
    for (const id edge : work.source->outputs(node)) {
      if (!graph.edges[edge].is_data()) continue;
      hold(graph.owner_of(node), graph.carried_by(node), edge);
      hold(graph.owner_of(node), graph.ports(edge).yields(), edge);
    }
  }
}

/// The workload that the user's answers describe.
constexpr result<workload, id> sized_workload(const basic_plan& source, memory_answers memory,
                                              const runs_callback& fill_in_runs) {
  workload work(source);
  work.bytes = bytes_by_value(work.carried, memory.edge_bytes);
  work.memory = std::move(memory);
  for (const sized_value& unread : work.memory.results) work.bytes.push_back(unread.bytes);
  size_storage_by_views(source, work.state, work, work.bytes);
  if (source.records().has_bodies()) size_outputs_of_owners(work);
  if (const auto found = fill_in_runs(work)) return *found;
  return work;
}

}  // namespace flowpass::detail
