#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/plan_memory.hpp>

#include "support/harness.hpp"

namespace {

/// The best order of a graph and its arena. Each node of the kind `over` or `repeat` may overwrite its inputs if
/// `overwrites`, and one of the kind `sort` needs 500 bytes of scratch.
struct nested_arena {
  explicit nested_arena(const std::string& text, bool allowed = false)
      : source(test::parse(text)), overwrites(allowed) {
    CHECK(order.lower_bound <= order.peak);
    CHECK(order.peak <= arena.size);
  }

  template <class Planned>
  Planned planned_by(const auto& pass) const {
    const auto bytes = [&](const flowpass::edge_ref<int>& edge) { return graph.op_of(edge.source).bytes; };
    const auto may_overwrite = [&](const flowpass::edge_ref<int>& edge) {
      return overwrites && (graph.op_of(edge.target).kind == "over" || graph.op_of(edge.target).kind == "repeat");
    };
    const flowpass::memory_options options{
        .result_bytes = field(graph, &test::op::bytes), .may_overwrite = may_overwrite, .scratch_bytes = [&](int node) {
          return graph.op_of(node).kind == "sort" ? 500 : 0;
        }};
    return value_of(graph, pass(bytes, options));
  }

  [[nodiscard]] std::uint64_t at(const std::string& name, int output = 0) const {
    return arena(source.index_of(name), output).value_or(UINT64_MAX);
  }

  [[nodiscard]] bool are_apart(const std::string& one, const std::string& other) const {
    const auto end = [&](const std::string& name) { return at(name) + static_cast<std::uint64_t>(source[name].bytes); };
    return end(one) <= at(other) || end(other) <= at(one);
  }

  [[nodiscard]] std::string copies() const {
    std::string text;
    for (const auto& copy : arena.copies) {
      text += copy.when == flowpass::copy_time::entry ? "entry " : "end ";
      text += graph.op_of(copy.source).name + ">" + std::to_string(copy.output) + (copy.gathers ? " gathers; " : "; ");
    }
    return text;
  }

  test::net source;
  bool overwrites;
  test::index_graph graph{source};
  flowpass::ordering<int> order = planned_by<flowpass::ordering<int>>(
      [&](auto bytes, auto options) { return flowpass::order(graph, bytes, options); });
  flowpass::allocation<int> arena = planned_by<flowpass::allocation<int>>(
      [&](auto bytes, auto options) { return flowpass::allocate(graph, order, bytes, options); });
};

}  // namespace

TEST_CASE("the arms of a one_of yield into the same bytes") {
  const nested_arena made("a=pure()<1000>/o; b=pure()<1000>/o.1; !o=one_of(0=a,0=b)");
  CHECK(made.arena.size == 1000);
  CHECK(made.copies().empty());
}

TEST_CASE("an arm uses the bytes of the output until it makes that") {
  const nested_arena made(
      "t=pure()<1000>/o; u=pure(t)<8>/o; a=pure(u)<1000>/o; "
      "v=pure()<1000>/o.1; w=pure(v)<8>/o.1; b=pure(w)<1000>/o.1; !o=one_of(0=a,0=b)");
  CHECK(made.arena.size == 1008);
  CHECK(made.at("a") == made.at("o"));
  CHECK(made.at("b") == made.at("o"));
}

TEST_CASE("no value of a body takes the bytes of a capture") {
  const nested_arena made("c=pure()<64>; a=over(c)<64>/o; b=pure(a)<64>/o; !o=repeat(0=b)", true);
  CHECK(made.are_apart("c", "a"));
  CHECK(made.are_apart("c", "b"));
  CHECK(made.arena.size == 192);
}

TEST_CASE("a value is copied to the output where it cannot be made there") {
  CHECK(nested_arena("c=pure()<8>; i=identity(c)/o; !o=once(0=i)").copies() == "end i>0; ");
  CHECK(nested_arena("k=constant()<8>/o; !o=once(0=k)").copies() == "end k>0; ");
  CHECK(nested_arena("a=pure()<8>/o; !o=once(0=a,1=a)").copies() == "end a>1; ");
  CHECK(nested_arena("a=pure()<8>/o; v=view(a)<4>/o; !o=once(0=v)").copies() == "end v>0; ");
  CHECK(nested_arena("a=pure()<8>/o; v=view(a)<8>/o; !o=once(0=v)").copies().empty());
  const nested_arena scan("t=pure()<80>/o; a=pure(t)<8>/o; !o=repeat(0=a)<80>");
  CHECK(scan.copies() == "end a>0 gathers; ");
  CHECK(scan.are_apart("t", "o"));
}

TEST_CASE("a carried value and its next value share bytes only if that is allowed") {
  const std::string text = "i=pure()<100>; c=carries[0]()/o; t=over(c)<100>/o; n=over(t)<100>/o; !o=repeat(i,0=n)";
  const nested_arena apart(text);
  CHECK(apart.at("c") == apart.at("o"));
  CHECK(apart.at("c") != apart.at("n"));
  CHECK(apart.copies() == "entry i>0; end n>0; ");
  const nested_arena in_place(text, true);
  CHECK(in_place.arena.size == 100);
  CHECK(in_place.copies().empty());
}

TEST_CASE("a next value does not overwrite another carrier") {
  const nested_arena made(
      "i=pure()<8>; c=carries[0]()/o; d=carries[1]()/o; m=over(d)<8>/o; n=over(c)<8>/o; !o=repeat(i,i,0=m,1=n)", true);
  CHECK(made.at("m") != made.at("d"));
  CHECK(made.at("n") != made.at("c"));
}

TEST_CASE("carriers are swapped through spare bytes") {
  const nested_arena made("i=pure()<8>; j=pure()<8>; c=carries[0]()/o; d=carries[1]()/o; !o=repeat(i,j,0=d,1=c)");
  CHECK(made.copies() == "entry i>0; entry j>1; end d>0; end c>1; end d>0; end c>1; ");
  CHECK(made.arena.copies[2].to == made.arena.copies[4].from);
  CHECK(made.arena.copies[4].to == made.at("c"));
}

TEST_CASE("order searches inside bodies, and counts them outside") {
  const nested_arena made(
      "big=pure()<150>; l=pure()<100>/o; r=pure()<100>/o; a=pure(l)<1>/o; b=pure(r)<1>/o; s=pure(a,b)<1>/o; "
      "o=once(0=s); !y=effect(o,big)");
  CHECK(names_of(made.graph, made.order).ends_with("s o big y"));
  CHECK(made.order.listed_peak == 351);
  CHECK(made.order.peak == 151);
  CHECK(made.order.lower_bound == 151);
}

TEST_CASE("an owner may be listed before its contents") {
  const test::index_graph graph(test::parse("c=pure()<8>; o=once(0=b); a=pure(c)<8>/o; b=pure(a)<8>/o"));
  const auto bytes = [](const auto& /*edge*/) { return 8; };
  CHECK(flowpass::allocate(graph, std::array{0, 1, 2, 3}, bytes).value().size == 24);
  CHECK(flowpass::allocate(graph, std::array{1, 0, 2, 3}, bytes).error().what == flowpass::fault::out_of_order);
  CHECK(flowpass::allocate(graph, std::array{0, 1, 3, 2}, bytes).error().what == flowpass::fault::out_of_order);
}

TEST_CASE("scratch is alive only while its node runs") {
  const nested_arena made("a=pure()<10>; !s=sort(a)<10>; t=sort(s)<10>; !y=effect(t)");
  CHECK(made.arena.size == 520);
  CHECK(made.arena.block_at(1, flowpass::scratch)->upper == 2);
}

TEST_CASE("any output may have a size, or overwrite an input") {
  const test::index_graph graph(test::parse("a=pure(); b=pure(); topk=pure(a,b); !y=effect(topk)"));
  const auto bytes = [](const auto& /*edge*/) { return 100; };
  const auto sizes = [](int node) { return node == 2 ? std::vector{100, 100} : std::vector<int>(); };
  const auto crossed = [](const flowpass::edge_ref<int>& edge) {
    return edge.target == 2 ? std::optional(1 - edge.input) : std::nullopt;
  };
  CHECK(flowpass::allocate(graph, bytes, flowpass::memory_options{.result_bytes = sizes}).value().size == 400);
  const auto made =
      flowpass::plan_memory(graph, bytes, flowpass::memory_options{.result_bytes = sizes, .may_overwrite = crossed})
          .value();
  CHECK(made.arena.size == 200);
  CHECK(made.arena(2, 1) == made.arena(0));
  CHECK(made.arena(2, 0) == made.arena(1));
}
