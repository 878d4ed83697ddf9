// What `verify` and the checks say about graphs with bodies.

#include <map>
#include <string>

#include <flowpass/analysis/program_order.hpp>
#include <flowpass/analysis/verify.hpp>
#include <flowpass/io/verdict.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>

#include "bodies/program.hpp"
#include "support/planned.hpp"

namespace {

/// "ok", or the witness in words, for two graphs that start with `common`.
std::string compared(const std::string& common, const std::string& before, const std::string& after) {
  const auto found = flowpass::verify(test::string_graph(test::parse(common + "; " + before)),
                                      test::string_graph(test::parse(common + "; " + after)));
  if (!found.has_value()) return "error: " + flowpass::message(found.error());
  return found->exhaustive ? "ok" : flowpass::message(*found);
}

/// What `check_arena` says of the listed order. `offsets` names an output as `o:1`, or as `o` if it is 0.
std::string placed(const std::string& text, const std::map<std::string, std::uint64_t>& offsets,
                   const std::string& overwriters = "") {
  const test::planned job(text, {.overwriters = overwriters});
  const auto offset_of = [&](int node, int output) {
    const auto found = offsets.find(job.graph.op_of(node).name + (output == 0 ? "" : ":" + std::to_string(output)));
    return found == offsets.end() ? std::nullopt : std::optional(found->second);
  };
  return job.words(
      flowpass::check_arena(job.graph, flowpass::program_order(job.graph), offset_of, job.bytes(), job.options()));
}

std::string clash(const std::string& one, const std::string& other, int byte) {
  return "'" + one + "' and '" + other + "' may be alive together, and share the byte at " + std::to_string(byte);
}

}  // namespace

TEST_CASE("verify follows values through carriers, for any number of trips") {
  const std::string carriers = "a=carries[0]()/o; b=carries[1]()/o; c=carries[2]()/o; d=carries[3]()/o; !y=pure(o)";
  // What the last carrier is given first reaches the output only on the fourth trip.
  CHECK(compared(carriers, "o=repeat(x,x,x,x,0=b,1=c,2=d,3=a)", "o=repeat(x,x,x,p,0=b,1=c,2=d,3=a)") ==
        "'o' gets other values");
  CHECK(compared(carriers, "o=repeat(x,x,x,p,0=b,1=c,2=d,3=a)", "o=repeat(x,x,x,p,0=b,1=c,2=d,3=d)") ==
        "'o' gets other values");
  const std::string count = "b=carries[1]()/o; n=pure(b)/o; !y=pure(o:1)";
  CHECK(compared(count, "i=pure(); a=carries[0]()/o; o=repeat(i,x,0=a,1=n)", "o=repeat(1@x,1=n)") == "ok");
  // With no trip the output is the input, though nothing reads the carrier.
  CHECK(compared("n=pure(p)/o; !y=pure(o)", "a=carries[0]()/o; o=repeat(x,0=n)", "o=repeat(x,0=n)") ==
        "'y' gets other values");
}

TEST_CASE("verify compares every arm, and what an owner decides by") {
  const std::string arms = "a=pure(x)/o; b=pure(x)/o.1; c=pure(p)/o.1; !y=pure(o)";
  CHECK(compared(arms, "o=one_of(p,0=a,0=b)", "o=one_of(p,0=a,0=c)") == "'y' gets other values");
  CHECK(compared(arms, "o=one_of(p,0=a,0=b)", "o=one_of(x,0=a,0=b)") == "'y' gets other values");
  CHECK(compared("e=effect(x)/o; c=pure(e)/o", "o=repeat(?c)", "o=repeat(?e)") == "'o' gets other values");
  CHECK(compared("e=effect(x)/o", "o=repeat()", "o=once()") == "'o' gets other values");
}

TEST_CASE("verify lets only a pure computation leave its body") {
  const std::string loop = "o=repeat(p); e=effect(a)/o; !y=effect(x)";
  CHECK(compared(loop, "a=pure(x)/o", "a=pure(x)") == "ok");
  CHECK(compared(loop, "a=effect(x)/o", "a=effect(x)") == "'a' has moved into or out of a body");
  CHECK(compared(loop, "a=pure()/o", "a=pure()") == "'a' has moved into or out of a body");
  const std::string state = "v=variable(); o=repeat(); !y=effect(x,^o); ";
  CHECK(compared(state + "e=effect(*v,a)/o", "a=pure(v)/o", "a=pure(v)") == "'e' gets other values");
  CHECK(compared(state + "e=effect(a)/o", "a=pure(v)/o", "a=pure(v)") == "ok");
}

TEST_CASE("verify takes a capture to hold back the whole owner") {
  const std::string call = "a=effect(); e=effect()/o; !y=effect(x)";
  CHECK(compared(call, "o=once(^a); u=pure(a)/o", "o=once(); u=pure(a)/o") == "ok");
  CHECK(compared(call, "o=once(); u=pure(a)/o", "o=once()") == "'e' no longer waits for 'a'");
  CHECK(compared(call + "; o=once()", "f=effect(^e)/o", "f=effect()/o") == "'f' no longer waits for 'e'");
  CHECK(compared("s=switch(x,p); e=effect()/o; o=once(); !y=effect(x)", "u=pure(s:1)/o", "u=pure(x)/o")
            .starts_with("'e' now runs"));
}

TEST_CASE("verify lets a value hold back an owner within an opaque one") {
  using test::nested::action;
  test::nested::program code;
  code.statements = {{.does = action::print},
                     {.does = action::own, .bodies = flowpass::body_kind::once, .is_opaque = true},
                     {.does = action::own, .owner = 1, .bodies = flowpass::body_kind::once},
                     {.does = action::print, .owner = 2},
                     {.owner = 2, .operands = {{.source = 0}}},
                     {.does = action::identity, .owner = 1, .operands = {{.source = 0}}}};
  test::nested::program indirect = code;
  indirect[4].operands[0].source = 5;
  CHECK(flowpass::verify(indirect, code).value().exhaustive);
}

TEST_CASE("verify takes an owner in a loop of frames, on any part, and the deepest nest in one run") {
  const test::index_graph framed(
      test::parse(test::loop("a=carries[0]()/b; w=effect(a,m)/b; u=pure(t)/b; b=repeat(s:1,0=w)@1")));
  CHECK(flowpass::verify(framed, flowpass::optimize(framed)).value().exhaustive);
  CHECK(flowpass::verify(framed, flowpass::partition(framed, field(framed, &test::op::device))).value().exhaustive);

  std::string nest = "!y=pure(o0); o0=repeat(x,0=o1); c0=carries[0]()/o0; o256=effect(c255)/o255";
  for (int depth = 1; depth < 256; ++depth) {
    const std::string around = std::to_string(depth - 1);
    nest += test::numbered(
        "; c$=carries[0]()/o$; o$=repeat(c" + around + ",0=o" + std::to_string(depth + 1) + ")/o" + around, depth);
  }
  const test::index_graph deep(test::parse(nest));
  const auto verdict = flowpass::verify(deep, deep).value();
  CHECK((verdict.exhaustive && verdict.runs == 1));
}

TEST_CASE("check_arena lets arms share bytes, but not with a capture") {
  const std::string arms =
      "c=pure()<8>; a=pure(c)<8>/o; t=pure(a)<8>/o; b=pure()<8>/o.1; o=one_of(0=t,0=b)<8>; !y=pure(o)<8>";
  CHECK(placed(arms, {{"c", 0}, {"a", 8}, {"t", 16}, {"b", 16}, {"o", 16}, {"y", 0}}) == "no error");
  CHECK(placed(arms, {{"c", 0}, {"a", 8}, {"t", 16}, {"b", 8}, {"o", 16}, {"y", 0}}) == "no error");
  CHECK(placed(arms, {{"c", 0}, {"a", 8}, {"t", 16}, {"b", 0}, {"o", 16}, {"y", 0}}) == clash("c", "b", 0));
  CHECK(placed(arms, {{"c", 0}, {"a", 8}, {"t", 16}, {"b", 12}, {"o", 16}, {"y", 0}}) == clash("b", "o", 16));
}

TEST_CASE("check_arena lets a carried value be replaced in place only under may_overwrite") {
  const std::string loop = "i=pure()<8>; a=carries[0]()<8>/o; n=pure(a)<8>/o; o=repeat(i,0=n)<8>; !y=pure(o)<8>";
  CHECK(placed(loop, {{"i", 0}, {"o", 8}, {"n", 16}, {"y", 0}}) == "no error");
  CHECK(placed(loop, {{"i", 0}, {"o", 8}, {"n", 8}, {"y", 0}}) == clash("o", "n", 8));
  CHECK(placed(loop, {{"i", 0}, {"o", 8}, {"n", 8}, {"y", 0}}, "n") == "no error");
  CHECK(placed(loop, {{"i", 8}, {"o", 8}, {"n", 8}, {"y", 0}}, "n") == clash("i", "o", 8));
  CHECK(placed(loop, {{"i", 8}, {"o", 8}, {"n", 8}, {"y", 0}}, "n o") == "no error");
  CHECK(placed(loop + "; u=pure(i)/o", {{"i", 8}, {"o", 8}, {"n", 16}, {"y", 0}}, "o") == clash("i", "o", 8));
  CHECK(placed(loop, {{"i", 0}, {"o", 8}, {"a", 24}, {"n", 16}, {"y", 0}}).starts_with("output 0 of 'o' does not get"));
}

TEST_CASE("check_arena does the copies of an allocation") {
  const test::planned swap(
      "i=pure()<8>; j=pure()<8>; a=carries[0]()<8>/o; b=carries[1]()<8>/o; o=repeat(i,j,0=b,1=a)<8>; "
      "!y=pure(o,o:1)<8>");
  auto arena = swap.allocate().value();
  const auto verdict = [&] {
    return swap.words(
        flowpass::check_arena(swap.graph, flowpass::program_order(swap.graph), arena, swap.bytes(), swap.options()));
  };
  CHECK(verdict() == "no error");
  std::erase_if(arena.copies, [](const auto& copy) { return copy.when == flowpass::copy_time::end; });
  for (const int output : {0, 1}) {
    const int owner = swap.net.index_of("o");
    arena.copies.push_back({.owner = owner,
                            .output = output,
                            .source = owner,
                            .from = arena(owner, 1 - output),
                            .to = arena(owner, output).value_or(0),
                            .size = 8});
  }
  CHECK(verdict().starts_with("output 1 of 'o' does not get its value"));
}

TEST_CASE("check_arena lets no copy read an output that gathers the trips") {
  const test::planned scan("i=pure()<8>; a=carries[0]()<8>/o; n=pure(a)<8>/o; o=repeat(i,0=n,1=n); !y=pure(o,o:1)<8>");
  const int owner = scan.net.index_of("o");
  const auto bytes = [&](const flowpass::edge_ref<int>& edge) {
    return edge.source == owner && edge.output == 1 ? 24 : 8;
  };
  const auto order = flowpass::program_order(scan.graph);
  auto arena = flowpass::allocate(scan.graph, order, bytes).value();
  CHECK(flowpass::check_arena(scan.graph, order, arena, bytes).has_value());
  REQUIRE(arena.copies.back().output == 0);
  arena.copies.back().from = arena(owner, 1);
  CHECK(flowpass::check_arena(scan.graph, order, arena, bytes).error().what == flowpass::fault::bad_copy);
}

TEST_CASE("the bound of an order counts a kept carrier and its next value once") {
  const test::planned loop("i=pure()<4>; !a=carries[0]()<4>/o; n=identity(i)<4>/o; o=repeat(i,0=n)<4>");
  const auto order = loop.order().value();
  CHECK((order.peak == 8 && order.lower_bound == 8));
}

TEST_CASE("check_order asks only for the order within each body, and for an owner's waits") {
  const test::planned job("c=pure(); a=pure(c)/o; b=pure(a)/o; o=once(0=b); y=pure(o)");
  const auto judged = [&](const auto& run) { return flowpass::check_order(job.graph, run); };
  CHECK(judged(job.nodes("coaby")).has_value());
  CHECK(judged(job.nodes("cbaoy")).error().what == flowpass::fault::out_of_order);
  CHECK(judged(job.nodes("ocaby")).error().what == flowpass::fault::out_of_order);
  CHECK(judged(job.own_streams("caboy", "c", {{"o", "c"}})).has_value());
  CHECK(judged(job.own_streams("caboy", "c", {})).error().what == flowpass::fault::not_enforced);
}
