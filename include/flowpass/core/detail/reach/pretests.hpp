#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/detail/reach/ranked_dag.hpp>
#include <flowpass/core/sweeps.hpp>
#include <flowpass/detail/scratch_array.hpp>

namespace flowpass::detail {

/// The forest in which each node hangs from the input that ends a longest path to it.
class longest_path_forest {
 public:
  constexpr explicit longest_path_forest(const ranked_dag& dag) : nodes_(dag.size()) {
    hang(dag);
    count_descendants();
    number_depth_first();
  }

  /// True proves that a path of two edges or more joins the nodes.
  [[nodiscard]] constexpr bool proves_detour(id source, id target) const {
    return has_room_between(source, target) && is_ancestor(source, target);
  }

  /// True if the forest can neither prove such a path nor rule it out.
  [[nodiscard]] constexpr bool leaves_open(id source, id target) const {
    return has_room_between(source, target) && !is_ancestor(source, target);
  }

 private:
  struct entry {
    id parent = none;
    id level = 0;
    id size = 1;    ///< Of its subtree, whose numbers are consecutive.
    id number = 0;  ///< In depth-first order.
  };

  [[nodiscard]] constexpr bool has_room_between(id source, id target) const {
    return nodes_[source].level + 1 < nodes_[target].level;
  }

  [[nodiscard]] constexpr bool is_ancestor(id source, id target) const {
    return nodes_[target].number - nodes_[source].number < nodes_[source].size;
  }

  /// A path's length is its level, then one more than its last node.
  constexpr void hang(const ranked_dag& dag) {
    const std::vector<id> order = first_ids(dag.size());
    longest_paths(zeros<std::uint64_t>(dag.size()), order, direction::forward, [&](id node, auto paths) {
      nodes_[node] = {.parent = static_cast<id>(paths[node]) - 1, .level = static_cast<id>(paths[node] >> 32U)};
      const std::uint64_t length = (std::uint64_t{nodes_[node].level + 1} << 32U) | (node + 1);
      for (const arc& output : dag.outputs(node)) paths.offer(output.target, length);
    });
  }

  constexpr void count_descendants() {
    for (id node = nodes_.size(); node-- > 0;) {
      if (nodes_[node].parent != none) nodes_[nodes_[node].parent].size += nodes_[node].size;
    }
  }

  constexpr void number_depth_first() {
    std::vector<id> next_child(nodes_.size(), 0);
    id next_root = 0;
    for (id node = 0; node < nodes_.size(); ++node) {
      entry& it = nodes_[node];
      id& next = it.parent == none ? next_root : next_child[it.parent];
      it.number = next;
      next += it.size;
      next_child[node] = it.number + 1;
    }
  }

  scratch_array<entry> nodes_;
};

/// Finds what one node reaches in two steps or more, if that takes few steps.
class short_search {
 public:
  static constexpr id max_steps = 1024;

  constexpr explicit short_search(const ranked_dag& dag)
      : dag_(&dag), reached_from_(dag.size(), none), queue_(max_steps + 1, 0) {}

  /// Marks the nodes up to `limit` that such a path from `source` reaches. False if it gave up, and marked only some.
  constexpr bool run(id source, id limit) {
    const std::span<const arc> outputs = dag_->outputs(source);
    std::size_t steps = outputs.size();
    if (steps > max_steps) return false;
    id* const queue = queue_.data();
    id end = 0;
    const auto offer = [&](id node, bool is_new) {
      queue[end] = node;
      end += static_cast<id>(is_new) & static_cast<id>(node < limit);
    };
    // The first step marks nothing, so its nodes may be queued again. Parallel edges queue them once each.
    for (const arc& output : outputs) offer(output.target, true);
    for (id at = 0; at < end; ++at) {
      const std::span<const arc> further = dag_->outputs(queue[at]);
      steps += further.size();
      if (steps > max_steps) return false;
      for (const arc& output : further) offer(output.target, !test_and_mark(source, output.target));
    }
    return true;
  }

  /// Marks `node` as reached from `source`, and says whether it was before.
  constexpr bool test_and_mark(id source, id node) { return std::exchange(reached_from_[node], source) == source; }

 private:
  const ranked_dag* dag_;
  std::vector<id> reached_from_;
  std::vector<id> queue_;
};

/// Gives the verdicts that take constant time for each edge, and returns the horizons of the edges that are left.
/// Searching ends for good when more than `patience` searches have given up.
constexpr horizons pretest(const ranked_dag& dag, std::uint64_t patience, std::vector<edge_verdict>& verdicts) {
  const longest_path_forest forest(dag);
  short_search search(dag);
  horizons horizon(dag.size(), none);
  std::uint64_t failures = 0;
  for (id node = 0; node < dag.size(); ++node) {
    id limit = 0;
    for (const arc& output : dag.outputs(node)) {
      if (output.edge != none && forest.leaves_open(node, output.target)) limit = std::max(limit, output.target);
    }
    const bool settled = limit == 0 || (failures <= patience && search.run(node, limit));
    if (!settled) ++failures;
    for (const auto [target, edge] : dag.outputs(node)) {
      const bool reached = search.test_and_mark(node, target);  // The mark makes the next parallel edge implied.
      if (edge == none) continue;
      if (reached || forest.proves_detour(node, target)) {
        verdicts[edge] = edge_verdict::implied;
      } else if (!settled && forest.leaves_open(node, target)) {
        horizon[target] = std::min(horizon[target], node);
      }
    }
  }
  return horizon;
}

}  // namespace flowpass::detail
