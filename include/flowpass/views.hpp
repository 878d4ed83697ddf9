#pragma once

// Lazy range-v3 views of plans and schedules, and views of a graph that are graphs themselves. A view of a plan shares
// it, so the plan may be a temporary.

#include <flowpass/detail/macros_off.hpp>

#include <type_traits>
#include <utility>

#include <range/v3/view/filter.hpp>
#include <range/v3/view/iota.hpp>
#include <range/v3/view/transform.hpp>

#include <flowpass/analysis/simulate/schedule.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/describer.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/detail/outlet_table.hpp>

namespace flowpass::views {
namespace detail {

/// The items of a listing, as they are read.
auto lazily(const auto& source, const auto& listing) {
  return ranges::views::iota(listing.first, listing.end) |
         ranges::views::filter([=](auto place) { return listing.holds(source, place); }) |
         ranges::views::transform([=](auto place) { return listing.item(source, place); });
}

/// A plan's new nodes have no handles, so in a view of one every node goes by its id.
template <class Graph>
using handle_in_view = std::conditional_t<flowpass::detail::planned<Graph>, node_id, node_t<Graph>>;

/// The graph that `describe(numbered input, handle of each id, count, describer)` makes of another, whose faults it
/// passes on. Only `count` ids have handles of their own: the rest are the triggers of dependencies, and have their
/// targets'.
template <class Graph>
constexpr auto derived(Graph&& input, auto describe) {
  using Node = handle_in_view<Graph>;
  return make_graph<Node>([held = flowpass::detail::held<Graph>{std::forward<Graph>(input)},
                           describe](describer<Node>& out) {
    const auto source = flowpass::detail::numbered(held.range);
    if constexpr (flowpass::detail::planned<Graph>) {
      if (!source) return out.fail({.what = source.error().what});  // Its culprits have no ids.
      describe(*source, [](node_id id) { return id; }, source->id_limit(), out);
    } else if (source) {
      describe(
          *source, [&](node_id id) -> const Node& { return source->handle_of(id); }, source->records().user_nodes, out);
    } else {
      out.fail(source.error());
    }
  });
}

/// Says which body a node is in, if any.
constexpr void describe_body(const topology& whole, node_id id, auto handle_of, auto& out) {
  if (whole.body_of(id) == no_id) return;
  const body_record& body = whole.bodies.list[whole.body_of(id)];
  out.inside(handle_of(id), handle_of(body.owner), body.number);
}

/// Some of the nodes of a graph.
struct subset {
  const basic_plan& source;
  node_id count;
  flags inside;
  flags cut = {};      ///< Those that have lost an edge...
  flags starved = {};  ///< ...or a data input.
  flowpass::detail::outlet_table lost_slots = {};
  const topology& whole = source.records();

  constexpr void describe(auto handle_of, auto& out) {
    each_edge(whole, [&](edge_id edge, const edge_record& it) {
      if (inside[it.source] == inside[it.target]) return;
      cut.set(inside[it.source] ? it.source : it.target);
      if (it.is_data()) starved.set(it.target);
      if (it.is_data() && whole.is_owner(it.target)) lost_slots.intern(it.target, whole.ports(edge).input);
    });
    out.outputs_are_marked(whole.outputs_are_marked);
    const bool drops_triggers = count < whole.node_count();  // Listed in order, the nodes get their dependencies again.
    for (node_id at = 0; at < whole.node_count(); ++at) {
      if (const node_id id = drops_triggers ? source.order()[at] : at; inside[id]) describe_node(id, handle_of, out);
    }
    describe_storage(handle_of, out);
  }

  [[nodiscard]] constexpr node_facts facts_of(node_id id) const {
    node_facts facts = starved[id] ? node_facts{.bodies = whole.nodes[id].bodies} : whole.facts_of(id);
    facts.keep = facts.keep || cut[id];
    if (facts.carries && lost_slots.find(whole.owner_of(id), *facts.carries) != no_id) return {.keep = true};
    return facts;
  }

  /// The slots of a `repeat` say what is carried, so they are never closed up.
  [[nodiscard]] constexpr data_facts facts_of(const plan_edge& edge) const {
    const bool keeps_slot = whole.nodes[edge.target].bodies == body_kind::repeat && edge.input >= 0;
    return {.output = edge.output,
            .input = keeps_slot ? edge.input : next_input,
            .writes = edge.writes,
            .delay = edge.delay,
            .yields = edge.yields};
  }

  constexpr void describe_node(node_id id, auto handle_of, auto& out) const {
    out.node(handle_of(id), facts_of(id));
    describe_body(whole, id, handle_of, out);
    for (const edge_id edge : source.inputs(id)) {
      const plan_edge it = source.edge(edge);
      if (inside[it.source] && it.is_data()) out.data(handle_of(it.source), handle_of(id), facts_of(it));
      if (inside[it.source] && !it.is_data())
        out.control(handle_of(it.source), handle_of(id), {.keep = it.keep, .delay = it.delay});
    }
  }

  constexpr void describe_storage(auto handle_of, auto& out) const {
    out.dependencies_are_explicit(whole.has_explicit_dependencies);
    for (const name_use& it : whole.storage.name_uses) {
      if (!inside[it.node]) continue;
      const label& name = whole.storage.names[it.name];
      it.writes ? out.writes(handle_of(it.node), name) : out.reads(handle_of(it.node), name);
    }
    each_edge(whole, [&](edge_id edge, const edge_record& it) {
      if (!it.is_data() || !inside[it.source] || starved[it.source]) return;
      const view_facts view{whole.ports(edge).output, whole.shared_input(it.source, whole.ports(edge).output)};
      if (view.input != no_view) out.view(handle_of(it.source), view);
    });
  }
};

}  // namespace detail

/// What `plan::nodes` lists, lazily. Like the next four, it shares the plan, which may be a temporary.
template <handle Node>
auto nodes(const plan<Node>& source) {
  return detail::lazily(source, flowpass::detail::all_nodes(source.records()));
}

/// What `plan::added_nodes` lists.
template <handle Node>
auto added_nodes(const plan<Node>& source) {
  return detail::lazily(source, flowpass::detail::new_nodes(source.records()));
}

/// What `plan::edges` lists.
template <handle Node>
auto edges(const plan<Node>& source) {
  return detail::lazily(source, flowpass::detail::all_edges(source.records()));
}

/// What `plan::added_edges` lists.
template <handle Node>
auto added_edges(const plan<Node>& source) {
  return detail::lazily(source, flowpass::detail::new_edges(source.records()));
}

/// What `plan::edits` lists.
template <handle Node>
auto edits(const plan<Node>& source) {
  return detail::lazily(source, flowpass::detail::all_edits(source.records()));
}

/// Each node of a schedule, as a pair of its `plan_node` and its `node_run`. It refers to the schedule.
template <handle Node, handle Device, class Time>
auto runs(const schedule<Node, Device, Time>& run) {
  const auto with_times = [times = run.nodes.by_id()](const plan_node<Node>& it) {
    return std::pair(it, times[it.id]);
  };
  return nodes(run.graph) | ranges::views::transform(with_times);
}
template <handle Node, handle Device, class Time>
void runs(const schedule<Node, Device, Time>&& run) = delete;

/// The nodes of which `wanted` holds, and the edges between them. So that no pass takes the part for the whole, a node
/// that has lost an edge is `keep`, and one that has lost a data input is ordinary, with effects and its slots closed
/// up. An owner comes with all its contents, about which `wanted` is not asked. Like the adaptors, it refers to a graph
/// that has a name and owns a temporary one.
template <graph Graph, std::predicate<const detail::handle_in_view<Graph>&> Wanted>
constexpr auto filtered(Graph&& input, Wanted wanted) {
  const auto describe = [wanted](const basic_plan& source, auto handle_of, node_id count, auto& out) {
    flags inside(count);
    const topology& whole = source.records();
    for (node_id id = 0; id < count; ++id)
      inside.set(id, whole.live(id) && whole.body_of(id) == no_id && std::invoke(wanted, handle_of(id)));
    for (node_id id = 0; id < count && whole.has_bodies(); ++id)
      inside.set(id, whole.live(id) && inside[whole.outermost(id)]);
    detail::subset{source, count, std::move(inside)}.describe(handle_of, out);
  };
  return detail::derived(std::forward<Graph>(input), describe);
}

/// The order of a graph, backwards: ordinary nodes, with a control edge against each edge and channel, back edges
/// aside. An owner keeps its bodies, each turned round in itself, and a capture counts as its input.
template <graph Graph>
constexpr auto reversed(Graph&& input) {
  const auto describe = [](const basic_plan& source, auto handle_of, node_id count, auto& out) {
    const topology& whole = source.records();
    for (node_id id = 0; id < count; ++id) {
      if (!whole.live(id)) continue;
      out.node(handle_of(id), {.bodies = whole.nodes[id].bodies});
      detail::describe_body(whole, id, handle_of, out);
      for (const node_id next : source.successors()[id]) {
        const node_id sibling = whole.lifted(next, whole.body_of(id));
        if (sibling != no_id) out.control(handle_of(sibling), handle_of(id));
      }
    }
  };
  return detail::derived(std::forward<Graph>(input), describe);
}

}  // namespace flowpass::views

#include <flowpass/detail/macros_on.hpp>
