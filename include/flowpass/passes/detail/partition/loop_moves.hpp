#pragma once

#include <algorithm>
#include <vector>

#include <flowpass/passes/detail/partition/layout.hpp>

namespace flowpass::detail {

/// Puts each enter and next_iteration that fires in only some iterations with its consumers. A recv below one would
/// wait for ever in the others.
class loop_mover {
 public:
  constexpr explicit loop_mover(layout& where) : where_(where) {}

  /// Consumers go first, because one such node can feed another.
  constexpr void run() {
    const std::vector<id> order = edit_.order();
    for (std::size_t at = order.size(); at-- > 0;) {
      const node_record& it = graph_.nodes[order[at]];
      if (it.role == role::next_iteration || (it.role == role::enter && !it.loop_invariant))
        follow_consumers(order[at]);
    }
  }

 private:
  static constexpr reason why = reason::follows_consumer;

  /// An edge out of the node. A back edge cannot be cut between two memories either, so the memory counts too.
  struct use {
    bool remote;
    id part;
    bool on_host;
    id edge;

    constexpr auto operator<=>(const use&) const = default;
    [[nodiscard]] constexpr bool goes_with(const use& other) const {
      return part == other.part && on_host == other.on_host;
    }
  };

  /// The node's own part comes first.
  [[nodiscard]] constexpr std::vector<use> uses_of(id node) const {
    std::vector<use> uses;
    for (const id edge : edit_.outputs(node)) {
      const id part = where_.part(graph_.edges[edge].target);
      const bool on_host = graph_.role_of(node) == role::next_iteration && where_.enters_host(edge);
      uses.push_back({part != where_.part(node), part, on_host, edge});
    }
    std::sort(uses.begin(), uses.end());
    return uses;
  }

  constexpr void follow_consumers(id node) {
    const std::vector<use> uses = uses_of(node);
    // What comes after a `keep` node would not come after a copy. Its edges are refused later, if they must be cut.
    if (graph_.nodes[node].keep && !uses.empty() && !uses.front().goes_with(uses.back())) return;
    id holder = node;
    for (std::size_t at = 0; at < uses.size(); ++at) {
      const id consumer = graph_.edges[uses[at].edge].target;
      if (at == 0 && uses[at].remote) where_.move(node, consumer, why);
      if (at > 0 && !uses[at].goes_with(uses[at - 1])) holder = edit_.copy_node(node, consumer, why);
      if (holder != node) edit_.redirect(uses[at].edge, holder, 0, why);
      if (graph_.role_of(node) == role::next_iteration) where_.settle(holder, uses[at].on_host);
    }
  }

  layout& where_;
  basic_rewriter& edit_ = where_.edit;
  const topology& graph_ = where_.graph;
};

}  // namespace flowpass::detail
