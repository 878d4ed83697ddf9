// Runs random nested programs plainly and in planned arenas, before and after `optimize`, and tests the judges on them.

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include <flowpass/analysis/check.hpp>
#include <flowpass/analysis/verify.hpp>
#include <flowpass/io/verdict.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/passes/plan_memory.hpp>
#include <flowpass/passes/streams.hpp>

#include "bodies/interpreter.hpp"
#include "properties/property.hpp"
#include "support/sized_streams.hpp"

namespace test::nested {
namespace {

using flowpass::node_id;
using plan = flowpass::plan<int>;
using turns = std::function<std::int64_t(int)>;

template <class Property>
void for_random_programs(const Property& property) {
  for_random(
      random_program, [](const program& code) { return code.statements.size(); },
      [&](const program& code) {
        std::mt19937 random(static_cast<unsigned>(print(code).size()));
        property(code, random);
      });
}

template <class Result>
auto valid(Result result) {
  if (!result.has_value()) throw std::runtime_error(flowpass::message(result.error()));
  return std::move(result).value();
}

/// What a program does on each of a few inputs.
std::vector<record> results_of(const program& code, setup how = {}) {
  std::vector<record> results;
  for (how.inputs = 0; how.inputs < 3; ++how.inputs) results.push_back(run(code, how));
  return results;
}

bool gives_in_any_order(const program& code, const std::vector<record>& expected) {
  return results_of(code) == expected && results_of(code, {.turn_of = std::negate<>()}) == expected;
}

auto verdict_on(const program& original, const program& other) {
  const auto original_of = [&](int at) {
    return other[at].name < original.size() ? std::optional(other[at].name) : std::nullopt;
  };
  return valid(flowpass::verify(original, other, flowpass::verify_options{.original_of = original_of}));
}

turns turns_of(const std::vector<node_id>& order) {
  return [order](int name) { return std::ranges::find(order, static_cast<node_id>(name)) - order.begin(); };
}

/// One order in which the streams may get through their owners and other nodes.
turns interleaving_of(const flowpass::launches<int>& launched, std::mt19937& random) {
  const flowpass::topology& graph = launched.source.records();
  std::vector<std::int64_t> time(graph.node_count(), 0);
  std::map<std::uint32_t, std::int64_t> free_at;
  for (const node_id node : launched.ids) {
    const node_id unit = graph.outermost(node);
    for (const node_id earlier : launched.waits[node])
      time[unit] = std::max(time[unit], time[graph.outermost(earlier)]);
    if (node != unit) continue;
    std::int64_t& last = free_at[launched.stream_of.by_id()[node]];
    last = time[node] = std::max(time[node], last) + (std::int64_t{1} << (random() % 12));
  }
  return [time, graph, listed = turns_of(launched.ids)](int name) {
    const auto node = static_cast<node_id>(name);
    return graph.outermost(node) == node ? time[node] : listed(name);
  };
}

/// How often a spoilt plan was rejected.
struct rejections {
  int offsets = 0;
  int copies = 0;
};

/// A plan of a program, the program that it stands for, and the library's questions about it.
struct planning {
  const program& original;
  plan source;
  std::uint64_t alignment;
  bool has_clusters;
  int devices = 1;
  program code = rebuilt(original, source);
  std::vector<record> expected = results_of(original);

  [[nodiscard]] auto bytes() const {
    return [this](const flowpass::edge_ref<int>& edge) { return original.size_of(edge.source, edge.output); };
  }

  /// Stretches of the listing, which close no cycle.
  [[nodiscard]] auto clusters() const {
    return [this](int at) { return has_clusters && original[at].owner < 0 ? std::optional(at / 5) : std::nullopt; };
  }

  [[nodiscard]] auto options() const {
    const auto may_overwrite = [this](const flowpass::edge_ref<int>& edge) {
      const std::vector<operand>& operands = original[edge.target].operands;
      return edge.input < 0 ? std::nullopt : operands.at(static_cast<std::size_t>(edge.input)).overwritten_by;
    };
    const auto result_bytes = [this](int at) {
      return original[at].forwards() ? std::vector{original.size_of(at, 0)} : original[at].sizes;
    };
    return flowpass::memory_options{.result_bytes = result_bytes,
                                    .device_of = [this](int at) { return at / 5 % devices; },
                                    .may_overwrite = may_overwrite,
                                    .alignment = alignment,
                                    .effort = 0.003,
                                    .cluster_of = clusters(),
                                    .scratch_bytes = [this](int at) { return original[at].scratch; }};
  }

  /// The plan gives the right bytes. So does a spoilt one, if `check_arena` accepts it.
  template <class Run>
  void require_right_bytes(const Run& launched, const flowpass::allocation<int>& arena, const turns& turn_of,
                           std::mt19937& random, rejections& rejected) const {
    setup how{.turn_of = turn_of, .offset_of = arena, .arena_size = arena.size, .copies = &arena.copies};
    require(results_of(code, how) == expected, "the arena gives other results for\n" + print(code) + "of");
    valid(flowpass::check_order(source, launched, clusters()));
    require(valid(flowpass::check_arena(source, launched, arena, bytes(), options())) <= arena.size,
            "check_arena needs more bytes");
    valid(flowpass::check_arena(source, launched, how.offset_of, bytes(), options()));

    flowpass::allocation<int> spoilt = arena;
    spoil_copies(spoilt, random);
    how.copies = &spoilt.copies;
    const bool has_good_copies = flowpass::check_arena(source, launched, spoilt, bytes(), options()).has_value();
    require(!has_good_copies || results_of(code, how) == expected, "check_arena accepts wrong copies");
    rejected.copies += has_good_copies ? 0 : 1;

    how.copies = nullptr;
    for (int round = 0; round < 3; ++round) {
      how.offset_of = with_one_moved(arena, random);
      const bool is_good = flowpass::check_arena(source, launched, how.offset_of, bytes(), options()).has_value();
      how.arena_size = 2 * arena.size;
      require(!is_good || results_of(code, how) == expected, "check_arena accepts wrong offsets");
      rejected.offsets += is_good ? 0 : 1;
    }
  }

  static void spoil_copies(flowpass::allocation<int>& arena, std::mt19937& random) {
    auto& copies = arena.copies;
    if (copies.empty()) return;
    const std::size_t at = random() % copies.size();
    const std::uint64_t elsewhere = arena.blocks[random() % arena.blocks.size()].offset;
    const auto kind = random() % 4;
    if (kind == 0) copies.erase(copies.begin() + static_cast<std::ptrdiff_t>(at));
    if (kind == 1) std::ranges::reverse(copies);
    if (kind == 2) copies[at].from = elsewhere;
    if (kind == 3) copies[at].to = elsewhere;
  }

  /// One output, with its carrier, goes to where another starts.
  [[nodiscard]] std::function<std::optional<std::uint64_t>(int, int)> with_one_moved(
      const flowpass::allocation<int>& arena, std::mt19937& random) const {
    const auto place_of = [this](int at, int output) {
      return original[at].carries ? std::pair(original[at].owner, *original[at].carries) : std::pair(at, output);
    };
    const flowpass::block<int>& moved = arena.blocks[random() % arena.blocks.size()];
    return [&arena, place_of, place = place_of(moved.maker, moved.output),
            offset = arena.blocks[random() % arena.blocks.size()].offset](int at, int output) {
      return place_of(at, output) == place ? std::optional(offset) : arena(at, output);
    };
  }
};

/// Calls `property` for each random program, and for what `optimize` makes of it.
template <class Property>
rejections for_random_plannings(const Property& property) {
  rejections rejected;
  for_random_programs([&](const program& code, std::mt19937& random) {
    const std::uint64_t alignment = random() % 3 == 0 ? 8 : 1;
    property(planning{code, valid(flowpass::validate(code)), alignment, random() % 4 == 0}, random, rejected);
    property(planning{code, valid(flowpass::optimize(code)), alignment, random() % 4 == 0}, random, rejected);
  });
  return rejected;
}

/// One operand of one statement, and some other statement.
struct spot {
  program& code;
  int at;
  std::size_t index;
  int other;

  [[nodiscard]] statement& target() const { return code[at]; }
  [[nodiscard]] operand& used() const { return target().operands[index]; }
  [[nodiscard]] operand& next() const { return target().operands[(index + 1) % target().operands.size()]; }
};

void bypass_source(const spot& at) {
  const std::vector<operand>& earlier = at.code[at.used().source].operands;
  if (earlier.empty()) return;
  at.used().output = earlier.front().output;
  at.used().source = earlier.front().source;
}

void hoist(const spot& at) {
  statement& moved = at.target();
  if (moved.owner < 0) return;
  moved.body = at.code[moved.owner].body;
  moved.owner = at.code[moved.owner].owner;
}

void sink(const spot& at) {
  at.target().owner = at.code[at.other].owner;
  at.target().body = at.code[at.other].body;
}

void swap_arms(const spot& at) {
  for (statement& step : at.code.statements) {
    if (step.owner >= 0 && step.owner == at.target().owner && step.body < 2) step.body = 1 - step.body;
  }
}

void swap_carriers(const spot& at) {
  for (statement& step : at.code.statements) {
    if (step.owner == at.target().owner && step.carries && *step.carries < 2) step.carries = 1 - *step.carries;
  }
}

void change_kind(const spot& at) {
  using flowpass::body_kind;
  if (at.target().does == action::own)
    at.target().bodies = at.target().bodies == body_kind::once ? body_kind::repeat : body_kind::once;
}

void drop_control_edges(const spot& at) {
  std::erase_if(at.target().operands, [](const operand& used) { return used.output < 0; });
}

constexpr std::array<void (*)(const spot&), 11> changes{
    [](const spot& at) { at.target().operands.erase(at.target().operands.begin() + static_cast<int>(at.index)); },
    [](const spot& at) { at.used().source = at.other; },
    [](const spot& at) { at.used().output = at.used().output == 0 ? 1 : 0; },
    [](const spot& at) {
      std::swap(at.used().source, at.next().source);
      std::swap(at.used().output, at.next().output);
    },
    bypass_source,
    hoist,
    sink,
    swap_arms,
    swap_carriers,
    change_kind,
    drop_control_edges};

/// False where the interpreter could not tell what a statement forwards, or which slot of an owner is filled.
bool can_run(const program& code) {
  const auto forwards_one = [](const statement& step) {
    const auto is_data = [](const operand& used) { return used.output >= 0; };
    return !step.forwards() || (!step.operands.empty() && is_data(step.operands[0]) &&
                                (step.does != action::identity || std::ranges::count_if(step.operands, is_data) == 1));
  };
  const auto names_slots = [&](const statement& step) {
    return step.does != action::own || std::ranges::all_of(step.operands, [&](const operand& used) {
             const int owner = code[used.source].owner;
             return used.output < 0 || (used.slot < 0) == (owner >= 0 && code[owner].name == step.name);
           });
  };
  return std::ranges::all_of(code.statements, forwards_one) && std::ranges::all_of(code.statements, names_slots) &&
         flowpass::validate(code).has_value();
}

}  // namespace

TEST_CASE("optimize keeps the results of nested programs, and verify accepts it") {
  int removed = 0;
  for_random_programs([&](const program& code, std::mt19937& /*random*/) {
    const plan lean = valid(flowpass::optimize(code));
    const program fresh = rebuilt(code, lean);
    removed += code.size() - fresh.size();
    require(gives_in_any_order(fresh, results_of(code)), "other results from\n" + print(fresh) + "of");
    for (const auto& verdict : {valid(flowpass::verify(code, lean)), verdict_on(code, fresh)})
      require(verdict.exhaustive, flowpass::message(verdict) + " in\n" + print(fresh) + "of");
  });
  CHECK(removed > 0);
}

TEST_CASE("verify accepts each partition of a nested program") {
  int accepted = 0;
  for_random_programs([&](const program& code, std::mt19937& random) {
    const auto parts = flowpass::partition(code, [bits = random()](int at) { return (bits >> (at % 32)) & 1U; });
    if (!parts) return;  // A writer is apart from its storage.
    const auto verdict = valid(flowpass::verify(code, parts));
    require(verdict.exhaustive, flowpass::message(verdict));
    ++accepted;
  });
  CHECK(accepted > 0);
}

TEST_CASE("nested programs give the right bytes in the arena of an order") {
  const rejections rejected = for_random_plannings([](const planning& job, std::mt19937& random, rejections& count) {
    const auto order = valid(flowpass::order(job.source, job.bytes(), job.options()));
    const auto arena = valid(flowpass::allocate(job.source, order, job.bytes(), job.options()));
    require(order.lower_bound <= order.peak, "the lower bound of the order is too high");
    require(arena.lower_bound <= arena.size, "the lower bound of the arena is too high");
    job.require_right_bytes(order, arena, turns_of(order.ids), random, count);
    const auto both = valid(flowpass::plan_memory(job.source, job.bytes(), job.options()));
    if (both.order.ids != order.ids)
      job.require_right_bytes(both.order, both.arena, turns_of(both.order.ids), random, count);
  });
  CHECK(rejected.offsets > 0);
  CHECK(rejected.copies > 0);
}

TEST_CASE("nested programs give the right bytes in the arena of streams") {
  const rejections rejected = for_random_plannings([](const planning& job, std::mt19937& random, rejections& count) {
    flowpass::streams_options options{.effort = 0.2, .cluster_of = job.clusters()};
    if (random() % 2 == 0) options.count = 2;
    const auto launched = valid(flowpass::streams(job.source, [](int at) { return at % 4; }, options));
    const auto arena = valid(flowpass::allocate(job.source, launched, job.bytes(), job.options()));
    job.require_right_bytes(launched, arena, interleaving_of(launched, random), random, count);
  });
  CHECK(rejected.offsets > 0);
}

TEST_CASE("nested programs give the right bytes in the arena that streams fits into a capacity") {
  for_random_plannings([](planning job, std::mt19937& random, rejections& count) {
    const auto cost = [](int at) { return at % 4; };
    job.devices = random() % 4 == 0 ? 2 : 1;
    auto options = test::streams_with(job.bytes(), job.options(), {});
    if (random() % 2 == 0) options.count = 2;
    test::set_tight_capacity(job.source, cost, options, random() % 4);
    const auto launched = valid(flowpass::streams(job.source, cost, options));
    const auto arena = launched.arena.value_or(flowpass::allocation<int>{});
    const auto size = flowpass::check_arena(job.source, launched, arena, job.bytes(), job.options());
    require(valid(size) <= options.capacity, "the arena exceeds the capacity");
    if (job.devices == 1) job.require_right_bytes(launched, arena, interleaving_of(launched, random), random, count);
  });
}

TEST_CASE("check_arena accepts the arenas of nested programs on two devices") {
  for_random_plannings([](planning job, std::mt19937& /*random*/, rejections& /*count*/) {
    job.devices = 2;
    const auto both = valid(flowpass::plan_memory(job.source, job.bytes(), job.options()));
    const auto size = flowpass::check_arena(job.source, both.order, both.arena, job.bytes(), job.options());
    require(valid(size) <= both.arena.size, "check_arena needs more bytes");
  });
}

TEST_CASE("verify rejects each change to a nested program that a plain interpreter tells apart") {
  std::array<int, changes.size()> told_apart{};
  for_random_programs([&](const program& code, std::mt19937& random) {
    const program fresh =
        rebuilt(code, random() % 2 == 0 ? valid(flowpass::optimize(code)) : valid(flowpass::validate(code)));
    const std::vector<record> expected = results_of(code);
    const auto any_statement = [&] { return static_cast<int>(random() % fresh.statements.size()); };
    for (std::size_t attempt = 0; attempt < 2 * changes.size(); ++attempt) {
      program changed = fresh;
      const int at = any_statement();
      if (changed[at].operands.empty()) continue;
      changes.at(attempt % changes.size())({changed, at, random() % changed[at].operands.size(), any_statement()});
      if (!can_run(changed) || gives_in_any_order(changed, expected)) continue;
      ++told_apart.at(attempt % changes.size());
      require(!verdict_on(code, changed), "verify accepts\n" + print(changed) + "for");
    }
  });
  CHECK(std::ranges::count(told_apart, 0) == 0);
}

}  // namespace test::nested
