#include <array>
#include <optional>
#include <set>
#include <string>

#include <flowpass/adapters/tensorflow/partition.hpp>
#include <flowpass/analysis/values.hpp>
#include <flowpass/passes/place.hpp>

#include "graphs.hpp"

namespace test {
namespace {

const std::string a_handle = type_list("Tin", "DT_RESOURCE");

/// `nodes`, after a variable `v` on CPU 0 that `set` makes 5.
GraphDef with_variable(const std::vector<NodeDef>& nodes) {
  GraphDef graph = graph_of({node("v VarHandleOp", a_variable), node("five Const", scalar(5)),
                             node("no Less five five", floats), node("set AssignVariableOp v five", of_float)});
  for (const NodeDef& it : nodes) *graph.add_node() = it;
  const std::string variable = takes("v", "DT_RESOURCE");
  define(graph, "get", variable + gives("value"), {node("read ReadVariableOp v", of_float)}, {"read:value:0"});
  define(graph, "same", variable + gives("handle", "DT_RESOURCE"), {node("i Identity v", handles)}, {"i:output:0"});
  const NodeDef no = node("no Const", with("dtype", "type: DT_BOOL") + with("value", "tensor { dtype: DT_BOOL }"));
  define(graph, "never", variable + gives("yes", "DT_BOOL"), {no}, {"no:output:0"});
  return graph;
}

/// Ways in which `h:0` is the handle `v`.
std::vector<NodeDef> handing_on(const std::string& way, const std::string& device) {
  const std::string there = " @" + device;
  if (way == "Identity") return {node("h Identity v" + there, handles)};
  if (way == "IdentityN") return {node("h IdentityN v five" + there, type_list("T", "DT_RESOURCE, DT_FLOAT"))};
  if (way == "Switch") return {node("h Switch v no" + there, handles)};
  if (way == "Merge") {
    return {node("s Switch v no" + there, handles), node("h Merge s s:1" + there, handles + with("N", "i: 2"))};
  }
  if (way == "While") {
    return {
        node("h While v" + there, type_list("T", "DT_RESOURCE") + calling("cond", "never") + calling("body", "same"))};
  }
  return {
      node("h StatefulPartitionedCall v" + there, a_handle + type_list("Tout", "DT_RESOURCE") + calling("f", "same"))};
}

GraphDef read_through(const std::string& way, const std::string& middle, const std::string& reader) {
  std::vector<NodeDef> nodes = handing_on(way, middle);
  nodes.push_back(node("out ReadVariableOp h ^set @" + reader, of_float));
  return with_variable(nodes);
}

std::string complaint(const GraphDef& graph) { return std::string(tf::partition(graph).status().message()); }

std::string apart(const std::string& user, const std::string& resource) {
  return "node " + user + " uses the resource '" + resource + "' on another device; put both on one device";
}

float partitioned_out(const GraphDef& graph, const run_options& how = {}) {
  return value_of(run(joined(value_of(tf::partition(graph, {.fetches = {"out"}}))), how)).out;
}

/// Places a graph in which `v` is pinned to CPU 0, and all else runs faster on CPU 1.
GraphDef placed(GraphDef def) {
  const tf::graph graph = value_of(tf::graph::read(def));
  const auto cost = [](tf::node_index /*at*/, std::string_view device) { return device == "/cpu:0" ? 100 : 1; };
  const auto pin = [&](tf::node_index at) {
    return graph.node(at).name() == "v" ? std::optional<std::string_view>("/cpu:0") : std::nullopt;
  };
  const std::array<std::string_view, 2> devices{"/cpu:0", "/cpu:1"};
  const auto device_of = flowpass::place(graph, devices, cost, flowpass::place_options{.pinned = pin}).value();
  for (tf::node_index at = 0; NodeDef & it : *def.mutable_node()) it.set_device(device_of(at++));
  return def;
}

/// The names of the nodes that the passes are told may write a variable.
std::string writers_in(const GraphDef& def) {
  const tf::graph graph = value_of(tf::graph::read(def));
  const auto plan = flowpass::transitive_reduction(graph.with_exact_writes()).value();
  const flowpass::values values(plan);
  std::set<std::string> names;
  for (flowpass::value_id value = 0; value < values.size(); ++value) {
    for (const flowpass::edge_id edge : values.writers(value)) names.insert(graph.node(plan.edge(edge).target).name());
  }
  return absl::StrJoin(names, " ");
}

}  // namespace

TEST_CASE("partition refuses to part a resource from its user") {
  CHECK(complaint(with_variable({node("y ReadVariableOp v @/cpu:1", of_float)})) == apart("'y' (ReadVariableOp)", "v"));
  CHECK(complaint(with_variable({node("y get v @/cpu:1")})) == apart("'y' (get)", "v"));
  CHECK(complaint(with_variable({node("y Mystery v @/cpu:1")})) == apart("'y' (Mystery)", "v"));
  CHECK(complaint(read_through("While", "/cpu:1", "/cpu:0")) == apart("'h' (While)", "v"));
  CHECK(complaint(graph_of({node("q FIFOQueueV2", type_list("component_types", "DT_FLOAT")),
                            node("y QueueSizeV2 q @/cpu:1")})) == apart("'y' (QueueSizeV2)", "q"));
  CHECK(complaint(graph_of({node("u Mystery"), node("y ReadVariableOp u @/cpu:1", of_float)}))
            .starts_with("node 'u' (Mystery) has a value of unknown type"));
}

TEST_CASE("a handle is followed to its resource") {
  const std::string way = GENERATE("Identity", "IdentityN", "Switch", "Merge", "While", "call");
  const std::string middle = way == "While" ? "/cpu:0" : "/cpu:1";
  CAPTURE(way);
  CHECK(complaint(read_through(way, middle, "/cpu:1")) == apart("'out' (ReadVariableOp)", way == "While" ? "h" : "v"));
  CHECK(complaint(read_through(way, middle, "/cpu:0")).empty());
  CHECK(partitioned_out(read_through(way, middle, "/cpu:0")) == 5);
}

TEST_CASE("a merge of handles may be used only where all its resources are") {
  const std::string reader = GENERATE("/cpu:0", "/cpu:1");
  const GraphDef graph =
      with_variable({node("w VarHandleOp @/cpu:1", a_float), node("h Merge v w", handles + with("N", "i: 2")),
                     node("y ReadVariableOp h @" + reader, of_float)});
  CHECK(complaint(graph) == apart("'y' (ReadVariableOp)", reader == "/cpu:0" ? "w" : "v"));
}

TEST_CASE("a partitioned call takes a handle from another device, in one transfer") {
  const std::string get = a_handle + type_list("Tout", "DT_FLOAT") + calling("f", "get");
  const GraphDef graph =
      with_variable({node("a StatefulPartitionedCall v ^set @/cpu:1", get),
                     node("b PartitionedCall v ^set @/cpu:1", get), node("out AddV2 a b @/cpu:1", floats)});
  const tf::device_graphs parts = value_of(tf::partition(graph));
  CHECK(count_of(parts.at(local + "CPU:0"), "_Send") == 2);  // The handle, and the control edge.
  CHECK(partitioned_out(graph) == 10);
  CHECK(partitioned_out(graph, {.grappler = true}) == 10);
}

TEST_CASE("place keeps the users of a resource with it") {
  const std::string way = GENERATE("Identity", "IdentityN", "Switch", "Merge", "While", "call");
  CAPTURE(way);
  const GraphDef graph = placed(read_through(way, "/cpu:1", "/cpu:1"));
  CHECK(graph.node(1).device() == "/cpu:1");
  CHECK(graph.node().rbegin()->device() == "/cpu:0");
  CHECK(partitioned_out(graph) == 5);
}

TEST_CASE("place keeps the users of a TensorArray with it, past a Switch") {
  const GraphDef graph = placed(graph_of(
      {node("n Placeholder", an_int), node("p Placeholder", with("dtype", "type: DT_BOOL")),
       node("v TensorArrayV3 n", of_float), node("h Switch v p", handles), node("close TensorArrayCloseV3 h")}));
  CHECK(graph.node(4).device() == "/cpu:0");
}

TEST_CASE("only the ops that may change a variable write it") {
  const std::string get = a_handle + type_list("Tout", "DT_FLOAT") + calling("f", "get");
  CHECK(writers_in(with_variable(
            {node("read ReadVariableOp v", of_float), node("shape VariableShape v"), node("ready VarIsInitializedOp v"),
             node("descend ResourceApplyGradientDescent v five five", floats), node("count ResourceCountUpTo v", ints),
             node("unknown Mystery v"), node("unmarked StatefulPartitionedCall v", get),
             node("marked StatefulPartitionedCall v", get + with("_read_only_resource_inputs", "list { i: 0 }")),
             node("ref VariableV2", a_float), node("peek Neg ref", floats), node("assign Assign ref five", floats)})) ==
        "assign count descend set unknown unmarked");
}

TEST_CASE("handing a handle on does not write its variable") {
  const std::string way = GENERATE("Identity", "IdentityN", "Switch", "Merge");
  CAPTURE(way);
  GraphDef graph = read_through(way, "/cpu:0", "/cpu:0");
  *graph.add_node() = node("add AssignAddVariableOp h five ^out", of_float);
  CHECK(writers_in(graph) == "add set");
}

}  // namespace test
