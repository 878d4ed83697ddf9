#pragma once

// The nodes of a long, thin graph from one end to the other, however they are listed.
//
// A search spreads breadth first, along edges in both directions. The last node that it finds lies at an end of the
// graph, so a second search from there meets neighbours one after another. Of the nodes at one distance, those with the
// most edges to nearer nodes come first, which orders windows that overlap widely. A hub, such as a setting that all
// read or a join that all feed, would bring every node near every other, so the search does not pass through one.

#include <cstddef>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/detail/keyed_id.hpp>

namespace flowpass::detail {

class end_to_end {
 public:
  constexpr explicit end_to_end(const dag& graph) : graph_(graph) {}

  /// It need not be topological.
  constexpr std::vector<id> run() && {
    for (id node = 0; node < graph_.size(); ++node) {
      if (links_[node] > 0) continue;
      const std::size_t first = order_.size();
      spread_from(node);
      const id far_end = order_.back();
      for (; order_.size() > first; order_.pop_back()) links_[order_.back()] = 0;
      spread_from(far_end);
    }
    return std::move(order_);
  }

 private:
  [[nodiscard]] constexpr bool is_hub(id node) const {
    constexpr double times_the_mean = 8;
    const auto degree = static_cast<double>(graph_.before[node].size() + graph_.after[node].size());
    return degree * graph_.size() > times_the_mean * 2 * static_cast<double>(graph_.after.items.size());
  }

  constexpr void spread_from(id start) {
    std::size_t level = order_.size();
    order_.push_back(start);
    links_[start] = 1;
    if (is_hub(start)) return;
    while (level < order_.size()) {
      const std::size_t next_level = order_.size();
      for (; level < next_level; ++level) reach_neighbours_of(order_[level]);
      sort_from(next_level);
    }
  }

  constexpr void reach_neighbours_of(id node) {
    for (const direction way : {direction::forward, direction::backward}) {
      for (const id next : graph_.toward(way)[node]) {
        if (!is_hub(next) && links_[next]++ == 0) order_.push_back(next);
      }
    }
  }

  /// Ties stay as they were found.
  constexpr void sort_from(std::size_t first) {
    level_.assign(order_.begin() + static_cast<std::ptrdiff_t>(first), order_.end());
    by_links_.clear();
    for (const id node : level_) by_links_.push_back({none - links_[node], count_of(by_links_)});
    sort_by_key(by_links_);
    for (const keyed_id& entry : by_links_) order_[first++] = level_[entry.item];
  }

  const dag& graph_;
  std::vector<id> links_ = std::vector<id>(graph_.size(), 0);  ///< For each node, how often it has been reached.
  std::vector<id> order_;
  std::vector<id> level_;
  std::vector<keyed_id> by_links_;
};

}  // namespace flowpass::detail
