#pragma once

// Streams for chains of nodes. A chain may take the stream of one that is sure to have ended, since that holds nothing
// back. So a chain that ends leaves its stream, and those that were left to it, to the chain that it leads into, and a
// new chain asks those that it branches from.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>

namespace flowpass::detail {

class chain_streams {
 public:
  /// `previous` has for each node the one before it in its chain, or `none`.
  constexpr chain_streams(const dag& graph, const std::vector<id>& device, std::vector<id> previous)
      : graph_(graph), device_(device), previous_(std::move(previous)) {
    for (const id node : previous_) {
      if (node != none) goes_on_.set(node);
    }
  }

  /// The stream of each node. `order` is topological.
  constexpr std::vector<id> run(std::span<const id> order) && {
    for (id turn = 0; const id node : order) {
      turn_[node] = turn++;
      stream_[node] = previous_[node] == none ? stream_for(node) : stream_[previous_[node]];
      for (const id earlier : graph_.before[node]) {
        if (goes_on_[earlier] || is_left_[earlier] || device_[earlier] != device_[node]) continue;
        is_left_.set(earlier);
        inherit(node, stream_[earlier]);
      }
    }
    return std::move(stream_);
  }

 private:
  /// No more streams than this are handed on with one, which keeps the time linear.
  static constexpr std::size_t most_handed_on = 16;

  /// The streams that are idle behind one, as a list from the one that has been so longest.
  struct idle_links {
    id first = none;
    id last = none;
    id next = none;   ///< In the list that this stream is itself in...
    id since = none;  ///< ...from the node with this turn on.
  };

  constexpr id stream_for(id node) {
    for (const id earlier : graph_.before[node]) {
      if (device_[earlier] != device_[node]) continue;
      const id idle = links_[stream_[earlier]].first;
      if (idle != none && links_[idle].since <= turn_[earlier]) return take_first(stream_[earlier]);
    }
    links_.push_back({});
    return count_of(links_) - 1;
  }

  constexpr id take_first(id stream) {
    const id idle = links_[stream].first;
    links_[stream].first = std::exchange(links_[idle].next, none);
    return idle;
  }

  constexpr void append(id node, id idle) {
    idle_links& own = links_[stream_[node]];
    (own.first == none ? own.first : links_[own.last].next) = idle;
    own.last = idle;
    links_[idle].since = turn_[node];
  }

  constexpr void inherit(id node, id ended) {
    for (std::size_t count = 0; count < most_handed_on && links_[ended].first != none; ++count)
      append(node, take_first(ended));
    links_[ended].first = none;
    append(node, ended);
  }

  const dag& graph_;
  const std::vector<id>& device_;
  std::vector<id> previous_;
  flags goes_on_{graph_.size()};  ///< The nodes that do not end their chains.
  flags is_left_{graph_.size()};  ///< Those that do, and whose streams have been left to another.
  std::vector<id> turn_ = zeros(graph_.size());
  std::vector<id> stream_ = turn_;
  std::vector<idle_links> links_;  ///< For each stream.
};

}  // namespace flowpass::detail
