#include <string>

#include <flowpass/adapters/tensorflow.hpp>
#include <flowpass/analysis/simulate.hpp>
#include <flowpass/analysis/times.hpp>

#include "callers.hpp"

namespace test {
namespace {

int differences(const test::training_run& left, const test::training_run& right) {
  return static_cast<int>(
      std::ranges::count_if(left.variables, [&](const auto& it) { return right.variables.at(it.first) != it.second; }));
}

// In a function that calls `tf::partition`, clang-tidy 19 sees no writes.
// NOLINTBEGIN(misc-const-correctness,performance-unnecessary-value-param)
// [compile]
absl::StatusOr<tf::device_graphs> compile(tensorflow::GraphDef graph, const tf::endpoints& ends) {
  if (absl::Status status = tf::optimize(graph, ends); !status.ok()) return status;
  if (absl::Status status = tf::decluster(graph, ends); !status.ok()) return status;
  return tf::partition(std::move(graph), ends);
}
// [compile]
// NOLINTEND(misc-const-correctness,performance-unnecessary-value-param)

template <class Graph>
constexpr int lendings = int {
  requires(Graph && it) { std::forward<Graph>(it).inputs(0); }  // namespace
}  // namespace test
+ int {
  requires(Graph && it) { std::forward<Graph>(it).device(0); }
}
+ int{requires(Graph && it){std::forward<Graph>(it).signature(0);
}  // namespace
};  // namespace test
static_assert(lendings<const tf::graph&> == 3);
static_assert(lendings<tf::graph> == 0 && lendings<const tf::graph> == 0);

}  // namespace

TEST_CASE("a rewritten graph trains in TensorFlow bit for bit as the untouched one does") {
  const std::string name = GENERATE("nested_loops", "lstm_loop", "mobilenet", "mobilenet_v2_cond");
  CAPTURE(name);
  const GraphDef untouched = value_of(test::load(name));
  const GraphDef init = value_of(test::load(name + ".init"));
  tf::endpoints ends{.feeds = {"x"}, .fetches = {"loss:0", "train"}};
  if (name != "nested_loops") ends.feeds.emplace_back("y");

  const tf::device_graphs parts = value_of(compile(untouched, ends));
  REQUIRE(parts.size() == 4);
  const GraphDef whole = joined(parts);
  REQUIRE(count_of(whole, "NoOp") != count_of(untouched, "NoOp"));

  const test::training_run expected = value_of(test::train(untouched, init));
  const test::training_run actual = value_of(test::train(whole, init));
  REQUIRE(expected.losses[0] != expected.losses[1]);
  REQUIRE(actual.losses == expected.losses);
  REQUIRE(differences(expected, actual) == 0);
  // TensorFlow ran these transfers, and had to add none.
  REQUIRE(actual.ops.at("_Send") == count_of(whole, "_Send"));
  // Grappler would have removed some of these.
  REQUIRE(expected.ops.at("NoOp") >= count_of(untouched, "NoOp"));
  REQUIRE(expected.ops.at("Identity") >= count_of(untouched, "Identity"));
}

TEST_CASE("training shows a lost control edge") {
  const GraphDef untouched = value_of(test::load("nested_loops"));
  const GraphDef init = value_of(test::load("nested_loops.init"));
  GraphDef broken = untouched;
  std::ranges::find(*broken.mutable_node(), "train", &NodeDef::name)->mutable_input()->DeleteSubrange(0, 1);
  REQUIRE(differences(value_of(test::train(untouched, init)), value_of(test::train(broken, init))) > 0);
}

TEST_CASE("a bad GraphDef is named, and left alone") {
  const auto complaint = [](const NodeDef& bad, const std::string& fetch = "b") {
    const GraphDef before = graph_of({node("a Placeholder", a_float), bad});
    GraphDef graph = before;
    const absl::Status status = tf::optimize(graph, {.fetches = {fetch}});
    REQUIRE(text_of(graph) == text_of(before));
    return std::string(status.message());
  };
  REQUIRE(complaint(node("b AddV2 a", floats)) == "node 'b' (AddV2) needs 2 data inputs, but has 1");
  REQUIRE(complaint(node("b Neg c", floats)) == "node 'b' (Neg) has the input 'c', which names no node");
  REQUIRE(complaint(node("b Neg a:1", floats)) == "node 'b' (Neg) reads 'a:1', but there is no such output");
  REQUIRE(complaint(node("b Neg ^a a", floats)) == "node 'b' (Neg) has the data input 'a' after a control input");
  REQUIRE(complaint(node("b Neg a")).starts_with("node 'b' (Neg) has no valid types"));
  REQUIRE(complaint(node("b NoOp @cpu0")) == "node 'b' (NoOp) has the malformed device 'cpu0'");
  REQUIRE(complaint(node("b _SwitchN a a", floats)).starts_with("node 'b' (_SwitchN) is not supported"));
  REQUIRE(complaint(node("a NoOp")) == "node 'a' (NoOp) has the name of another node");
  REQUIRE(complaint(node("b NoOp"), "c") == "the fetch 'c' names no node");
  REQUIRE(complaint(node("b NoOp ^b")) == "the graph has a cycle: 'b' -> 'b'");
}

TEST_CASE("only what is pure goes") {
  const GraphDef graph = graph_of({node("a Placeholder", a_float), node("unfed Placeholder", a_float),
                                   node("v VariableV2", a_float), node("out Neg a", floats),  //
                                   node("pure Neg a", floats), node("reads_ref Neg v", floats),
                                   node("check EnsureShape a", floats), node("unknown Mystery a")});
  REQUIRE(optimized(graph, {.fetches = {"out"}}) ==
          "a=Placeholder() unfed=Placeholder() v=VariableV2() out=Neg(a) reads_ref=Neg(v) check=EnsureShape(a) "
          "unknown=Mystery(a)");
}

TEST_CASE("with no fetches every node stays") {
  const GraphDef graph = graph_of({node("a Placeholder", a_float), node("b Neg a", floats), node("c NoOp ^a ^b")});
  REQUIRE(optimized(graph, {.feeds = {"a"}}) == "a=Placeholder() b=Neg(a) c=NoOp(^b)");
}

TEST_CASE("no order is implied through a fed node") {
  const GraphDef graph =
      graph_of({node("a Placeholder", a_float), node("b Neg a", floats), node("c Neg b ^a", floats)});
  REQUIRE(optimized(graph, {.fetches = {"c"}}) == "a=Placeholder() b=Neg(a) c=Neg(b)");
  REQUIRE(optimized(graph, {.feeds = {"b:0"}, .fetches = {"c"}}) == text_of(graph));
}

TEST_CASE("a fed node runs exactly if it did before") {
  const GraphDef idle = graph_of(
      {node("a Placeholder", a_float), node("b Neg a", floats), node("c Identity b", floats), node("d NoOp ^c")});
  REQUIRE(optimized(idle, {.feeds = {"b"}, .fetches = {"d"}}) == text_of(idle));
  const GraphDef runs = graph_of({node("a Placeholder", a_float), node("b Neg a", floats), node("c Neg b ^b", floats)});
  REQUIRE(optimized(runs, {.feeds = {"b"}, .fetches = {"c"}}) == text_of(runs));
}

TEST_CASE("a node that becomes a NoOp loses its op's attributes") {
  GraphDef graph = graph_of({node("a Placeholder", a_float), node("b Placeholder", a_float),
                             node("sum AddV2 a b", floats + "attr { key: '_output_shapes' value { list {} } }"),
                             node("x NoOp ^sum"), node("y NoOp ^sum"), node("z NoOp ^sum")});
  require_ok(tf::optimize(graph, {.fetches = {"x", "y", "z"}}));
  REQUIRE(graph.node(2).op() == "NoOp");
  REQUIRE(graph.node(2).attr_size() == 1);
  REQUIRE(attr(graph.node(2), "_x").i() == 1);
  REQUIRE(test::import_error(graph).empty());
}

TEST_CASE("a colocation group outlives the node that it names") {
  const auto beside = [](const std::string& name) {
    return floats + "attr { key: '_class' value { list { s: 'loc:@" + name + "' } } }";
  };
  GraphDef graph = graph_of({node("a Placeholder", a_float), node("b Neg a", floats),
                             node("gone Identity b", beside("b")), node("c Neg gone", beside("gone"))});
  require_ok(tf::optimize(graph, {.fetches = {"c"}}));
  REQUIRE(text_of(graph) == "a=Placeholder() b=Neg(a) c=Neg(b)");
  REQUIRE(absl::StrJoin(attr(graph.node(2), "_class").list().s(), ",") == "loc:@b");
}

TEST_CASE("decluster takes shapes and constant inputs from XLA's registry") {
  GraphDef graph = graph_of({node("a Placeholder", a_float), node("n Placeholder", an_int),
                             node("shape Shape a", floats + clustered), node("dims Neg n", ints + clustered),
                             node("b Reshape a dims", floats + clustered), node("c Neg b", floats + clustered)});
  require_ok(tf::decluster(graph, {.fetches = {"c", "shape"}}));
  std::string members;
  for (const NodeDef& it : graph.node()) members += it.attr().contains("_XlaCluster") ? it.name() : "";
  REQUIRE(members == "bc");
}

TEST_CASE("decluster clones what would be copied to the host") {
  const std::string on_host = ints + "attr { key: '_input_hostmem' value { list { i: 0 } } }" +
                              "attr { key: '_output_hostmem' value { list { i: 0 } } }";
  GraphDef graph = graph_of({node("n Placeholder", an_int), node("a Neg n", on_host + clustered),
                             node("in Neg a", ints + clustered), node("out Neg a", on_host)});
  require_ok(tf::decluster(graph, {.fetches = {"in", "out"}}));
  REQUIRE(text_of(graph) == "n=Placeholder() a=Neg(n) in=Neg(a) out=Neg(a/copy_4) a/copy_4=Neg(n)");
  REQUIRE_FALSE(graph.node(4).attr().contains("_XlaCluster"));
}

TEST_CASE("callables outlive the graph and the costs that made them") {
  const std::string matrix = of_float + with("shape", "shape { dim { size: 10 } dim { size: 10 } }");
  const GraphDef def = graph_of({node("a Placeholder", matrix), node("b MatMul a a @/cpu:1", floats + clustered)});
  const auto name_of = tf::graph::read(def)->name_of();
  const auto device_of = tf::graph::read(def)->device_of();
  const auto cluster_of = tf::graph::read(def)->cluster_of();
  const auto time_of = tf::costs::estimate(*tf::graph::read(def), rates)->time_of();
  const auto bytes_of = tf::costs::estimate(*tf::graph::read(def), rates)->bytes_of();
  REQUIRE(std::string(name_of(1)) == "b");
  REQUIRE(std::string(device_of(1)) == local + "CPU:1");
  REQUIRE(std::string(cluster_of(1).value_or("")) == "c");
  REQUIRE(time_of(1).count() == 3200);
  REQUIRE(bytes_of({.source = 0, .target = 1, .output = 0}) == 400);
}

TEST_CASE("a fetch that others read is an output") {
  const GraphDef graph = graph_of({node("a Placeholder", a_float), node("b Neg a", floats), node("c Neg b", floats)});
  REQUIRE(optimized(graph, {.fetches = {"b"}}) == "a=Placeholder() b=Neg(a)");
}

TEST_CASE("times and simulation take their costs from shapes") {
  const std::string matrix = R"(attr { key: 'dtype' value { type: DT_FLOAT } }
      attr { key: 'shape' value { shape { dim { size: 10 } dim { size: 10 } } } })";
  const GraphDef def =
      graph_of({node("a Placeholder", matrix), node("b MatMul a a", floats), node("c MatMul a a", floats)});
  const tf::graph graph = value_of(tf::graph::read(def, {.fetches = {"b", "c"}}));
  const tf::costs costs = value_of(tf::costs::estimate(graph, {.operations_per_second = 1e9, .bytes_per_second = 1e9}));
  const std::chrono::nanoseconds product(2000 + 1200);  // Operations, and bytes.
  REQUIRE(costs.time_of()(1) == product);
  REQUIRE(costs.bytes_of()({.source = 0, .target = 1, .output = 0}) == 400);

  // [times]
  const auto times = flowpass::estimate_times(graph, costs.time_of());
  const auto run = flowpass::simulate(graph, graph.device_of(), costs.time_of(),
                                      flowpass::simulate_options{.bytes = costs.bytes_of()});
  // [times]
  REQUIRE(times->makespan == costs.time_of()(0) + product);
  REQUIRE(run->makespan == times->makespan + product);
}

namespace {

tf::costs costs_with(const NodeDef& caller, const tf::cost_options& options = {}) {
  const GraphDef def = graph_with(caller);
  return value_of(tf::costs::estimate(value_of(tf::graph::read(def)), rates, options));
}

std::int64_t time_of(const NodeDef& caller, const tf::cost_options& options = {}) {
  const tf::costs costs = costs_with(caller, options);
  REQUIRE(costs.skipped().empty());
  return costs.time_of()(0).count();
}

}  // namespace

TEST_CASE("a call costs its body, at the shapes that it is given") {
  CHECK(time_of(node("b square a")) == product_time);
  CHECK(time_of(node("b PartitionedCall a", float_to_float + calling("f", "fourth"))) == 2 * product_time);
  CHECK(time_of(node("b weigh v")) / product_time == 1);
}

TEST_CASE("a branch costs its slowest side") {
  CHECK(time_of(branch("square", "fourth")) == 2 * product_time);
  CHECK(time_of(branch("fourth", "square")) == 2 * product_time);
  const std::string three =
      with("branches", "list { func { name: 'square' } func { name: 'fourth' } func { name: 'square' } }");
  CHECK(time_of(node("b Case n a", float_to_float + three)) == 2 * product_time);
}

TEST_CASE("a loop costs its trips, which are counted where they can be") {
  CHECK(time_of(node("b While one ten a", counted_loop)) / product_time == 5);
  CHECK(time_of(node("b While ten one a", counted_loop)) / product_time == 0);
  CHECK(time_of(node("b While one n a", counted_loop)) / product_time == 1);
  CHECK(time_of(node("b While one n a", counted_loop), {.unknown_trips = 7}) / product_time == 7);
}

TEST_CASE("a function that cannot be priced is named") {
  const std::string function = GENERATE("strange", "endless", "missing");
  const tf::skipped_functions skipped = costs_with(branch(function, "square")).skipped();
  CHECK(skipped.size() == 1);
  CHECK(skipped.contains(function));
}

}  // namespace test
