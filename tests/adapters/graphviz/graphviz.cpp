#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include <flowpass/adapters/graphviz.hpp>
#include <flowpass/flowpass.hpp>

#include "support/catch.hpp"

namespace {

namespace gv = flowpass::graphviz;
using texts = std::vector<std::string>;

auto parsed(const char* text) { return std::unique_ptr<Agraph_t, int (*)(Agraph_t*)>(agmemread(text), agclose); }

Agnode_t* node(Agraph_t* graph, std::string name) {
  Agnode_t* const found = agnode(graph, name.data(), 0);
  REQUIRE(found != nullptr);
  return found;
}

/// Each edge as "tail>head", followed by the values of `keys`.
texts edges(Agraph_t* graph, const texts& keys = {}) {
  texts found;
  for (Agedge_t* const it : gv::edges_of(graph)) {
    found.push_back(gv::name_of(agtail(it)) + '>' + gv::name_of(aghead(it)));
    for (const std::string& key : keys) found.back().append(",").append(gv::attribute(it, key));
  }
  std::ranges::sort(found);
  return found;
}

// [graphviz]
bool reduce(Agraph_t* graph) {
  const auto lean = flowpass::transitive_reduction(graph);
  if (lean) flowpass::apply(*lean, flowpass::graphviz::editor(graph));
  return lean.has_value();
}
// [graphviz]

}  // namespace

TEST_CASE("An Agraph_t loses its implied control edges, in its subgraphs too") {
  const auto graph = parsed(
      "digraph { subgraph s { a -> b [color=red]; a -> c } b -> c -> d; a -> d [bytes=4];"
      "b -> d [keep=yes] }");
  REQUIRE(reduce(graph.get()));
  CHECK(edges(graph.get(), {"color"}) == texts{"a>b,red", "a>d,", "b>c,", "b>d,", "c>d,"});
  CHECK(edges(agfstsubg(graph.get())) == texts{"a>b"});
}

TEST_CASE("Attributes that cannot be read are errors, unless the graph is viewed as plain") {
  const auto fault_in = [](const char* text) { return flowpass::validate(parsed(text).get()).error().what; };
  CHECK(fault_in("digraph { a [role=boss] }") == flowpass::fault::unknown_role);
  CHECK(fault_in("digraph { a -> b [input=x] }") == flowpass::fault::no_such_input);
  CHECK(fault_in("digraph { a -> b [output=1.5] }") == flowpass::fault::no_such_output);
  CHECK(fault_in("digraph { a -> b [delay=\"5ms\"] }") == flowpass::fault::bad_cost);
  CHECK(fault_in("digraph { e [role=enter, loop_invariant=always] }") == flowpass::fault::bad_flag);
  CHECK(fault_in("graph { a -- b }") == flowpass::fault::undirected);

  const auto graph = parsed("digraph { a [role=boss]; edge [input=x]; a -> b -> c; a -> c }");
  flowpass::apply(flowpass::transitive_reduction(gv::plain{graph.get()}).value(), gv::editor(graph.get()));
  CHECK(edges(graph.get(), {"input"}) == texts{"a>b,x", "b>c,x"});
}

TEST_CASE("A write that cannot be read still orders, and a graph may say that its outputs are not marked") {
  const auto written = parsed("digraph { a -> w [output=0, writes=always]; a -> r [output=0] }");
  CHECK(flowpass::precedes(written.get(), node(written.get(), "w"), node(written.get(), "r")).value());
  const auto open = parsed("digraph { outputs_marked=false; p [pure=true]; z [keep=true]; a -> {p z} [output=0] }");
  CHECK(flowpass::optimize(open.get()).value().removed_nodes().empty());
}

TEST_CASE("A view that becomes a noop is a view no longer") {
  const auto graph = parsed(
      "digraph { outputs_marked=true; v [pure=true, view_of=0]; node [keep=true]; a -> v [output=0]; {b c} -> v; v -> "
      "{x y z} }");
  flowpass::apply(flowpass::optimize(graph.get()).value(), gv::editor(graph.get()));
  REQUIRE(gv::attribute(node(graph.get(), "v"), "role") == "noop");
  CHECK(flowpass::validate(graph.get()).has_value());
}

TEST_CASE("A bypass keeps an edge's label and the ports that still apply, and may end strictness") {
  const auto graph = parsed(
      "strict digraph { i [role=identity]; z [keep=true]; a:p -> i [output=0];"
      "i:q -> z:r [input=0, label=<<b>x</b>>]; a -> z [output=1] }");
  flowpass::apply(flowpass::optimize(graph.get()).value(), gv::editor(graph.get()));
  CHECK(edges(graph.get(), {"output", "input", "tailport", "headport", "label"}) ==
        texts{"a>z,0,0,p,r,<b>x</b>", "a>z,1,1,,,"});
  CHECK(aghtmlstr(agget(gv::edges_of(graph.get()).back(), std::string("label").data())) != 0);
  CHECK(agnnodes(graph.get()) == 2);
  CHECK(agisstrict(graph.get()) == 0);
}

TEST_CASE("Partitioning adds nodes and edges that take no defaults") {
  const auto graph = parsed(
      "digraph { node [cost=5, keep=true, device=x]; edge [bytes=8]; b [device=y]; \"a/send\";"
      "a -> b; a -> b; c -> b [bytes=\"\"] }");
  const auto parts = flowpass::partition(graph.get(), gv::device_of).value();
  flowpass::apply(parts, gv::editor(graph.get()));
  CHECK(flowpass::validate(graph.get()).value().size() == parts.size());
  for (Agedge_t* const it : gv::edges_of(graph.get())) CHECK(gv::device_of(agtail(it)) == gv::device_of(aghead(it)));
  Agnode_t* const send = node(graph.get(), "a/send_2");
  CHECK(gv::attribute(send, "role") == "send");
  CHECK(gv::attribute(send, "keep").empty());
  CHECK(gv::cost_of(send) == 0);
  CHECK(gv::cost_of(node(graph.get(), "a")) == 5);
}

TEST_CASE("A clone has its original's attributes, outside the cluster") {
  const auto graph = parsed(
      "digraph { node [cluster=k, pure=true]; a [shape=box]; z [cluster=\"\", keep=true];"
      "a -> b [output=0]; a -> z [output=0, from_host=true] }");
  const auto on_host = [](const auto& edge) { return gv::name_of(edge.source) == "a"; };
  const flowpass::decluster_options facts{.from_host = on_host, .to_host = on_host};
  flowpass::apply(flowpass::decluster(graph.get(), gv::cluster_of, facts).value(), gv::editor(graph.get()));
  CHECK(edges(graph.get()) == texts{"a/clone>z", "a>b"});
  Agnode_t* const clone = node(graph.get(), "a/clone");
  CHECK(gv::attribute(clone, "shape") == "box");
  CHECK(gv::attribute(clone, "clone_of") == "a");
  CHECK(!gv::cluster_of(clone));
}

TEST_CASE("A loop that loses a carried value keeps the slot of the other, and a bypass keeps its yield") {
  const auto graph = parsed(
      "digraph { node [pure=true]; edge [output=0]; loop [bodies=repeat]; end [keep=true];"
      "zero -> loop; start -> loop; loop -> end [output=1]; node [inside=\"loop, 0\"];"
      "count [carries=0]; sum [carries=1]; same [role=identity]; count -> more; more -> loop [yields=0];"
      "sum -> next -> same; same -> loop [yields=1] }");
  flowpass::apply(flowpass::optimize(graph.get()).value(), gv::editor(graph.get()));
  CHECK(edges(graph.get(), {"input", "yields"}) == texts{"loop>end,,", "next>loop,,1", "start>loop,1,", "sum>next,,"});
  CHECK(flowpass::validate(graph.get()).has_value());
}

TEST_CASE("Bytes alone read the one value of a carrier or an owner") {
  const auto graph = parsed(
      "digraph { edge [bytes=8]; loop [bodies=repeat]; start -> loop -> {end also}; node [inside=\"loop, 0\"];"
      "sum [carries=0]; sum -> {half next}; half -> next; next -> loop [yields=0] }");
  CHECK(flowpass::validate(graph.get()).has_value());
}

TEST_CASE("A new node says which body it is inside") {
  const auto graph = parsed(R"(digraph { "f, g" [bodies=one_of]; node [inside="f, g, 0"]; {a b c} -> {x y z} })");
  flowpass::apply(flowpass::optimize(graph.get()).value(), gv::editor(graph.get()));
  const auto again = flowpass::validate(graph.get()).value();
  REQUIRE(again.nodes().size() == 8);
  CHECK(again.nodes().back().owner == node(graph.get(), "f, g"));
}

TEST_CASE("The keys of bodies are errors if they cannot be read, but only in a graph with an owner") {
  const auto fault_in = [](const char* text) { return flowpass::validate(parsed(text).get()).error().what; };
  CHECK(fault_in("digraph { f [bodies=once]; a [inside=f] }") == flowpass::fault::bad_flag);
  CHECK(fault_in("digraph { f [bodies=once]; a [inside=\"f,0\", carries=x] }") == flowpass::fault::bad_carrier);
  CHECK(fault_in("digraph { f [bodies=once]; a [inside=\"f,0\"]; a -> f [yields=x] }") == flowpass::fault::bad_yield);
  CHECK(fault_in("digraph { f [bodies=once]; a [inside=\"f,0\", device=x] }") == flowpass::fault::body_apart);

  const auto graph =
      parsed("digraph { a [bodies=3, inside=\"b,0\", carries=1]; edge [yields=2]; a -> b -> c; a -> c }");
  REQUIRE(reduce(graph.get()));
  CHECK(edges(graph.get(), {"yields"}) == texts{"a>b,2", "b>c,2"});
}
