#pragma once

#include <vector>

#include <flowpass/analysis/detail/verify/declarations.hpp>
#include <flowpass/analysis/detail/verify/program.hpp>

namespace flowpass::detail::proof {

/// Marks each output whose storage may reach a writer. The identities between count too, since one may take a copy.
constexpr void mark_written(const basic_plan& source, std::vector<identity>& nodes) {
  const topology& graph = source.records();
  std::vector<id> open;
  for (id edge = 0; edge < graph.edge_count(); ++edge) {
    if (graph.edges[edge].live() && graph.use_of(edge) == edge_use::writes) open.push_back(edge);
  }
  marks followed;
  for (flags passed; !open.empty();) {
    const id edge = open.back();
    open.pop_back();
    const id node = graph.edges[edge].source;
    const role r = graph.role_of(node);
    const auto viewed = static_cast<id>(graph.shared_input(node, graph.ports(edge).output));
    if (!forwards_storage(r) && viewed < source.inputs(node).size()) {
      if (followed.insert(source.inputs(node)[viewed])) open.push_back(source.inputs(node)[viewed]);
      continue;
    }
    const bool steers = is_control_flow(r) && r != role::loop_cond;
    if (!steers) nodes[node].written |= output_bit(graph.ports(edge).output);
    if (passed[node] || (!steers && r != role::identity)) continue;
    passed.set(node);
    for (const id input : source.inputs(node)) {
      if (graph.ports(input).input == 0 || (r == role::merge && graph.edges[input].is_data())) open.push_back(input);
    }
  }
}

/// The identity of each node of the first graph, removed ones included.
constexpr std::vector<identity> own_identities(const basic_plan& source) {
  const topology& graph = source.records();
  std::vector<identity> found;
  found.reserve(graph.nodes.size());
  for (id node = 0; node < graph.node_count(); ++node) {
    const node_record& it = graph.nodes[node];
    const bool wanted = !graph.outputs_are_marked && node < graph.user_nodes && !it.keep && has_output(it.role, 0);
    found.push_back({.name = node, .computes = it.copy ? it.origin : node, .keep = it.keep, .wanted = wanted});
  }
  each_edge(graph, [&](id /*edge*/, const edge_record& it) {
    if (it.kind == edge_kind::kept_control) found[it.source].watched = found[it.target].watched = true;
  });
  if (graph.has_writes) mark_written(source, found);
  return found;
}

constexpr identity stranger(id name) { return {.name = name, .computes = name, .known = false}; }

/// The identity of each node of `after`, given those of the first graph. Of a node and its copies, only the node is
/// `keep`. Where the handles are new, that is the one that says so.
constexpr std::vector<identity> matched_identities(const std::vector<identity>& known, const topology& after,
                                                   const question& asked) {
  std::vector<identity> found;
  found.reserve(after.node_count());
  for (id node = 0; node < after.node_count(); ++node) {
    const auto [original, is_copy] = asked.matches[node];
    found.push_back(original == none ? stranger(count_of(known) + node) : known[original]);
    if (asked.has_new_handles ? !after.nodes[node].keep : is_copy) found.back().keep = false;
  }
  return found;
}

/// For each node of `after`, the name of the nearest that is known, or `none`.
constexpr std::vector<id> nearest_names(const topology& after, const std::vector<identity>& identities) {
  const adjacency neighbours = group(after.node_count(), [&](auto add) {
    for (const edge_record& it : after.edges) {
      add(it.source, it.target);
      add(it.target, it.source);
    }
  });
  std::vector<id> names(after.node_count(), none);
  std::vector<id> open;
  for (id node = 0; node < after.node_count(); ++node) {
    if (identities[node].known) names[open.emplace_back(node)] = identities[node].name;
  }
  for (std::size_t at = 0; at < open.size(); ++at) {
    for (const id next : neighbours[open[at]]) {
      if (names[next] != none) continue;
      names[next] = names[open[at]];
      open.push_back(next);
    }
  }
  return names;
}

}  // namespace flowpass::detail::proof
