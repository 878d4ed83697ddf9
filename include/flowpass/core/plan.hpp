#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <utility>
#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/graph.hpp>
#include <flowpass/core/result.hpp>
#include <flowpass/detail/handle_index.hpp>

namespace flowpass {

/// The user's graph with pending edits laid over it, each with its reason. It is always valid, and is itself a `graph`,
/// so passes chain. It holds copies of the handles and nothing else of the graph, and is cheap to copy. `rebuild` and
/// `apply` carry it out. `Base` differs only for a `rewriter`.
template <handle Node, class Base>
class plan : public Base {
 public:
  using node_type = Node;
  using Base::records;

  /// The nodes after the edits: the user's in their order, then the new ones.
  [[nodiscard]] constexpr std::vector<plan_node<Node>> nodes() const {
    return detail::collect<plan_node<Node>>(*this, detail::all_nodes(records()));
  }
  [[nodiscard]] constexpr std::vector<plan_node<Node>> added_nodes() const {
    return detail::collect<plan_node<Node>>(*this, detail::new_nodes(records()));
  }

  /// The user's nodes that go.
  [[nodiscard]] constexpr std::vector<Node> removed_nodes() const {
    return detail::collect<Node>(*this, detail::gone_nodes(records()));
  }

  /// The user's edges that go, or are replaced.
  [[nodiscard]] constexpr std::vector<edge_ref<Node>> removed_edges() const {
    const edge_record* const edges = records().edges.data();
    std::size_t count = 0;
    for (edge_id id = 0, end = records().user_edges; id < end; ++id) count += edges[id].live() ? 0U : 1U;
    std::vector<edge_ref<Node>> found;
    found.reserve(count);
    const detail::id_table<Node>& handles = *handles_;
    for (edge_id id = 0, end = records().user_edges; id < end; ++id) {
      const edge_record& it = edges[id];
      if (it.live()) continue;
      if (it.is_data()) [[unlikely]] {
        found.push_back(user_edge(id));
      } else {  // Built in place: copying a record that was just written field by field stalls the processor.
        found.emplace_back(handles[it.source], handles[it.target], control_port, control_port, id);
      }
    }
    return std::vector(std::move(found));  // Were `found` the result itself, its end could not stay in a register.
  }

  /// The id of the user's node, or `no_id`.
  [[nodiscard]] constexpr node_id id_of(const Node& handle) const { return handles_->find(handle); }

  /// The user's node with this id, or for a new node the one that it was made for.
  [[nodiscard]] constexpr const Node& handle_of(node_id id) const& {
    return (*handles_)[id < handles_->size() ? id : records().nodes[this->known(id)].origin];
  }
  [[nodiscard]] constexpr Node handle_of(node_id id) const&& { return handle_of(id); }

  [[nodiscard]] constexpr plan_node<Node> node(node_id id) const {
    const node_record& it = records().nodes[this->known(id)];
    plan_node<Node> made{.id = id,
                         .origin = handle_of(id),
                         .beside = (*handles_)[it.beside],
                         .role = it.role,
                         .pure = it.pure,
                         .keep = it.keep,
                         .loop_invariant = it.loop_invariant,
                         .added = it.added,
                         .is_copy = it.copy,
                         .became_noop = it.became_noop != reason::none,
                         .released = it.released != reason::none,
                         .moved = it.moved != reason::none,
                         .frame = it.frame,
                         .channel = records().channels.number_of(it.channel),
                         .bodies = it.bodies};
    if (const body_id body = records().body_of(id); body != no_id) {
      made.owner.emplace(handle_of(records().bodies.list[body].owner));
      made.body = records().bodies.list[body].number;
      if (records().carried_by(id) >= 0) made.carries = records().carried_by(id);
    }
    return made;
  }

  /// One of the user's edges, in the user's handles.
  [[nodiscard]] constexpr edge_ref<Node> user_edge(edge_id id) const {
    detail::require(id < records().user_edges, "user_edge was given an id that is not of one of the user's edges");
    return {.source = (*handles_)[records().edges[id].source],
            .target = (*handles_)[records().edges[id].target],
            .output = records().ports(id).output,
            .input = records().ports(id).slot(),
            .index = id};
  }

  /// An error about ids, with its culprits in the user's handles.
  [[nodiscard, gnu::cold, gnu::noinline]] constexpr error<Node> named(const error<node_id>& found) const {
    error<Node> why{.what = found.what, .number = found.number, .step = found.step};
    for (const node_id node : found.nodes) why.nodes.push_back(handle_of(node));
    return why;
  }

 protected:
  constexpr plan(detail::handle_table<Node> handles, detail::shared_ptr<detail::plan_state> state)
      : Base(std::move(state)), handles_(std::move(handles)) {}

  detail::handle_table<Node> handles_;

 private:
  friend detail::access;
};

/// A `plan` or a `rewriter`.
template <class Source>
concept numbered_graph = std::derived_from<Source, basic_plan> && handle<typename Source::node_type>;

/// What a rewriting pass returns for a `Graph`.
template <class Graph>
using plan_result = result<plan<node_t<Graph>>, node_t<Graph>>;

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
