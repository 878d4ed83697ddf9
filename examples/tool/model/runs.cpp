#include "model/runs.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>

#include "model/passes.hpp"

namespace tool {

std::uint64_t planned_run::peak() const {
  std::uint64_t most = 0;
  for (const auto& arena : planned.offsets.arenas) most = std::max(most, arena.peak);
  return most;
}

graph ordered_for_speed(const graph& source, const machine& given, double effort) {
  if (given.slots > 1) return streamed(source, *given.slots, effort).graph;
  machine free = given;
  free.slots = 1;
  free.fuses_clusters = true;
  const schedule run = simulated(source, free);

  // A recv comes just before what needs it. Any sooner it would hold up its device, and take room.
  const plan& checked = run.graph;
  const auto turn_of = [&](flowpass::node_id node) {
    return std::pair(checked.records().role_of(node) == flowpass::role::recv, run.nodes.by_id()[node].start);
  };
  std::vector<flowpass::node_id> by_start(checked.order().begin(), checked.order().end());
  std::ranges::stable_sort(by_start, {}, turn_of);
  std::vector<node_index> order =
      flowpass::depth_first_order({checked.successors()}, by_start, flowpass::direction::forward, false);
  std::erase_if(order, [&](node_index index) { return index >= source.nodes.size(); });
  return ordered_as(source, order);
}

planned_run planned_and_run(const graph& listed, const machine& given, const arena_rules& rules, double effort) {
  allocated_graph planned = allocated(listed, rules, effort);
  schedule run = simulated_as_listed(planned.graph, given);
  return {std::move(planned), std::move(run)};
}

}  // namespace tool
