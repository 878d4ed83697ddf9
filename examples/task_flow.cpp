// Removes the implied dependencies of a Taskflow graph, runs it, and checks that the run kept every original one.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <iostream>
#include <unordered_set>
#include <vector>

#include <taskflow/taskflow.hpp>

#include <flowpass/analysis/implied_edges.hpp>
#include <flowpass/core/adaptors.hpp>

namespace {

// [reduce]
// A set, because `remove_dependency` removes all parallel edges at once.
std::unordered_set<tf::Task> successors_of(const tf::Task& task) {
  std::unordered_set<tf::Task> successors;
  task.for_each_successor([&](const tf::Task& next) { successors.insert(next); });
  return successors;
}

bool reduce(tf::Taskflow& flow) {
  std::vector<tf::Task> tasks;
  flow.for_each_task([&](const tf::Task& task) { tasks.push_back(task); });
  const auto follows_a_condition = [](const tf::Task& task) { return task.num_weak_dependencies() > 0; };
  if (std::ranges::any_of(tasks, follows_a_condition)) return false;

  const auto implied = flowpass::implied_edges(flowpass::from_successors(tasks, &successors_of));
  if (!implied) return false;
  for (const auto& [source, target] : *implied) flow.remove_dependency(source, target);
  return true;
}
// [reduce]

constexpr std::size_t side = 8;

struct cell {
  tf::Task task;
  int start = 0;
  int finish = 0;
};

using grid = std::array<std::array<cell, side>, side>;
using dependency = flowpass::edge_ends<const cell*>;

/// Each cell waits for all those above it and to its left, as in an alignment with gaps of any length.
std::vector<dependency> add_dependencies(grid& cells) {
  std::vector<dependency> added;
  const auto link = [&](cell& source, cell& target) {
    source.task.precede(target.task);
    added.push_back({&source, &target});
  };
  for (std::size_t row = 0; row < side; ++row) {
    for (std::size_t column = 0; column < side; ++column) {
      for (std::size_t above = 0; above < row; ++above) link(cells[above][column], cells[row][column]);
      for (std::size_t left = 0; left < column; ++left) link(cells[row][left], cells[row][column]);
    }
  }
  return added;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): Taskflow throws if it cannot start its threads.
  tf::Taskflow flow;
  std::atomic<int> ticks = 0;
  grid cells;
  for (auto& row : cells) {
    for (cell& own : row) {
      own.task = flow.emplace([&own, &ticks] {
        own.start = ++ticks;
        own.finish = ++ticks;
      });
    }
  }
  const std::vector<dependency> original = add_dependencies(cells);
  if (!reduce(flow)) return 1;
  tf::Executor(4).run(flow).wait();

  std::size_t remaining = 0;
  flow.for_each_task([&](const tf::Task& task) { remaining += task.num_successors(); });
  const auto was_kept = [](const dependency& edge) { return edge.source->finish < edge.target->start; };
  const auto kept = static_cast<std::size_t>(std::ranges::count_if(original, was_kept));
  std::cout << remaining << " of " << original.size() << " dependencies remain, and the run kept " << kept << '\n';
  const std::size_t between_neighbours = 2 * side * (side - 1);
  return remaining == between_neighbours && kept == original.size() ? 0 : 1;
}
