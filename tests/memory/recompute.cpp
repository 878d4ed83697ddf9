#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/analysis/reachability.hpp>
#include <flowpass/analysis/verify.hpp>
#include <flowpass/passes/recompute.hpp>

#include "support/planned.hpp"

namespace {

/// A graph whose node called `h` must not be copied.
struct squeezed : test::planned {
  using planned::planned;

  [[nodiscard]] auto within(std::optional<std::uint64_t> capacity) const {
    const auto memory = options();
    const flowpass::memory_options limited{.result_bytes = memory.result_bytes,
                                           .device_of = memory.device_of,
                                           .may_overwrite = memory.may_overwrite,
                                           .capacity = capacity,
                                           .cluster_of = memory.cluster_of,
                                           .may_recompute = [this](int node) { return !is_among(node, "h"); }};
    return flowpass::recompute(graph, field(graph, &test::op::cost), bytes(), limited);
  }

  /// The nodes in running order, with a dash on each copy, or the least capacity that would do.
  [[nodiscard]] std::string run_within(std::uint64_t capacity) const {
    const auto found = within(capacity);
    if (!found) {
      CHECK(found.error().what == flowpass::fault::memory_too_small);
      return "needs " + std::to_string(found.error().number);
    }
    CHECK(found->peak <= capacity);
    CHECK(found->lower_bound <= found->added_cost);
    CHECK_FALSE(flowpass::verify(graph, found->graph).value().witness);
    const auto arena = flowpass::allocate(found->graph, found->order, bytes(), options()).value();
    CHECK(flowpass::check_arena(found->graph, found->order, arena, bytes(), options()).has_value());
    std::string names;
    for (const flowpass::node_id node : found->order.ids) {
      if (node >= found->graph.id_limit()) continue;
      names += " " + graph.op_of(found->graph.handle_of(node)).name + (found->graph.node(node).is_copy ? "'" : "");
    }
    return names.substr(1);
  }
};

/// `a` is read at both ends of a stretch that needs 110 bytes of its own.
std::string around_a_peak(const std::string& start, const std::string& end = "!e=pure(d,a)<1>") {
  return start + "; b=pure(a){1}<10>; c=pure(b){50}<100>; d=pure(c){50}<10>; " + end;
}

/// A forward pass of so many layers, and a backward pass that reads each activation.
std::string training_step(int layers) {
  std::string text = "f0=pure(){1}<10>;";
  const auto name = [](const char* kind, int layer) { return kind + std::to_string(layer); };
  for (int layer = 1; layer <= layers; ++layer)
    text += name("f", layer) + "=pure(" + name("f", layer - 1) + "){1}<10>;";
  text += name("g", layers) + "=effect(" + name("f", layers) + "){1}<10>;";
  for (int layer = layers; layer-- > 0;)
    text += name("g", layer) + "=effect(" + name("g", layer + 1) + "," + name("f", layer) + "){1}<10>;";
  return text;
}

}  // namespace

TEST_CASE("recompute makes a value again instead of holding it through the peak") {
  const squeezed it(around_a_peak("a=pure(){3}<100>"));
  CHECK(it.run_within(111) == "a b c d a' e");
  const auto found = it.within(111).value();
  CHECK(found.peak == 111);
  CHECK(found.added_cost == 3);
  CHECK(found.graph.added_nodes().at(0).added == flowpass::reason::recomputed);
  CHECK(it.within(110).error().number == 111);
  CHECK(it.run_within(0) == "needs 111");
  CHECK(it.run_within(209) == "a b c d a' e");
}

TEST_CASE("recompute adds nothing where an order fits, or there is no capacity") {
  const squeezed it("a=pure(){1}<100>; b=pure(){1}<100>; c=pure(a)<1>; d=pure(b)<1>; !e=pure(c,d)");
  CHECK(it.run_within(102) == "a c b d e");
  CHECK(it.within(std::nullopt).value().peak == 102);
  CHECK(it.within(std::nullopt).value().graph.edits().empty());
  CHECK(squeezed("").within(0).value().order.size() == 0);
}

TEST_CASE("recompute copies the cheaper of two values, and proves that") {
  const squeezed it(
      "a=pure(){7}<50>; z=pure(){4}<50>; b=pure(a,z)<10>; c=pure(b){50}<100>; d=pure(c){50}<10>; !e=pure(d,a,z)");
  const auto found = it.within(160).value();
  CHECK(std::array{found.added_cost, found.lower_bound} == std::array<std::int64_t, 2>{4, 4});
  CHECK(it.within(110).value().added_cost == 11);
}

TEST_CASE("recompute finds the checkpoints of a chain, also where a layer must run many times") {
  const squeezed it(training_step(9));
  CHECK(it.within(110).value().added_cost == 0);
  CHECK(it.within(100).value().added_cost == 1);
  CHECK(it.within(70).value().added_cost == 4);
  CHECK(it.within(40).value().added_cost > 9);
}

TEST_CASE("a view of a copy is a copy") {
  CHECK(squeezed(around_a_peak("z=pure(){3}<100>; v=view(z); a=identity(v)")).run_within(111) ==
        "z v a b c d z' v' a' e");
  CHECK(squeezed(around_a_peak("w=effect(); z=pure(){3}<100>; a=view(z,^w)")).run_within(111) == "w z a b c d z' a' e");
}

TEST_CASE("recompute leaves alone what must run once") {
  for (const char* const start :
       {"a=effect(){3}<100>", "h=pure(){3}<100>; a=view(h)", "z=pure(){3}<100>; h=view(z); a=view(h)",
        "z=pure(){3}<100>; a=view(*z)", "z=pure(){3}#K; a=pure(z){3}<100>#K", "a=opaque(){3}<100>",
        "v=variable(); w=effect(v); a=pure(v){3}<100>"}) {
    CAPTURE(start);
    CHECK(squeezed(around_a_peak(start)).run_within(150) == "needs 210");
  }
}

TEST_CASE("a copy reads a variable before the next write, and after effects that only read it") {
  const std::string start = "v=variable(); a=pure(v){3}<100>; b=effect(a,~v)<10>; c=pure(b){50}<100>; ";
  const squeezed late(start + "d=pure(c){50}<10>; w=effect(*v,^d); !e=pure(d,a,^w)<1>");
  CHECK(late.run_within(111) == "v a b c d a' w e");
  const auto found = late.within(111).value();
  const flowpass::node_id copy = found.graph.added_nodes().at(0).id;
  CHECK(flowpass::reachability(found.graph).precedes(copy, found.graph.id_of(late.net.index_of("w"))));
  CHECK(
      squeezed(start + "w=effect(*v,^c); d=pure(c,^w){50}<10>; !e=pure(d,a)<1>").run_within(150).starts_with("needs"));
}

TEST_CASE("verify takes a second read of a variable only between the same writes") {
  const auto accepts = [](const std::string& before, const std::string& after) {
    const test::net first = test::parse("v=variable(); a=pure(v);" + before);
    const test::net second = test::parse("v=variable(); a=pure(v);" + after);
    const test::index_graph old(first);
    const test::index_graph now(second);
    const auto original_of = [&](int node) {
      const std::string& name = now.op_of(node).name;
      return std::optional(first.index_of(name == "k" ? "a" : name));
    };
    return !flowpass::verify(old, now, flowpass::verify_options{.original_of = original_of}).value().witness;
  };
  CHECK(accepts("b=effect(a); e=effect(a,^b)", "b=effect(a); k=pure(v,^b); e=effect(k,^b)"));
  CHECK(accepts("w=effect(v,a); e=effect(a,^w)", "k=pure(v); w=effect(v,a,^k); e=effect(k,^w)"));
  CHECK_FALSE(accepts("w=effect(v,a); e=effect(a,^w)", "w=effect(v,a); k=pure(v,^w); e=effect(k,^w)"));
  CHECK_FALSE(accepts("w=effect(v,a); e=effect(a,^w)", "k=pure(v); w=effect(v,a); e=effect(k,^w)"));
  CHECK_FALSE(accepts("w=effect(v); b=effect(a); e=effect(a)", "w=effect(v); b=effect(a); k=pure(v); e=effect(k)"));
  CHECK_FALSE(
      accepts("b=effect(a); w=effect(v,^b); e=effect(a)", "b=effect(a); w=effect(v,^b); k=pure(v); e=effect(k)"));
}

TEST_CASE("a copy has room for the outputs that nothing reads") {
  const squeezed it("a=pure(){3}<60>; b=pure(a:1)<10>; c=pure(b){50}<115>; d=pure(c){50}<10>; !e=pure(d,a:0)<1>");
  const auto found = flowpass::recompute(it.graph, field(it.graph, &test::op::cost), it.bytes(),
                                         flowpass::memory_options{.capacity = 130})
                         .value();
  CHECK(found.peak == 130);
  const auto arena = flowpass::allocate(found.graph, found.order, it.bytes()).value();
  CHECK(arena.block_at(found.graph.added_nodes().at(0).id, 1) != nullptr);
}

TEST_CASE("recompute counts on an overwrite, and fits each device") {
  const std::string text = around_a_peak("a=pure(){3}<100>", "!e=pure(a,d)<100>");
  CHECK(squeezed(text).run_within(110) == "needs 210");
  CHECK(squeezed(text, {.overwriters = "e"}).run_within(110) == "a b c d a' e");
  const squeezed two(
      around_a_peak("a=pure(){3}<100>") +
      "; f=pure(){5}<100>@1; g=pure(f)<10>@1; i=pure(g){50}<100>@1; j=pure(i){50}<10>@1; !k=pure(j,f)@1");
  CHECK(two.within(111).value().added_cost == 8);
}

TEST_CASE("an owner captures a copy, and what its body needs counts") {
  const squeezed it(
      "a=pure(){3}<100>; b=pure(a)<10>; c=pure(b){50}<100>/o; d=pure(c){50}<10>/o; o=once(0=d)<10>;"
      "f=pure(a,o)<1>/q; !q=once(0=f)<1>");
  CHECK(it.run_within(125) == "a b c d o a' f q");
  CHECK(it.run_within(100) == "needs 120");
}

TEST_CASE("recompute refuses loops and bad costs") {
  CHECK(squeezed(test::loop()).within(1).error().what == flowpass::fault::has_loop);
  const squeezed it("a=pure()");
  CHECK(flowpass::recompute(it.graph, [](int) { return -1; }, it.bytes()).error().what == flowpass::fault::bad_cost);
}

TEST_CASE("recompute finds a lower peak that takes many copies, however near the capacity is to a higher one") {
  const squeezed it(
      "a=pure(){1}<100>; b=pure(a){1}<100>; c=pure(b){1}<100>; d=pure(c){1}<100>; e=pure(d){1}<100>;"
      "f=pure(e,d){1}<100>; g=pure(f,c){1}<100>; i=pure(g,b){1}<100>; !j=pure(i,a){1}<100>");
  CHECK(it.run_within(299) == "needs 300");
  for (const std::uint64_t capacity : {300, 350, 390, 399}) CHECK(it.within(capacity).value().peak == 300);
}

TEST_CASE("the capacity that recompute asks for succeeds, whichever one it missed") {
  constexpr int layers = 29;
  const auto step = flowpass::make_graph<int>([](auto& out) {
    for (int node = 0; node < 2 * layers; ++node) {
      out.node(node, {.pure = node < layers});
      if (node > 0) out.data(node - 1, node);
      if (node > layers) out.data((2 * layers) - 1 - node, node);
    }
  });
  const auto size = [](int node) { return node < layers ? 10 + (7 * node % 23) : 10; };
  const auto within = [&](std::uint64_t capacity) {
    return flowpass::recompute(
        step, [](int /*node*/) { return 1; }, [&](const flowpass::edge_ref<int>& edge) { return size(edge.source); },
        flowpass::memory_options{.result_bytes = size, .capacity = capacity, .effort = 0.01});
  };
  for (const std::uint64_t capacity : {0, 80, 88}) {
    CAPTURE(capacity);
    const auto refused = within(capacity);
    REQUIRE_FALSE(refused.has_value());
    CHECK(within(static_cast<std::uint64_t>(refused.error().number)).has_value());
  }
}
