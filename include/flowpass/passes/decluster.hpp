#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/values.hpp>
#include <flowpass/core/callables.hpp>
#include <flowpass/core/detail/clusters.hpp>
#include <flowpass/core/detail/lifting.hpp>
#include <flowpass/core/rewriter.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass {

/// What declustering needs to know. Each predicate is false where it is not given.
template <class DeviceOf = unset, class MustCompile = unset, class ReadsShapeOnly = unset, class FromHost = unset,
          class ToHost = unset, class MustBeConstant = unset>
struct decluster_options {
  DeviceOf device_of = {};
  MustCompile must_compile = {};         ///< The node cannot run outside a cluster.
  ReadsShapeOnly reads_shape_only = {};  ///< The node looks at its inputs' shapes, not their values.
  FromHost from_host = {};               ///< Outside a cluster, the edge's source leaves the value in host memory.
  ToHost to_host = {};                   ///< The edge's target wants the value in host memory.
  MustBeConstant must_be_constant = {};  ///< The compiler needs the edge's value to compile its target.
};

/// The phases of `decluster`, on the user's answers. It is no template, so it is compiled once.
struct declusterer {
  basic_rewriter& edit;
  sites where;
  flags must_compile;
  flags reads_shape_only;
  edge_fact from_host;
  edge_fact to_host;
  edge_fact must_be_constant;
  const topology& graph = edit.records();
  variables state{edit};
  std::vector<node_id> members = edit.order();  ///< Producers first.

  /// Calls `run_phases`, which a program with FLOWPASS_COMPILED thus compiles in only one file.
  FLOWPASS_ENTRY void run();

  constexpr void run_phases() {
    std::erase_if(members, [&](node_id node) { return where.cluster(node) == no_id; });
    for (const node_id node : members) {
      if (must_compile[node]) must_compile.set(graph.outermost(node));
    }
    avoid_host_copies();
    avoid_recompiling();
    for (const node_id node : members) {
      if (reads_shape_only[node]) release_if_first(node, reason::only_reads_shape);
    }
  }

  /// A cluster leaves its outputs in device memory, so a value that both ends want on the host is better computed again
  /// outside it. Consumers go first, because the inputs of a clone are themselves edges that leave the cluster.
  constexpr void avoid_host_copies() {
    for (std::size_t at = members.size(); at-- > 0;) {
      if (saves_a_host_copy(members[at]) && may_clone(members[at])) clone(members[at]);
    }
    std::erase_if(members, [&](node_id node) { return !graph.live(node); });
  }

  /// A cluster is compiled again for each value that it needs as a constant. Computed outside, such a value changes far
  /// less often than the inputs that it was computed from.
  constexpr void avoid_recompiling() {
    flags needed(edit.id_limit());
    for (std::size_t at = members.size(); at-- > 0;) {
      const bool needs_its_inputs = needed[members[at]] && !reads_shape_only[members[at]];
      for (const edge_id edge : edit.inputs(members[at])) {
        if (!graph.edges[edge].is_data() || !is_inside(edge)) continue;
        if (needs_its_inputs || must_be_constant[edge]) needed.set(graph.edges[edge].source);
      }
    }
    for (const node_id node : members) {
      if (needed[node] && !is_local_constant(node)) release_if_first(node, reason::avoids_recompiling);
    }
  }

  [[nodiscard]] constexpr bool is_inside(edge_id edge) const {
    const edge_record& it = graph.edges[edge];
    const auto cluster = where.cluster(it.source);
    return cluster != no_id && cluster == where.cluster(it.target) && !graph.is_back_edge(it);
  }

  // [rules]
  constexpr bool saves_a_host_copy(node_id node) {
    return std::ranges::any_of(edit.outputs(node),
                               [&](edge_id edge) { return from_host[edge] && to_host[edge] && !is_inside(edge); });
  }

  constexpr bool may_clone(node_id node) {
    const node_record& it = graph.nodes[node];
    const bool computes = it.role == role::ordinary || it.role == role::identity || it.role == role::constant;
    if (graph.is_owner(node) || graph.body_of(node) != no_id) return false;
    if (!computes || !it.pure || must_compile[node] || reads_shape_only[node]) return false;
    // A `keep` node that lost its readers would pass for an output.
    if (it.keep && !graph.outputs_are_marked) return false;
    // A clone of what is written would miss the write, and a second reader of it could see another value.
    return !state[node] && std::ranges::none_of(edit.inputs(node), [&](edge_id edge) { return state.on(edge); });
  }
  // [rules]

  // [clone]
  constexpr void clone(node_id node) {
    constexpr reason why = reason::avoids_host_copy;
    const node_id copy = edit.copy_node(node, node, why);
    const bool keep = graph.nodes[node].keep;
    if (keep) edit.add_control(node, copy, why);  // What came after a `keep` node still does.
    for (const edge_id edge : edit.outputs(node)) {
      if (graph.edges[edge].is_data() && !is_inside(edge)) edit.redirect(edge, copy, graph.ports(edge).output, why);
    }
    const degree left = edit.degree_of(node);
    if (graph.outputs_are_marked && !keep && left.out() == 0 && left.kept == 0) edit.remove_node(node, why);
  }
  // [clone]

  /// A constant never causes a compilation, but one with an input from another device holds its cluster up.
  constexpr bool is_local_constant(node_id node) {
    const auto is_remote = [&](edge_id edge) { return where.device(graph.edges[edge].source) != where.device(node); };
    return graph.role_of(node) == role::constant && std::ranges::none_of(edit.inputs(node), is_remote);
  }

  /// A node with no input from its own cluster can leave it without closing a cycle. An owner and its contents leave
  /// only as one.
  constexpr void release_if_first(node_id node, reason why) {
    if (where.cluster(node) == no_id || must_compile[node] || graph.body_of(node) != no_id) return;
    if (std::ranges::none_of(detail::awaited_edges(edit, node), [&](edge_id edge) { return is_inside(edge); }))
      detail::release_with_contents(edit, node, why);
  }
};

/// Takes out of their clusters the nodes that do harm there, in three phases: it clones those that would cause a copy
/// to the host, releases those that would cause recompiling, and releases those that start a cluster by reading a
/// shape. If the graph of clusters had no cycle, it still has none. An owner is never cloned, and is released only with
/// its contents. Linear time. Fails as `validate` does, or with `body_apart`.
template <graph Graph, cluster_map<node_t<Graph>> ClusterOf, handle Node = node_t<Graph>,
          optional_device_map<Node> DeviceOf = unset, optional_predicate<Node> MustCompile = unset,
          optional_predicate<Node> ReadsShapeOnly = unset, optional_predicate<edge_ref<Node>> FromHost = unset,
          optional_predicate<edge_ref<Node>> ToHost = unset, optional_predicate<edge_ref<Node>> MustBeConstant = unset>
constexpr plan_result<Graph> decluster(
    Graph&& input, const ClusterOf& cluster_of,
    const decluster_options<DeviceOf, MustCompile, ReadsShapeOnly, FromHost, ToHost, MustBeConstant>& options = {}) {
  // [door]
  auto edit = rewrite(std::forward<Graph>(input), cluster_of, options.device_of);
  if (!edit) return edit.error();
  sites where(*edit, options.device_of, cluster_of);
  if (const auto found = detail::find_body_apart(edit->records(), where)) return edit->named(*found);
  declusterer{.edit = *edit,
              .where = std::move(where),
              .must_compile = ask_nodes(*edit, options.must_compile),
              .reads_shape_only = ask_nodes(*edit, options.reads_shape_only),
              .from_host = ask_edges(*edit, options.from_host, &edge_origins::at_source),
              .to_host = ask_edges(*edit, options.to_host, &edge_origins::at_target),
              .must_be_constant = ask_edges(*edit, options.must_be_constant, &edge_origins::at_target)}
      .run();
  return std::move(*edit).finish();
  // [door]
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/decluster/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
