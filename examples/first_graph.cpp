// [readme]
#include <iostream>

#include <flowpass/passes/optimize.hpp>

struct op {
  bool stores;
  std::vector<int> args, waits;
};
struct net {
  std::vector<op> ops;
};

template <>
struct flowpass::graph_traits<net> {
  using node = int;
  static void describe(const net& graph, describer<int>& out) {
    for (int n = 0; const op& it : graph.ops) {
      out.node(n, {.pure = !it.stores, .keep = it.stores});
      for (const int arg : it.args) out.data(arg, n);
      for (const int wait : it.waits) out.control(wait, n);
      ++n;
    }
  }
};

int main() {
  const net graph{{{false, {}, {}}, {false, {0}, {}}, {false, {0}, {}}, {true, {1}, {0}}}};
  const auto lean = flowpass::optimize(graph).value();  // A plan: `graph` is untouched.
  for (const int node : lean.removed_nodes()) std::cout << "drop op " << node << '\n';
  for (const auto& edge : lean.removed_edges()) std::cout << "drop " << edge.source << " -> " << edge.target << '\n';
}
// [readme]
