#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <unordered_set>
#include <utility>
#include <vector>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graph_traits.hpp>
#include <boost/range/iterator_range_core.hpp>
#include <range/v3/algorithm/all_of.hpp>

#include <flowpass/core/callables.hpp>
#include <flowpass/views.hpp>

namespace flowpass {

/// A directed Boost graph as a `graph`, whose handles are its vertex descriptors.
///
/// `is_data` says of an edge whether it carries a value: a bool, or a std::optional<data_facts> that also gives its
/// ports. By default all are control edges. `facts_of` gives a vertex's `node_facts`. Each is given the bundled
/// property if it takes one, else the descriptor. The view refers to the graph, and stops the program if it is used
/// after the graph's edges have changed.
template <class Boost, class IsData = unset, class FactsOf = default_facts>
class boost_view {
  using traits = boost::graph_traits<std::remove_const_t<Boost>>;
  static_assert(std::convertible_to<typename traits::directed_category, boost::directed_tag>,
                "flowpass needs a directed graph");

 public:
  using vertex = typename traits::vertex_descriptor;
  using edge = typename traits::edge_descriptor;

  explicit boost_view(Boost& viewed, IsData is_data = {}, FactsOf facts_of = {})
      : graph_(&viewed), is_data_(std::move(is_data)), facts_of_(std::move(facts_of)), edges_(edges_of(viewed)) {}

  [[nodiscard]] Boost& graph() const { return *graph_; }

  /// The descriptor of the edge with this `edge_ref::index` or `plan_edge::origin`.
  [[nodiscard]] const edge& descriptor(edge_id index) const { return edge_at(*edges_, index); }

  /// Stops the program if the graph's edges have changed since the view was made. Linear time.
  void require_current() const {
    const auto are_same = [&](const edge& now, const edge& then) {
      return now == then && source(now, *graph_) == source(then, *graph_) &&
             target(now, *graph_) == target(then, *graph_);
    };
    const auto [first, last] = edges(*graph_);
    detail::require(std::equal(first, last, edges_->begin(), edges_->end(), are_same),
                    "a boost_view was used after its graph's edges had changed: make a new one");
  }

  /// A callable for a pass, from one on bundled properties: `view.of_vertex(&task::cost)`. It may outlive the view, but
  /// not the graph.
  template <class Ask>
  [[nodiscard]] auto of_vertex(Ask question) const {
    return [viewed = graph_, question](const vertex& it) { return ask(*viewed, question, it); };
  }
  template <class Ask>
  [[nodiscard]] auto of_edge(Ask question) const {
    return [viewed = graph_, listed = edges_, question](const edge_ref<vertex>& it) {
      return ask(*viewed, question, edge_at(*listed, it.index));
    };
  }

  /// With no facts, the walks need no plan.
  static constexpr bool is_plain = !given<IsData> && std::same_as<FactsOf, default_facts>;

  void describe(auto& out) const {
    require_current();
    out.reserve(num_vertices(*graph_), edges_->size());
    for (const vertex node : boost::make_iterator_range(vertices(*graph_))) {
      if constexpr (is_plain) {
        out.node(node);
      } else {
        out.node(node, ask(*graph_, facts_of_, node));
      }
    }
    for (const edge& link : *edges_) {
      if constexpr (given<IsData>) {
        if (const std::optional<data_facts> ports = ports_of(link)) {
          out.data(source(link, *graph_), target(link, *graph_), *ports);
          continue;
        }
      }
      out.control(source(link, *graph_), target(link, *graph_));
    }
  }

 private:
  [[nodiscard]] static const edge& edge_at(const std::vector<edge>& listed, edge_id index) {
    detail::require(index < listed.size(), "a boost_view was asked about an edge that it does not have, such as no_id");
    return listed[index];
  }

  [[nodiscard]] static std::shared_ptr<const std::vector<edge>> edges_of(Boost& viewed) {
    std::vector<edge> listed;
    for (const edge& it : boost::make_iterator_range(edges(viewed))) listed.push_back(it);
    return std::make_shared<const std::vector<edge>>(std::move(listed));
  }

  template <class Ask, class Descriptor>
  [[nodiscard]] static auto ask(const Boost& viewed, const Ask& question, const Descriptor& it) {
    if constexpr (requires { std::invoke(question, viewed[it]); }) {
      return std::invoke(question, viewed[it]);
    } else {
      return std::invoke(question, it);
    }
  }

  [[nodiscard]] std::optional<data_facts> ports_of(const edge& it) const {
    if constexpr (std::same_as<decltype(ask(*graph_, is_data_, it)), bool>) {
      return ask(*graph_, is_data_, it) ? std::optional(data_facts{}) : std::nullopt;
    } else {
      return ask(*graph_, is_data_, it);
    }
  }

  Boost* graph_;
  IsData is_data_;
  FactsOf facts_of_;
  std::shared_ptr<const std::vector<edge>> edges_;  ///< Shared with the callables from `of_edge`.
};

namespace detail {

/// Its vertices are the numbers from 0, and it lists its edges by their sources.
template <class Boost>
concept indexed_by_source = std::same_as<typename Boost::vertex_list_selector, boost::vecS> &&
                            std::same_as<typename Boost::directed_selector, boost::directedS>;

}  // namespace detail

template <class Boost, class IsData, class FactsOf>
struct graph_traits<boost_view<Boost, IsData, FactsOf>> {
  using view = boost_view<Boost, IsData, FactsOf>;
  using node = typename view::vertex;
  static constexpr bool is_plain = view::is_plain;

  static void describe(const view& viewed, auto& out) { viewed.describe(out); }

  static std::size_t node_count(const view& viewed)
    requires is_plain && detail::indexed_by_source<std::remove_const_t<Boost>>
  {
    viewed.require_current();
    return num_vertices(viewed.graph());
  }

  static auto successors(const view& viewed, node source) {
    const auto [first, last] = adjacent_vertices(source, viewed.graph());
    return boost::make_iterator_range(first, last);
  }
};

namespace detail {

/// Stands for both hooks where a plan only removes.
struct no_hook {
  void operator()(auto& /*bundle*/, const auto& /*item*/) const {}
};

/// A new edge goes to the end of Boost's lists. So that slots stay in order, a node that gets a new value gets all
/// again.
template <class Node>
std::vector<edge_id> edges_to_add(const plan<Node>& edits) {
  std::vector<edge_id> added;
  marks refilled;
  for (const plan_edge& edge : views::added_edges(edits)) {
    if (!edge.is_data()) added.push_back(edge.id);
    if (!edge.is_data() || !refilled.insert(edge.target)) continue;
    std::ranges::copy_if(edits.inputs(edge.target), std::back_inserter(added),
                         [&](edge_id id) { return edits.edge(id).is_data(); });
  }
  return added;
}

/// Boost's `remove_edge_if` shifts the out-edges of a `directedS` list, which a set does not allow.
template <class List>
concept has_edge_sets =
    requires { typename boost::container_gen<typename List::out_edge_list_selector, int>::type::key_type; };

template <class List, class Goes>
void remove_edges(List& list, const Goes& goes) {
  if constexpr (has_edge_sets<List>) {
    for (const auto vertex : boost::make_iterator_range(vertices(list))) {
      for (auto [next, end] = out_edges(vertex, list); next != end;) {
        const auto at = next++;
        if (goes(*at)) remove_edge(at, list);
      }
    }
  } else {
    remove_edge_if(goes, list);
  }
}

/// Copies vertices and edges of a plan from the viewed graph into `List`, which may be that graph itself.
template <class List, class View, class OnVertex, class OnEdge>
struct boost_writer {
  using from_type = std::remove_cvref_t<decltype(std::declval<View>().graph())>;
  using vertex = typename List::vertex_descriptor;
  static_assert(std::same_as<typename List::edge_parallel_category, boost::allow_parallel_edge_tag>,
                "a plan may need parallel edges, so edges must be kept in a vecS, listS, multisetS or hash_multisetS");

  const View& view;
  List& list;
  const OnVertex& on_vertex;
  const OnEdge& on_edge;

  /// All properties if the two graphs are of one type, else the bundled ones.
  template <class Tag, class To, class From>
  void copy_properties(Tag all, const To& to, const From& from) const {
    if constexpr (std::same_as<from_type, List>) {
      put(all, list, to, get(all, view.graph(), from));
    } else if constexpr (!std::same_as<std::remove_cvref_t<decltype(list[to])>, boost::no_property>) {
      list[to] = view.graph()[from];
    }
  }

  [[nodiscard]] vertex add(const plan_node<typename View::vertex>& node) const {
    const vertex made = add_vertex(list);
    if (!node.is_new() || node.is_copy) copy_properties(boost::vertex_all, made, node.origin);
    if (node.is_new() || node.is_changed()) on_vertex(list[made], node);
    return made;
  }

  void add(const plan_edge& edge, const std::vector<vertex>& vertex_of) const {
    const auto made = add_edge(vertex_of[edge.source], vertex_of[edge.target], list).first;
    if (edge.origin != no_id) copy_properties(boost::edge_all, made, view.descriptor(edge.origin));
    if (edge.is_new()) on_edge(list[made], edge);
  }
};

}  // namespace detail

/// A new `boost::adjacency_list` for a plan of any view. Vertices and edges keep their order and properties, and a copy
/// or a rewired edge starts from its original's. `on_vertex(bundle, plan_node)` is then called for each new or changed
/// vertex, and `on_edge(bundle, plan_edge)` for each new edge, to write roles and ports in your own terms. Linear time.
template <class List, class Node, class... Parameters, class OnVertex, class OnEdge>
List to_boost(const plan<Node>& edits, const boost_view<Parameters...>& view, const OnVertex& on_vertex,
              const OnEdge& on_edge) {
  view.require_current();
  List list;
  if constexpr (requires { get_property(list, boost::graph_all) = get_property(view.graph(), boost::graph_all); }) {
    get_property(list, boost::graph_all) = get_property(view.graph(), boost::graph_all);
  }
  const detail::boost_writer<List, boost_view<Parameters...>, OnVertex, OnEdge> out{view, list, on_vertex, on_edge};
  std::vector<typename List::vertex_descriptor> vertex_of(edits.id_limit());
  for (const plan_node<Node>& node : views::nodes(edits)) vertex_of[node.id] = out.add(node);
  const std::vector<edge_id> added = detail::edges_to_add(edits);
  const std::unordered_set<edge_id> is_added(added.begin(), added.end());
  for (const plan_edge& edge : views::edges(edits)) {
    if (!is_added.contains(edge.id)) out.add(edge, vertex_of);
  }
  for (const edge_id edge : added) out.add(edits.edge(edge), vertex_of);
  return list;
}

/// Carries out a plan on the `boost::adjacency_list` that it was made from, with the hooks of `to_boost`. Descriptors
/// of the vertices that stay remain valid, except that with `vecS` removing a vertex renumbers those after it.
template <class Node, class List, class... Rest, class OnVertex, class OnEdge>
void apply(const plan<Node>& edits, const boost_view<List, Rest...>& view, const OnVertex& on_vertex,
           const OnEdge& on_edge) {
  view.require_current();
  List& list = view.graph();
  const std::vector<Node> gone = edits.removed_nodes();
  if (std::integral<Node> && !gone.empty()) {  // Each remove_vertex would go through the whole graph.
    list = to_boost<List>(edits, view, on_vertex, on_edge);
    return;
  }
  const detail::boost_writer<List, boost_view<List, Rest...>, OnVertex, OnEdge> out{view, list, on_vertex, on_edge};
  std::vector<Node> vertex_of(edits.id_limit());
  for (const plan_node<Node>& node : views::nodes(edits))
    vertex_of[node.id] = node.is_new() ? out.add(node) : node.origin;
  for (const plan_node<Node>& node : views::nodes(edits) | ranges::views::filter(&plan_node<Node>::is_changed)) {
    on_vertex(list[node.origin], node);
  }
  // An edge is told from its parallels by the address of its properties.
  std::unordered_set<const void*> removed;
  for (const edge_ref<Node>& edge : edits.removed_edges()) removed.insert(view.descriptor(edge.index).get_property());
  for (const edge_id edge : detail::edges_to_add(edits)) {
    if (!edits.edge(edge).is_new()) removed.insert(view.descriptor(edge).get_property());
    out.add(edits.edge(edge), vertex_of);
  }
  detail::remove_edges(list, [&](const auto& edge) { return removed.contains(edge.get_property()); });
  for (const Node vertex : gone) remove_vertex(vertex, list);
}

/// The same for a plan that only removes, as `transitive_reduction` does. For any other it returns false and changes
/// nothing, because only your hooks can say what a new node is.
template <class Node, class List, class... Rest>
[[nodiscard]] bool apply(const plan<Node>& edits, const boost_view<List, Rest...>& view) {
  const auto removes = [](const edit& it) { return it.what == action::remove_node || it.what == action::remove_edge; };
  if (!ranges::all_of(views::edits(edits), removes)) return false;
  flowpass::apply(edits, view, detail::no_hook{}, detail::no_hook{});
  return true;
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
