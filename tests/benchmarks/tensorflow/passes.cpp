// Times whole passes on GraphDefs beside TensorFlow's own, and prints the ratios. Exits with 1 if a pass fails, if
// TensorFlow cannot import our result, or if the two results disagree.

#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <benchmark/benchmark.h>

#include <flowpass/adapters/tensorflow/decluster.hpp>
#include <flowpass/adapters/tensorflow/optimize.hpp>
#include <flowpass/adapters/tensorflow/partition.hpp>

#include "adapters/tensorflow/session.hpp"
#include "benchmarks/ratio_reporter.hpp"
#include "benchmarks/tensorflow/peers.hpp"
#include "benchmarks/tensorflow/self_timed.hpp"

namespace {

namespace tf = flowpass::tf;
using benchmarks::outcome;
using tensorflow::GraphDef;

tf::endpoints endpoints_of(const GraphDef& step) {
  return {.feeds = benchmarks::feeds(step), .fetches = benchmarks::fetches()};
}

template <absl::Status (*Pass)(GraphDef&, const tf::endpoints&)>
outcome in_place(GraphDef step) {
  const tf::endpoints ends = endpoints_of(step);
  outcome made;
  made.seconds = benchmarks::seconds_for([&] { TF_CHECK_OK(Pass(step, ends)); });
  made.graphs.push_back(std::move(step));
  return made;
}

// In a function that calls `tf::partition`, clang-tidy 19 sees no writes.
// NOLINTBEGIN(misc-const-correctness,performance-unnecessary-value-param)
outcome split(GraphDef step) {
  const tf::endpoints ends = endpoints_of(step);
  absl::StatusOr<tf::device_graphs> parts;
  outcome made;
  made.seconds = benchmarks::seconds_for([&] { parts = tf::partition(std::move(step), ends); });
  for (auto& [device, part] : parts.value()) made.graphs.push_back(std::move(part));
  return made;
}
// NOLINTEND(misc-const-correctness,performance-unnecessary-value-param)

using benchmarks::summary;

bool no_more_edges(const summary& ours, const summary& theirs) { return ours.control_edges <= theirs.control_edges; }
bool same_clusters(const summary& ours, const summary& theirs) { return ours.clustered == theirs.clustered; }
bool no_more_transfers(const summary& ours, const summary& theirs) {
  return ours.parts == theirs.parts && ours.sends <= theirs.sends;
}

struct pass {
  const char* name;
  outcome (*ours)(GraphDef);
  outcome (*theirs)(GraphDef);
  bool (*agree)(const summary&, const summary&);  ///< Besides having the same effects.
};

constexpr std::array passes{pass{"optimize", in_place<tf::optimize>, benchmarks::tensorflow_optimize, no_more_edges},
                            pass{"decluster", in_place<tf::decluster>, benchmarks::tensorflow_decluster, same_clusters},
                            pass{"partition", split, benchmarks::tensorflow_partition, no_more_transfers}};
constexpr std::array models{"mobilenet", "resnet50", "densenet201", "mobilenet_v2_cond", "transformer24"};

/// One pass on one model.
struct contest {
  pass what;
  std::string model;
  const GraphDef* step;
  double their_pass_ms = std::numeric_limits<double>::infinity();

  [[nodiscard]] std::string name(const char* side) const { return absl::StrCat(what.name, "/", model, "/", side); }
};

void add_benchmarks(contest& it) {
  benchmarks::add_self_timed(it.name("flowpass"), 15, [&it] { return it.what.ours(*it.step).seconds; });
  benchmarks::add_self_timed(it.name("tensorflow"), 5, [&it] {
    const outcome made = it.what.theirs(*it.step);
    it.their_pass_ms = std::min(it.their_pass_ms, 1000 * made.pass_seconds);
    return made.seconds;
  });
}

/// False if the results disagree. A contest in which only one side ran has no row.
bool print_row(const contest& it, const benchmarks::ratio_reporter& times) {
  const std::optional<double> ours = times.best(it.name("flowpass"));
  const std::optional<double> theirs = times.best(it.name("tensorflow"));
  if (!ours || !theirs) return true;
  const outcome made = it.what.ours(*it.step);
  // Only now, since what a summary keeps would break up the heap for the timings after it.
  const summary result = benchmarks::summarize(made.graphs);
  const summary their_result = benchmarks::summarize(it.what.theirs(*it.step).graphs);
  const bool agree = std::ranges::all_of(made.graphs, [](const auto& g) { return test::import_error(g).empty(); }) &&
                     result.effects == their_result.effects && it.what.agree(result, their_result);
  std::cout << "| " << it.what.name << " | " << it.model << " | " << *theirs << " ms | " << *ours << " ms | "
            << *theirs / *ours << "x | " << it.their_pass_ms << " ms | " << it.their_pass_ms / *ours << "x | "
            << their_result.control_edges << " | " << result.control_edges << " | " << (agree ? "agree" : "DISAGREE")
            << " |\n";
  return agree;
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::map<std::string, GraphDef> steps;
  for (const char* model : models) steps[model] = test::load(model).value();
  std::list<contest> contests;  // A list, because the benchmarks refer to its items.
  for (const pass& what : passes) {
    for (const char* model : models) add_benchmarks(contests.emplace_back(contest{what, model, &steps[model]}));
  }

  benchmarks::ratio_reporter times;
  benchmark::RunSpecifiedBenchmarks(&times);
  benchmark::Shutdown();

  std::cout << "\nWhole passes, from GraphDef to GraphDef:\n\n"
            << "| Pass | Model | TensorFlow | flowpass | Ratio | TensorFlow's pass alone | Ratio to that "
            << "| Control edges left: TensorFlow | flowpass | Results |\n|---|---|---|---|---|---|---|---|---|---|\n"
            << std::fixed << std::setprecision(1);
  const auto disagreements = std::ranges::count_if(contests, [&](const contest& it) { return !print_row(it, times); });
  return disagreements == 0 ? 0 : 1;
}
