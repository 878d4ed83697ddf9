#include <algorithm>
#include <concepts>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// Boost 1.74's hash, which hash_multisetS uses, derives from the deprecated std::unary_function.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <boost/container_hash/hash.hpp>
#pragma GCC diagnostic pop

#include <flowpass/adapters/boost_graph.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>

#include "support/catch.hpp"

namespace {

struct letter {
  char name = '?';
};

struct link_mark {
  std::string note;
};

template <class Edges, class Vertices, class Direction>
using both_kinds = std::tuple<boost::adjacency_list<Edges, Vertices, Direction, letter, link_mark>,
                              boost::adjacency_list<Edges, Vertices, Direction, letter>>;

template <class... Tuples>
using joined = decltype(std::tuple_cat(std::declval<Tuples>()...));

template <class... Edges>
using lists_with = joined<
    both_kinds<Edges, boost::vecS, boost::directedS>..., both_kinds<Edges, boost::vecS, boost::bidirectionalS>...,
    both_kinds<Edges, boost::listS, boost::directedS>..., both_kinds<Edges, boost::listS, boost::bidirectionalS>...>;

using every_list = lists_with<boost::vecS, boost::listS, boost::multisetS, boost::hash_multisetS>;

template <class List>
constexpr bool has_notes = std::same_as<typename List::edge_bundled, link_mark>;

/// Of three parallel edges from a to b, the one noted "v" carries a value. Nothing needs u.
template <class List>
List sample_of() {
  List graph;
  const auto u = add_vertex(letter{'u'}, graph);
  const auto a = add_vertex(letter{'a'}, graph);
  const auto b = add_vertex(letter{'b'}, graph);
  const auto c = add_vertex(letter{'c'}, graph);
  const auto join = [&](auto from, auto to, [[maybe_unused]] const char* note) {
    [[maybe_unused]] const auto made = add_edge(from, to, graph).first;
    if constexpr (has_notes<List>) graph[made].note = note;
  };
  join(a, b, "1");
  join(a, c, "2");
  join(a, b, "v");
  join(a, u, "3");
  join(a, b, "4");
  join(b, c, "5");
  return graph;
}

template <class List>
auto view_of(List& graph) {
  const auto facts_of = [](const letter& it) {
    return flowpass::node_facts{.pure = it.name == 'u', .keep = it.name == 'c'};
  };
  if constexpr (has_notes<List>) {
    return flowpass::boost_view(graph, [](const link_mark& it) { return it.note == "v"; }, facts_of);
  } else {
    return flowpass::boost_view(graph, flowpass::unset{}, facts_of);
  }
}

std::string sorted(std::vector<std::string> words) {
  std::ranges::sort(words);
  std::string all;
  for (const std::string& word : words) all += (all.empty() ? "" : " ") + word;
  return all;
}

template <class List, class Range>
void list_edges(const List& graph, const Range& range, std::vector<std::string>& words) {
  for (auto at = range.first; at != range.second; ++at) {
    words.push_back({graph[source(*at, graph)].name, graph[target(*at, graph)].name});
    if constexpr (has_notes<List>) words.back() += graph[*at].note;
  }
}

/// The edges as words such as "ab1". Each way to list them must agree.
template <class List>
std::string edge_texts(const List& graph) {
  std::vector<std::string> all;
  list_edges(graph, edges(graph), all);
  if constexpr (std::same_as<typename List::directed_selector, boost::bidirectionalS>) {
    std::vector<std::string> in;
    std::vector<std::string> out;
    for (const auto vertex : graph.vertex_set()) {
      list_edges(graph, in_edges(vertex, graph), in);
      list_edges(graph, out_edges(vertex, graph), out);
    }
    CHECK(sorted(in) == sorted(all));
    CHECK(sorted(out) == sorted(all));
  }
  return sorted(all);
}

struct name_transfers {
  void operator()(letter& it, const auto& node) const {
    it.name = 'x';
    if (node.role == flowpass::role::send) it.name = 's';
    if (node.role == flowpass::role::recv) it.name = 'r';
  }
};

struct leave_edges {
  void operator()(auto& /*bundle*/, const flowpass::plan_edge& /*edge*/) const {}
};

/// Checks both `to_boost` and `apply`.
template <class Node, class View>
void check_written(const flowpass::plan<Node>& edits, const View& view, const char* noted, const char* plain) {
  using list = std::remove_cvref_t<decltype(view.graph())>;
  const std::string expected = has_notes<list> ? noted : plain;
  CHECK(edge_texts(flowpass::to_boost<list>(edits, view, name_transfers{}, leave_edges{})) == expected);
  flowpass::apply(edits, view, name_transfers{}, leave_edges{});
  CHECK(edge_texts(view.graph()) == expected);
  CHECK(num_vertices(view.graph()) == edits.size().nodes);
}

}  // namespace

TEMPLATE_TEST_CASE("slots follow the order in which edges were added, also after a plan", "", boost::vecS, boost::listS,
                   boost::multisetS, boost::hash_multisetS) {
  boost::adjacency_list<TestType, boost::vecS, boost::bidirectionalS, letter, link_mark> graph;
  for (const char name : {'a', 'b', 'c', 'z'}) add_vertex(letter{name}, graph);
  for (const std::size_t from : {2U, 0U, 1U}) add_edge(from, 3, link_mark{"v"}, graph);
  const auto operands = [&] {
    const auto plan = flowpass::validate(view_of(graph)).value();
    std::string names;
    for (const flowpass::edge_id edge : plan.inputs(3)) names += graph[plan.handle_of(plan.edge(edge).source)].name;
    return names;
  };
  CHECK(operands() == "cab");
  const auto view = view_of(graph);
  const auto device_of = view.of_vertex([](const letter& vertex) { return vertex.name == 'c' ? 1 : 0; });
  flowpass::apply(flowpass::partition(view, device_of).value(), view, name_transfers{}, leave_edges{});
  CHECK(operands() == "rab");
}

TEMPLATE_LIST_TEST_CASE("every adjacency list that allows parallel edges takes a plan", "", every_list) {
  auto graph = sample_of<TestType>();
  const auto view = view_of(graph);
  const auto lean = flowpass::transitive_reduction(view).value();

  SECTION("only some of the parallel edges go") { check_written(lean, view, "abv au3 bc5", "ab au bc"); }
  SECTION("a vertex goes") { check_written(flowpass::optimize(lean).value(), view, "abv bc5", "ab bc"); }
  SECTION("vertices come") {
    const auto device_of = view.of_vertex([](const letter& it) { return it.name == 'b' || it.name == 'c' ? 1 : 0; });
    check_written(flowpass::partition(lean, device_of).value(), view, "as au3 bc5 rbv", "au ax bc rx xb xs");
  }
}
