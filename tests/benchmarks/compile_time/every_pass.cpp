// Calls each pass that takes callables, with SETS sets of them.

#include <array>
#include <optional>
#include <vector>

#include <flowpass/flowpass.hpp>

namespace {

/// Each `Set` has callables of its own types.
template <int Set>
bool run_all(const flowpass::plan<int>& graph) {
  const auto device = [](int node) { return (node + Set) % 2; };
  const auto cost = [](int node) { return node + Set; };
  const auto cluster = [](int node) { return std::optional(node / Set); };
  const auto bytes = [](const flowpass::edge_ref<int>& edge) { return edge.source + Set; };
  const auto parts = flowpass::partition(graph, device).value();
  return flowpass::verify(graph, flowpass::optimize(graph, device, cluster).value()).has_value() &&
         flowpass::cluster(graph, [](int node) { return node > Set; }) && flowpass::decluster(graph, cluster) &&
         flowpass::schedule_recvs(parts, cost) && flowpass::estimate_times(graph, cost) &&
         flowpass::time_priority_order(graph, cost) && flowpass::simulate(graph, device, cost) &&
         flowpass::place(graph, std::array{0, 1}, cost) && flowpass::stages(graph, 2, cost) &&
         flowpass::coarsen(graph, 2, 1, cost) && flowpass::plan_memory(graph, bytes) && flowpass::streams(graph, cost);
}

}  // namespace

int main() {
  const auto graph = flowpass::validate(flowpass::from_inputs(std::vector<std::vector<int>>{{}, {0}, {0, 1}})).value();
  return run_all<1>(graph) && run_all<SETS>(graph) ? 0 : 1;
}
