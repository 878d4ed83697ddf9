#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <onnx/checker.h>
#include <onnx/defs/parser.h>

#include <flowpass/adapters/onnx.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/passes/optimize.hpp>

#include "support/catch.hpp"

namespace {

namespace adapter = flowpass::onnx_adapter;

onnx::ModelProto parse(const std::string& graph, int opset = 17) {
  const std::string text =
      "<ir_version: 8, opset_import: [\"\": " + std::to_string(opset) + ", \"mine\": 1]> g " + graph;
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  INFO(status.ErrorMessage());
  REQUIRE(status.IsOK());
  return model;
}

/// A model of these nodes, from `x`, `c` and `n` to `y`.
onnx::ModelProto with_nodes(const std::string& nodes, int opset = 17) {
  return parse("(float[2,2] x, bool c, int64 n) => (float[2,2] y) {" + nodes + "}", opset);
}

std::string branches(const std::string& nodes, const std::string& output) {
  const std::string body = " () => (float[2,2] " + output + ") {" + nodes + "}";
  return "If <then_branch = yes" + body + ", else_branch = no" + body + "> (c)";
}

onnx::ModelProto optimized(onnx::ModelProto model) {
  const auto edits = flowpass::optimize(model);
  REQUIRE(edits);
  REQUIRE(adapter::write_back(*edits, model));
  return model;
}

void check_becomes(const std::string& before, const std::string& after) {
  CHECK(optimized(with_nodes(before)).DebugString() == with_nodes(after).DebugString());
}

bool passes_checker(const onnx::ModelProto& model) {
  try {
    onnx::checker::check_model(model);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

/// False if its sizes are not known.
bool check_memory_plan(onnx::ModelProto model) {
  const adapter::outline nodes(model);
  const adapter::value_sizes sizes = adapter::sizes_of(model, nodes, adapter::price(model, nodes));
  if (!sizes.problem.empty()) return false;
  CHECK(adapter::allocate_values(nodes, sizes, {.effort = 0.1}));
  adapter::write_order(adapter::order_nodes(nodes, sizes, {.effort = 0.1}).value(), model);
  CHECK(passes_checker(model));
  return true;
}

}  // namespace

TEST_CASE("identities and unused nodes go, and outputs keep their names") {
  check_becomes("a = Identity(x) u = Relu(a) b = Clip(a, , a) y = Identity(b)", "b = Clip(x, , x) y = Identity(b)");
}

TEST_CASE("captured values are read, and renamed at any depth") {
  const auto nested = [](const std::string& value) {
    return "y = " + branches("i = " + branches("j = Neg(" + value + ")", "j"), "i");
  };
  check_becomes("a = Relu(x) b = Identity(a) " + nested("b"), "a = Relu(x) " + nested("a"));
  check_becomes("a = Relu(x) b = Identity(a) y = " + branches("", "b"), "a = Relu(x) y = " + branches("", "a"));
}

TEST_CASE("no renaming meets a name that a body shadows") {
  const std::string loop = "y = Loop <body = b (int64 i, bool k, float[2,2] a) => (bool k, float[2,2] r) {r = Add(a, ";
  const std::string both = "a = Relu(x) b = Identity(a) " + loop + "b)}> (n, c, x)";
  check_becomes(both, both);
  check_becomes("a = Identity(x) " + loop + "a)}> (n, c, a)", loop + "a)}> (n, c, x)");
}

TEST_CASE("an owner's cost is the whole of what it runs, and its bodies are nodes") {
  const onnx::ModelProto model = with_nodes(
      "k = Constant <value = int64 {5}> () "
      "y = Loop <body = b (int64 i, bool go, float[2,2] a) => (bool go, float[2,2] r) {r = Add(a, x)}> (k, , x)");
  const adapter::outline nodes(model);
  const flowpass::node_id add = nodes.graphs.at(1).values.at("r").node;
  CHECK(flowpass::validate(model).value().node(add).owner == nodes.values.at("y").node);
  const auto makespan = [](const onnx::ModelProto& timed) {
    const adapter::pricing prices = adapter::price(timed, adapter::outline(timed));
    return flowpass::estimate_times(timed, [&](flowpass::node_id node) { return prices.costs[node]; }).value().makespan;
  };
  // The Constant and the Identity each take the least time, which is 1.
  CHECK(makespan(model) - 1 == 5 * (makespan(with_nodes("a = Identity(x) y = Add(a, x)")) - 1));
}

TEST_CASE("what is random or unknown stays, inside bodies and functions too") {
  for (const std::string& node :
       {std::string("RandomUniformLike(x)"), std::string("Dropout(x, , c)"), std::string("mine.Log(x)"),
        std::string("Future(x)"), branches("r = Bernoulli(x)", "r")}) {
    check_becomes("u = " + node + " y = Neg(x)", "u = " + node + " y = Neg(x)");
  }
  check_becomes("u = Dropout(x) y = Neg(x)", "y = Neg(x)");

  const auto nodes_left = [](const std::string& inner) {
    onnx::ModelProto model = with_nodes("u = mine.Outer(x) y = Neg(x)");
    for (const auto& [name, body] : {std::pair<std::string, std::string>("Outer", "mine.Inner"), {"Inner", inner}}) {
      onnx::FunctionProto& function = *model.add_functions();
      function.set_domain("mine");
      function.set_name(name);
      *function.mutable_opset_import() = model.opset_import();
      *function.mutable_node() = with_nodes("y = " + body + "(x)").graph().node();
    }
    return optimized(model).graph().node_size();
  };
  CHECK(nodes_left("Relu") == 1);
  CHECK(nodes_left("Bernoulli") == 2);
  CHECK(nodes_left("mine.Outer") == 2);
}

TEST_CASE("what is said about a value goes with it") {
  const auto model_with = [](const std::string& nodes, const std::vector<std::string>& weights,
                             const std::vector<std::string>& values) {
    onnx::ModelProto model = with_nodes(nodes);
    onnx::GraphProto& graph = *model.mutable_graph();
    for (const std::string& name : weights) {
      graph.add_initializer()->set_name(name);
      if (name != "c") graph.add_sparse_initializer()->mutable_values()->set_name("sparse_" + name);
    }
    for (const std::string& name : values) {
      graph.add_value_info()->set_name(name);
      onnx::TensorAnnotation& annotation = *graph.add_quantization_annotation();
      annotation.set_tensor_name(name);
      annotation.add_quant_parameter_tensor_names()->set_value("scale");
    }
    return model;
  };
  const std::string used = "a = Identity(x) y = Add(a, sparse_scale)";
  CHECK(optimized(model_with("u = Neg(w) " + used, {"w", "c", "scale"}, {"u", "a"})).DebugString() ==
        model_with(used, {"c", "scale"}, {"a"}).DebugString());
}

TEST_CASE("a value that is defined twice or never is an error") {
  CHECK(flowpass::optimize(with_nodes("y = Neg(z)")).error().what == flowpass::fault::unknown_node);
  CHECK(flowpass::optimize(with_nodes("y = Neg(x) y = Neg(x)")).error().what == flowpass::fault::duplicate_node);
}

TEST_CASE("operations are counted from inferred shapes") {
  const auto count = [](const std::string& inputs, const std::string& node) {
    const onnx::ModelProto model = parse("(" + inputs + ") => (float y) {r = " + node + " y = ReduceSum(r)}");
    return adapter::operations_of(model.graph().node(0), adapter::infer_types(model, adapter::outline(model)));
  };
  CHECK(count("float[1,4,8,8] a, float[6,2,3,3] b", "Conv <group = 2> (a, b)") == 2 * (6 * 6 * 6) * (2 * 3 * 3));
  CHECK(count("float[5,3] a, float[5,7] b", "Gemm <transA = 1> (a, b)") == 2 * 3 * 5 * 7);
  CHECK(count("float[N,2,3,5] a, float[5,7] b", "MatMul(a, b)") == 2 * 2 * 3 * 5 * 7);
}

TEST_CASE("a part leaves open a size that ONNX and the runtimes disagree on") {
  const onnx::ModelProto model = parse(
      "(float[1,1,2,3] x) => (float y) {"
      "p = MaxPool <ceil_mode = 1, kernel_shape = [1,1], strides = [2,2]> (x) y = ReduceSum(p)}");
  const auto shape = adapter::split(model, 2).parts.at(1).model.graph().input(0).type().tensor_type().shape();
  CHECK(!shape.dim(2).has_dim_value());
  CHECK(shape.dim(3).dim_value() == 2);
}

TEST_CASE("no declared size is believed once an input is dynamic") {
  const auto first_size = [](const std::string& rows) {
    const onnx::ModelProto model = parse("(float[" + rows + "] x) => (float[4] y) {y = mine.Op(x)}");
    return adapter::infer_types(model, adapter::outline(model)).at("y").tensor_type().shape().dim(0);
  };
  CHECK(first_size("4").dim_value() == 4);
  CHECK(!first_size("N").has_dim_value());
}

TEST_CASE("a node that would crash ONNX's inference gets no type") {
  for (const std::string node :
       {"Conv <strides = [0]> (x, x)", "ConvTranspose(x, s)", "GatherND <batch_dims = -99> (x, x)", "STFT(s, s)",
        "LayerNormalization <axis = -99> (x, x)", "Conv(x)"}) {
    const std::string outputs = node.starts_with("Layer") ? "r, mean = " : "r = ";
    const onnx::ModelProto model = parse("(float[1,1,3] x, float s) => (float y) {" + outputs + node + " y = Neg(s)}");
    CHECK(!adapter::infer_types(model, adapter::outline(model)).contains("r"));
  }
}

TEST_CASE("no cut goes through a value whose type is unknown") {
  const onnx::ModelProto model = with_nodes("a = Neg(x) b = mine.Op(a) y = Neg(b)");
  CHECK(adapter::split(model, 2).problem == "the cost of Op \"b\" is not known to this build");
  const adapter::outline nodes(model);
  const adapter::pricing rough{.costs = adapter::costs_of(model, nodes, adapter::infer_types(model, nodes))};
  CHECK(adapter::split(model, rough, {.count = 2}).parts.at(0).model.graph().output(0).name() == "a");
  CHECK(adapter::split(model, rough, {.count = 3}).problem.find("\"b\"") != std::string::npos);
  // By the rules of opset 17, this mean would be over all axes.
  const std::string newer = "k = Constant <value = int64[1] {0}> () a = ReduceMean(x, k) y = Add(a, x)";
  const onnx::ModelProto later = with_nodes(newer, 18);
  const auto mean = adapter::infer_types(later, adapter::outline(later)).at("a").tensor_type().shape();
  CHECK(mean.dim(0).dim_value() == 1);
  CHECK(mean.dim(1).dim_value() == 2);
}

TEST_CASE("ONNX's own test models stay valid when optimized, ordered or split") {
  const char* const folder = std::getenv("ONNX_TEST_DATA");
  REQUIRE(folder != nullptr);
  int valid = 0;
  int cut = 0;
  int planned = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".onnx") continue;
    CAPTURE(entry.path().string());
    onnx::ModelProto model;
    std::ifstream file(entry.path(), std::ios::binary);
    REQUIRE(model.ParseFromIstream(&file));
    onnx::ModelProto lean = model;
    CHECK(adapter::optimize_in_place(lean).empty());
    const adapter::pipeline halves = adapter::split(model, 2);
    if (!passes_checker(model)) continue;
    ++valid;
    cut += halves.parts.empty() ? 0 : 1;
    CHECK(passes_checker(lean));
    planned += check_memory_plan(model) ? 1 : 0;
    for (const adapter::part& it : halves.parts) CHECK(passes_checker(it.model));
  }
  CHECK(valid > 1000);
  CHECK(cut > 50);
  CHECK(planned > valid * 8 / 10);
}

TEST_CASE("the outline of a graph takes the user's word on purity") {
  const onnx::ModelProto model = with_nodes("unread = mine.Log(x) y = Relu(x)");
  for (const bool is_pure : {false, true}) {
    const adapter::outline nodes(model.graph(), [&](const onnx::NodeProto& /*node*/) { return is_pure; });
    CHECK(flowpass::optimize(nodes).value().edits().empty() != is_pure);
  }
}
