#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/track/from_plan.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass {

/// A time that becomes a `Time` without losing a fraction.
template <class Given, class Time>
concept time_for = time_value<Given> && std::convertible_to<Given, Time> &&
                   !(std::is_floating_point_v<Given> && std::is_integral_v<Time>);

/// A graph that changes, with its order and its times. `track` makes one. It holds copies of the handles, and nothing
/// else of the user's.
///
/// A change that fails changes nothing. Besides the errors that each names, there are `unknown_node`, `bad_cost` for a
/// negative cost or a time that is not finite, `too_large`, and `overflow` if all costs and delays would add up to half
/// the greatest `Time`. A question stops the program on a node that is not there. Questions do the work that changes
/// have left, so none may run beside another.
template <handle Node, time_value Time>
class tracker {
  using Ticks = detail::ticks_t<Time>;
  static_assert(std::is_signed_v<Ticks>, "a delay may be negative, so a duration must be signed");

 public:
  /// With no nodes.
  constexpr tracker() : dag_({}) {}

  /// The error is `duplicate_node`. Amortised O(log nodes).
  template <time_for<Time> Cost>
  constexpr result<done, Node> add_node(const Node& node, Cost cost) {
    if (contains(node)) return blame(fault::duplicate_node, node);
    if (!fits(cost) || ticks(cost) < 0) return blame(fault::bad_cost, node);
    if (!dag_.has_room(0, ticks(cost))) return error<Node>{.what = fault::overflow};
    if (dag_.is_full()) return error<Node>{.what = fault::too_large};
    is_listed_.set(handles_.intern(node));
    dag_.add_node(ticks(cost));
    ++size_;
    return done{};
  }

  // This handle would dangle. Let something else own the string, or make the handle type std::string.
  template <class Temporary, class Cost>
    requires detail::views_into<Node, Temporary>
  void add_node(Temporary&& node, Cost cost) = delete;

  /// Its edges go too, and no others take their place. The error is `unknown_node`. Linear in those edges, amortised.
  constexpr result<done, Node> remove_node(const Node& node) {
    const node_id found = handles_.find(node);
    if (found == no_id) return blame(fault::unknown_node, node);
    dag_.remove_node(found);
    handles_.forget(found);
    is_listed_.set(found, false);
    --size_;
    return tidied();
  }

  /// The errors are `unknown_node` and `bad_cost`. Constant time.
  template <time_for<Time> Cost>
  constexpr result<done, Node> set_cost(const Node& node, Cost cost) {
    const node_id found = handles_.find(node);
    if (found == no_id) return blame(fault::unknown_node, node);
    if (!fits(cost) || ticks(cost) < 0) return blame(fault::bad_cost, node);
    if (!dag_.has_room(dag_.cost(found), ticks(cost))) return error<Node>{.what = fault::overflow};
    dag_.set_cost(found, ticks(cost));
    return done{};
  }

  /// The target starts no sooner than `delay` after the source ends. Edges may be parallel. The error is `cycle`, whose
  /// nodes start with these two. Constant time if the order has the source first, and otherwise that of `precedes`.
  template <time_for<Time> Delay = Time>
  [[gnu::always_inline]] constexpr result<done, Node> add_edge(const Node& source, const Node& target,
                                                               Delay delay = {}) {
    const node_id from = handles_.find(source);
    const node_id to = handles_.find(target);
    const bool may_add =
        from != no_id && to != no_id && !dag_.is_full() && fits(delay) && dag_.has_room(0, ticks(delay));
    if (may_add && dag_.add_edge(from, to, ticks(delay))) [[likely]]
      return done{};
    return why_no_edge(source, target, delay);
  }

  /// Of parallel edges, only the one that was added last goes. The error is `no_such_edge`. Linear in the fewer of the
  /// source's edges out and the target's edges in, amortised.
  constexpr result<done, Node> remove_edge(const Node& source, const Node& target) {
    const auto edge = edge_between(source, target);
    if (!edge) return edge.error();
    dag_.remove_edge(*edge);
    return tidied();
  }

  /// Of every edge from one to the other. It may be negative. The error is `no_such_edge`, and the time is linear as
  /// for `remove_edge`.
  template <time_for<Time> Delay>
  constexpr result<done, Node> set_delay(const Node& source, const Node& target, Delay delay) {
    if (const auto edge = edge_between(source, target); !edge) return edge.error();
    if (!fits(delay)) return blame(fault::bad_cost, source, target);
    if (!dag_.set_delay(known(source), known(target), ticks(delay))) return error<Node>{.what = fault::overflow};
    return done{};
  }

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool contains(const Node& node) const { return handles_.find(node) != no_id; }

  /// True if a path of one edge or more leads from one to the other. It searches only what lies between them.
  [[nodiscard]] constexpr bool precedes(const Node& earlier, const Node& later) {
    return dag_.precedes(known(earlier), known(later));
  }

  /// A topological order. It changes only where a new edge goes against it.
  [[nodiscard]] constexpr std::vector<Node> order() const { return listed(dag_.order()); }

  /// As `estimate_times` would give them. The first question after some changes visits the nodes whose times they move.
  [[nodiscard]] constexpr node_times<Time> operator[](const Node& node) {
    const node_times<Ticks> found = dag_.times_of(known(node));
    return {Time(found.start), Time(found.finish), Time(found.required), Time(found.slack)};
  }

  /// The latest finish of any node.
  [[nodiscard]] constexpr Time makespan() { return Time(dag_.makespan()); }

  /// A chain of nodes that takes the whole makespan.
  [[nodiscard]] constexpr std::vector<Node> critical_path() { return listed(dag_.critical_path()); }

 private:
  friend detail::access;

  /// The live nodes of `source` are those of `dag`.
  constexpr tracker(const plan<Node>& source, detail::timed_dag<Ticks> dag) : dag_(std::move(dag)) {
    for (node_id node = 0; node < source.id_limit(); ++node) {
      if (source.records().live(node)) number(source.handle_of(node), node < source.records().user_nodes);
    }
    dag_.refresh();
  }

  /// A node that a plan added has no handle of its own, and is not listed.
  constexpr void number(const Node& node, bool is_listed) {
    is_listed_.set(is_listed ? handles_.intern(node) : handles_.add_unlisted(node), is_listed);
    size_ += is_listed ? 1 : 0;
  }

  static constexpr Ticks ticks(time_value auto time) { return detail::ticks_of(static_cast<Time>(time)); }

  /// True if a time is finite, and stays what it is as a `Time`.
  static constexpr bool fits(time_value auto delay) {
    if constexpr (std::is_integral_v<decltype(delay)> && std::is_integral_v<Time>) {
      return static_cast<decltype(delay)>(ticks(delay)) == delay && (ticks(delay) < 0) == (delay < decltype(delay){});
    } else {
      return detail::is_finite(ticks(delay));
    }
  }

  [[gnu::cold]] static constexpr error<Node> blame(fault what, const auto&... nodes) {
    error<Node> why{.what = what};
    (why.nodes.push_back(nodes), ...);
    return why;
  }

  template <class Delay>
  [[nodiscard, gnu::noinline]] constexpr error<Node> why_no_edge(const Node& source, const Node& target,
                                                                 Delay delay) const {
    if (!contains(source) || !contains(target)) return blame(fault::unknown_node, contains(source) ? target : source);
    if (!fits(delay)) return blame(fault::bad_cost, source, target);
    if (!dag_.has_room(0, ticks(delay))) return {.what = fault::overflow};
    if (dag_.is_full()) return {.what = fault::too_large};
    return {fault::cycle, listed(dag_.cycle(known(source), known(target)))};
  }

  [[nodiscard]] constexpr node_id known(const Node& node) const {
    const node_id found = handles_.find(node);
    detail::require(found != no_id, "a tracker was asked about a node that it does not have");
    return found;
  }

  [[nodiscard]] constexpr std::vector<Node> listed(const std::vector<node_id>& ids) const {
    std::vector<Node> nodes;
    nodes.reserve(ids.size());
    for (const node_id node : ids) {
      if (is_listed_[node]) nodes.push_back(handles_[node]);
    }
    return nodes;
  }

  constexpr result<edge_id, Node> edge_between(const Node& source, const Node& target) {
    const node_id from = handles_.find(source);
    const node_id to = handles_.find(target);
    if (from == no_id || to == no_id) return blame(fault::unknown_node, from == no_id ? source : target);
    if (const edge_id edge = dag_.newest_edge(from, to); edge != no_id) return edge_id{edge};
    return blame(fault::no_such_edge, source, target);
  }

  /// Gives back the memory of what was removed, once that is most of it.
  constexpr done tidied() {
    if (!dag_.is_mostly_waste()) return {};
    flags is_left;
    for (const node_id node : dag_.order()) is_left.set(node);
    tracker fresh;
    std::vector<node_id> numbers(dag_.id_limit(), no_id);
    for (node_id node = 0; node < dag_.id_limit(); ++node) {
      if (!is_left[node]) continue;
      numbers[node] = fresh.handles_.size();
      fresh.number(handles_[node], is_listed_[node]);
    }
    fresh.dag_ = detail::live_dag<Ticks>(dag_.renumbered(numbers, fresh.handles_.size()));
    *this = std::move(fresh);
    return {};
  }

  detail::id_table<Node> handles_;
  flags is_listed_;
  std::size_t size_ = 0;
  detail::live_dag<Ticks> dag_;
};

namespace detail {

template <time_value Cost>
constexpr auto as_tracked(Cost cost) {
  if constexpr (std::is_integral_v<Cost>) {
    return std::int64_t{};
  } else if constexpr (std::is_floating_point_v<ticks_t<Cost>> && requires { cost * 1.0; }) {
    return cost * 1.0;
  } else {
    return cost;
  }
}

}  // namespace detail

/// What a `tracker` counts in, where costs are given as `Cost`: std::int64_t for an integer, and double for a float.
template <time_value Cost>
using tracked_time_t = decltype(detail::as_tracked(Cost{}));

/// Starts to follow a graph, with its edges, their delays, its channels and its dependencies as they are now.
///
/// The errors are `has_loop`, `has_branch`, `has_body`, `bad_cost` and `overflow`. O(edges + nodes log nodes).
template <graph Graph, time_map<node_t<Graph>> CostOf, handle Node = node_t<Graph>,
          time_value Time = tracked_time_t<answer_t<CostOf, Node>>>
constexpr result<tracker<Node, Time>, Node> track(const Graph& input, const CostOf& cost_of) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  const auto costs = detail::ticks_by_node<Time>(*source, cost_of);
  if (!costs) return costs.error();
  auto dag = detail::timed_dag_of(*source, *costs);
  if (!dag) return source->named(dag.error());
  return detail::access::make<tracker<Node, Time>>(*source, std::move(*dag));
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
