#include <array>
#include <bit>
#include <random>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/stages.hpp>

#include "support/harness.hpp"

namespace {

using test::field;
using test::op;

/// What reads a `shape` stays with it.
template <class Graph>
auto cut(const Graph& graph, std::size_t count, double tolerance = 0.05) {
  const flowpass::stages_options options{
      .bytes = [&](const auto& edge) { return graph.op_of(edge.source).bytes; },
      .inseparable = [&](const auto& edge) { return graph.op_of(edge.source).kind == "shape"; },
      .tolerance = tolerance};
  return flowpass::stages(graph, count, field(graph, &op::cost), options);
}

/// The stage of each node, as a digit.
std::string stages(const std::string& text, std::size_t count, double tolerance = 0.05) {
  const test::index_graph graph(test::parse(text));
  const auto found = test::value_of(graph, cut(graph, count, tolerance));
  std::string digits;
  for (const std::size_t stage : found.stage_of.by_id()) digits += std::to_string(stage);
  return digits;
}

struct chain {
  std::vector<int> costs;
  std::vector<int> bytes;

  /// The dearest stage, whether one is idle, and the bytes, with a cut after each node whose bit is set.
  [[nodiscard]] std::array<int, 3> score(unsigned cuts) const {
    std::array found{0, 0, 0};
    int stage = 0;
    for (unsigned at = 0; at < costs.size(); ++at) {
      found[0] = std::max(found[0], stage += costs[at]);
      if (((cuts >> at) & 1U) == 0) continue;
      if (stage == 0) found[1] = 1;
      found[2] += bytes[at];
      stage = 0;
    }
    if (stage == 0) found[1] = 1;
    return found;
  }
};

}  // namespace

TEST_CASE("stages are balanced, and give up some balance for fewer bytes") {
  const std::string text = "a=f(){10}<9>; b=f(a){9}<1>; c=f(b){1}<9>; d=f(c){20}";
  CHECK(stages(text, 2, 0) == "0001");
  CHECK(stages(text, 2, 0.1) == "0011");
  CHECK(stages("a=f(){1}; b=f(a){1}; c=f(b){1}; d=f(c){1}", 2, 9) == "0011");
}

TEST_CASE("a value crosses a cut once, however many read it") {
  CHECK(stages("a=f(){1}<3>; b=f(a){0}<1>; c=f(a){0}<9>; d=f(a,b,c){1}", 2) == "0111");
}

TEST_CASE("no loop or inseparable edge is cut, and no stage is empty") {
  CHECK(stages("a=f(){1}; b=shape(a){1}; c=f(b){1}; d=f(c){1}", 9) == "0112");
  CHECK(stages("a=f(); e=enter[f](a); m=merge(e,n); n=next_iteration(m); y=exit(m); z=f(y)", 9) == "011112");
  CHECK(stages("b=f(a); a=f()", 2) == "10");
  CHECK(stages("v=variable(){1}; a=f(v){1}; w=effect(v,a){1}; b=f(w){1}", 9) == "0001");
  CHECK(stages("", 2).empty());
}

TEST_CASE("stages name the ties that keep them uneven, with the widest first") {
  using enum flowpass::tie_reason;
  using tie_list = std::vector<std::pair<flowpass::tie_reason, int>>;
  const auto ties = [](const std::string& text, std::size_t count) {
    const test::index_graph graph(test::parse(text));
    const auto found = test::value_of(graph, cut(graph, count));
    tie_list listed;
    for (const auto& [reason, node] : found.ties) listed.emplace_back(reason, node);
    return listed;
  };
  const std::string model = "s=shape(a){1}; v=variable(){0}; a=f(v){1}; b=f(s){1}; w=effect(*v,b){1}; z=f(w){1}";
  CHECK(ties(model, 2) == tie_list{{storage, 1}, {inseparable, 0}});
  CHECK(ties(model, 1).empty());
  CHECK(ties("a=f(); e=enter[f](a); m=merge(e,n){5}; n=next_iteration(m){5}; y=exit(m)", 2) == tie_list{{loop, 1}});
  // One dear node is to blame here, and no tie.
  CHECK(ties("v=variable(){0}; w=effect(*v){9}; z=f(w){1}", 2).empty());
}

TEST_CASE("staging refuses no stages, and a negative cost or size") {
  const auto fault_of = [](std::size_t count, std::int64_t cost, std::int64_t bytes) {
    test::net source = test::parse("a=f(); b=f(a)");
    source.ops[0].cost = cost;
    source.ops[0].bytes = bytes;
    return cut(test::index_graph(source), count).error().what;
  };
  CHECK(fault_of(0, 1, 1) == flowpass::fault::no_devices);
  CHECK(fault_of(2, -1, 1) == flowpass::fault::bad_cost);
  CHECK(fault_of(2, 1, -1) == flowpass::fault::bad_size);
}

TEST_CASE("no other way to cut a chain is better") {
  std::mt19937 random(1);
  for (unsigned round = 0; round < 200; ++round) {
    chain row;
    std::string text;
    for (int at = 0; at < 8; ++at) {
      row.costs.push_back(static_cast<int>(random() % 9));
      row.bytes.push_back(static_cast<int>(random() % 9));
      text += test::numbered("n$=f(", at) + (at > 0 ? test::numbered("n$", at - 1) : "") +
              test::numbered("){$}", row.costs.back()) + test::numbered("<$>;", row.bytes.back());
    }
    const unsigned count = 1 + (round % 8);
    std::array best{1000, 0, 0};
    for (unsigned cuts = 0; cuts < 128; ++cuts) {
      if (std::popcount(cuts) + 1U == count) best = std::min(best, row.score(cuts));
    }
    const std::string digits = stages(text, count, 0);
    unsigned chosen = 0;
    for (unsigned at = 0; at < 7; ++at) chosen |= digits[at] == digits[at + 1] ? 0U : 1U << at;
    CAPTURE(text, count);
    CHECK(std::popcount(chosen) + 1U == count);
    CHECK(row.score(chosen) == best);
  }
}

TEST_CASE("no stage is idle where that can be helped") {
  const std::vector<std::vector<int>> inputs{{}, {0}, {1}, {2}, {3}};
  static constexpr std::array costs{0, 100, 1, 1, 0};
  const flowpass::stages_options options{
      .bytes = [](const flowpass::edge_ref<int>& edge) { return edge.source % 3 == 0 ? 1 : 100; }};
  const auto cut =
      flowpass::stages(flowpass::from_inputs(inputs), 3, [](int node) { return costs.at(node); }, options).value();
  CHECK(std::array{cut(1), cut(2), cut(3)} == std::array<decltype(cut(0)), 3>{0, 1, 2});
}
