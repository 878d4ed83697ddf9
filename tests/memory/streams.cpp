// Streams that know of sizes, a capacity or shares.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <flowpass/passes/detail/sized_streams/range_tree.hpp>

#include "support/catch.hpp"
#include "support/planned.hpp"
#include "support/sized_streams.hpp"

namespace {

using test::field;
using test::op;
using test::planned;

/// Six slices, each of which is large only for a moment.
const std::string slices = "s=pure(){1}<10> " + test::repeated(6, "big$=pure(s){4}<1000> ") +
                           test::repeated(6, "small$=pure(big$){1}<1> ") +
                           "!join=pure(small0,small1,small2,small3,small4,small5){1}";

auto sized(const planned& job, std::optional<std::size_t> count, std::optional<std::uint64_t> capacity = {}) {
  return flowpass::streams(job.graph, field(job.graph, &op::cost),
                           test::streams_with(job.bytes(), job.options(), count, capacity));
}

template <class Run>
std::uint64_t arena_for(const planned& job, const Run& run) {
  return flowpass::allocate(job.graph, run, job.bytes(), job.options()).value().size;
}

/// A plan within a capacity, once the checks and the simulator have agreed with it.
auto fitted(const planned& job, std::optional<std::size_t> count, std::uint64_t capacity) {
  auto run = sized(job, count, capacity).value();
  const auto arena = run.arena.value_or(flowpass::allocation<int>{});
  REQUIRE(run.arena.has_value());
  CHECK(arena.size <= capacity);
  CHECK(job.words(flowpass::check_order(job.graph, run, job.clusters())) == "no error");
  CHECK(flowpass::check_arena(job.graph, run, arena, job.bytes(), job.options()).value() == arena.size);
  return run;
}

/// Four stages on a device each. A forward step keeps 100 bytes for its backward step, and hands on 10.
std::string pipeline(int batches) {
  std::string forward;
  std::string backward;
  for (int stage = 0; stage < 4; ++stage) {
    const std::string before = stage == 0 ? "()" : test::numbered("(out$_#)", stage - 1);
    const std::string after = stage == 3 ? "" : test::numbered(",back$_#", stage + 1);
    forward += test::numbered("kept$_#=pure" + before + "{1}<100>@$ out$_#=pure(kept$_#)<10>@$ ", stage);
    backward.insert(0, test::numbered("back$_#=pure(kept$_#" + after + "){2}<10>@$ ", stage));
  }
  std::ranges::replace(forward, '#', '$');
  std::ranges::replace(backward, '#', '$');
  return test::repeated(batches, forward) + test::repeated(batches, backward);
}

}  // namespace

TEST_CASE("with sizes, one stream runs the order of order") {
  const planned job("w=constant() " + slices);
  const auto run = sized(job, 1).value();
  CHECK(run.handles == job.order().value().handles);
  CHECK(arena_for(job, run) == 1015);
  CHECK_FALSE(run.arena.has_value());
}

TEST_CASE("of streams that are equally fast, those with the smaller arena are taken") {
  const planned job(slices);
  const auto plain = job.streams(2).value();
  const auto lean = sized(job, 2).value();
  CHECK((plain.makespan == 17 && lean.makespan == 17));
  CHECK(arena_for(job, plain) > 6000);
  CHECK(arena_for(job, lean) <= 2016);
}

TEST_CASE("a capacity buys as much speed as it can") {
  const planned job(slices);
  for (const std::optional<std::size_t> count : {std::optional<std::size_t>(), std::optional<std::size_t>(6)}) {
    CHECK(fitted(job, count, 1015).makespan == 32);
    CHECK(fitted(job, count, 2100).makespan == 17);
    CHECK(fitted(job, count, 3100).makespan == 12);
    CHECK(fitted(job, count, UINT64_MAX).makespan == 7);
    CHECK(job.simulate(fitted(job, count, 3100)).value().makespan == 12);
  }
}

TEST_CASE("a capacity that the fastest streams fit adds no wait") {
  const planned job(slices);
  CHECK(fitted(job, {}, 7000).wait_count == job.streams().value().wait_count);
}

TEST_CASE("a capacity that nothing fits is an error with the least that does") {
  const planned job(slices);
  CHECK(job.words(sized(job, 2, 1014)) == "the nodes do not fit in the memory; the least limit found is 1015");
}

TEST_CASE("a pipeline keeps its speed with the memory of one batch for each stage") {
  const planned job(pipeline(12));
  const auto fastest = fitted(job, 1, UINT64_MAX).makespan;
  CHECK(fastest <= job.streams(1).value().makespan);
  CHECK(fitted(job, 1, 480).makespan == fastest);
}

TEST_CASE("an overwrite that must wait for another reader is taken only where the capacity needs it") {
  const planned job("a=pure()<100> b=pure(a){5}<1> c=pure(a){5}<100> !d=pure(b,c)", {.overwriters = "c"});
  CHECK(fitted(job, 2, 201).makespan == 5);
  CHECK(fitted(job, 2, 101).makespan == 10);
}

TEST_CASE("scratch is alive while its node runs") {
  const planned job("k=constant() a=pure(){3} b=pure(){3} c=pure(){3} d=pure(){3}");
  const flowpass::memory_options memory{.scratch_bytes = [](int /*node*/) { return 50; }};
  const auto run =
      flowpass::streams(job.graph, field(job.graph, &op::cost), test::streams_with(job.bytes(), memory, 4, 100))
          .value();
  CHECK(run.makespan == 6);
  CHECK(flowpass::check_arena(job.graph, run, run.arena.value_or(flowpass::allocation<int>{}), job.bytes(), memory)
            .value() == 100);
}

TEST_CASE("many values take the bytes of one that many read") {
  std::string readers = "r0";
  for (int at = 1; at < 40; ++at) readers += test::numbered(",r$", at);
  const planned job("a=pure(){1}<4000> " + test::repeated(40, "r$=pure(a){1} ") + "!m=pure(" + readers + ") " +
                        test::repeated(40, "!t$=pure(){1}<100> "),
                    {.not_prefilled = test::repeated(40, "t$ ")});
  CHECK(fitted(job, 8, 4000).makespan <= 12);
}

TEST_CASE("what is there before the run has no stream, and nothing waits for it") {
  const planned job("w=constant() v=variable() a=pure(w){1}<8> b=pure(a,v){1}<8> !c=pure(b,w){1}<8>");
  const auto run = job.streams().value();
  CHECK((run.count == 1 && run.wait_count == 0 && run.size() == 5));
  CHECK((run.stream_of[0] == flowpass::no_id && run.stream_of[1] == flowpass::no_id));
  CHECK(job.words(flowpass::check_order(job.graph, run)) == "no error");
  CHECK(arena_for(job, run) == 16);
  const auto simulated = job.simulate(run).value();
  CHECK((simulated.makespan == 3 && simulated.devices[0].slots == 1));
  CHECK(fitted(planned("w=constant() v=variable()"), 2, 0).count == 0);
  CHECK(flowpass::streams(job.graph, [](int /*node*/) { return 0; }, {.count = 1}).value().stream_of[0] == 0);
}

TEST_CASE("with no limit, a branch takes the stream of one that has ended") {
  std::string text = "j0=pure()";
  for (int at = 0; at < 5; ++at)
    text += test::numbered(" a$=pure(j$) b$=pure(j$) c$=pure(j$) j" + std::to_string(at + 1) + "=pure(a$,b$,c$)", at);
  const auto run = planned(text).streams().value();
  CHECK((run.count == 3 && run.wait_count == 20));
}

TEST_CASE("a constant that costs something, waits, or is in a cluster has a stream") {
  for (const std::string text :
       {"w=constant(){1} a=pure(w)", "w=constant(^e) a=pure(w)", "w=constant()#K a=pure(w)#K"}) {
    const planned job(text);
    CHECK(job.streams().value().stream_of[job.net.index_of("w")] == 0);
  }
}

TEST_CASE("with shares, no stream is added that gains nothing, and the makespan is that of simulate") {
  const planned job(test::repeated(8, "a$=pure(){60}<10> b$=pure(a$){60} "));
  const auto cost = field(job.graph, &op::cost);
  for (const auto& [fraction, streams] : {std::pair(1.0, 1U), {0.6, 2U}, {0.5, 2U}, {0.25, 4U}, {0.0, 8U}}) {
    const auto share = [fraction = fraction](int /*node*/) { return fraction; };
    flowpass::streams_options options{.bytes = job.bytes(), .share = share};
    for (int round = 0; round < 4; ++round) {
      CAPTURE(fraction, round);
      options.count = round % 2 == 0 ? std::nullopt : std::optional<std::size_t>(8);
      options.capacity = round < 2 ? std::nullopt : std::optional<std::uint64_t>(80);
      const auto run = flowpass::streams(job.graph, cost, options).value();
      const flowpass::simulate_options machine{.follow = run, .share = share};
      CHECK(run.count == streams);
      CHECK(run.makespan == run.lower_bound);
      CHECK(run.makespan ==
            flowpass::simulate(job.graph, field(job.graph, &op::device), cost, machine).value().makespan);
    }
  }
}

TEST_CASE("each device gets the streams that it gains from") {
  const planned job(test::repeated(3, "a$=pure(){5} b$=pure(){15}@1 "));
  const auto device = field(job.graph, &op::device);
  const flowpass::streams_options options{.device_of = device,
                                          .share = [&](int node) { return device(node) == 0 ? 1 : 0; }};
  const auto run = flowpass::streams(job.graph, field(job.graph, &op::cost), options).value();
  CHECK((run.count == 4 && run.makespan == 15));
}

TEST_CASE("streams refuses a share above 1") {
  const planned job("a=pure(){1}");
  const flowpass::streams_options options{.share = [](int /*node*/) { return 2; }};
  CHECK(flowpass::streams(job.graph, field(job.graph, &op::cost), options).error().what == flowpass::fault::bad_share);
}

TEST_CASE("range_tree agrees with an array") {
  for (flowpass::node_id size = 1; size < 40; ++size) {
    std::mt19937 random(size);
    flowpass::detail::range_tree tree(size);
    std::vector<std::int64_t> plain(size, 0);
    for (int round = 0; round < 100; ++round) {
      const auto from = static_cast<flowpass::node_id>(random() % size);
      const auto to = static_cast<flowpass::node_id>(from + 1 + (random() % (size - from)));
      REQUIRE(tree.greatest(from, to) == *std::max_element(plain.begin() + from, plain.begin() + to));
      const auto bytes = static_cast<std::int64_t>(random() % 21) - 10;
      tree.add(from, to, bytes);
      for (flowpass::node_id at = from; at < to; ++at) plain[at] += bytes;
    }
  }
}
