#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/decluster.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/passes/partition/blocking_order.hpp>
#include <flowpass/passes/schedule_recvs.hpp>

#include "support/harness.hpp"

namespace {

using test::canonical;
using test::field;
using test::op;

const auto optimize = [](const auto& graph) { return flowpass::optimize(graph, field(graph, &op::device)); };
const auto reduce = [](const auto& graph) { return flowpass::transitive_reduction(graph); };
const auto partition = [](const auto& graph) {
  return flowpass::partition(graph, field(graph, &op::device),
                             flowpass::partition_options{.cluster_of = field(graph, &op::cluster)});
};
const auto decluster = [](const auto& graph) {
  return flowpass::decluster(graph, field(graph, &op::cluster), test::decluster_options(graph));
};

void check_becomes(const std::string& before, const std::string& after) {
  const test::net result = test::rewritten(before, optimize);
  CHECK(canonical(result) == canonical(after));
  CHECK(optimize(test::index_graph(result)).value().edits().empty());
}

void check_unchanged(const std::string& text) { check_becomes(text, text); }

std::string reduced(const std::string& text) { return canonical(test::rewritten(text, reduce)); }

/// Node 0 is a loop that carries two values. Only the first is an output of the graph.
auto two_carried(bool loop_is_pure) {
  return flowpass::make_graph<int>([=](flowpass::describer<int>& out) {
    out.node(0, {.pure = loop_is_pure, .bodies = flowpass::body_kind::repeat});
    out.node(1, {.keep = true});
    out.data(0, 1);
    out.node(2);
    for (const int carried : {0, 1}) {
      out.node(3 + carried, {.carries = carried});
      out.inside(3 + carried, 0);
      out.data(2, 0);
      out.data(3 + carried, 0, {.yields = carried});
    }
  });
}

}  // namespace

TEST_CASE("optimize keeps a pure value that only a body reads") {
  check_unchanged("a=pure(x); b=pure(a)/o; o=once(0=b); !y=pure(o)");
  check_unchanged("a=pure(x); e=effect(a)/i; i=once()/o; o=repeat(); !y=pure(x)");
}

TEST_CASE("a pure owner that nothing needs goes with its contents, and what fed them") {
  check_becomes("a=pure(x); b=pure(a)/i; i=once(0=b)/o; c=pure(x)/o.1; o=one_of(p,0=i,0=c); !y=pure(x,p)",
                "!y=pure(x,p)");
  check_becomes("b=pure(e)/o; o=once(f,0=b); !y=pure(x,^o)", "!y=pure(x,^e,^f)");
}

TEST_CASE("an owner stays with a keep node or a kept edge that it holds") {
  check_unchanged("!b=pure(x)/o; o=once(); !y=pure(x)");
  check_unchanged("b=noop(^^e)/o; o=once(); !y=pure(x)");
}

TEST_CASE("a carried value that nothing needs goes with all that fed only it") {
  const std::string second = "j=carries[1]()/o; m=pure(j)/o; !y=pure(o:1); ";
  check_becomes(second + "a=pure(x); w=pure(x); i=carries[0]()/o; n=pure(i,j,w)/o; o=repeat(a,x,0=n,1=m); u=pure(o)",
                second + "o=repeat(1@x,1=m)");
}

TEST_CASE("carried values that feed only each other go, and stay if one is needed") {
  const std::string swap = "i=carries[0]()/o; j=carries[1]()/o; e=effect()/o; o=repeat(x,p,0=j,1=i); ";
  check_becomes(swap + "!y=pure(x,p)", "e=effect()/o; o=repeat(^p,^x); !y=pure(x,p)");
  check_unchanged(swap + "!y=pure(o)");
}

TEST_CASE("what a loop's condition or effects read stays") {
  check_unchanged("i=carries[0]()/o; n=pure(i)/o; c=pure(n)/o; e=effect()/o; o=repeat(x,0=n,?c); !y=pure(x)");
  check_unchanged("i=carries[0]()/o; n=pure(i)/o; e=effect(i)/o; o=repeat(x,0=n); !y=pure(x)");
}

TEST_CASE("a carrier that nothing reads stays with its output, which is its input after no trip") {
  check_unchanged("i=carries[0]()/o; n=pure()/o; o=repeat(x,0=n); !y=pure(o)");
}

TEST_CASE("an output goes through nested owners, and from every arm") {
  const std::string kept = "i=carries[0]()/o; a=pure(i)/b; c=pure(i)/b.1; !y=pure(o); ";
  check_becomes(kept +
                    "j=carries[1]()/o; d=pure(j)/b; f=pure(j)/b.1; b=one_of(p,0=a,0=c,1=d,1=f)/o; "
                    "o=repeat(x,x,0=b,1=b:1)",
                kept + "b=one_of(p,0=a,0=c)/o; o=repeat(x,0=b)");
}

TEST_CASE("an owner keeps all outputs if it is keep or no outputs are marked, but not for its effects") {
  check_unchanged("a=pure(x)/o; b=pure(x)/o; !o=once(x,0=a,1=b)");
  check_unchanged("a=pure(x)/o; b=pure(x)/o; unread=pure(x)/o; o=once(0=a,1=b); y=pure(o)");
  CHECK(flowpass::optimize(two_carried(false)).value().removed_nodes() == std::vector{4});
  CHECK(flowpass::optimize(two_carried(true)).value().removed_nodes() == std::vector{4});
}

TEST_CASE("explain names a yield that goes") {
  const auto lean = flowpass::optimize(two_carried(true)).value();
  CHECK(flowpass::explain(lean, lean.edits().back()) ==
        "remove yield 1 of '0' from '4': nothing needs this output of the owner");
}

TEST_CASE("an owner still waits for a capture that goes, and dies with it") {
  check_becomes("a=pure(e)/i; i=once()/o; f=effect()/o; o=once(); !y=pure(x)", "f=effect()/o; o=once(^e); !y=pure(x)");
  check_becomes("n=noop(^e)/o; f=effect()/o; o=once()", "f=effect()/o; o=once(^e)");
  check_becomes("s=switch(x,p); a=pure(s:1)/o; f=effect()/o; o=once(); !y=pure(x)",
                "s=switch(x,p); identity1=identity(s:1); f=effect()/o; o=once(^identity1); !y=pure(x)");
}

TEST_CASE("identities are bypassed across bodies, but a body yields only its own nodes") {
  check_becomes("c=identity(x); d=identity(c)/o; a=pure(d)/o; b=identity(a)/o; o=once(0=b); !y=pure(o)",
                "a=pure(x)/o; o=once(0=a); !y=pure(o)");
  check_unchanged("b=identity(x)/o; o=once(0=b); !y=pure(o)");
}

TEST_CASE("a barrier stands only among the nodes of one body") {
  const auto barriers = [](const auto& graph) { return flowpass::insert_barriers(graph, field(graph, &op::device)); };
  const std::string targets = test::repeated(3, "t$=effect(^s0,^s1,^s2)/o; ") + "o=once()@1; ";
  CHECK(test::rewritten(targets + test::repeated(3, "s$=effect()/o; "), barriers)["noop1"].owner == "o");
  CHECK(canonical(test::rewritten(targets, barriers)) == canonical(targets));
}

TEST_CASE("reduction removes what a capture, or an owner's start or end, implies") {
  CHECK(reduced("b=effect(a)/o; c=effect(^a)/o; o=once(^a,^b)") == canonical("b=effect(a)/o; c=effect()/o; o=once()"));
  CHECK(reduced("b=effect(^a); c=effect(^a)/i; i=once()/o; o=one_of(b)") ==
        canonical("b=effect(^a); c=effect()/i; i=once()/o; o=one_of(b)"));
  CHECK(reduced("b=effect(a)/o; o=once(); z=effect(^o,^a)") == canonical("b=effect(a)/o; o=once(); z=effect(^o)"));
  const std::string needed = "a=effect()/o; b=effect(^a,^e)/o; o=once(^^b)";
  CHECK(reduced(needed) == canonical(needed));
}

TEST_CASE("a delay in a body that may not run implies none outside") {
  const auto graph = flowpass::make_graph<char>([](flowpass::describer<char>& out) {
    for (const char node : {'a', 'b', 'c', 'z'}) out.node(node);
    out.node('o', {.bodies = flowpass::body_kind::repeat});
    for (const char node : {'b', 'c'}) out.inside(node, 'o');
    out.data('a', 'b');
    out.control('b', 'c', {.delay = 5});
    out.data('c', 'o');
    out.control('o', 'z');
    out.control('a', 'z', {.delay = 5});
  });
  CHECK(flowpass::transitive_reduction(graph).value().edits().empty());
}

TEST_CASE("partition sends a captured value once, to outside the bodies") {
  const std::string text = "a=effect(); b=pure(a)/o; c=effect(a,^a)/i; i=once()/o; o=once(0=b)@1; z=effect(o)";
  const test::net split = test::rewritten(text, partition);
  CHECK(split.count("recv") == 3);
  CHECK(split["b"].inputs[0].source == split["c"].inputs[0].source);
  const test::index_graph graph(test::parse(text));
  const auto builder_for = [&](std::size_t /*part*/) { return test::net_builder(graph); };
  const auto parts = flowpass::rebuild_parts(partition(graph).value(), builder_for);
  REQUIRE(parts.size() == 2);
  CHECK(parts[1]["c"].owner == "i");
  for (const test::net& part : parts) CHECK(flowpass::validate(test::index_graph(part)).has_value());
}

TEST_CASE("an owner reads a remote variable once, when all else that it waits for is there") {
  const test::net split =
      test::rewritten("v=variable(); e=effect()@1; a=pure(v)/o; b=pure(v,e)/o; o=once(0=a,1=b)@1", partition);
  CHECK(split["a"].inputs[0].source == split["b"].inputs[0].source);
  CHECK(split.inputs_of("trigger1") == "^e");
  CHECK(split["trigger1"].owner.empty());
}

TEST_CASE("an owner may stand in a loop that spans parts") {
  const test::net split = test::rewritten(test::loop("a=pure(s:1)/b; b=once(0=a)@1"), partition);
  CHECK(split.count("merge") == 3);
  CHECK(flowpass::validate(test::index_graph(split)).has_value());
}

TEST_CASE("partition refuses to part an owner") {
  CHECK(test::error_of("a=pure()#K/o; o=once()#L", partition) ==
        "node 'a' is inside 'o', so it cannot be in another cluster or on another stream");
  const auto with_hosts = [](const auto& graph) {
    return flowpass::partition(graph, field(graph, &op::device),
                               flowpass::partition_options{.has_host_memory = [](int /*device*/) { return true; },
                                                           .from_host = test::from_host(graph)});
  };
  CHECK(
      test::error_of("a=mixed(x)/o; b=pure(a)/o; o=once()", with_hosts).starts_with("cannot cut the edge 'a' -> 'b'"));
}

TEST_CASE("a recv is gated by no node in a body, and comes before the contents that read it") {
  const auto gated = [](const auto& graph) {
    return flowpass::schedule_recvs(partition(graph), field(graph, &op::cost));
  };
  const std::string text =
      "a=effect(); g=effect(){1}@1; h=effect(g){2}@1; k=effect(){3}/o; m=effect(k){4}/o; "
      "n=effect(m,a){5}/o; o=once(h){3}@1";
  const test::net result = test::rewritten(text, gated);
  CHECK(result.inputs_of("trigger1") == "^g");
  const test::index_graph graph(test::parse(text));
  CHECK(test::names_of(graph, flowpass::blocking_order(gated(graph)).value()[1].handles).ends_with("k m n o"));
}

TEST_CASE("decluster clones nothing of an owner, and releases it only whole") {
  const std::string copied = "a=mixed(x)#K/o; b=mixed(a)#K/o; o=once(0=b)#K; z=mixed(o)";
  CHECK(canonical(test::rewritten(copied, decluster)) == canonical(copied));
  CHECK(canonical(test::rewritten("a=pure(x)#K/o; o=once(0=a)#K; r=reshape(x,o)#K", decluster)) ==
        canonical("a=pure(x)/o; o=once(0=a); r=reshape(x,o)#K"));
  const std::string captures = "s=shape*(x)#K; a=pure(s)/o; o=once(0=a)#K; r=reshape(x,o)#K";
  CHECK(canonical(test::rewritten(captures, decluster)) == canonical(captures));
}
