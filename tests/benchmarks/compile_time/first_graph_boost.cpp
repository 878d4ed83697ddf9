// The job of examples/first_graph.cpp, written with Boost.Graph: drop the ops that no store needs, then the waits that
// other paths imply.

#include <iostream>
#include <vector>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/reverse_graph.hpp>
#include <boost/graph/transitive_reduction.hpp>

namespace {

struct op {
  bool stores;
  std::vector<int> args, waits;
};

using digraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS>;

digraph digraph_of(const std::vector<op>& ops) {
  digraph graph(ops.size());
  for (int n = 0; const op& it : ops) {
    for (const int arg : it.args) add_edge(arg, n, graph);
    for (const int wait : it.waits) add_edge(wait, n, graph);
    ++n;
  }
  return graph;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): Boost.Graph throws only on a cycle.
  const std::vector<op> ops{{false, {}, {}}, {false, {0}, {}}, {false, {0}, {}}, {true, {1}, {0}}};
  const digraph graph = digraph_of(ops);

  std::vector<boost::default_color_type> seen(ops.size(), boost::white_color);
  for (std::size_t n = 0; n < ops.size(); ++n) {
    if (ops[n].stores) depth_first_visit(make_reverse_graph(graph), n, boost::default_dfs_visitor(), seen.data());
  }
  digraph lean;
  std::vector<digraph::vertex_descriptor> in_lean(ops.size());
  transitive_reduction(graph, lean, in_lean.data(), get(boost::vertex_index, graph));

  for (std::size_t n = 0; n < ops.size(); ++n) {
    if (seen[n] == boost::white_color) std::cout << "drop op " << n << '\n';
  }
  for (std::size_t n = 0; n < ops.size(); ++n) {
    const bool dropped = seen[n] == boost::white_color;
    for (const int arg : ops[n].args) {
      if (dropped) std::cout << "drop " << arg << " -> " << n << '\n';
    }
    for (const int wait : ops[n].waits) {
      if (dropped || !edge(in_lean[wait], in_lean[n], lean).second) std::cout << "drop " << wait << " -> " << n << '\n';
    }
  }
}
