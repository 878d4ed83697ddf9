#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <flowpass/detail/adjacency.hpp>

namespace flowpass::detail {

/// An edge of a DAG whose nodes are numbered in a topological order.
struct ranked_edge {
  id source = 0;
  id target = 0;
  id number = none;  ///< What the caller calls a removable edge, or `none` for one that must stay.
};

/// Builds the edge in place: copying a record that was just written field by field stalls the processor.
constexpr void append(std::vector<ranked_edge>& edges, id source, id target, id number) {
  ranked_edge& edge = edges.emplace_back();
  edge.source = source;
  edge.target = target;
  edge.number = number;
}

/// An edge as its target sees it.
struct arc {
  id source;
  id edge;  ///< The place of a removable edge in the list of edges, or `none` for one that must stay.
};

/// The inputs of each node of such a DAG.
class ranked_dag {
 public:
  constexpr ranked_dag(id nodes, const std::vector<ranked_edge>& edges)
      : arcs_(group<arc>(2 * nodes, [&](auto emit) {
          for (id place = 0; const ranked_edge& edge : edges) {
            const bool removable = edge.number != none;
            emit((2 * edge.target) + (removable ? 1U : 0U), arc{edge.source, removable ? place : none});
            ++place;
          }
        })) {}

  [[nodiscard]] constexpr id size() const { return arcs_.size() / 2; }
  [[nodiscard]] constexpr id edge_count() const { return count_of(arcs_.items); }

  /// Those that must stay come first, so that of parallel edges it is always the later ones that go.
  [[nodiscard]] constexpr std::span<const arc> inputs(id node) const { return between(2 * node, (2 * node) + 2); }
  [[nodiscard]] constexpr std::span<const arc> removable_inputs(id node) const { return arcs_[(2 * node) + 1]; }

  /// How many edges end before `node`, which may be `size()`.
  [[nodiscard]] constexpr id arcs_before(id node) const { return arcs_.first[std::size_t{2} * node]; }

 private:
  [[nodiscard]] constexpr std::span<const arc> between(id from, id to) const {
    const id* const first = arcs_.first.data();
    return {arcs_.items.data() + first[from], first[to] - first[from]};
  }

  lists_of<arc> arcs_;  ///< Two lists for each node: the inputs that must stay, then the removable ones.
};

enum class edge_verdict : std::uint8_t { stays, implied };

/// For each node, the last target of an edge out of it that has no verdict yet, or 0 if there is no such edge.
using horizons = std::vector<id>;

/// The horizons while no removable edge has a verdict.
constexpr horizons horizons_of(const ranked_dag& dag) {
  horizons horizon(dag.size(), 0);
  id* const last = horizon.data();
  for (id node = 0, nodes = dag.size(); node < nodes; ++node) {
    for (const arc& input : dag.removable_inputs(node)) last[input.source] = node;
  }
  return horizon;
}

}  // namespace flowpass::detail
