// What `recompute` adds to made-up training steps, beside checkpoints by blocks, and how its time and memory grow.

#include <algorithm>
#include <array>
#include <cstdint>
#include <ctime>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <flowpass/passes/recompute.hpp>

#include "benchmarks/heap_meter.hpp"

namespace {

constexpr int block_length = 5;

struct operation {
  std::vector<int> inputs;
  std::int64_t cost = 0;
  std::int64_t bytes = 0;
  bool is_pure = true;
};

/// Steps in a row, each of residual blocks in which dear and cheap layers take turns. The gradient of a layer reads the
/// layer's input.
struct training {
  std::vector<operation> nodes;
  int blocks;

  training(int steps, int blocks_in_step) : blocks(blocks_in_step) {
    std::mt19937 random(1);
    const auto between = [&](std::int64_t low, std::int64_t high) {
      return low + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(high - low + 1));
    };
    for (int step = 0; step < steps; ++step) {
      const int first = size();
      nodes.push_back({step == 0 ? std::vector<int>() : std::vector{first - 1}, 1, 1000, false});
      for (int layer = 1; layer <= blocks * block_length; ++layer) {
        const bool ends_block = layer % block_length == 0;
        const bool is_dear = layer % block_length % 2 == 1;
        nodes.push_back(
            {{size() - 1}, is_dear ? between(50, 150) : between(5, 15), ends_block ? 1000 : between(1000, 4000)});
        if (ends_block) nodes.back().inputs.push_back(first + layer - block_length);
      }
      for (int layer = size() - 1; layer > first; --layer)
        nodes.push_back({{size() - 1, layer - 1}, 2 * nodes[layer].cost, nodes[layer - 1].bytes, layer > first + 1});
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(nodes.size()); }

  /// Each run reads the latest run of each of its inputs.
  [[nodiscard]] std::int64_t peak_of(const std::vector<int>& runs) const {
    std::vector<char> is_wanted(nodes.size(), 0);
    std::int64_t alive = 0;
    std::int64_t peak = 0;
    for (std::size_t step = runs.size(); step-- > 0;) {
      const int node = runs[step];
      for (const int input : nodes[node].inputs)
        alive += std::exchange(is_wanted[input], 1) == 0 ? nodes[input].bytes : 0;
      peak = std::max(peak, alive);
      if (std::exchange(is_wanted[node], 0) != 0) alive -= nodes[node].bytes;
    }
    return peak;
  }

  /// The runs if each of the first blocks of each step keeps only its input, and runs again before its gradients.
  [[nodiscard]] std::vector<int> with_checkpoints(int count) const {
    const int layers = blocks * block_length;
    std::vector<int> runs;
    for (int node = 0; node < size(); ++node) {
      const int place = node % ((2 * layers) + 1);
      const int layer = (2 * layers) + 1 - place;
      if (place > layers && layer % block_length == 0 && layer <= count * block_length) {
        for (int again = layer - block_length + 1; again < layer; ++again) runs.push_back(node - place + again);
      }
      runs.push_back(node);
    }
    return runs;
  }

  [[nodiscard]] std::int64_t cost_of(const std::vector<int>& runs) const {
    std::int64_t sum = 0;
    for (const int node : runs) sum += nodes[node].cost;
    return sum;
  }

  /// The cost with the fewest checkpoints that fit.
  [[nodiscard]] std::optional<std::int64_t> cost_by_blocks(std::int64_t capacity) const {
    std::vector<int> counts(static_cast<std::size_t>(blocks) + 1);
    std::iota(counts.begin(), counts.end(), 0);
    const auto fewest =
        std::ranges::partition_point(counts, [&](int count) { return peak_of(with_checkpoints(count)) > capacity; });
    return fewest == counts.end() ? std::nullopt : std::optional(cost_of(with_checkpoints(*fewest)));
  }
};

void measure(int steps, int blocks, double share) {
  const training model(steps, blocks);
  const auto graph = flowpass::make_graph<int>([&](auto& out) {
    for (int node = 0; node < model.size(); ++node) {
      out.node(node, {.pure = model.nodes[node].is_pure});
      for (const int input : model.nodes[node].inputs) out.data(input, node);
    }
  });
  const auto cost = [&](int node) { return model.nodes[node].cost; };
  const auto bytes = [&](const flowpass::edge_ref<int>& edge) { return model.nodes[edge.source].bytes; };
  const std::int64_t base = model.cost_of(model.with_checkpoints(0));
  const auto capacity =
      static_cast<std::int64_t>(share * static_cast<double>(model.peak_of(model.with_checkpoints(0))));
  const auto percent = [&](std::int64_t added) { return 100 * static_cast<double>(added) / static_cast<double>(base); };

  std::array<std::int64_t, 2> found{};
  const std::clock_t start = std::clock();
  const std::size_t heap = benchmarks::peak_heap_of([&] {
    const auto made = flowpass::recompute(graph, cost, bytes, flowpass::memory_options{.capacity = capacity}).value();
    found = {made.added_cost, made.lower_bound};
  });
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::cout << std::setprecision(0) << "| " << model.size() << " | " << steps << " | " << 100 * share << "% | "
            << std::setprecision(1) << percent(found[0]) << "% | " << percent(found[1]) << "% | ";
  if (const auto by_blocks = model.cost_by_blocks(capacity)) {
    std::cout << percent(*by_blocks - base) << "%";
  } else {
    std::cout << "does not fit";
  }
  std::cout << " | " << seconds << " s | " << heap / model.nodes.size() << " |\n" << std::flush;
}

}  // namespace

int main() {
  std::cout
      << "| Nodes | Steps | Capacity | Added cost | Lower bound | Checkpoints by blocks | CPU time | Bytes per node |\n"
      << "|---|---|---|---|---|---|---|---|\n"
      << std::fixed;
  for (const double share : {0.5, 0.2, 0.05}) measure(1, 100, share);
  measure(1, 1000, 0.2);
  measure(1, 10'000, 0.2);
  measure(100, 100, 0.2);
}
