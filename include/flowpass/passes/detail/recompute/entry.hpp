#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/core/launches.hpp>
#include <flowpass/passes/detail/recompute/question.hpp>
#include <flowpass/passes/detail/recompute/search.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<std::vector<found_runs>, id> find_runs(const basic_plan& source,
                                                             const recompute_question& question, search_cache& cache) {
  const auto model = model_builder(source, question.memory).build();
  if (!model) return model.error();
  return recompute_search(source, *model, question, cache).run();
}

/// `original` has for each node the one that it is a run of.
constexpr void keep_reads_before_writes(basic_rewriter& edit, const std::vector<id>& original, const flags& repeats,
                                        const adjacency& writers) {
  marks is_next;
  for (id node = 0; node < original.size(); ++node) {
    if (!repeats[original[node]] || writers[original[node]].empty()) continue;
    is_next.clear();
    for (const id edge : edit.outputs(node)) is_next.insert(edit.records().edges[edge].target);
    for (const id writer : writers[original[node]]) {
      if (is_next.insert(writer)) edit.add_control(node, writer, reason::write_after_read);
    }
  }
}

FLOWPASS_ENTRY std::vector<id> add_copies(basic_rewriter& edit, const basic_plan& source, const found_runs& runs) {
  const topology& graph = edit.records();
  std::vector<id> original = first_ids(edit.id_limit());
  std::vector<id> latest(edit.id_limit(), none);
  flags repeats;
  std::vector<id> order;
  for (const id node : runs.nodes) {
    if (source.records().nodes[node].added == reason::bracket) continue;
    if (latest[node] == none) {
      latest[node] = node;
    } else {
      latest[node] = edit.copy_node(node, node, reason::recomputed);
      original.push_back(node);
      repeats.set(node);
    }
    order.push_back(latest[node]);
    if (edit.edit_count() == 0) continue;
    for (const id edge : edit.inputs(latest[node])) {
      const id read = graph.edges[edge].source;
      if (graph.edges[edge].is_data() && latest[original[read]] != read)
        edit.redirect(edge, latest[original[read]], graph.ports(edge).output, reason::recomputed);
    }
  }
  keep_reads_before_writes(edit, original, repeats, runs.writers);
  return order;
}

FLOWPASS_ENTRY result<found_order, id> measure_order(const basic_plan& source, const memory_question& question,
                                                     const std::vector<id>& listed) {
  const auto model = model_builder(source, question).build();
  if (!model) return model.error();
  auto order = completed_order(source, listed);
  if (!order) return order.error();
  const auto units = units_of(source, steps(source, *order), model->clusters);
  if (!units) return units.error();
  const std::uint64_t peak = peak_in_units(source, *model, *units, *order);
  return found_order{std::move(*order), peak};
}

}  // namespace flowpass::detail
