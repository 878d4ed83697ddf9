// Times transitive reduction beside TensorFlow's and Boost.Graph's on each family of graphs, and prints the ratio
// against the faster of them. Exits with 1 unless all three keep the same edges.

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <list>
#include <optional>
#include <string>

#include <benchmark/benchmark.h>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/transitive_reduction.hpp>

#include "benchmarks/boost_reduction.hpp"
#include "benchmarks/ratio_reporter.hpp"
#include "benchmarks/tensorflow/peers.hpp"
#include "benchmarks/tensorflow/self_timed.hpp"

namespace {

/// One graph, and the three reductions of it.
struct contest {
  std::string name;
  families::successor_lists lists;
  benchmarks::boost_reduction by_boost{lists};
  benchmarks::tensorflow_reduction by_tensorflow{lists};

  explicit contest(const families::family& family) : name(family.name), lists(family.make(family.benchmark_nodes, 1)) {}

  /// The whole call that a user makes.
  [[nodiscard]] auto removed_edges() const {
    return flowpass::transitive_reduction(flowpass::from_successors(lists)).value().removed_edges();
  }

  [[nodiscard]] bool all_keep_the_same() const {
    families::successor_lists kept = lists;
    for (const auto& edge : removed_edges()) std::erase(kept[static_cast<std::size_t>(edge.source)], edge.target);
    return kept == by_boost.kept() && kept == by_tensorflow.kept();
  }
};

void add_benchmarks(contest& it) {
  const auto ours = [&it] { benchmark::DoNotOptimize(it.removed_edges()); };
  benchmarks::add_benchmark(it.name + "/flowpass", ours)->Iterations(5)->Repetitions(20);
  benchmarks::add_benchmark(it.name + "/boost", [&it] { it.by_boost.run(); })->Iterations(1)->Repetitions(3);
  benchmarks::add_self_timed(it.name + "/tensorflow", 3, [&it] { return it.by_tensorflow.run(); });
}

/// False if the results differ. A contest in which some side did not run has no row.
bool print_row(const contest& it, const benchmarks::ratio_reporter& times) {
  const std::optional<double> ours = times.best(it.name + "/flowpass");
  const std::optional<double> boost_ms = times.best(it.name + "/boost");
  const std::optional<double> tensorflow_ms = times.best(it.name + "/tensorflow");
  if (!ours || !boost_ms || !tensorflow_ms) return true;
  const bool same = it.all_keep_the_same();
  std::cout << std::setprecision(0) << "| " << it.name << " | " << it.lists.size() << " | " << *tensorflow_ms
            << " ms | " << *boost_ms << " ms | " << std::setprecision(1) << *ours << " ms | " << std::setprecision(0)
            << std::min(*boost_ms, *tensorflow_ms) / *ours << "x | " << (same ? "same" : "DIFFERENT") << " |\n";
  return same;
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::list<contest> contests(families::all.begin(), families::all.end());
  for (contest& it : contests) add_benchmarks(it);

  benchmarks::ratio_reporter times;
  benchmark::RunSpecifiedBenchmarks(&times);
  benchmark::Shutdown();

  std::cout << "\nTransitive reduction, against the faster peer:\n\n"
            << "| Family | Nodes | TensorFlow | Boost.Graph | flowpass | Ratio | Edges kept |\n"
            << "|---|---|---|---|---|---|---|\n"
            << std::fixed;
  return std::ranges::count_if(contests, [&](const contest& it) { return !print_row(it, times); }) == 0 ? 0 : 1;
}
