// ggml runs our order at our offsets, with the same bits as its own.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <vector>

#include <flowpass/adapters/ggml.hpp>
#include <flowpass/analysis/reachability.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/io/messages.hpp>

#include "models.hpp"
#include "support/catch.hpp"

namespace {

using test::ggml::model;
using test::ggml::step;

// [ggml]
// In place of ggml_gallocr_alloc_graph. Set the inputs before each run, and keep the buffer while the graph runs.
ggml_backend_buffer_ptr allocate(ggml_cgraph* graph, ggml_backend_buffer_type_t type) {
  const auto plan = flowpass::ggml::plan_memory(graph, type);
  if (!plan) throw std::runtime_error(flowpass::message(plan.error(), flowpass::ggml::name_of));
  ggml_backend_buffer_ptr arena(ggml_backend_buft_alloc_buffer(type, plan->arena.size));
  if (flowpass::ggml::write_back(*plan, graph, arena.get()) != GGML_STATUS_SUCCESS) throw std::bad_alloc();
  return arena;
}
// [ggml]

bool are_finite(const std::vector<std::byte>& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return std::ranges::all_of(values, [](float it) { return std::isfinite(it); });
}

std::vector<ggml_op> operators_of(const step& it) {
  std::vector<ggml_op> found;
  for (const ggml_tensor* const node : flowpass::ggml::nodes_of(it.graph)) found.insert(found.end(), node->op);
  return found;
}

ggml_backend_buffer_ptr allocate_quickly(const step& it) {
  const auto plan = flowpass::ggml::plan_memory(it.graph, ggml_backend_cpu_buffer_type(), 0.05).value();
  ggml_backend_buffer_ptr arena(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), plan.arena.size));
  REQUIRE(flowpass::ggml::write_back(plan, it.graph, arena.get()) == GGML_STATUS_SUCCESS);
  return arena;
}

/// Runs each step as planned, and with every tensor in memory of its own. Gives how many ran in another order.
int compare(const std::function<model()>& make, ggml_backend_buffer_ptr (*plan)(const step&)) {
  const model plain = make();
  const model theirs = make();
  const model ours = make();
  int reordered = 0;
  for (std::size_t at = 0; at < ours.steps.size(); ++at) {
    CAPTURE(ours.name, at);
    const ggml_backend_buffer_ptr apart(
        ggml_backend_alloc_ctx_tensors_from_buft(plain.steps[at].context.get(), ggml_backend_cpu_buffer_type()));
    const ggml_gallocr_ptr own = test::ggml::allocate_as_ggml_does(theirs.steps[at]);
    const ggml_tensor* const last = ggml_graph_node(ours.steps[at].graph, -1);
    const ggml_backend_buffer_ptr arena = plan(ours.steps[at]);
    ggml_backend_buffer_clear(arena.get(), 0xff);
    const std::vector<std::byte> wanted = test::ggml::run(plain.steps[at]);
    REQUIRE((test::ggml::run(ours.steps[at]) == wanted));
    REQUIRE(ggml_graph_node(ours.steps[at].graph, -1) == last);
    REQUIRE((ours.name == "random" || are_finite(wanted)));
    REQUIRE((ours.name == "kernels" ||
             ggml_backend_buffer_get_size(arena.get()) <= ggml_gallocr_get_buffer_size(own.get(), 0)));
    reordered += static_cast<int>(operators_of(ours.steps[at]) != operators_of(plain.steps[at]));
  }
  return reordered;
}

}  // namespace

TEST_CASE("a decoder with a cache gives the same logits, in no more memory") {
  compare(test::ggml::decoder, [](const step& it) { return allocate(it.graph, ggml_backend_cpu_buffer_type()); });
}

TEST_CASE("so do branches and a training step, in another order") {
  CHECK(compare(test::ggml::branchy, allocate_quickly) == 1);
  CHECK(compare(test::ggml::training, allocate_quickly) == 2);
}

TEST_CASE("so do random programs with views and writes in place") {
  int reordered = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    reordered += compare([=] { return test::ggml::random_program(seed); }, allocate_quickly);
  }
  CHECK(reordered > 50);
}

TEST_CASE("no kernel writes over an operand that it still reads") {
  compare(test::ggml::each_kernel_in_place, allocate_quickly);
}

TEST_CASE("nor does a norm that is fused with its product") {
  const std::size_t at = GENERATE(0U, 1U);
  const model apart = test::ggml::norms_of_own_factor(false);
  const model ours = test::ggml::norms_of_own_factor(true);
  const ggml_gallocr_ptr own = test::ggml::allocate_as_ggml_does(apart.steps[at]);
  const ggml_backend_buffer_ptr arena = allocate_quickly(ours.steps[at]);
  CHECK((test::ggml::run(ours.steps[at]) == test::ggml::run(apart.steps[at])));
  const bool is_still_fused = (ggml_graph_node(ours.steps[at].graph, -2)->flags & GGML_TENSOR_FLAG_OUTPUT) == 0;
  CHECK(is_still_fused == (at == 0));
}

TEST_CASE("a weight that has a buffer and no data yet stays outside the arena, which is marked for computing") {
  const ggml_context_ptr context(ggml_init({.mem_size = 1U << 20U, .mem_buffer = nullptr, .no_alloc = true}));
  const ggml_backend_buffer_ptr weights(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), 4096));
  ggml_tensor* const weight = ggml_new_tensor_1d(context.get(), GGML_TYPE_F32, 1024);
  weight->buffer = weights.get();
  ggml_tensor* const part = ggml_view_1d(context.get(), weight, 16, 0);
  ggml_cgraph* const graph = ggml_new_graph(context.get());
  ggml_build_forward_expand(graph, ggml_neg(context.get(), part));

  const auto plan = flowpass::ggml::plan_memory(graph, ggml_backend_cpu_buffer_type(), 0).value();
  REQUIRE(plan.arena.size == 64);
  const ggml_backend_buffer_ptr arena(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), 64));
  REQUIRE(flowpass::ggml::write_back(plan, graph, arena.get()) == GGML_STATUS_SUCCESS);
  CHECK((weight->buffer == weights.get() && weight->data == nullptr));
  CHECK(ggml_backend_buffer_get_usage(arena.get()) == GGML_BACKEND_BUFFER_USAGE_COMPUTE);

  weight->data = ggml_backend_buffer_get_base(weights.get());
  REQUIRE(flowpass::ggml::write_back(plan, graph, arena.get()) == GGML_STATUS_SUCCESS);
  CHECK(part->data == weight->data);
}

TEST_CASE("a read follows a custom operator that was given the same tensor") {
  const ggml_context_ptr context(ggml_init({.mem_size = 1U << 20U, .mem_buffer = nullptr, .no_alloc = true}));
  ggml_tensor* const state = ggml_new_tensor_1d(context.get(), GGML_TYPE_F32, 4);
  ggml_tensor* const custom = ggml_map_custom1(context.get(), state, nullptr, 1, nullptr);
  ggml_tensor* const read = ggml_neg(context.get(), state);
  ggml_cgraph* const graph = ggml_new_graph(context.get());
  for (ggml_tensor* const node : {custom, read}) ggml_build_forward_expand(graph, node);
  CHECK(flowpass::precedes(graph, custom, read).value());
}

TEST_CASE("a read of the cache follows its write, though no edge says so") {
  const model decoder = test::ggml::decoder();
  const auto nodes = flowpass::ggml::nodes_of(decoder.steps[1].graph);
  ggml_tensor* const write = *std::ranges::find(nodes, GGML_OP_SET_ROWS, &ggml_tensor::op);
  ggml_tensor* const read = *std::ranges::find_if(nodes, [&](const ggml_tensor* it) {
    return it->op == GGML_OP_MUL_MAT && it->src[0]->view_src == write->view_src;
  });
  CHECK(flowpass::precedes(decoder.steps[1].graph, write, read).value());
}

TEST_CASE("a product costs its operations, and a view nothing") {
  const ggml_context_ptr context(ggml_init({.mem_size = 1U << 20U, .mem_buffer = nullptr, .no_alloc = true}));
  ggml_tensor* const left = ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, 10, 20);
  ggml_tensor* const product =
      ggml_mul_mat(context.get(), left, ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, 10, 30));
  ggml_cgraph* const graph = ggml_new_graph(context.get());
  ggml_build_forward_expand(graph, ggml_transpose(context.get(), product));
  const auto cost = flowpass::ggml::costs_on({.operations_per_second = 1e9, .bytes_per_second = 4e9});
  CHECK(flowpass::estimate_times(graph, cost).value().makespan == 2 * 10 * 20 * 30 + (200 + 300 + 600));
}

TEST_CASE("a graph that has its memory, and a buffer that is too small, are refused") {
  const model network = test::ggml::random_program(0);
  ggml_cgraph* const graph = network.steps[0].graph;
  const std::vector<ggml_op> listed = operators_of(network.steps[0]);
  const auto plan = flowpass::ggml::plan_memory(graph, ggml_backend_cpu_buffer_type(), 0).value();
  const ggml_backend_buffer_ptr small(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), 64));
  CHECK(flowpass::ggml::write_back(plan, graph, small.get()) == GGML_STATUS_ALLOC_FAILED);
  CHECK(operators_of(network.steps[0]) == listed);

  const ggml_gallocr_ptr own = test::ggml::allocate_as_ggml_does(network.steps[0]);
  CHECK_THROWS_WITH(allocate(graph, ggml_backend_cpu_buffer_type()), Catch::Contains("has its memory already"));
}
