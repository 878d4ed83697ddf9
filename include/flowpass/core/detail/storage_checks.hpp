#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/error.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/core/variables.hpp>

// What makes views, writes and names valid.

namespace flowpass::detail {

/// A writer has effects, and so has a reader of a name that is written. One that was called pure has no other, so it
/// only reads the rest of its inputs.
constexpr std::optional<problem> settle_writers(topology& graph) {
  flags were_pure;
  const auto give_effects = [&](id node) {
    if (std::exchange(graph.nodes[node].pure, false)) were_pure.set(node);
  };
  for (const edge_record& it : graph.edges) {
    if (it.use != edge_use::writes) continue;
    if (never_has_effects(graph.role_of(it.target))) return problem{fault::cannot_write, {it.target}};
    give_effects(it.target);
  }
  flags written;
  for (const name_use& it : graph.storage.name_uses) written.set(it.name, written[it.name] || it.writes);
  for (const name_use& it : graph.storage.name_uses) {
    const role r = graph.role_of(it.node);
    if (is_control_flow(r) || (it.writes && never_has_effects(r))) return problem{fault::bad_name, {it.node}};
    if (written[it.name] && !never_has_effects(r)) give_effects(it.node);
  }
  for (edge_record& it : graph.edges) {
    if (were_pure[it.target] && it.is_data() && it.use == edge_use::unsaid) it.use = edge_use::reads;
  }
  return {};
}

/// A noop may be what a pass has left of a view, and a role that is a view anyway may say so again.
constexpr std::optional<problem> add_view(topology& graph, id node, view_facts view, id inputs) {
  const role r = graph.role_of(node);
  if (graph.is_owner(node)) return problem{.what = fault::bad_owner, .nodes = {node}};
  if (r == role::noop || (forwards_storage(r) && view.input == 0)) return {};
  const bool fits = (r == role::ordinary || r == role::opaque) && static_cast<id>(view.input) < inputs;
  if (fits && graph.storage.add_view(node, view)) return {};
  return problem{.what = fault::bad_view, .nodes = {node}, .number = view.input};
}

/// A constant whose storage some edge writes, with such a writer.
constexpr std::optional<problem> find_written_constant(const basic_plan& source) {
  const topology& graph = source.records();
  if (!graph.has_writes || !graph.may_have(role::constant)) return {};
  std::vector<id> suspects;
  each_edge(graph, [&](id edge, const edge_record& it) {
    if (!it.is_data() || graph.use_of(edge) != edge_use::writes) return;
    if (graph.role_of(it.source) == role::constant ||
        graph.shared_input(it.source, graph.ports(edge).output) != no_view)
      suspects.push_back(edge);
  });
  if (suspects.empty()) return {};
  const variables state(source);
  for (id node = 0; node < graph.node_count(); ++node) {
    if (graph.role_of(node) != role::constant || !state[node]) continue;
    const auto nearness = [&](id edge) {  // Behind a merge, the constant may not be the origin that is known.
      return state.origin_on(edge) == node ? 2
                                           : static_cast<int>(graph.role_of(graph.edges[edge].source) == role::merge);
    };
    return problem{fault::constant_written, {node, graph.edges[std::ranges::max(suspects, {}, nearness)].target}};
  }
  return {};
}

}  // namespace flowpass::detail
