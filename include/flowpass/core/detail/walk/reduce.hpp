#pragma once

// The implied edges of any lists: by a table of bits where that suits, and otherwise by sweeps.

#include <vector>

#include <flowpass/core/detail/orders.hpp>
#include <flowpass/core/detail/walk/bit_table.hpp>
#include <flowpass/core/detail/walk/ranked_dag.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// `judge_edges` by the usual method.
FLOWPASS_ENTRY void judge_ranked_dag(ranked_dag& dag, edge_verdict* verdicts);

/// Numbers the nodes as `sorted` has them, but with the roots that it starts with each just before its first successor.
/// Their edges would otherwise be long, and draw the sweeps back to the start.
template <successor_lists Lists>
constexpr void rank_with_late_roots(const Lists& successors, const id* sorted, id* rank) {
  const id nodes = successors.size();
  for (id at = 0; at < nodes; ++at) rank[sorted[at]] = at;
  scratch_array<id> place(nodes);
  scratch_array<id> next_rank(std::size_t{nodes} + 2, 0);
  for (id at = 0, roots = nodes; at < nodes; ++at) {
    id wanted_at = at < roots ? nodes : at;
    if (at < roots) {
      for (const auto next : successors[sorted[at]])
        wanted_at = rank[static_cast<id>(next)] < wanted_at ? rank[static_cast<id>(next)] : wanted_at;
      roots = wanted_at < roots ? wanted_at : roots;
    }
    place[at] = wanted_at;
    ++next_rank[wanted_at + 1];
  }
  for (id at = 0; at < nodes; ++at) next_rank[at + 1] += next_rank[at];
  for (id at = 0; at < nodes; ++at) rank[sorted[at]] = next_rank[place[at]]++;
}

/// Tells a sink, as `judge_by_table` does. `judge(dag, verdicts)` is like `judge_ranked_dag`.
template <successor_lists Lists, class Sink, std::invocable<ranked_dag&, edge_verdict*> Judge>
constexpr Sink judge_by_sweeps(const Lists& successors, const id* sorted, id edges, Sink sink, const Judge& judge) {
  const id nodes = successors.size();
  scratch_array<id> rank(nodes);
  scratch_array<id> order(nodes);
  scratch_array<id> first_edge(nodes);
  rank_with_late_roots(successors, sorted, rank.data());
  for (id node = 0, edge = 0; node < nodes; ++node) {
    order[rank[node]] = node;
    first_edge[node] = edge;
    edge += static_cast<id>(std::ranges::distance(successors[node]));
  }
  // NOLINTNEXTLINE(misc-const-correctness): `judge` uses it up.
  ranked_dag dag(successors, edges, order.data(), rank.data(), first_edge.data());
  scratch_array<edge_verdict> verdicts(edges, edge_verdict::stays);
  judge(dag, verdicts.data());

  const edge_verdict* verdict = verdicts.data();
  for (id node = 0; node < nodes; ++node) {
    sink.start(node);
    for (const auto next : successors[node])
      sink.judge(node, static_cast<id>(next), *verdict++ == edge_verdict::implied);
  }
  return sink;
}

/// Tells a sink the verdict on each edge of lists without a cycle, and returns it. `order` is topological.
template <successor_lists Lists, class Sink>
constexpr Sink judge_lists(const Lists& successors, const id* order, id edges, Sink sink) {
  if (suits_bit_table(successors.size(), edges)) return judge_by_table(successors, order, sink);
  return judge_by_sweeps(successors, order, edges, sink, judge_ranked_dag);
}

/// Writes a verdict for each item of flat lists.
struct verdict_sink {
  const id* first;
  edge_verdict* verdicts;
  edge_verdict* next = nullptr;

  constexpr void start(id node) { next = verdicts + first[node]; }
  constexpr void judge(id /*source*/, id /*target*/, bool is_implied) {
    *next++ = static_cast<edge_verdict>(is_implied);
  }
};

/// For each item of flat lists without a cycle, `implied` if a longer path joins its ends, or an earlier parallel edge.
template <std::same_as<adjacency> Lists>
constexpr std::vector<edge_verdict> verdicts_on(const Lists& successors, const id* order) {
  std::vector<edge_verdict> verdicts(successors.items.size(), edge_verdict::stays);
  judge_lists(successors, order, count_of(verdicts), verdict_sink{successors.first.data(), verdicts.data()});
  return verdicts;
}

}  // namespace flowpass::detail

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/walk/entry.hpp>
#endif
