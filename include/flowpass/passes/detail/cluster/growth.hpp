#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/analysis/reachability.hpp>

namespace flowpass::detail {

/// Merges neighbouring units, each a cluster or a single node, until no two can merge.
class cluster_grower {
 public:
  /// Nodes may share a cluster if they have the same `kind`, other than `none`.
  constexpr cluster_grower(const adjacency& successors, std::vector<id> kind, std::size_t max_size)
      : successors_(&successors), kind_(std::move(kind)), max_size_(max_size), size_(successors.size(), 1) {
    for (id node = 0; node < successors.size(); ++node) unit_.push_back(node);
  }

  /// For each node, one member of its cluster, or `none`.
  constexpr std::vector<id> run(std::size_t min_size) && {
    grow();
    // Two clusters that a small one kept apart may merge once it is gone.
    if (dissolve_below(min_size)) grow();
    for (id node = 0; node < unit_.size(); ++node) {
      if (kind_[node] == none) unit_[node] = none;
    }
    return std::move(unit_);
  }

 private:
  constexpr void grow() {
    while (merge_round()) {
    }
  }

  /// True if a cluster of several nodes went.
  constexpr bool dissolve_below(std::size_t min_size) {
    bool split = false;
    for (id node = 0; node < unit_.size(); ++node) {
      if (size_[unit_[node]] >= min_size) continue;
      split = split || unit_[node] != node;
      unit_[node] = node;
      kind_[node] = none;
    }
    return split;
  }

  [[nodiscard]] constexpr bool may_merge(id left, id right) const {
    return left != right && kind_[left] != none && kind_[left] == kind_[right] &&
           std::size_t{size_[left]} + size_[right] <= max_size_;
  }

  /// The graph of units, without the edges that other paths imply. Nodes inside a unit are left without edges.
  [[nodiscard]] constexpr dag unit_graph() const {
    return {without_implied(group(count_of(unit_), [&](auto emit) {
      for (id node = 0; node < unit_.size(); ++node) {
        for (const id next : (*successors_)[node]) {
          if (unit_[node] != unit_[next]) emit(unit_[node], unit_[next]);
        }
      }
    }))};
  }

  /// An edge that another path implies cannot be contracted, and finding that path would be the dearest search of all.
  /// So each round starts from the transitive reduction. Edges go in the order of their targets.
  constexpr bool merge_round() {
    const dag units = unit_graph();
    const auto can_grow = [&](id unit) {
      return std::ranges::any_of(units.before[unit], [&](id earlier) { return may_merge(earlier, unit); });
    };
    if (std::ranges::none_of(first_ids(units.size()), can_grow)) return false;

    reachability paths(units.after);
    id_table<tuple_key> refused;
    for (const id unit : kahn_order(units.after)) {
      for (const id earlier : units.before[unit]) {
        const id source = paths.group_of(earlier);
        const id target = paths.group_of(unit);
        if (!may_merge(source, target) || refused.find({source, target}) != none) continue;
        if (paths.try_merge(source, target)) {
          size_[paths.group_of(source)] = size_[source] + size_[target];
        } else {
          refused.intern({source, target});
        }
      }
    }
    for (id& unit : unit_) unit = paths.group_of(unit);
    return true;
  }

  const adjacency* successors_;
  std::vector<id> kind_;
  std::size_t max_size_;
  std::vector<id> size_;  ///< Of each unit.
  std::vector<id> unit_;
};

}  // namespace flowpass::detail
