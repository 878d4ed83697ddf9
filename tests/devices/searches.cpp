// What the searches for devices stand on, and how their times cross an entry.

#include <array>
#include <cstdint>
#include <limits>
#include <set>
#include <vector>

#include <flowpass/analysis/simulate.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/passes/detail/labelings.hpp>
#include <flowpass/passes/place.hpp>

#include "support/catch.hpp"

namespace {

/// Nodes that wait for nothing.
auto loose_nodes(int count) {
  return flowpass::make_graph<int>([count](auto& out) {
    for (int node = 0; node < count; ++node) out.node(node);
  });
}

constexpr auto on_the_one_device = [](int /*node*/) { return 0; };

/// When each of three nodes of cost 1 starts on one device.
template <class Priority>
std::array<int, 3> starts_by(std::array<Priority, 3> priority) {
  const flowpass::simulate_options options{.priority = [&](int node) { return priority.at(node); }};
  const auto run =
      flowpass::simulate(loose_nodes(3), on_the_one_device, [](int /*node*/) { return 1; }, options).value();
  return {run[0].start, run[1].start, run[2].start};
}

}  // namespace

TEST_CASE("annealing cools over its steps, and ends when it is told to") {
  flowpass::step_budget budget(100, {});
  std::vector<double> temperatures;
  const auto try_move = [&](double temperature, double /*done*/) {
    temperatures.push_back(temperature);
    return 2.0;
  };
  flowpass::anneal(budget, 8, {.first = 4}, [] { return true; }, try_move);
  CHECK(temperatures == std::vector<double>{4, 3, 2, 1});
  CHECK(budget.left() == 92);

  temperatures.clear();
  flowpass::anneal(budget, 8, {.first = 8, .last_share = 1.0 / 16}, [&] { return temperatures.size() < 3; }, try_move);
  CHECK(temperatures == std::vector<double>{8, 4, 2});
}

TEST_CASE("labelings visits each way once, and knows how many there are") {
  const auto check = [](const flowpass::detail::labelings& all, std::size_t expected) {
    std::set<std::vector<std::uint32_t>> seen;
    all.each([&](const auto& labels) { return seen.insert(labels).second; });
    CHECK(seen.size() == expected);
    CHECK(all.are_at_most(static_cast<double>(expected)));
    CHECK(!all.are_at_most(static_cast<double>(expected) - 1));
  };
  check({4, 3, false}, 81);
  check({6, 2, true}, 32);
  check({6, 6, true}, 203);
  check({0, 2, true}, 1);
}

TEST_CASE("a time that the user's ticks cannot hold is an overflow") {
  const auto cost = [](int /*node*/) { return std::int8_t{50}; };
  CHECK(flowpass::simulate(loose_nodes(2), on_the_one_device, cost).value().makespan == 100);
  CHECK(flowpass::simulate(loose_nodes(3), on_the_one_device, cost).error().what == flowpass::fault::overflow);
  const flowpass::simulate_options wide{.slots = [](int /*device*/) { return 3; }};
  CHECK(flowpass::simulate(loose_nodes(3), on_the_one_device, cost, wide).error().what == flowpass::fault::overflow);

  CHECK(flowpass::place(loose_nodes(4), std::array{0, 1}, cost).value().makespan == 100);
  CHECK(flowpass::place(loose_nodes(5), std::array{0, 1}, cost).error().what == flowpass::fault::overflow);

  const auto huge = [](int /*node*/) { return std::numeric_limits<float>::max() / 1.5F; };
  CHECK(flowpass::simulate(loose_nodes(2), on_the_one_device, huge).error().what == flowpass::fault::overflow);
  const auto past_63_bits = [](int /*node*/) { return std::uint64_t{3} << 62U; };
  CHECK(flowpass::simulate(loose_nodes(1), on_the_one_device, past_63_bits).error().what == flowpass::fault::overflow);
}

TEST_CASE("priorities of every kind of number keep their order") {
  constexpr std::array last_then_first{1, 2, 0};
  CHECK(starts_by<double>({-0.5, -2, 1e-300}) == last_then_first);
  CHECK(starts_by<std::int64_t>({-1, INT64_MIN, INT64_MAX}) == last_then_first);
  CHECK(starts_by<std::uint64_t>({UINT64_MAX - 1, 0, UINT64_MAX}) == last_then_first);
  CHECK(starts_by<double>({-0.0, 0.0, -0.0}) == std::array{0, 1, 2});
}
