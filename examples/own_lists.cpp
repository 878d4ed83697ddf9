// The code in the manual about graphs that are only lists.

#include <cstddef>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <flowpass/analysis/implied_edges.hpp>
#include <flowpass/analysis/reachability.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/analysis/topological_order.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/transitive_reduction.hpp>

// [indexed]
struct step {
  int minutes = 0;
  std::vector<std::size_t> waits = {};
};
struct recipe {
  std::vector<step> steps;
};

template <>
struct flowpass::graph_traits<recipe> {
  using node = std::size_t;
  static std::size_t node_count(const recipe& graph) { return graph.steps.size(); }
  static const auto& predecessors(const recipe& graph, node index) { return graph.steps[index].waits; }
};
// [indexed]

// [hasher]
struct tile {
  std::size_t row, column;
  bool operator==(const tile&) const = default;
};

template <>
struct flowpass::hasher<tile> {
  std::size_t operator()(const tile& key) const { return (key.row << 16U) + key.column; }
};
// [hasher]

namespace {

void show_lists() {
  // [lists]
  const std::vector<std::vector<int>> successors{{1, 2, 3}, {2}, {3}, {}};
  for (const auto& [source, target] : flowpass::implied_edges(successors).value())
    std::cout << source << " -> " << target << " is implied\n";
  // [lists]
}

void show_map() {
  // [map]
  const std::map<std::string, std::vector<std::string>> needs{{"app", {"lib", "libc"}}, {"lib", {"libc"}}};
  for (const auto& name : flowpass::topological_order(flowpass::from_inputs(needs)).value())
    std::cout << "build " << name << '\n';
  // [map]
}

void show_chain() {
  const recipe graph{{{2}, {9, {0}}, {1, {0, 1}}}};
  const auto minutes_of = [&](std::size_t index) { return graph.steps[index].minutes; };
  // [chain]
  const auto times = flowpass::estimate_times(flowpass::optimize(flowpass::transitive_reduction(graph)), minutes_of);
  std::cout << (times ? std::to_string(times->makespan) + " minutes" : flowpass::message(times.error())) << '\n';
  // [chain]
}

bool tiles_are_handles() {
  const std::vector<std::pair<tile, tile>> edges{{{0, 0}, {0, 1}}, {{0, 1}, {1, 1}}};
  return flowpass::precedes(flowpass::from_edges(edges), {0, 0}, {1, 1}).value();
}

}  // namespace

int main() {
  show_lists();
  show_map();
  show_chain();
  return tiles_are_handles() ? 0 : 1;
}
