#pragma once

#include <cstddef>
#include <cstdint>

#include <flowpass/core/lists.hpp>
#include <flowpass/detail/scratch_array.hpp>

namespace flowpass::detail {

enum class edge_verdict : std::uint8_t { stays, implied };

/// Without a branch, which would be mispredicted as often as not.
[[gnu::always_inline]] constexpr void add_verdict(edge_verdict& verdict, bool is_implied) {
  verdict = static_cast<edge_verdict>(static_cast<unsigned>(verdict) | static_cast<unsigned>(is_implied));
}

/// An edge of a DAG whose nodes are numbered in a topological order.
struct ranked_edge {
  id source = 0;
  id target = 0;
  bool removable = true;
};

/// Such a DAG, as flat arrays of arcs. Those of a node lie from `first[node]` up to `first[node + 1]`. The ones that
/// must stay come first, so that of parallel edges it is always the later ones that go.
struct ranked_dag {
  id size;
  scratch_array<id> first;
  scratch_array<id> target;
  scratch_array<id> edge;  ///< For each arc: the number of a removable edge, or `none` for one that must stay.

  /// `edge_at(number)` gives each `ranked_edge`.
  template <class EdgeAt>
  constexpr ranked_dag(id nodes, id edges, const EdgeAt edge_at) : ranked_dag(nodes, edges) {
    scratch_array<id> next((2 * std::size_t{nodes}) + 1, 0);
    const auto list_of = [](const ranked_edge& one) { return (2 * one.source) + static_cast<id>(one.removable); };
    for (id number = 0; number < edges; ++number) ++next[list_of(edge_at(number)) + 1];
    for (id list = 0; list < 2 * nodes; ++list) next[list + 1] += next[list];
    for (id node = 0; node <= nodes; ++node) first[node] = next[std::size_t{2} * node];
    for (id number = 0; number < edges; ++number) {
      const ranked_edge one = edge_at(number);
      const id arc = next[list_of(one)]++;
      target[arc] = one.target;
      edge[arc] = one.removable ? number : none;
    }
  }

  /// From lists of removable edges. `rank` inverts `order`, and `first_edge` has the number of each node's first.
  template <successor_lists Lists>
  constexpr ranked_dag(const Lists& successors, id edges, const id* order, const id* rank, const id* first_edge)
      : ranked_dag(successors.size(), edges) {
    id* const targets = target.data();
    id* const numbers = edge.data();
    id arc = 0;
    for (id at = 0, nodes = size; at < nodes; ++at) {
      if (at + lookahead < nodes) prefetch_header(successors, order[at + lookahead]);
      if (at + lookahead < nodes) prefetch_items(successors, order[at + (lookahead / 2)]);
      first[at] = arc;
      for (id number = first_edge[order[at]]; const auto next : successors[order[at]]) {
        targets[arc] = rank[static_cast<id>(next)];
        numbers[arc++] = number++;
      }
    }
    first[size] = arc;
  }

  [[nodiscard]] constexpr id arc_count() const { return first[size]; }

  /// Drops each arc for which `goes(source, target, edge)` holds.
  [[gnu::always_inline]] constexpr void drop_if(const auto& goes) {
    id* const targets = target.data();
    id* const numbers = edge.data();
    id kept = 0;
    for (id node = 0, arc = 0, nodes = size; node < nodes; first[++node] = kept) {
      for (const id end = first[node + 1]; arc < end; ++arc) {
        const id next = targets[kept] = targets[arc];
        const id number = numbers[kept] = numbers[arc];
        kept += static_cast<id>(!goes(node, next, number));
      }
    }
  }

 private:
  constexpr ranked_dag(id nodes, id edges) : size(nodes), first(std::size_t{nodes} + 1), target(edges), edge(edges) {}
};

}  // namespace flowpass::detail
