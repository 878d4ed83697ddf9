#include <chrono>
#include <limits>

#include <flowpass/analysis/roofline.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>

#include "support/harness.hpp"

namespace {

using test::field;
using test::op;
using ticks = std::vector<std::int64_t>;
using times = flowpass::node_times<std::int64_t>;

constexpr flowpass::roofline slow_device{.operations_per_second = 4e9, .bytes_per_second = 32e3};

template <class Options = flowpass::times_options<>>
ticks column(const std::string& text, std::int64_t times::* which, const Options& options = {}) {
  return test::on_every_type(test::parse(text), [&](const auto& graph) {
    const auto timing = test::value_of(graph, flowpass::estimate_times(graph, field(graph, &op::cost), options));
    ticks values;
    for (const times& node : timing.nodes.by_id()) values.push_back(node.*which);
    return values;
  });
}

std::string costing(double operations, double bytes) {
  return "{" + std::to_string(slow_device.cost(operations, bytes)) + "}; ";
}

auto chain_of_three() { return flowpass::from_successors(std::vector<std::vector<int>>{{1}, {2}, {}}); }

}  // namespace

TEST_CASE("a chain priced by the roofline model has exact times") {
  const std::string chain = "c=constant()" + costing(0, 0) + "r=effect(c)" + costing(0, 8) + "s1=pure(r)" +
                            costing(10, 40) + "s2=pure(s1)" + costing(10, 40) + "s3=pure(s2)" + costing(10, 40) +
                            "s4=pure(s3)" + costing(10, 40) + "sum=pure(s4)" + costing(0, 40);
  CHECK(column(chain, &times::finish) == ticks{1, 250001, 1500004, 2750007, 4000010, 5250013, 6500013});
  CHECK(column(chain, &times::required, flowpass::times_options{.deadline = [](const auto& /*sink*/) { return 0; }}) ==
        ticks{-6500012, -6250012, -5000009, -3750006, -2500003, -1250000, 0});
  CHECK(column("a=constant()" + costing(0, 0) + "b=pure(a)" + costing(0, 400) + "c=identity(b)" + costing(0, 0) +
                   "d=identity(c)" + costing(0, 0) + "e=pure(d,^c)" + costing(0, 400),
               &times::finish) == ticks{1, 12500001, 12500002, 12500003, 25000003});
}

TEST_CASE("the roofline model overlaps, saturates and refuses nonsense") {
  CHECK(flowpass::roofline{1e9, 1e9, true}.cost(30, 40) == 40);
  CHECK(slow_device.cost(1e300, 1e300) == std::numeric_limits<std::int64_t>::max());
  CHECK(slow_device.cost(-1, 0) == -1);
  CHECK(flowpass::roofline{}.cost(1, 1) == -1);
}

TEST_CASE("the critical path follows the very edge that is slowest") {
  const test::index_graph graph(test::parse("s=effect(); m=effect(s); t=effect(s,s,m)"));
  const ticks delays{3, 2, 9, 4};
  const auto delay = [&](const flowpass::edge_ref<int>& edge) { return delays[edge.index]; };
  const auto timing =
      *flowpass::estimate_times(graph, field(graph, &op::cost), flowpass::times_options{.delay = delay});
  CHECK(timing.makespan == 9);
  CHECK(test::names_of(graph, timing.critical_path) == "s t");
  CHECK(timing.critical_edges == std::vector<flowpass::edge_id>{2});
  CHECK(timing[1].slack == 2);
}

TEST_CASE("a merge waits for its control inputs, and its latest or earliest data input") {
  const std::string graph = "u=pure(x){500}; v=pure(x){4}; c=effect(){1}; m=merge(u,v,^c){1}";
  const flowpass::times_options<> earliest{.merge = flowpass::merge_input::earliest};
  CHECK(column(graph, &times::finish) == ticks{500, 4, 1, 501, 0});
  CHECK(column(graph, &times::slack) == ticks{0, 496, 499, 0, 0});
  CHECK(column(graph, &times::finish, earliest) == ticks{500, 4, 1, 5, 0});
  CHECK(column(graph, &times::slack, earliest) == ticks{0, 495, 498, 495, 0});
}

TEST_CASE("an exit follows the body of its loop, which runs as often as it is told") {
  const test::index_graph graph(test::parse("x=effect(){1}; " + test::loop("b=pure(s:1){100}") + "; z=effect(y){150}"));
  const auto cost = field(graph, &op::cost);
  const int body = 6;
  const auto timing = flowpass::estimate_times(graph, cost).value();
  CHECK(ticks{timing.makespan, timing[body].slack, flowpass::savings(graph, cost).value()[body]} == ticks{251, 0, 100});
  CHECK(test::names_of(graph, timing.critical_path) == "x e m t c s b n y z");
  const auto thrice = [](int /*enter*/) { return 3; };
  CHECK(flowpass::estimate_times(graph, cost, flowpass::times_options{.trips = thrice}).value().makespan == 451);
  CHECK(flowpass::savings(graph, cost, flowpass::savings_options{.trips = thrice}).value()[body] == 300);
}

TEST_CASE("the side of a branch that is not taken costs nothing") {
  const flowpass::times_options options{.branch = [](const auto& /*switch*/) { return std::optional(true); }};
  CHECK(column("s=switch(x,p); f=pure(s:0){90}; t=pure(s:1){5}; m=merge(f,t){1}", &times::finish, options) ==
        ticks{0, 0, 5, 6, 0, 0});
}

TEST_CASE("a sink is required at the makespan, or at its own finish") {
  const std::string graph = "a=effect(){1}; b=effect(a){2}; c=effect(){9}";
  CHECK(column(graph, &times::required) == ticks{7, 9, 9});
  CHECK(column(graph, &times::required, flowpass::times_options{.deadline = flowpass::own_finish{}}) == ticks{1, 3, 9});
}

TEST_CASE("times may be integers, floating point or durations") {
  using namespace std::chrono_literals;
  CHECK(flowpass::estimate_times(chain_of_three(), [](int) { return 700'000'000; }).value().makespan == 2'100'000'000);
  CHECK(flowpass::estimate_times(chain_of_three(), [](int node) { return 0.1 * (node + 1); }).value()[0].slack == 0.0);
  const flowpass::times_options delayed{.delay = [](const auto& /*edge*/) { return 1ms; }};
  CHECK(flowpass::estimate_times(chain_of_three(), [](int) { return 2s; }, delayed).value().makespan == 6002ms);
}

TEST_CASE("a deadline that is missed gives negative slack, with unsigned costs too") {
  const flowpass::times_options options{.deadline = [](int /*sink*/) { return 25; }};
  const auto timing = flowpass::estimate_times(chain_of_three(), [](int) { return std::size_t{10}; }, options).value();
  CHECK(timing[0] == times{.start = 0, .finish = 10, .required = 5, .slack = -5});
}

TEST_CASE("a cost that is negative or not finite is an error") {
  const double cost = GENERATE(-1.0, std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity());
  const auto timing = flowpass::estimate_times(chain_of_three(), [&](int node) { return node == 1 ? cost : 1; });
  CHECK(flowpass::message(timing.error()) == "the cost or time of '1' is negative or not a finite number");
}

TEST_CASE("a plan is timed with its transfers, and without the work that it removed") {
  const test::index_graph graph(test::parse("a=effect(){2}; n=pure(a,^^w){50}; !b=effect(a,^n){3}@1"));
  const auto split = *flowpass::partition(*flowpass::optimize(graph), field(graph, &op::device));
  const flowpass::times_options options{.delay = [](const auto& edge) { return edge.is_data() ? 10 : 0; }};
  const auto timing = *flowpass::estimate_times(split, field(graph, &op::cost), options);
  CHECK(timing.makespan == 15);
  CHECK(test::names_of(graph, timing.critical_path) == "a b");
  CHECK(timing.critical_path.ids.size() == 4);
}
