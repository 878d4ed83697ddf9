#include <flowpass/analysis/frames.hpp>
#include <flowpass/analysis/topological_order.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/validate.hpp>

#include "support/harness.hpp"

namespace {

std::string fault_in(const std::string& text) {
  return test::error_of(text, [](const auto& graph) { return flowpass::validate(graph); });
}

template <class Node = int, class Describe>
std::string fault_in_graph(Describe describe) {
  const auto result = flowpass::validate(flowpass::make_graph<Node>(describe));
  return result ? "no error" : flowpass::message(result.error());
}

std::string fault_in_slots(const std::vector<int>& slots) {
  return fault_in_graph([&](auto& out) {
    out.node(0);
    out.node(1);
    for (const int slot : slots) out.data(0, 1, {.input = slot});
  });
}

}  // namespace

TEST_CASE("a cycle is named in order, with no other node") {
  CHECK(fault_in("x>y y>z z>x s>x s>y z>t") == "the graph has a cycle: 'x' -> 'y' -> 'z' -> 'x'");
  CHECK(fault_in("s>s") == "the graph has a cycle: 's' -> 's'");
  CHECK(fault_in("r=recv[c](); s=send[c](r)") == "the graph has a cycle: 'r' -> 's' -> 'r'");
}

TEST_CASE("only a data edge from a next_iteration into a merge may close a cycle") {
  CHECK(fault_in(test::loop()) == "no error");
  CHECK(fault_in("e=enter[f](x); m=merge(e,^n); n=next_iteration(m)") == "the graph has a cycle: 'm' -> 'n' -> 'm'");
  CHECK(fault_in("m=merge(n); n=next_iteration(m)").starts_with("the merge 'm' has only back edges"));
}

TEST_CASE("unknown and duplicate nodes are named") {
  const long long far = GENERATE(1LL, -1LL, 1LL << 40U, 0xffffffffLL);
  CHECK(fault_in_graph<long long>([&](auto& out) {
          out.node(0);
          out.control(0, far);
        }) == "the graph has no node '" + std::to_string(far) + "'");
  CHECK(fault_in_graph<long long>([&](auto& out) {
          for (const long long node : {0LL, far, far}) out.node(node);
        }) == "duplicate node '" + std::to_string(far) + "'");
  CHECK(fault_in_graph<std::string>([](auto& out) { out.control("a", "b"); }) == "the graph has no node 'a'");
}

TEST_CASE("each role has its inputs and outputs") {
  for (const char* const node : {"identity()", "noop(x)", "constant(x)", "switch(x)", "merge()", "trigger(x)",
                                 "recv(x)", "send()", "enter[f](x,x)"}) {
    CHECK(fault_in(std::string("a=") + node).starts_with("node 'a' has the wrong number of data inputs"));
  }
  CHECK(fault_in("s=switch(x,p); a=pure(s:2)") == "node 's' has no output 2, which 'a' reads");
  CHECK(fault_in("g=noop(); a=pure(g)") == "node 'g' has no output 0, which 'a' reads");
  CHECK(fault_in("a=recv[c](); b=recv[c]()") == "nodes 'a' and 'b' are the same end of one channel");
}

TEST_CASE("input slots are filled once each, without gaps") {
  CHECK(fault_in_slots({1, flowpass::next_input, 2}) == "no error");
  CHECK(fault_in_slots({0, 2}) == "node '1' has no edge into its input 1");
  CHECK(fault_in_slots({2'000'000'000}) == "node '1' has no edge into its input 0");
  CHECK(fault_in_slots({0, 0}) == "node '1' has two edges into its input 0");
  CHECK(fault_in_slots({-1}) == "node '1' has no input -1");
}

TEST_CASE("frames are checked") {
  CHECK(fault_in("e=enter(x)") == "the enter 'e' names no frame");
  CHECK(fault_in("e=enter[f](x); a=pure(e,x)") == "node 'a' has inputs from different loop frames, among them 'x'");
  CHECK(fault_in("e=enter[f](x); d=enter[f](e)") == "'e' and 'd' enter one frame from two different frames");
  CHECK(fault_in("e=enter[f](x); a=loop_cond(e); b=loop_cond(e)") == "'a' and 'b' are two loop_conds of one frame");
  CHECK(fault_in("y=exit(x)") == "node 'y' belongs in a loop frame, but no enter leads to it");
  CHECK(fault_in("e=enter[f](x); d=enter[g](x); m=merge(e,n); n=next_iteration(d)").starts_with("node 'm' has inputs"));
}

TEST_CASE("a topological order ignores back edges") {
  CHECK(test::on_every_type(test::parse("n=next_iteration(b); b=pure(m); m=merge(e,n); e=enter[f](x)"),
                            [](const auto& g) { return test::names_of(g, *flowpass::topological_order(g)); }) ==
        "x e m b n");
}

TEST_CASE("frames nest") {
  const std::string nested = test::loop("i=enter[g](s:1); w=pure(i); b=exit(w)");
  CHECK(test::on_every_type(test::parse(nested),
                            [](const auto& graph) {
                              const auto nest = flowpass::frames(graph).value();
                              REQUIRE(nest.loops.size() == 2);
                              CHECK(test::names_of(graph, std::vector{nest.loops[0].enter, nest.loops[1].enter}) ==
                                    "e i");
                              CHECK((nest.loops[0].loop_cond && !nest.loops[1].loop_cond));
                              CHECK((!nest.loops[0].parent && nest.loops[1].parent == 0U));
                              std::string loops;
                              for (const auto& loop : nest.loop_of.by_id()) loops += loop ? std::to_string(*loop) : "-";
                              return loops;
                            }) ==
        "-0000011"
        "00-");
}
