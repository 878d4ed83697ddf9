// Delays on edges, what to speed up, and cycles that are no mistake.

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include <flowpass/analysis/simulate.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/analysis/verify.hpp>
#include <flowpass/core/detail/reach/delay_hops.hpp>
#include <flowpass/passes/cycles.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/passes/place.hpp>

#include "support/catch.hpp"

namespace {

struct lag {
  int source;
  int target;
  double delay = 0;
  bool is_data = false;
};

/// Nodes that cost nothing are noops, unless they touch a value.
struct lagged {
  std::vector<int> costs;
  std::vector<lag> edges;

  [[nodiscard]] auto graph() const {
    return flowpass::make_graph<int>([this](flowpass::describer<int>& out) {
      for (int at = 0; const int cost : costs) {
        const auto has_value = [&](const lag& it) { return it.is_data && (it.source == at || it.target == at); };
        const bool is_noop = cost == 0 && std::ranges::none_of(edges, has_value);
        out.node(at++, {.role = is_noop ? flowpass::role::noop : flowpass::role::ordinary});
      }
      for (const lag& it : edges) {
        it.is_data ? out.data(it.source, it.target, {.delay = it.delay})
                   : out.control(it.source, it.target, {.delay = it.delay});
      }
    });
  }
  [[nodiscard]] auto cost() const {
    return [this](int at) { return costs[at]; };
  }

  /// Its edges lead to greater numbers.
  [[nodiscard]] std::vector<int> naive_starts() const {
    std::vector<int> start(costs.size(), 0);
    for (int at = 0; at < static_cast<int>(costs.size()); ++at) {
      for (const lag& it : edges) {
        if (it.target == at)
          start[at] = std::max(start[at], start[it.source] + costs[it.source] + static_cast<int>(it.delay));
      }
    }
    return start;
  }
  [[nodiscard]] int naive_makespan() const {
    int last = 0;
    for (std::size_t at = 0; const int start : naive_starts()) last = std::max(last, start + costs[at++]);
    return last;
  }
};

lagged random_lagged(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
  lagged made;
  for (int at = 0; at < 8; ++at) made.costs.push_back(below(5));
  for (int left = 16; left > 0; --left) {
    const int source = below(7);
    const int delay = below(2) == 0 ? 0 : below(7) - (seed % 2 == 0 ? 0 : 3);
    made.edges.push_back({source, source + 1 + below(7 - source), static_cast<double>(delay), below(8) == 0});
  }
  return made;
}

template <class Plan>
std::vector<flowpass::edge_id> removed_from(const Plan& plan) {
  std::vector<flowpass::edge_id> found;
  for (const auto& it : plan.removed_edges()) found.push_back(it.index);
  return found;
}

}  // namespace

TEST_CASE("an edge goes only if the delays on another path add up to its own") {
  const auto removed = [](const std::vector<lag>& edges) {
    return removed_from(flowpass::transitive_reduction(lagged{{9, 9, 9}, edges}.graph()).value());
  };
  CHECK(removed({{0, 1}, {1, 2}, {0, 2, 5}}).empty());
  CHECK(removed({{0, 1, 2}, {1, 2, 3}, {0, 2, 5}}) == std::vector{2U});
  CHECK(removed({{0, 1, 2}, {0, 1, 3}, {0, 1, 3}, {0, 1}}) == std::vector{0U, 2U, 3U});
  CHECK(removed({{0, 1, -4}, {1, 2}, {0, 2}}).empty());
  CHECK(removed({{0, 1, -4}, {1, 2, 4}, {0, 2}}) == std::vector{2U});
}

TEST_CASE("every pass keeps the times that delays give, and reduction leaves no edge that can go") {
  for (std::uint32_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const lagged source = random_lagged(seed);
    const auto graph = flowpass::validate(source.graph()).value();
    const auto times = flowpass::estimate_times(graph, source.cost()).value();
    const auto own_device = [](int at) { return at; };
    const auto lean = flowpass::optimize(graph).value();
    const auto lean_times = flowpass::estimate_times(lean, source.cost()).value();
    for (int at = 0; const int start : source.naive_starts()) {
      REQUIRE(times[at].start == start);
      REQUIRE((!lean.records().live(static_cast<flowpass::node_id>(at)) || source.costs[at] == 0 ||
               lean_times[at].start == start));
      REQUIRE((times[at].slack >= 0 && times[at].required <= times.makespan));
      ++at;
    }
    REQUIRE(*flowpass::verify(graph, lean));
    REQUIRE(*flowpass::verify(graph, *flowpass::partition(graph, own_device)));
    const int simulated = flowpass::simulate(graph, own_device, source.cost()).value().makespan;
    REQUIRE((graph.records().has_leads ? simulated >= times.makespan : simulated == times.makespan));
    REQUIRE(flowpass::place(graph, std::array{0, 1}, source.cost(), flowpass::place_options{.effort = 0})
                .value()
                .makespan >= times.makespan);

    lagged left{std::vector(8, 1), {}};
    for (const auto& it : flowpass::transitive_reduction(graph).value().edges())
      left.edges.push_back(source.edges[it.id]);
    for (std::size_t at = 0; at < left.edges.size(); ++at) {
      lagged fewer = left;
      fewer.edges.erase(fewer.edges.begin() + static_cast<std::ptrdiff_t>(at));
      REQUIRE((left.edges[at].is_data || !*flowpass::verify(left.graph(), fewer.graph())));
    }
  }
}

TEST_CASE("long edges beside a chain go exactly where the delays of the others add up") {
  constexpr int nodes = 80;
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
    lagged chain{std::vector(nodes, 1), {}};
    for (int at = 1; at < nodes; ++at) {
      if (below(20) > 0) chain.edges.push_back({at - 1, at, seed % 3 == 0 ? below(3) - 1.0 : 0, true});
      chain.edges.push_back({std::max(0, at - 1 - below(40)), at, 1.0 + below(1 + static_cast<int>(seed % 5))});
    }
    std::vector<flowpass::edge_id> outlasted;
    for (flowpass::edge_id edge = 0; const lag& it : chain.edges) {
      std::vector<double> longest(nodes, -1e9);
      longest[it.source] = 0;
      for (const lag& other : chain.edges) {
        if (&other != &it) longest[other.target] = std::max(longest[other.target], longest[other.source] + other.delay);
      }
      if (!it.is_data && longest[it.target] >= it.delay) outlasted.push_back(edge);
      ++edge;
    }
    REQUIRE(removed_from(flowpass::transitive_reduction(chain.graph()).value()) == outlasted);
  }
}

TEST_CASE("long edges of one delay beside a chain are judged without a search") {
  for (const auto source_of : {+[](int at) { return at / 2; }, +[](int at) { return std::max(at - 300, 0); },
                               +[](int at) { return at * 7919 % 10007 % at; }}) {
    lagged chain{std::vector(1000, 1), {}};
    for (int at = 1; at < 1000; ++at) chain.edges.insert(chain.edges.end(), {{at - 1, at}, {source_of(at), at, 1}});
    const auto graph = flowpass::validate(chain.graph()).value();
    const flowpass::detail::delay_hops hops(graph);
    CHECK(std::ranges::none_of(graph.edges(), [&](const flowpass::plan_edge& edge) {
      return hops.judge(edge.id, hops.hops_from(edge.source)) == flowpass::detail::hop_verdict::unknown;
    }));
  }
}

TEST_CASE("a negative delay lets a node start while its source runs") {
  const lagged plan{{10, 2, 1, 1}, {{0, 1, -4}, {0, 2, -20}, {1, 3}, {0, 3}}};
  const auto times = flowpass::estimate_times(plan.graph(), plan.cost()).value();
  CHECK(times[1] == flowpass::node_times<int>{6, 8, 10, 2});
  CHECK(std::pair(times[2].start, times.makespan) == std::pair(0, 11));
  const auto run = flowpass::simulate(plan.graph(), [](int at) { return at; }, plan.cost()).value();
  CHECK(std::array{run[1].start, run[2].start, run.makespan} == std::array{6, 0, 11});
}

TEST_CASE("a saving is what the makespan loses when that node is made free") {
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    const lagged source = random_lagged(seed);
    const auto saved = flowpass::savings(source.graph(), source.cost()).value();
    for (int at = 0; at < 8; ++at) {
      lagged freed = source;
      freed.costs[at] = 0;
      REQUIRE(saved[at] == source.naive_makespan() - freed.naive_makespan());
    }
  }
}

TEST_CASE("paths that differ only by rounding are both critical") {
  const std::array costs{0.1, 0.2, 0.3, 0.2999, 0.4};
  const auto times =
      flowpass::estimate_times(lagged{{1, 1, 1, 1, 1}, {{0, 1}, {1, 4}, {2, 4}, {3, 4}}}.graph(), [&](int at) {
        return costs.at(at);
      }).value();
  CHECK(std::array{times[0].slack, times[1].slack, times[2].slack, times[4].slack} == std::array<double, 4>{});
  CHECK(times[3].slack > 0.00009);
}

TEST_CASE("reduction keeps cycles if it is asked to, and no pass takes the result") {
  lagged modules{{1, 1, 1, 1}, {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {2, 1}, {2, 3}, {3, 3}}};
  CHECK(flowpass::transitive_reduction(modules.graph()).error().what == flowpass::fault::cycle);
  const auto lean = flowpass::transitive_reduction(modules.graph(), flowpass::keep_cycles{}).value();
  CHECK(removed_from(lean) == std::vector{1U, 2U});
  CHECK(flowpass::validate(lean).error().what == flowpass::fault::cycle);
  CHECK(flowpass::optimize(lean).error().what == flowpass::fault::cycle);
  CHECK(!flowpass::estimate_times(lean, modules.cost()));
  modules.edges[0].is_data = true;
  CHECK(flowpass::transitive_reduction(modules.graph(), flowpass::keep_cycles{}).error().what ==
        flowpass::fault::cycle);
}
