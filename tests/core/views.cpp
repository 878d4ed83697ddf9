#include <string>
#include <vector>

#include <range/v3/range/conversion.hpp>

#include <flowpass/analysis/simulate.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/analysis/topological_order.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/views.hpp>

#include "support/harness.hpp"

namespace {

namespace views = flowpass::views;
using test::field;
using test::op;
using ids = std::vector<flowpass::node_id>;

ids ids_in(auto&& items) {
  ids found;
  for (const auto& it : items) found.push_back(it.id);
  return found;
}

}  // namespace

TEST_CASE("views list what a plan lists, and outlive a temporary one") {
  const test::index_graph graph(test::parse("a; n=pure(a); i=identity(a); !y=pure(i,^n)@1"));
  const auto make = [&] {
    return flowpass::partition(flowpass::optimize(graph).value(), field(graph, &op::device)).value();
  };
  const auto plan = make();
  auto nodes = views::nodes(make());
  auto edits = views::edits(make());
  CHECK(ids_in(nodes) == ids{0, 3, 4, 5});
  CHECK(ids_in(views::added_nodes(plan)) == ids_in(plan.added_nodes()));
  CHECK(ids_in(views::edges(plan)) == ids_in(plan.edges()));
  CHECK(ids_in(views::added_edges(plan)) == ids_in(plan.added_edges()));
  CHECK((edits | ranges::to_vector) == plan.edits());
}

TEST_CASE("a schedule is a range of nodes with their runs") {
  const test::index_graph graph(test::parse("a=effect(){2}; b=effect(a){3}"));
  const auto run = flowpass::simulate(graph, field(graph, &op::device), field(graph, &op::cost)).value();
  std::string text;
  for (const auto& [node, times] : views::runs(run))
    text += graph.op_of(node.origin).name + std::to_string(times.finish);
  CHECK(text == "a2b5");
}

TEST_CASE("a filtered graph keeps what the rest needs, and may leave a cycle out") {
  const test::string_graph graph(
      test::parse("a=pure(); i=identity(a); b=pure(i,out); c=pure(b); u=pure(a); out=effect(c); !y=pure(a)"));
  const auto inside = views::filtered(graph, [](const std::string& name) { return name != "out"; });
  const auto lean = flowpass::optimize(inside).value();
  CHECK(lean.removed_nodes() == std::vector<std::string>{"i", "u"});
  CHECK((lean.node(lean.id_of("c")).keep && !lean.node(lean.id_of("b")).pure));
  CHECK(
      flowpass::topological_order(views::filtered(lean, [](flowpass::node_id id) { return id > 2; })).value().handles ==
      ids{3, 5});
}

TEST_CASE("a reversed graph runs from the sinks, and passes faults on") {
  const test::index_graph graph(test::parse("a=effect(){1}; b=pure(a){2}; c=effect(^b){4}"));
  const auto times = flowpass::estimate_times(views::reversed(graph), field(graph, &op::cost)).value();
  CHECK(times.critical_path.handles == std::vector{2, 1, 0});
  CHECK(times[0].start == 6);
  const auto broken = views::reversed(flowpass::from_successors(std::vector<std::vector<int>>{{7}}));
  CHECK(flowpass::message(flowpass::validate(broken).error()) == "the graph has no node '7'");
}
