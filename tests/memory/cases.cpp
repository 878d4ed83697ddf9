#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <flowpass/io/arena_chart.hpp>
#include <flowpass/passes/partition.hpp>

#include "support/planned.hpp"

namespace {

using test::planned;

constexpr const char* two_towers = "a=pure()<100>; b=pure()<100>; c=pure(a)<1>; d=pure(b)<1>; !e=pure(c,d)";
constexpr const char* four_tens = "a=pure()<10>; b=pure(a)<10>; c=pure(b)<10>; !d=pure(c)<10>";
constexpr const char* late_reader = "a=pure()<8>; b=pure(a); c=pure(a); d=pure(b)<8>; !e=pure(d,c)";

}  // namespace

TEST_CASE("order finishes one tower before it starts the next") {
  const planned it(two_towers);
  const auto found = it.order().value();
  CHECK(test::names_of(it.graph, found) == "a c b d e");
  CHECK(std::array{found.listed_peak, found.peak, found.lower_bound} == std::array<std::uint64_t, 3>{201, 102, 102});
  CHECK(it.arena() == 201);
  CHECK(flowpass::allocate(it.graph, found, it.bytes()).value().size == 102);
}

TEST_CASE("order keeps program order where none is better, and counts a view's storage once") {
  const planned it("a=pure()<100>; v=view(a)<100>; i=identity(v)<100>; k=constant()<999>; b=pure(i,k)<10>; !c=pure(b)");
  const auto found = it.order().value();
  CHECK(test::names_of(it.graph, found) == "a v i k b c");
  CHECK(std::pair(found.peak, found.lower_bound) == std::pair<std::uint64_t, std::uint64_t>(110, 110));
  const auto made = it.allocate().value();
  CHECK(made(it.net.index_of("i")) == made(it.net.index_of("a")));
  CHECK(!made(it.net.index_of("k")));
}

TEST_CASE("order lowers the highest peak of several devices, each of which has its own arena") {
  const planned it(std::string(two_towers) +
                   "; f=pure()<90>@1; g=pure()<90>@1; h=pure(f)<1>@1; i=pure(g)<1>@1; !j=pure(h,i)@1");
  const auto found = it.order().value();
  CHECK(found.peak == 102);
  const auto made = flowpass::allocate(it.graph, found, it.bytes(), it.options()).value();
  REQUIRE(made.arenas.size() == 2);
  CHECK(std::pair(made.arenas[0].size, made.arenas[1].size) == std::pair<std::uint64_t, std::uint64_t>(102, 92));
}

TEST_CASE("storage that another device reads is kept until that reader is sure to have ended") {
  const std::string start = "a=pure()<8>; r=pure(a)@1; b=pure(";
  CHECK(planned(start + ")<8>; !c=pure(b)").arena() == 16);
  CHECK(planned(start + "^r)<8>; !c=pure(b)").arena() == 8);
  const planned it(start + ")<8>; !c=pure(b)");
  const auto parts = flowpass::partition(it.graph, it.options().device_of).value();
  const auto run = flowpass::order(parts, it.bytes(), it.options()).value();
  const auto made = flowpass::allocate(parts, run, it.bytes(), it.options()).value();
  CHECK(std::pair(made.arenas.at(0).size, made.arenas.at(1).size) == std::pair<std::uint64_t, std::uint64_t>(8, 8));
  CHECK(flowpass::check_arena(parts, run, made, it.bytes(), it.options()).value() == 8);
}

TEST_CASE("a node overwrites its input only where it may, is the last to use it, and fits") {
  CHECK(planned(four_tens).arena() == 20);
  CHECK(planned(four_tens, {"b c d"}).arena() == 10);
  CHECK(planned(four_tens, {"b c d"}).order().value().peak == 10);
  CHECK(planned("a=pure()<10>; !b=pure(a)<4>", {"b"}).arena() == 10);
  CHECK(planned("a=pure()<4>; !b=pure(a)<10>", {"b"}).arena() == 14);
  CHECK(planned("!a=pure()<10>; !b=pure(a)<10>", {"b"}).arena() == 20);
  CHECK(planned("a=variable()<10>; !b=pure(a)<10>", {"b"}).arena() == 10);
  const planned shared("a=pure()<10>; !b=pure(a)<10>; !c=pure(a)", {"b"});
  CHECK(shared.arena() == 20);
  CHECK(test::names_of(shared.graph, shared.order().value()) == "a c b");
  CHECK(flowpass::allocate(shared.graph, shared.streams().value(), shared.bytes(), shared.options()).value().size ==
        20);
}

TEST_CASE("a small value does not keep a large one's bytes if that costs more than it saves") {
  CHECK(planned("a=pure()<100>; b=pure(a)<1>; c=pure(b)<100>; !d=pure(b,c)", {"b"}).arena() == 101);
}

TEST_CASE("a small value frees the rest of the large one that it overwrites") {
  const planned it("a=pure()<100>; b=pure(a)<10>; c=pure(b)<90>; !e=effect(c,b)", {"b", "", 1, 100});
  const auto made = it.allocate().value();
  CHECK(made.size == 100);
  CHECK(it.words(flowpass::check_arena(it.graph, it.nodes("abce"), made, it.bytes(), it.options())) == "no error");
  CHECK(flowpass::allocate(it.graph, it.streams().value(), it.bytes(), it.options()).value().size == 100);
}

TEST_CASE("an output overwrites an input only if it fits before both are rounded up") {
  const planned it("a=pure()<16>; !b=pure(a)<64>", {.overwriters = "b", .alignment = 64});
  CHECK(it.arena() == 128);
  CHECK(it.order().value().peak == 128);
  CHECK(it.verdict(it.nodes("ab"), {{"a", 0}, {"b", 0}}) ==
        "'a' and 'b' may be alive together, and share the byte at 0");
}

TEST_CASE("an input of the graph is prefilled, unless the user says otherwise") {
  const std::string text = "!a=effect()<8>; t=pure(a)<64>; u=pure(t)<8>; !b=effect(^u)<8>; !y=pure(u,b)";
  const planned it(text);
  CHECK(it.order().value().peak == 88);
  CHECK(it.verdict(it.nodes("atuby"), {{"a", 0}, {"t", 8}, {"u", 72}, {"b", 8}}) ==
        "'b' and 't' may be alive together, and share the byte at 8");
  CHECK(planned(text, {.not_prefilled = "b"}).arena() == 80);
  const auto graph = flowpass::make_graph<int>([](auto& out) {
    for (int node = 0; node < 4; ++node) out.node(node, {.keep = node >= 2});
    out.data(0, 1);
    out.control(1, 2);
    out.data(2, 3);
  });
  CHECK(flowpass::allocate(graph, [](const auto& /*edge*/) { return 10; }).value().size == 20);
}

TEST_CASE("any output that nothing reads can have a size, and results with none are named") {
  const planned it("a=pure()<10>; b=pure(a)<10>; !c=pure(b); !v=view(b)");
  CHECK(it.allocate().value().without_room == it.nodes("c"));
  const auto sizes = [&](int node) { return node == 1 ? std::vector{999, 0, 400} : std::vector{7}; };
  const flowpass::memory_options options{.result_bytes = sizes};
  const auto made = flowpass::allocate(it.graph, it.bytes(), options).value();
  CHECK(made.size == 420);
  CHECK(made.without_room.empty());
  CHECK(flowpass::check_arena(it.graph, it.nodes("abcv"), made, it.bytes(), options).value() == 420);
}

TEST_CASE("storage with no size is as large as its views, and one with a size is not made larger") {
  const planned it("a=pure(){1}; v=view(a)<32>; b=pure(){1}<32>; !c=pure(v,b){1}");
  CHECK(it.arena() == 64);
  CHECK(it.simulate().value().devices[0].peak_bytes == 64);
  CHECK(it.verdict(it.nodes("avbc"), {{"a", 0}, {"b", 16}}) ==
        "'a' and 'b' may be alive together, and share the byte at 16");
  CHECK(planned("a=pure()<4>; v=view(a)<4000>; !c=pure(v)").arena() == 4);
}

TEST_CASE("an edge that does not hold its target back frees no bytes on another device") {
  for (const std::string middle :
       {"o=opaque(a)@1; t=pure(o)<64>", "o=pure(a)@1; i=effect(); m=merge(o,i); t=pure(m)<64>"}) {
    const planned it("a=pure()<64>; " + middle + "; !e=effect(t)");
    CHECK(it.arena() == 128);
    CHECK(it.verdict(flowpass::program_order(it.graph).value(), {{"a", 0}, {"t", 0}}) ==
          "'a' and 't' may be alive together, and share the byte at 0");
  }
  CHECK(planned("a=pure()<64>; o=opaque(a)@1; t=pure(o,^o)<64>; !e=effect(t)").arena() == 64);
}

TEST_CASE("a run counts an overwrite as an order does, where the other readers have ended") {
  const auto peak = [](const std::string& text) {
    return planned(text, {"b"}).simulate().value().devices[0].peak_bytes;
  };
  CHECK(peak("a=pure(){1}<100>; !b=pure(a){1}<100>") == 100);
  CHECK(peak("a=pure(){1}<100>; v=view(a)<100>; !b=pure(v){1}<100>") == 100);
  CHECK(peak("a=pure(){1}<100>; !b=pure(a){1}<101>") == 201);
  CHECK(peak("!a=pure(){1}<100>; !b=pure(a){1}<100>") == 200);
  CHECK(peak("a=pure(){1}<100>; !b=pure(a){1}<100>; !c=pure(a){1}") == 200);
  CHECK(peak("a=pure(){1}<100>; !b=pure(a){1}<100>; !c=pure(a){1}@1") == 200);
}

TEST_CASE("a run follows an order or streams") {
  const planned it("a=pure(){5}@1; b=pure(a){1}; c=pure(){3}; !d=pure(b,c){1}");
  CHECK(it.simulate().value().makespan == 7);
  const auto in_order = it.simulate(it.nodes("abcd")).value();
  CHECK(in_order.makespan == 10);
  CHECK(std::pair(in_order[2].ready, in_order[2].start) == std::pair<std::int64_t, std::int64_t>(0, 6));
  CHECK(in_order.critical_path_time == 7);
  CHECK(it.words(it.simulate(it.nodes("bacd"))) == "'b' is launched before 'a', which it must wait for");
  const planned wide("a=effect(){1}; b=pure(a){2}; c=pure(a){2}; !d=pure(b,c){1}");
  CHECK(wide.simulate(wide.streams().value()).value().makespan == 4);
  CHECK(wide.simulate(wide.own_streams("abcd", "c", {{"c", "b"}, {"d", "c"}})).value().makespan == 6);
}

TEST_CASE("in a plan a send keeps its device until its bytes are out") {
  const planned it("a=pure()<8>; s=send[k](a); b=pure(){1}; r=recv[k]()<8>@1; !c=pure(r)@1");
  CHECK(it.simulate().value()[2].start == 0);
  CHECK(it.simulate(it.nodes("asbrc")).value()[2].start == 8);
}

TEST_CASE("offsets are aligned, and a prefilled input is alive from the start") {
  const auto made = planned("a=pure()<3>; b=pure()<65>; !c=pure(a,b)<1>", {.alignment = 64}).allocate().value();
  CHECK(made.size == 256);
  CHECK(std::ranges::all_of(made.blocks, [](const auto& it) { return it.offset % 64 == 0; }));
  const std::string late = "a=pure()<10>; b=pure(a); i=effect()<10>; !c=pure(b,i)";
  CHECK(planned(late).arena() == 10);
  CHECK(planned(late, {.prefilled = "i"}).arena() == 20);
}

TEST_CASE("either input of a merge lasts as long as what the merge yields") {
  const planned it("s=switch(x,p); f=pure(s:0)<8>; t=pure(s:1)<8>; m=merge(f,t)<8>; u=pure(m)<8>; !v=pure(u,m)", {"u"});
  CHECK(it.arena() == 24);
  CHECK(!it.allocate().value()(it.net.index_of("m")));
}

TEST_CASE("what cannot be planned is an error that names its cause") {
  const planned loop(test::loop());
  const std::string refusal = "cannot plan through the loop that 'e' enters; plan its body as a graph of its own";
  CHECK(loop.words(loop.order()) == refusal);
  CHECK(loop.words(loop.allocate()) == refusal);
  CHECK(loop.words(loop.streams()) == refusal);
  const planned tight(four_tens, {.capacity = 19});
  CHECK(tight.words(tight.allocate()) == "the capacity is too small: 20 bytes are alive at step 1, in 'a', 'b'");
  CHECK(planned(four_tens, {.alignment = 0}).allocate().error().what == flowpass::fault::bad_alignment);
  CHECK(tight.streams(0).error().what == flowpass::fault::no_devices);
  CHECK(tight.streams(5000).error().what == flowpass::fault::too_many_streams);
  const planned huge("a=pure()<3000000000000000000>; !b=pure(a)<3000000000000000000>");
  CHECK(huge.words(huge.order()) == "with 'b' the sizes add up to 2^62 bytes or more");
}

TEST_CASE("a launch order or offsets may be the result of a pass, whose error is handed on") {
  const planned towers(two_towers);
  const auto& graph = towers.graph;
  const auto bytes = towers.bytes();
  const auto found = flowpass::order(graph, bytes);
  const auto arena = flowpass::allocate(graph, found, bytes);
  CHECK(flowpass::check_arena(graph, found, arena, bytes).value() == 102);
  CHECK(flowpass::allocate(graph, flowpass::program_order(graph), bytes).value().size == 201);
  CHECK(flowpass::check_order(graph, towers.streams()).value() == 5);
  CHECK(flowpass::allocate(graph, towers.streams(), bytes).value().size == 202);

  CHECK(flowpass::allocate(graph, towers.streams(0), bytes).error().what == flowpass::fault::no_devices);
  CHECK(flowpass::check_order(graph, towers.streams(0)).error().what == flowpass::fault::no_devices);
  const auto too_small = flowpass::allocate(graph, found, bytes, flowpass::memory_options{.capacity = 1});
  CHECK(flowpass::check_arena(graph, found, too_small, bytes).error().what == flowpass::fault::over_capacity);
}

TEST_CASE("streams counts in the user's type of time, and reports a makespan that does not fit it") {
  const planned chain(four_tens);
  const auto with_cost = [&](auto cost) {
    return flowpass::streams(chain.graph, [cost](auto /*node*/) { return cost; });
  };
  CHECK(with_cost(std::uint8_t{63}).value().makespan == 252);
  CHECK(with_cost(0.25F).value().makespan == 1);
  CHECK(with_cost(std::uint8_t{64}).error().what == flowpass::fault::overflow);
  CHECK(with_cost(UINT64_MAX).error().what == flowpass::fault::overflow);
  CHECK(with_cost(1e38F).error().what == flowpass::fault::overflow);
}

TEST_CASE("a diamond takes two streams and two waits") {
  const planned it("a=effect(){1}; b=pure(a){2}; c=pure(a){2}; !d=pure(b,c){1}");
  const auto found = it.streams().value();
  CHECK(std::array<std::size_t, 2>{found.count, found.wait_count} == std::array<std::size_t, 2>{2, 2});
  CHECK(std::pair(found.makespan, found.lower_bound) == std::pair<std::int64_t, std::int64_t>(4, 4));
  CHECK(flowpass::check_order(it.graph, found).value() == 4);
  const auto one = it.streams(1).value();
  CHECK(std::array<std::size_t, 2>{one.count, one.wait_count} == std::array<std::size_t, 2>{1, 0});
  CHECK(one.makespan == 6);
  CHECK(planned("a=effect(); b=pure(a)@1; !c=pure(b)").streams().value().wait_count == 2);
  CHECK(planned("").streams(2).value().count == 0);
}

TEST_CASE("under streams a value does not take bytes that another stream may still be reading") {
  const planned it(late_reader);
  CHECK(it.arena() == 8);
  const auto run = it.own_streams("abcde", "c", {{"c", "a"}, {"e", "c"}});
  CHECK(flowpass::allocate(it.graph, run, it.bytes()).value().size == 16);
  CHECK(it.verdict(run, {{"a", 0}, {"d", 0}}) == "'a' and 'd' may be alive together, and share the byte at 0");
  CHECK(it.verdict(it.own_streams("abcde", "c", {{"c", "a"}, {"d", "c"}}), {{"a", 0}, {"d", 0}}) == "no error");
}

TEST_CASE("the checks name what is wrong with a user's own order, streams and offsets") {
  const planned it(late_reader, {.alignment = 4, .capacity = 16});
  const auto order_verdict = [&](const auto& run) { return it.words(flowpass::check_order(it.graph, run)); };
  CHECK(order_verdict(it.nodes("abdce")) == "no error");
  CHECK(order_verdict(it.nodes("adbce")) == "'d' is launched before 'b', which it must wait for");
  CHECK(order_verdict(it.nodes("abcd")) == "the order must list 'e' exactly once");
  CHECK(order_verdict(it.nodes("aabcde")) == "the order must list 'a' exactly once");
  CHECK(order_verdict(it.own_streams("abcde", "c", {{"c", "a"}})) == "nothing makes 'e' wait for 'c'");
  CHECK(order_verdict(it.own_streams("abcde", "c", {{"c", "b"}, {"d", "c"}})) == "no error");
  CHECK(order_verdict(it.own_streams("abcde", "c", {{"c", "d"}})) ==
        "'c' is launched before 'd', which it must wait for");
  CHECK(it.verdict(it.nodes("abcde"), {{"a", 0}, {"d", 4}}) == "no error");
  CHECK(it.verdict(it.nodes("abdce"), {{"a", 0}, {"d", 4}}) ==
        "'a' and 'd' may be alive together, and share the byte at 4");
  CHECK(it.verdict(it.nodes("abcde"), {{"a", 0}}) == "the value of 'd' has no offset");
  for (const std::uint64_t offset : {2, 12})
    CHECK(it.verdict(it.nodes("abcde"), {{"a", 0}, {"d", offset}}).find("is not aligned, or runs past") !=
          std::string::npos);
}

TEST_CASE("too many values for a table of races still share bytes along each stream") {
  constexpr int chains = 3;
  const auto graph = flowpass::make_graph<int>([](auto& out) {
    for (int node = 0; node < 8400; ++node) {
      out.node(node);
      if (node >= chains) out.data(node - chains, node);
    }
  });
  const auto ten = [](const auto& /*it*/) { return 10; };
  const auto run = flowpass::streams(graph, ten).value();
  const auto made = flowpass::allocate(graph, run, ten).value();
  CHECK(made.size == std::uint64_t{20} * chains);
  CHECK(flowpass::check_arena(graph, run, made, ten).value() == made.size);
}

TEST_CASE("the chart of an arena names the values at the peak, as text") {
  const planned it(two_towers);
  const std::string chart =
      flowpass::arena_svg(it.allocate().value(), [&](int node) { return "<" + it.net.ops[node].name; });
  CHECK(chart.find("Arena: 201 B, for a peak of 201 B") != std::string::npos);
  CHECK(chart.find("Alive at the peak, step 2") != std::string::npos);
  CHECK(chart.find(">&lt;c</text>") != std::string::npos);
  CHECK(chart.find("<title>&lt;d: 1 bytes at") != std::string::npos);
}
