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

/// Some of the nodes of a graph.
struct subset {
  const basic_plan& source;
  node_id count;
  flags inside;
  flags cut = {};      ///< Those that have lost an edge...
  flags starved = {};  ///< ...or a data input.
  const topology& whole = source.records();

  constexpr void describe(auto handle_of, auto& out) {
    each_edge(whole, [&](edge_id /*id*/, const edge_record& it) {
      if (inside[it.source] == inside[it.target]) return;
      cut.set(inside[it.source] ? it.source : it.target);
      if (it.is_data()) starved.set(it.target);
    });
    out.outputs_are_marked(whole.outputs_are_marked);
    const bool drops_triggers = count < whole.node_count();  // Listed in order, the nodes get their dependencies again.
    for (node_id at = 0; at < whole.node_count(); ++at) {
      if (const node_id id = drops_triggers ? source.order()[at] : at; inside[id]) describe_node(id, handle_of, out);
    }
    describe_storage(handle_of, out);
  }

  constexpr void describe_node(node_id id, auto handle_of, auto& out) const {
    node_facts facts = starved[id] ? node_facts{} : whole.facts_of(id);
    facts.keep = facts.keep || cut[id];
    out.node(handle_of(id), facts);
    for (const edge_id edge : source.inputs(id)) {
      const plan_edge it = source.edge(edge);
      if (inside[it.source] && it.is_data())
        out.data(handle_of(it.source), handle_of(id), {.output = it.output, .writes = it.writes, .delay = it.delay});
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
/// up. Like the adaptors, it refers to a graph that has a name and owns a temporary one.
template <graph Graph, std::predicate<const detail::handle_in_view<Graph>&> Wanted>
constexpr auto filtered(Graph&& input, Wanted wanted) {
  const auto describe = [wanted](const basic_plan& source, auto handle_of, node_id count, auto& out) {
    flags inside(count);
    for (node_id id = 0; id < count; ++id)
      inside.set(id, source.records().live(id) && std::invoke(wanted, handle_of(id)));
    detail::subset{source, count, std::move(inside)}.describe(handle_of, out);
  };
  return detail::derived(std::forward<Graph>(input), describe);
}

/// The order of a graph, backwards: ordinary nodes, with a control edge against each edge and channel, back edges
/// aside.
template <graph Graph>
constexpr auto reversed(Graph&& input) {
  const auto describe = [](const basic_plan& source, auto handle_of, node_id count, auto& out) {
    for (node_id id = 0; id < count; ++id) {
      if (source.records().live(id)) out.node(handle_of(id));
      for (const node_id next : source.successors()[id]) out.control(handle_of(next), handle_of(id));
    }
  };
  return detail::derived(std::forward<Graph>(input), describe);
}

}  // namespace flowpass::views

#include <flowpass/detail/macros_on.hpp>
