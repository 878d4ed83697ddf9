#pragma once

#include <vector>

#include <flowpass/passes/reduction/ranked_dag.hpp>

namespace flowpass::detail {

/// The forest in which each node hangs from the input that ends a longest path to it.
class longest_path_forest {
 public:
  constexpr explicit longest_path_forest(const ranked_dag& dag) : nodes_(dag.size(), entry{}) {
    for (id node = 0; node < dag.size(); ++node) hang(node, dag.inputs(node));
    count_descendants();
    number_depth_first();
  }

  /// False proves that no path of two edges or more joins the nodes.
  [[nodiscard]] constexpr bool has_room_between(id source, id target) const {
    return nodes_[source].level + 1 < nodes_[target].level;
  }

  /// True proves that a path joins the nodes.
  [[nodiscard]] constexpr bool is_ancestor(id source, id target) const {
    return nodes_[target].number - nodes_[source].number < nodes_[source].size;
  }

 private:
  struct entry {
    id parent = none;
    id level = 0;
    id size = 1;    ///< Of its subtree, whose numbers are consecutive.
    id number = 0;  ///< In depth-first order.
  };

  constexpr void hang(id node, std::span<const arc> inputs) {
    entry& it = nodes_[node];
    for (const arc& input : inputs) {
      if (nodes_[input.source].level < it.level) continue;
      it.parent = input.source;
      it.level = nodes_[input.source].level + 1;
    }
  }

  constexpr void count_descendants() {
    for (id node = count_of(nodes_); node-- > 0;) {
      if (nodes_[node].parent != none) nodes_[nodes_[node].parent].size += nodes_[node].size;
    }
  }

  constexpr void number_depth_first() {
    std::vector<id> next_child(nodes_.size(), 0);
    id next_root = 0;
    for (id node = 0; entry & it : nodes_) {
      id& next = it.parent == none ? next_root : next_child[it.parent];
      it.number = next;
      next += it.size;
      next_child[node++] = it.number + 1;
    }
  }

  std::vector<entry> nodes_;
};

/// Gives the verdicts that take constant time for each edge, and returns the horizons of the edges that are left.
constexpr horizons pretest(const ranked_dag& dag, std::vector<edge_verdict>& verdicts) {
  const longest_path_forest forest(dag);
  horizons horizon(dag.size(), 0);
  std::vector<id> last_target(dag.size(), none);
  for (id node = 0; node < dag.size(); ++node) {
    for (const auto [source, edge] : dag.inputs(node)) {
      const bool repeats = last_target[source] == node;
      last_target[source] = node;
      if (edge == none || !(repeats || forest.has_room_between(source, node))) continue;
      if (repeats || forest.is_ancestor(source, node)) {
        verdicts[edge] = edge_verdict::implied;
      } else {
        horizon[source] = node;
      }
    }
  }
  return horizon;
}

}  // namespace flowpass::detail
