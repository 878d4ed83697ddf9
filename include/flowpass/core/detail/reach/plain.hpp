#pragma once

#include <flowpass/core/detail/reach/reducer.hpp>

namespace flowpass::detail {

/// As `reducer`, but a graph of nothing but ordinary nodes and control edges goes straight from its successor lists.
constexpr void reduce(basic_rewriter& edit, const reduction_method& method) {
  const precedence& flow = flow_of(edit);
  if (!flow.plain || edit.records().has_bodies() || !is_all_ordinary(edit.records())) {
    reducer(edit, method).run();
    return;
  }
  const id edges = count_of(flow.successors.items);
  scratch_array<edge_verdict> verdicts(edges);
  const verdict_sink sink{flow.successors.first.data(), verdicts.data()};
  if (method.may_use_table && suits_bit_table(flow.order.size(), edges)) {
    judge_by_table(flow.successors, flow.order.data(), sink);
  } else {
    judge_by_sweeps(flow.successors, flow.order.data(), edges, sink,
                    [&](ranked_dag& dag, edge_verdict* found) { judge_edges(dag, method, found); });
  }
  edit.remove_edges_if(by_verdicts(verdicts.data()), reason::implied);
}

}  // namespace flowpass::detail
