#pragma once

#include <algorithm>
#include <vector>

#include <flowpass/analysis/detail/track/live_lengths.hpp>
#include <flowpass/detail/max_tree.hpp>

namespace flowpass::detail {

/// The times of a graph that changes. It is told of each change, and does the work when it is asked.
template <class Ticks>
class live_times {
 public:
  using edge = typename linked_edges<Ticks>::edge;

  /// Of so many ids, with the nodes of `order` and no edges yet.
  constexpr live_times(id nodes, const order_list& order) : heads(nodes), tails(nodes), outlasted_by_(nodes, 0) {
    for (id node = order.next(none); node != none; node = order.next(node)) note_cost(node);
  }

  live_lengths<Ticks, along> heads;
  live_lengths<Ticks, against> tails;
  max_tree<Ticks> ends;  ///< The finish of each node that no successor is sure to outlast.

  constexpr void add_node() {
    heads.add_node();
    tails.add_node();
    outlasted_by_.push_back(0);
    note_cost(count_of(outlasted_by_) - 1);
  }

  constexpr void note_cost(id node) {
    heads.note_cost(node);
    tails.note_cost(node);
  }

  /// Its edges have gone already.
  constexpr void note_removal(id node) {
    heads.note_removal(node);
    tails.note_removal(node);
    ends.set(node, 0);
  }

  constexpr void note_addition(const edge& it) {
    heads.note_addition(it);
    tails.note_addition(it);
    if (const id source = it.end[against]; it.delay >= 0 && outlasted_by_[source]++ == 0) ends.set(source, 0);
  }

  constexpr void note_removal(const edge& it) {
    heads.note_removal(it);
    tails.note_removal(it);
    if (const id source = it.end[against]; it.delay >= 0 && --outlasted_by_[source] == 0) note_finish(source);
  }

  /// Brings `heads` and `ends` up to date.
  constexpr void refresh_heads(linked_edges<Ticks>& edges, const order_list& order, const std::vector<Ticks>& cost) {
    heads.refresh(none, edges, order, cost, [this](id node) { note_finish(node); });
  }

  /// From the end of the order back to `node`, or with `none` all.
  constexpr void refresh_tails(id node, linked_edges<Ticks>& edges, const order_list& order,
                               const std::vector<Ticks>& cost) {
    tails.refresh(node, edges, order, cost, [](id /*node*/) {});
  }

  /// Goes back from the last finish by the latest arrivals. The heads must be up to date, and the makespan above 0.
  constexpr std::vector<id> critical_path(linked_edges<Ticks>& edges) const {
    std::vector<id> path(1, ends.holder());
    for (id at = edges.after(against, path.back(), none); at != none; at = edges.after(against, path.back(), at)) {
      if (heads.arrival(edges[at]) != heads.start(path.back())) continue;
      path.push_back(edges[at].end[against]);
      at = none;
    }
    std::reverse(path.begin(), path.end());
    return path;
  }

 private:
  constexpr void note_finish(id node) {
    if (outlasted_by_[node] == 0) ends.set(node, heads.finish(node));
  }

  std::vector<id> outlasted_by_;  ///< For each node, how many of its edges out have no negative delay.
};

}  // namespace flowpass::detail
