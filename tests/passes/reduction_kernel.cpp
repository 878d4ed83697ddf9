#include "support/catch.hpp"

// Every way of running the reduction kernel must give the verdicts of a naive search.

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/detail/orders.hpp>
#include <flowpass/passes/threads.hpp>

#include "support/families.hpp"

namespace {

using flowpass::detail::count_of;
using flowpass::detail::edge_verdict;
using flowpass::detail::id;
using flowpass::detail::ranked_dag;
using flowpass::detail::reduction_method;
using test_edge = flowpass::detail::ranked_edge;

struct test_dag {
  id nodes = 0;
  std::vector<test_edge> edges;
};

constexpr ranked_dag ranked(const test_dag& dag) {
  return {dag.nodes, count_of(dag.edges), [&](id edge) { return dag.edges[edge]; }};
}

constexpr std::vector<edge_verdict> verdicts_of_kernel(const test_dag& dag, const reduction_method& method) {
  std::vector<edge_verdict> verdicts(dag.edges.size(), edge_verdict::stays);
  ranked_dag input = ranked(dag);
  judge_edges(input, method, verdicts.data());
  return verdicts;
}

/// The verdicts of the whole pass, which ranks the nodes itself and may drop what its spine bypasses.
std::vector<edge_verdict> verdicts_of_pass(const test_dag& dag, const reduction_method& method) {
  const auto graph = flowpass::make_graph<id>([&](flowpass::describer<id>& out) {
    for (id node = 0; node < dag.nodes; ++node) out.node(node);
    for (const test_edge& edge : dag.edges) out.control(edge.source, edge.target, {.keep = !edge.removable});
  });
  std::vector<edge_verdict> verdicts(dag.edges.size(), edge_verdict::stays);
  for (const auto& edge : flowpass::detail::reduction_of(graph, method).value().removed_edges()) {
    verdicts[edge.index] = edge_verdict::implied;
  }
  return verdicts;
}

using edge_lists = std::vector<std::vector<id>>;

/// The nodes that `source` reaches in two steps or more, by a depth-first search.
std::vector<char> far_from(id source, const test_dag& dag, const edge_lists& outputs) {
  std::vector<char> far(dag.nodes, 0);
  std::vector<id> stack;
  for (const id edge : outputs[source]) stack.push_back(dag.edges[edge].target);
  while (!stack.empty()) {
    const id node = stack.back();
    stack.pop_back();
    for (const id edge : outputs[node]) {
      const id next = dag.edges[edge].target;
      if (far[next] == 0) stack.push_back(next);
      far[next] = 1;
    }
  }
  return far;
}

std::vector<edge_verdict> naive_verdicts(const test_dag& dag) {
  edge_lists outputs(dag.nodes);
  for (id edge = 0; edge < dag.edges.size(); ++edge) outputs[dag.edges[edge].source].push_back(edge);
  std::vector<edge_verdict> verdicts(dag.edges.size(), edge_verdict::stays);
  for (id source = 0; source < dag.nodes; ++source) {
    const std::vector<char> far = far_from(source, dag, outputs);
    for (const id edge : outputs[source]) {
      const test_edge& it = dag.edges[edge];
      const bool has_twin = std::any_of(outputs[source].begin(), outputs[source].end(), [&](id other) {
        return dag.edges[other].target == it.target && (other < edge || !dag.edges[other].removable);
      });
      if (it.removable && (has_twin || far[it.target] != 0)) verdicts[edge] = edge_verdict::implied;
    }
  }
  return verdicts;
}

// Values for `pretest_above`.
constexpr std::uint64_t always = 0;
constexpr std::uint64_t never = 1'000'000;

void check_every_method(const test_dag& dag) {
  const std::vector<edge_verdict> expected = naive_verdicts(dag);
  CHECK((verdicts_of_pass(dag, {.pretest_above = always}) == expected));
  CHECK((verdicts_of_pass(dag, {.pretest_above = always, .least_spine_steps = 1}) == expected));
  CHECK((verdicts_of_pass(dag, {.pretest_above = never}) == expected));
  CHECK((verdicts_of_pass(dag, {.pretest_above = never,
                                .max_jobs = 3,
                                .least_job_cost = 1,
                                .run_jobs = flowpass::detail::run_on_threads}) == expected));
  test_dag by_source = dag;
  std::ranges::stable_sort(by_source.edges, {}, &test_edge::source);
  const std::vector<edge_verdict> expected_by_source = naive_verdicts(by_source);
  CHECK((verdicts_of_pass(by_source, {}) == expected_by_source));
  // Edges that come as successor lists do have a shorter way to the kernel.
  CHECK((verdicts_of_pass(by_source, {.may_use_table = false}) == expected_by_source));
  for (const bool wide : {false, true}) {
    for (const std::uint64_t pretest_above : {always, never}) {
      CAPTURE(wide, pretest_above);
      // In brackets, so that a failure does not print thousands of verdicts.
      CHECK((verdicts_of_kernel(dag, {.may_use_wide_vectors = wide, .pretest_above = pretest_above}) == expected));
    }
  }
}

/// Each node but the last has three edges out, at most `reach` long, and a tenth of the edges have a parallel one.
test_dag random_dag(id nodes, id reach, id percent_removable) {
  std::mt19937 random(nodes + reach + percent_removable);
  const auto below = [&](id limit) { return static_cast<id>(random() % limit); };
  test_dag dag{.nodes = nodes, .edges = {}};
  for (int round = 0; round < 3; ++round) {
    for (id source = 0; source + 1 < nodes; ++source) {
      const id target = source + 1 + below(std::min(reach, nodes - 1 - source));
      for (int copies = below(10) == 0 ? 2 : 1; copies > 0; --copies) {
        dag.edges.push_back({source, target, below(100) < percent_removable});
      }
    }
  }
  return dag;
}

test_dag in_topological_order(const families::successor_lists& lists) {
  const flowpass::adjacency successors = flowpass::group(count_of(lists), [&](auto emit) {
    for (id source = 0; source < lists.size(); ++source) {
      for (const int target : lists[source]) emit(source, static_cast<id>(target));
    }
  });
  const std::vector<id> order = flowpass::detail::kahn_order(successors);
  REQUIRE(order.size() == lists.size());
  const std::vector<id> rank = flowpass::detail::positions(order, count_of(lists));
  test_dag dag{.nodes = count_of(lists), .edges = {}};
  for (const id source : order) {
    for (const id target : successors[source]) dag.edges.push_back({rank[source], rank[target]});
  }
  return dag;
}

/// Each node has an edge to each of the next `steps` nodes.
constexpr test_dag ladder(id nodes, id steps) {
  test_dag dag{.nodes = nodes, .edges = {}};
  for (id source = 0; source < nodes; ++source) {
    for (id step = 1; step <= steps && source + step < nodes; ++step) dag.edges.push_back({source, source + step});
  }
  return dag;
}

constexpr bool only_the_chain_stays(const test_dag& dag, std::uint64_t pretest_above) {
  const std::vector<edge_verdict> verdicts = verdicts_of_kernel(dag, {.pretest_above = pretest_above});
  return std::equal(dag.edges.begin(), dag.edges.end(), verdicts.begin(), verdicts.end(), [](auto edge, auto verdict) {
    return (verdict == edge_verdict::stays) == (edge.target == edge.source + 1);
  });
}

flowpass::detail::path_graph paths_in(const ranked_dag& dag) { return {dag.size, dag.first.data(), dag.target.data()}; }

/// The first source of an undecided edge into each node, after the pre-tests alone.
std::vector<id> horizons_after_pretests(const test_dag& dag, std::uint64_t patience) {
  const ranked_dag input = ranked(dag);
  std::vector<edge_verdict> verdicts(dag.edges.size(), edge_verdict::stays);
  std::vector<id> horizon(dag.nodes, 0);
  pretest(input, flowpass::detail::long_paths(paths_in(input)), patience, verdicts.data(), horizon.data());
  return horizon;
}

std::size_t undecided_nodes(const std::vector<id>& horizon) {
  return horizon.size() - static_cast<std::size_t>(std::ranges::count(horizon, flowpass::no_id));
}

static_assert(only_the_chain_stays(ladder(70, 3), 1000), "two blocks are swept at compile time");
static_assert(only_the_chain_stays(ladder(70, 3), 0), "the pre-tests run at compile time");

}  // namespace

TEST_CASE("every kernel agrees with a naive reduction around the block boundaries") {
  // The first node takes no bit, so where all others have inputs, 65 and 1025 nodes fill one block exactly.
  for (const id nodes :
       {0U, 1U, 2U, 3U, 64U, 65U, 66U, 129U, 130U, 257U, 258U, 512U, 513U, 514U, 1025U, 1026U, 2049U, 2050U}) {
    for (const id reach : {1U, 6U, 2000U}) {
      for (const id percent_removable : {100U, 70U, 10U}) {
        CAPTURE(nodes, reach, percent_removable);
        check_every_method(random_dag(nodes, reach, percent_removable));
      }
    }
  }
}

TEST_CASE("every kernel agrees with a naive reduction on the benchmark families") {
  for (const families::family& family : families::all) {
    CAPTURE(family.name);
    check_every_method(in_topological_order(family.make(family.benchmark_nodes / 9, 1)));
  }
}

TEST_CASE("spines settle nearly all long implied edges of deep graphs that run side by side") {
  const test_dag dag = in_topological_order(families::towers(50'002));
  const ranked_dag input = ranked(dag);
  const flowpass::detail::long_paths chains(paths_in(input));
  std::vector<char> is_sifted(dag.edges.size(), 0);
  sift_by_spines(paths_in(input), chains, reduction_method{}, [&](const flowpass::detail::spines& along) {
    for (id edge = 0; edge < dag.edges.size(); ++edge) {
      if (along.bypasses()(dag.edges[edge].source, dag.edges[edge].target)) is_sifted[edge] = 1;
    }
  });
  const std::vector<edge_verdict> verdicts = verdicts_of_kernel(dag, {});
  int implied = 0;
  int sifted = 0;
  for (id edge = 0; edge < dag.edges.size(); ++edge) {
    // The common source joins only one spine, and its edges are left to the forest.
    if (dag.edges[edge].source == 0 || dag.edges[edge].target <= dag.edges[edge].source + 8192) continue;
    implied += static_cast<int>(verdicts[edge] == edge_verdict::implied);
    sifted += is_sifted[edge];
  }
  CHECK(sifted > implied * 9 / 10);
  check_every_method(in_topological_order(families::towers(2002)));
}

TEST_CASE("a spine goes round a node that passes no deadness on") {
  const auto graph = flowpass::make_graph<id>([](flowpass::describer<id>& out) {
    for (id node = 0; node < 1000; ++node)
      out.node(node, {.role = node % 100 == 50 ? flowpass::role::trigger : flowpass::role::ordinary});
    for (const test_edge& edge : ladder(1000, 2).edges) out.control(edge.source, edge.target);
  });
  const auto source = flowpass::validate(graph).value();
  const auto rules = flowpass::detail::path_rules_of(source.records());
  CHECK(flowpass::detail::long_paths(path_graph_of(flowpass::detail::flow_of(source), rules)).steps_after(1) == 989);
}

TEST_CASE("a sweep stops where its block's removable edges do") {
  const ranked_dag dag = ranked(ladder(10'000, 3));
  std::vector<id> horizon(dag.size, 0);
  find_horizons(dag, horizon.data());
  flowpass::detail::block_plan plan(dag.size, 9);
  plan.assign(horizon.data());
  REQUIRE(plan.count == 20);
  for (id block = 1; block < 20; ++block) CHECK(plan.blocks[block].horizon == plan.blocks[block - 1].last - 2);
}

TEST_CASE("the pre-tests leave nothing to sweep when a whole chain feeds one node") {
  test_dag dag = ladder(10'000, 1);
  for (id source = 0; source + 2 < dag.nodes; ++source) dag.edges.push_back({source, dag.nodes - 1});
  CHECK(undecided_nodes(horizons_after_pretests(dag, 0)) == 0);
  CHECK(only_the_chain_stays(dag, 0));
}

TEST_CASE("short searches settle the edges that the forest leaves open") {
  CHECK(undecided_nodes(horizons_after_pretests(in_topological_order(families::band(2000)), 2000)) <= 64);
}

TEST_CASE("a search that gives up leaves its edges to the sweep") {
  // Node 0 reaches the last node only at the end of a long chain, which a longer chain keeps out of the forest.
  constexpr id length = 2 * flowpass::detail::short_search::max_steps;
  constexpr id last = (2 * length) + 1;
  test_dag dag{.nodes = last + 1, .edges = {{0, last}, {length - 1, last}}};
  for (id node = 0; node < last; ++node) {
    if (node != length - 1) dag.edges.push_back({node, node + 1});
  }
  CHECK(horizons_after_pretests(dag, dag.nodes)[last] == 0);
  CHECK(verdicts_of_kernel(dag, {.pretest_above = 0}).front() == edge_verdict::implied);
}
