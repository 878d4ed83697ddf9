#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/workload.hpp>
#include <flowpass/analysis/times/node_times.hpp>
#include <flowpass/core/time.hpp>

namespace flowpass::detail {

template <number Ticks>
struct timed_wait {
  id source = none;
  id edge = none;
  Ticks arrival = {};
};

/// The two sweeps over a graph with unlimited devices. A loop's body is taken once, and its exits wait for the end of
/// that body, which is one more node after the graph's own.
template <number Ticks>
class time_sweeps {
  using wait = timed_wait<Ticks>;

 public:
  /// A graph with branches or loops needs its `work`.
  constexpr time_sweeps(const basic_plan& source, const std::optional<workload>& work, const std::vector<Ticks>& costs,
                        std::vector<Ticks> delays, merge_input merge)
      : start(costs.size(), 0),
        source_(&source),
        work_(work ? &*work : nullptr),
        channels_(channels_of(source.records())),
        delays_(std::move(delays)),
        merge_(merge) {
    if (source.records().frames > 1) add_body_ends();
    finish = longest_paths(start, order(), direction::forward, [&](id node, auto finished) {
      each_wait(node, finished, [&](const wait& it) { start[node] = std::max(start[node], it.arrival); });
      finished.offer(node, saturating_add(start[node], is_body_end(node) ? Ticks{} : costs[node]));
      if (finished[node] < makespan) return;
      makespan = finished[node];
      last_ = node;
    });
  }

  /// Slack is summed from the gaps between nodes, never found as a difference of two long sums, so rounding cannot
  /// make it negative or leave any on the critical path.
  /// `deadline_of(node, is_sink)` is asked about sinks, and about nodes that may end after those that wait for them.
  /// The ends of bodies follow the graph's nodes in the result.
  template <class Time>
  constexpr std::vector<node_times<Time>> with_slack(const auto& deadline_of) const {
    std::vector<node_times<Time>> times(start.size(), node_times<Time>{});
    flags has_consumer(count_of(start));
    flags leads;
    const auto step = [&](id node, auto slack) {
      Ticks required = has_consumer[node] ? saturating_add(slack[node], finish[node]) : deadline_of(node, true);
      if (leads[node]) required = std::min(required, deadline_of(node, false));
      if (!has_consumer[node] || leads[node]) slack.offer(node, gap(required, finish[node]));
      times[node] = {Time(start[node]), Time(finish[node]), Time(required), Time(slack[node])};
      each_wait(node, finish, [&](const wait& it) {
        slack.offer(it.source, saturating_add(slack[node], room_in(it, node)));
        has_consumer.set(it.source);
        if (it.edge != none && source_->records().delay(it.edge) < 0) leads.set(it.source);
      });
    };
    longest_paths(std::vector(start.size(), std::numeric_limits<Ticks>::max()), order(), direction::backward, step,
                  std::greater<>{});
    return times;
  }

  /// For each node, how much the makespan would fall if it cost nothing: at most to the longest path that avoids it.
  /// Such a path ends before it in the order, starts after it, or has an edge that jumps over it.
  [[nodiscard]] constexpr std::vector<Ticks> savings() const {
    const std::vector<node_times<Ticks>> times =
        with_slack<Ticks>([&](id /*node*/, bool /*is_sink*/) { return makespan; });
    const std::span<const id> order = this->order();
    const std::vector<id> position = positions(order, count_of(start));
    std::vector<Ticks> saving(start.size(), 0);
    heap<std::pair<Ticks, id>>
        jumps;  // By how much a path is short of the makespan, and the position at which it goes on.
    const auto outputs = group<wait>(count_of(start), [&](auto emit) {
      for (const id node : order)
        each_wait(node, finish, [&](const wait& it) { emit(it.source, wait{node, it.edge, room_in(it, node)}); });
    });
    for (const id node : order) jumps.push({saturating_add(times[node].slack, start[node]), position[node]});
    for (const id node : order) {
      while (!jumps.empty() && jumps.top().second <= position[node]) jumps.pop();
      const auto cost = static_cast<Ticks>(finish[node] - start[node]);
      if (times[node].slack == 0) saving[node] = jumps.empty() ? cost : std::min(cost, jumps.top().first);
      jumps.push({gap(makespan, finish[node]), none});
      for (const wait& it : outputs[node])
        jumps.push({saturating_add(times[it.source].slack, it.arrival), position[it.source]});
    }
    saving.resize(source_->id_limit(), 0);
    return saving;
  }

  constexpr void trace_critical_path(std::vector<id>& nodes, std::vector<id>& edges) const {
    for (id node = last_; node != none;) {
      if (!is_body_end(node)) nodes.push_back(node);
      wait cause;
      each_wait(node, finish, [&](const wait& it) {
        if (cause.source == none && it.arrival == start[node] && room_in(it, node) == 0) cause = it;
      });
      if (cause.edge != none && !is_body_end(node)) edges.push_back(cause.edge);
      node = cause.source;
    }
    std::reverse(nodes.begin(), nodes.end());
    std::reverse(edges.begin(), edges.end());
  }

  std::vector<Ticks> start;
  std::vector<Ticks> finish;
  Ticks makespan = 0;

 private:
  [[nodiscard]] constexpr bool is_body_end(id node) const { return node >= source_->id_limit(); }
  [[nodiscard]] constexpr std::span<const id> order() const {
    return order_with_ends_.empty() ? source_->order() : std::span<const id>(order_with_ends_);
  }

  /// A loop without an exit needs no end.
  constexpr void add_body_ends() {
    const topology& graph = source_->records();
    const adjacency successors = precedence_with_body_ends(graph, work_->frames);
    order_with_ends_ = kahn_order(successors);
    std::erase_if(order_with_ends_,
                  [&](id node) { return is_body_end(node) ? successors[node].empty() : !graph.live(node); });
    start.assign(successors.size(), 0);
    next_iterations_ = group(graph.frames, [&](auto emit) {
      for (const id node : source_->order()) {
        if (graph.role_of(node) == role::next_iteration) emit(work_->frames.of_inputs[node], node);
      }
    });
  }

  /// `later - earlier`, or 0 if they differ only as two sums of the same numbers may.
  static constexpr Ticks gap(Ticks later, Ticks earlier) {
    const Ticks difference = saturating_subtract(later, earlier);
    if constexpr (std::is_floating_point_v<Ticks>) {
      const Ticks noise =
          earlier / static_cast<Ticks>(std::uint64_t{1} << (std::min(std::numeric_limits<Ticks>::digits, 64) * 4 / 5));
      if (difference <= noise && difference >= -noise) return 0;
    }
    return difference;
  }

  /// How much later the source of a wait could end, before `node` had to start later.
  [[nodiscard]] constexpr Ticks room_in(const wait& it, id node) const {
    const double delay = it.edge == none ? 0 : delay_of(it.edge);
    if (delay >= 0 || it.arrival > 0) return gap(start[node], it.arrival);
    return gap(delayed(start[node], -delay), finish[it.source]);
  }

  /// How often an edge's delay is waited out.
  [[nodiscard]] constexpr std::uint64_t uses_of(id edge) const {
    if (work_ == nullptr) return 1;
    return work_->dead_edges[edge] ? 0 : work_->signals_of(source_->records().edges[edge].source);
  }

  /// A negative delay is gained only once.
  [[nodiscard]] constexpr double delay_of(id edge) const {
    const double delay = source_->records().delay(edge);
    return delay * static_cast<double>(delay < 0 ? std::min<std::uint64_t>(uses_of(edge), 1) : uses_of(edge));
  }

  [[nodiscard]] constexpr wait wait_along(id edge, const auto& finished) const {
    const id source = source_->records().edges[edge].source;
    const Ticks asked = delays_.empty() ? Ticks{} : saturating_times(delays_[edge], uses_of(edge));
    return {source, edge, delayed(saturating_add(finished[source], asked), delay_of(edge))};
  }

  /// The end of a body waits for its next_iterations, and for the delays on their back edges.
  constexpr void each_wait_of_body(id frame, const auto& finished, const auto& visit) const {
    const topology& graph = source_->records();
    for (const id next : next_iterations_[frame]) {
      visit(wait{next, none, finished[next]});
      for (const id edge : source_->outputs(next)) {
        if (graph.is_back_edge(graph.edges[edge]) && graph.delay(edge) >= 0) visit(wait_along(edge, finished));
      }
    }
  }

  /// Visits the inputs that hold `node` up.
  constexpr void each_wait(id node, const auto& finished, const auto& visit) const {
    const topology& graph = source_->records();
    if (is_body_end(node)) return each_wait_of_body(node - graph.node_count(), finished, visit);
    const bool is_merge = graph.may_have(role::merge) && graph.role_of(node) == role::merge;
    const bool takes_earliest = is_merge && merge_ == merge_input::earliest;
    wait earliest;
    for (const id edge : source_->inputs(node)) {
      const edge_record& it = graph.edges[edge];
      if (is_merge && graph.is_back_edge(it)) continue;
      if (is_merge && it.is_data() && uses_of(edge) == 0 && !work_->dead_nodes[node]) continue;
      const wait input = wait_along(edge, finished);
      if (!takes_earliest || !it.is_data()) {
        visit(input);
      } else if (earliest.source == none || input.arrival < earliest.arrival) {
        earliest = input;
      }
    }
    if (earliest.source != none) visit(earliest);
    if (const id send = send_of(graph, channels_, node); send != none) visit(wait{send, none, finished[send]});
    if (graph.frames > 1 && graph.role_of(node) == role::exit) {
      const id end = graph.node_count() + work_->frames.of_inputs[node];
      visit(wait{end, none, finished[end]});
    }
  }

  const basic_plan* source_;
  const workload* work_;
  std::vector<channel_ends> channels_;
  std::vector<Ticks> delays_;
  merge_input merge_;
  std::vector<id> order_with_ends_;  ///< Empty without loops.
  adjacency next_iterations_;        ///< Of each frame.
  id last_ = none;
};

}  // namespace flowpass::detail
