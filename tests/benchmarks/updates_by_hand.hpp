#pragma once

// What a scheduler's author writes to keep times up to date: a heap of the nodes to look at again, and a search that
// the times prune.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace benchmarks {

class updates_by_hand {
 public:
  using lists = std::vector<std::vector<int>>;

  /// The nodes are numbered in a topological order.
  updates_by_hand(const lists& successors, std::vector<std::int64_t> costs)
      : cost_(std::move(costs)), heads_{successors}, tails_{lists(cost_.size())}, seen_(cost_.size()) {
    for (int node = 0; node < std::ssize(cost_); ++node) {
      for (const int next : successors[node]) tails_.next[next].push_back(node);
      heads_.length[node] = longest_into(node, heads_, tails_);
    }
    for (int node = static_cast<int>(cost_.size()); node-- > 0;)
      tails_.length[node] = longest_into(node, tails_, heads_);
  }

  [[nodiscard]] std::int64_t start(int node) const { return heads_.length[node]; }
  [[nodiscard]] std::int64_t time_after(int node) const { return tails_.length[node]; }

  bool precedes(int from, int to) {
    ++stamp_;
    open_.assign(1, from);
    while (!open_.empty()) {
      const int node = open_.back();
      open_.pop_back();
      if (node == to) return true;
      for (const int next : heads_.next[node]) {
        const bool may_lead_there = start(next) <= start(to) && time_after(next) >= time_after(to);
        if (may_lead_there && std::exchange(seen_[next], stamp_) != stamp_) open_.push_back(next);
      }
    }
    return false;
  }

  void set_cost(int node, std::int64_t cost) {
    cost_[node] = cost;
    spread(heads_, tails_, heads_.next[node]);
    spread(tails_, heads_, tails_.next[node]);
  }

  bool add_edge(int from, int to) {
    if (precedes(to, from)) return false;
    heads_.next[from].push_back(to);
    tails_.next[to].push_back(from);
    spread_from_edge(from, to);
    return true;
  }

  void remove_edge(int from, int to) {
    heads_.next[from].erase(std::ranges::find(heads_.next[from], to));
    tails_.next[to].erase(std::ranges::find(tails_.next[to], from));
    spread_from_edge(from, to);
  }

 private:
  struct side {
    lists next;
    std::vector<std::int64_t> length = std::vector<std::int64_t>(next.size());
  };
  using entry = std::pair<std::int64_t, int>;

  [[nodiscard]] std::int64_t longest_into(int node, const side& own, const side& other) const {
    std::int64_t longest = 0;
    for (const int before : other.next[node]) longest = std::max(longest, own.length[before] + cost_[before]);
    return longest;
  }

  void spread_from_edge(int from, int to) {
    spread(heads_, tails_, std::array{to});
    spread(tails_, heads_, std::array{from});
  }

  void spread(side& own, const side& other, const auto& seeds) {
    for (const int node : seeds) queue_.emplace(own.length[node], node);
    while (!queue_.empty()) {
      const entry first = queue_.top();
      while (!queue_.empty() && queue_.top() == first) queue_.pop();
      const std::int64_t length = longest_into(first.second, own, other);
      if (std::exchange(own.length[first.second], length) == length) continue;
      for (const int next : own.next[first.second]) queue_.emplace(own.length[next], next);
    }
  }

  std::vector<std::int64_t> cost_;
  side heads_;
  side tails_;
  std::vector<int> seen_;
  int stamp_ = 0;
  std::vector<int> open_;
  std::priority_queue<entry, std::vector<entry>, std::greater<>> queue_;
};

}  // namespace benchmarks
