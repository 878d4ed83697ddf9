#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <flowpass/analysis/simulate.hpp>
#include <flowpass/io/gantt.hpp>
#include <flowpass/io/trace.hpp>
#include <flowpass/passes/place.hpp>

#include "support/harness.hpp"

namespace sharing_tests {
namespace {

using flowpass::fault;
using test::field;
using test::op;
using amounts = std::map<std::string, double>;

/// A graph, and by name what its nodes take.
struct shop {
  std::string text;
  std::map<std::string, amounts> uses = {};
  amounts limits = {};
  amounts shares = {};
  int slots = 8;
  test::net source = test::parse(text);
  test::index_graph graph{source};

  [[nodiscard]] const op& at(int node) const { return source.ops[static_cast<std::size_t>(node)]; }
  [[nodiscard]] double share_of(int node) const {
    return shares.contains(at(node).name) ? shares.at(at(node).name) : 0;
  }
  [[nodiscard]] amounts uses_of(int node) const {
    return uses.contains(at(node).name) ? uses.at(at(node).name) : amounts();
  }
  [[nodiscard]] auto user() const {
    return [this](int node) { return uses_of(node); };
  }
  [[nodiscard]] auto limit() const {
    return [this](const std::string& name) {
      return limits.contains(name) ? std::optional(limits.at(name)) : std::nullopt;
    };
  }

  template <class Time = double>
  [[nodiscard]] auto run_on(const auto& device_of) const {
    const flowpass::simulate_options options{.slots = [this](int /*device*/) { return slots; },
                                             .cluster_of = field(graph, &op::cluster),
                                             .share = [this](int node) { return share_of(node); },
                                             .uses = user(),
                                             .limits = limit()};
    return flowpass::simulate(graph, device_of, [this](int node) { return static_cast<Time>(at(node).cost); }, options);
  }

  template <class Time = double>
  [[nodiscard]] auto run() const {
    return run_on<Time>(field(graph, &op::device));
  }

  [[nodiscard]] flowpass::node_run<double> of(const std::string& name) const {
    return run().value()[source.index_of(name)];
  }
};

shop random_shop(std::mt19937& random, int nodes) {
  const auto below = [&](int bound) { return static_cast<int>(random() % static_cast<unsigned>(bound)); };
  const amounts limits{{"x", 1}, {"y", 4}, {"z", 7}};
  std::string text;
  std::map<std::string, amounts> uses;
  amounts shares;
  for (int node = 0; node < nodes; ++node) {
    const std::string name = test::numbered("n$", node);
    text += name + "=effect(" + (node > 0 && below(2) == 0 ? test::numbered("^n$", below(node)) : "") + ")";
    text += test::numbered("{$}", 1 + below(9));
    text += test::numbered("@$ ", below(2));
    shares[name] = below(5) / 4.0;
    for (const auto& [thing, limit] : limits) {
      if (below(3) == 0) uses[name][thing] = 1 + below(static_cast<int>(limit));
    }
  }
  return {text, uses, limits, shares, 1 + below(4)};
}

/// Checks the rules from one moment to the next, and adds the work done in between to `done`.
void check_span(const shop& made, const std::vector<flowpass::node_run<double>>& runs, double now, double next,
                std::vector<double>& done) {
  amounts free = made.limits;
  std::array<int, 2> running{};
  std::array<double, 2> load{};
  const auto is_running = [&](const auto& run) { return run.start <= now && now < run.finish; };
  for (int node = 0; const auto& run : runs) {
    if (is_running(run)) {
      ++running.at(run.device);
      load.at(run.device) += made.share_of(node);
      for (const auto& [thing, amount] : made.uses_of(node)) free[thing] -= amount;
    }
    ++node;
  }
  for (const auto& left : free) REQUIRE(left.second >= 0);
  REQUIRE(std::ranges::max(running) <= made.slots);
  for (std::size_t node = 0; node < runs.size(); ++node) {
    const auto& run = runs[node];
    if (is_running(run)) done[node] += (next - now) / std::max(1.0, load.at(run.device));
    if (now < run.ready || now >= run.start || running.at(run.device) == made.slots) continue;
    const auto is_lacking = [&](const auto& use) { return use.second > free[use.first]; };
    REQUIRE(std::ranges::any_of(made.uses_of(static_cast<int>(node)), is_lacking));
  }
}

}  // namespace

TEST_CASE("shares over 1 slow all that runs on their device") {
  const shop made{
      "a=effect(){4}; b=effect(){8}; c=effect(){2}; d=effect(){4}@1", {}, {}, {{"a", 1}, {"b", 0.5}, {"d", 1}}};
  CHECK(made.of("c").finish == 3);
  CHECK(made.of("a").finish == 6);
  CHECK(made.of("b").finish == 10);
  CHECK(made.of("d").finish == 4);
  CHECK(made.run().value().devices[0].busy == 19);
  CHECK(made.run().value().critical_path_time == 8);
}

TEST_CASE("whole ticks are rounded once") {
  const shop made{"a=effect(){1}; b=effect(^a){1}; c=effect(^b){1}; d=effect(^c){1}; e=effect(){4}",
                  {},
                  {},
                  {{"a", 0.5}, {"b", 0.5}, {"c", 0.5}, {"d", 0.5}, {"e", 1}}};
  CHECK(made.run<int>().value().makespan == 6);
}

TEST_CASE("each member of a cluster has its own share, and the cluster holds what they use") {
  const shop shared{"a=effect(){2}#K; b=effect(^a){2}#K; c=effect(){9}", {}, {}, {{"b", 1}, {"c", 1}}};
  CHECK(shared.of("a").finish == 2);
  CHECK(shared.of("b").finish == 6);
  CHECK(shared.of("c").finish == 11);
  const amounts one{{"x", 1}};
  const shop limited{"a=effect(){2}#K; b=effect(^a){2}#K; c=effect(){9}", {{"a", one}, {"b", one}, {"c", one}}, one};
  CHECK(limited.of("c").start == 4);
}

TEST_CASE("a node that waits for a limit lets others by, and the chain and the charts say so") {
  const shop made{"a=effect(){4}; b=effect(){5}@1; c=effect(){1}@1",
                  {{"a", {{"x", 2}}}, {"b", {{"x", 2}}}, {"c", {{"x", 1}}}},
                  {{"x", 3}},
                  {},
                  1};
  const auto run = made.run().value();
  CHECK(made.of("c").start == 0);
  CHECK(run.chain == std::vector<flowpass::chain_step>{{false, 0, flowpass::waited_for::nothing},
                                                       {false, 1, flowpass::waited_for::limit}});
  CHECK_THAT(flowpass::gantt_svg(run), Catch::Contains("from 4, after a wait for a limit"));
  CHECK_THAT(flowpass::chrome_trace(run), Catch::Contains(R"("waited_for":"limit")"));
}

TEST_CASE("fractions of a limit add up") {
  const int parts = GENERATE(3, 6, 10);
  std::map<std::string, amounts> uses;
  for (int node = 0; node <= parts; ++node) uses[test::numbered("n$", node)] = {{"x", 1.0 / parts}};
  const shop made{test::repeated(parts + 1, "n$=effect(){1} "), uses, {{"x", 1}}, {}, 20};
  CHECK(made.of(test::numbered("n$", parts - 1)).start == 0);
  CHECK(made.of(test::numbered("n$", parts)).start == 1);
}

TEST_CASE("an owner holds what it uses from its start, and owners cannot lock each other up") {
  const std::string text = "a=effect(){3}/o; o=once(){1}; b=effect(){3}/q; q=once(){1}";
  const amounts x{{"x", 1}};
  const amounts y{{"y", 1}};
  const amounts both{{"x", 1}, {"y", 1}};
  const shop rivals{text, {{"o", x}, {"q", x}}, both};
  CHECK(rivals.of("b").start == 4);
  CHECK(rivals.of("q").waited_for_limit);
  CHECK(shop{text, {{"a", x}, {"b", x}}, both}.run().value().makespan == 7);
  CHECK(shop{text, {{"o", x}, {"a", y}, {"q", y}, {"b", x}}, both}.run().value().makespan == 8);
  const auto inner = shop{text, {{"o", x}, {"a", x}}, both}.run().error();
  CHECK((inner.what == fault::over_limit && inner.nodes == std::vector{0}));
}

TEST_CASE("what can never be had is an error that names the node and the use") {
  const auto error_of = [](const amounts& uses, double share = 0) {
    const auto found = shop{"a=effect(); b=effect()", {{"b", uses}}, {{"x", 2}}, {{"b", share}}}.run().error();
    CHECK(found.nodes == std::vector{1});
    return std::pair(found.what, static_cast<int>(found.number));
  };
  CHECK(error_of({{"x", 3}}) == std::pair(fault::over_limit, 0));
  CHECK(error_of({{"x", 1}, {"y", 1}}) == std::pair(fault::no_limit, 1));
  CHECK(error_of({{"x", -1}}).first == fault::bad_share);
  CHECK(error_of({}, 1.5).first == fault::bad_share);
}

TEST_CASE("random runs keep the limits, never idle without need, and do each node's work") {
  std::mt19937 random(1);
  for (int round = 0; round < 150; ++round) {
    const shop made = random_shop(random, 24);
    INFO(made.text);
    const auto run = made.run().value();
    const std::vector runs(run.nodes.by_id().begin(), run.nodes.by_id().end());
    std::vector<double> moments{0};
    for (const auto& one : runs) moments.push_back(one.finish);
    std::ranges::sort(moments);
    std::vector<double> done(runs.size());
    for (std::size_t at = 1; at < moments.size(); ++at) check_span(made, runs, moments[at - 1], moments[at], done);
    for (std::size_t node = 0; node < runs.size(); ++node) REQUIRE(done[node] == Approx(made.source.ops[node].cost));
    REQUIRE(runs[run.chain.front().index].start == 0);
    for (std::size_t at = 1; at < run.chain.size(); ++at)
      REQUIRE(runs[run.chain[at].index].start == runs[run.chain[at - 1].index].finish);
  }
}

TEST_CASE("shares and limits that never bind change nothing") {
  std::mt19937 random(2);
  for (int round = 0; round < 50; ++round) {
    const shop made = random_shop(random, 24);
    const shop loose{made.text, made.uses, {{"x", 999}, {"y", 999}, {"z", 999}}, {{"n0", 1}}, made.slots};
    const auto with = loose.run().value();
    const auto without = shop{made.text, {}, {}, {}, made.slots}.run().value();
    REQUIRE(std::ranges::equal(with.nodes.by_id(), without.nodes.by_id()));
    REQUIRE(with.chain == without.chain);
  }
}

TEST_CASE("place gives the simulator's makespan under the limits, and beats a search that does not know them") {
  std::mt19937 random(3);
  double knowing = 0;
  double blind = 0;
  for (int round = 0; round < 10; ++round) {
    const shop drawn = random_shop(random, 16);
    const shop made{drawn.text, drawn.uses, drawn.limits, {}, 1};
    const auto cost = field(made.graph, &op::cost);
    const std::array devices{0, 1, 2};
    for (const auto how : {flowpass::strategy::heft, flowpass::strategy::best_simulated}) {
      const flowpass::place_options options{.strategy = how, .uses = made.user(), .limits = made.limit()};
      const auto placed = flowpass::place(made.graph, devices, cost, options).value();
      CHECK(placed.makespan == made.run_on<std::int64_t>(placed).value().makespan);
      CHECK(placed.lower_bound <= placed.makespan);
      if (how != flowpass::strategy::heft) knowing += static_cast<double>(placed.makespan);
    }
    blind += made.run_on(flowpass::place(made.graph, devices, cost).value()).value().makespan;
  }
  CHECK(knowing < blind);
}

TEST_CASE("a count of runs that passes 2^64 overflows, also where costs are doubles") {
  const auto outcome = [](int depth) {
    std::string text = "a=effect()/r0";
    for (int level = 0; level < depth; ++level)
      text += test::numbered(" r$=repeat()", level) + (level + 1 < depth ? test::numbered("/r$", level + 1) : "");
    const test::index_graph graph(test::parse(text));
    const flowpass::simulate_options options{.trips = [](int /*node*/) { return 2; }};
    return flowpass::simulate(
        graph, field(graph, &op::device), [](int node) { return node == 0 ? 1.0 : 0.0; }, options);
  };
  CHECK(outcome(63).value().makespan == 0x1p63);
  CHECK(outcome(64).error().what == fault::overflow);
}

}  // namespace sharing_tests
