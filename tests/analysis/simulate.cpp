#include <chrono>

#include <flowpass/analysis/simulate.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/passes/schedule_recvs.hpp>

#include "support/harness.hpp"
#include "support/simulation.hpp"

namespace {

using flowpass::policy;
using flowpass::waited_for;
using test::field;
using test::op;

/// A simulation whose nodes are found by name. It is the same on every graph type.
struct run : flowpass::schedule<int, int, std::int64_t> {
  test::net source;

  explicit run(const std::string& text, const test::machine& on = {})
      : schedule(test::simulated(test::index_graph(test::parse(text)), on)), source(test::parse(text)) {
    test::on_every_type(source, [&](const auto& any) {
      const auto again = test::simulated(any, on);
      return std::vector(again.nodes.by_id().begin(), again.nodes.by_id().end());
    });
  }

  [[nodiscard]] flowpass::node_run<std::int64_t> of(const std::string& name) const {
    return nodes[source.index_of(name)];
  }
};

auto split(const test::index_graph& graph) { return *flowpass::partition(graph, field(graph, &op::device)); }

}  // namespace

TEST_CASE("each output that crosses is one transfer, and a control edge is none") {
  const run result("a=effect()<2>; b=effect(a:0,a:1,a:2,a:2,^a)@1");
  CHECK(result.transfers.size() == 3);
  CHECK(result.of("b").start == 6);
  CHECK((result.channels.size() == 1 && result.channels[0].busy == 6 && result.channels[0].bytes == 6));
}

TEST_CASE("a control edge does not wait behind a transfer") {
  const std::string text = "a=effect(){1}<100>; b=effect(^a){1}; u=effect(a)@1; c=effect(^b){1}@1";
  CHECK(run(text).of("c").start == 2);
  CHECK(run(text, {.control_latency = 3}).of("c").start == 5);
  const test::index_graph graph(test::parse(text));
  const auto partitioned = test::simulated(graph, {}, split(graph));
  CHECK(partitioned[3].start == 2);
  CHECK(partitioned.transfers.size() == 1);
  CHECK(partitioned.makespan == 101);
}

TEST_CASE("a node is ready when its latest input is") {
  const policy choice = GENERATE(policy::first_ready, policy::last_ready, policy::longest_path);
  CHECK(run("a=effect(){100}@1; b=effect(){1}@0; c=effect(b,^a){1}@0", {.policy = choice}).of("c").start == 100);
}

TEST_CASE("a merge of two branches is charged once") {
  const run result("s=switch(x,p)<4>; a=pure(s:0){2}<4>; b=pure(s:1){3}<4>; m=merge(a,b){10}<4>; !y=pure(m)");
  CHECK(result.makespan == 15);
  CHECK(result.devices[0].peak_bytes == 12);  // `x` stays, and the merge is a view of one of the two.
}

TEST_CASE("a named branch runs alone, and a control edge out of its switch is live") {
  const run result(
      "s=switch(x,p); a=pure(s:0){50}<9>; d=effect(a){50}@1; b=pure(s:1){3}; c=effect(^s){4}; m=merge(d,b)",
      {.branch = true});
  CHECK((result.of("a").dead && result.of("d").dead && !result.of("c").dead && !result.of("m").dead));
  CHECK(result.makespan == 7);
  CHECK(result.transfers.empty());
  CHECK(result.devices[0].peak_bytes == 0);
}

TEST_CASE("a loop's body is multiplied by its trips, and what follows waits for it") {
  const std::string nested = test::loop("i=enter[g](s:1); w=pure(i){2}; b=exit(w)") + "; z=pure(y){1}@1";
  CHECK(run(nested).makespan == 3);
  CHECK(run(nested, {.trips = 10}).of("z").start == 200);
}

TEST_CASE("a loop's transfers cost the same before and after partitioning") {
  const std::string rest = "; m=merge(e,n); c=loop_cond(m); s=switch(m,c); !y=exit(s){7}";
  const auto [text, makespan] =
      GENERATE(std::pair("e=enter[f](x); b=effect(s:1)<100>@1; n=next_iteration(b)<100>@1", 1007),
               std::pair("a=effect()<100>@1; e=enter[f](a)<100>@1; n=next_iteration(s:1)", 107));
  const test::index_graph graph(test::parse(text + rest));
  CHECK(test::simulated(graph, {.trips = 10}).makespan == makespan);
  CHECK(test::simulated(graph, {.trips = 10}, split(graph)).makespan == makespan);
}

TEST_CASE("a constant that waits is still a value") {
  const test::index_graph graph(test::parse("c=constant(^a)<1000>; !y=identity(c)@1"));
  CHECK(test::simulated(graph, {}, split(graph)).makespan == 1000);
}

TEST_CASE("the makespan and the critical path are reported apart") {
  const run result("a=effect(){4}; b=effect(^a){4}; c=effect(){1}; d=effect(^c){2}");
  CHECK(result.makespan == 11);
  CHECK(result.critical_path_time == 8);
  CHECK(result.critical_path.handles == std::vector{0, 1});
  CHECK(result.chain == std::vector<flowpass::chain_step>{{false, 0, waited_for::nothing},
                                                          {false, 2, waited_for::device},
                                                          {false, 1, waited_for::device},
                                                          {false, 3, waited_for::device}});
}

TEST_CASE("the chain shows a wait for a channel") {
  CHECK(run("a=effect(){1}<5>; b=effect(a:0,a:1){1}@1").chain ==
        std::vector<flowpass::chain_step>{{false, 0, waited_for::nothing},
                                          {true, 0, waited_for::input},
                                          {true, 1, waited_for::channel},
                                          {false, 1, waited_for::input}});
}

TEST_CASE("the policy chooses among ready nodes") {
  const std::string text = test::repeated(4, "s$=effect(){2}; ") + "gen=effect(){1}; big=effect(^gen){6}";
  CHECK(run(text, {.slots = 2}).makespan == 11);
  CHECK(run(text, {.slots = 2, .policy = policy::longest_path}).makespan == 8);
  const std::string chain = "a=effect(){1}; b=effect(){1}; c=effect(a){1}";
  CHECK(run(chain).of("c").start == 2);
  CHECK(run(chain, {.policy = policy::last_ready}).of("c").start == 1);
  const test::index_graph graph(test::parse(chain));
  const flowpass::simulate_options options{.priority = [](int node) { return node == 1 ? 0.5 : -1.0; }};
  CHECK(flowpass::simulate(graph, field(graph, &op::device), field(graph, &op::cost), options).value()[1].start == 0);
}

TEST_CASE("memory is followed in time") {
  const run result(
      "w=variable()<100>; a=pure(w){1}<8>; b=pure(a){1}<4>; !c=pure(b){1}<2>; d=pure(a){1}@1; e=pure(){20}");
  CHECK(result.devices[0].persistent_bytes == 100);
  CHECK(result.devices[0].peak_bytes == 12);
  CHECK(result.devices[0].at_peak == std::vector<flowpass::value_use>{{1, 0, 8}, {2, 0, 4}});
  CHECK(result.devices[1].peak_bytes == 8);
  CHECK(result.devices[1].peak_time == result.transfers[0].start);
  CHECK(run("!a=pure(){1}<8>; b=pure(^a){1}<4>; c=pure(b){1}").devices[0].peak_bytes == 12);
}

TEST_CASE("a node that can never run is an error that names what it waits for") {
  const auto simulate = [](const auto& graph) {
    return flowpass::simulate(graph, field(graph, &op::device), field(graph, &op::cost),
                              flowpass::simulate_options{.slots = [](int device) { return device == 0 ? 1 : 0; }});
  };
  CHECK(test::error_of("r=recv[c]()", simulate).starts_with("the recv 'r' can never run: it waits for a send"));
  CHECK(test::error_of("a=effect()@1", simulate).starts_with("node 'a' can never run: it waits for a slot"));
  CHECK(test::error_of("", simulate) == "no error");
}

TEST_CASE("an interconnect counts in any kind of time") {
  using namespace std::chrono_literals;
  CHECK(flowpass::interconnect{.bandwidth = 4}(10, 0, 1) == 2.5);
  CHECK(flowpass::interconnect{.latency = 1, .bandwidth = 4}(10, 0, 1) == 4);
  CHECK(flowpass::interconnect{.latency = 5us, .bandwidth = 1e9}(2000, 0, 1) == 7us);
  const test::index_graph graph(test::parse("a=effect(); b=effect(a)@1"));
  const flowpass::simulate_options broken{.transfer_time = flowpass::interconnect{.bandwidth = 0}};
  CHECK(flowpass::simulate(graph, field(graph, &op::device), field(graph, &op::cost), broken).error().what ==
        flowpass::fault::bad_transfer_time);
}

TEST_CASE("scheduling recvs lowers peak memory without a longer makespan") {
  std::string text = "c0=effect(){50}@1; ";
  for (int step = 1; step <= 8; ++step) {
    text += test::numbered("w$=effect(){1}<10>; c$=effect(w$,", step) + test::numbered("c$){50}@1; ", step - 1);
  }
  const test::index_graph graph(test::parse(text));
  const auto early = test::simulated(graph, {}, split(graph));
  const auto start_of = [&](int node) { return early[node].start; };
  const auto late = test::simulated(graph, {}, *flowpass::schedule_recvs(split(graph), start_of));
  CHECK(early.devices[0].peak_bytes == 80);
  CHECK(late.devices[0].peak_bytes == 20);
  CHECK(late.makespan == early.makespan);
}

TEST_CASE("a control edge skips the queue, not the distance") {
  const test::index_graph graph(test::parse("a=effect(){1}; b=effect(^a){1}@1"));
  const auto device_of = test::field(graph, &test::op::device);
  const auto makespan = [&](const auto& input, const auto& options) {
    return flowpass::simulate(input, device_of, test::field(graph, &test::op::cost), options).value().makespan;
  };
  constexpr flowpass::interconnect slow{.latency = 10};
  CHECK(makespan(graph, flowpass::simulate_options{.transfer_time = slow}) == 12);
  CHECK(makespan(flowpass::partition(graph, device_of).value(), flowpass::simulate_options{.transfer_time = slow}) ==
        12);
  CHECK(makespan(graph, flowpass::simulate_options{.transfer_time = slow, .control_latency = 3}) == 5);
}
