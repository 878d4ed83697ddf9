#pragma once

#include <optional>
#include <utility>

#include <flowpass/core/detail/body_checks.hpp>
#include <flowpass/core/detail/checks.hpp>
#include <flowpass/core/detail/dependencies.hpp>
#include <flowpass/core/detail/described/declarations.hpp>  // NOLINT(*-include-cycle)
#include <flowpass/core/detail/storage_checks.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY void number_channels(topology& graph, const id_table<label_key>& channels) {
  for (id channel = 0; channel < channels.size(); ++channel) graph.channels.reserve(channels[channel].name);
  for (id channel = 0; channel < channels.size(); ++channel) graph.channels.add(channels[channel].name);
}

FLOWPASS_ENTRY shared_ptr<plan_state> shared_state(topology&& graph) {
  return shared_ptr(plan_state{std::move(graph)});
}

FLOWPASS_ENTRY std::optional<problem> settle_description(topology& graph, const description& said) {
  if (said.speaks_of_bodies) {
    if (auto found = settle_bodies(graph, said.members, said.carriers)) return found;
  }
  graph.outputs_are_marked = said.outputs_are_marked ? *said.outputs_are_marked : said.has_keep && has_an_output(graph);
  auto [inputs, found] = count_inputs(graph, {}, !said.names_slots);
  for (id node = 0; node < graph.node_count(); ++node) {
    const role kind = graph.nodes[node].role;
    set_role(graph, node, kind == role::identity && inputs[node] > 1 ? role::ordinary : kind);
  }
  if (!found && graph.has_writes) found = settle_writers(graph);
  for (const auto& [node, facts] : said.views) {
    if (!found) found = add_view(graph, node, facts, inputs[node]);
  }
  if (!found && said.speaks_of_bodies) found = body_audit(graph).run();
  if (graph.has_bodies()) give_owners_effects(graph);
  if (!found) found = check_ports(graph, {}, inputs);
  if (!found) found = check_channels(graph);
  return std::move(found);
}

FLOWPASS_ENTRY std::optional<problem> find_flow_fault(const basic_plan& source) { return check_flow(source); }

class appender : public basic_plan {
 public:
  struct new_node {
    flowpass::role role;
    id origin;
  };

  constexpr explicit appender(shared_ptr<plan_state> state) : basic_plan(std::move(state)) {}

  constexpr id add_node(const new_node& wanted, reason why) {
    topology& graph = state_->graph;
    graph.nodes.push_back({.added = why, .origin = wanted.origin, .beside = wanted.origin});
    if (graph.has_bodies()) graph.bodies.of_node.push_back(none);
    set_role(graph, graph.node_count() - 1, wanted.role);
    return graph.node_count() - 1;
  }

  constexpr id add_control(id source, id target, reason why) {
    topology& graph = state_->graph;
    graph.edges.push_back({source, target, edge_kind::control, why});
    graph.origin_table.push_back({});
    state_->touch(false);
    return graph.edge_count() - 1;
  }
};

template <std::same_as<appender> Editor>
FLOWPASS_ENTRY std::optional<problem> settle_dependencies(const shared_ptr<plan_state>& state) {
  Editor edit(state);
  std::optional<problem> found = check_flow(edit);
  if (!found) found = find_written_constant(edit);
  if (!found && needs_dependencies(edit.records())) found = add_dependencies(edit);
  return found;
}

#if defined(FLOWPASS_COMPILED)
template std::optional<problem> settle_dependencies<appender>(const shared_ptr<plan_state>&);
#endif

}  // namespace flowpass::detail
