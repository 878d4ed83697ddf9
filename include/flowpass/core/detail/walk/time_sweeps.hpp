#pragma once

// Earliest and required times, for unlimited workers. The forward sweep rides on the topological sort, since a node's
// start is known just when it becomes ready. The backward sweep then finds each slack from those of the successors.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include <flowpass/analysis/times/node_times.hpp>
#include <flowpass/core/detail/orders.hpp>
#include <flowpass/core/ticks.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass::detail {

/// `later - earlier`, or 0 if they differ only as two sums of the same numbers may.
template <number Ticks>
constexpr Ticks time_gap(Ticks later, Ticks earlier) {
  if constexpr (std::is_floating_point_v<Ticks>) {
    constexpr int trusted_bits = std::min(std::numeric_limits<Ticks>::digits, 64) * 4 / 5;
    const Ticks noise = earlier / static_cast<Ticks>(std::uint64_t{1} << trusted_bits);
    const Ticks difference = saturating_subtract(later, earlier);
    return difference <= noise && difference >= -noise ? 0 : difference;
  } else {
    return saturating_subtract(later, earlier);
  }
}

/// How a node waits for its predecessors, where each edge means just that it starts when the other has ended. An arc is
/// the number of an item of the lists. `plan_waits` answers the same for delays, branches and loops.
template <number Ticks>
struct plain_waits {
  static constexpr bool are_plain = true;

  /// The earliest start that an arc allows its target.
  static constexpr Ticks arrival(id /*arc*/, id /*target*/, Ticks finish) { return finish; }
  /// A node's start, given the latest of its arrivals.
  static constexpr Ticks start_of(id /*node*/, Ticks latest_arrival) { return latest_arrival; }
  /// False for an arc that its target turned out not to wait for.
  static constexpr bool holds(id /*arc*/, id /*target*/) { return true; }
  /// How much later an arc's source could finish, before its target had to start later.
  static constexpr Ticks room(id /*arc*/, Ticks finish, Ticks start) { return time_gap(start, finish); }
  /// True if the target may start before the source has ended.
  static constexpr bool overlaps(id /*arc*/) { return false; }
  /// False for an id that stands for no node.
  static constexpr bool is_node(id /*node*/) { return true; }
};

/// As a deadline: each sink is required at the makespan.
struct at_makespan {};

template <time_value Time, successor_lists Lists, class Waits>
class time_sweeps {
  using Ticks = ticks_t<Time>;

 public:
  constexpr time_sweeps(const Lists& successors, Waits& waits) : successors_(successors), waits_(waits) {}

  std::vector<node_times<Time>> times;
  Ticks makespan = 0;

  /// Finds each start and finish. False if the lists have a cycle, or an unknown node.
  constexpr bool sweep_forward(const auto& cost_of) {
    node_array<id> waiting(size(), 0);
    if (count_predecessors(successors_, waiting.data(), first_arc_.data()) == none) return false;
    reset(times, size());
    forward_policy<decltype(cost_of)> policy{cost_of,           waits_,        {order_.data()},
                                             first_arc_.data(), ready_.data(), times.data()};
    release_in_turn(successors_, waiting.data(), policy);
    makespan = policy.makespan;
    return policy.queue.end == size();
  }

  /// Finds each required time and slack. `deadline_of(node, is_sink)` is asked about sinks, and about nodes that may
  /// end after those that wait for them.
  template <class DeadlineOf>
  constexpr void sweep_backward(const DeadlineOf& deadline_of) {
    const bool large = is_large(successors_);
    for (id at = size(); at-- > 0;) {
      if (large && at >= lookahead) prefetch_backward(at);
      if constexpr (Waits::are_plain && std::is_integral_v<Ticks> && std::same_as<DeadlineOf, at_makespan>) {
        require_exactly(order_[at]);
      } else {
        require_by_gaps(order_[at], deadline_of);
      }
    }
  }

  /// A chain that takes the whole makespan, and the arcs along it. The last backward sweep must have been from that.
  constexpr void trace_critical_path(std::vector<id>& nodes, std::vector<id>& arcs) const {
    node_array<id> path(size());
    node_array<id> steps(size());
    id length = 0;
    for (id node = first_critical(); node != none; ++length) {
      path[length] = node;
      node = next_critical(node, steps[length]);
    }
    nodes.assign(path.data(), path.data() + length);
    arcs.assign(steps.data(), steps.data() + std::max<id>(length, 1) - 1);
  }

  /// For each node, how much the makespan would fall if it cost nothing: at most to the longest path that avoids it.
  /// Such a path ends before it in the order, starts after it, or has an edge that jumps over it.
  [[nodiscard]] constexpr std::vector<Time> savings() const {
    std::vector<Time> saving(size(), Time{});
    node_array<id> position(size());
    heap<std::pair<Ticks, id>> jumps;  // By how much a path is short of the makespan, and where it goes on.
    for (id at = 0; at < size(); ++at) {
      position[order_[at]] = at;
      jumps.push({saturating_add(slack_of(order_[at]), start_of(order_[at])), at});
    }
    for (id at = 0; at < size(); ++at) {
      const id node = order_[at];
      while (!jumps.empty() && jumps.top().second <= at) jumps.pop();
      const auto cost = static_cast<Ticks>(finish_of(node) - start_of(node));
      if (slack_of(node) == 0) saving[node] = Time(jumps.empty() ? cost : std::min(cost, jumps.top().first));
      jumps.push({time_gap(makespan, finish_of(node)), none});
      each_held_arc(node, [&](id arc, id next) { jumps.push({slack_through(arc, node, next), position[next]}); });
    }
    return saving;
  }

 private:
  /// A queue of the ready nodes, which times each as it is taken.
  template <class CostOf>
  struct forward_policy {
    CostOf cost_of;
    Waits& waits;
    first_in_first_out queue;
    const id* first_arc;
    Ticks* ready;
    node_times<Time>* times;
    id arc = 0;
    Ticks finish = 0;  ///< Of the node that was taken last.
    Ticks makespan = 0;

    [[gnu::always_inline]] constexpr void offer(id node, bool is_ready, id after) {
      ready[node] = after == none ? Ticks{} : std::max(Ticks{ready[node]}, waits.arrival(arc++, node, finish));
      queue.offer(node, is_ready, after);
    }

    [[gnu::always_inline]] constexpr id take() {
      const id node = queue.take();
      if (node == none) return none;
      const Ticks start = waits.start_of(node, ready[node]);
      finish = saturating_add(start, cost_of(node));
      makespan = std::max(Ticks{makespan}, Ticks{finish});
      times[node].start = Time(start);
      times[node].finish = Time(finish);
      if constexpr (!Waits::are_plain) arc = first_arc[node];
      return node;
    }

    [[nodiscard]] constexpr id upcoming(id others) const { return queue.upcoming(others); }
  };

  [[nodiscard]] constexpr id size() const { return successors_.size(); }
  [[nodiscard]] constexpr Ticks start_of(id node) const { return ticks_of(times[node].start); }
  [[nodiscard]] constexpr Ticks finish_of(id node) const { return ticks_of(times[node].finish); }
  [[nodiscard]] constexpr Ticks slack_of(id node) const { return ticks_of(times[node].slack); }

  [[gnu::always_inline]] constexpr void prefetch_backward(id at) const {
    prefetch_header(successors_, order_[at - lookahead]);
    prefetch_items(successors_, order_[at - (lookahead / 2)]);
    prefetch(&times[order_[at - (lookahead / 2)]]);
  }

  /// Calls `visit(arc, successor)` for each arc that its target waits for.
  [[gnu::always_inline]] constexpr void each_held_arc(id node, const auto& visit) const {
    id arc = first_arc_[node];
    for (const auto item : successors_[node]) {
      if (const auto next = static_cast<id>(item); waits_.holds(arc, next)) visit(arc, next);
      ++arc;
    }
  }

  [[nodiscard]] constexpr Ticks slack_through(id arc, id node, id next) const {
    return saturating_add(slack_of(next), waits_.room(arc, finish_of(node), start_of(next)));
  }

  /// Whole numbers do not round, so one latest start for each node is all that its predecessors need.
  [[gnu::always_inline]] constexpr void require_exactly(id node) {
    Ticks* const latest_start = ready_.data();
    Ticks required = makespan;
    for (const auto next : successors_[node])
      required = std::min(Ticks{required}, Ticks{latest_start[static_cast<id>(next)]});
    const auto slack = static_cast<Ticks>(required - finish_of(node));
    latest_start[node] = static_cast<Ticks>(start_of(node) + slack);
    times[node].required = Time(required);
    times[node].slack = Time(slack);
  }

  /// Slack is summed from the gaps between nodes, never found as a difference of two long sums, so rounding cannot
  /// make it negative or leave any on the critical path.
  template <class DeadlineOf>
  constexpr void require_by_gaps(id node, const DeadlineOf& deadline_of) {
    const auto deadline = [&]([[maybe_unused]] bool is_sink) {
      if constexpr (!std::same_as<DeadlineOf, at_makespan>) {
        if (waits_.is_node(node)) return deadline_of(node, is_sink);
      }
      return makespan;
    };
    Ticks slack = std::numeric_limits<Ticks>::max();
    bool is_sink = true;
    bool overlaps = false;
    each_held_arc(node, [&](id arc, id next) {
      slack = std::min(Ticks{slack}, slack_through(arc, node, next));
      is_sink = false;
      overlaps = overlaps || waits_.overlaps(arc);
    });
    Ticks required = is_sink ? deadline(true) : saturating_add(slack, finish_of(node));
    if (overlaps) required = std::min(Ticks{required}, deadline(false));
    if (is_sink || overlaps) slack = std::min(Ticks{slack}, time_gap(required, finish_of(node)));
    times[node].required = Time(required);
    times[node].slack = Time(slack);
  }

  [[nodiscard]] constexpr id first_critical() const {
    for (id at = 0; at < size(); ++at) {
      if (const id node = order_[at]; slack_of(node) == 0 && start_of(node) == 0 && waits_.is_node(node)) return node;
    }
    return none;
  }

  /// The first successor that has no slack and starts as soon as this node lets it, or `none`.
  constexpr id next_critical(id node, id& arc) const {
    arc = first_arc_[node];
    for (const auto item : successors_[node]) {
      const auto next = static_cast<id>(item);
      if (waits_.holds(arc, next) && slack_through(arc, node, next) == 0) return next;
      ++arc;
    }
    return none;
  }

  const Lists& successors_;
  Waits& waits_;
  node_array<id> order_{std::size_t{size()} + 1};
  node_array<id> first_arc_{size()};
  node_array<Ticks> ready_{size()};  ///< The latest arrival at each node, and later its latest start.
};

}  // namespace flowpass::detail
