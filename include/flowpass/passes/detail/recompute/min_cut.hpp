#pragma once

// A maximum flow by Dinic's method: label the nodes by their distance from the source over arcs with room, fill all the
// shortest paths, and repeat until the sink is out of reach. The nodes that are still in reach are one side of a
// minimum cut.

#include <algorithm>
#include <vector>

#include <flowpass/core/lists.hpp>
#include <flowpass/core/search.hpp>

namespace flowpass::detail {

class flow_network {
 public:
  static constexpr id source = 0;
  static constexpr id sink = 1;

  constexpr explicit flow_network(id nodes) : distance_(nodes, none) {}

  constexpr void add_arc(id from, id to, double capacity) {
    arcs_.push_back({to, capacity});
    arcs_.push_back({from, 0});
  }

  /// The greatest flow, or some flow if the steps run out. Each path must have an arc of finite capacity.
  constexpr double fill(step_budget& budget) {
    leaving_ = group(count_of(distance_), [&](auto emit) {
      for (id number = 0; number < arcs_.size(); ++number) emit(arcs_[number ^ 1U].to, number);
    });
    double flow = 0;
    while (label() && !budget.is_spent()) {
      budget.spend(static_cast<double>(arcs_.size()));
      flow += fill_shortest_paths(budget);
    }
    return flow;
  }

  [[nodiscard]] constexpr bool is_beside_source(id node) const { return distance_[node] != none; }

 private:
  struct arc {
    id to = none;
    double room = 0;
  };

  /// True if the sink is in reach.
  constexpr bool label() {
    std::ranges::fill(distance_, none);
    distance_[source] = 0;
    std::vector<id> queue(1, source);
    for (std::size_t at = 0; at < queue.size(); ++at) {
      for (const id number : leaving_[queue[at]]) {
        const auto [to, room] = arcs_[number];
        if (room <= 0 || distance_[to] != none) continue;
        distance_[to] = distance_[queue[at]] + 1;
        if (to != sink) queue.push_back(to);
      }
    }
    return distance_[sink] != none;
  }

  /// Sends all that a path can take, and cuts it back to before its first full arc.
  constexpr double send_along(std::vector<id>& path) {
    double most = unlimited;
    for (const id number : path) most = std::min(most, arcs_[number].room);
    for (const id number : path) {
      arcs_[number].room -= most;
      arcs_[number ^ 1U].room += most;
    }
    path.erase(std::ranges::find_if(path, [&](id number) { return arcs_[number].room <= 0; }), path.end());
    return most;
  }

  /// It also takes longer paths whose distances rise up to the last arc, which saves many rounds.
  constexpr double fill_shortest_paths(step_budget& budget) {
    std::vector<id> cursor = leaving_.first;
    std::vector<id> path;
    double flow = 0;
    while (!budget.is_spent()) {
      const id node = path.empty() ? source : arcs_[path.back()].to;
      if (node == sink) {
        budget.spend(static_cast<double>(path.size()));
        flow += send_along(path);
      } else if (cursor[node] < leaving_.first[node + 1]) {
        const id number = leaving_.items[cursor[node]];
        const auto [to, room] = arcs_[number];
        const bool is_open =
            to == sink || (distance_[to] == distance_[node] + 1 && cursor[to] < leaving_.first[to + 1]);
        room > 0 && is_open ? path.push_back(number) : void(++cursor[node]);
      } else if (path.empty()) {
        break;
      } else {
        path.pop_back();
      }
    }
    return flow;
  }

  std::vector<arc> arcs_;  ///< Each is beside its reverse.
  adjacency leaving_;
  std::vector<id> distance_;
};

}  // namespace flowpass::detail
