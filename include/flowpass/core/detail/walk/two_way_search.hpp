#pragma once

#include <algorithm>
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
  constexpr explicit two_way_search(const std::vector<id>& order)
      : order_(order), ahead_(count_of(order)), behind_(count_of(order)) {}

  [[nodiscard]] constexpr const order_list& order() const { return order_; }
  [[nodiscard]] constexpr bool is_before(id left, id right) const { return order_.rank(left) < order_.rank(right); }

  /// Puts a new node last.
  constexpr void append() {
    order_.append();
    ahead_.came_from.push_back(none);
    behind_.came_from.push_back(none);
  }

  constexpr void remove(id node) { order_.remove(node); }

  /// True if a path leads from one node to the other. A single edge counts only with `edges_count`.
  template <class Edges>
  constexpr bool joins(Edges& edges, id source, id target, bool edges_count) {
    if (!is_before(source, target)) return false;
    ahead_.start(source);
    behind_.start(target);
    for (std::size_t way = along; may_still_meet(); way ^= 1U) {
      side& mine = side_of(way);
      const id next = edges.next(way, mine.current, mine.cursor);
      if (next == none) {
        mine.scan_next();
      } else if (!side_of(way ^ 1U).seen.contains(next)) {
        reach(way, next);
      } else if (edges_count || next != side_of(way ^ 1U).origin || mine.current != mine.origin) {
        side_of(way ^ 1U).current = next;
        return true;
      }
    }
    return false;
  }

  /// The path that `joins` has just found.
  [[nodiscard]] constexpr std::vector<id> path() const {
    std::vector<id> nodes;
    ahead_.trace_back(nodes);
    std::reverse(nodes.begin(), nodes.end());
    behind_.trace_back(nodes);
    return nodes;
  }

  /// Puts `target` just before `source`, which was before it, and which `joins` has just found no path from. They go
  /// to a place that neither search got past, with the ancestors before them and the descendants after.
  constexpr void exchange(id source, id target) {
    id pivot = ahead_.current;
    if (behind_.current == none) pivot = source;
    if (ahead_.current == none) pivot = target;
    const std::uint64_t place = order_.rank(pivot);
    std::vector<id>& ancestors = behind_.scanned;
    std::vector<id>& descendants = ahead_.scanned;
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

    constexpr explicit side(id nodes) : seen(nodes), came_from(nodes, none) {}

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

  constexpr side& side_of(std::size_t way) { return way == along ? ahead_ : behind_; }

  [[nodiscard]] constexpr bool may_still_meet() const {
    const id ahead = ahead_.current;
    const id behind = behind_.current;
    return ahead != none && behind != none && is_before(ahead, behind);
  }

  constexpr void reach(std::size_t way, id node) {
    side& mine = side_of(way);
    const auto distance = [&](id to) { return way == along ? order_.rank(to) : ~order_.rank(to); };
    if (distance(node) >= distance(side_of(way ^ 1U).origin) || !mine.seen.insert(node)) return;
    mine.came_from[node] = mine.current;
    mine.open.push({distance(node), node});
  }

  order_list order_;
  side ahead_;  ///< Not an array, which g++ 12 cannot move at compile time.
  side behind_;
};

}  // namespace flowpass::detail
