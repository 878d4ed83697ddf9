// The inputs of a fed node do not run for its readers.
#include <string>

#include <flowpass/adapters/tensorflow/partition.hpp>

#include "graphs.hpp"

namespace test {
namespace {

/// `nodes`, after a variable `v` that `start` sets to 1, and to which `count` then adds 1.
GraphDef with_counter(std::initializer_list<NodeDef> nodes) {
  GraphDef graph = graph_of({node("v VarHandleOp", a_variable), node("one Const", scalar(1)),
                             node("start AssignVariableOp v one", of_float),
                             node("count AssignAddVariableOp v one ^start", of_float)});
  graph.MergeFrom(graph_of(nodes));
  return graph;
}

const run_options fed_x{.feeds = {{"x", 5}}};
const tf::endpoints x_to_out{.feeds = {"x"}, .fetches = {"out"}};

}  // namespace

TEST_CASE("a wait is not implied by that of a fed placeholder or merge") {
  const std::string of_one = floats + with("N", "i: 1");
  const NodeDef out = node("out ReadVariableOp v ^y ^start", of_float);
  GraphDef graph = GENERATE(true, false)
                       ? with_counter({node("x Placeholder ^count", a_float), node("y Neg x ^count", floats), out})
                       : with_counter({node("x Merge one ^count", of_one), node("same Neg x", floats),
                                       node("y ControlTrigger ^same ^count"), out});
  REQUIRE(value_of(run(graph, fed_x)).out == 2);
  require_ok(tf::optimize(graph, x_to_out));
  CAPTURE(text_of(graph));
  CHECK(value_of(run(graph, fed_x)).out == 2);
}

TEST_CASE("no send runs what only a fed placeholder waits for") {
  const NodeDef out = node("out ReadVariableOp v ^y ^start", of_float);
  const GraphDef graph =
      GENERATE(true, false)
          ? with_counter({node("x Placeholder ^count @/cpu:1", a_float), node("y Neg one ^x", floats), out})
          : with_counter({node("x PlaceholderWithDefault one ^count @/cpu:1", a_float), node("y Neg x", floats), out});
  REQUIRE(!value_of(run(graph, fed_x)).ops.contains("AssignAddVariableOp"));
  const scalar_run parts = value_of(run(joined(value_of(tf::partition(graph, x_to_out))), fed_x));
  CHECK(!parts.ops.contains("AssignAddVariableOp"));
  CHECK(parts.out == 1);
}

}  // namespace test
