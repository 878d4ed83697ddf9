// What a user's own pass stands on.

#include <random>
#include <string>
#include <vector>

#include <flowpass/analysis/frames.hpp>
#include <flowpass/analysis/reachability.hpp>
#include <flowpass/analysis/values.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/views.hpp>

#include "support/families.hpp"
#include "support/harness.hpp"

namespace {

using flowpass::node_id;
using flowpass::role;
using ids = std::vector<node_id>;
using rewriter = flowpass::rewriter<int>;

ids list_of(auto&& range) {
  ids found;
  for (const node_id id : range) found.push_back(id);
  return found;
}

flowpass::plan<int> plan_of(const std::string& text) {
  return flowpass::validate(test::index_graph(test::parse(text))).value();
}

/// The graph after `change`, or the error of `finish`.
std::string edited(const std::string& text, void (*change)(rewriter&)) {
  const test::index_graph graph(test::parse(text));
  rewriter edit = flowpass::rewrite(graph).value();
  change(edit);
  const auto plan = std::move(edit).finish();
  if (!plan) return flowpass::message(plan.error(), test::field(graph, &test::op::name));
  return test::print(flowpass::rebuild(*plan, test::net_builder(graph)));
}

}  // namespace

TEST_CASE("a plan lists inputs by slot, outputs, an order, and what it adds") {
  const auto plan = flowpass::optimize(plan_of("a; b; n=pure(b); !y=effect(^n,a,a:1)")).value();
  CHECK(list_of(plan.order()) == ids{0, 1, 3});
  CHECK(list_of(plan.outputs(0)) == ids{2, 3});
  REQUIRE(plan.added_edges().size() == 1);
  CHECK(list_of(plan.inputs(3)) == ids{2, 3, plan.added_edges()[0].id});
  CHECK(plan.added_nodes().empty());
}

TEST_CASE("a rewriter adds, copies, redirects and removes") {
  CHECK(edited("a; b; y=pure(a,b,^a)", [](rewriter& edit) { edit.replace(0, 1, "why"); }) ==
        "b=effect(); y=pure(b,b,^b)");
  CHECK(edited("a; n=pure(a:1); y=pure(n)", [](rewriter& edit) {
          edit.redirect(1, edit.copy_node(1, 1, "why"), 2, "why");
        }) == "a=effect(); n=pure(a:1); y=pure(n':2); n'=pure(a:1)");
  CHECK(edited("a; y=pure(a)", [](rewriter& edit) {
          const node_id added = edit.add_node({role::identity, 0}, "why");
          edit.add_data(0, added, "why");
          edit.add_data(added, 1, "why");
        }) == "a=effect(); y=pure(a,identity1); identity1=identity(a)");
}

TEST_CASE("a rewriter cannot finish an invalid plan") {
  const std::string chain = "a; b=identity(a); c=pure(b,a)";
  CHECK(edited(chain, [](rewriter& edit) { edit.add_control(2, 0, "why"); }).starts_with("the graph has a cycle"));
  CHECK(edited(chain, [](rewriter& edit) { edit.replace(0, 2, "why"); }).starts_with("the graph has a cycle"));
  CHECK(edited(chain, [](rewriter& edit) { edit.remove_node(1, "why"); }) == "the graph has no node 'b'");
  CHECK(edited(chain, [](rewriter& edit) { edit.remove_edge(1, "why"); }) == "node 'c' has no edge into its input 0");
  CHECK(edited(chain, [](rewriter& edit) { edit.remove_edge(0, "why"); }).starts_with("node 'b' has the wrong number"));
  CHECK(edited(chain, [](rewriter& edit) { edit.add_data(0, 2, "why", {0, 1}); }) ==
        "node 'c' has two edges into its input 1");
  CHECK(edited(chain, [](rewriter& edit) { edit.redirect(2, 1, 1, "why"); }) ==
        "node 'b' has no output 1, which 'c' reads");
  CHECK(edited(chain, [](rewriter& edit) { edit.make_noop(0, "why"); }) == "node 'a' has no output 0, which 'b' reads");
  CHECK(edited(chain, [](rewriter& edit) {
          edit.add_node({role::switch_, 0}, "why");
        }).starts_with("node 'a' has the wrong"));
  CHECK(edited("a; " + test::loop(), [](rewriter& edit) { edit.add_control(0, 3, "why"); }).find("loop frames") !=
        std::string::npos);
  const auto give_many_reasons = [](rewriter& edit) {
    for (int count = 0; count < 225; ++count) edit.add_control(0, 2, std::to_string(count));
  };
  CHECK(edited(chain, give_many_reasons) == "the edits give more than 224 different reasons");
}

namespace {

void edit_at_random(rewriter& edit, std::mt19937& random) {
  const auto node = [&] { return static_cast<node_id>(random() % edit.id_limit()); };
  const auto edge = static_cast<flowpass::edge_id>(random() % edit.records().edge_count());
  const node_id one = node();
  const node_id other = node();
  const auto choice = random() % 8;
  if (choice == 0) edit.add_control(one, other, "why");
  if (choice == 1) edit.redirect(edge, one, 0, "why");
  if (choice == 2) edit.remove_edge(edge, "why");
  if (choice == 3) edit.replace(one, other, "why");
  if (choice == 4) edit.add_control(edit.copy_node(one, one, "why"), other, "why");
  if (choice == 5) edit.remove_node(one, "why");
  if (choice == 6) edit.make_noop(one, "why");
  if (choice == 7) std::ignore = edit.order();
}

}  // namespace

TEST_CASE("after random edits, finish fails or gives a graph that is valid, in an order that holds") {
  std::mt19937 random(1);
  int valid = 0;
  const test::index_graph graph(
      test::parse("a; k=switch(a,x); i=identity(k:1); o=send[1](i); r=recv[1](); u=pure(r,a,^i); " + test::loop()));
  for (int round = 0; round < 3000; ++round) {
    rewriter edit = flowpass::rewrite(graph).value();
    for (int step = 0; step < 1 + (round % 3); ++step) edit_at_random(edit, random);
    const auto plan = std::move(edit).finish();
    if (!plan) continue;
    ++valid;
    CAPTURE(round);
    const auto described_again = flowpass::views::filtered(*plan, [](node_id /*id*/) { return true; });
    REQUIRE(flowpass::validate(described_again).has_value());
    REQUIRE((plan->order().size() == plan->size().nodes && flowpass::frames(*plan).has_value()));
    const ids place = flowpass::detail::positions(plan->order(), plan->id_limit());
    for (const node_id id : plan->order()) {
      REQUIRE(std::ranges::all_of(plan->successors()[id], [&](node_id next) { return place[id] < place[next]; }));
    }
  }
  CHECK(valid > 300);
}

TEST_CASE("a rewriter's lists can be walked while they change") {
  rewriter edit(plan_of("a; b; y=pure(^b,a,a:1,a:2)"));
  for (const flowpass::edge_id edge : edit.inputs(2)) edit.redirect(edge, 1, edit.edge(edge).output, "why");
  std::vector<int> outputs;
  for (const flowpass::edge_id edge : edit.inputs(2)) outputs.push_back(edit.edge(edge).output);
  CHECK(outputs == std::vector{0, 1, 2, -1});
  CHECK(edit.degree_of(1).out() == 4);
}

TEST_CASE("a user's own words explain an edit, after other passes too") {
  rewriter edit(plan_of("a; b"));
  edit.add_control(0, 1, std::string("the disk is shared"));
  const auto plan = flowpass::optimize(std::move(edit).finish().value()).value();
  CHECK(flowpass::explain(plan, plan.edits().at(0)) == "add control edge '0' -> '1': the disk is shared");
}

TEST_CASE("a pass moves a temporary plan along, shares a named one with analyses, and never changes it") {
  auto named = plan_of("a>b b>c a>c");
  const flowpass::topology* const records = &named.records();
  const auto shared = flowpass::validate(named).value();
  CHECK(&shared.records() == records);
  CHECK(flowpass::optimize(named).value().edits().size() == 1);
  CHECK(named.edits().empty());

  auto only = plan_of("a>b b>c a>c");
  const flowpass::topology* const moving = &only.records();
  const auto last = flowpass::optimize(flowpass::transitive_reduction(std::move(only)).value()).value();
  CHECK(&last.records() == moving);
}

TEST_CASE("values lists each output with its readers, views and writers") {
  const auto plan = plan_of("v=variable(); a=pure(); i=identity(a); r=pure(a,a:1); w=effect(*a,v); c=identity(v)");
  const flowpass::values all(plan);
  REQUIRE(all.size() == 3);
  CHECK((all[0] == flowpass::value{1, 0} && all[1] == flowpass::value{1, 1} && all[2] == flowpass::value{0, 0}));
  CHECK((list_of(all.views(0)) == ids{0} && list_of(all.readers(0)) == ids{1} && list_of(all.writers(0)) == ids{3}));
  CHECK((list_of(all.writers(2)) == ids{4} && list_of(all.readers(2)) == ids{5}));
  CHECK(all.on(2) == 1);
}

TEST_CASE("reachability agrees with a closure, one pair at a time and in bulk") {
  for (const families::family& family : families::all) {
    const families::successor_lists lists = family.make(150, 1);
    const auto plan = flowpass::validate(flowpass::from_successors(lists)).value();
    const node_id count = plan.id_limit();
    std::vector<flowpass::flags> reaches(count);
    for (const node_id node : ids(plan.order().rbegin(), plan.order().rend())) {
      for (const int next : lists[node]) {
        for (node_id far = 0; far < count; ++far) {
          if (std::cmp_equal(far, next) || reaches[next][far]) reaches[node].set(far);
        }
      }
    }
    std::vector<flowpass::node_pair> pairs;
    for (node_id at = 0; at < count * count; at += 7) pairs.push_back({at / count, at % count});
    const flowpass::flags bulk = flowpass::precedes(plan, pairs);
    flowpass::reachability reach(plan);
    int wrong = 0;
    for (node_id at = 0; const auto& [earlier, later] : pairs) {
      const bool truth = reaches[earlier][later];
      wrong += static_cast<int>(bulk[at++] != truth || reach.precedes(earlier, later) != truth);
      if (at % 20 != 0) continue;
      wrong += static_cast<int>(std::ranges::count(reach.descendants(earlier), later) != static_cast<int>(truth));
      wrong += static_cast<int>(std::ranges::count(reach.ancestors(later), earlier) != static_cast<int>(truth));
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("reachability merges nodes unless that closes a cycle") {
  flowpass::reachability reach(plan_of("a>b b>c d>e"));
  CHECK(!reach.try_merge(0, 2));
  CHECK(reach.try_merge(2, 3));
  CHECK((reach.precedes(0, 4) && !reach.precedes(4, 0)));
  CHECK(!reach.try_merge(4, 1));
  CHECK(reach.group_of(2) == reach.group_of(3));
}
