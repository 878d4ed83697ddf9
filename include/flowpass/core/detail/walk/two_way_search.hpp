#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <flowpass/core/disjoint_sets.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/core/lists.hpp>
#include <flowpass/detail/heap.hpp>
#include <flowpass/detail/order_list.hpp>

namespace flowpass::detail {

/// A DAG whose nodes can be merged, with a topological order that is mended as it goes.
///
/// A path between two nodes lies between them in the order. It is sought from both ends in turn, each taking the node
/// nearest to it, until the two searches pass each other. For a merge, only what they visited has to move. This is the
/// two-way search of Haeupler, Kavitha, Mathew, Sen and Tarjan (2012).
class two_way_search {
 public:
  static constexpr std::size_t forward = 0;
  static constexpr std::size_t backward = 1;

  constexpr two_way_search(const adjacency& successors, const std::vector<id>& order)
      : sets_(count_of(order)), order_(order) {
    for (side& it : sides_) it.lists.assign(order.size(), list{});
    for (const id source : order) {
      for (const id target : successors[source]) {
        sides_[forward].append(source, target);
        sides_[backward].append(target, source);
      }
    }
  }

  constexpr id root(id node) { return sets_.root(node); }
  [[nodiscard]] constexpr bool is_before(id left, id right) const { return order_.rank(left) < order_.rank(right); }

  /// True if a path joins two roots. A single edge counts only with `edges_count`.
  constexpr bool joins(id source, id target, bool edges_count) {
    edges_count_ = edges_count;
    sides_[forward].start(source);
    sides_[backward].start(target);
    for (std::size_t turn = forward; may_still_meet(); turn ^= 1U) {
      if (step_meets(turn)) return true;
    }
    return false;
  }

  /// The other roots that a root reaches in one direction.
  constexpr std::vector<id> reached_from(id origin, std::size_t direction) {
    side& mine = sides_[direction];
    mine.start(origin);
    std::vector<id> found;
    for (std::size_t at = 0; at <= found.size(); ++at) {
      for (id link = mine.lists[at == 0 ? origin : found[at - 1]].first; link != none; link = mine.cells[link].next) {
        if (const id next = root(mine.cells[link].node); mine.seen.insert(next)) found.push_back(next);
      }
    }
    return found;
  }

  /// Merges two roots in order, which `joins` has just found no path between. The whole goes to a place that neither
  /// search got past, with its ancestors before it and its descendants after.
  constexpr void merge(id source, id target) {
    id pivot = sides_[forward].current;
    if (sides_[backward].current == none) pivot = source;
    if (sides_[forward].current == none) pivot = target;
    moved_.clear();
    for (const id node : sides_[backward].scanned) {
      if (node != target && order_.rank(node) > order_.rank(pivot)) moved_.push_back(node);
    }
    std::reverse(moved_.begin(), moved_.end());
    moved_.push_back(source);
    for (const id node : sides_[forward].scanned) {
      if (node != source && order_.rank(node) < order_.rank(pivot)) moved_.push_back(node);
    }
    // The target holds the place while the others move.
    if (pivot != target) order_.move_before(pivot, target);
    for (const id node : moved_) order_.move_before(target, node);
    order_.remove(target);
    for (side& it : sides_) it.splice(it.lists[source], it.lists[target]);
    sets_.join(source, target);
  }

 private:
  struct cell {
    id node;
    id next;
  };
  struct list {
    id first = none;
    id last = none;
  };

  /// The edges in one direction, and a search along them.
  struct side {
    std::vector<list> lists;
    std::vector<cell> cells;
    id origin = none;
    id current = none;   ///< The node being scanned, or `none` when all are.
    id previous = none;  ///< Its cell that was followed last.
    heap<std::pair<std::uint64_t, id>> open;
    std::vector<id> scanned;
    marks seen;
    marks neighbours;  ///< Of the node being scanned.

    constexpr void splice(list& onto, list more) {
      if (more.first == none) return;
      (onto.first == none ? onto.first : cells[onto.last].next) = more.first;
      onto.last = more.last;
    }

    constexpr void append(id from, id to) {
      cells.push_back({to, none});
      splice(lists[from], {count_of(cells) - 1, count_of(cells) - 1});
    }

    constexpr void start(id node) {
      origin = node;
      open.clear();
      scanned.clear();
      seen.clear();
      seen.insert(node);
      scan(node);
    }

    constexpr void scan(id node) {
      current = node;
      previous = none;
      neighbours.clear();
    }
  };

  [[nodiscard]] constexpr bool may_still_meet() const {
    const id ahead = sides_[forward].current;
    const id behind = sides_[backward].current;
    return ahead != none && behind != none && order_.rank(ahead) < order_.rank(behind);
  }

  /// Follows one more edge. Edges that have become loops or repeats are unlinked as they are met.
  constexpr bool step_meets(std::size_t direction) {
    side& mine = sides_[direction];
    const side& other = sides_[direction ^ 1U];
    const id node = mine.current;
    id& link = mine.previous == none ? mine.lists[node].first : mine.cells[mine.previous].next;
    if (link == none) {
      mine.scanned.push_back(node);
      mine.scan(mine.open.empty() ? none : mine.open.pop().second);
      return false;
    }
    const id next = mine.cells[link].node = root(mine.cells[link].node);
    if (next == node || !mine.neighbours.insert(next)) {
      if (link == mine.lists[node].last) mine.lists[node].last = mine.previous;
      link = mine.cells[link].next;
      return false;
    }
    mine.previous = link;
    if (next == other.origin && node == mine.origin) return edges_count_;
    if (other.seen.contains(next)) return true;
    const auto distance = [&](id to) { return direction == forward ? order_.rank(to) : ~order_.rank(to); };
    if (distance(next) < distance(other.origin) && mine.seen.insert(next)) mine.open.push({distance(next), next});
    return false;
  }

  std::vector<id> moved_;
  disjoint_sets sets_;
  order_list order_;
  std::array<side, 2> sides_;
  bool edges_count_ = false;
};

}  // namespace flowpass::detail
