#include <numeric>

#include <flowpass/detail/order_list.hpp>
#include <flowpass/passes/cluster.hpp>

#include "support/harness.hpp"

namespace {

using test::field;
using test::op;

/// All but effects are fusible.
template <class Graph>
auto cluster(const Graph& graph, std::size_t min_size = 2, std::size_t max_size = SIZE_MAX) {
  const flowpass::cluster_options options{
      .device_of = field(graph, &op::device), .min_size = min_size, .max_size = max_size};
  return test::value_of(
      graph, flowpass::cluster(graph, [&](const auto& node) { return graph.op_of(node).kind != "effect"; }, options));
}

std::string clusters(const std::string& text, std::size_t min_size = 2, std::size_t max_size = SIZE_MAX) {
  return test::on_every_type(test::parse(text), [&](const auto& graph) {
    std::string all;
    for (const auto& each : cluster(graph, min_size, max_size).clusters)
      all += "{" + test::names_of(graph, each.nodes) + "}";
    return all;
  });
}

}  // namespace

TEST_CASE("fusible neighbours merge, unless a path leaves and comes back") {
  CHECK(clusters("a=pure(x); b=pure(a); c=pure(^b,a); lone=pure(x)") == "{a b c}");
  CHECK(clusters("a=pure(x); u=effect(a); b=pure(a,u)").empty());
  CHECK(clusters("a=pure(x); b=pure(a)@1; c=pure(b)@1; d=pure(a,c)", 1) == "{a}{b c}{d}");
}

TEST_CASE("two clusters that are each legal do not form a cycle together") {
  const std::string found =
      clusters("a1=pure(); b1=pure(); u=effect(^a1); v=effect(^b1); a2=pure(^a1,^v); b2=pure(^b1,^u)");
  CHECK((found == "{a1 a2}" || found == "{b1 b2}"));
}

TEST_CASE("sizes are bounded") {
  const std::string chain = "a=pure(); b=pure(a); c=pure(b); d=pure(c); e=pure(d)";
  CHECK(clusters(chain, 1, 2) == "{a b}{c d}{e}");
  CHECK(clusters(chain, 3, 3) == "{a b c}");
}

TEST_CASE("members are live under the same conditions") {
  const std::string branches = "k=pure(x); s=switch(k,p); a=pure(s:0,k); b=pure(a); c=pure(s:1,k); ";
  CHECK(clusters(branches) == "{a b}");
  CHECK(clusters(branches + "q=identity(p); z=switch(x,q); d=pure(z:1); e=pure(c,d)") == "{a b}{c d e}");
  CHECK(clusters(branches + "m=merge(b,c); j=pure(x); y=pure(m,j)") == "{a b}{j y}");
  CHECK(clusters("r=recv(); j=pure(x); y=pure(r,j)").empty());
}

TEST_CASE("two reads of a variable may take different branches") {
  CHECK(clusters("v=variable(); s=switch(x,v); w=effect(v,^s); z=switch(x,v,^w); a=pure(s:1); b=pure(a,z:1)").empty());
}

TEST_CASE("nodes that fire only in the first iteration go together") {
  CHECK(clusters(test::loop() + "; a=pure(e); d=pure(a)") == "{a d}");
}

TEST_CASE("a cluster stays within a frame, and on one side of a loop") {
  const std::string text =
      "w=pure(x); k=invariant[f](w); " + test::loop("i=identity(s:1); b=pure(i,k)") + "; z=pure(y,w)";
  CHECK(clusters(text) == "{i b}");
}

TEST_CASE("a cluster's inputs and outputs are in a stable order") {
  const std::string text = "u=effect(); b=pure(a:1,u:2,x); a=pure(u:2,u:0); !c=pure(b); y=effect(a:1,b:3,a:0,a:1,^c)";
  CHECK(test::on_every_type(test::parse(text), [](const auto& graph) {
          const auto found = cluster(graph).clusters.at(0);
          std::string ports;
          for (const auto& side : {found.inputs, found.outputs}) {
            for (const auto& value : side) ports += graph.op_of(value.node).name + std::to_string(value.output) + " ";
            ports += "|";
          }
          return ports;
        }) == "u2 x0 u0 |b3 a0 a1 c0 |");
}

TEST_CASE("an order list keeps its order when its labels run out") {
  std::vector<flowpass::node_id> order(500);
  std::iota(order.begin(), order.end(), 0);
  flowpass::detail::order_list list(order);
  for (int move = 0; move < 2000; ++move) {
    list.move_before(order[4], order.back());
    std::rotate(order.begin() + 4, order.end() - 1, order.end());
    REQUIRE(std::ranges::adjacent_find(order, std::greater_equal(), [&](auto item) { return list.rank(item); }) ==
            order.end());
  }
}
