#include <cstddef>
#include <cstdio>
#include <vector>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/transitive_reduction.hpp>

int main() {  // NOLINT(bugprone-exception-escape): Boost.Graph throws only on a cycle.
  using graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;
  graph whole(3);
  add_edge(0, 1, whole);
  add_edge(0, 2, whole);
  add_edge(1, 2, whole);
  graph reduced;
  std::vector<std::size_t> place(3);
  boost::transitive_reduction(whole, reduced, place.data(), get(boost::vertex_index, whole));
  std::printf("%zu\n", num_edges(whole) - num_edges(reduced));
}
