// A task runtime whose tasks only say what they read and write. It runs a tiled Cholesky factorisation on threads.

#include <atomic>
#include <cstddef>
#include <functional>
#include <iostream>
#include <span>
#include <thread>
#include <vector>

#include <flowpass/core/apply.hpp>
#include <flowpass/passes/infer_dependencies.hpp>

#include "tiled_matrix.hpp"

// [describe]
struct task {
  std::function<void()> work = {};
  std::vector<const tile*> reads = {};
  const tile* writes = nullptr;
  bool is_fence = false;
  std::vector<std::size_t> waits = {};
};

template <>
struct flowpass::graph_traits<std::vector<task>> {
  using node = std::size_t;
  static void describe(const std::vector<task>& tasks, describer<node>& out) {
    for (node n = 0; n < tasks.size(); ++n) {
      out.node(n);
      for (const tile* const input : tasks[n].reads) out.reads(n, input);
      out.writes(n, tasks[n].writes);
    }
  }
};
// [describe]

// [editor]
struct task_editor {
  std::vector<task>* tasks;

  [[nodiscard]] std::size_t add_node(const flowpass::plan_node<std::size_t>& /*noop*/) const {
    tasks->push_back({.is_fence = true});
    return tasks->size() - 1;
  }
  void change_node(const flowpass::plan_node<std::size_t>& node) const { (*tasks)[node.origin].is_fence = true; }
  void set_inputs(std::size_t target, std::span<const flowpass::input<std::size_t>> inputs) const {
    (*tasks)[target].waits.clear();
    for (const auto& input : inputs) (*tasks)[target].waits.push_back(input.source);
  }
  void erase_nodes(std::span<const std::size_t> gone) const {
    for (const std::size_t n : gone) (*tasks)[n] = {.is_fence = true};  // An empty fence keeps the numbering.
  }
};
// [editor]

namespace {

/// The tasks in the order in which one thread would run them.
std::vector<task> cholesky(tiled_matrix& a) {
  std::vector<task> tasks;
  for (std::size_t k = 0; k < tiles; ++k) {
    tasks.push_back({[&a, k] { factor(a[k][k]); }, {}, &a[k][k]});
    for (std::size_t i = k + 1; i < tiles; ++i) {
      tasks.push_back({[&a, i, k] { solve(a[k][k], a[i][k]); }, {&a[k][k]}, &a[i][k]});
      for (std::size_t j = k + 1; j <= i; ++j)
        tasks.push_back(
            {[&a, i, j, k] { subtract_product(a[i][k], a[j][k], a[i][j]); }, {&a[i][k], &a[j][k]}, &a[i][j]});
    }
  }
  return tasks;
}

/// Each thread takes the next task of a topological order. Only the `waits` keep two tasks apart.
void run(const std::vector<task>& tasks, std::span<const flowpass::node_id> order, int threads) {
  std::vector<std::atomic<bool>> done(tasks.size());
  std::atomic<std::size_t> taken = 0;
  const auto work = [&] {
    for (std::size_t at = 0; (at = taken.fetch_add(1, std::memory_order_relaxed)) < order.size();) {
      const task& it = tasks[order[at]];
      for (const std::size_t earlier : it.waits) {
        while (!done[earlier]) std::this_thread::yield();
      }
      if (!it.is_fence) it.work();
      done[order[at]] = true;
    }
  };
  std::vector<std::thread> workers(static_cast<std::size_t>(threads));
  for (std::thread& worker : workers) worker = std::thread(work);
  for (std::thread& worker : workers) worker.join();
}

}  // namespace

int main() {
  const tiled_matrix original = positive_definite();
  tiled_matrix matrix = original;
  // [run]
  std::vector<task> tasks = cholesky(matrix);
  const auto plan = flowpass::infer_dependencies(tasks).value();
  flowpass::apply(plan, task_editor{&tasks});
  run(tasks, plan.order(), 4);
  std::cout << tasks.size() << " tasks ran with " << plan.size().control_edges << " waits\n";
  // [run]

  const double error = distance_of_square(matrix, original);
  std::cout << "the greatest error is " << error << '\n';
  return error < 1e-10 ? 0 : 1;
}
