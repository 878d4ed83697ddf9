#include <set>
#include <utility>

#include <flowpass/analysis/frames.hpp>
#include <flowpass/analysis/program_order.hpp>
#include <flowpass/core/rewriter.hpp>

#include "support/harness.hpp"

namespace {

std::string description_error(const std::string& text) {
  const test::index_graph graph(test::parse(text));
  const auto checked = flowpass::validate(graph);
  return checked ? "no error" : flowpass::message(checked.error(), field(graph, &test::op::name));
}

/// The edges that reads and writes add.
std::string dependencies_in(const std::string& text) {
  const test::index_graph graph(test::parse(text));
  const auto described = flowpass::make_graph<int>([&](flowpass::describer<int>& out) { graph.describe(out); });
  const auto source = flowpass::validate(described).value();
  std::string found;
  for (const flowpass::plan_edge& edge : source.added_edges()) {
    found += flowpass::display_name(source, edge.source, field(graph, &test::op::name)) + ">" +
             flowpass::display_name(source, edge.target, field(graph, &test::op::name)) + " ";
  }
  return found;
}

}  // namespace

TEST_CASE("an edge leaves a body only for its owner") {
  using Catch::Contains;
  CHECK(description_error("a=pure(x)/o; b=pure(a)/i; i=once(0=b)/o; !o=once(0=i)") == "no error");
  CHECK_THAT(description_error("a=pure()/o; o=once(); y=effect(a)"),
             Contains("'a' -> 'y' leaves the body that 'a' is in"));
  CHECK_THAT(description_error("a=pure()/o; b=effect(^a)/o.1; o=one_of()"), Contains("'a' -> 'b' leaves"));
  CHECK_THAT(description_error("a=pure()/i; i=once()/o; o=once(0=a)"), Contains("'a' -> 'o' leaves"));
  CHECK(description_error("a=pure(^o)/o; o=once()") == "the graph has a cycle: 'a' -> 'o' -> 'a'");
  CHECK_THAT(description_error("c=pure(^o); a=effect(c)/o; o=once()"), Contains("cycle"));
}

TEST_CASE("owners nest, but not in themselves") {
  using Catch::Contains;
  CHECK(description_error("o=once()/o") == "an owner is inside itself: 'o' -> 'o'");
  CHECK(description_error("o=once()/i; i=once()/o") == "an owner is inside itself: 'o' -> 'i' -> 'o'");
  CHECK(description_error("a=pure()/b; b=pure()") == "node 'a' is inside body 0 of 'b', which owns no such body");
  CHECK_THAT(description_error("a=pure()/o.1; o=repeat()"), Contains("body 1 of 'o'"));
  CHECK_THAT(description_error("s=switch(x,p)/o; o=once()"), Contains("'s' is inside 'o'"));
  const auto nest = [](int depth) {
    std::string text = "o0=once()";
    for (int level = 1; level < depth; ++level)
      text += test::numbered("; o$=once()", level) + test::numbered("/o$", level - 1);
    return description_error(text);
  };
  CHECK(nest(256) == "no error");
  CHECK(nest(257) == "the bodies of 'o256' are nested more than 256 deep");
}

TEST_CASE("every body yields each output once") {
  using Catch::Contains;
  CHECK_THAT(description_error("a=pure(); o=once(0=a)"), Contains("'a' -> 'o' cannot yield"));
  CHECK_THAT(description_error("a=pure(); o=pure(0=a)"), Contains("'a' -> 'o' cannot yield"));
  CHECK_THAT(description_error("a=pure()/o; o=once(0=a,0=a)"), Contains("yields its output 0 twice"));
  const std::string missing = "not every body of 'o' yields its output 0";
  CHECK(description_error("a=pure()/o; b=pure()/o.1; o=one_of(0=a)") == missing);
  CHECK(description_error("a=pure()/o; b=pure()/o.2; o=one_of(0=a,0=b)") == missing);
  CHECK(description_error("b=pure()/o.1; o=one_of(0=b)") == missing);
  CHECK(description_error("a=pure()/o; o=once(?a); y=effect(o)") == missing);
}

TEST_CASE("a carrier needs its input and its yield") {
  const auto is_refused = [](const std::string& text) {
    return description_error(text).starts_with("node 'c' cannot carry");
  };
  CHECK(description_error("c=carries[2]()/o; o=repeat(2@x,2=c)") == "no error");
  CHECK(is_refused("c=carries[0]()/o; o=repeat(0=c)"));
  CHECK(is_refused("c=carries[0]()/o; o=repeat(x)"));
  CHECK(is_refused("c=carries[0]()/o; o=once(x,0=c)"));
  CHECK(is_refused("c=carries[0](x)/o; o=repeat(x,0=c)"));
  CHECK(is_refused("b=carries[0]()/o; c=carries[0]()/o; o=repeat(x,0=c)"));
  CHECK(is_refused("c=carries[0]()"));
  CHECK(is_refused("c=carries[0]()/o; n=pure(c:1)/o; o=repeat(x,0=n)"));
  CHECK(description_error("o=repeat(5@x,5@p)") == "node 'o' has two edges into its input 5");
}

TEST_CASE("an owner has the effects of all that is inside it") {
  const test::index_graph graph(test::parse("e=effect()/i; i=once()/o; o=repeat(); a=pure()/q; q=once()"));
  const auto source = flowpass::validate(graph).value();
  CHECK(!source.node(1).pure);
  CHECK(!source.node(2).pure);
  CHECK(source.node(4).pure);
  CHECK(source.node(0).owner == 1);
}

TEST_CASE("an owner stands for the reads and writes inside it") {
  CHECK(dependencies_in("s=pure(); r=effect(s); o=repeat(); l=effect(s); w=effect(*s)/o; i=effect(s)/o") ==
        "r>o w>i o>l ");
  CHECK(dependencies_in("p=pure(); s=pure(); a=effect(*s)/o; b=effect(*s)/o.1; o=one_of(p); l=effect(s)") == "o>l ");
  CHECK(dependencies_in("s=pure(); w=effect(*s); a=effect(s,w)/o; o=once()").empty());
}

TEST_CASE("the writers in an opaque owner are a chain, which orders nothing outside it") {
  const auto writers = [](int count) {
    return flowpass::make_graph<int>([count](flowpass::describer<int>& out) {
      const int owner = count;
      for (int node = 0; node < count + 2; ++node) {
        if (node == owner) {
          out.node(node, {.role = flowpass::role::opaque, .bodies = flowpass::body_kind::once});
          continue;
        }
        out.node(node);
        out.writes(node, "log");
        if (node > 0 && node < owner) out.inside(node, owner, 0);
      }
    });
  };
  const auto few = writers(4);
  const auto source = flowpass::validate(few).value();
  std::set<std::pair<flowpass::node_id, flowpass::node_id>> added;
  for (const flowpass::plan_edge& edge : source.added_edges()) added.emplace(edge.source, edge.target);
  CHECK(added == decltype(added){{0, 4}, {0, 5}, {1, 2}, {2, 3}, {4, 5}});
  const auto many = writers(6000);
  CHECK(flowpass::validate(many).has_value());
}

TEST_CASE("an owner that captures a dead value is dead, so a dependency on it needs a trigger") {
  CHECK_THAT(dependencies_in("s=pure(); v=pure(); b=switch(v,v); w=effect(*s,b:1)/o; o=once(); l=effect(s)"),
             Catch::Contains("o>trigger"));
}

TEST_CASE("a body is in the frame of its owner") {
  CHECK(description_error(test::loop("k=constant()/b; a=pure(s:1,k)/b; b=once(0=a)")) == "no error");
  CHECK_THAT(description_error(test::loop("a=pure(s:1)/b; z=effect(x)/b; b=once(0=a)")),
             Catch::Contains("different loop frames"));
}

TEST_CASE("program order puts an owner just after its contents") {
  const test::net graph =
      test::parse("o=one_of(p); b=effect()/o.1; t=effect(); a2=effect(c,a1)/o; a1=effect()/o; c=effect()");
  CHECK(test::on_every_type(graph, [](const auto& each) {
          return names_of(each, flowpass::program_order(each).value());
        }) == "t c p a1 a2 b o");
}

TEST_CASE("a rewriter removes an owner with its contents, and keeps new nodes in their body") {
  const auto edited = [](const auto& graph) {
    auto edit = flowpass::rewrite(graph).value();
    for (const auto& node : edit.nodes()) {
      const std::string name = graph.op_of(node.origin).name;
      if (name == "o") edit.remove_node(node.id, "it is not wanted");
      if (name == "e") edit.add_control(edit.add_node({flowpass::role::noop, node.id}, "a mark"), node.id, "a mark");
    }
    return std::move(edit).finish();
  };
  CHECK(canonical(test::rewritten("a=pure(x)/i; i=once(0=a)/o; o=repeat(0=i); e=effect()/q.1; q=one_of(p)", edited)) ==
        test::canonical("noop1=noop()/q.1; e=effect(^noop1)/q.1; q=one_of(p)"));
}

TEST_CASE("a rewriter refuses an edge out of a body") {
  auto edit = flowpass::rewrite(test::index_graph(test::parse("a=effect()/o; o=once(); y=effect()"))).value();
  edit.add_control(0, 2, "wrong");
  const auto finished = std::move(edit).finish();
  CHECK(finished.error().what == flowpass::fault::leaves_body);
}
