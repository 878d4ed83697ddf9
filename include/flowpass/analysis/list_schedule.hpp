#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/sweeps.hpp>
#include <flowpass/detail/heap.hpp>
#include <flowpass/detail/stop.hpp>

namespace flowpass {

/// Who ran each node.
struct worker_schedule {
  std::vector<node_id> started = {};       ///< The nodes in the order in which they started.
  std::vector<std::uint32_t> worker = {};  ///< For each node. Pool p has the workers from p times their number on.
  double makespan = 0;
};

namespace detail {

class worker_pools {
 public:
  constexpr worker_pools(std::span<const double> cost, std::span<const double> urgency, id workers,
                         std::span<const id> pool_of)
      : cost_(cost), urgency_(urgency), workers_(workers), pool_of_(pool_of) {
    pools_.assign(pool_of.empty() ? 1 : std::ranges::max(pool_of) + 1, pool{});
    made.worker.assign(cost.size(), 0);
    made.started.reserve(cost.size());
  }

  worker_schedule made;

  constexpr void offer(id node, bool is_ready, id /*after*/) {
    if (!is_ready) return;
    pools_[pool_number(node)].ready.push({-urgency_[node], node});
    stirred_.push_back(pool_number(node));
  }

  constexpr id take() {
    for (const id number : stirred_) dispatch(number);
    stirred_.clear();
    if (running_.empty()) return none;
    const auto [finish, node] = running_.pop();
    made.makespan = finish;
    pools_[pool_number(node)].idle.push_back(made.worker[node]);
    stirred_.push_back(pool_number(node));
    return node;
  }

 private:
  struct pool {
    heap<std::pair<double, id>> ready = {};
    std::vector<id> idle = {};
    id opened = 0;
  };

  [[nodiscard]] constexpr id pool_number(id node) const { return pool_of_.empty() ? 0 : pool_of_[node]; }

  constexpr void dispatch(id number) {
    for (pool& it = pools_[number]; !it.ready.empty() && (!it.idle.empty() || it.opened < workers_);
         it.idle.pop_back()) {
      if (it.idle.empty()) it.idle.push_back((number * workers_) + it.opened++);
      const id node = made.started.emplace_back(it.ready.pop().second);
      made.worker[node] = it.idle.back();
      running_.push({made.makespan + cost_[node], node});
    }
  }

  std::span<const double> cost_;
  std::span<const double> urgency_;
  id workers_;
  std::span<const id> pool_of_;
  std::vector<pool> pools_;
  std::vector<id> stirred_;
  heap<std::pair<double, id>> running_;
};

}  // namespace detail

/// List scheduling, as a task runtime does it: whenever a node ends, each free worker takes the most urgent ready node,
/// ties by id. With `pool_of`, each pool has that many workers, for its own nodes. O(edges + nodes log nodes).
constexpr worker_schedule list_schedule(const adjacency& successors, std::span<const double> cost,
                                        std::span<const double> urgency, std::uint32_t workers,
                                        std::span<const std::uint32_t> pool_of = {}) {
  const node_id nodes = successors.size();
  detail::require(cost.size() >= nodes && urgency.size() >= nodes && (pool_of.empty() || pool_of.size() >= nodes),
                  "list_schedule was not given a cost, an urgency and any pool for each node");
  detail::worker_pools policy(cost, urgency, workers, pool_of);
  ready_loop(successors, policy);
  return std::move(policy.made);
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
