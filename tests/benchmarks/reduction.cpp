// Times transitive reduction beside Boost.Graph's on each family of graphs, and beside TensorFlow's if it is built with
// that. Prints the ratio against the faster peer. Exits with 1 unless all keep the same edges.

#include <algorithm>
#include <cmath>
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

#if defined(FLOWPASS_WITH_TENSORFLOW)
#include "benchmarks/tensorflow/peers.hpp"
#include "benchmarks/tensorflow/self_timed.hpp"
#endif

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

/// One graph, and the reductions of it.
struct contest {
  std::string name;
  families::successor_lists lists;
  benchmarks::boost_reduction by_boost{lists};
  std::optional<families::successor_lists> kept_by_tensorflow = {};

  explicit contest(const families::family& family) : name(family.name), lists(family.make(family.benchmark_nodes, 1)) {}
};

void add_benchmarks(contest& it) {
  const auto ours = [&it] { benchmark::DoNotOptimize(removed_edges(it.lists)); };
  add_benchmark(it.name + "/flowpass", ours)->Iterations(5)->Repetitions(20);
  add_benchmark(it.name + "/boost", [&it] { it.by_boost.run(); })->Iterations(1)->Repetitions(3);
#if defined(FLOWPASS_WITH_TENSORFLOW)
  benchmarks::add_self_timed(it.name + "/tensorflow", 3, [&it, peer = benchmarks::tensorflow_reduction(it.lists)] {
    return peer.run(it.kept_by_tensorflow.emplace());
  });
#endif
}

std::string whole_ms(std::optional<double> time) {
  return time ? std::to_string(std::lround(*time)) + " ms" : "not run";
}

/// False if the results differ. A contest that a filter left without flowpass or Boost.Graph has no row.
bool print_row(const contest& it, const benchmarks::ratio_reporter& times) {
  const std::optional<double> ours = times.best(it.name + "/flowpass");
  const std::optional<double> boost_ms = times.best(it.name + "/boost");
  const std::optional<double> tensorflow_ms = times.best(it.name + "/tensorflow");
  if (!ours || !boost_ms) return true;
  const families::successor_lists kept = kept_by_flowpass(it.lists);
  const bool agree = kept == it.by_boost.kept() && kept == it.kept_by_tensorflow.value_or(kept);
  std::cout << "| " << it.name << " | " << it.lists.size() << " | " << whole_ms(tensorflow_ms) << " | "
            << whole_ms(boost_ms) << " | " << std::fixed << std::setprecision(1) << *ours << " ms | "
            << std::setprecision(0) << std::min(*boost_ms, tensorflow_ms.value_or(*boost_ms)) / *ours << "x | "
            << (agree ? "same" : "DIFFERENT") << " |\n";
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

  std::cout << "\nTransitive reduction, against the faster peer:\n\n"
            << "| Family | Nodes | TensorFlow | Boost.Graph | flowpass | Ratio | Edges kept "
               "|\n|---|---|---|---|---|---|---|\n";
  bool agree = true;
  for (const contest& it : contests) agree = print_row(it, times) && agree;
  return agree ? 0 : 1;
}
