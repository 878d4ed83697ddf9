#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/analysis/reachability.hpp>
#include <flowpass/passes/detail/cluster/declarations.hpp>

namespace flowpass::detail {

/// Merges neighbouring clusters that the user allows, the greatest gain first.
class cluster_fuser {
  /// What the user said of two clusters. It is out of date if either has grown.
  struct bid {
    double gain;
    id source;
    id target;
    std::size_t size;

    constexpr bool operator<(const bid& other) const {
      return gain != other.gain ? gain > other.gain : std::pair(target, source) < std::pair(other.target, other.source);
    }
  };

  struct cluster {
    std::size_t size = 0;
    std::vector<std::pair<id, id>> edges = {};  ///< Those at its members, some of which may lie inside it.
  };

 public:
  /// Nodes may share a cluster if they have the same `kind`, other than `none`.
  constexpr cluster_fuser(const adjacency& successors, std::vector<id> kind, const cluster_question& question)
      : successors_(successors), kind_(std::move(kind)), question_(question), clusters_(successors.size(), cluster{}) {
    for (id node = 0; node < successors.size(); ++node) {
      if (kind_[node] == none) continue;
      clusters_[node].size = 1;
      question_.judge->start(node);
      for (const id next : successors[node]) {
        if (kind_[node] != kind_[next]) continue;
        clusters_[node].edges.emplace_back(node, next);
        clusters_[next].edges.emplace_back(node, next);
      }
    }
  }

  /// For each node, one member of its cluster, or `none`.
  constexpr std::vector<id> run() && {
    while (merge_round()) {
    }
    std::vector<id> unit(successors_.size(), none);
    for (id node = 0; node < unit.size(); ++node) {
      const id root = paths_.group_of(node);
      if (kind_[node] != none && clusters_[root].size >= question_.min_size) unit[node] = root;
    }
    return unit;
  }

 private:
  static constexpr std::size_t most_asked_at_once = 64;

  [[nodiscard]] constexpr std::size_t size_of(id source, id target) const {
    return clusters_[source].size + clusters_[target].size;
  }

  /// Negative if the two may not merge.
  [[nodiscard]] constexpr double gain_of(id source, id target) const {
    if (source == target || size_of(source, target) > question_.max_size) return -1;
    return question_.judge->gain_of(source, target);
  }

  constexpr void ask(id source, id target) {
    if (const double gain = gain_of(source, target); gain >= 0)
      bids_.push({gain, source, target, size_of(source, target)});
  }

  /// Leaves one edge for each neighbour.
  constexpr void tidy(id root) {
    seen_.clear();
    std::erase_if(clusters_[root].edges, [&](const std::pair<id, id>& edge) {
      const id source = paths_.group_of(edge.first);
      const id target = paths_.group_of(edge.second);
      return source == target || !seen_.insert(source == root ? target : source);
    });
  }

  constexpr void merge(id source, id target) {
    const id root = paths_.group_of(source);
    cluster& kept = clusters_[root];
    const id other = root == source ? target : source;
    cluster gone = std::exchange(clusters_[other], cluster{});
    question_.judge->merge(root, other);
    kept.size += gone.size;
    if (gone.edges.size() > kept.edges.size()) std::swap(gone.edges, kept.edges);
    kept.edges.insert(kept.edges.end(), gone.edges.begin(), gone.edges.end());
    if (kept.edges.size() <= 2 * most_asked_at_once) tidy(root);
    if (kept.edges.size() > most_asked_at_once) return;
    for (const auto& [from, to] : kept.edges) ask(paths_.group_of(from), paths_.group_of(to));
  }

  constexpr bool merge_round() {
    for (id root = 0; root < clusters_.size(); ++root) {
      tidy(root);
      for (const auto& [from, to] : clusters_[root].edges) {
        if (paths_.group_of(from) == root) ask(root, paths_.group_of(to));
      }
    }
    bool merged = false;
    while (!bids_.empty()) {
      const bid best = bids_.pop();
      const id source = paths_.group_of(best.source);
      const id target = paths_.group_of(best.target);
      if (source == target) continue;
      // A newer bid stands for one that is out of date, except round a hub, whose bids keep their turns.
      const bool is_hub = std::max(clusters_[source].edges.size(), clusters_[target].edges.size()) > most_asked_at_once;
      const bool holds = size_of(source, target) == best.size || (is_hub && gain_of(source, target) >= 0);
      if (holds && paths_.try_merge(source, target)) {
        merge(source, target);
        merged = true;
      }
    }
    return merged;
  }

  const adjacency& successors_;
  std::vector<id> kind_;
  const cluster_question& question_;
  std::vector<cluster> clusters_;  ///< At their roots.
  reachability paths_{without_implied(successors_)};
  heap<bid> bids_;
  marks seen_;
};

}  // namespace flowpass::detail
