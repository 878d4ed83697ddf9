#include <array>
#include <random>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/detail/place/free_time.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/passes/place.hpp>

#include "support/harness.hpp"
#include "support/simulation.hpp"

namespace {

using test::field;
using test::op;

/// A node on a device other than 0 is pinned to it, and a cluster is a group.
const auto place = [](const auto& graph) {
  const auto pinned = [&](const auto& node) {
    return graph.op_of(node).device == 0 ? std::nullopt : std::optional(graph.op_of(node).device);
  };
  return flowpass::place(graph, std::array{1, 2}, field(graph, &op::cost),
                         flowpass::place_options{.bytes = test::bytes_on(graph),
                                                 .transfer_time = test::byte_a_tick,
                                                 .pinned = pinned,
                                                 .group_of = field(graph, &op::cluster)});
};

/// Each node's device, and the makespan.
std::string placed(const std::string& text) {
  return test::on_every_type(test::parse(text), [](const auto& graph) {
    const auto result = test::value_of(graph, place(graph));
    std::string devices;
    for (const auto index : result.device_index.by_id()) devices += std::to_string(result.devices[index]);
    return devices + " in " + std::to_string(result.makespan);
  });
}

}  // namespace

TEST_CASE("HEFT takes 80 on the example of Topcuoglu, Hariri and Wu") {
  constexpr std::array<std::array<int, 3>, 10> costs{{{14, 16, 9},
                                                      {13, 19, 18},
                                                      {11, 13, 19},
                                                      {13, 8, 17},
                                                      {12, 13, 10},
                                                      {13, 16, 9},
                                                      {7, 15, 11},
                                                      {5, 11, 14},
                                                      {18, 12, 20},
                                                      {21, 7, 16}}};
  constexpr std::array<std::array<int, 3>, 15> edges{{{1, 2, 18},
                                                      {1, 3, 12},
                                                      {1, 4, 9},
                                                      {1, 5, 11},
                                                      {1, 6, 14},
                                                      {2, 8, 19},
                                                      {2, 9, 16},
                                                      {3, 7, 23},
                                                      {4, 8, 27},
                                                      {4, 9, 23},
                                                      {5, 9, 13},
                                                      {6, 8, 15},
                                                      {7, 10, 17},
                                                      {8, 10, 11},
                                                      {9, 10, 13}}};
  const auto graph = flowpass::make_graph<int>([&](auto& out) {
    for (int task = 1; task <= 10; ++task) out.node(task);
    for (const auto& [source, target, time] : edges) out.data(source, target, {.output = target});
  });
  const auto cost_of = [&](int task, int device) { return costs.at(task - 1).at(device); };
  flowpass::place_options options{.bytes = [&](const auto& edge) { return edges.at(edge.index)[2]; },
                                  .transfer_time = test::byte_a_tick,
                                  .strategy = flowpass::strategy::heft};
  const auto heft = flowpass::place(graph, std::array{0, 1, 2}, cost_of, options).value();
  CHECK(heft.makespan == 80);
  CHECK((heft(1) == 2 && heft(10) == 1 && heft.start[10] == 73));

  options.strategy = flowpass::strategy::best_simulated;
  const auto best = flowpass::place(graph, std::array{0, 1, 2}, cost_of, options).value();
  const flowpass::simulate_options machine{.bytes = options.bytes, .transfer_time = test::byte_a_tick};
  CHECK(flowpass::simulate(
            graph, best, [&](int task) { return cost_of(task, best(task)); }, machine)
            .value()
            .makespan == best.makespan);
  CHECK(best.makespan < 127);
}

TEST_CASE("independent work is spread, unless moving its results costs more") {
  CHECK(placed("a=pure(){5}<1>; b=pure(){5}<1>; c=pure(a,b){1}") == "121 in 7");
  CHECK(placed("a=pure(){5}<50>; b=pure(){5}<50>; c=pure(a,b){1}") == "111 in 11");
  CHECK(placed("") == " in 0");
}

TEST_CASE("pins hold, also to a device that is not offered") {
  CHECK(placed("a=pure(){5}@2; b=pure(){5}@2; c=pure(){5}@7; d=pure(){9}") == "2271 in 10");
}

TEST_CASE("groups, and a variable and its users, stay together") {
  CHECK(placed("a=pure(){5}#G; b=pure(){5}@2#G; c=pure(){5}") == "221 in 10");
  CHECK(placed("v=variable(); a=effect(v){5}; b=effect(v){5}") == "111 in 10");
  CHECK(test::error_of("a=pure()@1#G; b=pure()@2#G", place) ==
        "nodes 'a' and 'b' must share a device, but their group is pinned to two");
}

TEST_CASE("what cannot be cut follows the loop, and not an enter that will move") {
  for (const char* const text : {"e=enter[f](x)@1; a=effect(e); m=merge(a,n)@2; c=loop_cond(m)@2; n=next_iteration(m)",
                                 "e=enter[f](x)@1; m=merge(e,n); t=effect(m)@2; n=next_iteration(t)"}) {
    const test::index_graph graph(test::parse(text));
    CHECK(flowpass::partition(graph, *place(graph)).has_value());
  }
}

TEST_CASE("placing needs a device") {
  const test::index_graph graph(test::parse("a=pure()"));
  CHECK(flowpass::place(graph, std::vector<int>{}, field(graph, &op::cost)).error().what ==
        flowpass::fault::no_devices);
}

TEST_CASE("insertion finds the first gap that fits") {
  std::minstd_rand random(1);
  flowpass::detail::free_time<int> line;
  std::vector<int> busy(20'000, 0);
  for (int task = 0; task < 1500; ++task) {
    const int ready = static_cast<int>(random() % 6000);
    const int length = 1 + static_cast<int>(random() % 6);
    const auto first = std::search_n(busy.begin() + ready, busy.end(), length, 0);
    const auto opening = line.find(ready, length);
    REQUIRE(opening.start == first - busy.begin());
    line.occupy(opening, length);
    std::fill_n(first, length, 1);
  }
}

TEST_CASE("a writer stays with its variable, and only a reader may be parted from one") {
  const std::string start = "lr=variable()@1; w=variable()@2; g=effect(); ";
  CHECK(test::error_of(start + "!u=effect(lr,w,g)", place) ==
        "'u' may write both 'lr' and 'w', which are on different devices; give writes = false to the edge from one "
        "that it only reads");
  CHECK(placed(start + "!u=effect(~lr,w,g)").at(3) == '2');
  CHECK(placed(start + "!u=pure(lr,*w,g)").at(3) == '2');
  CHECK(placed(start + "!u=effect(~lr,s:1); s=switch(w,g)@1").at(3) == '2');
  CHECK(placed("a=pure()@2; i=identity(a)@1; !w=effect(*i){5}; h=effect(){20}@2").at(2) == '2');
  CHECK(test::error_of(start + "m=merge(lr,w); !u=effect(m)", place).starts_with("cannot cut the edge"));
  CHECK(test::error_of(start + "!u=effect(w)@1", place).starts_with("'u' may write 'w', but is on another device"));
}

TEST_CASE("place counts the latency of control edges") {
  const test::index_graph graph(test::parse("a=effect(){1}; b=effect(^a){3}; c=effect(^a){3}"));
  const auto makespan = [&](const auto& options) {
    return flowpass::place(graph, std::array{0, 1}, field(graph, &op::cost), options).value().makespan;
  };
  constexpr flowpass::interconnect slow{.latency = 10};
  CHECK(makespan(flowpass::place_options{.transfer_time = slow}) == 7);
  CHECK(makespan(flowpass::place_options{.transfer_time = slow, .control_latency = 1}) == 5);
}
