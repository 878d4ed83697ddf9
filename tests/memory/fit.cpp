#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <flowpass/analysis/verify.hpp>
#include <flowpass/io/tradeoff_chart.hpp>
#include <flowpass/passes/plan_memory.hpp>

#include "support/planned.hpp"

namespace {

using Catch::Contains;
using test::planned;

constexpr const char* twin_towers =
    "a=pure(){4}<100>; b=pure(){4}<100>; c=pure(a){1}<1>; d=pure(b){1}<1>; !e=pure(c,d){1}";
/// `a` is read again at the end, and is cheap to make.
constexpr const char* held_long =
    "a=pure(){1}<100>; b=pure(a){5}<10>; c=pure(b){5}<100>; d=pure(c){5}<10>; !e=pure(d,a){5}";

auto fastest_within(const planned& net, std::uint64_t capacity, std::size_t streams, double effort = 1) {
  auto options = net.options();
  options.capacity = capacity;
  options.effort = effort;
  return flowpass::plan_memory(net.graph, field(net.graph, &test::op::cost), net.bytes(), options,
                               flowpass::speed_options{.streams = streams});
}

/// The judges accept it, and a run that follows it takes the time that it says.
template <class Plan>
void require_sound(const planned& net, const Plan& made, std::uint64_t capacity) {
  auto options = net.options();
  options.capacity = capacity;
  REQUIRE(flowpass::verify(net.graph, made.graph).value());
  REQUIRE(net.words(flowpass::check_order(made.graph, made.streams)) == "no error");
  REQUIRE(flowpass::check_arena(made.graph, made.streams, made.arena, net.bytes(), options).value() == made.arena.size);
  const flowpass::simulate_options machine{.follow = made.streams};
  REQUIRE(
      flowpass::simulate(made.graph, options.device_of, field(net.graph, &test::op::cost), machine).value().makespan ==
      made.makespan);
}

/// Each node reads the one before it or a recent one, and often one from long ago.
std::string random_net_text(std::mt19937& random) {
  const std::size_t count = 6 + (random() % 14);
  std::string text = "n0=pure(){1}<20>";
  for (std::size_t node = 1; node < count; ++node) {
    text += std::string(node + 1 == count ? "; !n" : "; n") + std::to_string(node);
    text += random() % 6 == 0 ? "=effect(n" : "=pure(n";
    text += std::to_string(node - 1 - (node > 1 ? random() % 2 : 0)) + ",n" + std::to_string(random() % node);
    text += "){" + std::to_string(1 + (random() % 9)) + "}<" + std::to_string(1 + (random() % 60)) + ">";
  }
  return text;
}

}  // namespace

TEST_CASE("plan_memory runs nodes side by side only where there is room") {
  const planned net(twin_towers);
  const auto roomy = fastest_within(net, 202, 2).value();
  CHECK(roomy.makespan == 6);
  require_sound(net, roomy, 202);
  const auto tight = fastest_within(net, 102, 2).value();
  CHECK(tight.makespan == 11);
  CHECK(tight.copies == 0);
  require_sound(net, tight, 102);
}

TEST_CASE("plan_memory recomputes only where no order fits") {
  const planned net(held_long);
  CHECK(fastest_within(net, 210, 1).value().copies == 0);
  const auto lean = fastest_within(net, 150, 1).value();
  CHECK(lean.copies == 1);
  CHECK(lean.added_cost == 1);
  CHECK(lean.makespan == 22);
  require_sound(net, lean, 150);
}

TEST_CASE("plan_memory gives the least capacity that it found") {
  const planned net(held_long);
  const auto refused = fastest_within(net, 109, 2);
  CHECK(refused.error().what == flowpass::fault::memory_too_small);
  CHECK(refused.error().number == 110);
}

TEST_CASE("plan_memory hands on the errors of its passes") {
  CHECK(fastest_within(planned(held_long), 500, 0).error().what == flowpass::fault::no_devices);
}

TEST_CASE("the least capacity succeeds, and so does each above it, with a sound plan") {
  constexpr double effort = 0.01;
  std::mt19937 random(25);
  std::size_t copies = 0;
  for (std::size_t round = 0; round < 30; ++round) {
    const std::string text = random_net_text(random);
    INFO(text);
    const planned net(text, {.alignment = round % 2 == 0 ? 1U : 8U});
    const std::size_t streams = 1 + (round % 3);
    const auto least = static_cast<std::uint64_t>(fastest_within(net, 0, streams, effort).error().number);
    for (const std::uint64_t capacity : {least, least + 1, least + (least / 4)}) {
      const auto made = fastest_within(net, capacity, streams, effort).value();
      require_sound(net, made, capacity);
      copies += made.copies;
    }
  }
  CHECK(copies > 0);
}

TEST_CASE("the chart of time against memory has the best plans, each with its means") {
  const std::vector<flowpass::tradeoff_point> points{
      {4000, 10, true, 0},  {1000, 30, false, 7}, {2500, 25, true, 9},
      {2000, 20, false, 0}, {3000, 15, true, 2},  {1, std::numeric_limits<double>::quiet_NaN()}};
  CHECK(flowpass::best_tradeoffs(points).size() == 4);
  const std::string chart = flowpass::tradeoff_svg(points, 1e-3);
  CHECK_THAT(chart, Contains("1,000 bytes, 30 ms: 7 recomputed") && Contains("20 ms: order alone") &&
                        Contains("15 ms: streams, 2 recomputed") && Contains("10 ms: streams<"));
  CHECK_THAT(chart, !Contains("9 recomputed"));
  CHECK_THAT(flowpass::tradeoff_svg({{0, 0}}), !Contains("nan") && !Contains("inf"));
  CHECK_THAT(flowpass::tradeoff_svg({}), Contains("</svg>"));
}
