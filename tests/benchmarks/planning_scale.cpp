// The time and memory of the searches at a million nodes, at their default effort.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/coarsen.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/place.hpp>
#include <flowpass/passes/stages.hpp>
#include <flowpass/passes/streams.hpp>

#include "benchmarks/heap_meter.hpp"
#include "benchmarks/shaped_graph.hpp"

namespace {

constexpr auto cost = [](int node) { return 1 + (node % 97); };
constexpr auto bytes = [](const flowpass::edge_ref<int>& edge) { return 1 + (edge.source % 19); };
constexpr flowpass::interconnect<int> wire{.bandwidth = 1};

double seconds_of(const std::function<void()>& job) {
  const auto start = std::chrono::steady_clock::now();
  job();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Layers of 500 nodes, each of which reads two of the layer before.
families::successor_lists wide(int nodes) {
  families::builder graph(nodes, 1);
  for (int node = 500; node < nodes; ++node) {
    for (int input = 0; input < 2; ++input) graph.join((node / 500 * 500) - graph.between(1, 500), node);
  }
  return std::move(graph).finish();
}

void measure(const std::string& family, families::successor_lists lists) {
  const benchmarks::shaped_graph graph(std::move(lists));
  auto items = static_cast<double>(graph.lists.size());
  for (const std::vector<int>& list : graph.lists) items += static_cast<double>(list.size());
  double sort = 1e9;
  for (int round = 0; round < 3; ++round)
    sort = std::min(sort, seconds_of([&] { benchmarks::plain_sort(graph.lists); }));
  // `job` returns its result over its lower bound.
  const auto row = [&](const char* pass, const std::function<double()>& job) {
    std::size_t heap = 0;
    double ratio = 0;
    const double seconds = seconds_of([&] { heap = benchmarks::peak_heap_of([&] { ratio = job(); }); });
    std::cout << "| " << family << " | " << pass << " | " << std::setprecision(1) << seconds << " s | "
              << std::setprecision(0) << seconds / sort << " | " << static_cast<double>(heap) / items << " | "
              << std::setprecision(2) << ratio << " |\n"
              << std::flush;
  };
  const auto over = [](auto found, auto bound) { return static_cast<double>(found) / static_cast<double>(bound); };
  flowpass::sequence<int> order;
  std::optional<flowpass::launches<int>> four;
  row("order", [&] {
    const auto found = flowpass::order(graph, bytes).value();
    order = found;
    return over(found.peak, found.lower_bound);
  });
  const auto arena = [&](const auto& run) {
    const auto found = flowpass::allocate(graph, run, bytes).value();
    return over(found.size, found.lower_bound);
  };
  row("allocate", [&] { return arena(order); });
  for (const std::optional<std::size_t> count : {std::optional<std::size_t>(), std::optional<std::size_t>(4)}) {
    row(count ? "streams, four" : "streams", [&] {
      auto found = flowpass::streams(graph, cost, flowpass::streams_options{.count = count}).value();
      const double ratio = over(found.makespan, found.lower_bound);
      if (count) four = std::move(found);
      return ratio;
    });
  }
  if (four) row("allocate on four streams", [&] { return arena(*four); });
  row("streams, four, with sizes", [&] {
    const auto found = flowpass::streams(graph, cost, flowpass::streams_options{.count = 4, .bytes = bytes}).value();
    return over(found.makespan, found.lower_bound);
  });
  const std::uint64_t least = flowpass::allocate(graph, order, bytes).value().size;
  row("streams, four, in 1.1 arenas of one", [&] {
    const flowpass::streams_options options{.count = 4, .bytes = bytes, .capacity = least + (least / 10)};
    const auto found = flowpass::streams(graph, cost, options).value();
    return over(found.makespan, found.lower_bound);
  });
  row("stages, eight", [&] {
    const auto found =
        flowpass::stages(graph, 8, cost, flowpass::stages_options{.bytes = bytes, .transfer_time = wire}).value();
    return over(std::ranges::max(found.loads), found.lower_bound);
  });
  row("coarsen", [&] {
    const auto found = flowpass::coarsen(graph, 8, 100, cost).value();
    return over(found.makespan, found.lower_bound);
  });
  for (const std::size_t count : {4, 256}) {
    std::vector<int> devices(count, 0);
    std::iota(devices.begin(), devices.end(), 0);
    row(count == 4 ? "place, 4 devices" : "place, 256 devices", [&] {
      const auto found =
          flowpass::place(graph, devices, cost, flowpass::place_options{.bytes = bytes, .transfer_time = wire}).value();
      return over(found.makespan, found.lower_bound);
    });
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int nodes = argc > 1 ? std::stoi(argv[1]) : 1'000'000;
  std::cout << "The searches at a million nodes:\n\n| Family | Pass | Time | Sorts | Bytes per node and edge | Over "
               "the lower bound |\n"
            << "|---|---|---|---|---|---|\n"
            << std::fixed;
  measure("training", families::training(nodes));
  measure("wide", wide(nodes));
}
