#pragma once

// Reduction by a table, with a row of bits for each node that holds all that it reaches. Going backward through a
// topological order, the union of a node's successors' rows is what it reaches in two steps or more, and an edge to any
// of that is implied. The table is quadratic, so it serves small graphs and dense ones.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <flowpass/core/detail/walk/bit_row.hpp>
#include <flowpass/core/lists.hpp>
#include <flowpass/detail/scratch_array.hpp>

namespace flowpass::detail {

/// True if the table takes about a megabyte at most, or no more memory than the graph does.
constexpr bool suits_bit_table(std::size_t nodes, std::size_t edges) {
  constexpr std::size_t few_nodes = 3072;
  constexpr std::size_t bits_for_each_edge = 96;
  return nodes <= few_nodes || nodes * nodes <= bits_for_each_edge * edges;
}

/// In a small graph a row stays in a register, so each node has a second one with only its own bit. To set bits one by
/// one would make each edge wait for the one before.
template <class Lane, successor_lists Lists, class Sink>
[[gnu::always_inline]] constexpr Sink judge_small(const Lists& successors, const id* order, Sink sink) {
  using Row = bit_row<Lane, small_graph>;
  struct rows {
    Row reached;
    Row itself;
  };
  rows table[small_graph];        // NOLINT(*-avoid-c-arrays)
  id latest_source[small_graph];  // NOLINT(*-avoid-c-arrays)
  for (id node = 0, nodes = successors.size(); node < nodes; ++node) {
    table[node].itself.assign({});
    *word_with(&table[node].itself, node) = std::uint64_t{1} << (node % word_bits);
    latest_source[node] = none;
  }
  for (id at = successors.size(); at-- > 0;) {
    const id node = order[at];
    auto&& list = successors[node];
    Row beyond{};
    Row all{};
    for (const auto next : list) {
      beyond.unite(table[static_cast<id>(next)].reached);
      all.unite(table[static_cast<id>(next)].itself);
    }
    all.unite(beyond);
    table[node].reached.assign(all);
    Row kept;
    kept.assign(beyond);
    sink.start(node);
    for (const auto item : list) {
      const auto next = static_cast<id>(item);
      const auto is_parallel = static_cast<unsigned>(latest_source[next] == node);
      latest_source[next] = node;
      sink.judge(node, next, (is_parallel | static_cast<unsigned>(has_bit(&kept, next))) != 0);
    }
  }
  return sink;
}

/// A table in which each node has `strips` consecutive rows.
template <class Row>
struct wide_table {
  Row* rows;
  std::size_t strips;

  [[nodiscard, gnu::always_inline]] constexpr Row* of(auto node) const {
    return rows + (static_cast<id>(node) * strips);
  }

  [[gnu::always_inline]] constexpr void unite_all(id node, auto& list) const {
    for (std::size_t strip = 0; strip < strips; ++strip) {
      Row reached{};
      for (const auto next : list) reached.unite(of(next)[strip]);
      of(node)[strip].assign(reached);
    }
  }

  /// Most nodes of a long list are reached by an earlier one, and their rows add nothing. This starts with the last, in
  /// case the list is sorted with the nearest there.
  [[gnu::always_inline]] constexpr void unite_unreached(id node, auto& list) const {
    Row* const own = of(node);
    const Row* const last = of(*std::ranges::next(std::ranges::begin(list), std::ranges::distance(list) - 1));
    for (std::size_t strip = 0; strip < strips; ++strip) own[strip].assign(last[strip]);
    for (const auto next : list) {
      if (has_bit(own, static_cast<id>(next))) [[likely]]
        continue;
      for (std::size_t strip = 0; strip < strips; ++strip) own[strip].unite(of(next)[strip]);
    }
  }
};

template <class Lane, successor_lists Lists, class Sink>
[[gnu::always_inline]] constexpr Sink judge_by_rows(const Lists& successors, const id* order, Sink sink) {
  using Row = bit_row<Lane, cache_line_bits>;
  constexpr std::ptrdiff_t long_list = 32;
  const id nodes = successors.size();
  if (nodes <= small_graph) return judge_small<Lane>(successors, order, sink);
  const std::size_t strips = (nodes + Row::width - 1) / Row::width;
  scratch_array<Row> rows(nodes * strips);
  const wide_table<Row> table{rows.data(), strips};
  for (id at = nodes; at-- > 0;) {
    const id node = order[at];
    auto&& list = successors[node];
    Row* const own = table.of(node);
    sink.start(node);
    // An edge's own bit makes a later parallel edge implied.
    if (std::ranges::distance(list) > long_list) {
      table.unite_unreached(node, list);
      for (const auto item : list) {
        const auto next = static_cast<id>(item);
        sink.judge(node, next, has_bit(own, next) || test_and_set(own, next));
      }
    } else {
      table.unite_all(node, list);
      for (const auto next : list) sink.judge(node, static_cast<id>(next), test_and_set(own, static_cast<id>(next)));
    }
  }
  return sink;
}

#if defined(FLOWPASS_HAS_WIDE_LANES)
template <successor_lists Lists, class Sink>
[[gnu::target("avx2,bmi2")]] Sink judge_by_wide_rows(const Lists& successors, const id* order, Sink sink) {
  return judge_by_rows<wide_lane>(successors, order, sink);
}
#endif

/// Calls `sink.start(node)` for each node, and then `sink.judge(node, successor, is_implied)` for each of its edges in
/// turn. Returns the sink.
template <successor_lists Lists, class Sink>
constexpr Sink judge_by_table(const Lists& successors, const id* order, Sink sink) {
#if defined(FLOWPASS_HAS_WIDE_LANES)
  if (has_wide_lanes()) return judge_by_wide_rows(successors, order, sink);
#endif
  if (std::is_constant_evaluated()) return judge_by_rows<std::uint64_t>(successors, order, sink);
  return judge_by_rows<narrow_lane>(successors, order, sink);
}

}  // namespace flowpass::detail
