// The rules that `stages`, `place` and `coarsen` keep, on small cases.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/passes/coarsen.hpp>
#include <flowpass/passes/place.hpp>
#include <flowpass/passes/stages.hpp>

#include "support/simulation.hpp"

namespace {

/// A source holds as many bytes as its value has. A node of the kind `back` is backward, and one of the kind `only1`
/// cannot run on device 0.
struct with_limits {
  test::net net;
  test::index_graph graph{net};
  std::uint64_t limit;

  explicit with_limits(const std::string& text, std::uint64_t most = UINT64_MAX)
      : net(test::parse(text)), limit(most) {}

  [[nodiscard]] auto cost() const { return test::field(graph, &test::op::cost); }
  [[nodiscard]] auto held() const {
    return [this](int node) { return graph.op_of(node).inputs.empty() ? graph.op_of(node).bytes : 0; };
  }

  [[nodiscard]] auto stages(std::size_t count) const {
    const flowpass::stages_options options{.bytes = test::bytes_on(graph),
                                           .transfer_time = test::byte_a_tick,
                                           .memory_of = held(),
                                           .memory_limit = limit,
                                           .cluster_of = test::field(graph, &test::op::cluster),
                                           .backward = [this](int node) { return graph.op_of(node).kind == "back"; }};
    return flowpass::stages(graph, count, cost(), options);
  }

  template <class Start = flowpass::unset>
  [[nodiscard]] auto place(Start start = {}, double effort = 1) const {
    const flowpass::place_options options{
        .bytes =
            [this](const auto& edge) {
              return graph.op_of(edge.source).inputs.empty() ? 0 : graph.op_of(edge.source).bytes;
            },
        .transfer_time = test::byte_a_tick,
        .group_of = test::field(graph, &test::op::cluster),
        .memory_of = held(),
        .memory_limit = limit,
        .not_on = [this](int node,
                         int device) { return graph.op_of(node).kind == "only" + std::to_string(1 - device); },
        .start_from = start,
        .effort = effort};
    return flowpass::place(graph, std::array{0, 1}, cost(), options);
  }

  /// The stage or device of each node as a digit, or the error.
  template <class Result>
  [[nodiscard]] std::string shown(const Result& found) const {
    if (!found) return flowpass::message(found.error(), test::field(graph, &test::op::name));
    std::string digits;
    for (int node = 0; node < static_cast<int>(net.ops.size()); ++node) digits += std::to_string((*found)(node));
    return digits;
  }
};

std::string eight_layers(const std::string& weight) {
  std::string text = test::repeated(8, "w$=" + weight + "()<5>; ");
  for (int at = 0; at < 8; ++at)
    text += test::numbered("l$=pure(w$", at) + (at > 0 ? test::numbered(",l$", at - 1) : "") + "){10}<1>; ";
  return text;
}

}  // namespace

TEST_CASE("weights that are listed first go with their layers") {
  for (const char* const weight : {"constant", "variable"}) {
    const with_limits it(eight_layers(weight));
    const auto found = it.stages(4);
    CHECK(it.shown(found) == "0011223300112233");
    CHECK(found->loads == std::vector<double>{21, 22, 22, 21});
    CHECK(found->memory == std::vector<std::uint64_t>(4, 10));
    CHECK(found->bytes == std::vector<double>(3, 1));
    CHECK(found->lower_bound == 20);
  }
}

TEST_CASE("a constant is held by each stage that reads it, and never sent") {
  const with_limits it("b=pure(k,a){10}; k=constant()<100>; a=pure(k){10}<1>");
  const auto found = it.stages(2);
  CHECK(it.shown(found) == "100");
  CHECK(found->loads == std::vector<double>{11, 11});
  CHECK(found->memory == std::vector<std::uint64_t>{100, 100});
}

TEST_CASE("a cut that costs more than it saves is not made, and clusters tie backward nodes to forward ones") {
  CHECK(with_limits("a=pure(){5}<50>; b=pure(a){5}").stages(2).value().count == 1);
  const with_limits step("a=pure(){5}<1>#A; b=pure(a){5}<1>#B; gb=back(b){9}<1>#B; ga=back(gb,a){9}#A");
  CHECK(step.shown(step.stages(2)) == "0110");
}

TEST_CASE("memory that does not fit is an error with the least limit that does") {
  const std::string text = "a=pure(){1}<6>; b=pure(){1}<6>; c=pure(){1}<7>";
  const std::string too_large =
      "node 'c', with what must stay beside it, does not fit in the memory; the least limit found is 12";
  const with_limits six(text, 6);
  const with_limits eleven(text, 11);
  CHECK(six.shown(six.stages(2)) == too_large);
  CHECK(six.shown(six.place()) == too_large);
  CHECK(eleven.shown(eleven.stages(2)) == "the nodes do not fit in the memory; the least limit found is 12");
  CHECK(eleven.shown(eleven.place()) == eleven.shown(eleven.stages(2)));
  CHECK(std::ranges::max(with_limits(text, 12).stages(2).value().memory) == 12);
  CHECK(with_limits(text, 12).place().value().makespan == 2);
}

TEST_CASE("a variable that is only read does not tie its readers together") {
  const with_limits it("v=variable(); a=pure(v){5}; b=pure(a,v){5}; c=pure(v){5}; d=pure(c,v){5}");
  const auto found = it.place().value();
  CHECK(std::pair(found.makespan, found.lower_bound) == std::pair<std::int64_t, std::int64_t>(10, 10));
}

TEST_CASE("a node keeps off the devices that it cannot use") {
  const with_limits it("a=only1(){5}; b=only1(){5}; c=pure(){5}");
  CHECK(it.shown(it.place()) == "110");
  const with_limits torn("a=only1()#G; b=only0()#G");
  CHECK(torn.shown(torn.place()) ==
        "node 'b' can run on none of the devices that it, and what must stay beside it, may use");
}

TEST_CASE("a start is kept unless the search is faster, and must keep the rules") {
  const with_limits good("a=pure(){3}@1; b=pure(){3}@1; c=pure(){2}; d=pure(){2}; e=pure(){2}");
  CHECK(good.place({}, 0).value().makespan == 7);
  CHECK(good.shown(good.place(test::field(good.graph, &test::op::device), 0)) == "11000");
  const with_limits poor("a=pure(){3}; b=pure(){3}");
  CHECK(poor.place(test::field(poor.graph, &test::op::device)).value().makespan == 3);
  const with_limits bad("a=pure(); b=only1()");
  CHECK(bad.shown(bad.place(test::field(bad.graph, &test::op::device))).ends_with("a choice of devices at 'b'"));
}

TEST_CASE("coarsen merges nodes that no edge joins, but not across devices or branches") {
  const auto tasks = [](const std::string& text) {
    const with_limits it(text);
    return flowpass::coarsen(it.graph, 2, 10, it.cost(),
                             flowpass::coarsen_options{test::field(it.graph, &test::op::device)});
  };
  const auto eight = tasks(test::repeated(8, "n$=pure(){1}; ")).value();
  CHECK(std::array{eight.plain_makespan, eight.makespan, eight.lower_bound} == std::array<double, 3>{44, 14, 14});
  CHECK(eight.task_count == 2);
  CHECK(tasks("a=pure(){1}; b=pure(a){1}@1").value().clusters.empty());
  const auto branch = tasks("a=pure(); s=switch(a,a); t=pure(s:1){1}; u=pure(t){1}; f=pure(s:0){1}").value();
  CHECK((branch.clusters.size() == 1 && branch.clusters[0].nodes == std::vector{2, 3}));
  CHECK(tasks(test::loop()).error().what == flowpass::fault::has_loop);
  CHECK(tasks("").value().task_count == 0);
}

TEST_CASE("a pinned node counts against the memory") {
  const with_limits it("a=pure()<100>; b=pure(a)");
  const flowpass::place_options options{.pinned = [](int node) { return node == 0 ? std::optional(1) : std::nullopt; },
                                        .memory_of = it.held(),
                                        .memory_limit = 10};
  CHECK(it.shown(flowpass::place(it.graph, std::array{0, 1}, it.cost(), options)).starts_with("node 'a', with"));
}

TEST_CASE("the readers of written storage may take copies, so they bind neither the bound nor the limits") {
  const std::string start = "v=variable(); w=only0(*v){1}; a=pure(v){10}; b=";
  CHECK(with_limits(start + "pure(v){10}").place().value().makespan == 11);
  const with_limits apart(start + "only1(v){10}");
  CHECK(apart.shown(apart.place()) == "0001");
}

TEST_CASE("neither a node that reads every gradient nor the order of a constant's edges ties stages together") {
  CHECK(with_limits("f=pure(){1}; g=back(f){10}; h=back(g){10}; step=pure(g,h)").stages(2).value().count == 2);
  CHECK(with_limits("c=pure(b,k){10}; b=pure(a){10}; a=pure(k){10}; k=constant(){10}").stages(2).value().loads ==
        std::vector<double>{20, 20});
}
