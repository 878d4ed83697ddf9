// Shows how the time of the planners grows with ten times the nodes on ten times the devices.

#include <array>
#include <cstddef>
#include <ctime>
#include <iomanip>
#include <iostream>
#include <random>
#include <string_view>
#include <vector>

#include <flowpass/analysis/check.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/streams.hpp>

namespace {

constexpr auto cost = [](int node) { return 1 + (node % 7); };
constexpr auto bytes = [](const flowpass::edge_ref<int>& edge) { return 16 * (1 + (edge.source % 61)); };
constexpr auto columns =
    std::to_array<std::string_view>({"order", "allocate", "check", "streams, two", "allocate on those", "check those"});

using timings = std::vector<double>;

/// Each node reads two of the twenty before it. A device has one stretch of the nodes, or nodes from all over.
timings time_planners(int nodes, int devices, bool is_scattered) {
  std::mt19937 random(1);
  std::vector<std::vector<int>> successors(nodes);
  std::vector<int> device(nodes, 0);
  for (int node = 0; node < nodes; ++node) {
    device[node] = is_scattered ? static_cast<int>(random() % devices) : node / (nodes / devices);
    for (const int nearest : {1, 11}) {
      const int input = node - nearest - static_cast<int>(random() % 10);
      if (input >= 0) successors[input].push_back(node);
    }
  }
  const auto graph = flowpass::make_graph<int>([&](auto& out) {
    for (int node = 0; node < nodes; ++node) out.node(node);
    for (int node = 0; node < nodes; ++node) {
      for (const int next : successors[node]) out.data(node, next);
    }
  });
  const auto device_of = [&](int node) { return device[node]; };
  const flowpass::memory_options options{.device_of = device_of};
  timings milliseconds;
  const auto timed = [&](const auto& job) {
    const std::clock_t start = std::clock();
    auto made = job().value();
    milliseconds.push_back(1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    return made;
  };
  const auto allocate_and_check = [&](const auto& run) {
    const auto arena = timed([&] { return flowpass::allocate(graph, run, bytes, options); });
    timed([&] { return flowpass::check_arena(graph, run, arena, bytes, options); });
  };
  allocate_and_check(timed([&] { return flowpass::order(graph, bytes, options); }));
  const flowpass::streams_options two{.count = 2, .device_of = device_of};
  allocate_and_check(timed([&] { return flowpass::streams(graph, cost, two); }));
  return milliseconds;
}

void print_row(int devices, bool is_scattered) {
  constexpr int nodes = 100'000;
  const timings small = time_planners(nodes / 10, devices / 10, is_scattered);
  const timings large = time_planners(nodes, devices, is_scattered);
  std::cout << "| " << devices << (is_scattered ? ", scattered |" : ", in stretches |");
  for (std::size_t at = 0; at < large.size(); ++at)
    std::cout << ' ' << large[at] << " ms, " << large[at] / small[at] << "x |";
  std::cout << '\n' << std::flush;
}

}  // namespace

int main() {
  std::cout << "Processor time at 100,000 nodes, and its growth from a tenth of the nodes and devices:\n\n| Devices |";
  for (const std::string_view name : columns) std::cout << ' ' << name << " |";
  std::cout << "\n|---|---|---|---|---|---|---|\n" << std::fixed << std::setprecision(0);
  for (const int devices : {40, 1000}) {
    for (const bool is_scattered : {false, true}) print_row(devices, is_scattered);
  }
}
