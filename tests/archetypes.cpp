// Each pass on types that have only what their concepts ask for.

#include <flowpass/flowpass.hpp>

#include "support/catch.hpp"

namespace {

/// No default constructor, order or conversion, and nothing that is `constexpr`. Every one has the same hash.
template <class Tag>
class bare_handle {
 public:
  explicit bare_handle(int value) : value_(value) {}
  bare_handle(const bare_handle& other) : value_(other.value_) {}  // NOLINT(modernize-use-equals-default)
  bare_handle& operator=(const bare_handle&) = default;
  ~bare_handle() {}  // NOLINT(modernize-use-equals-default): the default would make it a literal type.
  bool operator==(const bare_handle& other) const { return value_ == other.value_; }

 private:
  int value_;
};

using node = bare_handle<struct node_tag>;
using device = bare_handle<struct device_tag>;
using name = bare_handle<struct name_tag>;

/// Cannot be copied or moved.
struct pinned {
  pinned() = default;
  pinned(const pinned&) = delete;
  pinned& operator=(const pinned&) = delete;
};

struct bare_graph : pinned {};

struct maybe_name {
  [[nodiscard]] static bool has_value() { return true; }
  name operator*() const { return name(0); }
};

struct bare_duration {
  using rep = short;
  rep ticks = 0;

  bare_duration() = default;
  explicit bare_duration(rep count) : ticks(count) {}
  [[nodiscard]] rep count() const { return ticks; }
};

struct device_of : pinned {
  device operator()(const node& it) const { return device(it == node(3) ? 1 : 0); }
};
struct cluster_of : pinned {
  maybe_name operator()(const node& /*it*/) const { return {}; }
};
struct cost_of : pinned {
  bare_duration operator()(const node& /*it*/) const { return bare_duration(2); }
};

struct bare_builder : pinned {
  int edges = 0;

  static name add_node(const flowpass::plan_node<node>& /*it*/) { return name(0); }
  void add_edge(const name& /*source*/, const name& /*target*/, const flowpass::plan_edge& /*edge*/) { ++edges; }
  [[nodiscard]] int finish() const { return edges; }
};

struct bare_editor : pinned {
  std::size_t erased = 0;

  static node add_node(const flowpass::plan_node<node>& /*it*/) { return node(9); }
  static void change_node(const flowpass::plan_node<node>& /*it*/) {}
  static void set_inputs(const node& /*target*/, std::span<const flowpass::input<node>> /*inputs*/) {}
  void erase_nodes(std::span<const node> gone) { erased += gone.size(); }
};

struct no_traits {};
struct misspelt {};

}  // namespace

template <class Tag>
struct std::hash<bare_handle<Tag>> {
  std::size_t operator()(const bare_handle<Tag>& /*handle*/) const { return 0; }
};

template <>
struct flowpass::graph_traits<bare_graph> {
  using node = ::node;
  static void describe(const bare_graph& /*graph*/, describer<node>& out) {
    out.node(node(0));
    out.node(node(1), {.role = role::noop});
    out.node(node(2), {.pure = true});
    out.node(node(3), {.keep = true});
    out.control(node(0), node(1));
    out.control(node(1), node(2));
    out.control(node(0), node(2));
    out.data(node(2), node(3));
  }
};

template <>
struct flowpass::graph_traits<misspelt> {
  using node = int;
  [[maybe_unused]] static void descirbe(const misspelt& /*graph*/, describer<node>& /*out*/) {}
};

static_assert(flowpass::graph<bare_graph> && flowpass::graph<flowpass::plan<node>>);
static_assert(!flowpass::graph<no_traits> && !flowpass::graph<misspelt>);
static_assert(!flowpass::handle<no_traits> && !flowpass::time_value<bool>);
static_assert(!flowpass::cluster_map<device_of, node> && !flowpass::time_map<device_of, node>);
static_assert(!flowpass::builder<bare_editor, node> && !flowpass::editor<bare_builder, node>);

TEST_CASE("the analyses need no more than their concepts") {
  const bare_graph graph;
  CHECK(flowpass::validate(graph).value().size().nodes == 4);
  CHECK((flowpass::topological_order(graph).value()[3] == node(3)));
  CHECK(flowpass::frames(graph).value().loops.empty());
  CHECK(flowpass::verify(graph, *flowpass::partition(graph, device_of{})).value().exhaustive);
  CHECK(!*flowpass::verify(graph, graph, flowpass::verify_options{.part_of = device_of{}}));
  CHECK(flowpass::precedes(graph, node(0), node(3)).value());
  CHECK(flowpass::estimate_times(graph, cost_of{}).value().makespan.count() == 8);
  CHECK(flowpass::savings(graph, cost_of{}).value()[node(2)].count() == 2);
  auto live = flowpass::track(graph, cost_of{}).value();
  CHECK(live.add_edge(node(3), node(0)).error().what == flowpass::fault::cycle);
  CHECK((live.remove_node(node(3)).has_value() && live.order().size() == 3 && live.makespan().count() == 6));
}

TEST_CASE("the passes need no more than their concepts") {
  const bare_graph graph;
  CHECK(flowpass::infer_dependencies(graph).value().edits().empty());
  CHECK(flowpass::transitive_reduction(graph, flowpass::keep_cycles{}).value().removed_edges().size() == 1);
  CHECK(flowpass::transitive_reduction(graph).value().removed_edges().size() == 1);
  CHECK(flowpass::rewrite_noops(graph, device_of{}, cluster_of{}).value().removed_nodes().size() == 1);
  CHECK(flowpass::insert_barriers(graph, device_of{}, cluster_of{}).value().edits().empty());
  CHECK(flowpass::optimize(graph, device_of{}, cluster_of{}).value().size() == flowpass::graph_size{3, 1, 1});
  const flowpass::decluster_options shapes{.reads_shape_only = [](const node& it) { return it == node(0); }};
  CHECK(flowpass::decluster(graph, cluster_of{}, shapes).value().node(0).released);
  CHECK(flowpass::partition(graph, device_of{}).value().transfers().size() == 1);
}

TEST_CASE("scheduling needs no more than its concepts") {
  const bare_graph graph;
  const auto split = *flowpass::partition(graph, device_of{});
  CHECK(flowpass::time_priority_order(graph, cost_of{}).value().start[node(3)].count() == 5);
  CHECK(flowpass::blocking_order(*flowpass::schedule_recvs(split, cost_of{})).value().size() == 2);
  CHECK(flowpass::simulate(graph, device_of{}, cost_of{}).value().makespan.count() == 8);
  const flowpass::simulate_options limited{
      .uses = [](const node& /*user*/) { return std::array{std::pair(device(0), 1)}; },
      .limits = [](const device& /*name*/) { return 1; }};
  CHECK(flowpass::simulate(graph, device_of{}, cost_of{}, limited).value().makespan.count() >= 8);
  CHECK((flowpass::place(graph, std::array{device(4), device(5)}, cost_of{}).value()(node(3)) == device(4)));
  const auto tasks = flowpass::contract(graph, *flowpass::coarsen(graph, 2, bare_duration(1), cost_of{})).value();
  CHECK(tasks.members(0).size() == 4);
  CHECK(flowpass::stages(graph, 2, cost_of{}).value().stage_of[node(2)] == 1);
  CHECK(flowpass::cluster(graph, [](const node& it) { return it != node(0); }).value().clusters.at(0).nodes.size() ==
        3);
}

TEST_CASE("planning memory needs no more than its concepts") {
  const bare_graph graph;
  const auto bytes = [](const flowpass::edge_ref<node>& /*edge*/) { return 8; };
  const flowpass::memory_options options{.device_of = device_of{}};
  CHECK(flowpass::order(graph, bytes, options).value().peak == 8);
  const auto run = flowpass::streams(graph, cost_of{}, flowpass::streams_options{.device_of = device_of{}}).value();
  CHECK((run.waits_of(node(3)) == std::vector{node(2)}));
  const flowpass::streams_options capped{.device_of = device_of{}, .bytes = bytes, .capacity = 100};
  CHECK(flowpass::streams(graph, cost_of{}, capped).value().arena.has_value());
  const auto made = flowpass::allocate(graph, run, bytes, options).value();
  CHECK(flowpass::check_arena(graph, run, made, bytes, options).value() == 8);
  const flowpass::memory_options tight{.capacity = 0, .may_recompute = [](const node& /*copied*/) { return true; }};
  CHECK(flowpass::recompute(graph, cost_of{}, bytes, tight).error().what == flowpass::fault::memory_too_small);
  CHECK(flowpass::recompute(graph, cost_of{}, bytes, options).value().added_cost.count() == 0);
  const auto both = flowpass::plan_memory(graph, bytes, options).value();
  CHECK(flowpass::check_order(graph, both.order).has_value());
  CHECK(flowpass::plan_memory(graph, cost_of{}, bytes, options).value().arena.size == 8);
  const auto no_waits = [](const node& /*it*/) { return std::vector<node>(); };
  CHECK(flowpass::on_streams(graph, both.order, cluster_of{}, no_waits).value().size() == 4);
}

TEST_CASE("what holds a handle is compared by the handle's own ==") {
  const auto plan = flowpass::validate(bare_graph{}).value();
  CHECK((plan.user_edge(0) == plan.user_edge(0) && plan.user_edge(0) != plan.user_edge(1)));
  CHECK((flowpass::value_ref<node>{node(0)} != flowpass::value_ref<node>{node(1)}));
}

TEST_CASE("the ways out need no more than their concepts") {
  const auto split = *flowpass::partition(*flowpass::optimize(bare_graph{}), device_of{});
  CHECK(flowpass::rebuild(split, bare_builder{}) == 3);
  CHECK(flowpass::rebuild_parts(split, [](std::size_t /*part*/) { return bare_builder{}; }) == std::vector{2, 1});
  bare_editor editor;
  flowpass::apply(split, editor);
  CHECK(editor.erased == 1);
}
