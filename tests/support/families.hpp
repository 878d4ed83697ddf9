#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

/// The shapes of DAG that reduction is measured on. A seed gives the same graph with every standard library.
namespace families {

using successor_lists = std::vector<std::vector<int>>;

/// Collects edges between places in a topological order, and gives the nodes shuffled numbers.
class builder {
 public:
  builder(int nodes, std::uint32_t seed) : random_(seed), names_(index(nodes), 0), lists_(index(nodes)) {
    std::iota(names_.begin(), names_.end(), 0);
    for (int last = nodes - 1; last > 0; --last) std::swap(names_[index(last)], names_[index(between(0, last))]);
  }

  /// A random number from `least` to `most`, both included.
  int between(int least, int most) { return least + static_cast<int>(random_() % index(most - least + 1)); }

  /// An edge to a place past the last node is left out.
  void join(int source, int target) {
    if (index(target) < names_.size()) lists_[index(names_[index(source)])].push_back(names_[index(target)]);
  }

  /// Each list is sorted and has no repeats.
  successor_lists finish() && {
    for (std::vector<int>& list : lists_) {
      std::sort(list.begin(), list.end());
      list.erase(std::unique(list.begin(), list.end()), list.end());
    }
    return std::move(lists_);
  }

 private:
  static std::size_t index(int number) { return static_cast<std::size_t>(number); }

  std::mt19937 random_;
  std::vector<int> names_;
  successor_lists lists_;
};

inline constexpr int edges_per_node = 8;

/// Deep and narrow: each edge ends at most 64 nodes ahead.
inline successor_lists band(int nodes, std::uint32_t seed = 1) {
  builder graph(nodes, seed);
  for (int node = 0; node < nodes; ++node) {
    for (int edge = 0; edge < edges_per_node; ++edge) graph.join(node, node + graph.between(1, 64));
  }
  return std::move(graph).finish();
}

/// Layers of 1,000 nodes, with edges into the next three layers.
inline successor_lists layered(int nodes, std::uint32_t seed = 1) {
  constexpr int layer = 1000;
  builder graph(nodes, seed);
  for (int node = 0; node < nodes; ++node) {
    const int next = ((node / layer) + 1) * layer;
    for (int edge = 0; edge < edges_per_node; ++edge) graph.join(node, graph.between(next, next + (3 * layer) - 1));
  }
  return std::move(graph).finish();
}

/// A forward and a backward pass: local edges, an edge to the mirror node, and one sink after everything.
inline successor_lists training(int nodes, std::uint32_t seed = 1) {
  builder graph(nodes, seed);
  for (int node = 0; node < nodes - 1; ++node) {
    for (int edge = 0; edge < 2; ++edge) graph.join(node, node + graph.between(1, 8));
    if (node < (nodes / 2) - 1) graph.join(node, nodes - 2 - node);
    graph.join(node, nodes - 1);
  }
  return std::move(graph).finish();
}

/// Fifty `training` graphs side by side, with one node before them all and one after.
inline successor_lists towers(int nodes, std::uint32_t seed = 1) {
  constexpr int count = 50;
  const int each = (nodes - 2) / count;
  successor_lists lists(2);
  for (int first = 2; first + each <= nodes; first += each) {
    for (std::vector<int> list : training(each, seed++)) {
      for (int& target : list) target += first;
      lists[0].push_back(static_cast<int>(lists.size()));
      lists.push_back(list.empty() ? std::vector{1} : std::move(list));
    }
  }
  return lists;
}

/// No locality at all: an edge ends at any later node.
inline successor_lists scattered(int nodes, std::uint32_t seed = 1) {
  builder graph(nodes, seed);
  for (int node = 0; node < nodes - 1; ++node) {
    for (int edge = 0; edge < edges_per_node; ++edge) graph.join(node, graph.between(node + 1, nodes - 1));
  }
  return std::move(graph).finish();
}

/// Each pair is joined with probability one quarter.
inline successor_lists dense(int nodes, std::uint32_t seed = 1) {
  builder graph(nodes, seed);
  for (int source = 0; source < nodes; ++source) {
    for (int target = source + 1; target < nodes; ++target) {
      if (graph.between(1, 4) == 1) graph.join(source, target);
    }
  }
  return std::move(graph).finish();
}

struct family {
  std::string_view name;
  successor_lists (*make)(int nodes, std::uint32_t seed);
  int benchmark_nodes;
};

inline constexpr std::array all{family{"band", band, 20'000}, family{"layered", layered, 20'000},
                                family{"training", training, 20'000}, family{"scattered", scattered, 20'000},
                                family{"dense", dense, 2'000}};

}  // namespace families
