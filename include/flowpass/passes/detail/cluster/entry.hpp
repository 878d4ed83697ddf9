#pragma once

#include <utility>
#include <vector>

#include <flowpass/passes/detail/cluster/declarations.hpp>
#include <flowpass/passes/detail/cluster/fusion.hpp>
#include <flowpass/passes/detail/cluster/growth.hpp>
#include <flowpass/passes/detail/cluster_kinds.hpp>

namespace flowpass::detail {

/// A cluster cannot pause in its middle. So each edge with a positive delay also leads through a node of its own, after
/// all the others, which no cluster may hold.
constexpr void add_pauses(const topology& graph, adjacency& successors) {
  std::vector<id> delayed_edges;
  each_edge(graph, [&](id edge, const edge_record& ends) {
    if (graph.delay(edge) > 0 && !graph.is_back_edge(ends) && graph.body_of(ends.source) == none)
      delayed_edges.push_back(edge);
  });
  successors = group(successors.size() + count_of(delayed_edges), [&](auto emit) {
    for (id node = 0; node < successors.size(); ++node) {
      for (const id next : successors[node]) emit(node, next);
    }
    for (id pause = successors.size(); const id edge : delayed_edges) {
      emit(graph.edges[edge].source, pause);
      emit(pause++, graph.outermost(graph.edges[edge].target));
    }
  });
}

FLOWPASS_ENTRY result<std::vector<id>, id> find_clusters(const basic_plan& source, const cluster_question& question) {
  const topology& graph = source.records();
  const frame_table frames = frames_of(source);
  // A cluster that fed a loop and read its result would wait for itself.
  adjacency successors = precedence_with_whole_loops(graph, frames);
  if (graph.has_bodies()) successors = among_siblings(graph, successors);
  if (const auto found = cycle_among(graph.node_count(), successors, kahn_order(successors))) return *found;
  std::vector<id> kinds = cluster_kinds(source, frames, question.fusible, question.where);
  if (graph.has_delays()) add_pauses(graph, successors);
  kinds.resize(successors.size(), none);
  if (question.judge != nullptr) {
    return cluster_fuser(successors, std::move(kinds), question).run();
  }
  return cluster_grower(successors, std::move(kinds), question.max_size).run(question.min_size);
}

}  // namespace flowpass::detail
