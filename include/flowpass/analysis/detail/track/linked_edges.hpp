#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <flowpass/core/detail/walk/two_way_search.hpp>

namespace flowpass::detail {

/// Edges that come and go, each in a list of its source and one of its target. The newest is first in both. A removed
/// edge keeps its number, and is unlinked when it is next met.
template <class Ticks>
class linked_edges {
 public:
  struct edge {
    std::array<id, 2> end;  ///< Where it leads: `along` it the target, and `against` it the source.
    std::array<id, 2> next;
    Ticks delay;

    [[nodiscard]] constexpr bool is_removed() const { return end[along] == none; }
  };

  constexpr explicit linked_edges(id nodes) : first_(nodes, {none, none}) {}

  [[nodiscard]] constexpr const std::vector<edge>& all() const { return edges_; }
  constexpr edge& operator[](id number) { return edges_[number]; }

  constexpr void reserve(std::size_t edges) { edges_.reserve(edges); }
  constexpr void add_node() { first_.push_back({none, none}); }

  [[gnu::always_inline]] constexpr const edge& add(id source, id target, Ticks delay) {
    edge& made = edges_.emplace_back();
    made.end = {target, source};
    made.next = {first_[source][along], first_[target][against]};
    made.delay = delay;
    first_[source][along] = first_[target][against] = count_of(edges_) - 1;
    return made;
  }

  constexpr void remove(id number) { edges_[number].end[along] = none; }

  /// The edge of a node that follows `previous`, or its first after `none`. `none` after the last.
  [[gnu::always_inline]] constexpr id after(std::size_t way, id node, id previous) {
    id& link = previous == none ? first_[node][way] : edges_[previous].next[way];
    while (link != none && edges_[link].is_removed()) [[unlikely]]
      link = edges_[link].next[way];
    return link;
  }

  /// For a `two_way_search`.
  [[gnu::always_inline]] constexpr id next(std::size_t way, id node, id& cursor) {
    cursor = after(way, node, cursor);
    return cursor == none ? none : edges_[cursor].end[way];
  }

  /// Calls `visit(number)` for the edges from one node to another, newest first, until it gives false. It reads the
  /// shorter of their lists, and as much of the other.
  constexpr void each_between(id source, id target, const auto& visit) {
    const std::array<id, 2> from{source, target};
    std::array<id, 2> cursor{none, none};
    id oldest_visited = none;
    for (std::size_t way = along;; way ^= 1U) {
      const id other = next(way, from[way], cursor[way]);
      if (other == none) return;
      if (other != from[way ^ 1U] || cursor[way] >= oldest_visited) continue;
      oldest_visited = cursor[way];
      if (!visit(oldest_visited)) return;
    }
  }

 private:
  std::vector<std::array<id, 2>> first_;
  std::vector<edge> edges_;
};

}  // namespace flowpass::detail
