// Times transitive reduction beside Boost.Graph's on each family of graphs, and prints the ratios.
// Exits with 1 if the two keep different edges.

#include <cstddef>
#include <iomanip>
#include <iostream>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/transitive_reduction.hpp>

#include "benchmarks/boost_reduction.hpp"
#include "benchmarks/ratio_reporter.hpp"
#include "support/families.hpp"

namespace {

using benchmarks::add_benchmark;

/// The whole call that a user makes.
auto removed_edges(const families::successor_lists& lists) {
  return flowpass::transitive_reduction(flowpass::from_successors(lists)).value().removed_edges();
}

families::successor_lists kept_by_flowpass(const families::successor_lists& lists) {
  families::successor_lists kept = lists;
  for (const auto& edge : removed_edges(lists)) std::erase(kept[static_cast<std::size_t>(edge.source)], edge.target);
  return kept;
}

/// One graph, and the two benchmarks on it.
struct contest {
  std::string name;
  families::successor_lists lists;
  benchmarks::boost_reduction peer;

  explicit contest(const families::family& family)
      : name(family.name), lists(family.make(family.benchmark_nodes, 1)), peer(lists) {}

  [[nodiscard]] std::string our_name() const { return name + "/flowpass"; }
  [[nodiscard]] std::string peer_name() const { return name + "/boost"; }
};

void add_benchmarks(contest& it) {
  add_benchmark(it.our_name(), [&it] { benchmark::DoNotOptimize(removed_edges(it.lists)); })
      ->Iterations(5)
      ->Repetitions(20);
  add_benchmark(it.peer_name(), [&it] { it.peer.run(); })->Iterations(1)->Repetitions(3);
}

/// False if the results differ. A contest in which only one side ran has no row.
bool print_row(const contest& it, const benchmarks::ratio_reporter& times) {
  const std::optional<double> ours = times.best(it.our_name());
  const std::optional<double> theirs = times.best(it.peer_name());
  if (!ours || !theirs) return true;
  const bool agree = kept_by_flowpass(it.lists) == it.peer.kept();
  std::cout << std::fixed << "| " << it.name << " | " << it.lists.size() << " | " << std::setprecision(0) << *theirs
            << " ms | " << std::setprecision(1) << *ours << " ms | " << std::setprecision(0) << *theirs / *ours
            << "x | " << (agree ? "same" : "DIFFERENT") << " |\n";
  return agree;
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::list<contest> contests;  // A list, because the benchmarks refer to its items.
  for (const families::family& family : families::all) add_benchmarks(contests.emplace_back(family));

  benchmarks::ratio_reporter times;
  benchmark::RunSpecifiedBenchmarks(&times);
  benchmark::Shutdown();

  std::cout << "\nBest repetition of each:\n\n"
            << "| Family | Nodes | Boost.Graph | flowpass | Ratio | Edges kept |\n|---|---|---|---|---|---|\n";
  bool agree = true;
  for (const contest& it : contests) agree = print_row(it, times) && agree;
  return agree ? 0 : 1;
}
