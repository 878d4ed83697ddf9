// Calls, branches and loops as owners of bodies.
#include <cstdint>
#include <optional>
#include <string>

#include <flowpass/adapters/tensorflow/costs.hpp>
#include <flowpass/adapters/tensorflow/nested_graph.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/order.hpp>

#include "callers.hpp"

namespace test {
namespace {

constexpr std::uint64_t matrix_bytes = 400;

tf::nested_graph nested_of(const GraphDef& def, const std::string& fetch = "b",
                           const tf::nesting_options& options = {}) {
  return value_of(tf::nested_graph::expand(value_of(tf::graph::read(def, {.fetches = {fetch}})), rates, options));
}

template <class Result>
void require_done(const tf::nested_graph& nested, const Result& result) {
  if (!result) FAIL(flowpass::message(result.error(), nested.name_of()));
}

std::int64_t makespan_of(const tf::nested_graph& nested, std::optional<int> arm = {}) {
  const flowpass::times_options options{.trips = nested.trips_of(), .taken = [&](tf::node_index) { return arm; }};
  const auto times = flowpass::estimate_times(nested, nested.time_of(), options);
  require_done(nested, times);
  return times->makespan.count();
}

/// How many products run one after another.
std::int64_t products_in(const GraphDef& def, const tf::nesting_options& options = {}) {
  return makespan_of(nested_of(def, "b", options)) / product_time;
}

/// How many matrices the arena holds.
std::uint64_t matrices_in(const tf::nested_graph& nested) {
  // [nested]
  const flowpass::times_options loops{.trips = nested.trips_of()};
  const auto times = flowpass::estimate_times(nested, nested.time_of(), loops);
  const flowpass::memory_options unread{.result_bytes = nested.result_bytes_of()};
  const auto order = flowpass::order(nested, nested.bytes_of(), unread);
  const auto arena = flowpass::allocate(nested, order, nested.bytes_of(), unread);
  // [nested]
  require_done(nested, times);
  require_done(nested, arena);
  return arena->size / matrix_bytes;
}

std::optional<tf::node_index> find_nested(const tf::nested_graph& nested, const std::string& name) {
  for (tf::node_index at = 0; at < nested.size(); ++at) {
    if (nested.name_of()(at) == name) return at;
  }
  return {};
}

const std::string one_to_one = takes("x") + gives("y");

/// Two products side by side, and their sum: three matrices at once.
void define_wide(GraphDef& def) {
  define(def, "wide", one_to_one,
         {node("l MatMul x x", floats), node("r MatMul x x", floats), node("s AddV2 l:product:0 r:product:0", floats)},
         {"s:z:0"});
}

/// Each level calls the one below twice, and the lowest is a product. Shapes are noted, as tracing does.
GraphDef doubling(int levels) {
  const std::string noted = with("_output_shapes", "list { shape { dim { size: 10 } dim { size: 10 } } }");
  GraphDef def = graph_with(node(absl::StrCat("b level", levels, " a")));
  define(def, "level0", one_to_one, {node("m MatMul x x", floats)}, {"m:product:0"});
  for (int level = 1; level <= levels; ++level) {
    const std::string below = absl::StrCat(" level", level - 1);
    define(def, absl::StrCat("level", level), one_to_one,
           {node("l" + below + " x", noted), node("r" + below + " l:y:0", noted)}, {"r:y:0"});
  }
  return def;
}

}  // namespace

TEST_CASE("a call owns its function, whose nodes may run side by side") {
  GraphDef def = graph_with(node("b PartitionedCall a", float_to_float + calling("f", "wide")));
  define_wide(def);
  const tf::nested_graph nested = nested_of(def);
  CHECK(nested.skipped().empty());
  CHECK(nested.node(find_nested(nested, "b/wide/l").value_or(0)).op() == "MatMul");
  CHECK(products_in(def) == 1);
  CHECK(products_in(def, {.max_inner_nodes = 0}) == 2);
  CHECK(matrices_in(nested) == 4);
}

TEST_CASE("each call of a shared function has a copy of it, at its own shapes") {
  GraphDef def = graph_with(node("b fourth a"));
  const std::string small = of_float + with("shape", "shape { dim { size: 2 } dim { size: 2 } }");
  def.MergeFrom(graph_of({node("tiny Placeholder", small), node("c square tiny")}));
  const tf::nested_graph nested = nested_of(def);
  const auto bytes = [&](const std::string& name) {
    return nested.bytes_of()({.source = find_nested(nested, name).value(), .target = 0, .output = 0});
  };
  CHECK(bytes("b/fourth/b/square/m") == 400);
  CHECK(bytes("b/fourth/c/square/m") == 400);
  CHECK(bytes("c/square/m") == 16);
  CHECK(products_in(def) == 2);
}

TEST_CASE("a branch takes the time of one arm, and its arms share their bytes") {
  const GraphDef uneven = graph_with(branch("square", "fourth"));
  CHECK(makespan_of(nested_of(uneven)) / product_time == 2);
  CHECK(makespan_of(nested_of(uneven), 0) / product_time == 1);
  GraphDef def = graph_with(branch("wide", "wide"));
  define_wide(def);
  CHECK(matrices_in(nested_of(def)) == 4);
}

TEST_CASE("a branch with no nodes can be taken") {
  const std::string arms = with("branches", "list { func { name: 'busy' } func { name: 'idle' } }");
  GraphDef def = graph_with(node("b Case n", type_list("Tin", "") + type_list("Tout", "") + arms));
  define(def, "busy", "", {node("c Const", scalar(1)), node("n Neg c:output:0", floats)}, {});
  define(def, "idle", "", {}, {});
  CHECK(makespan_of(nested_of(def), 1) < makespan_of(nested_of(def), 0));
}

TEST_CASE("a loop's trips count, and use the same bytes") {
  const GraphDef five = graph_with(node("b While one ten a", counted_loop));
  CHECK(products_in(five) == 5);
  CHECK(products_in(graph_with(node("b While ten one a", counted_loop))) == 0);
  CHECK(products_in(graph_with(node("b While one n a", counted_loop)), {.unknown_trips = 7}) == 7);
  CHECK(matrices_in(nested_of(five)) == 3);  // The input, the carrier and the product.
}

TEST_CASE("a loop asks its condition once more than it makes trips") {
  const std::string loop = type_list("T", "DT_FLOAT") + calling("cond", "square") + calling("body", "fourth");
  CHECK(products_in(graph_with(node("b While a", loop)), {.unknown_trips = 3}) == 4 + (3 * 2));
}

TEST_CASE("what no trip changes is captured, unless its output is wanted") {
  const auto carries_the_limit = [](const std::string& reader, const std::string& fetch) {
    GraphDef def = graph_with(node("b While one ten a", counted_loop));
    *def.add_node() = node(reader, ints);
    const tf::nested_graph nested = nested_of(def, fetch);
    REQUIRE(matrices_in(nested) == 3);
    return find_nested(nested, "b/carried_1").has_value();
  };
  CHECK_FALSE(carries_the_limit("out Neg b:0", "out"));
  CHECK(carries_the_limit("out Neg b:1", "out"));
  CHECK(carries_the_limit("out Neg b:0", "b"));
}

TEST_CASE("a call that nothing needs goes, unless something inside it has effects") {
  const auto stays = [](const NodeDef& call) {
    const GraphDef def = graph_with(call);
    const tf::nested_graph nested = nested_of(def, "a");
    const auto plan = flowpass::optimize(nested);
    require_done(nested, plan);
    return std::ranges::count(plan->removed_nodes(), 0U) == 0;
  };
  CHECK_FALSE(stays(node("b fourth a")));
  CHECK_FALSE(stays(node("b While one ten a", counted_loop)));
  CHECK(stays(node("b weigh v")));
}

TEST_CASE("a function that cannot be a body leaves its call plain, at its whole price") {
  const auto [extra, why] = GENERATE(table<NodeDef, std::string>(
      {{node("t ControlTrigger"), "node 't' (ControlTrigger) cannot be inside a body"},
       {node("t NoOp @/cpu:1"), "node 't' (NoOp) may be on another device than its caller"}}));
  GraphDef def = graph_with(node("b wide a"));
  define_wide(def);
  *def.mutable_library()->mutable_function()->rbegin()->add_node_def() = extra;
  const tf::nested_graph nested = nested_of(def);
  CHECK(std::cmp_equal(nested.size(), def.node_size()));
  CHECK(std::string(nested.skipped().at("wide").message()) == why);
  CHECK(nested.time_of()(0) == value_of(tf::costs::estimate(value_of(tf::graph::read(def)), rates)).time_of()(0));
  CHECK(matrices_in(nested) == 2);
}

TEST_CASE("a recursive function is opened once") {
  const GraphDef def = graph_with(branch("endless", "square"));
  const tf::nested_graph nested = nested_of(def);
  CHECK(nested.skipped().contains("endless"));
  CHECK(find_nested(nested, "b/endless/b"));
  CHECK_FALSE(find_nested(nested, "b/endless/b/endless/b"));
  CHECK(products_in(def) == 1);
}

TEST_CASE("a function that always calls itself is named") {
  GraphDef def = graph_with(node("b again a"));
  define(def, "again", one_to_one, {node("r again x")}, {"r:y:0"});
  CHECK(std::string(nested_of(def).skipped().at("again").message()) == "it is recursive");
}

TEST_CASE("calls that multiply are opened up to a limit, and cost the same") {
  const GraphDef def = doubling(6);
  const tf::nested_graph bounded = nested_of(def, "b", {.max_inner_nodes = 100});
  CHECK(std::cmp_less_equal(bounded.size(), def.node_size() + 100));
  CHECK_FALSE(bounded.skipped().empty());
  CHECK(makespan_of(bounded) / product_time == 64);
  CHECK(makespan_of(bounded) == makespan_of(nested_of(def)));
}

TEST_CASE("a trillion calls are priced") {
  CHECK(products_in(doubling(40), {.max_inner_nodes = 100}) == std::int64_t{1} << 40U);
}

TEST_CASE("a loop with bodies may stand in a branch of switches") {
  GraphDef def = graph_with(node("b While one ten s:1 ^gate", counted_loop));
  def.MergeFrom(graph_of({node("s Switch a p", floats), node("gate Identity s:1", floats)}));
  CHECK(products_in(def) == 5);
}

}  // namespace test
