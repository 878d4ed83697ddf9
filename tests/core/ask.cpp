// Asking callables, the sizes that an edit must not lose, and chains of results.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/flowpass.hpp>

#include "support/catch.hpp"

namespace {

struct sized_edge {
  int source = 0;
  int target = 0;
  int bytes = 0;
  int output = 0;
};

struct sized_graph {
  std::vector<flowpass::node_facts> nodes;
  std::vector<sized_edge> links;

  [[nodiscard]] auto bytes() const {
    return [this](const flowpass::edge_ref<int>& edge) { return links[edge.index].bytes; };
  }
};

}  // namespace

template <>
struct flowpass::graph_traits<sized_graph> {
  using node = int;
  static void describe(const sized_graph& graph, describer<int>& out) {
    for (int number = 0; const node_facts& facts : graph.nodes) out.node(number++, facts);
    for (const sized_edge& edge : graph.links) out.data(edge.source, edge.target, {.output = edge.output});
  }
};

namespace asking {
namespace {

using flowpass::fault;
using sizes = std::vector<std::uint64_t>;

const flowpass::node_facts effect{};
const flowpass::node_facts pure{.pure = true};
const flowpass::node_facts kept{.keep = true};
const flowpass::node_facts view{.pure = true, .view_of = 0};
constexpr auto unit_cost = [](int /*node*/) { return 1; };
constexpr auto one_device = [](int /*node*/) { return 0; };

sized_graph diamond() { return {{kept, pure, pure, kept}, {{0, 1, 8}, {0, 2, 8}, {1, 3, 16}, {2, 3, 32}}}; }

/// The size of each device's arena, on which the passes for memory and the simulator must agree.
sizes arenas_of(const flowpass::plan<int>& edited, const sized_graph& graph, const auto& device_of) {
  const flowpass::memory_options options{.device_of = device_of};
  const auto run = flowpass::program_order(edited);
  const auto offsets = flowpass::allocate(edited, run, graph.bytes(), options);
  sizes found;
  for (const auto& arena : offsets.value().arenas) found.push_back(arena.size);
  const std::uint64_t largest = std::ranges::max(found);
  CHECK(flowpass::check_arena(edited, run, offsets, graph.bytes(), options).value() == largest);
  CHECK(flowpass::order(edited, graph.bytes(), options).value().listed_peak == largest);
  const auto simulated =
      flowpass::simulate(edited, device_of, unit_cost, flowpass::simulate_options{.bytes = graph.bytes()});
  sizes peaks;
  for (const auto& device : simulated.value().devices) peaks.push_back(device.peak_bytes);
  CHECK(peaks == found);
  return found;
}

}  // namespace

TEST_CASE("ask gives a table by node, edge or device, and an empty one for an unset callable") {
  const sized_graph described = diamond();
  const auto graph = flowpass::validate(described).value();
  CHECK(flowpass::ask<int>(flowpass::by_node(graph), [](int node) { return 2 * node; }) == std::vector{0, 2, 4, 6});
  CHECK(flowpass::ask<int>(flowpass::by_edge(graph), described.bytes()) == std::vector{8, 8, 16, 32});
  CHECK(flowpass::ask<int>(flowpass::by_node(graph), flowpass::unset{}).empty());
  const std::vector<std::string> devices{"cpu", "gpu"};
  const auto is_gpu = flowpass::ask<bool>(flowpass::by_device(devices), [](const auto& name) { return name == "gpu"; });
  CHECK((!is_gpu[0] && is_gpu[1]));
}

TEST_CASE("a bad answer is an error that names its node or edge") {
  const sized_graph described = diamond();
  const auto graph = flowpass::validate(described).value();
  const auto weight_of = [](int node) { return 2 - node; };
  // [weights]
  const auto if_positive = [](int weight) { return weight > 0 ? std::optional(weight) : std::nullopt; };
  const auto weights = flowpass::ask<int>(flowpass::by_node(graph), weight_of, if_positive, flowpass::fault::bad_cost);
  // [weights]
  CHECK(weights.error().what == fault::bad_cost);
  CHECK(weights.error().nodes == std::vector{2});
  const auto room_left = [&](const flowpass::edge_ref<int>& edge) { return 16 - described.bytes()(edge); };
  const auto rooms = flowpass::ask<int>(flowpass::by_edge(graph), room_left, if_positive, fault::bad_size);
  CHECK(rooms.error().nodes == std::vector{1, 3});
}

TEST_CASE("optimize loses no size") {
  const auto arena_after = [](const sized_graph& graph) {
    const auto lean = flowpass::optimize(graph).value();
    CHECK(!lean.removed_edges().empty());
    return arenas_of(lean, graph, one_device);
  };
  CHECK(arena_after({{pure, pure, pure, kept}, {{0, 2, 64}, {0, 3}, {1, 3, 64}}}) == sizes{128});
  CHECK(arena_after({{pure, view, pure, kept}, {{0, 3}, {0, 1}, {1, 2, 64}}}) == sizes{64});
  CHECK(arena_after({{effect, pure, kept}, {{0, 2, 8}, {0, 1, 64, 1}}}) == sizes{72});
  const flowpass::node_facts pure_and_kept{.pure = true, .keep = true};
  CHECK(arena_after({{kept, pure_and_kept, kept, pure}, {{0, 1, 8}, {0, 2, 8}, {1, 3, 1000}}}) == sizes{1008});
}

TEST_CASE("partition loses no size") {
  const auto arenas_after = [](const sized_graph& graph, int first_on_second) {
    const auto device_of = [=](int node) { return node < first_on_second ? 0 : 1; };
    return arenas_of(flowpass::partition(graph, device_of).value(), graph, device_of);
  };
  CHECK(arenas_after({{effect, effect, effect, effect}, {{0, 1, 64}, {0, 3}, {2, 3, 8}}}, 2) == sizes{64, 72});
  CHECK(arenas_after({{effect, view, effect}, {{0, 1}, {1, 2, 64}}}, 1) == sizes{64, 64});
}

TEST_CASE("place and stages see a size that stood on a removed edge") {
  const sized_graph graph{{kept, pure, kept}, {{0, 1, 64}, {0, 2}}};
  const auto lean = flowpass::optimize(graph);
  CHECK(flowpass::stages(lean, 2, unit_cost, flowpass::stages_options{.bytes = graph.bytes()}).value().bytes ==
        std::vector{64.0});
  const flowpass::place_options options{.bytes = graph.bytes(),
                                        .transfer_time = flowpass::interconnect<int>{.bandwidth = 1},
                                        .pinned = [](int node) { return std::optional(node / 2); }};
  CHECK(flowpass::place(lean, std::array{0, 1}, unit_cost, options).value().makespan == 66);
}

TEST_CASE("stages gives storage that has no size that of its view") {
  const sized_graph graph{{kept, view, kept}, {{0, 1}, {1, 2, 64}}};
  const auto cut = flowpass::stages(graph, 3, unit_cost, flowpass::stages_options{.bytes = graph.bytes()}).value();
  CHECK(cut.bytes == std::vector{64.0, 64.0});
}

TEST_CASE("a chain of passes hands on its first error") {
  const auto expect = [](const sized_graph& graph, const std::vector<int>& devices, std::optional<fault> wanted) {
    const auto check = [&](const auto& found) {
      CHECK((found.has_value() ? std::nullopt : std::optional(found.error().what)) == wanted);
    };
    const auto lean = flowpass::optimize(graph);
    const auto placed = flowpass::place(lean, devices, unit_cost);
    const auto fused =
        flowpass::cluster(lean, [](int node) { return node > 0; }, flowpass::cluster_options{.device_of = placed});
    const auto tidy = flowpass::optimize(flowpass::decluster(lean, fused), placed, fused);
    const auto split = flowpass::partition(tidy, placed, flowpass::partition_options{.cluster_of = fused});
    const auto gated = flowpass::schedule_recvs(split, [](int node) { return node; });
    check(flowpass::blocking_order(gated));
    const auto verdict = flowpass::verify(lean, gated);
    check(verdict);
    CHECK((!verdict.has_value() || !verdict.value().witness));
    check(flowpass::simulate(lean, placed, unit_cost));
    check(flowpass::order(lean, graph.bytes(), flowpass::memory_options{.cluster_of = fused}));
    const auto tasks = flowpass::coarsen(lean, 2, 1, unit_cost, flowpass::coarsen_options{.device_of = placed});
    check(
        flowpass::contract(lean, flowpass::stages(lean, 2, unit_cost, flowpass::stages_options{.cluster_of = tasks})));
  };
  expect(diamond(), {0, 1}, std::nullopt);
  expect({{kept, pure}, {{0, 1}, {1, 0}}}, {0, 1}, fault::cycle);
  expect(diamond(), {}, fault::no_devices);
}

}  // namespace asking
