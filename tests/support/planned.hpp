#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/analysis/check.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/streams.hpp>

#include "support/simulation.hpp"

namespace test {

/// What the tests say about a graph's memory. Each list has names of nodes, parted by spaces.
struct terms {
  std::string overwriters = {};
  std::string prefilled = {};
  std::uint64_t alignment = 1;
  std::optional<std::uint64_t> capacity = {};
  std::string not_prefilled = {};
};

/// A graph, and the passes on it.
struct planned {
  test::net net;
  terms said;
  index_graph graph{net};

  explicit planned(const std::string& text, terms given = {}) : net(parse(text)), said(std::move(given)) {}

  [[nodiscard]] bool is_among(int node, const std::string& names) const {
    return (" " + names + " ").find(" " + graph.op_of(node).name + " ") != std::string::npos;
  }
  [[nodiscard]] std::optional<bool> is_prefilled(int node) const {
    if (is_among(node, said.prefilled)) return true;
    return is_among(node, said.not_prefilled) ? std::optional(false) : std::nullopt;
  }
  [[nodiscard]] auto clusters() const { return field(graph, &op::cluster); }
  [[nodiscard]] auto bytes() const { return bytes_on(graph); }
  [[nodiscard]] auto options() const {
    return flowpass::memory_options{
        .result_bytes = field(graph, &op::bytes),
        .device_of = field(graph, &op::device),
        .may_overwrite =
            [this](const flowpass::edge_ref<int>& edge) { return is_among(edge.target, said.overwriters); },
        .prefilled = [this](int node) { return is_prefilled(node); },
        .alignment = said.alignment,
        .capacity = said.capacity,
        .cluster_of = clusters()};
  }

  template <class Result>
  [[nodiscard]] std::string words(const Result& it) const {
    return it ? "no error" : flowpass::message(it.error(), field(graph, &op::name));
  }
  [[nodiscard]] std::vector<int> nodes(const std::string& letters) const {
    std::vector<int> found;
    for (const char name : letters) found.push_back(net.index_of({name}));
    return found;
  }

  [[nodiscard]] auto order() const { return flowpass::order(graph, bytes(), options()); }
  [[nodiscard]] auto allocate() const { return flowpass::allocate(graph, bytes(), options()); }
  [[nodiscard]] auto streams(std::optional<std::size_t> count = {}) const {
    const flowpass::streams_options limit{
        .count = count, .device_of = field(graph, &op::device), .cluster_of = clusters()};
    return flowpass::streams(graph, field(graph, &op::cost), limit);
  }
  [[nodiscard]] std::uint64_t arena() const { return allocate().value().size; }

  /// A run that keeps to a plan, or with `unset` to none. A byte takes a unit of time between devices.
  template <class Run = flowpass::unset>
  [[nodiscard]] auto simulate(const Run& run = {}) const {
    const auto memory = options();
    const flowpass::simulate_options machine{.bytes = bytes(),
                                             .transfer_time = byte_a_tick,
                                             .result_bytes = memory.result_bytes,
                                             .may_overwrite = memory.may_overwrite,
                                             .prefilled = memory.prefilled,
                                             .cluster_of = clusters(),
                                             .follow = run};
    return flowpass::simulate(graph, memory.device_of, field(graph, &op::cost), machine);
  }

  /// The nodes in `apart` are on a second stream, and `waits` gives what each node waits for.
  [[nodiscard]] flowpass::launches<int> own_streams(const std::string& run, const std::string& apart,
                                                    std::map<std::string, std::string> waits) const {
    const auto stream_of = [&](int node) { return std::optional(is_among(node, apart)); };
    const auto waits_of = [&](int node) { return nodes(waits[graph.op_of(node).name]); };
    return flowpass::on_streams(graph, nodes(run), stream_of, waits_of).value();
  }

  template <class Run>
  [[nodiscard]] std::string verdict(const Run& run, std::map<std::string, std::uint64_t> offsets) const {
    const auto offset_of = [&](int node, int /*output*/) {
      const auto found = offsets.find(graph.op_of(node).name);
      return found == offsets.end() ? std::nullopt : std::optional(found->second);
    };
    return words(flowpass::check_arena(graph, run, offset_of, bytes(), options()));
  }
};

}  // namespace test
