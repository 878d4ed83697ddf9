#pragma once

// The longest path to each node, kept up to date. An arrival that rises above a node's start raises it at once. One
// that falls matters only if it was the latest, and only then are the node's other edges read again. Either way the
// node is stale, until its turn in the order comes to pass the change on.

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/track/linked_edges.hpp>
#include <flowpass/analysis/detail/track/stale_nodes.hpp>

namespace flowpass::detail {

/// `along` the edges, starts are the earliest ones. `against` them they count back from the end of the run.
template <class Ticks, std::size_t Way>
class live_lengths {
 public:
  using edge = typename linked_edges<Ticks>::edge;

  constexpr explicit live_lengths(id nodes) : nodes_(nodes, lengths{}), stale_(nodes) {}

  [[nodiscard]] constexpr Ticks start(id node) const { return nodes_[node].start; }
  [[nodiscard]] constexpr Ticks finish(id node) const { return nodes_[node].finish; }
  [[nodiscard]] constexpr Ticks arrival(const edge& it) const { return finish(it.end[Way ^ 1U]) + it.delay; }

  constexpr void add_node() {
    nodes_.push_back({});
    stale_.add_node();
  }

  constexpr void note_cost(id node) { stale_.insert(node); }
  constexpr void note_removal(id node) { stale_.erase(node); }
  constexpr void note_addition(const edge& it) { move_arrival(it.end[Way], Ticks{}, arrival(it)); }
  constexpr void note_removal(const edge& it) { move_arrival(it.end[Way], arrival(it), Ticks{}); }

  /// Brings the nodes as far as `last` up to date, or with `none` all, and calls `seen(node)` for each that was stale.
  constexpr void refresh(id last, linked_edges<Ticks>& edges, const order_list& order, const std::vector<Ticks>& cost,
                         const auto& seen) {
    const std::uint64_t limit = stale_.start_refresh(last, order);
    for (id node = stale_.first_after(none, limit, order); node != none;
         node = stale_.first_after(node, limit, order)) {
      lengths& own = nodes_[node];
      if (std::exchange(own.may_fall, false)) own.start = latest_arrival(edges, node);
      const Ticks after = own.start + cost[node];
      if (const Ticks before = std::exchange(own.finish, after); before != after) {
        for (id at = edges.after(Way, node, none); at != none; at = edges.after(Way, node, at))
          move_arrival(edges[at].end[Way], before + edges[at].delay, after + edges[at].delay);
      }
      stale_.erase(node);
      seen(node);
    }
  }

 private:
  struct lengths {
    Ticks start = 0;   ///< The latest arrival, and at least 0. If it `may_fall`, no less than that.
    Ticks finish = 0;  ///< As the next nodes know it.
    bool may_fall = false;
  };

  [[gnu::always_inline]] constexpr void move_arrival(id node, Ticks before, Ticks after) {
    lengths& own = nodes_[node];
    if (after <= own.start && (before != own.start || before == 0)) return;
    own.may_fall = after < own.start;
    own.start = std::max(Ticks{own.start}, Ticks{after});
    stale_.insert(node);
  }

  /// It stops at an arrival that ties with the one that fell.
  constexpr Ticks latest_arrival(linked_edges<Ticks>& edges, id node) const {
    Ticks latest = 0;
    for (id at = edges.after(Way ^ 1U, node, none); at != none && latest < start(node);
         at = edges.after(Way ^ 1U, node, at))
      latest = std::max(Ticks{latest}, arrival(edges[at]));
    return latest;
  }

  std::vector<lengths> nodes_;
  stale_nodes<Way> stale_;
};

}  // namespace flowpass::detail
