// Shows how the time of every pass but reduction grows with the graph, beside that of a plain topological sort.

#include <array>
#include <functional>
#include <iomanip>
#include <iostream>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <flowpass/flowpass.hpp>

#include "benchmarks/ratio_reporter.hpp"
#include "benchmarks/shaped_graph.hpp"

namespace {

using benchmarks::shaped_graph;

/// A graph, and the answers that the passes want about it.
struct subject {
  std::string name;
  shaped_graph graph;

  [[nodiscard]] auto device() const {
    return [this](int node) { return graph.nodes[node].device; };
  }
  [[nodiscard]] auto depth() const {
    return [this](int node) { return graph.nodes[node].depth; };
  }
  [[nodiscard]] auto cluster() const {
    return [this](int node) { return std::optional(graph.nodes[node].depth / 50); };
  }
  [[nodiscard]] auto split() const { return flowpass::partition(graph, device()).value(); }
};

constexpr auto cost = [](int node) { return 1 + (node % 7); };
constexpr auto bytes = [](const flowpass::edge_ref<int>& edge) { return 1 + (edge.source % 5); };
constexpr auto some_edges = [](const flowpass::edge_ref<int>& edge) { return edge.source % 4 == 0; };
constexpr flowpass::interconnect<int> wire{.bandwidth = 2};

struct pass {
  std::string name;
  std::function<bool(const subject&)> run;  ///< False on an error.
};

std::vector<pass> all_passes() {
  using it = const subject&;
  const flowpass::decluster_options host{
      .from_host = some_edges, .to_host = some_edges, .must_be_constant = some_edges};
  const flowpass::simulate_options machine{.bytes = bytes, .transfer_time = wire};
  const flowpass::place_options network{.bytes = bytes, .transfer_time = wire};
  return {
      {"plain sort", [](it s) { return benchmarks::plain_sort(s.graph.lists).size() == s.graph.nodes.size(); }},
      {"validate", [](it s) { return flowpass::validate(s.graph).has_value(); }},
      {"topological_order", [](it s) { return flowpass::topological_order(s.graph).has_value(); }},
      {"frames", [](it s) { return flowpass::frames(s.graph).has_value(); }},
      {"estimate_times", [](it s) { return flowpass::estimate_times(s.graph, cost).has_value(); }},
      {"time_priority_order", [](it s) { return flowpass::time_priority_order(s.graph, s.depth()).has_value(); }},
      {"rewrite_noops", [](it s) { return flowpass::rewrite_noops(s.graph, s.device()).has_value(); }},
      {"insert_barriers", [](it s) { return flowpass::insert_barriers(s.graph, s.device()).has_value(); }},
      {"optimize", [](it s) { return flowpass::optimize(s.graph, s.device()).has_value(); }},
      {"cluster",
       [](it s) {
         const auto fusible = [&](int node) { return s.graph.nodes[node].pure; };
         return flowpass::cluster(s.graph, fusible, flowpass::cluster_options{.device_of = s.device()}).has_value();
       }},
      {"decluster", [=](it s) { return flowpass::decluster(s.graph, s.cluster(), host).has_value(); }},
      {"partition", [](it s) { return flowpass::partition(s.graph, s.device()).has_value(); }},
      {"partition, schedule_recvs", [](it s) { return flowpass::schedule_recvs(s.split(), s.depth()).has_value(); }},
      {"partition, blocking_order", [](it s) { return flowpass::blocking_order(s.split()).has_value(); }},
      {"stages", [](it s) { return flowpass::stages(s.graph, 4, cost).has_value(); }},
      {"simulate", [=](it s) { return flowpass::simulate(s.graph, s.device(), cost, machine).has_value(); }},
      {"place", [=](it s) { return flowpass::place(s.graph, std::array{0, 1, 2, 3}, cost, network).has_value(); }},
      {"optimize, verify",
       [](it s) { return static_cast<bool>(*flowpass::verify(s.graph, *flowpass::optimize(s.graph))); }},
  };
}

/// Pairs of graphs of one shape, the second ten times the first.
std::list<subject> all_subjects() {
  using flowpass::role;
  std::list<subject> subjects;
  const auto add = [&](const std::string& shape, int nodes, const auto& make) {
    for (const int size : {nodes / 10, nodes}) subjects.push_back({shape + "/" + std::to_string(size), make(size)});
  };
  add("training", 1'000'000, benchmarks::training_graph);
  add("inputs", 100'000, [](int size) { return benchmarks::star(size, true, role::ordinary); });
  add("waits", 100'000, [](int size) { return benchmarks::star(size, true, role::noop); });
  add("consumers", 100'000, [](int size) { return benchmarks::star(size, false, role::identity); });
  add("noops", 100'000, benchmarks::noop_chain);
  return subjects;
}

void print_table(const std::vector<pass>& passes, const std::list<subject>& subjects,
                 const benchmarks::ratio_reporter& times) {
  std::cout << "\nTime on the larger graph, and its growth from a tenth of the size:\n\n| Pass |";
  for (auto small = subjects.begin(); small != subjects.end(); std::advance(small, 2))
    std::cout << ' ' << std::next(small)->name << " |";
  std::cout << "\n|---|---|---|---|---|---|\n" << std::fixed << std::setprecision(0);
  for (const pass& row : passes) {
    std::cout << "| " << row.name << " |";
    for (auto small = subjects.begin(); small != subjects.end(); std::advance(small, 2)) {
      const std::optional<double> before = times.best(row.name + "/" + small->name);
      const std::optional<double> after = times.best(row.name + "/" + std::next(small)->name);
      if (before && after)
        std::cout << ' ' << std::setprecision(*after < 10 ? 1 : 0) << *after << " ms, " << std::setprecision(0)
                  << *after / *before << "x";
      std::cout << " |";
    }
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const std::vector<pass> passes = all_passes();
  const std::list<subject> subjects = all_subjects();
  bool succeeded = true;
  for (const pass& row : passes) {
    for (const subject& on : subjects) {
      benchmarks::add_benchmark(row.name + "/" + on.name, [&] { succeeded = row.run(on) && succeeded; })
          ->Iterations(1)
          ->Repetitions(on.graph.nodes.size() < 1'000'000 ? 5 : 3);
    }
  }
  benchmarks::ratio_reporter times;
  benchmark::RunSpecifiedBenchmarks(&times);
  benchmark::Shutdown();
  print_table(passes, subjects, times);
  return succeeded ? 0 : 1;
}
