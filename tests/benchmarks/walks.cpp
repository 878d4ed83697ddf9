// Times the walks beside the twenty lines that people write themselves, from a vector<vector<int>> to a sum over the
// answer. Exits with 1 unless the sums agree.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include <flowpass/analysis/implied_edges.hpp>
#include <flowpass/analysis/times.hpp>

#include "benchmarks/closure_reduction.hpp"
#include "benchmarks/heap_meter.hpp"
#include "benchmarks/plain_sort.hpp"

namespace {

using families::successor_lists;

std::int64_t cost_of(int node) { return 1 + (node % 11); }

std::int64_t reduce_by_hand(const successor_lists& lists) {
  std::int64_t sum = 0;
  for (const auto& [source, target] : benchmarks::closure_reduction(lists)) sum += source ^ (2 * target);
  return sum;
}

std::int64_t reduce_by_flowpass(const successor_lists& lists) {
  std::int64_t sum = 0;
  for (const auto& [source, target] : flowpass::implied_edges(lists).value()) sum += source ^ (2 * target);
  return sum;
}

std::int64_t slack_by_hand(const successor_lists& lists) {
  const std::vector<int> order = benchmarks::plain_sort(lists);
  std::vector<std::int64_t> earliest(lists.size(), 0);
  std::int64_t makespan = 0;
  for (const int node : order) {
    const std::int64_t finish = earliest[node] + cost_of(node);
    for (const int next : lists[node]) earliest[next] = std::max(earliest[next], finish);
    makespan = std::max(makespan, finish);
  }
  std::vector<std::int64_t> latest(lists.size(), 0);
  for (std::size_t at = order.size(); at-- > 0;) {
    std::int64_t required = makespan;
    for (const int next : lists[order[at]]) required = std::min(required, latest[next]);
    latest[order[at]] = required - cost_of(order[at]);
  }
  std::int64_t sum = 0;
  for (std::size_t node = 0; node < lists.size(); ++node) sum += latest[node] - earliest[node];
  return sum;
}

std::int64_t slack_by_flowpass(const successor_lists& lists) {
  const auto times = flowpass::estimate_times(lists, [](int node) { return cost_of(node); }).value();
  std::int64_t sum = 0;
  for (int node = 0; node < std::ssize(lists); ++node) sum += times[node].slack;
  return sum;
}

using job = std::int64_t (*)(const successor_lists&);

struct side {
  job work;
  double microseconds = 1e300;
  std::int64_t answer = 0;

  void run(const std::vector<successor_lists>& graphs) {
    const auto start = std::chrono::steady_clock::now();
    answer = 0;
    for (const successor_lists& lists : graphs) answer += work(lists);
    const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    microseconds = std::min(microseconds, taken.count() / static_cast<double>(graphs.size()));
  }
};

/// Prints three cells. The sides take turns, and each keeps its best round.
bool race(const std::vector<successor_lists>& graphs, job by_hand, job by_flowpass) {
  side theirs{by_hand};
  side ours{by_flowpass};
  for (int rounds = graphs[0].size() > 100'000 ? 3 : 15; rounds > 0; --rounds) {
    theirs.run(graphs);
    ours.run(graphs);
  }
  const std::size_t allocations = benchmarks::allocations_of([&] { by_flowpass(graphs[0]); });
  std::printf(" %.4g µs | %.2fx | %zu |", ours.microseconds, theirs.microseconds / ours.microseconds, allocations);
  return ours.answer == theirs.answer;
}

/// Small graphs come in many seeds, so that the processor cannot learn the branches of one.
bool print_row(const families::family& family, int nodes) {
  constexpr int nodes_in_all = 20'000;
  std::vector<successor_lists> graphs;
  const int count = family.name == "dense" ? nodes_in_all / nodes / ((nodes / 200) + 1) : nodes_in_all / nodes;
  for (int seed = 1; seed <= std::max(count, 1); ++seed) graphs.push_back(family.make(nodes, seed));
  std::printf("| %s/%d |", std::string(family.name).c_str(), nodes);
  bool agree = true;
  if (nodes <= nodes_in_all) {
    agree = race(graphs, reduce_by_hand, reduce_by_flowpass);
  } else {
    std::printf(" | | |");
  }
  agree = race(graphs, slack_by_hand, slack_by_flowpass) && agree;
  std::printf(" %s |\n", agree ? "same" : "DIFFERENT");
  return agree;
}

}  // namespace

int main() {
  std::puts("The walks, and how many times as long code by hand takes:\n");
  std::puts(
      "| Family and nodes | `implied_edges` | By hand | Allocations | `estimate_times` | By hand | Allocations | "
      "Answers |");
  std::puts("|---|---|---|---|---|---|---|---|");
  bool agree = true;
  for (const int nodes : {20, 200, 600, 2000, 20'000, 1'000'000}) {
    for (const families::family& family : families::all) {
      const bool has_no_edges = family.name == "layered" && nodes < 2000;
      const bool is_too_large = family.name == "dense" && nodes > 2000;
      if (!has_no_edges && !is_too_large) agree = print_row(family, nodes) && agree;
    }
  }
  return agree ? 0 : 1;
}
