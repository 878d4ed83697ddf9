#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <flowpass/core/detail/walk/two_way_search.hpp>
#include <flowpass/core/disjoint_sets.hpp>
#include <flowpass/core/lists.hpp>

namespace flowpass::detail {

/// The edges of a graph whose nodes can be merged, for a `two_way_search`. A group is named by its root.
class merging_lists {
 public:
  constexpr merging_lists(const adjacency& successors, const std::vector<id>& order) : sets_(count_of(order)) {
    for (side& it : sides_) it.lists.assign(order.size(), list{});
    for (const id source : order) {
      for (const id target : successors[source]) {
        sides_[along].append(source, target);
        sides_[against].append(target, source);
      }
    }
  }

  constexpr id root(id node) { return sets_.root(node); }

  /// Edges that have become loops or repeats are unlinked as they are met.
  constexpr id next(std::size_t way, id node, id& cursor) {
    side& mine = sides_[way];
    if (cursor == none) mine.neighbours.clear();
    for (id& link = cursor == none ? mine.lists[node].first : mine.cells[cursor].next; link != none;) {
      const id neighbour = mine.cells[link].node = root(mine.cells[link].node);
      if (neighbour != node && mine.neighbours.insert(neighbour)) {
        cursor = link;
        return neighbour;
      }
      if (link == mine.lists[node].last) mine.lists[node].last = cursor;
      link = mine.cells[link].next;
    }
    return none;
  }

  /// The other roots that a root reaches in one direction.
  constexpr std::vector<id> reached_from(id origin, std::size_t way) {
    seen_.clear();
    std::vector<id> found;
    for (std::size_t at = 0; at <= found.size(); ++at) {
      const id node = at == 0 ? origin : found[at - 1];
      for (id cursor = none, other = next(way, node, cursor); other != none; other = next(way, node, cursor)) {
        if (seen_.insert(other)) found.push_back(other);
      }
    }
    return found;
  }

  /// `kept` becomes the root of both.
  constexpr void merge(id kept, id other) {
    for (side& it : sides_) it.splice(it.lists[kept], it.lists[other]);
    sets_.join(kept, other);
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

  /// The edges in one direction.
  struct side {
    std::vector<list> lists;
    std::vector<cell> cells;
    marks neighbours;  ///< Of the node whose list is being read.

    constexpr void splice(list& onto, list more) {
      if (more.first == none) return;
      (onto.first == none ? onto.first : cells[onto.last].next) = more.first;
      onto.last = more.last;
    }

    constexpr void append(id from, id to) {
      cells.push_back({to, none});
      splice(lists[from], {count_of(cells) - 1, count_of(cells) - 1});
    }
  };

  disjoint_sets sets_;
  std::array<side, 2> sides_;
  marks seen_;
};

}  // namespace flowpass::detail
