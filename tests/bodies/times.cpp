#include <map>
#include <numeric>

#include <flowpass/analysis/check.hpp>
#include <flowpass/analysis/simulate.hpp>
#include <flowpass/analysis/time_priority_order.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/analysis/track.hpp>
#include <flowpass/io/gantt.hpp>
#include <flowpass/io/trace.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/place.hpp>
#include <flowpass/passes/stages.hpp>
#include <flowpass/passes/streams.hpp>

#include "bodies/timed_program.hpp"
#include "support/harness.hpp"
#include "support/simulation.hpp"

namespace {

using Catch::Contains;
using test::field;
using test::op;

/// What a test says about a run, for every owner alike.
struct choices {
  int trips = 1;
  std::optional<int> taken = {};
  std::optional<bool> branch = {};
  int slots = 1;
  std::map<std::string, int> overwrites = {};  ///< For an edge such as "a>b", the output that may take its storage.
  std::map<std::string, int> scratch = {};
  bool all_overwrite = false;
};

/// A graph, and the passes on it. Nodes are found by name.
struct program {
  explicit program(const std::string& text, choices chosen = {}) : source(test::parse(text)), said(std::move(chosen)) {}

  test::net source;
  choices said;
  test::index_graph graph{source};

  int operator[](const std::string& node) const { return source.index_of(node); }

  [[nodiscard]] auto name() const { return field(graph, &op::name); }
  [[nodiscard]] auto cost() const { return field(graph, &op::cost); }
  [[nodiscard]] auto trips() const {
    return [this](int /*node*/) { return said.trips; };
  }
  [[nodiscard]] auto taken() const {
    return [this](int /*node*/) { return said.taken; };
  }
  [[nodiscard]] auto branch() const {
    return [this](int /*node*/) { return said.branch; };
  }
  [[nodiscard]] auto scratch() const {
    return [this](int node) { return said.scratch.contains(name()(node)) ? said.scratch.at(name()(node)) : 0; };
  }
  [[nodiscard]] auto overwrites() const {
    return [this](const flowpass::edge_ref<int>& edge) {
      if (said.all_overwrite) return std::optional(0);
      const auto found = said.overwrites.find(name()(edge.source) + ">" + name()(edge.target));
      return found == said.overwrites.end() ? std::nullopt : std::optional(found->second);
    };
  }

  [[nodiscard]] auto times() const {
    return flowpass::estimate_times(graph, cost(),
                                    flowpass::times_options{.branch = branch(), .trips = trips(), .taken = taken()});
  }

  template <class Follow = flowpass::unset>
  [[nodiscard]] auto run(const Follow& follow = {}) const {
    const flowpass::simulate_options options{.bytes = test::bytes_on(graph),
                                             .transfer_time = test::byte_a_tick,
                                             .slots = [this](int /*device*/) { return said.slots; },
                                             .branch = branch(),
                                             .trips = trips(),
                                             .result_bytes = field(graph, &op::bytes),
                                             .may_overwrite = overwrites(),
                                             .cluster_of = field(graph, &op::cluster),
                                             .follow = follow,
                                             .taken = taken(),
                                             .scratch_bytes = scratch()};
    return test::value_of(graph, flowpass::simulate(graph, field(graph, &op::device), cost(), options));
  }

  [[nodiscard]] std::uint64_t peak() const { return run().devices[0].peak_bytes; }

  [[nodiscard]] auto memory() const {
    return flowpass::memory_options{
        .result_bytes = field(graph, &op::bytes), .may_overwrite = overwrites(), .scratch_bytes = scratch()};
  }

  [[nodiscard]] auto on_streams() const {
    const flowpass::streams_options options{
        .cluster_of = field(graph, &op::cluster), .trips = trips(), .taken = taken()};
    return flowpass::streams(graph, cost(), options);
  }

  [[nodiscard]] std::string error_in(const auto& result) const {
    return result ? "no error" : flowpass::message(result.error(), name());
  }
};

constexpr auto counted_loop = "a=pure(){1}; b=pure(a){100}/o; o=repeat(0=b); !c=pure(o){150}";
constexpr auto two_arms = "a=pure(){1}; b=pure(a){10}/o; c=pure(a){30}/o.1; o=one_of(0=b,0=c){2}; !d=pure(o){4}";

/// The makespan, on which the estimate and a simulation with enough slots must agree.
std::int64_t makespan_of(const std::string& text, choices said = {}) {
  said.slots = 99;
  const program asked(text, std::move(said));
  CHECK(asked.times().value().makespan == asked.run().makespan);
  return asked.run().makespan;
}

}  // namespace

TEST_CASE("an owner takes the time of its body for each trip, and its own cost once") {
  CHECK(makespan_of(counted_loop, {.trips = 3}) == 451);
  CHECK(makespan_of(counted_loop, {.trips = 0}) == 151);
  CHECK(makespan_of("b=pure(){10}/o; o=repeat(0=b){7}", {.trips = 3}) == 37);
  CHECK(makespan_of("b=pure(){10}/o; o=once(0=b){7}", {.trips = 3}) == 17);
  CHECK(makespan_of("b=pure(){10}/i; i=repeat(0=b){1}/o; o=repeat(0=i){7}", {.trips = 3}) == 100);
}

TEST_CASE("a one_of takes the time of the arm taken, or else of the slowest") {
  CHECK(makespan_of(two_arms) == 37);
  CHECK(makespan_of(two_arms, {.taken = 0}) == 17);
  CHECK(makespan_of(two_arms, {.taken = 5}) == 7);
  const program negative(two_arms, {.taken = -1});
  CHECK(negative.error_in(negative.times()) == "the body that 'o' is said to take has a negative number");
}

TEST_CASE("bodies wait for all the captures of their owner, and it for all their nodes") {
  const program asked("a=pure(){5}; b=pure(){9}/o; c=pure(a){1}/o; o=once(0=c){2}; d=pure(o){1}", {.slots = 2});
  const auto times = asked.times().value();
  CHECK(times[asked["b"]].start == 5);
  CHECK(times[asked["c"]].slack == 8);
  CHECK(times[asked["o"]].start == 5);
  CHECK(times[asked["o"]].finish == 16);
  CHECK(test::names_of(asked.graph, times.critical_path) == "a b o d");
  CHECK(times.critical_path.ids.size() == 4);
  CHECK(times.nodes.by_id().size() == 5);
  CHECK(times.critical_edges.size() == 1);

  const auto run = asked.run();
  CHECK(run[asked["o"]].start == 5);
  CHECK(run[asked["o"]].own_start == 14);
  CHECK(run[asked["o"]].finish == 16);
  CHECK(run.critical_path.ids == times.critical_path.ids);
  CHECK(run.chain.size() == 4);
  CHECK(run.nodes.by_id().size() == run.graph.id_limit());
}

TEST_CASE("an owner on a dead branch is dead inside, and one in a loop runs on each trip") {
  const std::string text = "s=switch(x,p); b=pure(){10}/o; c=pure(s:1)/o; o=once(0=b){2}; !m=merge(s:0,o)";
  CHECK(makespan_of(text, {.branch = true}) == 12);
  CHECK(makespan_of(text, {.branch = false}) == 0);
  CHECK(makespan_of(test::loop("w=pure(){10}/b; b=repeat(s:1,0=w){1}"), {.trips = 3}) == 93);
}

TEST_CASE("delays count in a body that runs, and in no other") {
  const auto makespan = [](double into_arm, double in_arm, int taken) {
    const auto graph = flowpass::make_graph<int>([&](flowpass::describer<int>& out) {
      out.node(0);
      out.node(1);
      out.node(2);
      out.node(3, {.bodies = flowpass::body_kind::one_of});
      out.inside(1, 3);
      out.inside(2, 3);
      out.control(0, 1, {.delay = into_arm});
      out.control(1, 2, {.delay = in_arm});
    });
    const auto cost = [](int node) { return node == 1 ? 10 : 1; };
    const auto arm = [taken](int /*owner*/) { return std::optional(taken); };
    const auto times = flowpass::estimate_times(graph, cost, flowpass::times_options{.taken = arm}).value();
    CHECK(times[2].start >= times[3].start);
    return times.makespan;
  };
  CHECK(makespan(100, 1000, 0) == 1113);
  CHECK(makespan(100, 1000, 1) == 2);
  CHECK(makespan(0, -50, 0) == 12);
}

TEST_CASE("speeding up the slowest arm saves only until another is slower") {
  const program asked(two_arms);
  const auto saved = flowpass::savings(asked.graph, asked.cost()).value();
  CHECK(std::vector(saved.by_id().begin(), saved.by_id().end()) == std::vector<std::int64_t>{1, 0, 20, 2, 4});
}

TEST_CASE("an order by time keeps an owner's contents together, where the owner starts") {
  const program asked(
      "a=pure(){0}; late=pure(){9}/o; early=pure(a){0}/o; o=once(0=early){3}; b=pure(){5}; c=pure(o){0}");
  const auto found = flowpass::time_priority_order(asked.graph, asked.cost()).value();
  CHECK(test::names_of(asked.graph, found.order) == "a early late o b c");
  CHECK(found.start[asked["o"]] == 3);
  CHECK(found.start[asked["early"]] == 3);
  CHECK(found.start[asked["c"]] == 10);
}

TEST_CASE("track refuses an owner by name") {
  const program asked(counted_loop);
  const auto tracked = flowpass::track(asked.graph, asked.cost());
  CHECK(tracked.error().what == flowpass::fault::has_body);
  CHECK(tracked.error().nodes == std::vector{asked["o"]});
}

TEST_CASE("the simulator runs one arm, and which is slowest depends on the slots") {
  const std::string text = "a=pure(){6}/o; b=pure(){6}/o; c=pure(){10}/o.1; o=one_of()";
  const program narrow(text);
  CHECK(narrow.run().makespan == 12);
  CHECK(narrow.run()[narrow["c"]].dead);
  const program wide(text, {.slots = 2});
  CHECK(wide.run().makespan == 10);
  CHECK(wide.run().devices[0].busy == 10);
}

TEST_CASE("a captured value crosses once") {
  const std::string body = "b=pure(a){1}/o; c=pure(a,b){1}/o; o=repeat(a,0=c)@1";
  const program plain("a=pure(){1}<20>; " + body, {.trips = 3});
  CHECK(plain.run().transfers.size() == 1);
  CHECK(plain.run().makespan == 27);
  CHECK(program("a=variable()<20>; w=effect(*a); " + body).run().transfers.size() == 1);
}

TEST_CASE("an owner that follows an order, or is in a cluster, runs with nothing else among its nodes") {
  const program asked("a=pure(){1}/o; b=pure(){5}; c=pure(a){1}/o; o=repeat(0=c){1}", {.trips = 2});
  CHECK(asked.run()[asked["o"]].finish == 10);
  CHECK(asked.run(std::vector{3, 0, 2, 1})[asked["o"]].finish == 5);
  CHECK(asked.run(std::vector{0, 1, 2, 3})[asked["o"]].start == 5);

  const program fused("a=pure(){3}/o; c=pure(){4}/o; o=repeat(0=c){1}#K; d=pure(){2}#K", {.trips = 2, .slots = 4});
  CHECK(fused.run()[fused["o"]].start == 0);
  CHECK(fused.run()[fused["o"]].finish == 15);
  CHECK(fused.run().makespan == 17);
}

TEST_CASE("a capture is held until its owner ends, and a yielded value is the output") {
  CHECK(program("a=pure(){1}<100>; b=pure(a){1}<1>/o; c=pure(b){1}<10>/o; o=once(0=c){1}<10>").peak() == 111);
  CHECK(program("b=pure(){1}<1000>/o; c=pure(){1}<1000>/o.1; !o=one_of(0=b,0=c){1}<1000>").peak() == 1000);
  CHECK(program("t=pure(){1}<500>/o; b=pure(^t){1}<100>/o; !o=once(0=b){1}<100>").peak() == 500);
  CHECK(program("a=pure(){1}<100>; b=identity(a)<100>/o; !o=once(0=b){1}<100>").peak() == 200);
  CHECK(program("a=pure(){1}<100>; b=identity(a)<100>/o; !o=once(0=b)<100>").peak() == 200);
  CHECK(program("a=pure(){1}<100>; b=pure(a){1}<100>/o; !o=once(0=b)<100>", {.all_overwrite = true}).peak() == 200);
  CHECK(program("!k=effect(){1}<50>/o; b=pure(^k){1}<7>/o; o=once(0=b)<7>; c=pure(o){1}<40>").peak() == 57);
}

TEST_CASE("a carried value stands beside its input and its next value, unless it may overwrite them") {
  const std::string text = "a=pure(){1}<100>; s=carries[0](){1}<100>/o; n=pure(s){1}<100>/o; !o=repeat(a,0=n){1}<100>";
  CHECK(program(text, {.trips = 5}).peak() == 300);
  CHECK(program(text, {.trips = 0}).peak() == 200);
  CHECK(program(text, {.overwrites = {{"s>n", 0}}}).peak() == 200);
  CHECK(program(text, {.overwrites = {{"a>o", 0}}}).peak() == 200);
  CHECK(program(text, {.overwrites = {{"a>o", 0}, {"s>n", 0}}}).peak() == 100);
  const std::string second = "a=pure(){1}<100>; s=carries[1]()<100>/o; n=pure(s){1}<100>/o; o=repeat(x,a,1=n)";
  CHECK(program(second, {.all_overwrite = true}).peak() == 100);
  CHECK(program("b=pure(){1}<10>/o; !o=repeat(0=b){1}<50>", {.trips = 5}).peak() == 60);
}

TEST_CASE("the simulator holds scratch only while its node runs, and lets any output overwrite") {
  CHECK(program("!a=pure(x){1}<10>; !b=pure(a){1}<20>", {.scratch = {{"a", 50}}}).peak() == 60);
  CHECK(program("b=pure(){1}<10>/o; o=once(?b)", {.scratch = {{"o", 50}}}).peak() == 60);
  const std::string text = "a=pure(){1}<10>; b=pure(a){1}<10>; c=pure(b:0,b:1){1}";
  CHECK(program(text).peak() == 30);
  CHECK(program(text, {.overwrites = {{"a>b", 1}}}).peak() == 20);
  CHECK(program(text, {.overwrites = {{"a>b", 2}}}).peak() == 30);
}

TEST_CASE("pictures show an owner's own cost on its slot, and its whole time apart") {
  const program asked(two_arms);
  const auto run = asked.run();
  const std::string chart = flowpass::gantt_svg(run, asked.name());
  CHECK_THAT(chart, Contains("<title>o: 2 from 31<") && Contains("<title>o: 32 from 1<") && !Contains("<title>b:"));
  const std::string trace = flowpass::chrome_trace(run, asked.name());
  CHECK_THAT(trace, Contains(R"("ts":31,"dur":2,"name":"o")") && Contains(R"("ts":1,"dur":32,"name":"o")"));
}

TEST_CASE("place keeps an owner whole, and gives the simulator's times") {
  const program asked("a=pure(){10}/o; b=pure(){10}/o; c=pure(){15}/o.1; o=one_of(){1}; d=pure(){9}/r; r=repeat()",
                      {.trips = 2});
  const auto placed_with = [&](const std::map<int, int>& pins, flowpass::strategy how) {
    const auto pinned = [&](int node) { return pins.contains(node) ? std::optional(pins.at(node)) : std::nullopt; };
    return flowpass::place(asked.graph, std::vector{0, 1, 2}, asked.cost(),
                           flowpass::place_options{.pinned = pinned, .trips = asked.trips(), .strategy = how});
  };
  const auto how = GENERATE(flowpass::strategy::best_simulated, flowpass::strategy::heft);
  const auto placed = placed_with({{asked["b"], 2}}, how).value();
  CHECK(placed.makespan == 21);
  CHECK(placed.lower_bound == 21);
  CHECK(placed.start[asked["o"]] == 0);
  for (const char* node : {"a", "b", "c", "o"}) CHECK(placed(asked[node]) == 2);
  CHECK(placed(asked["d"]) == placed(asked["r"]));
  CHECK(placed_with({{asked["a"], 0}, {asked["b"], 1}}, how).error().what == flowpass::fault::pinned_apart);
}

TEST_CASE("place knows that the slowest arm depends on the device") {
  const program asked("a=pure()/o; b=pure()/o.1; o=one_of()");
  const std::vector<std::vector<int>> costs{{9, 7, 1}, {1, 6, 8}, {0, 0, 0}};
  const auto cost = [&](int node, std::size_t device) { return costs[static_cast<std::size_t>(node)][device]; };
  const auto placed = flowpass::place(asked.graph, std::vector<std::size_t>{0, 1, 2}, cost).value();
  CHECK(placed(asked["o"]) == 1);
  CHECK(placed.makespan == 7);
}

TEST_CASE("stages do not cut an owner, and count its trips and one arm") {
  const program asked(
      "a=pure(){1}; b=pure(a){5}/r; c=pure(b){5}/r; r=repeat(0=c); d=pure(r){7}/o; e=pure(){9}/o.1; "
      "o=one_of(0=d,0=e)",
      {.trips = 3});
  const auto staged = [&](std::optional<int> arm) {
    const auto taken = [arm](int /*owner*/) { return arm; };
    return flowpass::stages(asked.graph, 5, asked.cost(),
                            flowpass::stages_options{.trips = asked.trips(), .taken = taken})
        .value();
  };
  const auto found = staged({});
  CHECK(found.loads == std::vector<double>{1, 30, 9});
  CHECK(found.bytes == std::vector<double>{1, 1});
  CHECK(std::vector(found.stage_of.by_id().begin(), found.stage_of.by_id().end()) ==
        std::vector<std::size_t>{0, 1, 1, 1, 2, 2, 2});
  CHECK(staged(0).loads == std::vector<double>{1, 30, 7});
}

TEST_CASE("an owner is one unit on one stream, and has the waits of its contents") {
  const program asked(
      "a=pure(){1}; b=pure(){2}; c=pure(a){5}/o; d=pure(b){5}/o; o=repeat(0=c){1}; e=pure(a){3}; "
      "f=pure(o,e){1}",
      {.trips = 3, .slots = 9});
  const auto found = asked.on_streams().value();
  CHECK(found.makespan == 34);
  CHECK(found.count == 2);
  CHECK(found.wait_count == 2);
  CHECK(found.ids.size() == 7);
  CHECK_THAT(test::names_of(asked.graph, found), Contains("c d o"));
  CHECK(found.stream_of[asked["c"]] == found.stream_of[asked["o"]]);
  CHECK(found.stream_of[asked["d"]] == found.stream_of[asked["o"]]);
  CHECK(found.waits_of(asked["o"]).size() == 1);
  CHECK(asked.run(found).makespan == 34);

  CHECK(program(two_arms).on_streams().value().makespan == 37);
  CHECK(program(two_arms, {.taken = 0}).on_streams().value().makespan == 17);
  CHECK(program("a=pure()#K/o; o=once()#L").on_streams().error().what == flowpass::fault::body_apart);
}

TEST_CASE("the passes agree on the time of nested programs") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const std::string text = test::timed_program(seed, true);
    CAPTURE(text);
    const choices said{.trips = static_cast<int>(seed % 4), .taken = seed % 3 == 0 ? std::optional(1) : std::nullopt};
    const std::int64_t side_by_side = makespan_of(text, said);

    const program asked(text, said);
    const std::int64_t in_turn = asked.run().makespan;
    CHECK(side_by_side <= in_turn);
    const flowpass::place_options placing{.trips = asked.trips(), .taken = asked.taken()};
    CHECK(flowpass::place(asked.graph, std::vector{0}, asked.cost(), placing).value().makespan == in_turn);
    const flowpass::stages_options staging{.trips = asked.trips(), .taken = asked.taken()};
    const std::vector<double> loads = flowpass::stages(asked.graph, 3, asked.cost(), staging).value().loads;
    CHECK(std::accumulate(loads.begin(), loads.end(), 0.0) == static_cast<double>(in_turn));

    const auto launched = asked.on_streams().value();
    CHECK(program(text, {.trips = said.trips, .taken = said.taken, .slots = 99}).run(launched).makespan ==
          launched.makespan);
  }
}

TEST_CASE("a run that follows an order of nested programs has its peak, unless it takes an emptier arm") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    const bool has_arms = seed % 4 == 0;
    const std::string text = test::timed_program(seed, has_arms);
    std::map<std::string, int> scratch;  // That of a node which takes no time is never there in a run.
    for (const test::op& node : test::parse(text).ops) {
      if (node.cost > 0 && (node.name == "n1" || node.name == "n4")) scratch[node.name] = node.name == "n1" ? 30 : 50;
    }
    const program asked(text, {.trips = 3, .scratch = scratch, .all_overwrite = seed % 3 == 0});
    CAPTURE(text, asked.said.all_overwrite);
    const auto ordered = flowpass::order(asked.graph, test::bytes_on(asked.graph), asked.memory()).value();
    const std::uint64_t peak = asked.run(ordered).devices[0].peak_bytes;
    CHECK(peak <= ordered.peak);
    if (!has_arms) CHECK(peak == ordered.peak);
  }
}

TEST_CASE("a next value that overwrote another is there while it is copied to its carrier") {
  const program asked(
      "i=pure(){1}<48>; c=carries[0]()<48>/o; t=pure(){1}<50>/o; n=pure(t){1}<48>/o; o=repeat(i,0=n)<48>",
      {.all_overwrite = true});
  const auto ordered = flowpass::order(asked.graph, test::bytes_on(asked.graph), asked.memory()).value();
  CHECK(asked.run(ordered).devices[0].peak_bytes == 96);
}

TEST_CASE("streams of nested programs can be given memory") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    const std::string text = test::timed_program(seed, true);
    CAPTURE(text);
    const program asked(text, {.slots = 99});
    const auto launched = asked.on_streams().value();
    const auto bytes = test::bytes_on(asked.graph);
    const auto arena = test::value_of(asked.graph, flowpass::allocate(asked.graph, launched, bytes, asked.memory()));
    CHECK(asked.run(launched).devices[0].peak_bytes <= arena.size);
    CHECK(asked.error_in(flowpass::check_order(asked.graph, launched)) == "no error");
    CHECK(asked.error_in(flowpass::check_arena(asked.graph, launched, arena, bytes, asked.memory())) == "no error");
  }
}
