#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <flowpass/detail/adjacency.hpp>
#include <flowpass/detail/disjoint_sets.hpp>
#include <flowpass/detail/flags.hpp>
#include <flowpass/detail/order_list.hpp>

namespace flowpass::detail {

/// A DAG whose edges can be contracted, with a topological order that is mended as it goes.
///
/// Another path between the ends of an edge lies between them in the order. It is sought from both ends at once, and
/// the side that runs out first is all that has to move, so a small node joins a large one cheaply.
class contraction {
 public:
  constexpr contraction(const std::vector<std::pair<id, id>>& edges, const std::vector<id>& order)
      : sets_(count_of(order)), order_(order) {
    for (side& it : sides_) it.lists.assign(order.size(), list{});
    for (const auto& [source, target] : edges) {
      sides_[forward].append(source, target);
      sides_[backward].append(target, source);
    }
  }

  constexpr id root(id node) { return sets_.root(node); }

  /// Joins two roots that an edge joins, unless another path does too. Returns the root of the whole, or `none`.
  constexpr id try_contract(id source, id target) {
    sides_[forward].start(source);
    sides_[backward].start(target);
    for (std::size_t turn = forward;; turn ^= 1U) {
      const progress made = step(turn);
      if (made == progress::met) return none;
      if (made == progress::exhausted) return contract(turn);
    }
  }

 private:
  static constexpr std::size_t forward = 0;
  static constexpr std::size_t backward = 1;
  enum class progress : std::uint8_t { searching, met, exhausted };

  struct cell {
    id node;
    id next;
  };
  struct list {
    id first = none;
    id last = none;
  };

  /// The edges in one direction, and a breadth-first search along them.
  struct side {
    std::vector<list> lists;
    std::vector<cell> cells;
    std::vector<id> found;
    marks seen;
    marks neighbours;  ///< Of the node being scanned.
    std::size_t scanned = 0;
    id previous = none;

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
      found.assign(1, node);
      seen.clear();
      seen.insert(node);
      scan(0);
    }

    constexpr void scan(std::size_t index) {
      scanned = index;
      previous = none;
      neighbours.clear();
    }
  };

  /// Follows one more edge. Edges that have become loops or repeats are unlinked as they are met.
  constexpr progress step(std::size_t direction) {
    side& mine = sides_[direction];
    const side& other = sides_[direction ^ 1U];
    const id node = mine.found[mine.scanned];
    id& link = mine.previous == none ? mine.lists[node].first : mine.cells[mine.previous].next;
    if (link == none) {
      mine.lists[node].last = mine.previous;
      mine.scan(mine.scanned + 1);
      return mine.scanned == mine.found.size() ? progress::exhausted : progress::searching;
    }
    const id next = mine.cells[link].node = root(mine.cells[link].node);
    if (next == node || !mine.neighbours.insert(next)) {
      if (link == mine.lists[node].last) mine.lists[node].last = mine.previous;
      link = mine.cells[link].next;
      return progress::searching;
    }
    mine.previous = link;
    const id goal = other.found[0];
    if (next == goal && mine.scanned == 0) return progress::searching;
    if (other.seen.contains(next)) return progress::met;
    const bool between = (order_.rank(next) < order_.rank(goal)) == (direction == forward);
    if (between && mine.seen.insert(next)) mine.found.push_back(next);
    return progress::searching;
  }

  /// The side that ran out gives up its place, and what it found moves past the other end.
  constexpr id contract(std::size_t direction) {
    std::vector<id>& moved = sides_[direction].found;
    const id absorbed = moved[0];
    const id kept = sides_[direction ^ 1U].found[0];
    std::sort(moved.begin() + 1, moved.end(),
              [&](id left, id right) { return order_.rank(left) < order_.rank(right); });
    for (const id node : moved) order_.remove(node);
    id anchor = direction == forward ? kept : order_.previous(kept);
    for (std::size_t at = 1; at < moved.size(); ++at) order_.insert_after(std::exchange(anchor, moved[at]), moved[at]);
    for (side& it : sides_) it.splice(it.lists[kept], it.lists[absorbed]);
    sets_.join(kept, absorbed);
    return kept;
  }

  disjoint_sets sets_;
  order_list order_;
  std::array<side, 2> sides_;
};

}  // namespace flowpass::detail
