// What a tracker starts from, and what it refuses. tests/properties/changes.cpp compares its answers with the
// analyses'.

#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/analysis/times.hpp>
#include <flowpass/analysis/track.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>

#include "support/harness.hpp"

namespace {

using node_list = std::vector<int>;

/// 0 before 1 and 2, and those before 3. Each costs one more than its number.
auto tracked_diamond() {
  return flowpass::track(std::vector<node_list>{{1, 2}, {3}, {3}, {}}, [](int node) { return node + 1; }).value();
}

template <class Cost>
concept is_whole_cost = requires(flowpass::tracker<int, std::int64_t>& live, Cost cost) { live.set_cost(0, cost); };

template <class Name>
concept is_lasting_name = requires(flowpass::tracker<std::string_view, double>& live, Name&& name) {
  live.add_node(std::forward<Name>(name), 1);
};

static_assert(is_lasting_name<std::string&> && !is_lasting_name<std::string>);
static_assert(is_whole_cost<unsigned char> && !is_whole_cost<double>);

}  // namespace

TEST_CASE("a tracker names the cycle that an edge would close, and changes nothing") {
  auto live = tracked_diamond();
  live.remove_edge(0, 1).value();
  CHECK(flowpass::message(live.add_edge(3, 0).error()) == "the graph has a cycle: '3' -> '0' -> '2' -> '3'");
  CHECK(live.add_edge(2, 2).error().nodes == node_list{2});
  CHECK((live.makespan() == 8 && live.critical_path() == node_list{0, 2, 3} && !live.precedes(3, 0)));
  CHECK(live.order() == node_list{0, 1, 2, 3});
}

TEST_CASE("a tracker refuses a bad change by name") {
  using flowpass::fault;
  auto live = tracked_diamond();
  constexpr std::int64_t huge = std::int64_t{3} << 60U;
  CHECK(live.add_node(3, 1).error().what == fault::duplicate_node);
  CHECK(live.add_node(4, -1).error().what == fault::bad_cost);
  CHECK(live.set_cost(0, ~std::uint64_t{0}).error().what == fault::bad_cost);
  CHECK(live.add_edge(1, 2, ~std::uint64_t{0}).error().what == fault::bad_cost);
  CHECK(live.add_edge(0, 9).error().nodes == node_list{9});
  CHECK(live.remove_node(-1).error().what == fault::unknown_node);
  CHECK(flowpass::message(live.remove_edge(0, 3).error()) == "the graph has no edge from '0' to '3'");
  CHECK(live.set_delay(1, 0, 5).error().what == fault::no_such_edge);
  CHECK((live.size() == 4 && live.makespan() == 8));

  live.set_cost(0, huge).value();
  CHECK(live.set_cost(1, huge).error().what == fault::overflow);
  CHECK(live.add_node(4, huge).error().what == fault::overflow);
  CHECK(live.add_edge(1, 2, huge).error().what == fault::overflow);
  CHECK(live.set_delay(0, 1, huge).error().what == fault::overflow);
  CHECK(live.makespan() == huge + 7);
  live.remove_node(0).value();
  CHECK(live.set_cost(1, huge).has_value());

  flowpass::tracker<int, int> narrow;
  CHECK((narrow.add_node(0, 1).has_value() && narrow.add_node(1, 1).has_value()));
  CHECK(narrow.add_edge(0, 1, 100 - (std::int64_t{1} << 32U)).error().what == fault::bad_cost);
  CHECK(narrow.set_cost(0, 100 + (std::int64_t{1} << 32U)).error().what == fault::bad_cost);

  flowpass::tracker<int, double> fractions;
  CHECK(fractions.add_node(0, std::nan("")).error().what == fault::bad_cost);
  CHECK((fractions.add_node(0, 1).has_value() && fractions.add_node(1, 1).has_value()));
  CHECK(fractions.add_edge(0, 1, -std::numeric_limits<double>::infinity()).error().what == fault::bad_cost);
}

TEST_CASE("track refuses branches, loops and costs that could overflow") {
  const auto fault_of = [](const std::string& text, std::int64_t cost) {
    return flowpass::track(test::index_graph(test::parse(text)), [&](int /*node*/) { return cost; }).error().what;
  };
  CHECK(fault_of("s=switch(x,p); m=merge(s,s:1)", 1) == flowpass::fault::has_branch);
  CHECK(fault_of(test::loop("b=pure(s:1)"), 1) == flowpass::fault::has_loop);
  CHECK(fault_of("b=pure(a)", -1) == flowpass::fault::bad_cost);
  CHECK(fault_of("b=pure(a)", std::int64_t{3} << 60U) == flowpass::fault::overflow);
}

TEST_CASE("a tracker follows paths through the nodes that a plan added, and lists none of them") {
  const std::vector<node_list> graph{{3, 4, 5}, {3, 4, 5}, {3, 4, 5}, {}, {}, {}};
  const auto cost = [](int node) { return node + 1; };
  const auto parts = flowpass::partition(flowpass::optimize(graph), [](int node) { return node / 3; }).value();
  REQUIRE(parts.id_limit() > 6);
  auto live = flowpass::track(parts, cost).value();
  for (int round = 0; round < 100; ++round) {  // Enough waste to be renumbered.
    live.add_node(6, 1).value();
    live.remove_node(6).value();
  }
  CHECK((live.size() == 6 && live.order().size() == 6 && live.precedes(1, 4)));
  CHECK(live[0] == flowpass::node_times<std::int64_t>{0, 1, 3, 2});
  CHECK(live.critical_path() == node_list{2, 5});
  CHECK(live.add_edge(4, 1).error().nodes == node_list{4, 1});
}

TEST_CASE("a tracker counts in durations, and rounds a described delay as estimate_times does") {
  using std::chrono::milliseconds;
  const auto graph = flowpass::make_graph<int>([](auto& out) {
    for (int node = 0; node < 3; ++node) out.node(node);
    out.control(0, 1, {.delay = 2.5});
    out.control(1, 2, {.delay = -1.5});
  });
  const auto cost = [](int /*node*/) { return milliseconds(10); };
  auto live = flowpass::track(graph, cost).value();
  CHECK((live[2] == flowpass::estimate_times(graph, cost).value()[2]));
  live.set_delay(1, 2, std::chrono::seconds(1)).value();
  CHECK(live.makespan().count() == 1033);
}

TEMPLATE_TEST_CASE("rounding leaves no slack on a tracked chain, and hides none beside it", "", float, double) {
  constexpr int nodes = 20'000;
  std::vector<node_list> chain(nodes);
  for (int node = 1; node < nodes; ++node) chain[node - 1] = {node};
  auto live = flowpass::track(chain, [](int /*node*/) { return static_cast<TestType>(0.1); }).value();
  live.add_node(-1, 0.099).value();
  live.add_edge(-1, 1).value();
  int critical = 0;
  for (int node = 0; node < nodes; ++node) critical += live[node].slack == 0 ? 1 : 0;
  CHECK(critical == nodes);
  CHECK(std::abs(live[-1].slack - 0.001) < 1e-6);
}

TEST_CASE("a tracker lets go of a removed handle") {
  flowpass::tracker<std::shared_ptr<int>, std::int64_t> owners;
  const auto task = std::make_shared<int>(1);
  owners.add_node(task, 1).value();
  owners.remove_node(task).value();
  CHECK(task.use_count() == 1);

  flowpass::tracker<std::string_view, std::int64_t> names;
  const std::string again = "a name that is too long to lie in its string";
  auto first = std::make_unique<std::string>(again);
  names.add_node(*first, 1).value();
  names.remove_node(*first).value();
  first.reset();
  names.add_node(again, 2).value();
  CHECK(names.order().front().data() == again.data());
}
