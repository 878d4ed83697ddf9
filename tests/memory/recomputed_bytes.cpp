// Squeezes random programs, runs them in real arenas with their devices at random paces, and compares what each effect
// sees with a plain run of the program as it was listed.

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include <flowpass/analysis/check.hpp>
#include <flowpass/analysis/verify.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/recompute.hpp>

#include "memory/kernels.hpp"
#include "support/catch.hpp"

namespace {

using flowpass::node_id;
using test::region;
using test::source_port;

/// A `step` hashes its inputs into two outputs. A `draw` adds a random number, and a `write` changes its first input.
/// An owner yields the first output of the `inner` step that is listed just before it.
enum class kind : std::uint8_t { input, variable, step, view, draw, write, effect, inner, owner };

struct operation {
  kind what = kind::step;
  std::vector<source_port> inputs = {};
  std::vector<node_id> awaited = {};
  std::array<std::size_t, 2> sizes = {};
  std::size_t scratch = 0;
  bool may_overwrite = false;
  bool keep = false;
  bool may_recompute = true;
  int device = 0;
  int cost = 0;
  std::optional<node_id> cluster = {};

  [[nodiscard]] bool is_effect() const { return what == kind::draw || what == kind::write || what == kind::effect; }
};

using program = std::vector<operation>;

}  // namespace

template <>
struct flowpass::graph_traits<program> {
  using node = node_id;
  static void describe(const program& code, describer<node>& out) {
    for (node at = 0; at < code.size(); ++at) {
      const kind what = code[at].what;
      node_facts facts{.pure = what != kind::input && what != kind::variable && !code[at].is_effect(),
                       .keep = code[at].keep || what == kind::input};
      if (what == kind::variable) facts.role = role::variable;
      if (what == kind::view) facts.view_of = 0;
      if (what == kind::owner) facts.bodies = body_kind::once;
      out.node(at, facts);
      if (what == kind::draw) out.writes(at, "generator");
      if (what == kind::inner) out.inside(at, at + 1);
      if (what == kind::owner) out.data(at - 1, at, {.yields = 0});
      for (bool is_first = true; const source_port& input : code[at].inputs)
        out.data(input.node, at,
                 {.output = input.output, .writes = std::exchange(is_first, false) && what == kind::write});
      for (const node earlier : code[at].awaited) out.control(earlier, at);
    }
  }
};

namespace {

/// Most nodes read a recent value, which makes a chain, and an old one, which must be held or made again.
operation random_operation(const std::vector<source_port>& values, node_id devices, std::mt19937& random) {
  const auto below = [&](std::size_t count) { return static_cast<node_id>(random() % count); };
  constexpr std::array rare{kind::view, kind::view, kind::draw, kind::write, kind::effect, kind::inner};
  operation made{.what = below(5) < 3 ? kind::step : rare.at(below(rare.size())), .inputs = {values.back()}};
  if (made.what == kind::write || made.what == kind::view)
    made.inputs[0] = values[below(below(2) == 0 ? 2 : values.size())];
  if (made.what != kind::view) made.inputs.push_back(values[below(below(3) == 0 ? 2 : values.size())]);
  if (made.what != kind::inner && below(8) == 0) made.awaited.push_back(values[below(values.size())].node);
  made.device = static_cast<int>(below(devices));
  made.cost = static_cast<int>(below(9));
  if (made.what != kind::view) made.sizes = {8 * (1 + std::size_t{below(7)}), below(4) == 0 ? 1 + below(9) : 0};
  made.scratch = made.what == kind::step && below(6) == 0 ? 16 : 0;
  made.may_overwrite = made.what == kind::step && below(3) == 0;
  made.keep = made.what != kind::inner && below(25) == 0;
  made.may_recompute = below(12) != 0;
  return made;
}

program random_program(std::mt19937& random) {
  const auto below = [&](std::size_t count) { return static_cast<node_id>(random() % count); };
  program code{{.what = kind::variable, .sizes = {8}},
               {.what = kind::variable, .sizes = {8}},
               {.what = kind::input, .sizes = {4}}};
  std::vector<source_port> values{{0}, {1}, {2}};
  const node_id devices = below(4) == 0 ? 2 : 1;
  for (node_id count = 15 + below(25); count > 0; --count) {
    const auto at = static_cast<node_id>(code.size());
    operation made = random_operation(values, devices, random);
    if (operation& last = code.back(); made.what == kind::step && last.what == kind::step && below(10) == 0) {
      made.cluster = last.cluster = last.cluster.value_or(at);
      made.device = last.device;
    }
    code.push_back(made);
    if (made.what == kind::inner)
      code.push_back({.what = kind::owner, .sizes = {made.sizes[0]}, .device = made.device});
    if (code.back().sizes[1] > 0) values.push_back({at, 1});
    values.push_back({static_cast<node_id>(code.size() - 1)});
  }
  code.push_back({.what = kind::effect, .inputs = {values.back()}, .sizes = {1}});
  return code;
}

class machine {
 public:
  /// `place(node, output, size)` gives the bytes of an output that is neither a view nor a variable.
  template <class Place>
  machine(const program& code, const flowpass::plan<node_id>& graph, const Place& place)
      : code_(&code), graph_(&graph) {
    for (node_id node = 0; node < graph.id_limit(); ++node) {
      const operation& work = operation_of(node);
      const std::array sizes{work.sizes[0], work.sizes[1], work.scratch};
      std::array<region, 3>& own = bytes_.emplace_back();
      for (const int slot : {0, 1, 2}) {
        if (sizes.at(slot) > 0 && work.what != kind::variable)
          own.at(slot) = place(node, slot == 2 ? flowpass::scratch : slot, sizes.at(slot));
      }
      if (work.what == kind::variable) own[0] = variables_.at(node);
      if (work.what == kind::variable || work.what == kind::input) fill(own[0], node);
    }
  }

  /// It spoils its scratch and its second output before it reads.
  void run(node_id node) {
    const operation& work = operation_of(node);
    std::array<region, 3>& own = bytes_[node];
    if (work.what == kind::view) own[0] = input(node, 0);
    if (work.what == kind::owner)
      std::ranges::copy(std::vector(input(node, 0).begin(), input(node, 0).end()), own[0].begin());
    if (work.what == kind::view || work.inputs.empty()) return;
    fill(own[2], 0xdead);
    fill(own[1], 0xdead);
    if (!work.may_overwrite) fill(own[0], 0xdead);
    std::uint64_t hash = graph_->handle_of(node) + (work.what == kind::draw ? generator_() : 0);
    for (std::size_t slot = 0; slot < work.inputs.size(); ++slot) hash = hashed(hash, input(node, slot));
    fill(own[0], hash);
    fill(own[1], ~hash);
    if (work.what == kind::write) fill(input(node, 0), hash + 1);
    if (work.is_effect()) seen_.emplace(graph_->handle_of(node), hash);
  }

  /// What each run of an effect read, and the bytes of each variable and `keep` node.
  auto outcome() {
    for (node_id node = 0; node < code_->size(); ++node) {
      if ((*code_)[node].keep || (*code_)[node].what == kind::variable) seen_.emplace(node, hashed(0, bytes_[node][0]));
    }
    return seen_;
  }

 private:
  [[nodiscard]] const operation& operation_of(node_id node) const { return (*code_)[graph_->handle_of(node)]; }

  [[nodiscard]] region input(node_id node, std::size_t slot) const {
    const flowpass::plan_edge edge = graph_->edge(graph_->inputs(node)[slot]);
    return bytes_[edge.source].at(static_cast<std::size_t>(edge.output));
  }

  static std::uint64_t hashed(std::uint64_t hash, region bytes) {
    for (const std::uint8_t byte : bytes) hash = (hash * 1099511628211U) ^ byte;
    return hash;
  }

  static void fill(region bytes, std::uint64_t seed) {
    for (std::uint8_t& byte : bytes)
      byte = static_cast<std::uint8_t>((seed = (seed * 6364136223846793005U) + 1) >> 56U);
  }

  const program* code_;
  const flowpass::plan<node_id>* graph_;
  std::array<std::array<std::uint8_t, 8>, 2> variables_ = {};
  std::vector<std::array<region, 3>> bytes_;  ///< For each node its outputs, and its scratch.
  std::mt19937 generator_;
  std::multimap<node_id, std::uint64_t> seen_;
};

/// The nodes run in the given order, and each output has bytes of its own.
auto outcome_apart(const program& code, const flowpass::plan<node_id>& graph, const std::vector<node_id>& order) {
  std::map<std::pair<node_id, int>, std::vector<std::uint8_t>> memory;
  machine plain(code, graph, [&](node_id node, int output, std::size_t size) {
    return region(memory[{node, output}] = std::vector<std::uint8_t>(size));
  });
  for (const node_id node : order) plain.run(node);
  return plain.outcome();
}

/// A random order that keeps the edges, and the given order among the nodes of one lane.
std::vector<node_id> interleaved(const flowpass::plan<node_id>& graph, std::vector<node_id> left, const auto& lane_of,
                                 std::mt19937& random) {
  std::erase_if(left, [&](node_id node) { return node >= graph.id_limit(); });
  std::vector<node_id> order;
  flowpass::flags has_run;
  const auto inputs_are_in = [&](node_id node) {
    return std::ranges::all_of(graph.inputs(node), [&](flowpass::edge_id edge) {
      const node_id source = graph.edge(edge).source;
      return has_run[source] || graph.records().owner_of(source) == node;
    });
  };
  while (!left.empty()) {
    const auto next = std::ranges::find(left, lane_of(left[random() % left.size()]), lane_of);
    const node_id whole = graph.records().outermost(*next);
    if (!inputs_are_in(*next) || !inputs_are_in(whole) || (graph.records().is_owner(*next) && !has_run[*next - 1]))
      continue;
    has_run.set(order.emplace_back(*next));
    left.erase(next);
  }
  return order;
}

auto options_for(const program& code) {
  const auto field = [&code](auto member) { return [&code, member](node_id node) { return code[node].*member; }; };
  return flowpass::memory_options{
      .result_bytes = field(&operation::sizes),
      .device_of = field(&operation::device),
      .may_overwrite = [&code](const auto& edge) { return code[edge.target].may_overwrite; },
      .effort = 0.01,
      .cluster_of = field(&operation::cluster),
      .scratch_bytes = field(&operation::scratch),
      .may_recompute = field(&operation::may_recompute)};
}

/// Asks for a capacity between the least that the pass finds and the peak without copies. With the least it must fit.
auto squeezed(const auto& code, const auto& cost_of, const auto& bytes_of, auto options, std::mt19937& random) {
  const std::uint64_t plain = flowpass::recompute(code, cost_of, bytes_of, options).value().peak;
  options.capacity = 0;
  const auto refusal = flowpass::recompute(code, cost_of, bytes_of, options).error();
  REQUIRE(refusal.what == flowpass::fault::memory_too_small);
  const auto least = static_cast<std::uint64_t>(refusal.number);
  options.capacity = least + (least < plain && random() % 2 == 0 ? random() % (plain - least) : 0);
  auto found = flowpass::recompute(code, cost_of, bytes_of, options);
  REQUIRE(found.has_value());
  REQUIRE(found->peak <= options.capacity);
  REQUIRE_FALSE(
      flowpass::verify(code, found->graph, flowpass::verify_options{.cluster_of = options.cluster_of}).value().witness);
  REQUIRE(flowpass::check_order(found->graph, found->order, options.cluster_of).has_value());
  return *found;
}

}  // namespace

TEST_CASE("random programs with copies give the right bytes in their arenas, and in any order that their edges allow") {
  std::size_t copies = 0;
  std::size_t guarded_reads = 0;
  for (std::uint32_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const program code = random_program(random);
    const auto bytes_of = [&](const flowpass::edge_ref<node_id>& edge) {
      return code[edge.source].sizes.at(edge.output);
    };
    const auto options = options_for(code);
    const auto found = squeezed(code, [&](node_id node) { return code[node].cost; }, bytes_of, options, random);
    const flowpass::plan<node_id>& graph = found.graph;
    const auto listed = flowpass::first_ids(static_cast<node_id>(code.size()));
    const auto expected = outcome_apart(code, flowpass::validate(code).value(), listed);

    int added_cost = 0;
    for (const auto& copy : graph.added_nodes()) {
      REQUIRE(code[copy.origin].may_recompute);
      added_cost += code[copy.origin].cost;
      ++copies;
    }
    REQUIRE(found.added_cost == added_cost);
    guarded_reads += static_cast<std::size_t>(std::ranges::count_if(graph.added_edges(), [&](const auto& edge) {
      return edge.added == flowpass::reason::write_after_read && edge.source >= code.size();
    }));
    REQUIRE(outcome_apart(code, graph, interleaved(graph, found.order.ids, std::identity{}, random)) == expected);

    const auto made = flowpass::allocate(graph, found.order, bytes_of, options).value();
    REQUIRE(flowpass::check_arena(graph, found.order, made, bytes_of, options).value() == made.size);
    std::vector<std::vector<std::uint8_t>> arenas;
    arenas.reserve(made.arenas.size());
    for (const auto& arena : made.arenas) arenas.emplace_back(arena.size);
    machine packed(code, graph, [&](node_id node, int output, std::size_t size) {
      const auto* const room = made.block_at(node, output);
      REQUIRE((room != nullptr && room->size >= size));
      return region(arenas[room->arena]).subspan(room->offset, size);
    });
    const auto device_of = [&](node_id node) { return code[graph.handle_of(node)].device; };
    for (const node_id node : interleaved(graph, found.order.ids, device_of, random)) packed.run(node);
    REQUIRE(packed.outcome() == expected);
  }
  CHECK(copies > 100);
  CHECK(guarded_reads > 5);
}

TEST_CASE("recompute keeps the meaning of random programs with branches, opaque nodes and clusters") {
  std::size_t copies = 0;
  for (std::uint32_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const test::kernels code = test::random_kernels(random);
    const auto bytes_of = [&](const flowpass::edge_ref<node_id>& edge) {
      return code[edge.source].sizes.at(edge.output);
    };
    const flowpass::memory_options options{
        .device_of = [&](node_id node) { return code[node].device; },
        .may_overwrite = [&](const auto& edge) { return code[edge.target].may_overwrite; },
        .prefilled = [&](node_id node) { return code[node].prefilled; },
        .alignment = seed % 2 == 0 ? 1U : 8U,
        .effort = 0.01,
        .cluster_of = [&](node_id node) { return code[node].cluster; }};
    const auto found = squeezed(code, [](node_id node) { return node % 4; }, bytes_of, options, random);
    const auto made = flowpass::allocate(found.graph, found.order, bytes_of, options).value();
    REQUIRE(flowpass::check_arena(found.graph, found.order, made, bytes_of, options).value() == made.size);
    copies += found.graph.added_nodes().size();
  }
  CHECK(copies > 5);
}
