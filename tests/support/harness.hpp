#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <flowpass/core/rebuild.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/passes/decluster.hpp>

#include "support/catch.hpp"
#include "support/graph_types.hpp"

namespace test {

/// A callable that answers with one member of a node's op.
template <class Graph, class Member>
auto field(const Graph& graph, Member member) {
  return [&graph, member](const typename Graph::node& node) { return std::invoke(member, graph.op_of(node)); };
}

template <class Graph>
auto from_host(const Graph& graph) {
  return [&graph](const auto& edge) { return graph.op_of(edge.source).kind == "mixed" && edge.output == 0; };
}

template <class Graph>
auto to_host(const Graph& graph) {
  return [&graph](const auto& edge) { return graph.op_of(edge.target).kind == "mixed" && edge.input == 0; };
}

template <class Graph>
auto decluster_options(const Graph& graph) {
  const auto is_shape = [&graph](const auto& edge) {
    return graph.op_of(edge.target).kind == "reshape" && edge.input == 1;
  };
  return flowpass::decluster_options{.device_of = field(graph, &op::device),
                                     .must_compile = field(graph, &op::must_compile),
                                     .reads_shape_only = field(graph, &op::reads_shape_only),
                                     .from_host = from_host(graph),
                                     .to_host = to_host(graph),
                                     .must_be_constant = is_shape};
}

/// The value of a result. An error is thrown as its message.
template <class Graph, class Result>
auto value_of(const Graph& graph, Result result) {
  if (!result.has_value()) throw std::runtime_error(flowpass::message(result.error(), field(graph, &op::name)));
  return std::move(result).value();
}

template <class Graph, class Handles>
std::string names_of(const Graph& graph, const Handles& handles) {
  std::string names;
  for (const auto& handle : handles) names += (names.empty() ? "" : " ") + graph.op_of(handle).name;
  return names;
}

/// What `ask(graph)` answers, which must be the same for every graph type.
template <class Ask>
auto on_every_type(const net& source, const Ask& ask) {
  auto answer = ask(index_graph(source));
  CHECK((answer == ask(pointer_graph(source))));
  CHECK((answer == ask(string_graph(source))));
  return answer;
}

/// The message of the error that `pass(graph)` gives on every graph type.
template <class Pass>
std::string error_of(const std::string& text, const Pass& pass) {
  return on_every_type(parse(text), [&](const auto& graph) {
    const auto result = pass(graph);
    return result ? "no error" : flowpass::message(result.error(), field(graph, &op::name));
  });
}

/// What the plan that `pass(graph)` returns makes of a graph. `rebuild` and `apply` must agree on it.
template <class Graph, class Pass>
net rewritten_as(const net& source, const Pass& pass) {
  Graph graph(source);
  const auto plan = value_of(graph, pass(graph));
  net rebuilt = flowpass::rebuild(plan, net_builder(graph));
  flowpass::apply(plan, graph);
  CHECK(canonical(graph.to_net()) == canonical(rebuilt));
  return rebuilt;
}

/// The same on every graph type. Each describes its edges in another order, which may number the new nodes otherwise.
template <class Pass>
net rewritten(const std::string& text, const Pass& pass) {
  const net source = parse(text);
  net result = rewritten_as<index_graph>(source, pass);
  const net by_pointer = rewritten_as<pointer_graph>(source, pass);
  CHECK(by_pointer.ops.size() == result.ops.size());
  CHECK(by_pointer.edges() == result.edges());
  CHECK(canonical(rewritten_as<string_graph>(source, pass)) == canonical(result));
  return result;
}

}  // namespace test
