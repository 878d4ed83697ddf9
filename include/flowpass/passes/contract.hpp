#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/sequence.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/detail/contract/question.hpp>

namespace flowpass {

/// A graph with one node for each group of another's. It is a plan whose handles are the groups' numbers, from 0 as
/// their first members come up, so every pass takes it. The callables that it makes share its data, and may outlive it.
template <handle Node>
class contraction : public plan<node_id> {
  struct tables {
    plan<Node> source;
    std::vector<node_id> group;
    adjacency members;
    std::vector<edge_id> edges;

    [[nodiscard]] constexpr std::span<const node_id> members_of(node_id number) const {
      detail::require(number < members.size(), "a contraction was asked about a group that it does not have");
      return members[number];
    }
  };

 public:
  /// Only `contract` makes one.
  constexpr contraction(plan<node_id> groups, plan<Node> source, std::vector<node_id> group, adjacency members,
                        std::vector<edge_id> edges)
      : plan<node_id>(std::move(groups)),
        tables_(tables{std::move(source), std::move(group), std::move(members), std::move(edges)}) {}

  [[nodiscard]] constexpr node_id group_of(const Node& node) const {
    detail::require(tables_->source.id_of(node) != no_id,
                    "a result was asked about a node that its graph does not have");
    return tables_->group[tables_->source.id_of(node)];
  }

  /// Your own nodes in a group, in an order in which they can run.
  [[nodiscard]] constexpr std::vector<Node> members(node_id group) const {
    return detail::sequence_of(tables_->source, tables_->members_of(group)).handles;
  }

  /// A callable on groups that adds up the answers about their members: for costs and memory. Each counts once, however
  /// often its body runs.
  template <time_map<Node> F>
  [[nodiscard]] constexpr auto total(F answer) const {
    return [all = tables_, answer](node_id group) {
      detail::ticks_t<answer_t<F, Node>> sum = 0;
      for (const node_id node : all->members_of(group)) {
        if (!all->source.records().does_users_work(node)) continue;
        const auto one = std::invoke(answer, all->source.handle_of(node));
        if (!detail::is_valid_cost<answer_t<F, Node>>(one)) return one;
        sum = detail::saturating_add(sum, detail::ticks_of(one));
      }
      return answer_t<F, Node>(sum);
    };
  }

  /// A callable on groups that gives the answer about one member: for devices.
  template <std::invocable<const Node&> F>
  [[nodiscard]] constexpr auto any(F answer) const {
    return [all = tables_, answer](node_id group) -> answer_t<F, Node> {
      return std::invoke(answer, all->source.node(all->members_of(group)[0]).beside);
    };
  }

  /// A callable on the edges between groups that gives the answer about one of your edges that it stands for: for
  /// bytes.
  template <std::invocable<const edge_ref<Node>&> F>
  [[nodiscard]] constexpr auto on_edges(F answer) const {
    return [all = tables_, answer](const edge_ref<node_id>& between) -> answer_t<F, edge_ref<Node>> {
      detail::require(between.index < all->edges.size(), "a contraction was asked about an edge that it does not have");
      if (all->edges[between.index] == no_id) return {};
      const plan_edge inner = all->source.edge(all->edges[between.index]);
      const edge_id origin = inner.origin == no_id ? inner.source_origin : inner.origin;
      if (origin == no_id) return {};
      return std::invoke(answer, all->source.user_edge(origin));
    };
  }

 private:
  detail::shared_ptr<tables> tables_;
};

/// Makes each group of nodes one node. `group_of` is a `cluster_map`, where a node in none stays alone, or a
/// `device_map`: the result of `cluster`, `coarsen`, `stages` or `place`, or your own. An owner's contents are in its
/// group, so with no `group_of` the result is the outer graph, in which captures are the owner's last inputs.
///
/// A group is pure if all its members are, and `keep` if any is. It has one input for each value that enters it, and
/// one output for each that leaves, and keeps their views and writes. Groups that form a cycle or cut through a loop
/// give the error of `validate`, which names a member of each. A positive delay inside a group is `has_delay`, and an
/// inner node in another cluster than its owner is `body_apart`. O(edges + nodes log nodes).
template <graph Graph, class GroupOf = unset, handle Node = node_t<Graph>>
  requires optional_cluster_map<GroupOf, Node> || device_map<GroupOf, Node>
constexpr result<contraction<Node>, Node> contract(const Graph& input, const GroupOf& group_of = {}) {
  const auto source = detail::open(input, group_of);
  if (!source) return source.error();
  auto found = [&] {
    if constexpr (optional_cluster_map<GroupOf, Node>) {
      return detail::find_groups<node_id>(*source, sites(*source, unset{}, group_of), detail::grouping::by_cluster);
    } else {
      return detail::find_groups<node_id>(*source, sites(*source, group_of), detail::grouping::by_device);
    }
  }();
  if (!found) return source->named(found.error());
  return contraction<Node>(std::move(found->graph), *source, std::move(found->group), std::move(found->members),
                           std::move(found->edge_origins));
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/contract/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
