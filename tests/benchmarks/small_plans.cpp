// What the searches for memory and streams cost on small graphs, in time and in allocations.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iomanip>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/pack.hpp>
#include <flowpass/passes/plan_memory.hpp>
#include <flowpass/passes/streams.hpp>

#include "benchmarks/heap_meter.hpp"

namespace {

constexpr int graphs_per_size = 11;

/// Each node reads one or two of the eight before it, and makes from 1 to 100 bytes.
struct random_graph {
  std::vector<std::vector<int>> inputs;
  std::vector<int> sizes;

  random_graph(int nodes, std::uint32_t seed) : inputs(nodes) {
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    for (int node = 0; node < nodes; ++node) {
      sizes.push_back(1 + below(100));
      for (int left = node == 0 ? 0 : 1 + below(2); left > 0; --left)
        inputs[node].push_back(node - 1 - below(std::min(node, 8)));
    }
  }
};

/// What a pass took on each of several graphs.
struct costs {
  std::vector<double> microseconds;
  std::vector<std::size_t> allocations;
  std::uint64_t total = 0;  ///< Of what the pass lowers.

  /// A quick job is repeated, and its best time counts.
  void measure(const std::function<std::uint64_t()>& job) {
    allocations.push_back(benchmarks::allocations_of([&] { total += job(); }));
    double best = 1e18;
    for (double spent = 0; spent < 5000;) {
      const auto start = std::chrono::steady_clock::now();
      job();
      const double took = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
      best = std::min(best, took);
      spent += took;
    }
    microseconds.push_back(best);
  }

  void print(const std::string& pass, int nodes) {
    std::ranges::sort(microseconds);
    std::ranges::sort(allocations);
    const std::size_t middle = microseconds.size() / 2;
    std::cout << "| " << pass << " | " << nodes << " | " << microseconds[middle] << " | " << microseconds.back()
              << " | " << allocations[middle] << " | " << total << " |\n";
  }
};

void measure_six_ops() {
  const std::vector<std::vector<int>> inputs{{}, {0}, {0}, {1}, {2}, {3, 4}};
  const auto size = [](const auto& edge) { return std::array{30, 100, 100, 10, 10}.at(edge.source); };
  costs whole;
  whole.measure([&] { return flowpass::plan_memory(flowpass::from_inputs(inputs), size).value().arena.size; });
  whole.print("plan_memory, the README's", 6);
}

void measure_random_graphs(int nodes) {
  costs order;
  costs allocate;
  costs pack;
  costs streams;
  costs on_streams;
  for (std::uint32_t seed = 1; seed <= graphs_per_size; ++seed) {
    const random_graph made(nodes, seed);
    const auto graph = flowpass::validate(flowpass::from_inputs(made.inputs)).value();
    const auto cost = [&](int node) { return made.sizes[node]; };
    const auto bytes = [&](const flowpass::edge_ref<int>& edge) { return made.sizes[edge.source]; };
    const flowpass::streams_options four{.count = 4};
    const auto launched = flowpass::streams(graph, cost, four).value();
    const auto arena = flowpass::allocate(graph, bytes).value();
    std::vector<flowpass::buffer> buffers;
    buffers.reserve(arena.blocks.size());
    for (const auto& block : arena.blocks)
      buffers.push_back({block.lower, block.upper, static_cast<std::int64_t>(block.size)});

    order.measure([&] { return flowpass::order(graph, bytes).value().peak; });
    allocate.measure([&] { return flowpass::allocate(graph, bytes).value().size; });
    pack.measure([&] { return flowpass::pack(buffers).value().size; });
    streams.measure([&] { return flowpass::streams(graph, cost, four).value().wait_count; });
    on_streams.measure([&] { return flowpass::allocate(graph, launched, bytes).value().size; });
  }
  order.print("order", nodes);
  allocate.print("allocate", nodes);
  pack.print("pack", nodes);
  streams.print("streams, four", nodes);
  on_streams.print("allocate on four streams", nodes);
}

}  // namespace

int main() {
  std::cout << "The searches on small graphs:\n\n"
            << "| Pass | Nodes | Median, µs | Slowest, µs | Allocations | Sum of the results |\n"
            << "|---|---|---|---|---|---|\n"
            << std::fixed << std::setprecision(0);
  measure_six_ops();
  for (const int nodes : {6, 20, 60, 200}) measure_random_graphs(nodes);
}
