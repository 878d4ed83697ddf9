// Runs random programs in real arenas, under random interleavings of their streams or devices, and compares the bytes.

#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <vector>

#include <flowpass/analysis/check.hpp>
#include <flowpass/analysis/simulate.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/streams.hpp>

#include "memory/kernels.hpp"
#include "support/catch.hpp"
#include "support/sized_streams.hpp"

namespace {

using test::byte_machine;
using test::kernel;
using test::kernels;
using test::random_kernels;
using test::region;

/// A unit starts only when another has ended, or with `by_value` when a value of that is there.
struct holdback {
  flowpass::node_id earlier = 0;
  bool by_value = false;
};

/// What runs as one, and what holds it back. Each unit is listed under its first member.
struct launch_plan {
  std::vector<flowpass::node_id> first;
  std::vector<byte_machine::unit> members;
  std::vector<std::vector<holdback>> after;

  /// The nodes from `code.size()` on are a plan's triggers.
  template <class LaneOf>
  launch_plan(const kernels& code, const std::vector<flowpass::node_id>& order, const LaneOf& lane_of)
      : first(order.size()), members(order.size()), after(order.size()) {
    std::map<std::size_t, flowpass::node_id> of_cluster;
    std::map<std::uint32_t, flowpass::node_id> last;
    for (const flowpass::node_id at : order) {
      const auto cluster = at < code.size() ? code[at].cluster : std::nullopt;
      first[at] = cluster ? of_cluster.try_emplace(*cluster, at).first->second : at;
      if (at < code.size()) members[first[at]].push_back(at);
      if (last.contains(lane_of(at))) hold_back(last[lane_of(at)], at);
      last[lane_of(at)] = at;
    }
  }

  void hold_back(flowpass::node_id earlier, flowpass::node_id later, bool by_value = false) {
    if (first[earlier] != first[later]) after[first[later]].push_back({earlier, by_value});
  }
};

launch_plan by_streams(const kernels& code, const flowpass::launches<flowpass::node_id>& run) {
  launch_plan after(code, run.ids, [&](flowpass::node_id at) { return run.stream_of[at]; });
  for (const flowpass::node_id at : run) {
    for (const flowpass::node_id earlier : run.waits_of(at)) after.hold_back(earlier, at);
  }
  return after;
}

auto outcome_of(const kernels& code, const launch_plan& plan, byte_machine machine, std::mt19937& random) {
  enum phase : std::uint8_t { waiting, running, ended };
  std::vector<phase> phases(plan.first.size(), waiting);
  const auto is_met = [&](flowpass::node_id at, const holdback& it) {
    if (phases[plan.first[it.earlier]] == ended) return true;
    if (it.by_value && code[it.earlier].role == flowpass::role::opaque) return phases[it.earlier] == running;
    return it.by_value && code[at].role == flowpass::role::merge && machine.has_value(at) &&
           phases[code[at].inputs[0].node] == ended;
  };
  for (std::size_t left = phases.size(); left > 0;) {
    const auto at = static_cast<flowpass::node_id>(random() % phases.size());
    if (phases[at] == ended || !std::ranges::all_of(plan.after[at], [&](const auto& it) { return is_met(at, it); }))
      continue;
    if (!plan.members[at].empty())
      phases[at] == waiting ? machine.start(plan.members[at]) : machine.end(plan.members[at]);
    phases[at] = phases[at] == waiting ? running : ended;
    if (phases[at] == ended) --left;
  }
  return machine.outcome();
}

/// Each output has bytes of its own.
auto outcome_apart(const kernels& code, const launch_plan& plan, std::mt19937& random) {
  std::vector<std::uint8_t> memory(64 * code.size());
  const auto place = [&](std::size_t at, std::size_t output) {
    return region(memory).subspan((64 * at) + (32 * output), code[at].sizes.at(output));
  };
  return outcome_of(code, plan, byte_machine(code, place), random);
}

auto outcome_in_arenas(const kernels& code, const launch_plan& plan,
                       const flowpass::allocation<flowpass::node_id>& made, std::mt19937& random) {
  std::vector<std::vector<std::uint8_t>> arenas;
  arenas.reserve(made.arenas.size());
  for (const auto& it : made.arenas) arenas.emplace_back(it.size);
  const auto place = [&](flowpass::node_id at, int output) {
    const auto* const room = made.block_at(at, output);
    return room == nullptr ? region() : region(arenas[room->arena]).subspan(room->offset, code[at].sizes.at(output));
  };
  return outcome_of(code, plan, byte_machine(code, place), random);
}

/// The library's questions about some kernels.
struct kernel_facts {
  const kernels* code;
  std::uint64_t alignment;

  [[nodiscard]] auto bytes() const {
    return [this](const flowpass::edge_ref<flowpass::node_id>& it) {
      return (*code)[it.source].sizes.at(static_cast<std::size_t>(it.output));
    };
  }
  [[nodiscard]] auto device() const {
    return [this](flowpass::node_id at) { return (*code)[at].device; };
  }
  [[nodiscard]] auto cluster() const {
    return [this](flowpass::node_id at) { return (*code)[at].cluster; };
  }
  [[nodiscard]] auto options() const {
    const auto result_bytes = [this](flowpass::node_id at) {
      return (*code)[at].computes() ? (*code)[at].sizes[0] : 0;
    };
    return flowpass::memory_options{
        .result_bytes = result_bytes,
        .device_of = device(),
        .may_overwrite = [this](const auto& edge) { return (*code)[edge.target].may_overwrite; },
        .prefilled = [this](flowpass::node_id at) { return (*code)[at].prefilled; },
        .alignment = alignment,
        .effort = 0.003,
        .cluster_of = cluster()};
  }
};

/// Our offsets give the right bytes. So do those that `check_arena` accepts after one block has been moved.
template <class Run>
void require_right_bytes(const kernel_facts& facts, const Run& run, const launch_plan& after, std::mt19937& random,
                         int& rejections) {
  const kernels& code = *facts.code;
  const auto expected = outcome_apart(code, after, random);
  auto made = flowpass::allocate(code, run, facts.bytes(), facts.options()).value();
  REQUIRE(made.lower_bound <= made.size);
  REQUIRE(flowpass::check_order(code, run, facts.cluster()).has_value());
  REQUIRE(flowpass::check_arena(code, run, made, facts.bytes(), facts.options()).value() == made.size);
  for (int round = 0; round < 4; ++round) REQUIRE(outcome_in_arenas(code, after, made, random) == expected);
  auto& moved = made.blocks[random() % made.blocks.size()];
  moved.offset = random() % (made.arenas[moved.arena].size - moved.size + 1) / facts.alignment * facts.alignment;
  if (flowpass::check_arena(code, run, made, facts.bytes(), facts.options())) {
    REQUIRE(outcome_in_arenas(code, after, made, random) == expected);
  } else {
    ++rejections;
  }
}

}  // namespace

TEST_CASE("random programs give the right bytes in one arena for each device, at any pace of the devices") {
  int rejections = 0;
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const kernels code = random_kernels(random);
    const kernel_facts facts{&code, seed % 2 == 0 ? 1U : 8U};
    const auto run = flowpass::order(code, facts.bytes(), facts.options()).value();
    REQUIRE((run.lower_bound <= run.peak && run.peak <= run.listed_peak));
    const auto plan = flowpass::validate(code).value();
    launch_plan after(code, run.ids, [&](flowpass::node_id at) { return code[plan.handle_of(at)].device; });
    for (const auto& edge : plan.edges()) after.hold_back(edge.source, edge.target, edge.is_data());
    require_right_bytes(facts, run, after, random, rejections);
  }
  CHECK(rejections > 50);
}

TEST_CASE("random programs give the right bytes under any interleaving of their streams") {
  int rejections = 0;
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const kernels code = random_kernels(random);
    const kernel_facts facts{&code, seed % 2 == 0 ? 1U : 8U};
    flowpass::streams_options options{.device_of = facts.device(), .effort = 0.2, .cluster_of = facts.cluster()};
    if (seed % 3 != 0) options.count = 1 + (seed % 4);
    const auto run = flowpass::streams(code, [](flowpass::node_id at) { return at % 4; }, options).value();
    require_right_bytes(facts, run, by_streams(code, run), random, rejections);
  }
  CHECK(rejections > 50);
}

TEST_CASE("random programs give the right bytes in the arenas that streams fits into a capacity") {
  const auto cost = [](flowpass::node_id at) { return at % 4; };
  int held_back = 0;
  int rejections = 0;
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const kernels code = random_kernels(random);
    const kernel_facts facts{&code, seed % 2 == 0 ? 1U : 8U};
    auto options = test::streams_with(facts.bytes(), facts.options(), {});
    if (seed % 3 != 0) options.count = 1 + (seed % 4);
    const auto free = flowpass::streams(code, cost, options).value();
    if (seed % 5 == 0) require_right_bytes(facts, free, by_streams(code, free), random, rejections);
    test::set_tight_capacity(code, cost, options, random() % 4);
    const auto run = flowpass::streams(code, cost, options).value();
    const auto made = run.arena.value_or(flowpass::allocation<flowpass::node_id>{});
    REQUIRE((made.lower_bound <= made.size && made.size <= options.capacity));
    REQUIRE(flowpass::check_order(code, run, facts.cluster()).has_value());
    REQUIRE(flowpass::check_arena(code, run, made, facts.bytes(), facts.options()).value() == made.size);
    const launch_plan after = by_streams(code, run);
    const auto expected = outcome_apart(code, after, random);
    for (int round = 0; round < 4; ++round) REQUIRE(outcome_in_arenas(code, after, made, random) == expected);
    held_back += run.makespan > free.makespan ? 1 : 0;
  }
  CHECK(held_back > 20);
}

TEST_CASE("a simulated run that follows an order has that order's peak") {
  int compared = 0;
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const kernels code = random_kernels(random);
    if (std::ranges::any_of(code, [](const kernel& it) { return it.device != 0 || !it.computes(); })) continue;
    const kernel_facts facts{&code, 1};
    const auto memory = facts.options();
    const auto order = flowpass::order(code, facts.bytes(), memory).value();
    const flowpass::simulate_options machine{.bytes = facts.bytes(),
                                             .result_bytes = memory.result_bytes,
                                             .may_overwrite = memory.may_overwrite,
                                             .prefilled = memory.prefilled,
                                             .cluster_of = memory.cluster_of,
                                             .follow = order};
    const auto run = flowpass::simulate(code, facts.device(), [](flowpass::node_id) { return 1; }, machine).value();
    REQUIRE(run.devices[0].peak_bytes == order.peak);
    ++compared;
  }
  CHECK(compared > 50);
}

TEST_CASE("order finds the least peak of tiny programs, and proves it") {
  for (std::uint32_t seed = 0, tried = 0; tried < 25; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    kernels code = random_kernels(random);
    if (code.size() > 7) continue;
    const kernel_facts facts{&code, 1};
    for (kernel& it : code) {
      if (seed % 2 == 0) it.device = 0;
      if (seed % 2 == 1) it.may_overwrite = false;  // Between devices, `allocate` allows fewer than an order does.
      it.cluster.reset();
    }
    auto options = facts.options();
    options.effort = 0;
    const auto plan = flowpass::validate(code).value();
    std::uint64_t least = UINT64_MAX;
    std::vector<flowpass::node_id> order = flowpass::first_ids(static_cast<flowpass::node_id>(code.size()));
    const auto is_legal = [&, edges = plan.edges()] {
      return std::ranges::all_of(edges, [&](const auto& it) {
        return std::ranges::find(order, it.source) <= std::ranges::find(order, plan.handle_of(it.target)) ||
               it.source >= code.size();
      });
    };
    do {
      if (!is_legal()) continue;
      const auto arenas = flowpass::allocate(plan, order, facts.bytes(), options).value().arenas;
      least = std::min(least, std::ranges::max(arenas, {}, &flowpass::arena<flowpass::node_id>::peak).peak);
    } while (std::next_permutation(order.begin(), order.end()));
    options.effort = 0.2;
    const auto found = flowpass::order(plan, facts.bytes(), options).value();
    CHECK(found.peak == least);
    CHECK(found.lower_bound == least);
    ++tried;
  }
}
