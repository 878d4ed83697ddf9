#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <flowpass/core/handle.hpp>

namespace flowpass {

template <class Node>
class describer;

class basic_plan;

template <handle Node, class Base = basic_plan>
class plan;

template <class Value, class Node>
class result;

namespace detail {

template <class Range>
using iterator_t = decltype(std::ranges::begin(std::declval<Range&>()));

template <class Range>
using item_t = std::iter_value_t<iterator_t<Range>>;

/// A character is text, and not the number of a node.
template <class Item>
concept node_index = std::integral<Item> && !std::same_as<Item, bool> && !std::same_as<Item, char>;

/// Lists that can be read in any order, and more than once.
template <class Lists>
concept lists_by_index =
    std::random_access_iterator<iterator_t<const Lists>> &&
    std::forward_iterator<iterator_t<std::iter_reference_t<iterator_t<const Lists>>>> &&
    node_index<item_t<item_t<const Lists>>> && requires(const Lists& lists) { std::ranges::size(lists); };

template <class Lists>
[[gnu::always_inline]] constexpr decltype(auto) list_at(const Lists& lists, auto node) {
  return std::ranges::begin(lists)[static_cast<std::iter_difference_t<iterator_t<const Lists>>>(node)];
}

/// Chosen by a bool, since g++ 12 now and then loses a constrained specialisation of `graph_traits` itself.
template <class Graph, bool = lists_by_index<Graph>>
struct default_traits {};

template <class Lists>
struct default_traits<Lists, true> {
  using node = item_t<item_t<const Lists>>;
  static constexpr std::size_t node_count(const Lists& lists) {
    return static_cast<std::size_t>(std::ranges::size(lists));
  }
  static constexpr decltype(auto) successors(const Lists& lists, node source) { return detail::list_at(lists, source); }
};

}  // namespace detail

/// Specialise this for your graph type, with
///
///     using node = YourHandle;
///     static void describe(const YourGraph&, flowpass::describer<node>&);
///
/// If its nodes are the integers from 0, and its edges only give an order, these may stand in place of `describe`. The
/// walks then read your own lists, several times each.
///
///     static std::size_t node_count(const YourGraph&);
///     static YourForwardRange successors(const YourGraph&, node);  // Or predecessors.
///
/// A range of ranges of integers needs none. In it node i comes before each node in the i-th list.
template <class Graph>
struct graph_traits : detail::default_traits<Graph> {};

namespace detail {

/// Defined for any type, so that a pass's signature is well formed and the `graph` concept gets to name the fault.
template <class Graph>
struct graph_kind {
  using node = int;
  static constexpr bool is_known = false;
  static constexpr bool is_plan = false;
};

template <class Graph>
  requires requires { typename graph_traits<Graph>::node; }
struct graph_kind<Graph> {
  using node = typename graph_traits<Graph>::node;
  static constexpr bool is_known = true;
  static constexpr bool is_plan = false;
};

/// A rewriter has a plan's handles, but is no graph until it is finished.
template <class Graph>
  requires(!requires { typename graph_traits<Graph>::node; }) && std::is_base_of_v<basic_plan, Graph>
struct graph_kind<Graph> {
  using node = typename Graph::node_type;
  static constexpr bool is_plan = std::derived_from<Graph, plan<node>>;
  static constexpr bool is_known = is_plan;
};

template <class Graph, class Node>
  requires graph_kind<Graph>::is_plan && std::same_as<typename graph_kind<Graph>::node, Node>
struct graph_kind<result<Graph, Node>> : graph_kind<Graph> {};

/// A plan, or the result of a pass that makes one.
template <class Graph>
concept planned = graph_kind<std::remove_cvref_t<Graph>>::is_plan;

template <class Given>
inline constexpr bool is_result = false;
template <class Value, class Node>
inline constexpr bool is_result<result<Value, Node>> = true;

template <class Graph>
using named_node_t = typename graph_kind<std::remove_cvref_t<Graph>>::node;

template <class Graph>
concept describes_itself = requires(const Graph& graph, describer<typename graph_traits<Graph>::node>& out) {
  graph_traits<Graph>::describe(graph, out);
};

/// Our adaptors say so of a graph whose `describe` gives no facts, and takes a `plain_describer` too.
template <class Graph>
concept says_it_is_plain = graph_traits<Graph>::is_plain;

/// Lists say less than a `describe` may, so they do not count beside one.
template <class Graph>
concept counts_nodes = std::integral<typename graph_traits<Graph>::node> &&
                       (says_it_is_plain<Graph> || !describes_itself<Graph>) && requires(const Graph& graph) {
                         { graph_traits<Graph>::node_count(graph) } -> std::integral;
                       };

/// The walks go over one list several times.
template <class List>
concept index_list = std::integral<item_t<List>> && std::forward_iterator<iterator_t<List>>;

template <class Graph>
concept gives_successors = counts_nodes<Graph> && requires(const Graph& graph, named_node_t<Graph> node) {
  { graph_traits<Graph>::successors(graph, node) } -> index_list;
};

template <class Graph>
concept gives_predecessors = counts_nodes<Graph> && requires(const Graph& graph, named_node_t<Graph> node) {
  { graph_traits<Graph>::predecessors(graph, node) } -> index_list;
};

// These are variables and not concepts, so that a compiler prints just the name of the one that fails.

template <class Graph>
inline constexpr bool graph_traits_name_a_node_type = graph_kind<Graph>::is_known;

template <class Graph>
inline constexpr bool graph_traits_have_describe =
    planned<Graph> || gives_successors<Graph> || gives_predecessors<Graph> || describes_itself<Graph>;

}  // namespace detail

/// The user's handle for a node of `Graph`.
template <class Graph>
using node_t = std::conditional_t<handle<detail::named_node_t<Graph>>, detail::named_node_t<Graph>, int>;

/// A type with `graph_traits`, the plan that a pass made of one, or that pass's `result`, whose error is then handed
/// on.
template <class Graph>
concept graph = detail::graph_traits_name_a_node_type<std::remove_cvref_t<Graph>> &&
                handle<detail::named_node_t<Graph>> && detail::graph_traits_have_describe<std::remove_cvref_t<Graph>>;

/// A graph whose own lists the walks read in place.
template <class Graph>
concept indexed_graph = graph<Graph> && (detail::gives_successors<Graph> || detail::gives_predecessors<Graph>);

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
