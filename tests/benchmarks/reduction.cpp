// Times transitive reduction on each family of graphs beside Boost.Graph's, and TensorFlow's if it is built with that.
// Exits with 1 unless all keep the same edges.

#include <cstddef>
#include <iomanip>
#include <iostream>
#include <list>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <flowpass/analysis/implied_edges.hpp>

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
auto removed_edges(const families::successor_lists& lists) { return flowpass::implied_edges(lists).value(); }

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

  explicit contest(const families::family& family)
      : name(std::string(family.name) + '/' + std::to_string(family.benchmark_nodes)),
        lists(family.make(family.benchmark_nodes, 1)) {}
};

void add_benchmarks(contest& it) {
  const auto ours = [&it] { benchmark::DoNotOptimize(removed_edges(it.lists)); };
  const int batch = it.lists.size() < 1000 ? 1000 : 5;
  add_benchmark(it.name + "/flowpass", ours)->Iterations(batch)->Repetitions(20);
  add_benchmark(it.name + "/boost", [&it] { it.by_boost.run(); })->Iterations(1)->Repetitions(3);
#if defined(FLOWPASS_WITH_TENSORFLOW)
  benchmarks::add_self_timed(it.name + "/tensorflow", 3, [&it, peer = benchmarks::tensorflow_reduction(it.lists)] {
    return peer.run(it.kept_by_tensorflow.emplace());
  });
#endif
}

/// How many times as long a peer takes.
std::string ratio(std::optional<double> peer, double ours) {
  if (!peer) return "not run";
  std::ostringstream text;
  text << std::fixed << std::setprecision(*peer < 10 * ours ? 1 : 0) << *peer / ours << 'x';
  return text.str();
}

/// False if the results differ. A contest that a filter left without flowpass or Boost.Graph has no row.
bool print_row(const contest& it, const benchmarks::ratio_reporter& times) {
  const std::optional<double> ours = times.best(it.name + "/flowpass");
  if (!ours || !times.best(it.name + "/boost")) return true;
  const families::successor_lists kept = kept_by_flowpass(it.lists);
  const bool agree = kept == it.by_boost.kept() && kept == it.kept_by_tensorflow.value_or(kept);
  std::cout << "| " << it.name << " | " << std::setprecision(2) << *ours << " ms | ";
  for (const char* const peer : {"/tensorflow", "/boost"})
    std::cout << ratio(times.best(it.name + peer), *ours) << " | ";
  std::cout << (agree ? "same" : "DIFFERENT") << " |\n";
  return agree;
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::list<contest> contests;  // A list, because the benchmarks refer to its items.
  for (const families::family& family : families::all) add_benchmarks(contests.emplace_back(family));
  add_benchmarks(contests.emplace_back(families::family{"training", families::training, 200}));

  benchmarks::ratio_reporter times;
  benchmark::RunSpecifiedBenchmarks(&times);
  benchmark::Shutdown();

  std::cout << "\nTransitive reduction, and how many times as long each peer takes:\n\n"
            << "| Family and nodes | flowpass | TensorFlow | Boost.Graph | Edges kept "
               "|\n|---|---|---|---|---|\n";
  bool agree = true;
  for (const contest& it : contests) agree = print_row(it, times) && agree;
  return agree ? 0 : 1;
}
