#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <flowpass/detail/adjacency.hpp>

namespace flowpass::detail {

/// An edge as its target sees it.
struct arc {
  id source;
  id edge;  ///< The caller's number for a removable edge, or `none` for one that must stay.
};

/// A DAG whose nodes are numbered in a topological order.
class ranked_dag {
 public:
  /// `edges(emit)` is called twice, and must call `emit(source, target, edge)` for the same edges both times, with
  /// `source < target` and with `edge` below `edge_limit` or `none`.
  template <class Edges>
  constexpr ranked_dag(id nodes, id edge_limit, const Edges& edges)
      : arcs_(group<arc>(2 * nodes, [&](auto emit) { edges(keyed(emit)); })), edge_limit_(edge_limit) {}

  [[nodiscard]] constexpr id size() const { return arcs_.size() / 2; }
  [[nodiscard]] constexpr id edge_limit() const { return edge_limit_; }

  /// Those that must stay come first, so that of parallel edges it is always the later ones that go.
  [[nodiscard]] constexpr std::span<const arc> inputs(id node) const { return between(2 * node, (2 * node) + 2); }
  [[nodiscard]] constexpr std::span<const arc> removable_inputs(id node) const { return arcs_[(2 * node) + 1]; }

  /// How many edges end before `node`, which may be `size()`.
  [[nodiscard]] constexpr id arcs_before(id node) const { return arcs_.first[std::size_t{2} * node]; }

 private:
  /// Each node has two lists: the inputs that must stay, then the removable ones.
  static constexpr auto keyed(auto emit) {
    return [emit](id source, id target, id edge) { emit((2 * target) + (edge == none ? 0U : 1U), arc{source, edge}); };
  }

  [[nodiscard]] constexpr std::span<const arc> between(id from, id to) const {
    const id* const first = arcs_.first.data();
    return {arcs_.items.data() + first[from], first[to] - first[from]};
  }

  lists_of<arc> arcs_;
  id edge_limit_;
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
