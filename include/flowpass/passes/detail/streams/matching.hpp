#pragma once

#include <utility>
#include <vector>

#include <flowpass/core/flags.hpp>
#include <flowpass/core/lists.hpp>

namespace flowpass::detail {

/// A largest set of edges of which no two share a source or a target, by Pothen and Fan's method: each round looks
/// depth first for augmenting paths that share no target, and takes a free target wherever it passes one.
class edge_matching {
 public:
  constexpr explicit edge_matching(const adjacency& successors) : lists_(successors) {}

  /// For each node, the source of its matched edge, or `none`.
  constexpr std::vector<id> run() && {
    std::vector<id> unmatched;
    for (id node = 0; node < lists_.size(); ++node) {
      if (!take_free_target(node)) unmatched.push_back(node);
    }
    for (std::size_t before = unmatched.size() + 1; unmatched.size() < before; backward_ = !backward_) {
      before = unmatched.size();
      seen_.clear();
      std::erase_if(unmatched, [&](id node) { return augment(node); });
    }
    return std::move(source_);
  }

 private:
  struct link {
    id source;
    id tried = 0;
    id target = none;
  };

  /// A target that has been matched stays so, so no edge is looked at twice.
  constexpr bool take_free_target(id node) {
    for (id& at = unlooked_[node]; at < lists_.first[node + 1];) {
      if (id& source = source_[lists_.items[at++]]; source == none) {
        source = node;
        return true;
      }
    }
    return false;
  }

  constexpr bool augment(id root) {
    path_.assign(1, link{root});
    while (!path_.empty()) {
      link& top = path_.back();
      const std::span<const id> targets = lists_[top.source];
      if (top.tried == targets.size()) {
        path_.pop_back();
        continue;
      }
      ++top.tried;
      top.target = targets[backward_ ? targets.size() - top.tried : top.tried - 1];
      if (!seen_.insert(top.target)) continue;
      const id rival = source_[top.target];
      if (take_free_target(rival)) {
        for (const link& hop : path_) source_[hop.target] = hop.source;
        return true;
      }
      path_.push_back({rival});
    }
    return false;
  }

  const adjacency& lists_;
  std::vector<id> source_ = std::vector<id>(lists_.size(), none);
  std::vector<id> unlooked_ = lists_.first;
  std::vector<link> path_;
  marks seen_;
  bool backward_ = false;  ///< Rounds take turns in which end of a list they start from.
};

}  // namespace flowpass::detail
