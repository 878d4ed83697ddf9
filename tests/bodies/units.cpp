#include <flowpass/analysis/frames.hpp>
#include <flowpass/analysis/reachability.hpp>
#include <flowpass/analysis/topological_order.hpp>
#include <flowpass/io/dot.hpp>
#include <flowpass/passes/cluster.hpp>
#include <flowpass/passes/coarsen.hpp>
#include <flowpass/passes/contract.hpp>
#include <flowpass/passes/cycles.hpp>
#include <flowpass/views.hpp>

#include "support/harness.hpp"

namespace {

using test::field;
using test::op;

/// The members of each cluster, parted by semicolons.
std::string clusters_of(const std::string& text) {
  return test::on_every_type(test::parse(text), [](const auto& graph) {
    const auto fusible = [&](const auto& node) { return graph.op_of(node).kind != "effect"; };
    std::string names;
    for (const auto& cluster : flowpass::cluster(graph, fusible).value().clusters)
      names += test::names_of(graph, cluster.nodes) + ";";
    return names;
  });
}

}  // namespace

TEST_CASE("contract with no groups gives the outer graph, in which captures are inputs") {
  const test::net nodes = test::parse("a=pure(); b=pure(a)/o; c=effect(a)/i; i=once()/o; o=once(p,3=b); z=pure(o:3)");
  const test::index_graph graph(nodes);
  const auto outer = flowpass::contract(graph).value();
  const auto group = [&](const char* name) { return outer.group_of(nodes.index_of(name)); };
  CHECK(outer.size() == flowpass::graph_size{.nodes = 4, .data_edges = 3});
  CHECK(test::names_of(graph, outer.members(group("c"))) == "b c i o");
  CHECK_FALSE(outer.node(group("o")).pure);
  CHECK(outer.edge(outer.inputs(group("o"))[0]).source == group("p"));
  CHECK(outer.edge(outer.inputs(group("o"))[1]).source == group("a"));
  CHECK(outer.edge(outer.inputs(group("z"))[0]).output == 3);
}

TEST_CASE("an owner's contents are in its group, and may be in no other") {
  const auto by_cluster = [](const auto& graph) { return flowpass::contract(graph, field(graph, &op::cluster)); };
  const test::index_graph graph(test::parse("a=pure()#K; b=pure(a)/o; o=once(0=b)#K; z=pure(o)"));
  CHECK(by_cluster(graph).value().size() == flowpass::graph_size{.nodes = 2, .data_edges = 1});
  CHECK(test::error_of("b=pure()#K/o; o=once()", by_cluster).starts_with("node 'b' is inside 'o'"));
}

TEST_CASE("cluster takes an owner and its contents as one node") {
  CHECK(clusters_of("a=pure(); b=pure(a)/o; o=once(0=b); z=pure(o)") == "a b o z;");
  CHECK(clusters_of("a=pure(); b=pure(a)/o; c=effect(b)/o; o=once(0=b); z=pure(o)").empty());
  CHECK(clusters_of("a=pure(); e=effect(a); b=pure(e)/o; o=once(a)").empty());
  CHECK(clusters_of("s=switch(x,p); a=pure(x); t=trigger(^d)/o; o=once(a); d=identity(s:1)") == "t o d;");
}

TEST_CASE("a cluster's inputs include captures, and its outputs all those of a keep owner") {
  const test::index_graph graph(test::parse("e=effect(); a=pure(); !b=pure(e)/o; !o=once(a,1=b,2=b)"));
  const auto found = flowpass::cluster(graph, [](int node) { return node != 0; }).value();
  REQUIRE(found.clusters.size() == 1);
  CHECK(found.clusters[0].inputs == std::vector<flowpass::value_ref<int>>{{0, 0, 0}});
  CHECK(found.clusters[0].outputs == std::vector<flowpass::value_ref<int>>{{3, 1, 3}, {3, 2, 3}});
}

TEST_CASE("coarsen charges an owner for its trips, and for the arm that is taken or dearest") {
  const test::net nodes = test::parse("a=pure(){1}; b=pure(a){10}/i; c=pure(){30}/i.1; i=one_of(){2}/o; o=repeat(){4}");
  const auto makespan_with = [&](std::optional<int> arm) {
    return test::on_every_type(nodes, [&](const auto& graph) {
      const flowpass::coarsen_options runs{.trips = [](const auto& /*loop*/) { return 3; },
                                           .taken = [&](const auto& /*branch*/) { return arm; }};
      const auto tasks = flowpass::coarsen(graph, 2, 100, field(graph, &op::cost), runs).value();
      CHECK(tasks.task_count == 1);
      CHECK(test::names_of(graph, tasks.clusters.at(0).nodes) == "a b c i o");
      return tasks.makespan;
    });
  };
  CHECK(makespan_with(0) == 100 + 1 + 4 + (3 * 12));
  CHECK(makespan_with(std::nullopt) == 100 + 1 + 4 + (3 * 32));
}

TEST_CASE("an owner's inputs and captures precede all that it holds") {
  const test::net nodes = test::parse("b=pure()/i; i=once()/o; c=pure(k)/o.1; o=one_of(a); z=pure(^o)");
  const test::index_graph graph(nodes);
  const auto source = flowpass::validate(graph).value();
  flowpass::reachability paths(source);
  const auto precedes = [&](const char* earlier, const char* later) {
    const std::vector<flowpass::node_pair> pair{
        {source.id_of(nodes.index_of(earlier)), source.id_of(nodes.index_of(later))}};
    const bool answer = flowpass::precedes(graph, nodes.index_of(earlier), nodes.index_of(later)).value();
    CHECK(paths.precedes(pair[0].earlier, pair[0].later) == answer);
    CHECK(flowpass::precedes(source, pair)[0] == answer);
    return answer;
  };
  CHECK((precedes("a", "b") && precedes("k", "b") && precedes("b", "z")));
  CHECK_FALSE((precedes("b", "c") || precedes("o", "b") || precedes("a", "k")));
  CHECK(paths.ancestors(source.id_of(nodes.index_of("b"))).size() == 2);
  CHECK(test::names_of(graph, flowpass::topological_order(graph).value().handles).ends_with("b i c o z"));
}

TEST_CASE("an owner's contents are in its frame") {
  const test::net nodes = test::parse(test::loop("a=pure()/b; u=pure(s:1)/b; b=once(0=a)"));
  CHECK(flowpass::frames(test::index_graph(nodes)).value().loop_of[nodes.index_of("a")] == 0U);
}

TEST_CASE("no cycle is kept in a graph with bodies") {
  const auto keeping = [](const auto& graph) { return flowpass::transitive_reduction(graph, flowpass::keep_cycles{}); };
  CHECK(test::error_of("a=effect(^o); b=effect(^a)/o; o=once()", keeping) != "no error");
}

TEST_CASE("views keep an owner with its contents") {
  const test::net nodes =
      test::parse("a=pure(); i=carries[0]()/o; j=carries[1]()/o; n=pure(i,j)/o; o=repeat(a,x,0=n,1=j)");
  const test::index_graph graph(nodes);
  const auto without = [&](const char* name) {
    const auto wanted = [&](int node) { return node != nodes.index_of(name); };
    return flowpass::validate(flowpass::views::filtered(graph, wanted)).value();
  };
  CHECK(without("o").size().nodes == 2);
  const auto part = without("a");
  CHECK_FALSE(part.node(part.id_of(nodes.index_of("i"))).carries.has_value());
  CHECK(part.node(part.id_of(nodes.index_of("j"))).carries == 1);
  const auto backwards = flowpass::views::reversed(graph);
  CHECK(flowpass::precedes(backwards, nodes.index_of("n"), nodes.index_of("i")).value());
  CHECK(flowpass::precedes(backwards, nodes.index_of("i"), nodes.index_of("a")).value());
}

TEST_CASE("to_dot draws bodies as nested boxes") {
  const test::index_graph graph(
      test::parse("i=carries[0]()/o; a=pure(i)/b; c=pure()/b.1; b=one_of(p,0=a,0=c)/o; o=repeat(x,0=b)"));
  const std::string text =
      flowpass::to_dot(flowpass::validate(graph).value(), flowpass::dot_options{.name_of = field(graph, &op::name)});
  const auto depth_at = [&](const std::string& piece) {
    const std::size_t place = text.find(piece);
    REQUIRE(place != std::string::npos);
    const std::string before = text.substr(0, place);
    return std::ranges::count(before, '{') - std::ranges::count(before, '}');
  };
  CHECK(depth_at(R"x("o\n(repeat)")x") == 1);
  CHECK(depth_at(R"("body of o")") == 2);
  CHECK(depth_at(R"x("i\n(carries 0)")x") == 2);
  CHECK(depth_at(R"("body 1 of b")") == 3);
  CHECK(depth_at(R"(label=" yields 0")") == 1);
}
