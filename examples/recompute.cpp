// Fits a training step into less memory than any order of it needs.

#include <iostream>

#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/recompute.hpp>

int main() {
  // [step]
  // Nodes 0 to 5 are layers. Each of 6 to 10 is a gradient, which reads the node before it and one layer.
  const auto step = flowpass::make_graph<int>([](auto& out) {
    for (int node = 0; node <= 10; ++node) {
      out.node(node, {.pure = node <= 5});
      if (node > 0) out.data(node - 1, node);
      if (node > 5) out.data(10 - node, node);
    }
  });
  const auto cost = [](int node) { return 1 + node; };
  const auto bytes = [](const flowpass::edge_ref<int>& /*edge*/) { return 100; };

  const auto lean = flowpass::recompute(step, cost, bytes, flowpass::memory_options{.capacity = 500}).value();
  for (const flowpass::node_id id : lean.order.ids)
    std::cout << lean.graph.handle_of(id) << (lean.graph.node(id).is_copy ? "' " : " ");
  const auto arena = flowpass::allocate(lean.graph, lean.order, bytes).value();
  std::cout << "in " << arena.size << " bytes, for an added cost of " << lean.added_cost << '\n';
  // [step]
}
