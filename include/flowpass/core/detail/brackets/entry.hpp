#pragma once

#include <utility>
#include <vector>

#include <flowpass/core/detail/brackets.hpp>  // NOLINT(*-include-cycle)
#include <flowpass/core/flags.hpp>
#include <flowpass/detail/outlet_table.hpp>

namespace flowpass::detail {

class bracket_builder {
 public:
  constexpr explicit bracket_builder(const basic_plan& source) : source_(source) {}

  constexpr topology build() && {
    add_nodes();
    for (id node = 0; node < old_.node_count(); ++node) {
      if (old_.is_owner(node)) repeat_inputs(node);
    }
    each_edge(old_, [&](id edge, const edge_record& ends) { note(edge, ends); });
    for (id node = 0; node < old_.node_count(); ++node) {
      if (old_.live(node) && old_.body_of(node) != none) enclose(node);
    }
    for (const body_record& body : made_.bodies.list) {
      if (body.end == none) continue;
      add_control(body.start, body.end);
      add_control(body.end, body.owner);
    }
    made_.bodies.has_brackets = true;
    return std::move(made_);
  }

 private:
  constexpr id add_node(id owner, body_id within) {
    made_.nodes.push_back(
        {.pure = true, .added = reason::bracket, .origin = owner, .beside = old_.nodes[owner].beside});
    made_.bodies.of_node.push_back(within);
    slots_.push_back(0);
    return made_.node_count() - 1;
  }

  constexpr void add_nodes() {
    std::vector<body_record>& bodies = made_.bodies.list;
    for (body_id at = 0; at < bodies.size(); ++at) {
      const id owner = bodies[at].owner;
      if (!old_.is_owner(owner)) continue;
      bodies[at].start = bodies[at].number == 0 ? add_node(owner, old_.body_of(owner)) : bodies[at - 1].start;
      bodies[at].end = add_node(owner, at);
    }
  }

  constexpr void add_control(id source, id target, edge_origins like = {}) {
    made_.edges.push_back({source, target, edge_kind::control, reason::bracket});
    made_.origin_table.push_back(like);
  }

  /// Gives a bracket what an edge carries. Only with `as_target` does it take the edge's delay and the like.
  constexpr void add_like(id edge, id bracket, bool as_target) {
    const edge_origins origins = old_.origins(edge);
    add_control(old_.edges[edge].source, bracket, {origins.at_source, as_target ? origins.at_target : none});
    if (old_.edges[edge].is_data()) {
      made_.edges.back().kind = edge_kind::data;
      set_last_ports(made_, {old_.ports(edge).output, slots_[bracket - old_.node_count()]++});
    } else if (as_target && old_.delay(edge) != 0) {
      made_.edges.back().kind = edge_kind::delayed_control;
    }
  }

  constexpr void repeat_inputs(id owner) {
    for (const id edge : source_.inputs(owner)) {
      const id from = old_.edges[edge].source;
      if (old_.owner_of(from) != owner) {
        add_like(edge, made_.bodies.start_of(owner), true);
      } else if (old_.edges[edge].is_data()) {
        add_like(edge, made_.bodies.list[old_.body_of(from)].end, false);
      }
    }
  }

  constexpr void note(id edge, const edge_record& ends) {
    const id sibling = old_.lifted(ends.target, old_.body_of(ends.source));
    if (sibling == none) return;
    if (old_.delay(edge) >= 0) {  // A negative one could let either end reach out of the body.
      is_followed_.set(ends.source);
      is_preceded_.set(sibling);
    }
    const id known = captures_.size();
    if (sibling != ends.target && captures_.intern(ends.source, old_.ports(edge).output, sibling) == known)
      add_like(edge, made_.bodies.start_of(sibling), false);
  }

  constexpr void enclose(id node) {
    const body_record& body = made_.bodies.list[old_.body_of(node)];
    if (!is_preceded_[node]) add_control(body.start, old_.is_owner(node) ? made_.bodies.start_of(node) : node);
    if (!is_followed_[node]) add_control(node, body.end);
  }

  const basic_plan& source_;
  const topology& old_ = source_.records();
  topology made_ = old_;
  std::vector<int> slots_;  ///< How many each bracket has filled.
  outlet_table captures_;
  flags is_preceded_;  ///< By a node of the same body.
  flags is_followed_;
};

FLOWPASS_ENTRY shared_ptr<plan_state> bracketed_state(const basic_plan& source) {
  return shared_ptr(
      plan_state{.graph = bracket_builder(source).build(), .removed_nodes = access::state(source)->removed_nodes});
}

}  // namespace flowpass::detail
