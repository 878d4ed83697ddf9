#include <flowpass/flowpass.hpp>
#include <flowpass/io/verdict.hpp>
#include <flowpass/passes/threads.hpp>

#include "properties/property.hpp"
#include "support/blocking_run.hpp"
#include "support/families.hpp"
#include "support/harness.hpp"

namespace {

using test::canonical;
using test::field;
using test::index_graph;
using test::net;
using test::op;
using test::require;
using test::value_of;

// In these `graph` answers the questions, and `input` is that graph or a plan of it.

template <class Graph, class Input>
auto optimized_for(const Graph& graph, const Input& input) {
  return value_of(graph, flowpass::optimize(input, field(graph, &op::device), field(graph, &op::cluster)));
}

template <class Graph, class Input>
auto declustered(const Graph& graph, const Input& input) {
  return value_of(graph, flowpass::decluster(input, field(graph, &op::cluster), test::decluster_options(graph)));
}

template <class Graph, class Input>
auto partitioned_for(const Graph& graph, const Input& input) {
  const flowpass::partition_options options{.cluster_of = field(graph, &op::cluster)};
  return value_of(graph, flowpass::partition(input, field(graph, &op::device), options));
}

template <class Graph>
auto compiled(const Graph& graph) {
  return partitioned_for(graph, declustered(graph, optimized_for(graph, graph)));
}

template <class Graph, class Plan>
net rebuilt(const Graph& graph, const Plan& plan) {
  return flowpass::rebuild(plan, test::net_builder(graph));
}

constexpr flowpass::verify_options few_runs{.most_runs = 16};

template <class Plan>
void require_verified(const index_graph& graph, const Plan& plan, const std::string& pass) {
  const auto verdict = value_of(graph, flowpass::verify(graph, plan, few_runs));
  if (!verdict) require(false, pass + ": " + flowpass::message(verdict, field(graph, &op::name)));
}

template <class Plan>
std::size_t transfers(const index_graph& graph, const Plan& plan) {
  std::vector<std::array<int, 3>> crossings;
  const auto device = [&](flowpass::node_id node) { return graph.op_of(plan.node(node).beside).device; };
  for (const flowpass::plan_edge& edge : plan.edges()) {
    if (device(edge.source) == device(edge.target)) continue;
    crossings.push_back({static_cast<int>(edge.source), edge.output, device(edge.target)});
  }
  std::ranges::sort(crossings);
  return crossings.size() - std::ranges::unique(crossings).size();
}

template <class Graph>
net compiled_and_applied(const net& source) {
  Graph graph(source);
  const auto plan = compiled(graph);
  net fresh = rebuilt(graph, plan);
  flowpass::apply(plan, graph);
  require(canonical(graph.to_net()) == canonical(fresh), "apply and rebuild differ");
  return fresh;
}

/// Compares pointer handles with integers that are described in the same order.
bool same_with_pointers(const net& source) {
  const test::pointer_graph graph(source);
  const auto by_pointer = flowpass::validate(graph).value();
  const auto by_index = flowpass::make_graph<int>([&](auto& out) {
    out.dependencies_are_explicit();  // As they are for the pointers.
    for (int node = 0; const op& it : source.ops) out.node(node++, it.facts());
    for (const flowpass::plan_edge& edge : by_pointer.edges()) {
      const test::use kind{.output = edge.output, .keep = edge.keep, .writes = edge.writes};
      test::describe_edge(out, static_cast<int>(edge.source), static_cast<int>(edge.target), kind, edge.input);
    }
  });
  const index_graph answers(source);
  const auto plan = partitioned_for(answers, declustered(answers, optimized_for(answers, by_index)));
  return canonical(rebuilt(answers, plan)) == canonical(compiled_and_applied<test::pointer_graph>(source));
}

}  // namespace

TEST_CASE("each optimising pass keeps a graph's meaning") {
  test::for_random_nets([](const net& source) {
    const index_graph graph(source);
    const auto start = value_of(graph, flowpass::validate(graph));
    const auto device_of = field(graph, &op::device);
    require_verified(graph, *flowpass::transitive_reduction(start), "transitive_reduction");
    require_verified(graph, *flowpass::rewrite_noops(start, device_of), "rewrite_noops");
    const auto barriers = *flowpass::insert_barriers(start, device_of);
    require_verified(graph, barriers, "insert_barriers");
    require(transfers(graph, barriers) <= transfers(graph, start), "barriers added a transfer");
    require_verified(graph, optimized_for(graph, start), "optimize");
  });
}

TEST_CASE("reduction's short cuts for large graphs remove the same edges, on branches and loops too") {
  test::for_random_nets([](const net& source) {
    const index_graph graph(source);
    for (const auto& start :
         {value_of(graph, flowpass::validate(graph)), flowpass::plan<int>(partitioned_for(graph, graph))}) {
      const auto expected = flowpass::detail::reduction_of(start, {.pretest_above = 1'000'000}).value().edits();
      const auto found =
          flowpass::detail::reduction_of(start, {.pretest_above = 0, .least_spine_steps = 1}).value().edits();
      require(found == expected, "the short cuts change the result");
    }
  });
}

TEST_CASE("optimize is idempotent, and keeps clusters acyclic") {
  test::for_random_nets([](const net& source) {
    const index_graph graph(source);
    const net once = rebuilt(graph, optimized_for(graph, graph));
    require(test::clusters_are_acyclic(once), "a cycle of clusters");
    const index_graph again(once);
    require(optimized_for(again, again).edits().empty(), "a second run changes " + print(once));
  });
}

TEST_CASE("declustering keeps a graph's meaning, and its clusters acyclic") {
  test::for_random_nets([](const net& source) {
    const index_graph graph(source);
    const auto plan = declustered(graph, graph);
    require_verified(graph, plan, "decluster");
    require(test::clusters_are_acyclic(rebuilt(graph, plan)), "a cycle of clusters");
  });
}

TEST_CASE("partitioning keeps a graph's meaning, with every option") {
  test::for_random_nets([](const net& source) {
    const index_graph graph(source);
    const auto plain = partitioned_for(graph, graph);
    require(transfers(graph, plain) == 0, "an edge crosses devices");
    require_verified(graph, plain, "partition");
    const auto wire_type = [](const auto& edge) { return edge.index % 3 == 0 ? std::optional(16) : std::nullopt; };
    // A writer could not be in another memory than its variable.
    const auto start = flowpass::validate(graph).value();
    const flowpass::variables state(start);
    const auto uses_variable = [&](const auto& edge) { return state.on(edge.index); };
    const flowpass::partition_options options{
        .part_of = [](int device) { return device / 2; },
        .has_host_memory = [](int device) { return device != 1; },
        .from_host = [&](const auto& edge) { return edge.source % 3 == 0 && !uses_variable(edge); },
        .to_host = [&](const auto& edge) { return edge.target % 2 == 0 && !uses_variable(edge); },
        .wire_type = wire_type};
    const auto split = value_of(graph, flowpass::partition(graph, field(graph, &op::device), options));
    require_verified(graph, *flowpass::schedule_recvs(split, field(graph, &op::cost)), "partition with options");
  });
}

TEST_CASE("chains of passes keep a graph's meaning") {
  test::for_random_nets([](const net& source) {
    const index_graph graph(source);
    const auto split = compiled(graph);
    require(test::clusters_are_acyclic(rebuilt(graph, split)), "a cycle of clusters");
    const auto scheduled = *flowpass::schedule_recvs(split, field(graph, &op::cost));
    require_verified(graph, scheduled, "optimize, decluster, partition, schedule_recvs");
    require(source.count("enter") > 0 || test::finishes_with_blocking_sends(scheduled), "blocking sends deadlock");
  });
}

TEST_CASE("a partitioned graph can be optimised") {
  test::for_random_nets([](const net& source) {
    const index_graph graph(source);
    const auto plan = partitioned_for(graph, declustered(graph, graph));
    require_verified(graph, optimized_for(graph, plan), "partition, then optimize");
    const index_graph split(rebuilt(graph, plan));
    require_verified(split, optimized_for(split, split), "optimize after partition");
  });
}

TEST_CASE("verify notices any one order that a large graph loses") {
  const families::successor_lists lists = families::training(300);
  const auto graph = flowpass::from_successors(lists);
  const auto implied = flowpass::transitive_reduction(graph).value().removed_edges();
  for (int node = 0; node < 300; node += 3) {
    if (lists[node].empty()) continue;
    families::successor_lists fewer = lists;
    const int target = std::exchange(fewer[node][0], fewer[node].back());
    fewer[node].pop_back();
    const bool harmless =
        std::ranges::any_of(implied, [&](auto it) { return it.source == node && it.target == target; });
    CHECK(static_cast<bool>(*flowpass::verify(graph, flowpass::from_successors(fewer))) == harmless);
  }
}

TEST_CASE("apply and rebuild agree, for every handle type") {
  test::for_random_nets([](const net& source) {
    const std::string by_index = canonical(compiled_and_applied<index_graph>(source));
    require(by_index == canonical(compiled_and_applied<test::string_graph>(source)),
            "string handles give another result");
    require(same_with_pointers(source), "pointer handles give another result");
  });
}
