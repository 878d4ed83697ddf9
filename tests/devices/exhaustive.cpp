// On tiny random graphs each search keeps every rule, and comes near what trying everything finds.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/analysis/list_schedule.hpp>
#include <flowpass/analysis/simulate.hpp>
#include <flowpass/passes/coarsen.hpp>
#include <flowpass/passes/contract.hpp>
#include <flowpass/passes/place.hpp>
#include <flowpass/passes/stages.hpp>

#include "support/catch.hpp"

namespace {

struct tiny_node {
  int cost;
  int bytes;
  int memory;
  int not_on;
  std::optional<int> cluster;
  std::vector<int> inputs = {};
};

using tiny_graph = std::vector<tiny_node>;
using labels = std::vector<int>;

constexpr int impossible = 1'000'000;

tiny_graph random_tiny_graph(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
  tiny_graph nodes;
  for (int at = 0; at < 6; ++at) {
    nodes.push_back({1 + below(9), below(7), below(6), below(12), below(5) == 0 ? std::optional(0) : std::nullopt});
    for (int earlier = 0; earlier < at; ++earlier) {
      if (below(3) == 0) nodes.back().inputs.push_back(earlier);
    }
  }
  return nodes;
}

auto graph_of(const tiny_graph& nodes) {
  return flowpass::make_graph<int>([&nodes](auto& out) {
    for (int at = 0; const tiny_node& it : nodes) {
      out.node(at);
      for (const int input : it.inputs) out.data(input, at);
      ++at;
    }
  });
}

template <class Member>
auto member(const tiny_graph& nodes, Member field) {
  return [&nodes, field](int at) { return nodes[at].*field; };
}

auto bytes_in(const tiny_graph& nodes) {
  return [&nodes](const flowpass::edge_ref<int>& it) { return nodes[it.source].bytes; };
}

/// The least of `judge` over every way to give each node a label below `count`.
int least_over_all(int count, const std::function<int(const labels&)>& judge) {
  int least = impossible;
  for (labels it(6, 0); it.back() < count;) {
    least = std::min(least, judge(it));
    std::size_t at = 0;
    while (++it[at] == count && at + 1 < it.size()) it[at++] = 0;
  }
  return least;
}

template <class Result>
labels labels_of(const Result& found) {
  labels all(6, 0);
  for (int at = 0; at < 6; ++at) all[at] = static_cast<int>(found(at));
  return all;
}

/// What the fullest of three holds, if the cluster is whole.
int most_memory(const tiny_graph& nodes, const labels& where) {
  std::array<int, 3> held{};
  std::set<int> homes;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    held.at(where[at]) += nodes[at].memory;
    if (nodes[at].cluster) homes.insert(where[at]);
  }
  return homes.size() > 1 ? impossible : std::ranges::max(held);
}

int greatest_load(const tiny_graph& nodes, const labels& stage) {
  std::array<int, 3> load{};
  std::vector<std::set<int>> users(nodes.size());
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    load.at(stage[at]) += nodes[at].cost;
    users[at].insert(stage[at]);
    for (const int input : nodes[at].inputs) {
      if (stage[input] > stage[at]) return impossible;
      users[input].insert(stage[at]);
    }
  }
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    for (const int user : users[at]) load.at(user) += users[at].size() > 1 ? nodes[at].bytes : 0;
  }
  return std::ranges::max(load);
}

constexpr flowpass::interconnect<int> wire{.bandwidth = 1};

}  // namespace

TEST_CASE("stages finds the best of tiny graphs within the memory, or the least memory that will do") {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const tiny_graph nodes = random_tiny_graph(seed);
    const int limit = 5 + static_cast<int>(seed % 8);
    const auto judge = [&](const labels& it) {
      return most_memory(nodes, it) > limit ? impossible : greatest_load(nodes, it);
    };
    const flowpass::stages_options options{.bytes = bytes_in(nodes),
                                           .transfer_time = wire,
                                           .memory_of = member(nodes, &tiny_node::memory),
                                           .memory_limit = limit,
                                           .cluster_of = member(nodes, &tiny_node::cluster),
                                           .effort = 0.3};
    const auto found = flowpass::stages(graph_of(nodes), 3, member(nodes, &tiny_node::cost), options);
    if (found) {
      CHECK(judge(labels_of(*found)) == least_over_all(3, judge));
      CHECK(std::ranges::max(found->loads) == judge(labels_of(*found)));
    } else {
      const auto memory = [&](const labels& it) {
        return greatest_load(nodes, it) == impossible ? impossible : most_memory(nodes, it);
      };
      CHECK(found.error().number == least_over_all(3, memory));
      CHECK(found.error().number > limit);
    }
  }
}

TEST_CASE("place keeps every limit on tiny graphs, and comes near the best") {
  int ours = 0;
  int best = 0;
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const tiny_graph nodes = random_tiny_graph(seed);
    const auto graph = flowpass::validate(graph_of(nodes)).value();
    const int limit = 7 + static_cast<int>(seed % 8);
    const auto memory = [&](const labels& it) {
      for (std::size_t at = 0; at < nodes.size(); ++at) {
        if (nodes[at].not_on == it[at]) return impossible;
      }
      return most_memory(nodes, it);
    };
    const auto judge = [&](const labels& it) {
      if (memory(it) > limit) return impossible;
      const flowpass::simulate_options machine{.bytes = bytes_in(nodes), .transfer_time = wire};
      return flowpass::simulate(
                 graph, [&](int at) { return it[at]; }, member(nodes, &tiny_node::cost), machine)
          .value()
          .makespan;
    };
    const flowpass::place_options options{.bytes = bytes_in(nodes),
                                          .transfer_time = wire,
                                          .group_of = member(nodes, &tiny_node::cluster),
                                          .memory_of = member(nodes, &tiny_node::memory),
                                          .memory_limit = limit,
                                          .not_on = [&](int at, int device) { return nodes[at].not_on == device; }};
    const auto found = flowpass::place(graph, std::array{0, 1}, member(nodes, &tiny_node::cost), options);
    const int least = least_over_all(2, judge);
    REQUIRE(found.has_value() == (least < impossible));
    if (found) {
      CHECK(judge(labels_of(*found)) == found->makespan);
      CHECK(found->lower_bound <= least);
      ours += found->makespan;
      best += least;
    } else if (found.error().what != flowpass::fault::cannot_run) {
      CHECK(found.error().number == least_over_all(2, memory));
    }
  }
  CHECK(best > 300);
  CHECK(ours <= 1.02 * best);
}

TEST_CASE("coarsen finds the best on tiny graphs, and its tasks take as long as it says") {
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    const tiny_graph nodes = random_tiny_graph(seed);
    const auto graph = flowpass::validate(graph_of(nodes)).value();
    const int overhead = 1 + static_cast<int>(seed);
    const auto makespan = [&](const auto& task_of) {
      const auto tasks = flowpass::contract(graph, task_of);
      if (!tasks) return impossible;
      const auto work = tasks->total(member(nodes, &tiny_node::cost));
      std::vector<double> cost(tasks->id_limit(), 0);
      for (const flowpass::node_id task : tasks->order()) cost[task] = overhead + work(task);
      const auto urgency = flowpass::remaining_costs({tasks->successors()}, tasks->order(), cost);
      return static_cast<int>(flowpass::list_schedule(tasks->successors(), cost, urgency, 2).makespan);
    };
    const auto found = flowpass::coarsen(graph, 2, overhead, member(nodes, &tiny_node::cost)).value();
    const int least = least_over_all(6, [&](const labels& it) {
      for (int at = 0, most = -1; at < 6; most = std::max(most, it[at++])) {
        if (it[at] > most + 1) return impossible;  // Another numbering of the same tasks.
      }
      return makespan([&](int at) { return it[at]; });
    });
    CHECK(makespan(found) == found.makespan);
    CHECK((found.lower_bound <= least && found.makespan <= found.plain_makespan));
    CHECK(found.makespan == least);
  }
}
