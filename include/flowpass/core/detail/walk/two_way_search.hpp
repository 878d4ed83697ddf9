#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/core/flags.hpp>
#include <flowpass/detail/heap.hpp>
#include <flowpass/detail/order_list.hpp>

namespace flowpass::detail {

/// Which way edges are followed, as the index of what is kept for each.
inline constexpr std::size_t along = 0;
inline constexpr std::size_t against = 1;

/// A topological order that is mended as its graph changes.
///
/// A path between two nodes lies between them in the order. It is sought from both ends in turn, each taking the node
/// nearest to it, until the two searches pass each other. To put the two in the other order, only what they visited has
/// to move. This is the two-way search of Haeupler, Kavitha, Mathew, Sen and Tarjan (2012).
///
/// The edges are the caller's. `edges.next(way, node, cursor)` gives one more neighbour, or `none` after the last. It
/// keeps its place in `cursor`, which starts as `none`.
class two_way_search {
 public:
  constexpr explicit two_way_search(const std::vector<id>& order) : order_(order) {
    for (side& it : sides_) {
      it.seen = marks(count_of(order));
      it.came_from.assign(order.size(), none);
    }
  }

  [[nodiscard]] constexpr const order_list& order() const { return order_; }
  [[nodiscard]] constexpr bool is_before(id left, id right) const { return order_.rank(left) < order_.rank(right); }

  /// Puts a new node last.
  constexpr void append() {
    order_.append();
    for (side& it : sides_) it.came_from.push_back(none);
  }

  constexpr void remove(id node) { order_.remove(node); }

  /// True if a path leads from one node to the other. A single edge counts only with `edges_count`.
  template <class Edges>
  constexpr bool joins(Edges& edges, id source, id target, bool edges_count) {
    if (!is_before(source, target)) return false;
    sides_[along].start(source);
    sides_[against].start(target);
    for (std::size_t way = along; may_still_meet(); way ^= 1U) {
      side& mine = sides_[way];
      const id next = edges.next(way, mine.current, mine.cursor);
      if (next == none) {
        mine.scan_next();
      } else if (!sides_[way ^ 1U].seen.contains(next)) {
        reach(way, next);
      } else if (edges_count || next != sides_[way ^ 1U].origin || mine.current != mine.origin) {
        sides_[way ^ 1U].current = next;
        return true;
      }
    }
    return false;
  }

  /// The path that `joins` has just found.
  [[nodiscard]] constexpr std::vector<id> path() const {
    std::vector<id> nodes;
    sides_[along].trace_back(nodes);
    std::reverse(nodes.begin(), nodes.end());
    sides_[against].trace_back(nodes);
    return nodes;
  }

  /// Puts `target` just before `source`, which was before it, and which `joins` has just found no path from. They go
  /// to a place that neither search got past, with the ancestors before them and the descendants after.
  constexpr void exchange(id source, id target) {
    id pivot = sides_[along].current;
    if (sides_[against].current == none) pivot = source;
    if (sides_[along].current == none) pivot = target;
    const std::uint64_t place = order_.rank(pivot);
    std::vector<id>& ancestors = sides_[against].scanned;
    std::vector<id>& descendants = sides_[along].scanned;
    while (!ancestors.empty() && order_.rank(ancestors.back()) <= place) ancestors.pop_back();
    while (!descendants.empty() && order_.rank(descendants.back()) >= place) descendants.pop_back();
    if (pivot == target) pivot = order_.next(target);
    for (std::size_t at = ancestors.size(); at-- > 0;) order_.move_before(pivot, ancestors[at]);
    for (const id node : descendants) order_.move_before(pivot, node);
  }

 private:
  /// A search in one direction.
  struct side {
    id origin = none;
    id current = none;  ///< The node being scanned, or `none` when all are.
    id cursor = none;
    heap<std::pair<std::uint64_t, id>> open;
    std::vector<id> scanned;  ///< Nearest first.
    marks seen;
    std::vector<id> came_from;

    constexpr void start(id node) {
      origin = current = node;
      cursor = came_from[node] = none;
      open.clear();
      scanned.clear();
      seen.clear();
      seen.insert(node);
    }

    constexpr void scan_next() {
      scanned.push_back(current);
      current = open.empty() ? none : open.pop().second;
      cursor = none;
    }

    constexpr void trace_back(std::vector<id>& nodes) const {
      for (id node = current; node != none; node = came_from[node]) nodes.push_back(node);
    }
  };

  [[nodiscard]] constexpr bool may_still_meet() const {
    const id ahead = sides_[along].current;
    const id behind = sides_[against].current;
    return ahead != none && behind != none && is_before(ahead, behind);
  }

  constexpr void reach(std::size_t way, id node) {
    side& mine = sides_[way];
    const auto distance = [&](id to) { return way == along ? order_.rank(to) : ~order_.rank(to); };
    if (distance(node) >= distance(sides_[way ^ 1U].origin) || !mine.seen.insert(node)) return;
    mine.came_from[node] = mine.current;
    mine.open.push({distance(node), node});
  }

  order_list order_;
  std::array<side, 2> sides_;
};

}  // namespace flowpass::detail
