#pragma once

#include <vector>

#include <flowpass/core/topology.hpp>
#include <flowpass/detail/flags.hpp>

namespace flowpass::detail {

/// The nodes whose output is a variable itself and not a value read from it: each variable, and the control-flow nodes
/// that hand one on.
constexpr flags variable_aliases(const topology& graph) {
  flags aliases;
  if (!graph.may_have(role::variable)) return aliases;
  aliases = flags(graph.node_count());
  std::vector<id> open;
  const auto reach = [&](id node) {
    if (!aliases[node]) open.push_back(node);
    aliases.set(node);
  };
  for (id node = 0; node < graph.node_count(); ++node) {
    if (graph.role_of(node) == role::variable) reach(node);
  }
  if (!graph.may_have(role::switch_) && !graph.may_have(role::merge) && !graph.may_have(role::enter)) return aliases;
  const adjacency handed_to = group(graph.node_count(), [&](auto emit) {
    each_edge(graph, [&](id edge, const edge_record& it) {
      const role taker = graph.role_of(it.target);
      if (!it.is_data() || !is_control_flow(taker) || taker == role::loop_cond) return;
      if (taker == role::merge || graph.ports(edge).input == 0) emit(it.source, it.target);
    });
  });
  while (!open.empty()) {
    const id node = open.back();
    open.pop_back();
    for (const id next : handed_to[node]) reach(next);
  }
  return aliases;
}

}  // namespace flowpass::detail
