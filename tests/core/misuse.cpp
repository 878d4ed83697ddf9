// What a user may write by mistake is safe, does not compile, or stops the program with its cause.

#include <array>
#include <csignal>
#include <string>
#include <string_view>
#include <vector>

#include <sys/wait.h>
#include <unistd.h>

#include <flowpass/flowpass.hpp>
#include <flowpass/io/messages.hpp>

#include "support/catch.hpp"

namespace {

const auto short_chain = flowpass::from_inputs(std::vector<std::vector<int>>{{}, {0}, {1}});
const auto ring = flowpass::from_inputs(std::vector<std::vector<int>>{{1}, {0}});
int itself(int node) { return node; }

template <class Range>
std::vector<int> copy_of(const Range& items) {
  return {items.begin(), items.end()};
}

/// What `mistake` prints before it aborts.
template <class Mistake>
std::string last_words(const Mistake& mistake) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    std::signal(SIGABRT, [](int /*signal*/) { _exit(SIGABRT); });
    static_cast<void>(mistake());
    _exit(0);
  }
  close(ends[1]);
  std::string said;
  for (char letter = 0; read(ends[0], &letter, 1) == 1;) said += letter;
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status) == SIGABRT ? said : "it did not abort";
}

void check_stops(std::string_view cause, const auto& mistake) {
  const std::string said = last_words(mistake);
  CAPTURE(said);
  CHECK(said.find(cause) != std::string::npos);
}

template <class Result>
concept has_arrow = requires { std::declval<Result>().operator->(); };

template <class Node, class Given>
concept takes_node = requires(flowpass::describer<Node> out) { out.node(std::declval<Given>()); };

template <class Node, class Given>
concept takes_edge = requires(flowpass::describer<Node> out, Node known) { out.data(std::declval<Given>(), known); } ||
                     requires(flowpass::describer<Node> out, Node known) { out.control(known, std::declval<Given>()); };

template <class Describer>
concept can_finish = requires(Describer out) { std::move(out).finish(); };

template <class Name>
concept takes_name = requires(flowpass::describer<int> out) { out.reads(0, std::declval<Name>()); } ||
                     requires(flowpass::describer<int> out) { out.writes(0, std::declval<Name>()); };

/// All are shown as "gpu".
template <bool IsHashed>
struct card {
  int number = 0;

  operator std::string_view() const { return "gpu"; }
  bool operator==(const card&) const = default;
};

/// Two tasks, each of which writes one name.
template <class Name>
bool are_ordered(const Name& first, const Name& second) {
  const auto tasks = flowpass::make_graph<int>([&](auto& out) {
    out.node(0);
    out.node(1);
    out.writes(0, first);
    out.writes(1, second);
  });
  return flowpass::precedes(tasks, 0, 1).value();
}

using order_result = decltype(flowpass::topological_order(short_chain));
static_assert(has_arrow<order_result&> && has_arrow<const order_result&>);
static_assert(!has_arrow<order_result> && !has_arrow<const order_result>);
static_assert(!takes_node<std::string_view, std::string> && !takes_edge<std::string_view, std::string>);
static_assert(takes_node<std::string_view, std::string&> && takes_edge<std::string_view, const std::string&>);
static_assert(takes_node<std::string_view, std::string_view> && takes_node<std::string_view, const char*>);
static_assert(takes_node<std::string, std::string> && takes_edge<std::string, std::string>);
static_assert(!takes_name<char*> && !takes_name<const char* const&> && !takes_name<char (&)[8]>);  // NOLINT(*-c-arrays)
static_assert(takes_name<decltype("text")> && takes_name<std::string> && takes_name<void*> && takes_name<float*>);
static_assert(std::is_constructible_v<bool, order_result> &&
              std::is_constructible_v<bool, flowpass::result<std::uint64_t, int>>);
static_assert(!std::is_constructible_v<bool, decltype(flowpass::verify(short_chain, ring))> &&
              !std::is_constructible_v<bool, decltype(flowpass::precedes(short_chain, 0, 1))&>);
static_assert(!can_finish<flowpass::describer<int>>);
static_assert(!flowpass::optional_pin_map<std::optional<std::string> (*)(int), int, std::string_view>);

}  // namespace

template <>
struct std::hash<card<true>> {
  std::size_t operator()(const card<true>& device) const { return static_cast<std::size_t>(device.number); }
};

TEST_CASE("a device that converts to a string is still compared by its own ==") {
  CHECK(flowpass::partition(short_chain, [](int node) { return card<true>{node / 2}; }).value().parts().size() == 2);
  CHECK(flowpass::partition(short_chain, [](int node) { return card<false>{node / 2}; }).value().parts().size() == 2);
}

TEST_CASE("a tile of char is named by its address, and never by what it holds") {
  const std::array<std::vector<char>, 2> tiles{std::vector<char>(8), std::vector<char>(8)};
  CHECK(are_ordered<const void*>(tiles[0].data(), tiles[0].data()));
  CHECK(!are_ordered<const void*>(tiles[0].data(), tiles[1].data()));
  CHECK((are_ordered("a", "a") && !are_ordered("a", "b")));
  check_stops("an array of char", [] { return are_ordered("\0\0", "\0\1"); });
}

TEST_CASE("a null string stops the program") {
  const auto nothing = [](int /*node*/) -> const char* { return nullptr; };
  check_stops("a null pointer", [&] { return flowpass::partition(short_chain, nothing); });
  check_stops("a null pointer", [&] { return flowpass::label(nothing(0)); });
  check_stops("a null pointer", [&] { return flowpass::message(flowpass::validate(ring).error(), nothing); });
}

TEST_CASE("a question about what the graph lacks is an error, or stops the program") {
  for (const auto& answer : {flowpass::precedes(short_chain, 0, 7), flowpass::precedes(short_chain, 7, 0)}) {
    CHECK(answer.error().what == flowpass::fault::unknown_node);
    CHECK(answer.error().nodes == std::vector{7});
  }
  const auto plan = flowpass::validate(short_chain).value();
  const auto groups = flowpass::contract(plan, itself).value();
  check_stops("node id", [&] { return flowpass::reachability(plan).precedes(0, 7); });
  check_stops("node id", [&] { return flowpass::precedes(plan, std::array{flowpass::node_pair{0, 7}}); });
  check_stops("no list", [] { return flowpass::reachability(flowpass::adjacency{{0, 1}, {7}}); });
  check_stops("cycle", [] { return flowpass::reachability(flowpass::adjacency{{0, 1}, {0}}); });
  check_stops("node id", [&] { return flowpass::sites(plan, itself).device(7); });
  check_stops("edge id", [&] { return flowpass::values(plan).on(7); });
  check_stops("value id", [&] { return flowpass::values(plan)[flowpass::no_id]; });
  check_stops("edge id", [&] { return flowpass::variables(plan).may_write(7); });
  check_stops("no state", [&] { return flowpass::variables(plan).origin_on(0); });
  check_stops("group", [&] { return groups.total(itself)(7); });
  check_stops("each node", [&] { return flowpass::list_schedule(plan.successors(), {}, {}, 1); });
}

TEST_CASE("what is taken from a temporary result outlives it") {
  const auto& order = flowpass::topological_order(short_chain).value().handles;
  const auto& first = flowpass::topological_order(short_chain).value()[1];
  const auto& transfers = flowpass::partition(short_chain, itself).value().transfers();
  const auto& device = flowpass::partition(short_chain, itself).value().device_of(2);
  const auto& handle = flowpass::validate(short_chain).value().handle_of(2);
  const auto& culprits = flowpass::optimize(ring).error().nodes;
  const auto& all_times = flowpass::estimate_times(short_chain, itself).value().nodes.by_id();
  const auto& times = flowpass::estimate_times(short_chain, itself).value()[2];
  const auto& mapped = flowpass::estimate_times(short_chain, itself).value().nodes[2];
  const auto& run = flowpass::simulate(short_chain, itself, itself).value()[2];
  CHECK(copy_of(order) == std::vector{0, 1, 2});
  CHECK(std::vector{first, transfers.at(1).to, device, handle} == std::vector{1, 2, 2, 2});
  CHECK(culprits == std::vector{0, 1});
  CHECK(std::vector{all_times[2].finish, times.finish, mapped.finish, run.finish} == std::vector{3, 3, 3, 3});
}

TEST_CASE("a mistake at run time stops the program with a line that names it") {
  const auto plan = flowpass::validate(short_chain).value();
  CHECK(last_words([] { return flowpass::optimize(ring).value(); }) ==
        "flowpass: the value of a result was taken, but it is an error: the graph has a cycle: '0' -> '1' -> '0'\n");
  CHECK(last_words([] { return flowpass::optimize(short_chain).error(); }).find("but it has a value") !=
        std::string::npos);
  CHECK(last_words([&] { return plan.node(plan.id_of(7)); }).find("unknown handle") != std::string::npos);
  CHECK(last_words([&] { return plan.handle_of(3); }).find("node id that it does not have") != std::string::npos);
  CHECK(last_words([&] { return plan.edge(flowpass::no_id); }).find("edge id that it does not have") !=
        std::string::npos);
  CHECK(last_words([&] { return plan.user_edge(2); }).find("not of one of the user's edges") != std::string::npos);
  CHECK(last_words([] { return flowpass::estimate_times(short_chain, itself).value()[7]; }).find("does not have") !=
        std::string::npos);
  CHECK(last_words([] { return flowpass::partition(short_chain, itself).value().part_of(99); }).find("node id") !=
        std::string::npos);
}

TEST_CASE("a sum that does not fit is an error") {
  constexpr auto overflow = flowpass::fault::overflow;
  const auto billion = [](int /*node*/) { return 1'000'000'000; };
  const auto one_device = [](int /*node*/) { return 0; };
  CHECK(flowpass::estimate_times(short_chain, billion).error().what == overflow);
  CHECK(flowpass::simulate(short_chain, itself, billion).error().what == overflow);
  CHECK(flowpass::place(short_chain, std::array{0, 1}, billion).error().what == overflow);
  CHECK(flowpass::stages(short_chain, 2, [](int /*node*/) { return 1e308; }).error().what == overflow);
  CHECK(flowpass::time_priority_order(short_chain, [](int /*node*/) { return INT32_MAX - 1; }).error().what ==
        overflow);

  const auto apart = flowpass::from_inputs(std::vector<std::vector<int>>(3));
  const flowpass::simulate_options three_slots{.slots = [](int /*device*/) { return 3; }};
  CHECK(flowpass::simulate(apart, one_device, billion, three_slots).error().what == overflow);
  CHECK(flowpass::place(apart, std::array{0, 1, 2}, billion).value().makespan == 1'000'000'000);

  const flowpass::times_options long_past{.deadline = [](int /*sink*/) { return INT32_MIN + 1; }};
  CHECK(flowpass::estimate_times(short_chain, itself, long_past).error().what == overflow);
  const flowpass::times_options never{.deadline = [](int /*sink*/) { return UINT64_MAX; }};
  CHECK(flowpass::estimate_times(short_chain, itself, never).value()[2].slack == INT64_MAX - 3);
}
