#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <iterator>
#include <type_traits>
#include <utility>

#include <flowpass/core/error.hpp>
#include <flowpass/core/facts.hpp>
#include <flowpass/core/graph.hpp>

namespace flowpass {
namespace detail {

/// What a function that describes a graph may say.
enum class says : std::uint8_t { anything, only_control_edges, only_data_edges };

}  // namespace detail

/// The graph that a function describes, as `make_graph` and most `from_` adaptors return it.
template <handle Node, class Describe, detail::says Says = detail::says::anything>
struct described_graph {
  Describe describe;
};

template <class Node, class Describe, detail::says Says>
struct graph_traits<described_graph<Node, Describe, Says>> {
  using node = Node;
  static constexpr bool is_plain = Says != detail::says::anything;
  static constexpr bool carries_values = Says == detail::says::only_data_edges;
  static constexpr void describe(const described_graph<Node, Describe, Says>& input, auto& out) { input.describe(out); }
};

/// A graph without a traits class: `make_graph<int>([&](auto& out) { out.node(0); ... })`.
template <handle Node, std::invocable<describer<Node>&> Describe>
constexpr described_graph<Node, Describe> make_graph(Describe describe) {
  return {std::move(describe)};
}

/// The `facts_map` under which every node is ordinary, and has effects.
struct default_facts {
  constexpr node_facts operator()(const auto& /*node*/) const { return {}; }
};

/// What a node is that stands in a list, but not among the nodes.
enum class unlisted : bool {
  error,  ///< A mistake: `fault::unknown_node`.
  leaf,   ///< An ordinary node with an empty list. Those follow the other nodes.
};

namespace detail {

/// Refers to an lvalue range and owns an rvalue one.
template <class Range>
struct held {
  Range range;

  /// Some views can be iterated only when they are not const, so those are copied first.
  template <class Visit>
  constexpr void use(const Visit& visit) const {
    if constexpr (requires { std::ranges::begin(range); }) {
      visit(range);
    } else {
      std::remove_cvref_t<Range> view = range;
      visit(view);
    }
  }
};

/// Lists by index, which are of successors or of inputs.
template <class Lists, says Says>
struct listed_graph {
  Lists lists;
};

template <says Says>
constexpr void link(auto& out, const auto& node, const auto& listed) {
  if constexpr (Says == says::only_control_edges) {
    out.control(node, listed);
  } else {
    out.data(listed, node);
  }
}

template <class Node, says Says, class Describe>
constexpr described_graph<Node, Describe, Says> described_by(Describe describe) {
  return {std::move(describe)};
}

/// The graph whose node i has the i-th list.
template <says Says, class Lists>
constexpr auto from_lists(Lists&& lists) {
  if constexpr (lists_by_index<std::remove_cvref_t<Lists>>) {
    return listed_graph<Lists, Says>{std::forward<Lists>(lists)};
  } else {
    using Node = item_t<item_t<Lists>>;
    return described_by<Node, Says>([source = held<Lists>{std::forward<Lists>(lists)}](auto& out) {
      source.use([&](auto& all) {
        for (Node node = 0; auto&& list : all) {
          out.node(Node{node});
          for (const Node listed : list) link<Says>(out, node, listed);
          ++node;
        }
      });
    });
  }
}

template <class Node, class FactsOf>
constexpr void declare(auto& out, const Node& node, [[maybe_unused]] const FactsOf& facts_of) {
  if constexpr (std::same_as<FactsOf, default_facts>) {
    out.node(node);
  } else {
    out.node(node, std::invoke(facts_of, node));
  }
}

template <says Says, class Node>
constexpr void link_each(auto& out, const Node& node, auto&& list, unlisted others) {
  for (auto&& listed : list) {
    if constexpr (std::integral<Node> && std::integral<item_t<decltype(list)>>) {
      if (static_cast<item_t<decltype(list)>>(static_cast<Node>(listed)) != listed)
        out.fail({.what = fault::too_large});
    }
    if (others == unlisted::leaf) out.node_if_new(listed);
    link<Says>(out, node, listed);
  }
}

/// The graph of `items`, each of which has the node `node_of(item)` and the list `list_of(item)`.
template <class Node, says Says, class Items, class NodeOf, class ListOf, class FactsOf>
constexpr auto from_items(Items&& items, NodeOf node_of, ListOf list_of, FactsOf facts_of, unlisted others) {
  using List = std::invoke_result_t<const ListOf&, const item_t<Items>&>;
  using Listed = std::iter_reference_t<iterator_t<List>>;
  constexpr bool owns_items = !std::is_reference_v<Listed> || requires { typename List::allocator_type; };
  static_assert(!owns_items || !views_into<Node, std::remove_cvref_t<Listed>>,
                "the handles would point into temporary strings: return a reference, or make them std::string");
  constexpr bool has_facts = !std::same_as<FactsOf, default_facts>;
  return described_by<Node, has_facts ? says::anything : Says>(
      [source = held<Items>{std::forward<Items>(items)}, node_of, list_of, facts_of, others](auto& out) {
        if (others == unlisted::leaf) {
          source.use([&](auto& all) {
            for (const item_t<Items>& item : all) declare<Node>(out, node_of(item), facts_of);
          });
        }
        source.use([&](auto& all) {
          for (const item_t<Items>& item : all) {
            if (others == unlisted::error) declare<Node>(out, node_of(item), facts_of);
            link_each<Says, Node>(out, node_of(item), std::invoke(list_of, item), others);
          }
        });
      });
}

template <says Says, class Nodes, class ListOf, class FactsOf>
constexpr auto from_nodes(Nodes&& nodes, ListOf list_of, FactsOf facts_of, unlisted others) {
  return from_items<item_t<Nodes>, Says>(std::forward<Nodes>(nodes), std::identity{}, list_of, facts_of, others);
}

template <class Pairs>
using first_t = std::remove_cvref_t<decltype(std::declval<item_t<Pairs>&>().first)>;

template <class Pairs>
using second_t = std::remove_cvref_t<decltype(std::declval<item_t<Pairs>&>().second)>;

template <says Says, class Map>
constexpr auto from_map(Map&& map, unlisted others) {
  const auto key_of = [](const item_t<Map>& entry) -> const first_t<Map>& { return entry.first; };
  const auto list_of = [](const item_t<Map>& entry) -> const second_t<Map>& { return entry.second; };
  return from_items<first_t<Map>, Says>(std::forward<Map>(map), key_of, list_of, default_facts{}, others);
}

/// The two ends of anything that a structured binding can take apart into two.
constexpr auto source_of(const auto& edge) {
  const auto& [source, target] = edge;
  return source;
}

template <class Edges>
using end_t = decltype(source_of(std::declval<const item_t<Edges>&>()));

template <class Node, class Edges>
constexpr void describe_edges(const held<Edges>& edges, unlisted others, auto& out) {
  edges.use([&](auto& all) {
    for (const auto& [from, to] : all) {
      const Node& source = from;
      const Node& target = to;
      if (others == unlisted::leaf) {
        out.node_if_new(source);
        out.node_if_new(target);
      }
      out.control(source, target);
    }
  });
}

}  // namespace detail

template <class Lists, detail::says Says>
struct graph_traits<detail::listed_graph<Lists, Says>> {
  using graph = detail::listed_graph<Lists, Says>;
  using node = detail::item_t<detail::item_t<Lists>>;
  static constexpr bool carries_values = Says == detail::says::only_data_edges;

  static constexpr std::size_t node_count(const graph& input) {
    return static_cast<std::size_t>(std::ranges::size(input.lists));
  }

  static constexpr decltype(auto) successors(const graph& input, node source)
    requires(!carries_values)
  {
    return detail::list_at(input.lists, source);
  }

  static constexpr decltype(auto) predecessors(const graph& input, node target)
    requires carries_values
  {
    return detail::list_at(input.lists, target);
  }
};

/// Gives the `node_facts` of a node.
template <class F, class Node>
concept facts_map = std::is_invocable_r_v<node_facts, const F&, const Node&>;

/// Gives a range of nodes for a node.
template <class F, class Node>
concept nodes_map = requires(std::invoke_result_t<const F&, const Node&> list) {
  { *std::ranges::begin(list) } -> std::convertible_to<Node>;
};

/// A range of handles.
template <class Range>
concept handle_range = handle<detail::item_t<Range>>;

/// A range of ranges of integers.
template <class Range>
concept index_lists = std::integral<detail::item_t<detail::item_t<Range>>>;

/// A range of pairs of a handle and a range of such handles, as a std::map is.
template <class Range>
concept keyed_lists = handle<detail::first_t<Range>> && requires(const detail::item_t<Range>& entry) {
  { *std::ranges::begin(entry.second) } -> std::convertible_to<detail::first_t<Range>>;
};

/// A graph of control edges, in which node i comes before each node in `lists[i]`.
/// Like every adaptor here, it refers to a range that has a name and owns a temporary one.
template <index_lists Lists>
constexpr auto from_successors(Lists&& lists) {
  return detail::from_lists<detail::says::only_control_edges>(std::forward<Lists>(lists));
}

/// A graph of control edges, in which each key comes before each node in its list.
template <keyed_lists Map>
constexpr auto from_successors(Map&& map, unlisted others = unlisted::leaf) {
  return detail::from_map<detail::says::only_control_edges>(std::forward<Map>(map), others);
}

/// A graph of control edges, in which each of `nodes` comes before each node in `successors_of(node)`.
template <handle_range Nodes, nodes_map<detail::item_t<Nodes>> SuccessorsOf,
          facts_map<detail::item_t<Nodes>> FactsOf = default_facts>
constexpr auto from_successors(Nodes&& nodes, SuccessorsOf successors_of, FactsOf facts_of = {},
                               unlisted others = unlisted::error) {
  return detail::from_nodes<detail::says::only_control_edges>(std::forward<Nodes>(nodes), successors_of, facts_of,
                                                              others);
}

/// A graph of data edges, in which node i reads output 0 of each node in `lists[i]`.
template <index_lists Lists>
constexpr auto from_inputs(Lists&& lists) {
  return detail::from_lists<detail::says::only_data_edges>(std::forward<Lists>(lists));
}

/// A graph of data edges, in which each key reads output 0 of each node in its list.
template <keyed_lists Map>
constexpr auto from_inputs(Map&& map, unlisted others = unlisted::leaf) {
  return detail::from_map<detail::says::only_data_edges>(std::forward<Map>(map), others);
}

/// A graph of data edges, in which each of `nodes` reads output 0 of each node in `inputs_of(node)`.
template <handle_range Nodes, nodes_map<detail::item_t<Nodes>> InputsOf,
          facts_map<detail::item_t<Nodes>> FactsOf = default_facts>
constexpr auto from_inputs(Nodes&& nodes, InputsOf inputs_of, FactsOf facts_of = {},
                           unlisted others = unlisted::error) {
  return detail::from_nodes<detail::says::only_data_edges>(std::forward<Nodes>(nodes), inputs_of, facts_of, others);
}

/// A graph of control edges, each of which is a pair, or any struct of a source and a target. Its nodes are those that
/// the edges name, as they first come up.
template <class Edges, handle Node = detail::end_t<Edges>>
constexpr auto from_edges(Edges&& edges) {
  return detail::described_by<Node, detail::says::only_control_edges>(
      [source = detail::held<Edges>{std::forward<Edges>(edges)}](auto& out) {
        detail::describe_edges<Node>(source, unlisted::leaf, out);
      });
}

/// The same with these nodes, in this order, of which some may have no edge.
template <handle_range Nodes, class Edges>
constexpr auto from_edges(Nodes&& nodes, Edges&& edges, unlisted others = unlisted::error) {
  using Node = detail::item_t<Nodes>;
  static_assert(std::is_reference_v<std::iter_reference_t<detail::iterator_t<Edges>>> ||
                    !detail::views_into<Node, detail::end_t<Edges>>,
                "the handles would point into temporary strings: make them std::string");
  return detail::described_by<Node, detail::says::only_control_edges>(
      [listed = detail::held<Nodes>{std::forward<Nodes>(nodes)},
       source = detail::held<Edges>{std::forward<Edges>(edges)}, others](auto& out) {
        listed.use([&](auto& all) {
          for (const Node& node : all) out.node(node);
        });
        detail::describe_edges<Node>(source, others, out);
      });
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
