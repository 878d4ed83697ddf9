// Times `optimize` and `verify` on the shapes that are hardest for them, each against a yardstick.

#include <algorithm>
#include <ctime>
#include <functional>
#include <iomanip>
#include <iostream>
#include <limits>
#include <string>

#include <flowpass/analysis/verify.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/optimize.hpp>

#include "benchmarks/control_graph.hpp"

namespace {

using benchmarks::control_graph;
using job = std::function<bool()>;  ///< False on an error.

/// Processor time for one of `repeats` runs. Clears `succeeded` if one fails.
double milliseconds_of(const job& run, int repeats, bool& succeeded) {
  const std::clock_t start = std::clock();
  for (int repeat = 0; repeat < repeats; ++repeat) succeeded = run() && succeeded;
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / repeats;
}

/// The two take turns, and the yardstick is repeated to last about as long, so that noise falls on both alike.
bool print_row(const std::string& name, const job& measured, const job& yardstick, int repeats) {
  bool succeeded = true;
  double time = std::numeric_limits<double>::max();
  double unit = time;
  for (int round = 0; round < 3; ++round) {
    time = std::min(time, milliseconds_of(measured, 1, succeeded));
    unit = std::min(unit, milliseconds_of(yardstick, repeats, succeeded));
  }
  std::cout << "| " << name << " | " << time << " ms | " << unit << " ms | " << time / unit << "x |\n";
  return succeeded;
}

bool print_growth(const std::string& shape, int edges, const std::function<control_graph(int)>& make) {
  const auto optimizing = [&](int size) {
    return [graph = make(size)] { return flowpass::optimize(graph).has_value(); };
  };
  return print_row("optimize on " + shape + ", " + std::to_string(edges) + " edges | a tenth of the edges",
                   optimizing(edges), optimizing(edges / 10), 10);
}

/// A chain, with an edge of delay 1 into each node from the one half as far along.
auto reducing_delays(int nodes) {
  const auto chain = flowpass::make_graph<int>([nodes](flowpass::describer<int>& out) {
    for (int node = 0; node < nodes; ++node) out.node(node);
    for (int node = 1; node < nodes; ++node) {
      out.control(node - 1, node);
      out.control(node / 2, node, {.delay = 1});
    }
  });
  return [chain] { return flowpass::transitive_reduction(chain).has_value(); };
}

bool print_verification(int edges) {
  const control_graph graph = benchmarks::effects(edges, 1);
  const auto reduced = flowpass::transitive_reduction(graph).value();
  return print_row(
      "verify on effects, " + std::to_string(edges) + " edges | transitive_reduction",
      [&] { return static_cast<bool>(flowpass::verify(graph, reduced).value()); },
      [&] { return flowpass::transitive_reduction(graph).has_value(); }, 5);
}

}  // namespace

int main() {
  std::cout << "Processor time on the shapes that are hardest for optimize and verify:\n\n"
            << "| What | Against | Time | Its time | Ratio |\n|---|---|---|---|---|\n"
            << std::fixed << std::setprecision(1);
  bool succeeded = print_growth("stairs", 400'000, benchmarks::stairs);
  for (const unsigned seed : {1U, 2U, 3U}) {
    const auto mesh = [seed](int edges) { return benchmarks::mesh(edges, seed); };
    succeeded = print_growth("mesh " + std::to_string(seed), 800'000, mesh) && succeeded;
  }
  succeeded = print_row("transitive_reduction on a chain with long delays, 400000 edges | a tenth of the edges",
                        reducing_delays(200'000), reducing_delays(20'000), 10) &&
              succeeded;
  for (const int edges : {40'000, 400'000}) succeeded = print_verification(edges) && succeeded;
  return succeeded ? 0 : 1;
}
