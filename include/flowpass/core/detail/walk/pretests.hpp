#pragma once

#include <cstdint>

#include <flowpass/core/detail/walk/long_paths.hpp>
#include <flowpass/core/detail/walk/ranked_dag.hpp>

namespace flowpass::detail {

/// The forest of `long_paths`, numbered depth first, so that each subtree's numbers are consecutive.
class numbered_forest {
 public:
  constexpr numbered_forest(id nodes, const long_paths& forest) : entries_(std::size_t{nodes} + 1) {
    for (id place = 0; place <= nodes; ++place) entries_[place] = {forest.depth(place), 1, 0, 0};
    for (id place = nodes; place > 0; --place) entries_[forest.previous(place)].size += entries_[place].size;
    for (id place = 1; place <= nodes; ++place) {
      entry& own = entries_[place];
      entry& above = entries_[forest.previous(place)];
      own.number = own.last_given = above.last_given + 1;
      above.last_given += own.size;
    }
  }

  /// False proves that no path of two edges or more joins the nodes.
  [[nodiscard]] constexpr bool has_room_between(id source, id target) const {
    return entries_[source + 1].level + 1 < entries_[target + 1].level;
  }

  [[nodiscard]] constexpr bool is_ancestor(id source, id target) const {
    return entries_[target + 1].number - entries_[source + 1].number < entries_[source + 1].size;
  }

 private:
  struct entry {
    id level;
    id size;
    id number;
    id last_given;  ///< Of the numbers in its subtree.
  };

  scratch_array<entry> entries_;  ///< By place.
};

/// Finds what one node reaches in two steps or more, if that takes few steps.
class short_search {
 public:
  static constexpr id max_steps = 1024;

  constexpr explicit short_search(const ranked_dag& dag)
      : dag_(dag), reached_from_(dag.size, none), queue_(max_steps + 1) {}

  /// Marks the nodes up to `limit` that such a path from `source` reaches. False if it gave up, and marked only some.
  constexpr bool run(id source, id limit) {
    id* const queue = queue_.data();
    id end = 0;
    id steps = 0;
    for (id at = 0, node = source;; node = queue[at++]) {
      const id last = dag_.first[node + 1];
      steps += last - dag_.first[node];
      if (steps > max_steps) return false;
      for (id arc = dag_.first[node]; arc < last; ++arc) {
        // The first step marks nothing, so its nodes may be queued again. Parallel edges queue them once each.
        const id next = queue[end] = dag_.target[arc];
        const bool is_new = node == source || !test_and_mark(source, next);
        end += static_cast<id>(is_new) & static_cast<id>(next < limit);
      }
      if (at == end) return true;
    }
  }

  /// Marks `target` as reached from `source`, and says whether it was before.
  constexpr bool test_and_mark(id source, id target) {
    const bool was_marked = reached_from_[target] == source;
    reached_from_[target] = source;
    return was_marked;
  }

 private:
  const ranked_dag& dag_;
  scratch_array<id> reached_from_;
  scratch_array<id> queue_;
};

/// Gives the verdicts that take constant time for each edge. For each node, it leaves in `horizon` the first source of
/// an edge into it that has none yet, or `none`. Searching ends for good when more than `patience` searches have given
/// up.
constexpr void pretest(const ranked_dag& dag, const long_paths& paths, std::uint64_t patience, edge_verdict* verdicts,
                       id* horizon) {
  const numbered_forest forest(dag.size, paths);
  short_search search(dag);
  std::uint64_t failures = 0;
  for (id node = dag.size; node-- > 0;) {
    horizon[node] = none;
    const auto is_open = [&](id arc) {
      const id next = dag.target[arc];
      return static_cast<id>(dag.edge[arc] != none) & static_cast<id>(forest.has_room_between(node, next)) &
             static_cast<id>(!forest.is_ancestor(node, next));
    };
    id limit = 0;
    for (id arc = dag.first[node]; arc < dag.first[node + 1] && failures <= patience; ++arc) {
      const id reach = is_open(arc) * dag.target[arc];
      limit = limit < reach ? reach : limit;
    }
    const bool is_settled = failures <= patience && (limit == 0 || search.run(node, limit));
    if (!is_settled) ++failures;

    for (id arc = dag.first[node]; arc < dag.first[node + 1]; ++arc) {
      const id next = dag.target[arc];
      const bool is_reached = search.test_and_mark(node, next);  // The mark makes the next parallel edge implied.
      if (dag.edge[arc] == none) continue;
      const bool has_room = forest.has_room_between(node, next);
      const bool is_implied = is_reached || (forest.is_ancestor(node, next) && has_room);
      add_verdict(verdicts[dag.edge[arc]], is_implied);
      const bool stays_open = (static_cast<id>(has_room) & static_cast<id>(!is_settled && !is_implied)) != 0;
      horizon[next] = stays_open ? node : horizon[next];
    }
  }
}

}  // namespace flowpass::detail
