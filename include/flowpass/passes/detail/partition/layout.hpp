#pragma once

#include <algorithm>
#include <vector>

#include <flowpass/analysis/values.hpp>
#include <flowpass/core/callables.hpp>
#include <flowpass/core/detail/lifting.hpp>
#include <flowpass/core/rewriter.hpp>
#include <flowpass/passes/detail/partition/declarations.hpp>

namespace flowpass::detail {

/// A graph that is being partitioned, with where everything is.
struct layout : partition_question {
  basic_rewriter& edit;
  const topology& graph = edit.records();
  variables state{edit};
  flags settled = {};          ///< The nodes whose memory was chosen for them...
  flags settled_on_host = {};  ///< ...and which of them use the host's.
  flags steers = {};           ///< The edges that carry a control loop's predicate, which the host reads.

  [[nodiscard]] constexpr id part(id node) const { return part_of_device[placed.device(node)]; }
  [[nodiscard]] constexpr bool crosses_parts(const edge_record& edge) const {
    return part(edge.source) != part(edge.target);
  }

  [[nodiscard]] constexpr bool leaves_host(id edge) const { return on_host(edge, graph.edges[edge].source, from_host); }
  [[nodiscard]] constexpr bool enters_host(id edge) const { return on_host(edge, graph.edges[edge].target, to_host); }

  /// True for an edge within a device whose ends use different memories. A send or recv uses whichever it is given, and
  /// a variable that is handed on stays where it is.
  [[nodiscard]] constexpr bool crosses_memories(id edge) const {
    const edge_record& it = graph.edges[edge];
    if (leaves_host(edge) == enters_host(edge)) return false;
    return graph.role_of(it.source) != role::recv && graph.role_of(it.target) != role::send &&
           !(state.on(edge) && state.hands_on(edge));
  }

  [[nodiscard]] constexpr bool must_cut(id edge) const {
    const id from = placed.device(graph.edges[edge].source);
    const id to = placed.device(graph.edges[edge].target);
    return from == to ? has_host_memory[from] && crosses_memories(edge) : part_of_device[from] != part_of_device[to];
  }

  [[nodiscard]] constexpr bool is_inside_cluster(id edge) const {
    const edge_record& it = graph.edges[edge];
    return placed.cluster(it.source) != none && placed.cluster(it.source) == placed.cluster(it.target);
  }

  [[nodiscard]] constexpr bool follows_own_cluster(id node) const {
    return placed.cluster(node) != none &&
           std::ranges::any_of(awaited_edges(edit, node), [&](id edge) { return is_inside_cluster(edge); });
  }

  /// Takes a node out of its cluster, if it is in one. Unless it starts the cluster, the members below it go too, which
  /// keeps the clusters free of cycles. An owner and its contents go as one.
  constexpr void release(id member, reason why) {
    const id first = graph.outermost(member);
    const id cluster = placed.cluster(first);
    if (cluster == none) return;
    const bool takes_along = follows_own_cluster(first);
    for (std::vector<id> open{first}; !open.empty();) {
      const id node = open.back();
      open.pop_back();
      if (placed.cluster(node) != cluster) continue;
      release_with_contents(edit, node, why);
      if (!takes_along) return;
      for (const id edge : edit.outputs(node)) open.push_back(graph.outermost(graph.edges[edge].target));
    }
  }

  /// A cluster lies on one device, so the node leaves its own.
  constexpr void move(id node, id beside, reason why) {
    release(node, why);
    edit.move(node, beside, why);
  }

  constexpr void settle(id node, bool on_host) {
    settled.set(node);
    settled_on_host.set(node, on_host);
  }

  [[nodiscard]] constexpr id wire_type(id edge) const {
    const id origin = graph.origins(edge).at_target;
    return graph.edges[edge].is_data() && origin < wire_types.size() ? wire_types[origin] : 0;
  }

  /// A new node whose one data input is `output` of `source`.
  constexpr id add_reader(role r, id source, int output, id beside, reason why, edge_origins origins = {}) {
    const id reader = edit.add_node({r, source, beside}, why);
    edit.add_data(source, reader, why, {output, 0}, origins);
    return reader;
  }

  /// The same for a node that reads what `edge` does.
  constexpr id add_reader_of(id edge, role r, reason why) {
    const id source = graph.edges[edge].source;
    return add_reader(r, source, graph.ports(edge).output, source, why, {.at_source = graph.origins(edge).at_source});
  }

 private:
  [[nodiscard]] constexpr bool on_host(id edge, id end, const edge_fact& says) const {
    if (!has_host_memory[placed.device(end)] || !graph.edges[edge].is_data()) return false;
    if (steers[edge] && (end == graph.edges[edge].target || graph.origins(edge).at_source == none)) return true;
    return settled[end] ? settled_on_host[end] : says[edge];
  }
};

}  // namespace flowpass::detail
