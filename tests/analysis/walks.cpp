// The walks give the same answers on a user's own lists, on a table of handles, and on a plan.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <forward_list>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <flowpass/analysis/implied_edges.hpp>
#include <flowpass/analysis/reachability.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/analysis/topological_order.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/passes/transitive_reduction.hpp>
#include <flowpass/views.hpp>

#include "support/catch.hpp"

namespace {

using int_lists = std::vector<std::vector<int>>;
using int_pairs = std::vector<std::pair<int, int>>;

/// Lists of what each node waits for.
struct wait_lists {
  std::vector<std::forward_list<std::uint16_t>> waits;
};

/// Lists, beside a `describe` that says more.
struct delayed_lists {
  int_lists successors;
};

/// A handle with no hash but the one that it brings.
struct tile {
  int row, column;
  bool operator==(const tile&) const = default;
};

}  // namespace

template <>
struct flowpass::graph_traits<wait_lists> {
  using node = int;
  static std::size_t node_count(const wait_lists& graph) { return graph.waits.size(); }
  static const auto& predecessors(const wait_lists& graph, int node) {
    return graph.waits[static_cast<std::size_t>(node)];
  }
};

template <>
struct flowpass::graph_traits<delayed_lists> {
  using node = int;
  static std::size_t node_count(const delayed_lists& graph) { return graph.successors.size(); }
  static const auto& successors(const delayed_lists& graph, int node) {
    return graph.successors[static_cast<std::size_t>(node)];
  }
  static void describe(const delayed_lists& graph, describer<int>& out) {
    for (int node = 0; node < std::ssize(graph.successors); ++node) {
      out.node(node);
      for (const int next : successors(graph, node)) out.data(node, next, {.delay = 10});
    }
  }
};

template <>
struct flowpass::hasher<tile> {
  std::size_t operator()(const tile& key) const {
    return (static_cast<std::size_t>(key.row) * 31) + static_cast<std::size_t>(key.column);
  }
};

namespace {

/// The nodes are shuffled, and some edges are parallel.
int_lists random_lists(int nodes, int degree, int reach, std::mt19937& random) {
  std::vector<int> name(static_cast<std::size_t>(nodes));
  std::iota(name.begin(), name.end(), 0);
  std::ranges::shuffle(name, random);
  int_lists lists(name.size());
  for (int node = 0; node + 1 < nodes; ++node) {
    for (auto left = random() % static_cast<unsigned>(2 * degree); left > 0; --left)
      lists[name[node]].push_back(name[node + 1 + (random() % std::min(reach, nodes - 1 - node))]);
  }
  return lists;
}

wait_lists waits_of(const int_lists& lists) {
  wait_lists reversed{std::vector<std::forward_list<std::uint16_t>>(lists.size())};
  for (std::size_t node = 0; node < lists.size(); ++node) {
    for (const int next : lists[node]) reversed.waits[next].push_front(static_cast<std::uint16_t>(node));
  }
  return reversed;
}

int_pairs sorted_ends(const auto& edges) {
  int_pairs ends;
  for (const auto& edge : edges) ends.emplace_back(edge.source, edge.target);
  std::ranges::sort(ends);
  return ends;
}

/// A kept edge makes the pass take its way for graphs with facts, which uses no table of bits.
int_pairs implied_by_sweeps(const int_lists& lists) {
  const auto graph = flowpass::make_graph<int>([&](auto& out) {
    for (int node = -2; node < std::ssize(lists); ++node) out.node(node);
    out.control(-2, -1, {.keep = true});
    for (int node = 0; node < std::ssize(lists); ++node) {
      for (const int next : lists[node]) out.control(node, next);
    }
  });
  return sorted_ends(flowpass::transitive_reduction(graph).value().removed_edges());
}

template <class Time>
void require_same_times(const int_lists& lists, const auto& graph, const auto& cost_of) {
  const auto source = flowpass::validate(graph).value();
  const auto expected = flowpass::estimate_times(source, cost_of).value();
  const auto found = flowpass::estimate_times(graph, cost_of).value();
  REQUIRE(found.makespan == expected.makespan);
  REQUIRE(std::ranges::equal(found.nodes.by_id(), expected.nodes.by_id()));
  REQUIRE(std::ranges::equal(flowpass::savings(graph, cost_of).value().by_id(),
                             flowpass::savings(source, cost_of).value().by_id()));
  Time length{};
  for (const int node : found.critical_path) length += cost_of(node);
  REQUIRE(length == found.makespan);
  REQUIRE(found.critical_edges.size() + (lists.empty() ? 0 : 1) == found.critical_path.size());
  for (std::size_t at = 0; at < found.critical_edges.size(); ++at) {
    const auto edge = source.user_edge(found.critical_edges[at]);
    REQUIRE(std::pair(edge.source, edge.target) == std::pair(found.critical_path[at], found.critical_path[at + 1]));
  }
}

template <class Result>
std::string words_of(const Result& outcome) {
  return outcome.has_value() ? "no error" : flowpass::message(outcome.error());
}

}  // namespace

TEST_CASE("implied edges are those that reduction removes, at the sizes where the method changes") {
  std::mt19937 random(1);
  for (const int nodes : {0, 1, 2, 30, 64, 65, 256, 257, 513, 3072, 3073}) {
    for (const auto& [degree, reach] : {std::pair(3, 8), std::pair(3, 5000), std::pair(nodes < 1000 ? 40 : 1, 300)}) {
      CAPTURE(nodes, degree, reach);
      const int_lists lists = random_lists(nodes, degree, reach, random);
      const int_pairs expected = implied_by_sweeps(lists);
      CHECK((sorted_ends(flowpass::implied_edges(lists).value()) == expected));
      CHECK((sorted_ends(flowpass::implied_edges(waits_of(lists)).value()) == expected));
      const auto by_handle = flowpass::from_successors(flowpass::topological_order(lists).value().handles,
                                                       [&](int node) -> const auto& { return lists[node]; });
      CHECK((sorted_ends(flowpass::implied_edges(by_handle).value()) == expected));
      CHECK((sorted_ends(flowpass::implied_edges(flowpass::validate(lists)).value()) == expected));
      CHECK(flowpass::implied_edges(flowpass::from_inputs(lists)).value().empty());
    }
  }
}

TEST_CASE("order, paths and times are the same in place as on a plan") {
  std::mt19937 random(2);
  for (const int nodes : {0, 1, 7, 40, 40, 40, 300}) {
    CAPTURE(nodes);
    const int_lists lists = random_lists(nodes, 2, 12, random);
    const auto source = flowpass::validate(lists).value();
    CHECK(flowpass::topological_order(lists).value().handles == flowpass::topological_order(source).value().handles);
    const auto inputs = flowpass::from_inputs(lists);
    CHECK(flowpass::topological_order(inputs).value().handles ==
          flowpass::topological_order(flowpass::validate(inputs)).value().handles);
    flowpass::reachability reach(source);
    for (int round = 0; round < std::min(nodes, 60); ++round) {
      const auto earlier = static_cast<int>(random() % nodes);
      const auto later = static_cast<int>(random() % nodes);
      CHECK(flowpass::precedes(lists, earlier, later).value() == reach.precedes(earlier, later));
      const auto turned = std::pair(later, earlier);
      CHECK(flowpass::precedes(inputs, turned.first, turned.second).value() == reach.precedes(earlier, later));
    }
    const auto whole = [](int node) { return node * 7 % 5; };
    require_same_times<int>(lists, lists, whole);
    require_same_times<int>(lists, inputs, whole);
    require_same_times<int>(lists, waits_of(lists), whole);
    require_same_times<double>(lists, inputs, [](int node) { return (node % 9) / 8.0; });
    require_same_times<std::chrono::seconds>(lists, inputs, [](int node) { return std::chrono::seconds(node % 3); });
  }
}

TEST_CASE("lists that are read in place are checked") {
  const auto one = [](auto /*node*/) { return 1; };
  for (const auto& [lists, words] :
       {std::pair<int_lists, std::string>({{1}, {2}, {1}}, "the graph has a cycle: '1' -> '2' -> '1'"),
        {{{0}}, "the graph has a cycle: '0' -> '0'"},
        {{{1}, {2}}, "the graph has no node '2'"},
        {{{}, {-1}}, "the graph has no node '-1'"}}) {
    CHECK(words_of(flowpass::validate(lists)) == words);
    CHECK(words_of(flowpass::topological_order(lists)) == words);
    CHECK(words_of(flowpass::implied_edges(lists)) == words);
    CHECK(words_of(flowpass::estimate_times(lists, one)) == words);
    CHECK(words_of(flowpass::savings(lists, one)) == words);
    CHECK(words_of(flowpass::precedes(lists, 0, 0)) == words);
  }
  const int_lists ring{{1}, {2}, {0}};
  CHECK(words_of(flowpass::implied_edges(flowpass::from_inputs(ring))) ==
        "the graph has a cycle: '0' -> '2' -> '1' -> '0'");
  CHECK(flowpass::estimate_times(int_lists{{1}, {}}, [](int node) { return -node; }).error().nodes == std::vector{1});
  CHECK(flowpass::estimate_times(int_lists{{1}, {}}, [](int) { return INT32_MAX - 1; }).error().what ==
        flowpass::fault::overflow);
  const std::deque<std::vector<std::uint8_t>> too_many(300);
  CHECK(flowpass::implied_edges(too_many).error().what == flowpass::fault::too_large);
  CHECK(flowpass::validate(too_many).error().what == flowpass::fault::too_large);
}

TEST_CASE("a map is a graph, whose other nodes are leaves") {
  const std::map<std::string, std::vector<std::string>> needs{{"app", {"lib", "libc"}}, {"lib", {"libc"}}};
  const auto graph = flowpass::from_successors(needs);
  CHECK(flowpass::implied_edges(graph).value() == std::vector<flowpass::edge_ends<std::string>>{{"app", "libc"}});
  CHECK(flowpass::transitive_reduction(graph).value().size().control_edges == 2);
  CHECK(flowpass::topological_order(flowpass::from_inputs(needs)).value().handles ==
        std::vector<std::string>{"libc", "lib", "app"});
  CHECK(words_of(flowpass::topological_order(flowpass::from_successors(needs, flowpass::unlisted::error))) ==
        "the graph has no node 'libc'");
  const std::array<std::string, 2> keys{"app", "lib"};
  const auto list_of = [&](const std::string& key) -> const auto& { return needs.at(key); };
  CHECK(words_of(flowpass::validate(flowpass::from_successors(keys, list_of))) == "the graph has no node 'libc'");
  CHECK(
      flowpass::validate(flowpass::from_successors(keys, list_of, {}, flowpass::unlisted::leaf)).value().size().nodes ==
      3);
}

TEST_CASE("a range of edges is a graph, and a handle may bring its own hash") {
  const std::vector<std::pair<tile, tile>> tiles{{{0, 0}, {0, 1}}, {{0, 1}, {1, 1}}, {{0, 0}, {1, 1}}};
  CHECK(flowpass::implied_edges(flowpass::from_edges(tiles)).value() ==
        std::vector<flowpass::edge_ends<tile>>{{{0, 0}, {1, 1}}});
  using cell = std::pair<int, std::string>;
  const std::vector<std::tuple<cell, cell>> cells{{{1, "a"}, {1, "b"}}, {{1, "b"}, {2, "a"}}};
  CHECK(flowpass::estimate_times(flowpass::from_edges(cells), &cell::first).value().makespan == 4);
  CHECK(flowpass::optimize(flowpass::from_edges(cells)).value().size().nodes == 3);
  const std::vector<flowpass::edge_ends<int>> numbers{{40, 10}};
  CHECK(flowpass::topological_order(flowpass::from_edges(std::array{10, 20, 40}, numbers)).value().handles ==
        std::vector{20, 40, 10});
  CHECK(words_of(flowpass::topological_order(flowpass::from_edges(std::array{10}, numbers))) ==
        "the graph has no node '40'");
}

TEST_CASE("a chain of passes needs one test at its end") {
  const auto device_of = [](int node) { return node % 2; };
  const auto one = [](int /*node*/) { return 1; };
  const auto chain = [&](const int_lists& lists) {
    return flowpass::estimate_times(
        flowpass::partition(flowpass::optimize(flowpass::transitive_reduction(lists)), device_of), one);
  };
  CHECK(chain({{1, 2}, {2}, {}}).value().makespan == 3);
  CHECK(words_of(chain({{1}, {0}})) == "the graph has a cycle: '0' -> '1' -> '0'");
}

TEST_CASE("a graph that has both lists and a describe keeps its facts") {
  const delayed_lists graph{{{1, 2}, {2}, {}}};
  CHECK(flowpass::implied_edges(graph).value().empty());
  CHECK(flowpass::estimate_times(graph, [](int /*node*/) { return 1; }).value().makespan == 23);
}

TEST_CASE("strings in a pair are compared by their text") {
  using port = std::pair<const char*, int>;
  const std::array<std::string, 3> names{"a", "b", "a"};
  const std::vector<std::pair<port, port>> edges{{{names[0].c_str(), 0}, {names[1].c_str(), 0}},
                                                 {{names[1].c_str(), 0}, {names[2].c_str(), 0}}};
  CHECK(flowpass::topological_order(flowpass::from_edges(edges)).error().what == flowpass::fault::cycle);
}

TEST_CASE("a listed number that is too wide for the keys of its map is refused") {
  const std::map<int, std::vector<std::int64_t>> graph{{0, {(std::int64_t{1} << 32U) + 1}}, {1, {}}};
  CHECK(flowpass::topological_order(flowpass::from_successors(graph)).error().what == flowpass::fault::too_large);
}

TEST_CASE("a view of a failed result hands its fault on") {
  const auto reversed = flowpass::views::reversed(flowpass::transitive_reduction(int_lists{{1}, {0}}));
  CHECK(flowpass::topological_order(reversed).error().what == flowpass::fault::cycle);
}
