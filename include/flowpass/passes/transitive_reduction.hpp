#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <utility>

#include <flowpass/analysis/implied_edges.hpp>
#include <flowpass/core/detail/reach/declarations.hpp>
#include <flowpass/core/rewriter.hpp>

namespace flowpass {

/// Removes each control edge that another path implies, for order and for deadness alike. Data edges and `keep` edges
/// stay, and of parallel control edges the first. On a plain DAG this is the unique transitive reduction.
/// Fails as `validate` does. Memory is linear. Time is linear where control edges are short or run beside long paths,
/// and at worst one pass over the graph for each 1,024 nodes that have control edges in.
template <graph Graph>
constexpr plan_result<Graph> transitive_reduction(Graph&& input) {
  auto edit = rewrite(std::forward<Graph>(input));
  if (!edit) return edit.error();
  detail::remove_implied(*edit);
  return std::move(*edit).finish();
}

namespace detail {

template <class Graph>
struct implied_by_plan {
  using Node = node_t<Graph>;

  /// The edges that a plan added and that go are among them, by the nodes that their ends were made for.
  static constexpr result<std::vector<edge_ends<Node>>, Node> find(const Graph& input) {
    const auto source = detail::open(input);
    if (!source) return source.error();
    const plan<Node> reduced = transitive_reduction(*source).value();
    std::vector<edge_ends<Node>> found;
    each_edge(source->records(), [&](id edge, const edge_record& ends) {
      if (!reduced.records().edges[edge].live())
        found.push_back({reduced.handle_of(ends.source), reduced.handle_of(ends.target)});
    });
    return found;
  }
};

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
