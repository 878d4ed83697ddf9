#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "support/families.hpp"

namespace tensorflow {
class GraphDef;  // NOLINT(readability-identifier-naming)
}

/// TensorFlow's own passes, behind a header that is quick to compile. Any error ends the program with its message.
namespace benchmarks {

template <class Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// One run of a pass.
struct outcome {
  std::vector<tensorflow::GraphDef> graphs;
  double seconds = 0;
  double pass_seconds = 0;  ///< TensorFlow's time without importing, exporting or copying the graph.
};

/// Every training step is asked for these.
inline std::vector<std::string> fetches() { return {"loss", "train"}; }
std::vector<std::string> feeds(const tensorflow::GraphDef& step);

outcome tensorflow_optimize(tensorflow::GraphDef step);
outcome tensorflow_decluster(tensorflow::GraphDef step);
outcome tensorflow_partition(tensorflow::GraphDef step);

/// What two results of one pass are compared by.
struct summary {
  std::size_t control_edges = 0;
  std::size_t parts = 0;
  std::size_t sends = 0;
  std::set<std::string> clustered;  ///< The name and cluster of each node that is in one.
  std::set<std::string> effects;  ///< The name, op and device of each fetch, and of each node that only changes state.
};

summary summarize(const std::vector<tensorflow::GraphDef>& graphs);

/// The reduction inside TensorFlow's `DependencyOptimizer`, on NoOps that are joined by control edges.
class tensorflow_reduction {
 public:
  explicit tensorflow_reduction(const families::successor_lists& lists);

  /// Returns the seconds that the reduction alone took, with the graph already sorted and indexed. `kept` gets the
  /// edges that are left, in sorted lists.
  double run(families::successor_lists& kept) const;

 private:
  std::shared_ptr<tensorflow::GraphDef> input_;
};

}  // namespace benchmarks
