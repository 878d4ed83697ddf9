#pragma once

// Bodies are neither unrolled nor chosen among. Each runs once, between a new start and its owner, and that run stands
// for every time that it is taken. A carrier yields a symbol of its own, which stands for its value on any trip. If two
// graphs give each carrier the same first and next value, and each owner the same values to decide by, then by
// induction they take the same arms and trips, and on each the same happens as in that one run.

#include <vector>

#include <flowpass/core/validate.hpp>
#include <flowpass/core/variables.hpp>
#include <flowpass/detail/id_table.hpp>

namespace flowpass::detail::proof {

/// What one data input of an owner is for.
struct owner_input {
  id key = none;    ///< Its slot, or the port of its yield. `none` if the owner itself reads it from a body.
  int body = -1;    ///< The number of the body that it comes from, or -1 if it comes from outside.
  int output = -1;  ///< The output that it is yielded as, or that it is the first value of.
};

/// Whether the bodies round a node may write the state that one of its inputs carries.
struct inner_writes {
  id loop = none;  ///< The innermost `repeat` that may.
  bool any = false;
};

/// A node's place among the bodies. Owners are given by their names, which are the same in both graphs.
struct nesting {
  id owner = none;
  int body = 0;
  id outermost = none;  ///< Of the owners round it, and itself.
  int carries = -1;
  body_kind bodies = body_kind::none;
  bool is_start = false;        ///< Of an owner. It only waits for the inputs and captures.
  bool captures_state = false;  ///< Of an opaque owner, whose end does not follow from its contents.
  std::vector<owner_input> inputs = {};
  std::vector<inner_writes> writes = {};  ///< For each data input. Empty if they write none.
};

/// Describes an edge again, into the next slot of `target`.
constexpr void describe_like(const topology& graph, id edge, id target, describer<id>& out) {
  const edge_record& ends = graph.edges[edge];
  const bool is_itself = target == ends.target;
  if (ends.is_data()) {
    out.data(ends.source, target,
             {.output = graph.ports(edge).output, .writes = is_itself ? graph.writes(edge) : std::nullopt});
  } else {
    out.control(ends.source, target, {.keep = is_itself && ends.kind == edge_kind::kept_control});
  }
}

/// Gives an edge to the start of the outermost owner that it leads into. A value does not hold an opaque one back, so
/// it then goes to the owners within that too.
constexpr void describe_starts(const topology& graph, id edge, describer<id>& out) {
  const edge_record& ends = graph.edges[edge];
  const id entered = graph.lifted(ends.target, graph.body_of(ends.source));
  if (entered == none || !graph.is_owner(entered)) return;
  describe_like(graph, edge, graph.node_count() + entered, out);
  if (!ends.is_data() || graph.role_of(entered) != role::opaque) return;
  for (id inner = ends.target; inner != entered; inner = graph.owner_of(inner)) {
    if (graph.is_owner(inner)) describe_like(graph, edge, graph.node_count() + inner, out);
  }
}

/// A valid graph as one without bodies. Its handles are the ids of `source`, and for an owner's start that plus
/// `id_limit`. An owner's data inputs lose their gaps, and its first control input is from its start.
constexpr result<plan<id>, id> flattened(const basic_plan& source) {
  const topology& graph = source.records();
  const auto start_of = [&](id node) { return graph.is_owner(node) ? source.id_limit() + node : node; };
  describer<id> out;
  out.dependencies_are_explicit();
  for (id node = 0; node < graph.node_count(); ++node) {
    if (!graph.live(node)) continue;
    node_facts facts = graph.facts_of(node);
    facts.bodies = body_kind::none;
    facts.carries = std::optional<int>();
    out.node(node, facts);
    if (!graph.is_owner(node)) continue;
    out.node(start_of(node), {.role = facts.role, .pure = true});
    out.control(start_of(node), node);
  }
  for (id node = 0; node < graph.node_count(); ++node) {
    if (!graph.live(node)) continue;
    for (const id edge : source.inputs(node)) {
      describe_like(graph, edge, node, out);
      describe_starts(graph, edge, out);
    }
    const id owner = graph.owner_of(node);
    if (owner == none) continue;
    out.control(start_of(owner), start_of(node));
    if (graph.role_of(owner) != role::opaque) out.control(node, owner);
  }
  return access::finish(out);
}

/// Finds the `nesting` of each node.
class body_survey {
 public:
  constexpr explicit body_survey(const basic_plan& source) : source_(source) {
    for (id node = 0; node < graph_.node_count(); ++node) {
      if (graph_.carried_by(node) >= 0)
        carried_.intern({graph_.owner_of(node), static_cast<id>(graph_.carried_by(node))});
    }
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (!state_.on(edge)) return;
      const id entered = graph_.lifted(ends.target, graph_.body_of(ends.source));
      for (id owner = graph_.owner_of(ends.target); owner != none; owner = graph_.owner_of(owner)) {
        if (state_.may_write(edge)) written_.intern({owner, state_.storage_on(edge)});
        if (entered != none && graph_.depth_of(owner) >= graph_.depth_of(entered)) captures_state_.set(owner);
      }
    });
  }

  /// `name_of` gives the name of an owner.
  template <class NameOf>
  [[nodiscard]] constexpr nesting of(id node, const NameOf& name_of) const {
    nesting found{.carries = graph_.carried_by(node),
                  .bodies = graph_.nodes[node].bodies,
                  .captures_state = captures_state_[node] && graph_.role_of(node) == role::opaque};
    if (graph_.owner_of(node) != none) {
      found.owner = name_of(graph_.owner_of(node));
      found.body = number_of_body(node);
    }
    if (graph_.is_owner(graph_.outermost(node))) found.outermost = name_of(graph_.outermost(node));
    for (id slot = 0; const id edge : source_.inputs(node)) {
      if (!graph_.edges[edge].is_data()) break;
      if (graph_.is_owner(node)) found.inputs.push_back(input_on(edge));
      if (is_written_in(graph_.outermost(node), edge)) {
        const id loop = rewriting_loop(edge);
        found.writes.resize(source_.inputs(node).size(), inner_writes{});
        found.writes[slot] = {loop == none ? none : name_of(loop), true};
      }
      ++slot;
    }
    return found;
  }

 private:
  [[nodiscard]] constexpr int number_of_body(id node) const { return graph_.bodies.list[graph_.body_of(node)].number; }

  [[nodiscard]] constexpr owner_input input_on(id edge) const {
    const edge_ports ports = graph_.ports(edge);
    const auto key = static_cast<id>(ports.input);
    if (ports.is_from_body())
      return {ports.yields() < 0 ? none : key, number_of_body(graph_.edges[edge].source), ports.yields()};
    return {.key = key, .output = carried_.find({graph_.edges[edge].target, key}) == none ? -1 : ports.input};
  }

  [[nodiscard]] constexpr bool is_written_in(id owner, id edge) const {
    return state_.on(edge) && written_.find({owner, state_.storage_on(edge)}) != none;
  }

  [[nodiscard]] constexpr id rewriting_loop(id edge) const {
    id owner = graph_.owner_of(graph_.edges[edge].target);
    for (; owner != none; owner = graph_.owner_of(owner)) {
      const bool is_loop = graph_.nodes[owner].bodies == body_kind::repeat;
      if (is_loop && is_written_in(owner, edge)) break;
    }
    return owner;
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  variables state_{source_};
  id_table<tuple_key> carried_;  ///< Pairs of an owner and a number.
  id_table<tuple_key> written_;  ///< Pairs of an owner and a storage that something inside it may write.
  flags captures_state_;
};

}  // namespace flowpass::detail::proof
