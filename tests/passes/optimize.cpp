#include <flowpass/analysis/verify.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/detail/optimize/rounds.hpp>
#include <flowpass/passes/optimize.hpp>

#include "support/families.hpp"
#include "support/harness.hpp"

namespace {

using test::canonical;
using test::field;
using test::op;
using test::repeated;

const auto optimize = [](const auto& graph) {
  return flowpass::optimize(graph, field(graph, &op::device), field(graph, &op::cluster));
};
const auto rewrite_noops = [](const auto& graph) { return flowpass::rewrite_noops(graph, field(graph, &op::device)); };
const auto barriers = [](const auto& graph) { return flowpass::insert_barriers(graph, field(graph, &op::device)); };

test::net optimized(const std::string& text) {
  test::net result = test::rewritten(text, optimize);
  CHECK(optimize(test::index_graph(result)).value().edits().empty());
  return result;
}

void check_becomes(const std::string& before, const std::string& after) {
  CHECK(canonical(optimized(before)) == canonical(after));
  CHECK(canonical(test::rewritten(before, rewrite_noops)) == canonical(after));
}

void check_unchanged(const std::string& text) { check_becomes(text, text); }

std::string noop_between(int inputs, int consumers) {
  return "g=noop(" + repeated(inputs, "^a$,") + "); " + repeated(consumers, "!b$=effect(^g); ");
}

}  // namespace

TEST_CASE("an effect stays on its branch although a trigger orders it") {
  CHECK(optimized("s=switch(x,p); t=identity(s:1); g=trigger(^t); !e=effect(^t,^g)").inputs_of("e") == "^g,^t");
}

TEST_CASE("a merge keeps waiting for what only one of its data inputs waits for") {
  const std::string start = "e=effect(); s=switch(x,p); z=switch(x,p,^e); ";
  check_unchanged(start + "m=merge(s:0,z:1,^e); !r=effect(^m)");
  const std::string waits = start + "n=pure(z:1); m=merge(n,s:0,^n); !r=effect(m)";
  check_becomes(start + "n=pure(z:1); g=noop(^n); m=merge(n,s:0,^g); !r=effect(m)", waits);
  check_unchanged(waits);
}

TEST_CASE("an identity with several data inputs is an ordinary node") {
  check_unchanged("s=switch(x,p); i=identity(x,s:1); !y=pure(i:0)");
}

TEST_CASE("a control edge from one output goes through an anchor") {
  check_becomes("r=recv(); n=pure(r); !y=pure(x,^n)", "r=recv(); identity1=identity(r); !y=pure(x,^identity1)");
  check_becomes("c=constant(); s=switch(x,p); n=pure(s:1); g=noop(^n,^c); " + repeated(3, "!y$=pure(x,^g); "),
                "s=switch(x,p); identity1=identity(s:1); " + repeated(3, "!y$=pure(x,^identity1); "));
}

TEST_CASE("an anchor is found by its shape") {
  const std::string start = "s=switch(x,p); f=identity(s:0); w=identity(s:1,^e); !u=effect(^f,^w); ";
  check_becomes(start + "t=identity(s:1); !v=effect(^t); n=pure(s:1); !y=effect(^n)",
                start + "t=identity(s:1); !v=effect(^t); !y=effect(^t)");
  CHECK(optimized(start + "n=pure(s:1); !y=effect(^n)").inputs_of("y") == "^identity1");
}

TEST_CASE("an identity stays where something would notice") {
  check_unchanged("d=invariant[f](x); i=identity(d); m=merge(i,l); l=next_iteration(m); !y=exit(m)");
  check_unchanged("w=effect(); i=identity(x,^w); m=merge(i,p); !y=pure(m)");
  check_unchanged("v=variable(); i=identity(v); !y=pure(i)");
  check_unchanged("v=variable(); s=switch(v,p); i=identity(s:1); !y=pure(i)");
  check_unchanged("!i=identity(x); !y=pure(i)");
  check_unchanged("w=effect(); i=identity(x,^^w); !y=pure(i)");
}

TEST_CASE("a node that is needed only for its order is bypassed") {
  check_becomes("src=effect(); n=pure(src:0,src:1,src:0); !k=effect(^n)", "src=effect(); !k=effect(^src)");
}

TEST_CASE("each consumer of a bypassed identity gets its control inputs") {
  check_becomes("w=effect(); i=identity(x,^w); !c=pure(i); !d=pure(i)", "w=effect(); !c=pure(x,^w); !d=pure(x,^w)");
}

TEST_CASE("a bypass adds no transfer") {
  check_becomes("a=effect()@1; i=identity(a)@2; b=pure(i)@2; !c=pure(i,b)@2",
                "a=effect()@1; b=pure(a)@2; !c=pure(a,b)@2");
  check_unchanged("a=effect()@1; b=effect()@1; g=noop(^a,^b)@1; !c=effect(^g)@2");
}

TEST_CASE("a bypass adds no edge") {
  CHECK(optimized(noop_between(1, 3)).count("noop") == 0);
  CHECK(optimized(noop_between(3, 1)).count("noop") == 0);
  CHECK(optimized(noop_between(2, 2)).count("noop") == 0);
  check_unchanged(noop_between(3, 3));
}

TEST_CASE("nothing waits for a constant that has no inputs") {
  check_becomes("c=constant(); !y=effect(^c)", "!y=effect()");
  check_unchanged("w=effect(); c=constant(^w); z=effect(c); !y=effect(^c)");
}

TEST_CASE("unused pure nodes go, and effects stay") {
  check_becomes("a=pure(x); b=pure(a); e=effect(x); !y=pure(x)", "e=effect(x); !y=pure(x)");
}

TEST_CASE("every value stays until an output is declared") {
  check_unchanged("a=pure(); i=identity(a); b=pure(i)");
  check_unchanged("a=pure(x); i=identity(a); b=pure(i)");
  check_unchanged("!unused=effect(); !fed=effect(^w); a=pure(fed)");
  check_becomes("a=pure(); g=noop(^a); b=pure(^g)", "a=pure(); b=pure(^a)");
}

TEST_CASE("bypasses that make room for each other need few rounds") {
  const families::successor_lists lists = families::training(5000);
  auto edit = flowpass::rewrite(flowpass::make_graph<int>([&](auto& out) {
                for (int node = 0; const std::vector<int>& list : lists) {
                  out.node(node, {.role = node % 1000 == 0 ? flowpass::role::ordinary : flowpass::role::noop});
                  for (const int target : list) out.control(node, target);
                  ++node;
                }
              })).value();
  const flowpass::sites where(edit);
  flowpass::detail::workbench bench{edit, where};
  int rounds = 0;
  bench.settle([&] {
    flowpass::detail::sweep_noops(bench, flowpass::variables(edit));
    ++rounds;
  });
  CHECK(rounds <= 8);
}

TEST_CASE("many-to-many control edges go through one barrier") {
  const std::string graph = repeated(10, "!b$=effect(" + repeated(10, "^a$,") + "); ");
  for (const test::net& result : {optimized(graph), test::rewritten(graph, barriers)}) {
    CHECK(result.count("noop") == 1);
    CHECK(result.edges() == 20);
  }
}

TEST_CASE("nested sets become a chain of barriers in one round") {
  constexpr int steps = 30;
  std::string text;
  for (int step = 1; step <= steps; ++step)
    text += "!b" + std::to_string(step) + "=effect(" + repeated(step, "^a$,") + "); ";
  const auto one_round = [](const auto& graph) {
    auto edit = flowpass::rewrite(graph).value();
    const flowpass::sites where(edit);
    flowpass::detail::workbench bench{edit, where};
    flowpass::detail::sweep_barriers(bench);
    return std::move(edit).finish();
  };
  CHECK(test::rewritten(text, one_round).edges() == std::size_t{3} * (steps - 1));
  CHECK(optimized(text).edges() == std::size_t{3} * (steps - 1));
}

TEST_CASE("a mesh of noops is optimised to a fixed point, with every order kept") {
  const families::successor_lists lists = families::band(1500);
  const auto mesh = flowpass::make_graph<int>([&](auto& out) {
    for (int node = 0; const std::vector<int>& list : lists) {
      out.node(node, {.role = node % 10 == 0 ? flowpass::role::ordinary : flowpass::role::noop});
      for (const int target : list) out.control(node, target);
      ++node;
    }
  });
  const auto lean = flowpass::optimize(mesh).value();
  CHECK(flowpass::verify(mesh, lean).value());
  CHECK(flowpass::optimize(lean).value().edits().size() == lean.edits().size());
}

TEST_CASE("a barrier has a noop on each device") {
  const std::string all = repeated(5, "^a$,") + repeated(5, "^b$,");
  const test::net result = optimized(repeated(5, "a$=effect()@1; b$=effect()@2; ") +
                                     repeated(5, "!c$=effect(" + all + ")@3; !d$=effect(" + all + ")@4; "));
  CHECK(result.count("noop") == 4);
  CHECK(result.edges() == 24);
}

TEST_CASE("a barrier leaves out merges and triggers") {
  const std::string all = repeated(4, "^a$,");
  const test::net result = optimized(repeated(4, "!b$=effect(" + all + "); ") + "g=trigger(" + all + ")");
  CHECK(result.inputs_of("b0") == "^noop1");
  CHECK(result.inputs_of("g") == "^a0,^a1,^a2,^a3");
}

TEST_CASE("a barrier does not leave a cluster and come back") {
  check_unchanged(repeated(4, "a$=effect()#K; !b$=effect(" + repeated(4, "^a$,") + ")#K; "));
}

TEST_CASE("control edges from one device into one node share a transfer") {
  CHECK(canonical(optimized("a=effect()@1; b=effect()@1; !c=effect(^a,^b)")) ==
        canonical("a=effect()@1; b=effect()@1; noop1=noop(^a,^b)@1; !c=effect(^noop1)"));
  check_unchanged("a=effect()@1; b=effect()@1; !c=effect(^a,^b); !d=effect(^a)");
}

TEST_CASE("a loop is optimised without losing its frame") {
  check_becomes(test::loop("i=identity(s:1); k=constant(^i); u=pure(k); b=pure(i,k)"),
                test::loop("i=identity(s:1); k=constant(^i); b=pure(i,k)"));
}

TEST_CASE("only control edges order an opaque node") {
  check_unchanged("a=opaque(); b=opaque(a,^a); !r=effect(b)");
  check_unchanged("a=opaque(); !r=effect(a,^a)");
  check_unchanged("a=effect(); i=pure(a); b=opaque(i,^a); !r=effect(b)");
  check_unchanged("a=opaque(); t=trigger(^a,^b); b=effect(a); !r=effect(^t)");
  check_becomes("a=effect(); i=identity(a); !b=opaque(i,^i)", "a=effect(); !b=opaque(a,^a)");
  CHECK(optimized("a=opaque(); b=effect(^a); !r=effect(^a,^b)").inputs_of("r") == "^b");
}

TEST_CASE("what waits for an opaque node's value goes on doing so") {
  check_becomes("a=opaque(); n=pure(a); !r=effect(^n)", "a=opaque(); identity1=identity(a); !r=effect(^identity1)");
}

TEST_CASE("a keep node that others read does not show that the outputs are marked") {
  const std::string text = "d=constant(); !training=effect(d); y=pure(x,training); z=pure(y)";
  check_unchanged(text);
  const auto said_outright = flowpass::make_graph<int>([&](auto& out) {
    test::index_graph(test::parse(text)).describe(out);
    out.outputs_are_marked();
  });
  CHECK(flowpass::optimize(said_outright).value().removed_nodes() == std::vector{2, 3});
}

TEST_CASE("a bypass makes no device send or receive more") {
  check_unchanged("i=identity(x)@1; !a=pure(i)@1; !b=pure(i)@2; !c=pure(i)@3");
  check_unchanged("a; b=effect()@1; c=effect()@2; g=noop(^a,^b,^c); !r=effect(^g)@3");
  check_becomes("i=identity(x)@1; !a=pure(i)@2", "!a=pure(x)@2");
}
