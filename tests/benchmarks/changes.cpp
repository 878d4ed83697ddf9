// Times a tracker beside updates by hand, and beside Abseil's GraphCycles. Exits with 1 unless their answers agree.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/synchronization/internal/graphcycles.h>

#include <flowpass/analysis/track.hpp>

#include "benchmarks/heap_meter.hpp"
#include "benchmarks/updates_by_hand.hpp"

namespace {

using lists = std::vector<std::vector<int>>;
using edge_list = std::vector<std::pair<int, int>>;
using tracker = flowpass::tracker<int, std::int64_t>;

int below(std::mt19937& random, int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); }

/// Three edges from each node, at most 64 ahead.
lists band(int nodes, std::mt19937& random) {
  lists graph(nodes);
  for (int edge = 0; edge < 3 * nodes; ++edge) {
    if (const int next = (edge / 3) + 1 + below(random, 64); next < nodes) graph[edge / 3].push_back(next);
  }
  return graph;
}

/// Jobs of 50 tasks, every other one of which waits for a task of an earlier job.
lists jobs(int nodes, std::mt19937& random) {
  lists graph(nodes);
  for (int edge = 0; edge < 3 * nodes; ++edge) {
    const int node = edge / 3;
    if (const int next = node + 1 + below(random, 12); next / 50 == node / 50) graph[node].push_back(next);
  }
  for (int node = 100; node < nodes; node += 100) graph[below(random, node)].push_back(node);
  return graph;
}

edge_list edges_of(const lists& graph) {
  edge_list edges;
  for (int node = 0; node < std::ssize(graph); ++node) {
    for (const int next : graph[node]) edges.emplace_back(node, next);
  }
  return edges;
}

/// The best of several rounds, each of which starts afresh.
struct side {
  double microseconds = 1e300;
  std::int64_t answer = 0;

  void time(const auto& items, const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    answer = 0;
    for (const auto& item : items) answer += work(item);
    const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    microseconds = std::min(microseconds, taken.count() / static_cast<double>(items.size()));
  }
};

bool print_cells(const side& ours, const side& theirs) {
  std::printf(" %.3g µs | %.1fx |", ours.microseconds, theirs.microseconds / ours.microseconds);
  return ours.answer == theirs.answer;
}

bool end_row(bool agree) {
  std::printf(" %s |\n", agree ? "same" : "DIFFERENT");
  return agree;
}

/// A new cost for `from`, or with a cost of 0 an edge, unless it is implied or closes a cycle.
struct change {
  int from;
  int to;
  int cost;
};

std::vector<change> changes_for(int nodes, std::mt19937& random) {
  std::vector<change> changes;
  for (int count = 0; count < 1000; ++count) {
    const int from = 20 + below(random, nodes - 40);
    const int step = 1 + below(random, 20);
    changes.push_back({from, count % 4 < 2 ? from + step : from - step, count % 2 * (1 + below(random, 100))});
  }
  return changes;
}

std::int64_t reading(tracker& live, int from, int to) { return live[to].start + live.makespan() - live[from].required; }
std::int64_t reading(const benchmarks::updates_by_hand& hand, int from, int to) {
  return hand.start(to) + hand.time_after(from);
}

void time_updates(auto& graph, const std::vector<change>& changes, const edge_list& removals, side& changing,
                  side& removing) {
  changing.time(changes, [&](const change& it) {
    if (it.cost > 0) {
      static_cast<void>(graph.set_cost(it.from, it.cost));
    } else if (!graph.precedes(it.from, it.to)) {
      static_cast<void>(graph.add_edge(it.from, it.to));
    }
    return reading(graph, it.from, it.to);
  });
  removing.time(removals, [&](const auto& edge) {
    static_cast<void>(graph.remove_edge(edge.first, edge.second));
    return reading(graph, edge.first, edge.second);
  });
}

bool print_updates(const char* name, const lists& graph, std::mt19937& random) {
  std::vector<std::int64_t> costs(graph.size());
  for (std::int64_t& cost : costs) cost = 1 + below(random, 100);
  const std::vector<change> changes = changes_for(static_cast<int>(graph.size()), random);
  edge_list removals = edges_of(graph);
  std::ranges::shuffle(removals, random);
  removals.resize(500);
  side our_changes;
  side our_removals;
  side their_changes;
  side their_removals;
  for (int rounds = graph.size() > 10'000 ? 3 : 7; rounds > 0; --rounds) {
    benchmarks::updates_by_hand hand(graph, costs);
    time_updates(hand, changes, removals, their_changes, their_removals);
    tracker live = flowpass::track(graph, [&](int node) { return costs[node]; }).value();
    time_updates(live, changes, removals, our_changes, our_removals);
  }
  std::printf("| %s/%zu |", name, graph.size());
  const bool agree = print_cells(our_changes, their_changes);
  return end_row(print_cells(our_removals, their_removals) && agree);
}

/// Adds the edges to nodes that have none, and then removes them.
bool print_cycle_checks(const std::string& name, int nodes, const edge_list& edges) {
  side our_additions;
  side our_removals;
  side their_additions;
  side their_removals;
  for (int rounds = nodes > 10'000 ? 3 : 7; rounds > 0; --rounds) {
    absl::synchronization_internal::GraphCycles cycles;
    std::vector<absl::synchronization_internal::GraphId> ids(nodes);
    for (auto& id : ids) id = cycles.GetId(&id);
    their_additions.time(edges, [&](auto it) { return cycles.InsertEdge(ids[it.first], ids[it.second]) ? 1 : 0; });
    their_removals.time(edges, [&](auto it) {
      cycles.RemoveEdge(ids[it.first], ids[it.second]);
      return 1;
    });
    tracker live = flowpass::track(lists(nodes), [](int /*node*/) { return 1; }).value();
    our_additions.time(edges, [&](auto it) { return live.add_edge(it.first, it.second) ? 1 : 0; });
    our_removals.time(edges, [&](auto it) { return live.remove_edge(it.first, it.second) ? 1 : 0; });
  }
  std::printf("| %s/%d |", name.c_str(), nodes);
  const bool agree = print_cells(our_additions, their_additions);
  return end_row(print_cells(our_removals, their_removals) && agree);
}

/// In a good order the nodes are declared, and their edges come, topologically. In a random one both are shuffled.
bool print_both_orders(const std::string& name, const lists& graph, std::mt19937& random) {
  const int nodes = static_cast<int>(graph.size());
  edge_list edges = edges_of(graph);
  const bool agree = print_cycle_checks("good | " + name, nodes, edges);
  std::vector<int> label(nodes);
  for (int node = 0; node < nodes; ++node) label[node] = node;
  std::ranges::shuffle(label, random);
  std::ranges::shuffle(edges, random);
  for (auto& [from, to] : edges) std::tie(from, to) = std::pair(label[from], label[to]);
  return print_cycle_checks("random | " + name, nodes, edges) && agree;
}

/// A queue of a thousand tasks, through which so many pass.
std::size_t heap_of_queue(int tasks) {
  return benchmarks::peak_heap_of([&] {
    tracker live;
    for (int task = 0; task < tasks; ++task) {
      live.add_node(task, 1).value();
      if (task > 0) live.add_edge(task - 1, task).value();
      if (task >= 1000) live.remove_node(task - 1000).value();
      if (task % 100 == 0) static_cast<void>(live[task]);
    }
  });
}

}  // namespace

int main() {
  std::mt19937 random(23);
  bool agree = true;
  std::puts("A change and a question, and how many times as long updates by hand take:\n");
  std::puts(
      "| Shape and nodes | A cost or an edge | By hand | A removal | By hand | Answers |\n|---|---|---|---|---|---|");
  for (const int nodes : {1000, 10'000, 100'000}) agree = print_updates("jobs", jobs(nodes, random), random) && agree;
  for (const int nodes : {1000, 10'000, 100'000}) agree = print_updates("band", band(nodes, random), random) && agree;

  std::puts("\nEdges alone, and how many times as long GraphCycles takes:\n");
  std::puts(
      "| Order | Shape and nodes | `add_edge` | Abseil | `remove_edge` | Abseil | Answers "
      "|\n|---|---|---|---|---|---|---|");
  for (const int nodes : {1000, 100'000}) agree = print_both_orders("jobs", jobs(nodes, random), random) && agree;
  for (const int nodes : {1000, 10'000}) agree = print_both_orders("band", band(nodes, random), random) && agree;

  std::puts("\nThe peak heap of a queue of 1,000 tasks:\n\n| After 10,000 | After 1,000,000 |\n|---|---|");
  std::printf("| %zu kB | %zu kB |\n", heap_of_queue(10'000) / 1000, heap_of_queue(1'000'000) / 1000);
  return agree ? 0 : 1;
}
