// Views, writes and names: the dependencies that they give, and what the passes, the simulator and verify make of them.

#include <algorithm>
#include <string>
#include <vector>

#include <catch2/catch.hpp>

#include <flowpass/flowpass.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/io/verdict.hpp>
#include <flowpass/views.hpp>

#include "support/graph_types.hpp"

namespace {

using lines = std::vector<std::string>;
using describer = flowpass::describer<std::string>;

/// A net, and whatever else a test says about it.
struct small_program {
  test::string_graph graph;
  void (*more)(describer&);

  small_program(
      const std::string& text, void (*rest)(describer&) = [](describer& /*out*/) {})
      : graph(test::parse(text)), more(rest) {}

  [[nodiscard]] auto device() const {
    return [this](const std::string& node) { return graph.op_of(node).device; };
  }
  [[nodiscard]] test::net after(const flowpass::plan<std::string>& plan) const {
    return flowpass::rebuild(plan, test::net_builder(graph));
  }
};

}  // namespace

template <>
struct flowpass::graph_traits<small_program> {
  using node = std::string;
  static void describe(const small_program& it, describer<node>& out) {
    it.graph.describe(out);
    it.more(out);
  }
};

namespace {

/// Each dependency in words, or the error.
lines inferred(const small_program& graph) {
  const auto plan = flowpass::infer_dependencies(graph);
  if (!plan) return {flowpass::message(plan.error())};
  lines found;
  for (const flowpass::dependency& it : plan->records().storage.dependencies) {
    found.push_back(plan->handle_of(it.earlier) + ">" + plan->handle_of(it.later) + " " +
                    std::string(flowpass::explain(it.why)) + " of " + flowpass::at_stake(*plan, it));
  }
  return found;
}

flowpass::schedule<std::string, int, int> simulated(const small_program& graph) {
  const auto bytes = [&](const flowpass::edge_ref<std::string>& it) { return graph.graph.op_of(it.source).bytes; };
  const flowpass::simulate_options options{.bytes = bytes, .policy = flowpass::policy::listed};
  return flowpass::simulate(graph, graph.device(), [](const std::string& /*node*/) { return 1; }, options).value();
}

std::string judged_programs(const small_program& before, const small_program& after) {
  const auto verdict = flowpass::verify(before, after).value();
  return verdict ? "ok" : flowpass::message(verdict);
}

const char* const cache = "k=variable(); x=effect(); v=view(k); w=effect(*v,x); u=view(k); !y=pure(u)";

}  // namespace

TEST_CASE("a read through one view follows a write through another") {
  const small_program graph(cache);
  CHECK(inferred(graph) == lines{"w>y read after write of the storage of 'k'"});
  CHECK(graph.after(flowpass::optimize(graph).value()).inputs_of("y") == "u,^w");
  CHECK(flowpass::topological_order(graph).value().handles.back() == "y");
  CHECK(flowpass::estimate_times(graph, [](const std::string& /*node*/) { return 1; }).value().makespan == 4);
  const auto plan = flowpass::infer_dependencies(graph).value();
  CHECK(flowpass::explain(plan, plan.edits().at(0)) ==
        "add control edge 'w' -> 'y': read after write of the storage of 'k'");
  CHECK(flowpass::topological_order(flowpass::views::reversed(graph)).value()[0] == "y");
}

TEST_CASE("an operation in place follows the readers of what it overwrites") {
  CHECK(inferred({"a=pure(); r=pure(a); w=view(*a); !y=pure(w,r)"}) ==
        lines{"r>w write after read of the storage of 'a'"});
  CHECK(inferred({"a=pure(); w=view(*a); r=pure(w); z=view(*w,r)"}).empty());
  CHECK(inferred({"v=variable(); i=identity(v); w=effect(*v); r=pure(i)"}) ==
        lines{"i>w write after read of the storage of 'v'"});
  CHECK(inferred({"v=variable(); r=pure(v); w=effect(v)"}).empty());
  CHECK(inferred({cache, [](describer& out) { out.dependencies_are_explicit(); }}).empty());
}

TEST_CASE("each output may be a view of another input") {
  const small_program graph("a=pure(); b=pure(); m=pure(a,b); w=effect(*m:2); ra=pure(a); rb=pure(b); rm=pure(m:1)",
                            [](describer& out) {
                              out.view("m", {.output = 0, .input = 0});
                              out.view("m", {.output = 2, .input = 1});
                            });
  CHECK(inferred(graph) == lines{"w>rb read after write of the storage of 'b'"});
  CHECK(static_cast<bool>(flowpass::verify(graph, flowpass::optimize(graph).value()).value()));
}

TEST_CASE("tasks that use a name are ordered by the fewest edges") {
  const small_program tasks("a b c d", [](describer& out) {
    out.writes("a", "f");
    out.reads("b", "f");
    out.reads("c", "f");
    out.writes("d", "f");
  });
  CHECK(inferred(tasks) == lines{"a>b read after write of the name 'f'", "a>c read after write of the name 'f'",
                                 "b>d write after read of the name 'f'", "c>d write after read of the name 'f'"});
  const small_program updates("a b c", [](describer& out) {
    for (const char* const task : {"a", "b"}) out.reads(task, -300);
    for (const char* const task : {"a", "b", "c"}) out.writes(task, -300);
  });
  CHECK(inferred(updates) ==
        lines{"a>b read after write of the name '-300'", "b>c write after write of the name '-300'"});
}

TEST_CASE("program order follows the edges before the listing") {
  const small_program graph("r=effect(^x) w x", [](describer& out) {
    static const int tile = 0;
    out.reads("r", &tile);
    out.writes("w", &tile);
  });
  CHECK(inferred(graph).at(0).starts_with("w>r read after write"));
}

TEST_CASE("no order is taken to run through an opaque writer") {
  const small_program graph("a b=opaque() c", [](describer& out) {
    for (const char* const task : {"a", "b", "c"}) out.writes(task, "f");
  });
  CHECK(inferred(graph).size() == 3);
}

TEST_CASE("a write on one branch holds a later read back, but does not kill it") {
  const small_program graph("!x !p k=variable(); s=switch(x,p); w=effect(*k,s:1); same=pure(k,s:1); !y=pure(k)");
  const test::net after = graph.after(flowpass::infer_dependencies(graph).value());
  CHECK(after.inputs_of("same") == "k,s:1,^w");
  CHECK(after.inputs_of("y") == "k,^trigger1");
  CHECK(after.inputs_of("trigger1") == "^w");
  CHECK(inferred({test::print(after)}).empty());
  const auto all = flowpass::views::filtered(graph, [](const std::string& /*node*/) { return true; });
  CHECK(flowpass::validate(all).value().size() == flowpass::validate(graph).value().size());
}

TEST_CASE("a loop may write what each iteration makes, and nothing that lasts") {
  CHECK(inferred({test::loop("a=pure(s:1); r=pure(a); w=view(*a); b=pure(w,r)")}) ==
        lines{"r>w write after read of the storage of 'a'"});
  CHECK(inferred({test::loop("k=variable(); ek=invariant[f](k); b=pure(*ek,s:1); z=pure(k)")})
            .at(0)
            .starts_with("cannot keep the order of 'b', which writes, and 'z' through a loop"));
}

TEST_CASE("bad views and writes are errors that name their nodes") {
  CHECK(inferred({"v=view()"}).at(0).starts_with("node 'v' cannot be a view of input 0"));
  CHECK(inferred({"v=pure(x)", [](describer& out) { out.view("v", {.input = -2}); }})
            .at(0)
            .starts_with("node 'v' cannot be a view of input -2"));
  CHECK(inferred({"c=constant(); v=view(c); w=effect(*v)"}) == lines{"'w' writes the constant 'c'"});
  CHECK(inferred({"n=noop()", [](describer& out) { out.writes("n", "f"); }})
            .at(0)
            .starts_with("node 'n' reads or writes a name"));
  CHECK(inferred({"a", [](describer& out) { out.reads("b", "f"); }}) == lines{"the graph has no node 'b'"});
}

TEST_CASE("verify rejects a read that overtakes a write, and names both") {
  const std::string start = "k=variable(); x=effect(); v=view(k); u=view(k); ";
  CHECK(judged_programs({cache}, {start + "w=effect(*v,x); !y=pure(u)"}) == "ok");
  CHECK(judged_programs({cache}, {start + "!y=pure(u,^w); w=effect(*v,x)"}) == "ok");
  CHECK_THAT(judged_programs({cache}, {start + "!y=pure(u); w=effect(*v,x)"}),
             Catch::Contains("'y'") && Catch::Contains("'w'"));
  const std::string end = "; !y=pure(w,r)";
  CHECK(judged_programs({"a=pure(); u=view(a); r=pure(u); w=view(*a)" + end},
                        {"a=pure(); u=view(a); w=view(*a); r=pure(u)" + end}) ==
        "'w' may now run before 'r' reads its variable");
  const auto names = [](describer& out) {
    out.writes("w", "f");
    out.reads("r", "f");
  };
  CHECK(judged_programs({"w r=pure()", names}, {"r=pure() w", names}) == "'r' no longer waits for 'w'");
}

TEST_CASE("written storage stays on one device, and a reader elsewhere gets a copy between the writes") {
  const small_program graph("a=pure(); v=view(a)@1; w=view(*a); !r=pure(v)@1; z=effect(*w)");
  const auto split = flowpass::partition(graph, graph.device()).value();
  CHECK(graph.after(split)["v"].device == 0);
  CHECK(static_cast<bool>(flowpass::verify(graph, split).value()));
  CHECK(inferred({test::print(graph.after(split))}).empty());
  for (const test::net& part :
       flowpass::rebuild_parts(split, [&](auto /*part*/) { return test::net_builder(graph.graph); }))
    CHECK(inferred({test::print(part)}).empty());
  const small_program apart("a=pure(); w=view(*a)@1");
  CHECK(flowpass::partition(apart, apart.device()).error().what == flowpass::fault::writer_apart);
}

TEST_CASE("the simulator counts storage once, whatever views it has") {
  const auto peak = [](const std::string& text, std::size_t device = 0) {
    return simulated({text}).devices.at(device).peak_bytes;
  };
  CHECK(peak("a=pure()<100>; v=view(a)<100>; i=identity(v)<100>; b=pure(i)<10>; !c=pure(b)") == 110);
  CHECK(peak("a=pure()<100>; !v=view(a); b=pure()<30>; c=pure(b)") == 130);
  CHECK(peak("k=variable()<100>; i=identity(k)<100>; v=view(k)<100>; c=pure(i,v)") == 100);
  CHECK(peak("a=pure()<100>; v=view(a)<100>@1; b=pure(v)<30>@1; c=pure(v,b)@1", 1) == 130);
}

TEST_CASE("under the policy listed a device takes the first listed of its ready nodes") {
  const auto run = simulated({"a; b=effect(^a); c; d=effect(^b)"});
  CHECK(std::vector{run["a"].start, run["b"].start, run["c"].start, run["d"].start} == std::vector{0, 1, 2, 3});
}

TEST_CASE("a read from another device is sent after the write before it, with or without partition") {
  const small_program graph("a=pure()<100>; v=view(a)<100>@1; w=effect(*a){500}; !r=pure(v)@1");
  const auto cost = [&](const std::string& node) { return graph.graph.op_of(node).cost; };
  const auto bytes = [&](const flowpass::edge_ref<std::string>& it) { return graph.graph.op_of(it.source).bytes; };
  const flowpass::simulate_options options{.bytes = bytes,
                                           .transfer_time = flowpass::interconnect<int>{.bandwidth = 1}};
  CHECK(flowpass::simulate(graph, graph.device(), cost, options).value().makespan == 600);
  CHECK(flowpass::simulate(flowpass::partition(graph, graph.device()).value(), graph.device(), cost, options)
            .value()
            .makespan == 600);
}

TEST_CASE("verify rejects a copy that becomes a view of what is then written") {
  CHECK(judged_programs({"a=pure(); v=pure(a); w=effect(*v); !y=pure(a,^w)"},
                        {"a=pure(); v=view(a); w=effect(*v); !y=pure(a,^w)"}) == "the storage of 'a' is now written");
  CHECK(judged_programs({"a=pure(); v=pure(a); !y=pure(v)"}, {"a=pure(); v=view(a); !y=pure(v)"}) == "ok");
}

TEST_CASE("a node that declares only some outputs as views reads what they share") {
  const auto first = [](describer& out) { out.view("m", {}); };
  const small_program graph("a=pure(); m=pure(a); w=effect(*a); !y=pure(m:1)", first);
  CHECK(inferred(graph) == lines{"m>w write after read of the storage of 'a'"});
  CHECK(judged_programs(graph, {"a=pure(); m=pure(a,^w); w=effect(*a); !y=pure(m:1)", first}) != "ok");
}

TEST_CASE("a loop may read what was written before it") {
  const std::string start = "!x a=pure(); w=effect(*a); ea=invariant[f](a); " + test::loop("b=pure(s:1,ea)");
  CHECK(inferred({start}) == lines{"w>ea read after write of the storage of 'a'"});
  CHECK(inferred({start + "; z=effect(*a,y)"}).at(0).starts_with("cannot keep the order"));
}

TEST_CASE("a rewriter cannot finish with a written constant or a view of nothing") {
  const small_program graph("a; v=view(a); w=effect(*v); c=constant()",
                            [](describer& out) { out.dependencies_are_explicit(); });
  auto onto_constant = flowpass::rewrite(graph).value();
  onto_constant.redirect(0, onto_constant.id_of("c"), 0, "test");
  const auto written = std::move(onto_constant).finish().error();
  CHECK(flowpass::message(written) == "'w' writes the constant 'c'");
  auto starved = flowpass::rewrite(graph).value();
  starved.remove_edge(0, "test");
  const auto missing = std::move(starved).finish().error();
  CHECK(missing.what == flowpass::fault::bad_view);
}
