#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <functional>
#include <type_traits>

#include <flowpass/detail/id_table.hpp>
#include <flowpass/detail/shared_ptr.hpp>

namespace flowpass {

namespace detail {

template <class Key>
inline constexpr bool has_std_hash = text<Key> || std_hashable<Key>;

/// A `Key` made from a `Source` would point into it, as a std::string_view does into a std::string.
template <class Key, class Source>
concept views_into = text<Key> && std::is_trivially_destructible_v<Key> && std::is_class_v<Source> &&
                     !std::is_trivially_destructible_v<Source>;

}  // namespace detail

/// What names a node, a device or a cluster: anything that can be copied, compared and hashed. It needs no order.
template <class Key>
concept handle = std::copyable<Key> && std::equality_comparable<Key> && detail::has_std_hash<Key>;

template <class Node>
class describer;

class basic_plan;

template <handle Node, class Base = basic_plan>
class plan;

/// Specialise this for your graph type, with
///
///     using node = YourHandle;
///     static void describe(const YourGraph&, flowpass::describer<node>&);
template <class Graph>
struct graph_traits {};

namespace detail {

template <class Node>
using handle_table = shared_ptr<id_table<Node>>;

template <class Graph, class Bare = std::remove_cvref_t<Graph>>
concept planned = std::is_base_of_v<basic_plan, Bare> && std::derived_from<Bare, plan<typename Bare::node_type>>;

// These are variables and not concepts, so that a compiler prints just the name of the one that fails.

template <class Graph>
inline constexpr bool graph_traits_name_a_node_type =
    planned<Graph> || requires { typename graph_traits<Graph>::node; };

template <class Graph>
inline constexpr bool graph_traits_have_describe =
    planned<Graph> || requires(const Graph& graph, describer<typename graph_traits<Graph>::node>& out) {
      graph_traits<Graph>::describe(graph, out);
    };

/// Defined for any type, so that a pass's signature is well formed and the `graph` concept gets to name the fault.
template <class Graph>
struct node_of {
  using type = int;
};

template <class Graph>
  requires requires { typename graph_traits<Graph>::node; }
struct node_of<Graph> {
  using type = typename graph_traits<Graph>::node;
};

template <std::derived_from<basic_plan> Graph>
struct node_of<Graph> {
  using type = typename Graph::node_type;
};

template <class Graph>
using named_node_t = typename node_of<std::remove_cvref_t<Graph>>::type;

}  // namespace detail

/// The user's handle for a node of `Graph`.
template <class Graph>
using node_t = std::conditional_t<handle<detail::named_node_t<Graph>>, detail::named_node_t<Graph>, int>;

/// A type with `graph_traits`, or the plan that a pass made of one.
template <class Graph>
concept graph = detail::graph_traits_name_a_node_type<std::remove_cvref_t<Graph>> &&
                handle<detail::named_node_t<Graph>> && detail::graph_traits_have_describe<std::remove_cvref_t<Graph>>;

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
