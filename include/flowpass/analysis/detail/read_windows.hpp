#pragma once

// When a node may read mutable state a second time, and get what it got before: if nothing may write that state, or if
// the edges put all that may in a row, and the node between two neighbours of the row.

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/reachability.hpp>
#include <flowpass/core/variables.hpp>

namespace flowpass::detail {

struct read_windows {
  flags is_racing = {};  ///< The readers that have no window.
  /// For each of the others: the next node that may write each state that it reads, or its outermost owner.
  adjacency next_writers = {};
};

class read_window_finder {
  /// Calls `visit(reader, state)` for each read of state that may change.
  constexpr void each_read(const auto& visit) const {
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (readers_[ends.target] && state_.on(edge) && is_written_[state_.origin_on(edge)])
        visit(ends.target, state_.storage_on(edge));
    });
  }

 public:
  /// `readers` are the pure nodes to ask about.
  constexpr read_window_finder(const basic_plan& source, const variables& state, const flags& readers)
      : source_(source), state_(state), readers_(readers) {}

  constexpr read_windows find() && {
    std::vector<node_pair> needed;
    if (!paths_are_orders()) {
      each_read([&](id reader, id /*state*/) { found_.is_racing.set(reader); });
    } else if (is_written_.any()) {
      needed = orders_with_neighbours();
    }
    const flags holds = hold(needed);
    for (id number = 0; number < needed.size(); ++number) {
      const auto [earlier, later] = needed[number];
      if (!holds[number]) found_.is_racing.set(readers_[earlier] ? earlier : later);
    }
    found_.next_writers = group(graph_.node_count(), [&](auto emit) {
      for (const auto& [earlier, later] : needed) {
        if (readers_[earlier] && !found_.is_racing[earlier]) emit(earlier, later);
      }
    });
    return std::move(found_);
  }

 private:
  /// True if each path is an order, and starts at a node that is live whenever its end is.
  [[nodiscard]] constexpr bool paths_are_orders() const {
    constexpr std::array steering{role::switch_, role::merge, role::trigger, role::recv};
    const auto is_there = [&](role kind) { return graph_.may_have(kind); };
    return !graph_.may_have_loose_edges() && graph_.frames <= 1 && std::ranges::none_of(steering, is_there);
  }

  /// For each state, the outermost nodes that may write it, in the plan's order.
  [[nodiscard]] constexpr adjacency rows_of_writers() const {
    const adjacency written_by = group(graph_.node_count(), [&](auto emit) {
      each_edge(graph_, [&](id edge, const edge_record& ends) {
        if (state_.on(edge) && state_.may_write(edge)) emit(graph_.outermost(ends.target), state_.storage_on(edge));
      });
    });
    return group(state_.id_limit(), [&](auto emit) {
      for (const id node : source_.order()) {
        for (const id state : written_by[node]) emit(state, node);
      }
    });
  }

  [[nodiscard]] constexpr flags broken_rows(const adjacency& rows) const {
    std::vector<node_pair> neighbours;
    std::vector<id> at_stake;
    for (id state = 0; state < rows.size(); ++state) {
      const std::span<const id> row = rows[state];
      for (std::size_t at = 1; at < row.size(); ++at) {
        if (row[at - 1] == row[at]) continue;
        neighbours.push_back({row[at - 1], row[at]});
        at_stake.push_back(state);
      }
    }
    const flags holds = hold(neighbours);
    flags is_broken;
    for (id number = 0; number < neighbours.size(); ++number) {
      if (!holds[number]) is_broken.set(at_stake[number]);
    }
    return is_broken;
  }

  constexpr std::vector<node_pair> orders_with_neighbours() {
    const adjacency rows = rows_of_writers();
    const flags is_broken = broken_rows(rows);
    std::vector<id> step = zeros(graph_.node_count());
    for (id count = 0; const id node : source_.order()) step[node] = count++;
    std::vector<node_pair> needed;
    each_read([&](id reader, id state) {
      if (is_broken[state]) found_.is_racing.set(reader);
      const std::span<const id> row = rows[state];
      const auto next = std::ranges::partition_point(row, [&](id writer) { return step[writer] < step[reader]; });
      if (next != row.begin()) needed.push_back({*(next - 1), reader});
      if (next != row.end()) needed.push_back({reader, *next});
    });
    return needed;
  }

  [[nodiscard]] constexpr flags hold(const std::vector<node_pair>& orders) const {
    if (orders.empty()) return {};
    return precedes(source_, orders);
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  const variables& state_;
  const flags& readers_;
  flags is_written_ = state_.written_origins();
  read_windows found_;
};

}  // namespace flowpass::detail
