// Times transitive reduction on large graphs beside a plain topological sort, and prints three tables: scale, the worst
// case, and threads. Exits with 1 if a result differs from a naive search's on a sample of nodes, or with two threads.

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/threads.hpp>

#include "benchmarks/heap_meter.hpp"
#include "benchmarks/plain_sort.hpp"
#include "benchmarks/ratio_reporter.hpp"
#include "support/families.hpp"

namespace {

using families::successor_lists;
using edge_list = std::vector<flowpass::edge_ref<int>>;

edge_list on_one_thread(const successor_lists& lists) {
  return flowpass::transitive_reduction(flowpass::from_successors(lists)).value().removed_edges();
}

edge_list on_two_threads(const successor_lists& lists) {
  // [threads]
  const auto lean = flowpass::transitive_reduction(flowpass::from_successors(lists), flowpass::threads{2});
  // [threads]
  return lean.value().removed_edges();
}

/// The successors of `source` that it also reaches in two steps or more, by a depth-first search.
std::vector<int> implied_successors(const successor_lists& lists, int source) {
  std::vector<char> far(lists.size(), 0);
  for (std::vector<int> stack = lists[source]; !stack.empty();) {
    const int node = stack.back();
    stack.pop_back();
    for (const int next : lists[node]) {
      if (far[next] == 0) stack.push_back(next);
      far[next] = 1;
    }
  }
  std::vector<int> implied = lists[source];
  std::erase_if(implied, [&](int target) { return far[target] == 0; });
  return implied;
}

/// The families shuffle their nodes, so the first ones lie at every depth.
bool agrees_on_sample(const successor_lists& lists, const edge_list& removed) {
  constexpr int sample = 32;
  successor_lists found(sample);
  for (const auto& edge : removed) {
    if (edge.source < sample) found[edge.source].push_back(edge.target);
  }
  for (int source = 0; source < sample; ++source) {
    if (found[source] != implied_successors(lists, source)) return false;
  }
  return true;
}

struct subject {
  std::string family;
  successor_lists lists;

  [[nodiscard]] std::string name(const std::string& work) const {
    return family + "/" + std::to_string(lists.size()) + "/" + work;
  }
};

template <class Work>
void add(const subject& on, const std::string& name, Work work) {
  benchmarks::add_benchmark(on.name(name), [&on, work] { benchmark::DoNotOptimize(work(on.lists)); })
      ->Iterations(1)
      ->Repetitions(5);
}

/// False if the result is wrong. A graph that a filter left out has no row.
bool print_row(const subject& on, const benchmarks::ratio_reporter& times) {
  const std::optional<double> sort = times.best(on.name("sort"));
  const std::optional<double> ours = times.best(on.name("flowpass"));
  if (!sort || !ours) return true;
  edge_list removed;
  const std::size_t bytes = benchmarks::peak_heap_of([&] { removed = on_one_thread(on.lists); });
  std::size_t edges = 0;
  for (const std::vector<int>& list : on.lists) edges += list.size();
  const bool agree = agrees_on_sample(on.lists, removed);
  std::cout << "| " << on.family << " | " << on.lists.size() << " | " << edges << " | " << *sort << " ms | " << *ours
            << " ms | " << *ours / *sort << " | "
            << static_cast<double>(bytes) / static_cast<double>(on.lists.size() + edges) << " | "
            << (agree ? "same" : "DIFFERENT") << " |\n";
  return agree;
}

bool print_table(const std::string& title, const std::list<subject>& subjects,
                 const benchmarks::ratio_reporter& times) {
  std::cout << '\n'
            << title << ":\n\n"
            << "| Family | Nodes | Edges | Plain sort | flowpass | Sorts | Bytes per node and edge | Sample |\n"
            << "|---|---|---|---|---|---|---|---|\n";
  bool agree = true;
  for (const subject& on : subjects) agree = print_row(on, times) && agree;
  return agree;
}

bool print_threads(const subject& on, const benchmarks::ratio_reporter& times) {
  const std::optional<double> one = times.best(on.name("flowpass"));
  const std::optional<double> two = times.best(on.name("two_threads"));
  if (!one || !two) return true;
  const bool agree = on_one_thread(on.lists) == on_two_threads(on.lists);
  std::cout
      << "\nThreads:\n\n| Family | Nodes | One thread | Two threads | Ratio | Result |\n|---|---|---|---|---|---|\n"
      << "| " << on.family << " | " << on.lists.size() << " | " << *one << " ms | " << *two << " ms | "
      << std::setprecision(2) << *one / *two << "x | " << (agree ? "same" : "DIFFERENT") << " |\n";
  return agree;
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::list<subject> large;
  large.push_back({"band", families::band(1'000'000)});
  large.push_back({"layered", families::layered(1'000'000)});
  large.push_back({"training", families::training(1'000'000)});
  large.push_back({"towers", families::towers(1'000'000)});
  std::list<subject> worst;
  for (const int nodes : {50'000, 100'000, 200'000}) worst.push_back({"scattered", families::scattered(nodes)});
  for (const std::list<subject>* subjects : {&large, &worst}) {
    for (const subject& on : *subjects) {
      add(on, "sort", benchmarks::plain_sort);
      add(on, "flowpass", on_one_thread);
    }
  }
  add(worst.back(), "two_threads", on_two_threads);

  benchmarks::ratio_reporter times;
  benchmark::RunSpecifiedBenchmarks(&times);
  benchmark::Shutdown();

  std::cout << std::fixed << std::setprecision(1);
  bool agree = print_table("Reduction at scale", large, times);
  agree = print_table("The worst case", worst, times) && agree;
  agree = print_threads(worst.back(), times) && agree;
  return agree ? 0 : 1;
}
