#pragma once

// Numbers the bodies of a described graph, and checks what makes them valid.

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/detail/keyed_id.hpp>
#include <flowpass/detail/outlet_table.hpp>

namespace flowpass::detail {

constexpr bool may_own(role r) { return r == role::ordinary || r == role::opaque; }

/// A body has no frames, dead tokens or channels of its own.
constexpr bool may_be_inside(role r) {
  return (!is_control_flow(r) || r == role::trigger) && r != role::send && r != role::recv;
}

constexpr std::optional<problem> list_bodies(topology& graph, std::span<const membership> members) {
  const auto key_of = [](id owner, int number) { return (std::uint64_t{owner} << 32U) | static_cast<id>(number); };
  std::vector<keyed_id> sorted;
  for (id node = 0; node < graph.node_count(); ++node) {
    if (graph.is_owner(node)) sorted.push_back({key_of(node, 0), none});
  }
  for (const auto& [node, owner, number] : members) {
    const bool has_it =
        number == 0 ? graph.is_owner(owner) : number > 0 && graph.nodes[owner].bodies == body_kind::one_of;
    if (!has_it) return problem{.what = fault::no_such_body, .nodes = {node, owner}, .number = number};
    sorted.push_back({key_of(owner, number), node});
  }
  sort_by_key(sorted);

  body_facts& bodies = graph.bodies;
  bodies.of_node.assign(graph.node_count(), none);
  for (const auto& [key, node] : sorted) {
    if (bodies.list.empty() || key_of(bodies.list.back().owner, bodies.list.back().number) != key)
      bodies.list.push_back({static_cast<id>(key >> 32U), static_cast<int>(static_cast<id>(key))});
    if (node == none) continue;
    const body_id here = count_of(bodies.list) - 1;
    const body_id before = std::exchange(bodies.of_node[node], here);
    if (before != none && before != here) return problem{.what = fault::two_bodies, .nodes = {node}};
  }
  return {};
}

/// The owners on the way out from one that never gets outside.
[[gnu::cold]] constexpr problem nesting_fault(const topology& graph, id owner) {
  flags passed;
  id node = owner;
  for (; node != none && !passed[node]; node = graph.owner_of(node)) passed.set(node);
  if (node == none) return {.what = fault::deep_bodies, .nodes = {owner}, .number = max_body_depth};
  problem found{.what = fault::inside_itself, .nodes = {node}};
  for (id next = graph.owner_of(node); next != node; next = graph.owner_of(next)) found.nodes.push_back(next);
  return found;
}

constexpr std::optional<problem> measure_depths(topology& graph) {
  for (body_record& body : graph.bodies.list) {
    for (id owner = body.owner; owner != none; owner = graph.owner_of(owner)) {
      if (++body.depth > max_body_depth) return nesting_fault(graph, body.owner);
    }
  }
  return {};
}

/// Puts each inner node on its outermost owner's device, and marks the values that an owner reads from its own bodies.
constexpr void attach_to_owners(topology& graph) {
  for (id node = 0; node < graph.node_count(); ++node) graph.nodes[node].beside = graph.outermost(node);
  graph.has_moves = true;
  for (id edge = 0; edge < graph.port_table.size(); ++edge) {
    const edge_record& ends = graph.edges[edge];
    if (ends.is_data() && graph.owner_of(ends.source) == ends.target && !graph.ports(edge).is_from_body())
      graph.port_table[edge].input = body_port;
  }
}

/// Fills in `graph.bodies`. `carriers` pairs each node with the number that it carries.
constexpr std::optional<problem> settle_bodies(topology& graph, std::span<const membership> members,
                                               std::span<const std::pair<id, int>> carriers) {
  if (auto found = list_bodies(graph, members)) return found;
  if (auto found = measure_depths(graph)) return found;
  graph.bodies.carried.assign(graph.node_count(), -1);
  for (const auto& [node, number] : carriers) {
    if (number < 0 || !graph.has_bodies())
      return problem{.what = fault::bad_carrier, .nodes = {node}, .number = number};
    graph.bodies.carried[node] = number;
    graph.nodes[node].pure = true;
  }
  attach_to_owners(graph);
  return {};
}

/// An owner has the effects of all that is inside it, and stays if any of that must. One that was called pure itself
/// only reads the variables among its own inputs.
constexpr void give_owners_effects(topology& graph) {
  flags were_pure;
  for (id node = 0; node < graph.node_count(); ++node) {
    if (graph.nodes[node].pure && !graph.nodes[node].keep) continue;
    for (id owner = graph.owner_of(node); owner != none && graph.nodes[owner].pure; owner = graph.owner_of(owner)) {
      graph.nodes[owner].pure = false;
      were_pure.set(owner);
    }
  }
  if (!graph.may_have(role::variable)) return;
  for (edge_record& edge : graph.edges) {
    if (were_pure[edge.target] && edge.is_data() && edge.use == edge_use::unsaid) edge.use = edge_use::reads;
  }
}

/// Checks the rules for bodies on a graph as it is now, described or edited.
class body_audit {
 public:
  constexpr explicit body_audit(const topology& graph) : graph_(graph) {}

  constexpr std::optional<problem> run() {
    for (id node = 0; node < graph_.node_count(); ++node) {
      if (graph_.live(node)) check_place(node);
    }
    each_edge(graph_, [&](id edge, const edge_record& ends) { check_ends(edge, ends); });
    for (id yield = 0; yield < yields_.size(); ++yield) check_other_arms(yield);
    each_edge(graph_, [&](id edge, const edge_record& ends) { check_read(edge, ends); });
    for (id node = 0; node < graph_.user_nodes; ++node) {
      if (graph_.carried_by(node) >= 0) check_carrier(node);
    }
    return std::move(found_);
  }

 private:
  constexpr void fail(fault what, std::vector<id> nodes, int number = 0) {
    if (!found_) found_ = problem{.what = what, .nodes = std::move(nodes), .number = number};
  }

  /// False if the table has the pair already.
  static constexpr bool add(outlet_table& table, id subject, int number) {
    const id known = table.size();
    return table.intern(subject, number) == known;
  }

  constexpr void check_place(id node) {
    if (graph_.is_owner(node) && !may_own(graph_.role_of(node))) fail(fault::bad_owner, {node});
    const id owner = graph_.owner_of(node);
    if (owner == none) return;
    if (!graph_.is_owner(owner))
      fail(fault::no_such_body, {node, owner}, graph_.bodies.list[graph_.body_of(node)].number);
    if (!may_be_inside(graph_.role_of(node))) fail(fault::bad_inner_role, {node, owner});
  }

  constexpr void check_ends(id edge, const edge_record& ends) {
    const edge_ports ports = graph_.ports(edge);
    const bool is_to_owner = graph_.owner_of(ends.source) == ends.target;
    if (!is_to_owner && graph_.lifted(ends.target, graph_.body_of(ends.source)) == none) {
      fail(fault::leaves_body, {ends.source, ends.target});
    } else if (ends.is_data() && is_to_owner != ports.is_from_body()) {
      fail(fault::bad_yield, {ends.source, ends.target});
    } else if (ports.yields() >= 0) {
      if (!add(yields_, graph_.body_of(ends.source), ports.yields()))
        fail(fault::duplicate_yield, {ends.source, ends.target}, ports.yields());
    } else if (ends.is_data() && !is_to_owner && graph_.is_owner(ends.target)) {
      if (!add(inputs_, ends.target, ports.input)) fail(fault::duplicate_input, {ends.target}, ports.input);
    }
    if (graph_.carried_by(ends.target) >= 0 && graph_.nodes[ends.source].added != reason::bracket)
      fail(fault::bad_carrier, {ends.target}, graph_.carried_by(ends.target));
  }

  /// Each body has what the next one yields, and the last what the first does.
  constexpr void check_other_arms(id yield) {
    const body_id body = yields_.source_of(yield);
    const body_record& own = graph_.bodies.list[body];
    const body_range arms = graph_.bodies.of_owner(own.owner);
    const body_id next = body + 1 == arms.last ? arms.first : body + 1;
    const bool has_no_gap = static_cast<id>(own.number) == body - arms.first;
    if (!has_no_gap || yields_.find(next, yields_.output_of(yield)) == none)
      fail(fault::missing_yield, {own.owner}, yields_.output_of(yield));
  }

  constexpr void check_read(id edge, const edge_record& ends) {
    if (!ends.is_data()) return;
    const int output = graph_.ports(edge).output;
    if (output != 0 && graph_.carried_by(ends.source) >= 0)
      fail(fault::bad_carrier, {ends.source}, graph_.carried_by(ends.source));
    if (graph_.is_owner(ends.source) && yields_.find(graph_.bodies.of_owner(ends.source).first, output) == none)
      fail(fault::missing_yield, {ends.source}, output);
  }

  constexpr void check_carrier(id node) {
    const int number = graph_.carried_by(node);
    const id owner = graph_.owner_of(node);
    const bool fits = owner != none && graph_.nodes[owner].bodies == body_kind::repeat &&
                      graph_.role_of(node) == role::ordinary && !graph_.is_owner(node);
    const bool is_fed =
        fits && inputs_.find(owner, number) != none && yields_.find(graph_.body_of(node), number) != none;
    if (!is_fed || !add(carriers_, owner, number)) fail(fault::bad_carrier, {node}, number);
  }

  const topology& graph_;
  outlet_table yields_;    ///< Pairs of a body and an output.
  outlet_table inputs_;    ///< Pairs of an owner and a slot.
  outlet_table carriers_;  ///< The same.
  std::optional<problem> found_;
};

}  // namespace flowpass::detail
