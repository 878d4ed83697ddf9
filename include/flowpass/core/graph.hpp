#pragma once

#include <concepts>
#include <functional>
#include <type_traits>

#include <flowpass/detail/id_table.hpp>

namespace flowpass {

/// What names a node, a device or a cluster: anything that can be copied, compared and hashed. It needs no order.
template <class Key>
concept handle = std::copyable<Key> && std::equality_comparable<Key> && (detail::text<Key> || requires(const Key& key) {
                   { std::hash<Key>{}(key) } -> std::convertible_to<std::size_t>;
                 });

template <class Node>
class describer;

template <class Node>
class plan;

/// Specialise this for your graph type, with
///
///     using node = YourHandle;
///     static void describe(const YourGraph&, flowpass::describer<node>&);
template <class Graph>
struct graph_traits {};

namespace detail {

template <class Graph>
concept planned = requires { typename Graph::node_type; } && std::derived_from<Graph, plan<typename Graph::node_type>>;

template <class Graph>
concept names_a_node_type = requires { typename graph_traits<Graph>::node; };

template <class Graph>
concept has_describe = requires(const Graph& graph, describer<typename graph_traits<Graph>::node>& out) {
  graph_traits<Graph>::describe(graph, out);
};

template <class Graph>
struct node_of {
  using type = typename graph_traits<Graph>::node;
};

template <planned Graph>
struct node_of<Graph> {
  using type = typename Graph::node_type;
};

}  // namespace detail

/// A type with `graph_traits`, or the plan that a pass made of one.
template <class Graph>
concept graph = detail::planned<Graph> || (detail::names_a_node_type<Graph> &&
                                           handle<typename graph_traits<Graph>::node> && detail::has_describe<Graph>);

/// The user's handle for a node of `Graph`.
template <graph Graph>
using node_t = typename detail::node_of<Graph>::type;

}  // namespace flowpass
