// All the tests are in one unit, because TensorFlow's headers take long to compile.
#include <initializer_list>
#include <string>
#include <vector>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/text_format.h>

#include <flowpass/adapters/tensorflow.hpp>
#include <flowpass/analysis/simulate.hpp>
#include <flowpass/analysis/times.hpp>

#include "session.hpp"

#undef CHECK  // TensorFlow's.
#include "support/catch.hpp"

namespace {

namespace tf = flowpass::tf;
using tf::GraphDef;
using tf::NodeDef;
using tf::detail::attr;

const std::string local = "/job:localhost/replica:0/task:0/device:";
const std::string floats = "attr { key: 'T' value { type: DT_FLOAT } } attr { key: '_x' value { i: 1 } }";
const std::string ints = "attr { key: 'T' value { type: DT_INT32 } }";
const std::string a_float = "attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape {} } }";
const std::string an_int = "attr { key: 'dtype' value { type: DT_INT32 } }";
const std::string clustered = "attr { key: '_XlaCluster' value { s: 'c' } }";

/// `words` is the name, the op, the inputs and perhaps @device. `attrs` is in text format.
NodeDef node(const std::string& words, const std::string& attrs = "") {
  NodeDef made;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(attrs, &made));
  const std::vector<std::string> list = absl::StrSplit(words, ' ');
  made.set_name(list[0]);
  made.set_op(list[1]);
  made.set_device("/cpu:0");
  for (const std::string& word : std::span(list).subspan(2)) {
    word.starts_with('@') ? made.set_device(word.substr(1)) : made.add_input(word);
  }
  return made;
}

GraphDef graph_of(std::initializer_list<NodeDef> nodes) {
  GraphDef made;
  made.mutable_versions()->set_producer(2129);
  for (const NodeDef& it : nodes) *made.add_node() = it;
  return made;
}

/// Each node as "name=Op(inputs)".
std::string text_of(const GraphDef& graph) {
  return absl::StrJoin(graph.node(), " ", [](std::string* out, const NodeDef& it) {
    absl::StrAppend(out, it.name(), "=", it.op(), "(", absl::StrJoin(it.input(), ","), ")");
  });
}

std::string ops_of(const GraphDef& graph) {
  return absl::StrJoin(graph.node(), " ", [](std::string* out, const NodeDef& it) { *out += it.op(); });
}

void require_ok(const absl::Status& status) { REQUIRE(status.ToString() == "OK"); }

template <class Value>
Value value_of(absl::StatusOr<Value> result) {
  require_ok(result.status());
  return *std::move(result);
}

std::string optimized(GraphDef graph, const tf::endpoints& ends) {
  require_ok(tf::optimize(graph, ends));
  return text_of(graph);
}

/// Each part must stand alone.
GraphDef joined(const tf::device_graphs& parts) {
  GraphDef whole;
  for (const auto& [device, part] : parts) {
    for (const NodeDef& it : part.node()) REQUIRE(it.device() == device);
    REQUIRE(test::import_error(part).empty());
    whole.MergeFrom(part);
  }
  return whole;
}

int count_of(const GraphDef& graph, const std::string& op) {
  return static_cast<int>(std::ranges::count(graph.node(), op, &NodeDef::op));
}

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

TEST_CASE("a transfer has its casts, incarnation and memory") {
  const GraphDef graph = graph_of({node("a Placeholder", a_float), node("n Placeholder @/device:CPU:0", an_int),
                                   node("b Neg a @/cpu:1", floats), node("m Neg n @/gpu:0", ints)});
  const auto narrow = [](const NodeDef& /*source*/, tensorflow::DataType type) {
    return type == tensorflow::DT_FLOAT ? tensorflow::DT_BFLOAT16 : type;
  };
  const tf::device_graphs parts =
      value_of(tf::partition(graph, {}, {.incarnation = [](std::string_view) { return 7; }, .wire_type = narrow}));
  REQUIRE(ops_of(parts.at(local + "CPU:0")) == "Placeholder Placeholder Cast _Send _Send");
  REQUIRE(ops_of(parts.at(local + "GPU:0")) == "Neg _HostRecv");
  const GraphDef& second = parts.at(local + "CPU:1");
  REQUIRE(ops_of(second) == "Neg _Recv Cast");
  REQUIRE(attr(second.node(1), "tensor_type").type() == tensorflow::DT_BFLOAT16);
  REQUIRE(attr(second.node(1), "send_device").s() == local + "CPU:0");
  REQUIRE(attr(second.node(1), "send_device_incarnation").i() == 7);
  REQUIRE(second.versions().producer() == 2129);
  REQUIRE(joined(parts).node_size() == 10);
}

TEST_CASE("the user's own sends get an incarnation if they lack one") {
  const std::string own =
      "attr { key: 'send_device_incarnation' value { i: 3 } } attr { key: 'tensor_name' value { s: 't' } }";
  const GraphDef graph =
      graph_of({node("a Placeholder", a_float), node("lacks _Send a", floats), node("has _Send a", floats + own)});
  const GraphDef part = value_of(tf::partition(graph, {}, {.incarnation = [](auto) { return 7; }})).at(local + "CPU:0");
  REQUIRE(attr(part.node(1), "send_device_incarnation").i() == 7);
  REQUIRE(attr(part.node(2), "send_device_incarnation").i() == 3);
}

TEST_CASE("partition refuses what cannot cross") {
  const auto complaint = [](std::initializer_list<NodeDef> nodes) {
    return std::string(tf::partition(graph_of(nodes)).status().message());
  };
  REQUIRE(complaint({node("a NoOp @/job:w")}) == "node 'a' (NoOp) is not placed on one device: '/job:w'");
  REQUIRE(complaint({node("a Mystery"), node("b Neg a @/cpu:1", floats)})
              .starts_with("node 'a' (Mystery) has a value of unknown type"));
  REQUIRE(
      complaint({node("v VariableV2", a_float), node("a Placeholder", a_float), node("b Assign v a @/cpu:1", floats)})
          .starts_with("node 'b' (Assign) takes a reference to 'v' on another device"));
}

TEST_CASE("a reference variable is read beside itself, once its reader is ready") {
  const GraphDef graph =
      graph_of({node("v VariableV2", a_float), node("a NoOp @/cpu:1"), node("b Neg v ^a @/cpu:1", floats)});
  const GraphDef whole = joined(value_of(tf::partition(graph)));
  REQUIRE(count_of(whole, "ControlTrigger") == 1);
  REQUIRE(count_of(whole, "_Send") == 2);
}

TEST_CASE("each part has the functions that it reaches") {
  // NOLINTNEXTLINE(misc-const-correctness): its library is written below.
  GraphDef graph = graph_of({node("a by_op"), node("b NoOp @/cpu:1", R"(
      attr { key: '_one' value { func { name: 'by_attr' attr { key: 'f' value { func { name: 'nested' } } } } } }
      attr { key: '_many' value { list { func { name: 'by_list' } } } })")});
  const std::string library = R"(
      function { signature { name: 'by_op' } node_def { op: 'inner' } }
      function { signature { name: 'inner' } node_def { op: 'by_op' } }
      function { signature { name: 'gradient' } }
      function { signature { name: 'by_attr' } }
      function { signature { name: 'nested' } }
      function { signature { name: 'by_list' } attr { key: 'api_implements' value { s: 'lstm' } } }
      function { signature { name: 'twin' } attr { key: 'api_implements' value { s: 'lstm' } } }
      function { signature { name: 'unused' } }
      gradient { function_name: 'inner' gradient_func: 'gradient' })";
  const bool parsed = google::protobuf::TextFormat::ParseFromString(library, graph.mutable_library());
  REQUIRE(parsed);
  const tf::device_graphs parts = value_of(tf::partition(graph));
  const auto functions = [&](const std::string& device) {
    return absl::StrJoin(parts.at(local + device).library().function(), " ",
                         [](std::string* out, const auto& it) { *out += it.signature().name(); });
  };
  REQUIRE(functions("CPU:0") == "by_op inner gradient");
  REQUIRE(functions("CPU:1") == "by_attr nested by_list twin");
  REQUIRE(parts.at(local + "CPU:0").library().gradient_size() == 1);
  REQUIRE(parts.at(local + "CPU:1").library().gradient_size() == 0);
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
