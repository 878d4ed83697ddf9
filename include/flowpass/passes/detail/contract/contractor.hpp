#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/describer.hpp>
#include <flowpass/core/detail/lifting.hpp>
#include <flowpass/core/variables.hpp>

namespace flowpass::detail {

/// Describes the graph whose nodes are groups of a plan's nodes. A group of one keeps all its facts and ports, and an
/// owner that is grouped only with its contents keeps the numbers of its outputs.
class contractor {
 public:
  constexpr contractor(const basic_plan& source, const std::vector<id>& group_of, const adjacency& members)
      : source_(source), group_(group_of), members_(members) {}

  /// For each edge that was described, one of the plan's that it stands for, or `none` for a channel.
  std::vector<id> edge_origins;

  constexpr void describe(describer<id>& out) {
    out.dependencies_are_explicit();
    out.outputs_are_marked(graph_.outputs_are_marked);
    for (id number = 0; number < members_.size(); ++number) out.node(number, facts_of(members_[number]));
    for (const id node : source_.order()) outer_count_[group_[node]] += is_inner(graph_, node) ? 0U : 1U;
    for (const name_use& use : graph_.storage.name_uses) {
      if (!graph_.does_users_work(use.node)) continue;
      const label& name = graph_.storage.names[use.name];
      use.writes ? out.writes(group_[use.node], name) : out.reads(group_[use.node], name);
    }
    for (const id node : source_.order()) trace_storage(node);
    for (id number = 0; number < members_.size(); ++number) describe_inputs(number, out);
    for (const id node : source_.order()) {
      if (graph_.nodes[node].keep && !is_inner(graph_, node) && entry_behind({node, 0}) != none) port_of({node, 0});
    }
    for (id at = 0; at < outputs_.size(); ++at) describe_view(at, out);
    for (const channel_ends& ends : channels_of(graph_)) {
      if (ends.joined() && !(is_alone(ends.send) && is_alone(ends.recv))) order(ends.send, ends.recv, none, out);
    }
  }

 private:
  [[nodiscard]] constexpr bool is_alone(id node) const {
    return members_[group_[node]].size() == 1 && !graph_.is_owner(node);
  }
  [[nodiscard]] constexpr bool enters(id edge) const {
    return group_[graph_.edges[edge].source] != group_[graph_.edges[edge].target];
  }

  /// Nothing is known of the inside of a group that has branches, loops or opaque nodes, so it is opaque itself.
  [[nodiscard]] constexpr node_facts facts_of(std::span<const id> nodes) const {
    if (is_alone(nodes[0])) return graph_.facts_of(nodes[0]);
    node_facts facts{.pure = true};
    for (const id node : nodes) {
      const node_record& record = graph_.nodes[node];
      facts.pure = facts.pure && record.pure && record.role != role::variable && record.channel == none;
      facts.keep = facts.keep || record.keep;
      if (is_inner(graph_, node)) continue;
      if (is_control_flow(record.role) || record.role == role::opaque) facts.role = role::opaque;
    }
    return facts;
  }

  /// The edge into its group whose storage is on an edge, or `none` if the group made that itself.
  [[nodiscard]] constexpr id entry_of(id edge) const {
    return enters(edge) ? edge : entry_behind({graph_.edges[edge].source, graph_.ports(edge).output});
  }

  /// The edge whose storage an output shares, or `none`.
  [[nodiscard]] constexpr id viewed_by(value made) const {
    const std::span<const id> shared = state_.shared_edges(source_, made);
    return shared.empty() || root_[shared.front()] == none ? none : shared.front();
  }

  [[nodiscard]] constexpr id entry_behind(value made) const {
    return viewed_by(made) == none ? none : entry_[viewed_by(made)];
  }

  [[nodiscard]] constexpr tuple_key input_key(id edge) const {
    const edge_record& ends = graph_.edges[edge];
    return {group_[ends.target], ends.source, static_cast<id>(graph_.ports(edge).output)};
  }

  constexpr void trace_storage(id node) {
    for (const id edge : source_.inputs(node)) {
      if (!graph_.edges[edge].is_data() || graph_.is_back_edge(graph_.edges[edge])) continue;
      entry_[edge] = entry_of(edge);
      const id viewed = viewed_by({graph_.edges[edge].source, graph_.ports(edge).output});
      root_[edge] = viewed == none || enters(viewed) ? edge : root_[viewed];
      if (entry_[edge] != none && state_.on(edge) && state_.may_write(edge)) written_.intern(input_key(entry_[edge]));
    }
  }

  constexpr int port_of(value made) {
    if (outputs_.intern(made.maker, made.output) == ports_.size())
      ports_.push_back(outer_count_[group_[made.maker]] == 1 ? made.output : output_count_[group_[made.maker]]++);
    return ports_[outputs_.find(made.maker, made.output)];
  }

  /// All views of storage that a group made itself leave it as one output, which is that storage.
  [[nodiscard]] constexpr id carrier_of(id edge) const {
    const value made{graph_.edges[edge].source, graph_.ports(edge).output};
    const id viewed = is_alone(made.maker) ? none : viewed_by(made);
    return viewed != none && entry_[viewed] == none ? root_[viewed] : edge;
  }

  constexpr void order(id earlier, id later, id edge, describer<id>& out) {
    const bool keep = edge != none && graph_.edges[edge].kind == edge_kind::kept_control;
    const id known = controls_.size();
    // Only single nodes are sure to be as far into their work as a negative delay supposes.
    double delay = edge == none ? 0 : graph_.delay(edge);
    if (!is_alone(earlier) || !is_alone(later)) delay = std::max(delay, 0.0);
    if (group_[earlier] == group_[later]) return;
    if (delay == 0 && controls_.intern({group_[earlier], group_[later], keep ? 1U : 0U}) < known) return;
    out.control(group_[earlier], group_[later], {.keep = keep, .delay = delay});
    edge_origins.push_back(edge);
  }

  /// A group reads each value once. Captures come after the other inputs.
  constexpr void describe_inputs(id number, describer<id>& out) {
    int slots = 0;
    describe_inputs(number, false, slots, out);
    if (graph_.has_bodies()) describe_inputs(number, true, slots, out);
  }

  constexpr void describe_inputs(id number, bool of_inner_nodes, int& slots, describer<id>& out) {
    for (const id node : members_[number]) {
      if (is_inner(graph_, node) != of_inner_nodes) continue;
      for (const id edge : source_.inputs(node)) {
        const edge_record& ends = graph_.edges[edge];
        const bool stays_as_it_is = is_alone(ends.source) && is_alone(node);
        if (!ends.is_data() || (graph_.delay(edge) > 0 && !stays_as_it_is)) order(ends.source, node, edge, out);
        if (!ends.is_data() || !enters(edge) || (!is_alone(node) && slot_.get(input_key(edge)) >= 0)) continue;
        const std::optional<bool> writes =
            is_alone(node) ? graph_.writes(edge) : std::optional(written_.find(input_key(edge)) != none);
        const id carrier = edge_origins.emplace_back(carrier_of(edge));
        const int port = port_of({graph_.edges[carrier].source, graph_.ports(carrier).output});
        const int slot = slots++;
        slot_[input_key(edge)] = slot;
        out.data(group_[ends.source], number, {port, slot, writes, stays_as_it_is ? graph_.delay(edge) : 0});
      }
    }
  }

  constexpr void describe_view(id output, describer<id>& out) const {
    const value made{outputs_.source_of(output), outputs_.output_of(output)};
    const id entry = entry_behind(made);
    if (entry == none || (is_alone(made.maker) && graph_.only_views(made.maker))) return;
    const int slot = is_alone(made.maker) ? graph_.ports(entry).input : slot_.get(input_key(entry));
    if (!is_alone(made.maker) || graph_.role_of(made.maker) != role::merge)
      out.view(group_[made.maker], {ports_[output], slot});
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  const std::vector<id>& group_;
  const adjacency& members_;
  variables state_{source_};
  std::vector<id> entry_ = std::vector<id>(graph_.edge_count(), none);  ///< The `entry_of` each edge.
  std::vector<id> root_ = entry_;  ///< For each edge: one that carries its storage before any view in the same group.
  id_table<tuple_key> written_;
  id_table<tuple_key> controls_;
  id_map<tuple_key, int> slot_{-1};
  outlet_table outputs_;
  std::vector<int> ports_;  ///< For each of `outputs_`.
  std::vector<int> output_count_ = std::vector<int>(members_.size(), 0);
  std::vector<id> outer_count_ = zeros(members_.size());  ///< Of each group's members, those outside all bodies.
};

/// One node cannot pause in its middle, and the sum of its members' costs would not show the wait.
constexpr std::optional<problem> find_inner_delay(const topology& graph, const std::vector<id>& group) {
  for (id edge = 0; edge < graph.edge_count() && graph.has_delays(); ++edge) {
    const edge_record& ends = graph.edges[edge];
    if (ends.live() && graph.delay(edge) > 0 && group[ends.source] == group[ends.target])
      return problem{.what = fault::has_delay, .nodes = {ends.source, ends.target}};
  }
  return {};
}

/// A variable that is written from outside its group stays a variable, in a group of its own.
constexpr void free_written_variables(const basic_plan& source, std::vector<id>& group) {
  const variables state(source);
  const std::vector<id> before = group;
  each_edge(source.records(), [&](id edge, const edge_record& ends) {
    if (!state.on(edge) || !state.may_write(edge)) return;
    const id origin = state.origin_on(edge);
    if (source.records().role_of(origin) == role::variable && before[origin] != before[ends.target])
      group[origin] = source.id_limit() + origin;
  });
}

}  // namespace flowpass::detail
