// Every pass, run by the compiler. Each check is also run as a program, where other code paths are taken.

#include <array>
#include <chrono>
#include <optional>
#include <string_view>

#include <flowpass/flowpass.hpp>

#include "support/catch.hpp"

#define CHECK_AT_BOTH_TIMES(...) \
  static_assert(__VA_ARGS__);    \
  CHECK((__VA_ARGS__))

namespace {

using flowpass::graph_size;
using flowpass::role;

/// Nodes 0 to 2 all control nodes 3 to 5. Node 6 is a noop between 3 and 7, and 0 controls 7 too.
constexpr auto fan = flowpass::make_graph<int>([](auto& out) {
  for (int node = 0; node < 8; ++node) out.node(node, {.role = node == 6 ? role::noop : role::ordinary});
  for (int edge = 0; edge < 9; ++edge) out.control(edge / 3, 3 + (edge % 3));
  out.control(3, 6);
  out.control(6, 7);
  out.control(0, 7);
});

constexpr auto loop = flowpass::make_graph<std::string_view>([](auto& out) {
  out.node("x");
  out.node("enter", {.role = role::enter, .frame = "f"});
  out.node("merge", {.role = role::merge});
  out.node("cond", {.role = role::loop_cond});
  out.node("switch", {.role = role::switch_});
  out.node("body", {.pure = true});
  out.node("next", {.role = role::next_iteration});
  constexpr std::array<std::string_view, 8> path{"x", "enter", "merge", "switch", "body", "next", "merge", "cond"};
  for (std::size_t at = 1; at < path.size(); ++at) out.data(path[at - 1], path[at], {.output = at == 4 ? 1 : 0});
  out.data("cond", "switch");
});

constexpr int fixed_device_of(int node) { return node == 7 ? 1 : 0; }
constexpr int is_body(std::string_view node) { return node == "body" ? 1 : 0; }
constexpr int is_in_loop(std::string_view node) { return node == "x" ? 0 : 1; }
constexpr std::optional<int> one_cluster(int /*node*/) { return 0; }
constexpr bool is_first(int node) { return node == 0; }
constexpr std::chrono::seconds two_seconds(int /*node*/) { return std::chrono::seconds(2); }

/// Node 8 comes to stand before all, and then goes again, often enough for the rest to be renumbered.
constexpr bool tracks_changes() {
  auto live = flowpass::track(fan, two_seconds).value();
  for (int round = 0; round < 25; ++round) {
    live.add_node(8, std::chrono::seconds(1)).value();
    for (int root = 0; root < 3; ++root) live.add_edge(8, root).value();
    if (round == 24) break;
    live.remove_node(8).value();
  }
  live.set_delay(3, 6, std::chrono::seconds(-1)).value();
  return live.makespan().count() == 8 && live[4].slack.count() == 3 && live.critical_path().size() == 5 &&
         live.order().front() == 8 && live.add_edge(7, 8).error().what == flowpass::fault::cycle;
}

constexpr std::size_t pointers_in_order() {
  const std::array<int, 2> nodes{};
  return flowpass::topological_order(flowpass::make_graph<const int*>([&](auto& out) {
           for (const int& node : nodes) out.node(&node);
           out.control(&nodes[1], nodes.data());
         }))
      .value()
      .ids[0];
}

struct counter {
  std::size_t calls = 0;

  constexpr int add_node(const flowpass::plan_node<int>& /*node*/) { return static_cast<int>(100 + ++calls); }
  constexpr void add_edge(int /*source*/, int /*target*/, const flowpass::plan_edge& /*edge*/) { ++calls; }
  constexpr void change_node(const flowpass::plan_node<int>& /*node*/) { ++calls; }
  constexpr void set_inputs(int /*target*/, std::span<const flowpass::input<int>> /*inputs*/) { ++calls; }
  constexpr void erase_nodes(std::span<const int> /*nodes*/) { ++calls; }
  [[nodiscard]] constexpr std::size_t finish() const { return calls; }
};

constexpr std::size_t calls_to_apply() {
  counter editor;
  flowpass::apply(*flowpass::rewrite_noops(fan), editor);
  return editor.calls;
}

}  // namespace

TEST_CASE("the analyses run at compile time") {
  CHECK_AT_BOTH_TIMES(flowpass::validate(fan).value().size() == graph_size{8, 0, 12});
  CHECK_AT_BOTH_TIMES(flowpass::topological_order(loop).value()[6] == "next");
  CHECK_AT_BOTH_TIMES(pointers_in_order() == 1);
  CHECK_AT_BOTH_TIMES(flowpass::frames(loop).value().loop_of["body"] == 0U);
  CHECK_AT_BOTH_TIMES(flowpass::estimate_times(fan, &two_seconds).value().makespan == std::chrono::seconds(8));
  CHECK_AT_BOTH_TIMES(flowpass::roofline{4e9, 32e3}.cost(10, 40) == 1250003);
}

TEST_CASE("the passes run at compile time") {
  CHECK_AT_BOTH_TIMES(flowpass::transitive_reduction(fan).value().size() == graph_size{8, 0, 11});
  CHECK_AT_BOTH_TIMES(flowpass::rewrite_noops(fan).value().size() == graph_size{7, 0, 11});
  CHECK_AT_BOTH_TIMES(flowpass::insert_barriers(fan).value().size() == graph_size{9, 0, 9});
  CHECK_AT_BOTH_TIMES(flowpass::optimize(fan, &fixed_device_of).value().size() == graph_size{8, 0, 7});
  CHECK_AT_BOTH_TIMES(flowpass::decluster(fan, &one_cluster, flowpass::decluster_options{.reads_shape_only = &is_first})
                          .value()
                          .node(0)
                          .released);
  CHECK_AT_BOTH_TIMES(flowpass::partition(fan, &fixed_device_of).value().transfers().size() == 2);
  CHECK_AT_BOTH_TIMES(flowpass::partition(loop, &is_body).value().transfers().size() == 3);
}

TEST_CASE("rewrites are verified at compile time") {
  CHECK_AT_BOTH_TIMES(flowpass::verify(fan, *flowpass::optimize(fan)).value().exhaustive);
  CHECK_AT_BOTH_TIMES(flowpass::verify(loop, loop).value().exhaustive);
}

TEST_CASE("shares and limits are known at compile time") {
  constexpr auto makespan_with = [](const auto& options) {
    return flowpass::simulate(fan, &fixed_device_of, &two_seconds, options).value().makespan.count();
  };
  constexpr auto three = [](int /*device or name*/) { return 3; };
  constexpr auto all = [](int /*node*/) { return 1.0; };
  constexpr auto two_of_one = [](int /*node*/) { return std::array{std::pair(0, 2)}; };
  CHECK_AT_BOTH_TIMES(makespan_with(flowpass::simulate_options{.slots = three, .share = all}) == 16);
  CHECK_AT_BOTH_TIMES(makespan_with(flowpass::simulate_options{.slots = three, .uses = two_of_one, .limits = three}) ==
                      16);
}

TEST_CASE("scheduling runs at compile time") {
  CHECK_AT_BOTH_TIMES(flowpass::simulate(fan, &fixed_device_of, &two_seconds).value().makespan ==
                      std::chrono::seconds(16));
  CHECK_AT_BOTH_TIMES(flowpass::place(fan, std::array{0, 1, 2}, &two_seconds).value().makespan ==
                      std::chrono::seconds(8));
  CHECK_AT_BOTH_TIMES(flowpass::place(fan, std::array{0}, &two_seconds).value().makespan == std::chrono::seconds(16));
  CHECK_AT_BOTH_TIMES(flowpass::cluster(fan, [](int node) { return node != 6; }).value().clusters[0].nodes.size() == 6);
  CHECK_AT_BOTH_TIMES(flowpass::stages(fan, 4, &two_seconds).value().stage_of[5] == 2);
  CHECK_AT_BOTH_TIMES(flowpass::stages(loop, 2, &is_in_loop).value().ties[0].node == "enter");
  CHECK_AT_BOTH_TIMES(flowpass::coarsen(fan, 1, std::chrono::seconds(1), &two_seconds).value().task_count == 1);
  CHECK_AT_BOTH_TIMES(flowpass::contract(fan, &fixed_device_of).value().size() == graph_size{2, 0, 1});
  CHECK_AT_BOTH_TIMES(flowpass::time_priority_order(fan, &fixed_device_of).value().start[7] == 3);
  CHECK_AT_BOTH_TIMES(
      flowpass::blocking_order(*flowpass::schedule_recvs(*flowpass::partition(fan, &fixed_device_of), &fixed_device_of))
          .value()
          .size() == 2);
}

TEST_CASE("memory is planned at compile time") {
  static constexpr auto towers = flowpass::make_graph<int>([](auto& out) {
    for (int node = 0; node < 5; ++node) out.node(node);
    for (int node = 0; node < 4; ++node) out.data(node, std::min(node + 2, 4));
  });
  constexpr auto bytes = [](const flowpass::edge_ref<int>& edge) { return edge.source < 2 ? 100 : 1; };
  CHECK_AT_BOTH_TIMES(flowpass::order(towers, bytes).value().peak == 102);
  CHECK_AT_BOTH_TIMES(flowpass::allocate(towers, *flowpass::streams(towers, &two_seconds), bytes).value().size == 202);
  CHECK_AT_BOTH_TIMES(flowpass::streams(fan, &two_seconds, flowpass::streams_options{.count = 2}).value().count == 2);
  constexpr flowpass::memory_options room{.capacity = 102};
  CHECK_AT_BOTH_TIMES(flowpass::plan_memory(towers, &two_seconds, bytes, room).value().arena.size == 102);
  constexpr flowpass::streams_options capped{.count = 2, .bytes = bytes, .capacity = 102};
  CHECK_AT_BOTH_TIMES(flowpass::streams(towers, &two_seconds, capped).value().arena.has_value());
  constexpr flowpass::streams_options shared{.count = 2, .bytes = bytes, .share = [](int /*node*/) { return 1; }};
  CHECK_AT_BOTH_TIMES(flowpass::streams(towers, &two_seconds, shared).value().count == 1);
  constexpr std::array<flowpass::buffer, 4> tight{{{0, 1, 3}, {0, 2, 2}, {1, 3, 2}, {2, 3, 3}}};
  CHECK_AT_BOTH_TIMES(flowpass::pack(tight, {.effort = 1000}).value().size == 5);
  constexpr std::array<flowpass::buffer_request, 4> ruled{
      {{0, 1, 5}, {0, 1, 4, 4}, {0, 1, 2, 1, 9}, {0, 1, 7, 1, {}, 1}}};
  CHECK_AT_BOTH_TIMES(flowpass::pack(ruled, {.effort = 1000}).value().size == 11);
}

TEST_CASE("values are recomputed at compile time") {
  static constexpr auto detour = flowpass::make_graph<int>([](auto& out) {
    for (int node = 0; node < 5; ++node) out.node(node, {.pure = node == 0});
    for (int node = 0; node < 4; ++node) out.data(node, node + 1);
    out.data(0, 4);
  });
  constexpr auto bytes = [](const flowpass::edge_ref<int>& edge) { return edge.source % 2 == 0 ? 100 : 1; };
  constexpr flowpass::memory_options tight{.capacity = 150, .effort = 20};
  CHECK_AT_BOTH_TIMES(flowpass::recompute(detour, &two_seconds, bytes, tight).value().peak == 101);
}

TEST_CASE("dependencies are inferred at compile time") {
  constexpr auto tasks = flowpass::make_graph<int>([](auto& out) {
    for (int node = 0; node < 4; ++node) out.node(node, {.view_of = node == 1 ? std::optional(0) : std::nullopt});
    out.data(0, 1, {.writes = true});
    out.data(0, 2);
    out.reads(2, "log");
    out.writes(3, "log");
  });
  CHECK_AT_BOTH_TIMES(flowpass::infer_dependencies(tasks).value().size() == graph_size{4, 2, 2});
}

TEST_CASE("graphs with bodies are rewritten at compile time") {
  // Node 0 is a loop that carries a value which only feeds itself, and holds the effect 3. Node 7 waits for it.
  static constexpr auto idle_loop = flowpass::make_graph<int>([](auto& out) {
    out.outputs_are_marked(true);
    out.node(0, {.pure = true, .bodies = flowpass::body_kind::repeat});
    out.node(2, {.carries = 0});
    for (const int node : {1, 3, 7}) out.node(node);
    for (const int node : {2, 3}) out.inside(node, 0);
    out.data(1, 0);
    out.data(2, 0, {.yields = 0});
    out.control(0, 7);
  });
  CHECK_AT_BOTH_TIMES(flowpass::optimize(idle_loop).value().size() == graph_size{4, 0, 2});
  CHECK_AT_BOTH_TIMES(flowpass::contract(idle_loop).value().size() == graph_size{3, 1, 1});
  CHECK_AT_BOTH_TIMES(flowpass::partition(idle_loop, fixed_device_of).value().transfers().size() == 1);
  CHECK_AT_BOTH_TIMES(flowpass::precedes(idle_loop, 1, 3).value());
}

TEST_CASE("plans are carried out at compile time") {
  CHECK_AT_BOTH_TIMES(flowpass::rebuild(*flowpass::optimize(fan), counter{}) == 15);
  CHECK_AT_BOTH_TIMES(calls_to_apply() == 2);
}

TEST_CASE("changes are tracked at compile time") { CHECK_AT_BOTH_TIMES(tracks_changes()); }

TEST_CASE("errors are values at compile time") {
  constexpr std::array<std::array<int, 1>, 2> ring{{{1}, {0}}};
  static_assert(flowpass::optimize(flowpass::from_successors(ring)).error().what == flowpass::fault::cycle);
  CHECK(flowpass::optimize(flowpass::from_successors(ring)).error().nodes == std::vector{0, 1});
}
