// Where two facts meet in one pass. docs/facts.md has the table.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/analysis/time_priority_order.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/analysis/verify.hpp>
#include <flowpass/passes/cluster.hpp>
#include <flowpass/passes/contract.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/passes/place.hpp>
#include <flowpass/passes/schedule_recvs.hpp>
#include <flowpass/passes/stages.hpp>

#include "properties/random_net.hpp"
#include "support/delayed_net.hpp"
#include "support/simulation.hpp"

namespace {

/// A graph, and the answers about it.
struct meeting {
  test::net net;
  test::index_graph answers{net};
  flowpass::plan<int> graph;

  explicit meeting(const std::string& text, const test::edge_delays& delays = {})
      : net(test::parse(text)), graph(flowpass::validate(test::with_delays(net, delays)).value()) {}

  int operator[](const std::string& name) const { return net.index_of(name); }
  [[nodiscard]] auto cost() const { return test::field(answers, &test::op::cost); }
  [[nodiscard]] auto device() const { return test::field(answers, &test::op::device); }
  [[nodiscard]] auto cluster() const { return test::field(answers, &test::op::cluster); }

  [[nodiscard]] auto split() const {
    return flowpass::partition(graph, device(), flowpass::partition_options{.cluster_of = cluster()}).value();
  }
  [[nodiscard]] test::net rebuilt(const flowpass::plan<int>& plan) const {
    return flowpass::rebuild(plan, test::net_builder(answers));
  }
};

constexpr auto any_node = [](int /*node*/) { return true; };
constexpr auto three_trips = [](int /*enter*/) { return 3; };
constexpr flowpass::interconnect<std::int64_t> one_tick{.latency = 1};

std::string four_readers() { return "x=pure(){1}; r=view(*x){1}; " + test::repeated(4, "a$=pure(r){100}; "); }
std::string slow_loop() { return "x=effect(){1}; " + test::loop("b=pure(s:1){100}") + "; z=effect(y){150}"; }

}  // namespace

TEST_CASE("an inferred edge does not mark the outputs") {
  const auto graph = flowpass::make_graph<char>([](flowpass::describer<char>& out) {
    out.node('f');
    out.node('i', {.keep = true});
    out.node('x');
    out.node('r', {.pure = true});
    out.writes('f', "file");
    out.reads('i', "file");
    out.data('x', 'r');
  });
  CHECK(flowpass::optimize(graph).value().size() == flowpass::graph_size{4, 1, 1});
}

TEST_CASE("the readers of written storage take copies where that is faster") {
  const meeting fan(four_readers());
  const flowpass::place_options near{.transfer_time = one_tick};
  const auto spread = flowpass::place(fan.graph, std::array{0, 1, 2, 3}, fan.cost(), near).value();
  CHECK(std::array{spread.makespan, spread.lower_bound} == std::array<std::int64_t, 2>{103, 102});
  CHECK(flowpass::partition(fan.graph, spread).has_value());
  const flowpass::place_options far{.transfer_time = flowpass::interconnect<std::int64_t>{.latency = 1000}};
  CHECK(flowpass::place(fan.graph, std::array{0, 1, 2, 3}, fan.cost(), far).value().makespan == 402);
}

TEST_CASE("place prices each copy of written storage as partition makes it, with explicit dependencies too") {
  const test::index_graph graph(
      test::parse("v=variable()<10>; w=effect(*v){20}; a=pure(v,^w){5}@1; b=pure(v,^w){5}@1"));
  const auto device = test::field(graph, &test::op::device);
  const flowpass::place_options options{.bytes = test::bytes_on(graph),
                                        .transfer_time = test::byte_a_tick,
                                        .pinned = [&](int node) { return std::optional(device(node)); }};
  CHECK(flowpass::place(graph, std::array{0, 1}, test::field(graph, &test::op::cost), options).value().makespan == 45);
  CHECK(test::simulated(graph, {}, flowpass::partition(graph, device).value()).makespan == 45);
}

TEST_CASE("the lower bound of place holds where only the search ties nodes together") {
  const meeting first_trip(test::loop() + "; u=effect(e){100}; v=effect(e){100}");
  CHECK(flowpass::place(first_trip.graph, std::array{0, 1}, first_trip.cost()).value().lower_bound == 100);
  const meeting pinned("v=variable(); w=effect(*v){1}; a=pure(v){100}; b=pure(v){100}");
  const auto on_first_slow = [&](int node, int device) { return pinned.cost()(node) * (device == 0 ? 30 : 1); };
  const flowpass::place_options options{.pinned = [](int node) { return node == 0 ? std::optional(0) : std::nullopt; }};
  const auto found = flowpass::place(pinned.graph, std::array{0, 1, 2}, on_first_slow, options).value();
  CHECK(std::array{found.makespan, found.lower_bound} == std::array<std::int64_t, 2>{130, 130});
}

TEST_CASE("a view is not moved to a device that it cannot run on") {
  const meeting apart("v=variable(); w=view(v)@1; !y=pure(w)@1");
  const auto not_on = [&](int node, int device) { return node == apart["w"] && device == 0; };
  const auto refused = flowpass::partition(apart.graph, apart.device(), flowpass::partition_options{.not_on = not_on});
  REQUIRE(!refused);
  CHECK(std::pair(refused.error().what, refused.error().nodes) ==
        std::pair(flowpass::fault::cannot_run, std::vector{1}));
  const flowpass::place_options pins{.pinned = [&](int node) { return std::optional(apart.device()(node)); },
                                     .not_on = not_on};
  CHECK(flowpass::place(apart.graph, std::array{0, 1}, apart.cost(), pins).error().what == flowpass::fault::cannot_run);
}

TEST_CASE("partition and schedule_recvs leave each cluster on one device, and on no cycle") {
  const meeting moved("v=variable(); a=pure()@1#K; w=view(v,^a)@1#K; y=pure(w)@1#K");
  CHECK(!moved.rebuilt(moved.split())["w"].cluster);
  CHECK(test::clusters_are_acyclic(moved.rebuilt(moved.split())));
  const meeting spanning("a=pure()#K; b=pure(a)@1#K; c=pure(b)@1#K");
  CHECK(test::clusters_are_acyclic(spanning.rebuilt(spanning.split())));

  const meeting late(
      "w=effect(); a=effect(){1}@1; b=pure(a){2}@1; c=pure(b){3}@1#K; d=pure(c){4}@1#K; "
      "e=pure(d){5}@1#K; f=pure(e,w){6}@1#K");
  const test::net gated = late.rebuilt(flowpass::schedule_recvs(late.split(), late.cost()).value());
  CHECK(test::clusters_are_acyclic(gated));
  CHECK(gated.inputs_of("trigger1") == "^a");
}

TEST_CASE("schedule_recvs lets a value arrive before the delay on its edge") {
  const meeting lagging(
      "w=effect(); a=effect(){10}@1; b=pure(a){10}@1; c=pure(b){10}@1; d=pure(c){10}@1; "
      "e=pure(d){10}@1; f=pure(e,w){10}@1",
      {{{"w", "f"}, 35}});
  const auto run = flowpass::simulate(lagging.split(), lagging.device(), lagging.cost()).value();
  const auto later = flowpass::schedule_recvs(lagging.split(), [&](int node) { return run[node].start; }).value();
  CHECK(flowpass::simulate(later, lagging.device(), lagging.cost()).value().makespan == run.makespan);
}

TEST_CASE("no cluster or group holds a delay, and single nodes keep theirs") {
  const meeting paused("a=pure(){1}#K; b=pure(a){1}#K; c=pure(b){1}#K", {{{"b", "c"}, 5}});
  const auto clusters = flowpass::cluster(paused.graph, any_node).value();
  REQUIRE(clusters.clusters.size() == 1);
  CHECK(clusters.clusters[0].nodes == std::vector{0, 1});
  const auto groups = flowpass::contract(paused.graph, clusters).value();
  CHECK(flowpass::estimate_times(groups, groups.total(paused.cost())).value().makespan == 8);
  CHECK(flowpass::contract(paused.graph, paused.cluster()).error().what == flowpass::fault::has_delay);

  const meeting early("a=pure(){10}; b=pure(a){10}", {{{"a", "b"}, -4}});
  CHECK(flowpass::cluster(early.graph, any_node).value().clusters.empty());
  const auto singles = flowpass::contract(early.graph, early.cluster()).value();
  CHECK(flowpass::estimate_times(singles, singles.total(early.cost())).value().makespan == 16);
}

TEST_CASE("each pass that gives times puts an exit after its loop's body") {
  const meeting looped(slow_loop(), {{{"n", "m"}, 7}});
  const flowpass::place_options heft{.trips = three_trips, .strategy = flowpass::strategy::heft};
  CHECK(flowpass::place(looped.graph, std::array{0, 1}, looped.cost(), heft).value().makespan == 472);
  const flowpass::times_options counted{.trips = three_trips};
  CHECK(flowpass::estimate_times(looped.graph, looped.cost(), counted).value().makespan == 472);
  const flowpass::stages_options in_stages{.trips = three_trips};
  CHECK(flowpass::stages(looped.graph, 1, looped.cost(), in_stages).value().loads == std::vector<double>{451});
  const auto wished = flowpass::time_priority_order(looped.graph, [](int /*node*/) { return 0; }).value();
  CHECK(test::names_of(looped.answers, wished.order) == "x e m t c s b n y z");

  const meeting again(test::loop("i=invariant[f](y); b=pure(s:1,i)"));
  CHECK(flowpass::estimate_times(again.graph, again.cost()).error().what == flowpass::fault::cycle);
  CHECK(flowpass::time_priority_order(again.graph, again.cost()).error().what == flowpass::fault::cycle);
  CHECK(flowpass::place(again.graph, std::array{0, 1}, again.cost()).error().what == flowpass::fault::cycle);
}

TEST_CASE("time_priority_order waits out a delay") {
  const meeting paused("a=pure(); b=pure(a); c=pure(){5}", {{{"a", "b"}, 9}});
  const auto wished = flowpass::time_priority_order(paused.graph, paused.cost()).value();
  CHECK(test::names_of(paused.answers, wished.order) == "a c b");
  CHECK(wished.start[1] == 9);
}

TEST_CASE("verify counts no delay on a path that is not waited for") {
  for (const std::string middle : {"o=opaque(a); b=effect(o,^c", "k=effect(); o=merge(a,k); b=effect(o,^c"}) {
    const std::string start = "a=effect(); c=effect(^a); " + middle;
    const meeting before(start + ",^a)", {{{"a", "o"}, 5}, {{"a", "b"}, 5}});
    const meeting after(start + ")", {{{"a", "o"}, 5}});
    const auto verdict = flowpass::verify(before.graph, after.graph).value();
    CHECK((verdict.witness && verdict.witness->what == flowpass::loss::delay));
  }
}
