#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/work_question.hpp>
#include <flowpass/analysis/detail/simulate/workload.hpp>

namespace flowpass::detail {

/// An output that is carried takes room even if nothing reads it.
constexpr void number_outputs_of_owners(workload& work) {
  const topology& graph = *work.graph;
  for (id number = 0; number < work.bytes.size(); ++number) {
    const value made = work[number];
    if (graph.is_owner(made.maker)) work.owners_outputs[{made.maker, static_cast<id>(made.output)}] = number;
  }
  for (const id node : work.source->order()) {
    const int output = graph.carried_by(node);
    if (output < 0) continue;
    id& number = work.owners_outputs[{graph.owner_of(node), static_cast<id>(output)}];
    if (number == none) {
      number = count_of(work.bytes);
      work.memory.results.push_back({{graph.owner_of(node), output}, 0});
      work.bytes.push_back(0);
    }
    work.has_carrier.set(number);
  }
}

/// Calls `visit(output, value)` for each value that flows into an output of an owner, the inner owners first.
constexpr void each_flow_into_output(const workload& work, const auto& visit) {
  const topology& graph = *work.graph;
  for (const id node : work.source->order()) {
    for (const id edge : work.source->inputs(node)) {
      const edge_record& ends = graph.edges[edge];
      if (!ends.is_data()) continue;
      const edge_ports ports = graph.ports(edge);
      const int fed = work.is_carried({node, ports.slot()}) ? ports.slot() : ports.yields();
      const id carried = work.output_of(graph.owner_of(ends.source), graph.carried_by(ends.source));
      for (const id output : {work.output_of(node, fed), carried}) {
        if (output != none) visit(output, work.on(edge));
      }
    }
  }
}

/// An output is as large as all that flows into it, and gives its size to those of them that have none.
constexpr void size_outputs_of_owners(workload& work) {
  number_outputs_of_owners(work);
  std::vector<std::pair<id, id>> flows;
  each_flow_into_output(work, [&](id output, id source) {
    work.bytes[output] = std::max(work.bytes[output], work.bytes[source]);
    flows.emplace_back(output, source);
  });
  for (std::size_t at = flows.size(); at-- > 0;) {
    const auto [output, source] = flows[at];
    if (work.bytes[source] == 0) work.bytes[source] = work.bytes[output];
  }
  size_storage_by_views(*work.source, work.state, work, work.bytes);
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
