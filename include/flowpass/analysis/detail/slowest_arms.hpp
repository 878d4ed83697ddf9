#pragma once

// Where just one body of a `one_of` runs and nobody has said which, it is the slowest. A body takes its work shared
// among the slots of its device, or its longest path if that is more, which is exact for one slot and for very many.
// Each inner node comes before its owner in the plan's order, so one sweep chooses from the inside out.

#include <algorithm>
#include <vector>

#include <flowpass/analysis/detail/run_counts.hpp>

namespace flowpass::detail {

class arm_chooser {
 public:
  constexpr explicit arm_chooser(run_counts& work) : work_(work) {}

  /// Call this for each node in the plan's order, with the cost of one run of it.
  constexpr void add(id node, double cost, id slots) {
    const double own = cost * static_cast<double>(work_.runs_of(node));
    const body_time inside = graph_.is_owner(node) ? keep_slowest(node, slots) : body_time{};
    const id body = graph_.body_of(node);
    if (body == none) return;
    const double finish = ready_[node] + inside.path + own;
    bodies_[body].work += inside.work + own;
    bodies_[body].path = std::max(bodies_[body].path, finish);
    for (const id edge : work_.source->outputs(node)) {
      const double delay = graph_.delay(edge);
      const double waited = delay > 0 ? delay * static_cast<double>(work_.runs_of(node)) : delay;
      const id next = graph_.lifted(graph_.edges[edge].target, body);
      double& arrival = next == none ? bodies_[body].path : ready_[next];
      arrival = std::max(arrival, finish + waited);
    }
  }

 private:
  struct body_time {
    double work = 0;
    double path = 0;

    [[nodiscard]] constexpr double on(id slots) const { return std::max(work / std::max<id>(slots, 1), path); }
  };

  /// Of equals, the first.
  constexpr body_time keep_slowest(id owner, id slots) {
    id slowest = none;
    for (const id body : graph_.bodies.of_owner(owner)) {
      if (work_.turns[body] == 0) continue;
      if (slowest == none || bodies_[body].on(slots) > bodies_[slowest].on(slots)) slowest = body;
    }
    for (const id body : graph_.bodies.of_owner(owner)) {
      if (body != slowest) work_.turns[body] = 0;
    }
    return slowest == none ? body_time{} : bodies_[slowest];
  }

  run_counts& work_;
  const topology& graph_ = *work_.graph;
  std::vector<body_time> bodies_ = std::vector<body_time>(work_.turns.size(), body_time{});
  std::vector<double> ready_ = std::vector<double>(graph_.node_count(), 0);  ///< Since the node's body began.
};

/// Leaves at most one body of each owner to run. `costs` has that of one run of each node, and `slots_of(node)` says
/// how many nodes its device runs at once.
template <number Ticks>
constexpr void take_slowest_arms(run_counts& work, const std::vector<Ticks>& costs, const auto& slots_of) {
  if (!work.graph->has_bodies()) return;
  arm_chooser chooser(work);
  for (const id node : work.source->order()) chooser.add(node, static_cast<double>(costs[node]), slots_of(node));
  work.count_body_runs();
}

/// The same where one node runs at a time.
template <number Ticks>
constexpr void take_slowest_arms(run_counts& work, const std::vector<Ticks>& costs) {
  take_slowest_arms(work, costs, [](id /*node*/) { return id{1}; });
}

}  // namespace flowpass::detail
