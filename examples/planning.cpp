// The code on the manual's pages about memory, streams and tasks. Given a folder, it writes their pictures there.

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include <flowpass/analysis/check.hpp>
#include <flowpass/io/arena_chart.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/io/tradeoff_chart.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/cluster.hpp>
#include <flowpass/passes/coarsen.hpp>
#include <flowpass/passes/contract.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/pack.hpp>
#include <flowpass/passes/plan_memory.hpp>
#include <flowpass/passes/streams.hpp>

namespace {

// [net]
struct layer {
  std::string name;
  std::vector<int> inputs;
  int bytes, cost;
};
const std::vector<layer> net{{"image", {}, 30, 1},      {"left", {0}, 100, 4},      {"right", {0}, 100, 4},
                             {"pool left", {1}, 10, 1}, {"pool right", {2}, 10, 1}, {"sum", {3, 4}, 10, 1}};

const auto graph = flowpass::make_graph<int>([](auto& out) {
  for (int n = 0; const layer& one : net) {
    out.node(n);
    for (const int input : one.inputs) out.data(input, n);
    ++n;
  }
});
const auto bytes = [](const flowpass::edge_ref<int>& edge) { return net[edge.source].bytes; };
const auto cost = [](int n) { return net[n].cost; };
const auto name = [](int n) { return net[n].name; };
// [net]

void show_memory(const std::string& folder) {
  // [order]
  const auto order = flowpass::order(graph, bytes).value();
  for (const int n : order) std::cout << name(n) << ", ";
  std::cout << "with a peak of " << order.peak << " bytes, not " << order.listed_peak << '\n';
  // [order]
  // [allocate]
  const auto arena = flowpass::allocate(graph, order, bytes).value();
  std::cout << "an arena of " << arena.size << " bytes\n";
  for (const auto& block : arena.blocks) std::cout << name(block.maker) << " at " << block.offset << '\n';
  const std::string chart = flowpass::arena_svg(arena, name);
  // [allocate]
  if (!folder.empty()) std::ofstream(folder + "/arena.svg") << chart;
  // [check]
  const auto own_offsets = [](int n, int /*output*/) { return n * 30; };
  const auto verdict = flowpass::check_arena(graph, std::array{0, 1, 2, 3, 4, 5}, own_offsets, bytes);
  if (!verdict) std::cout << flowpass::message(verdict.error(), name) << '\n';
  // [check]
}

void show_pack() {
  // [pack]
  const std::vector<flowpass::buffer> buffers{{.lower = 0, .upper = 2, .size = 40}, {1, 3, 20}, {2, 4, 30}};
  const auto packed = flowpass::pack(buffers, {.alignment = 16}).value();
  for (const auto offset : packed.offsets) std::cout << offset << ' ';
  std::cout << "in " << packed.size << " bytes\n";
  // [pack]
}

void show_requests() {
  // [requests]
  const std::vector<flowpass::buffer_request> buffers{
      {.lower = 0, .upper = 2, .size = 10, .fixed_offset = 0},
      {.lower = 1, .upper = 3, .size = 64, .alignment = 32},
      {.lower = 1, .upper = 2, .size = 20},
      {.lower = 0, .upper = 3, .size = 500, .memory_index = 1},
  };
  const auto packed = flowpass::pack(buffers, {.capacities = {128, 4096}}).value();
  for (const auto offset : packed.offsets) std::cout << offset << ' ';
  std::cout << "in " << packed.memories[0].size << " and " << packed.memories[1].size << " bytes\n";
  // [requests]
}

void show_streams() {
  // [streams]
  const auto run = flowpass::streams(graph, cost).value();
  for (const int n : run) {
    std::cout << "stream " << run.stream_of[n] << ": " << name(n);
    for (const int earlier : run.waits_of(n)) std::cout << ", after " << name(earlier);
    std::cout << '\n';
  }
  std::cout << "they need " << flowpass::allocate(graph, run, bytes).value().size << " bytes\n";
  // [streams]
  // [capacity]
  for (const std::uint64_t capacity : {250, 200, 100}) {
    const flowpass::streams_options limits{.count = 2, .bytes = bytes, .capacity = capacity};
    const auto fitted = flowpass::streams(graph, cost, limits);
    if (!fitted) std::cout << flowpass::message(fitted.error(), name) << '\n';
    if (fitted && fitted->arena) std::cout << fitted->arena->size << " bytes, and time " << fitted->makespan << '\n';
  }
  // [capacity]
}

void show_tasks() {
  // [coarsen]
  const auto tasks = flowpass::coarsen(graph, /*workers=*/2, /*overhead=*/1, cost).value();
  std::cout << tasks.task_count << " tasks take " << tasks.makespan << ", not " << tasks.plain_makespan << '\n';
  // [coarsen]
  // [contract]
  const auto coarse = flowpass::contract(graph, tasks).value();
  const auto task_cost = coarse.total(cost);
  for (const flowpass::node_id task : coarse.order()) {
    std::cout << "a task of cost " << task_cost(task) << ':';
    for (const int n : coarse.members(task)) std::cout << " [" << name(n) << ']';
    std::cout << '\n';
  }
  // [contract]
}

void show_fusion() {
  // [fuse]
  using nodes = std::span<const int>;
  const auto heavy = [](nodes all) { return std::ranges::count_if(all, [](int n) { return cost(n) > 1; }); };
  const flowpass::cluster_options rules{
      .may_fuse = [&](nodes from, nodes to) { return heavy(from) + heavy(to) <= 1; },
      .gain = [](nodes from, nodes /*to*/) { return net[std::ranges::max(from)].bytes; }};
  const auto kernels = flowpass::cluster(graph, [](int n) { return n > 0; }, rules).value();
  for (const auto& kernel : kernels.clusters) std::cout << "a kernel of " << kernel.nodes.size() << " nodes\n";
  // [fuse]
}

void show_fit(const std::string& folder) {
  // [fit]
  // Two towers. Each runs 8 layers forward and then backward, and each backward step reads its layer's value again.
  const auto step = flowpass::make_graph<int>([](auto& out) {
    for (int n = 0; n < 32; ++n) {
      const int at = n % 16;  // The position in its tower.
      const int tower = n - at;
      out.node(n, {.pure = true, .keep = at == 15});
      if (at > 0) out.data(n - 1, n);
      if (at > 8) out.data(tower + 15 - at, n);
    }
  });
  const auto one_tick = [](int /*n*/) { return 1; };
  const auto size = [](const auto& /*edge*/) { return 100; };
  std::vector<flowpass::tradeoff_point> points;
  for (const std::uint64_t capacity : {1800, 1300, 1000, 800, 500, 200}) {
    const auto plan = flowpass::plan_memory(step, one_tick, size, flowpass::memory_options{.capacity = capacity},
                                            flowpass::speed_options{.streams = 2});
    std::cout << capacity << " bytes: ";
    if (!plan) {
      std::cout << flowpass::message(plan.error()) << '\n';
      continue;
    }
    std::cout << "time " << plan->makespan << ", streams " << plan->streams.count << ", copies " << plan->copies
              << '\n';
    points.push_back({plan->arena.size, static_cast<double>(plan->makespan), plan->streams.count > 1, plan->copies});
  }
  const std::string chart = flowpass::tradeoff_svg(points);
  // [fit]
  if (!folder.empty()) std::ofstream(folder + "/tradeoff.svg") << chart;
}

void show_whole_job() {
  // [job]
  const std::vector<std::vector<int>> inputs{{}, {0}, {0}, {1}, {2}, {3, 4}};  // Or any type of yours.
  const auto size = [](const auto& edge) { return std::array{30, 100, 100, 10, 10}.at(edge.source); };
  const auto plan = flowpass::plan_memory(flowpass::from_inputs(inputs), size).value();
  for (const auto& block : plan.arena.blocks) std::cout << block.maker << " at " << block.offset << ", ";
  std::cout << "in " << plan.arena.size << " bytes, if run as";
  for (const int node : plan.order) std::cout << ' ' << node;
  // [job]
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  show_whole_job();
  show_memory(argc > 1 ? argv[1] : "");
  show_pack();
  show_requests();
  show_streams();
  show_tasks();
  show_fusion();
  show_fit(argc > 1 ? argv[1] : "");
}
