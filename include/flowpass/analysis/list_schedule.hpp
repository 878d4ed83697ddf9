#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/event_loop.hpp>
#include <flowpass/detail/stop.hpp>

namespace flowpass {

/// Who ran each node.
struct worker_schedule {
  std::vector<node_id> started = {};       ///< The nodes in the order in which they started.
  std::vector<std::uint32_t> worker = {};  ///< For each node. Pool p has the workers from p times their number on.
  double makespan = 0;
};

namespace detail {

/// Gives the worker that was freed last, which so tends to take the successor of its own node.
struct worker_stack {
  std::vector<id> workers = {};

  [[nodiscard]] constexpr bool empty() const { return workers.empty(); }
  constexpr void clear() { workers.clear(); }
  constexpr void push(id worker) { workers.push_back(worker); }

  constexpr id pop() {
    const id latest = workers.back();
    workers.pop_back();
    return latest;
  }
};

/// Pools of workers, as the `Machine` of an `event_loop`.
struct worker_pools {
  using ticks = double;
  using key = double;
  using idle_slots = worker_stack;

  static constexpr bool sees_ends_together = false;

  std::span<const double> cost;
  std::span<const double> urgency;
  id workers;
  std::span<const id> pool_of;
  worker_schedule& made;

  [[nodiscard]] constexpr id resource_count() const { return pool_of.empty() ? 1 : std::ranges::max(pool_of) + 1; }
  [[nodiscard]] constexpr id slots_of(id /*pool*/) const { return workers; }
  [[nodiscard]] constexpr id resource_of(id node) const { return pool_of.empty() ? 0 : pool_of[node]; }
  [[nodiscard]] constexpr id first_worker_for(id node) const { return resource_of(node) * workers; }
  [[nodiscard]] constexpr id slot_of(id node) const { return made.worker[node] - first_worker_for(node); }
  [[nodiscard]] constexpr double key_of(id node, double /*now*/) const { return -urgency[node]; }
  static constexpr bool note_ready(id /*node*/, double /*now*/, id /*after*/) { return true; }

  constexpr void start(id node, id slot, double now, id /*freed_by*/, heap<std::pair<double, id>>& ends) {
    made.started.push_back(node);
    made.worker[node] = first_worker_for(node) + slot;
    made.makespan = std::max(made.makespan, now + cost[node]);
    ends.push({now + cost[node], node});
  }
};

/// `list_schedule` for a search, which uses the same memory each time.
struct worker_runs {
  worker_schedule made = {};
  event_loop<worker_pools> loop = {};

  constexpr void run(const adjacency& successors, std::span<const double> cost, std::span<const double> urgency,
                     id workers, std::span<const id> pool_of) {
    made.started.clear();
    made.started.reserve(cost.size());
    made.worker.assign(cost.size(), 0);
    made.makespan = 0;
    worker_pools pools{cost, urgency, workers, pool_of, made};
    loop.run(successors, pools);
  }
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
  detail::worker_runs runs;
  runs.run(successors, cost, urgency, workers, pool_of);
  return std::move(runs.made);
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
