#pragma once

#include <optional>

#include <flowpass/analysis/simulate.hpp>

#include "support/harness.hpp"

namespace test {

/// Its channels carry one byte in a unit of time.
struct machine {
  int slots = 1;
  flowpass::policy policy = flowpass::policy::first_ready;
  std::int64_t control_latency = 0;
  std::optional<bool> branch = {};  ///< Of every switch.
  int trips = 1;
};

inline constexpr flowpass::interconnect<std::int64_t> byte_a_tick{.bandwidth = 1};

template <class Graph>
auto bytes_on(const Graph& graph) {
  return [&graph](const auto& edge) { return graph.op_of(edge.source).bytes; };
}

/// Simulates `input`, which is `graph` or a plan of it.
template <class Graph, class Input>
auto simulated(const Graph& graph, const machine& on, const Input& input) {
  const flowpass::simulate_options options{.bytes = bytes_on(graph),
                                           .transfer_time = byte_a_tick,
                                           .control_latency = on.control_latency,
                                           .slots = [&](int /*device*/) { return on.slots; },
                                           .policy = on.policy,
                                           .branch = [&](const auto& /*node*/) { return on.branch; },
                                           .trips = [&](const auto& /*enter*/) { return on.trips; },
                                           .result_bytes = field(graph, &op::bytes)};
  return value_of(graph, flowpass::simulate(input, field(graph, &op::device), field(graph, &op::cost), options));
}

template <class Graph>
auto simulated(const Graph& graph, const machine& on) {
  return simulated(graph, on, graph);
}

}  // namespace test
