#pragma once

// The differences that need no run to show.

#include <optional>
#include <vector>

#include <flowpass/analysis/detail/verify/outcomes.hpp>
#include <flowpass/analysis/verify/verdict.hpp>
#include <flowpass/core/callables.hpp>

namespace flowpass::detail::proof {

/// A witness whose nodes are still sites.
struct difference {
  loss what = loss::invalid;
  site first = {};
  site second = {};
};

using finding = std::optional<difference>;

/// What is wrong with the edges of `after`, whatever the outcomes.
constexpr finding compare_wiring(const program& before, const program& after) {
  // Some runtimes kill a merge at the first dead enter that it sees, whatever its other inputs are.
  const auto each_exposed = [](const program& code, const auto& visit) {
    for (id node = 0; node < count_of(code.nodes); ++node) {
      if (code.nodes[node].role != role::enter) continue;
      for (const wire& edge : code.wires[node]) {
        const instruction& to = code.nodes[edge.target];
        if (to.role == role::merge && edge.input < to.data && to.is.known) {
          visit(code.nodes[node], to, tuple_key{to.is.name, edge.input});
        }
      }
    }
  };
  finding found;
  id_table<tuple_key> exposed;
  each_exposed(before, [&](const auto& /*enter*/, const auto& /*merge*/, tuple_key input) { exposed.intern(input); });
  each_exposed(after, [&](const instruction& enter, const instruction& merge, tuple_key input) {
    if (found || merge.data - merge.back_edges < 2) return;
    if (exposed.find(input) == none) found = difference{loss::enter_feeds_merge, {&merge}, {&enter}};
  });
  for (id node = 0; node < count_of(after.nodes); ++node) {
    for (const wire& edge : after.wires[node]) {
      const instruction& to = after.nodes[edge.target];
      if (after.nodes[node].part != to.part) return difference{loss::joins_parts, {&after.nodes[node]}, {&to}};
    }
  }
  return found;
}

/// True if it matters how often a node runs, or in which trip. A computation without inputs may be one that counts
/// them.
constexpr bool is_bound_to_its_body(const instruction& node) {
  const bool computes = node.role == role::ordinary || node.role == role::opaque || node.role == role::variable;
  return node.effect || node.keep || node.is.wanted || (computes && node.data == 0);
}

/// What a node of `after` says about itself that its original did not.
constexpr finding compare_facts(const program& before, const program& after) {
  id_map<id, const instruction*> named(nullptr);
  flags kept;
  for (const instruction& it : before.nodes) {
    if (!it.nest.is_start) named[it.is.name] = &it;
  }
  for (const instruction& it : after.nodes) {
    if (it.keep) kept.set(it.is.name);
  }
  for (const instruction& it : after.nodes) {
    const instruction* const old = named.get(it.is.name);
    if (old == nullptr || it.nest.is_start) continue;
    if (old->keep && !kept[it.is.name]) return difference{loss::keep, {&it}};
    const bool has_moved = old->nest.owner != it.nest.owner || old->nest.body != it.nest.body;
    if (has_moved && is_bound_to_its_body(*old)) return difference{loss::body, {&it}};
    if (old->role != it.role) continue;
    if (old->loop_invariant != it.loop_invariant) return difference{loss::loop_invariant, {&it}};
    if (old->peer == none && old->channel != it.channel) return difference{loss::channel, {&it}};
  }
  return {};
}

/// A cluster runs as one, so it may not wait for itself.
constexpr finding find_cluster_cycle(const program& code, const sites& where) {
  const auto cluster_of = [&](const instruction& it) { return where.cluster(it.source); };
  if (std::ranges::all_of(code.nodes, [&](const instruction& it) { return cluster_of(it) == none; })) return {};
  id_map<tuple_key, id> first_member(none);
  std::vector<id> unit;
  for (const instruction& it : code.nodes) {
    unit.push_back(count_of(unit));
    if (cluster_of(it) == none) continue;
    id& first = first_member[{cluster_of(it), it.part}];
    unit.back() = first = std::min(first, unit.back());
  }
  const adjacency successors = group(count_of(unit), [&](auto add) {
    for (id node = 0; node < unit.size(); ++node) {
      const instruction& it = code.nodes[node];
      if (it.role == role::send && it.peer != none && unit[node] != unit[it.peer]) add(unit[node], unit[it.peer]);
      for (const wire& edge : code.wires[node]) {
        if (!edge.back && unit[node] != unit[edge.target]) add(unit[node], unit[edge.target]);
      }
    }
  });
  const std::vector<id> order = kahn_order(successors);
  if (order.size() == unit.size()) return {};
  const std::vector<id> cycle = find_cycle(successors, order);
  std::size_t at = 0;
  while (cluster_of(code.nodes[cycle[at]]) == none) ++at;
  return difference{loss::cluster_cycle, {&code.nodes[cycle[at]]}, {&code.nodes[cycle[(at + 1) % cycle.size()]]}};
}

}  // namespace flowpass::detail::proof
