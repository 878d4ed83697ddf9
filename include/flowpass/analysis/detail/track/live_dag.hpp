#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/track/live_times.hpp>
#include <flowpass/core/detail/walk/time_sweeps.hpp>

namespace flowpass::detail {

/// A DAG at one moment, with its nodes numbered from 0.
template <class Ticks>
struct timed_dag {
  struct edge {
    id source;
    id target;
    Ticks delay;
  };

  std::vector<Ticks> cost;
  std::vector<edge> edges;
  std::vector<id> order;
};

/// A time as a share of half the greatest, or 0 if it is negative or too small to matter. While all add up to less than
/// 1, no path overflows, however the sum was rounded.
template <number Ticks>
constexpr double weight_of(Ticks ticks) {
  using wide = std::common_type_t<Ticks, double>;
  constexpr wide half = static_cast<wide>(std::numeric_limits<Ticks>::max()) / 2;
  constexpr wide negligible = half / 0x1p40;
  return static_cast<wide>(ticks) > negligible ? static_cast<double>(static_cast<wide>(ticks) / half) : 0;
}

/// All that a `tracker` does, in numbers. An id is never used again, so its owner renumbers when most are waste.
template <class Ticks>
class live_dag {
 public:
  constexpr explicit live_dag(timed_dag<Ticks> dag)
      : cost_(std::move(dag.cost)), edges_(count_of(cost_)), search_(dag.order) {
    edges_.reserve(2 * std::max(dag.edges.size(), 2 * cost_.size()));
    for (const Ticks cost : cost_) total_ += weight_of(cost);
    for (const auto& [source, target, delay] : dag.edges) link(source, target, delay);
  }

  [[nodiscard]] constexpr id id_limit() const { return count_of(cost_); }
  [[nodiscard]] constexpr bool is_full() const {
    return std::max(cost_.size(), edges_.all().size()) >= 2 * std::size_t{max_graph_size};
  }

  /// True if no path could overflow, were a cost or delay of `before` to become `after`. No time is then ever checked.
  [[nodiscard]] constexpr bool has_room(Ticks before, Ticks after) const {
    return after <= before || total_ - weight_of(before) + weight_of(after) < 1;
  }

  [[nodiscard]] constexpr Ticks cost(id node) const { return cost_[node]; }

  constexpr void add_node(Ticks cost) {
    cost_.push_back(cost);
    total_ += weight_of(cost);
    edges_.add_node();
    search_.append();
    if (auto* const times = kept_times()) times->add_node();
  }

  constexpr void set_cost(id node, Ticks cost) {
    total_ += weight_of(cost) - weight_of(std::exchange(cost_[node], cost));
    if (auto* const times = kept_times()) times->note_cost(node);
  }

  constexpr void remove_node(id node) {
    for (const std::size_t way : {along, against}) {
      for (id at = edges_.after(way, node, none); at != none; at = edges_.after(way, node, none)) remove_edge(at);
    }
    total_ -= weight_of(std::exchange(cost_[node], Ticks{}));
    search_.remove(node);
    ++waste_;
    if (auto* const times = kept_times()) times->note_removal(node);
  }

  /// False, with nothing changed, if the edge would close a cycle.
  [[gnu::always_inline]] constexpr bool add_edge(id source, id target, Ticks delay) {
    if (!search_.is_before(source, target) && !put_before(source, target)) return false;
    link(source, target, delay);
    return true;
  }

  /// The cycle for which `add_edge` has just refused an edge, from that edge's source.
  [[nodiscard]] constexpr std::vector<id> cycle(id source, id target) const {
    if (source == target) return std::vector<id>(1, source);
    std::vector<id> nodes = search_.path();
    std::rotate(nodes.begin(), nodes.end() - 1, nodes.end());
    return nodes;
  }

  /// The edge between two nodes that was added last, or `none`.
  constexpr id newest_edge(id source, id target) {
    id found = none;
    edges_.each_between(source, target, [&](id edge) {
      found = edge;
      return false;
    });
    return found;
  }

  constexpr void remove_edge(id edge) {
    if (auto* const times = kept_times()) times->note_removal(edges_[edge]);
    total_ -= weight_of(edges_[edge].delay);
    edges_.remove(edge);
    ++waste_;
  }

  /// Of every edge between two nodes. False, with nothing changed, if there is no room.
  constexpr bool set_delay(id source, id target, Ticks delay) {
    double total = total_;
    edges_.each_between(source, target, [&](id edge) {
      total += weight_of(delay) - weight_of(edges_[edge].delay);
      return true;
    });
    if (total >= 1) return false;
    total_ = total;
    edges_.each_between(source, target, [&](id edge) {
      if (auto* const times = kept_times()) times->note_removal(edges_[edge]);
      edges_[edge].delay = delay;
      if (auto* const times = kept_times()) times->note_addition(edges_[edge]);
      return true;
    });
    return true;
  }

  constexpr bool precedes(id earlier, id later) { return search_.joins(edges_, earlier, later, true); }

  [[nodiscard]] constexpr std::vector<id> order() const {
    std::vector<id> nodes;
    for (id node = search_.order().next(none); node != none; node = search_.order().next(node)) nodes.push_back(node);
    return nodes;
  }

  constexpr void refresh() { timed().refresh_tails(none, edges_, search_.order(), cost_); }

  constexpr Ticks makespan() { return timed().ends.greatest(); }

  constexpr node_times<Ticks> times_of(id node) {
    live_times<Ticks>& times = timed();
    times.refresh_tails(node, edges_, search_.order(), cost_);
    const Ticks finish = times.heads.finish(node);
    const Ticks slack = short_of(times.ends.greatest(), finish + times.tails.start(node));
    return {times.heads.start(node), finish, static_cast<Ticks>(finish + slack), slack};
  }

  constexpr std::vector<id> critical_path() {
    if (makespan() > 0) return timed().critical_path(edges_);
    const id first = search_.order().next(none);
    return std::vector<id>(first == none ? 0 : 1, first);
  }

  /// True if more has been removed than is left.
  [[nodiscard]] constexpr bool is_mostly_waste() const {
    constexpr std::size_t negligible = 32;
    return 2 * waste_ > cost_.size() + edges_.all().size() + negligible;
  }

  /// What is left, where `number` has the new id of each node, and there are so many.
  [[nodiscard]] constexpr timed_dag<Ticks> renumbered(const std::vector<id>& number, id nodes) const {
    timed_dag<Ticks> dag{std::vector<Ticks>(nodes, Ticks{}), {}, order()};
    for (id& node : dag.order) {
      dag.cost[number[node]] = cost_[node];
      node = number[node];
    }
    for (const auto& it : edges_.all()) {
      if (!it.is_removed()) dag.edges.push_back({number[it.end[against]], number[it.end[along]], it.delay});
    }
    return dag;
  }

 private:
  /// The two were added up in different orders, so each node of a path may have left a rounding between them.
  [[nodiscard]] constexpr Ticks short_of(Ticks makespan, Ticks path) const {
    const Ticks noise = makespan * std::numeric_limits<Ticks>::epsilon() * static_cast<Ticks>(2 * cost_.size());
    return makespan - path <= noise ? 0 : time_gap(makespan, path);
  }

  /// False if a path forbids it.
  [[gnu::noinline]] constexpr bool put_before(id node, id other) {
    if (node == other || search_.joins(edges_, other, node, true)) return false;
    search_.exchange(other, node);
    return true;
  }

  [[gnu::always_inline]] constexpr void link(id source, id target, Ticks delay) {
    const auto& made = edges_.add(source, target, delay);
    if (delay > 0) total_ += weight_of(delay);
    if (auto* const times = kept_times()) times->note_addition(made);
  }

  /// Null if a change need not be noted. After so many with no question that one pass would serve them all, they are no
  /// longer noted.
  [[gnu::always_inline]] constexpr live_times<Ticks>* kept_times() { return times_ ? count_change(*times_) : nullptr; }

  constexpr live_times<Ticks>* count_change(live_times<Ticks>& times) {
    constexpr std::size_t few = 16;
    if (++unasked_ <= few + ((cost_.size() + edges_.all().size()) / 16)) return &times;
    times_.reset();
    return nullptr;
  }

  /// With its heads up to date.
  constexpr live_times<Ticks>& timed() {
    unasked_ = 0;
    if (!times_) {
      times_.emplace(id_limit(), search_.order());
      for (const auto& it : edges_.all()) {
        if (!it.is_removed()) times_->note_addition(it);
      }
    }
    times_->refresh_heads(edges_, search_.order(), cost_);
    return *times_;
  }

  std::vector<Ticks> cost_;
  linked_edges<Ticks> edges_;
  two_way_search search_;
  std::optional<live_times<Ticks>> times_;
  double total_ = 0;         ///< The weight of all costs and delays.
  std::size_t unasked_ = 0;  ///< Changes since the last question about times.
  std::size_t waste_ = 0;    ///< Nodes and edges that were removed.
};

}  // namespace flowpass::detail
