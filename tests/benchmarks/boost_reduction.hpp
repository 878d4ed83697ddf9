#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/transitive_reduction.hpp>

#include "support/families.hpp"

namespace benchmarks {

/// Boost.Graph's reduction. The input is converted beforehand, so that only the algorithm is timed.
class boost_reduction {
 public:
  explicit boost_reduction(const families::successor_lists& lists) : input_(lists.size()) {
    for (std::size_t source = 0; source < lists.size(); ++source) {
      for (const int target : lists[source]) boost::add_edge(source, static_cast<std::size_t>(target), input_);
    }
  }

  void run() {
    output_.clear();
    output_vertex_.assign(boost::num_vertices(input_), 0);
    boost::transitive_reduction(input_, output_, output_vertex_.data(), boost::get(boost::vertex_index, input_));
  }

  /// What the last run kept, in sorted lists.
  [[nodiscard]] families::successor_lists kept() const {
    std::vector<int> input_vertex(output_vertex_.size(), 0);
    for (int vertex = 0; const std::size_t copy : output_vertex_) input_vertex[copy] = vertex++;
    families::successor_lists lists;
    for (const std::size_t source : output_vertex_) {
      std::vector<int>& list = lists.emplace_back();
      for (const std::size_t target : boost::make_iterator_range(boost::adjacent_vertices(source, output_))) {
        list.push_back(input_vertex[target]);
      }
      std::sort(list.begin(), list.end());
    }
    return lists;
  }

 private:
  using graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;

  graph input_;
  graph output_;
  std::vector<std::size_t> output_vertex_;
};

}  // namespace benchmarks
