#pragma once

// A depth-first search that finds the best order and proves it so, if the graph is small or narrow.
//
// What is alive depends on which units have run, and not on their order. So a set of units from which no way on stays
// below the limit is a dead end however it was reached, and is still one when a better order has lowered the limit. A
// unit that fits, and frees as much as it makes, can only lower the later loads by running at once: if it leads to a
// dead end, so does every other choice.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/core/search.hpp>
#include <flowpass/detail/id_table.hpp>
#include <flowpass/passes/detail/order/units.hpp>

namespace flowpass::detail {

class exhaustive_order {
 public:
  constexpr explicit exhaustive_order(const order_problem& problem) : problem_(problem), alive_(problem.at_end) {
    random_source random;
    units_.reserve(problem.size());
    ready_.reserve(problem.size());
    path_.reserve(problem.size());
    for (id node = 0; node < problem.size(); ++node) {
      units_.push_back({count_of(problem.graph.before[node]), {random.next(), random.next()}});
      if (units_.back().waiting == 0) ready_.push_back(node);
      alive_[problem.units[node].device] -= problem.units[node].made;
    }
    unread_.reserve(problem.holdings.size());
    for (id held = 0; held < problem.holdings.size(); ++held) {
      unread_.push_back(count_of(problem.users[held]));
      if (unread_.back() > 0) alive_[problem.holdings[held].device] += problem.holdings[held].bytes;
    }
  }

  std::vector<id> best;           ///< The best order that it has found, if any.
  byte_count limit = UINT64_MAX;  ///< The lowest peak that is known, here or elsewhere.

  /// Goes on looking for peaks below `known`, for up to `steps`. True if it has shown that none is below `limit`, or
  /// has reached the `goal`.
  constexpr bool run(byte_count known, byte_count goal, step_budget& budget, double steps) {
    lower_limit(known);
    const double last_step = budget.used() + steps;
    while (limit > goal) {
      if (budget.used() >= last_step) return false;
      const choice next = choose();
      budget.spend(static_cast<double>(std::exchange(steps_, 0)));
      if (next.node != none) {
        advance(next);
        if (path_.size() == problem_.size()) keep_path();
      } else if (path_.empty()) {
        return true;
      } else {
        dead_ends_.intern(key_of(done_));
        retreat();
      }
    }
    return true;
  }

 private:
  /// Stands for a set of units: the exclusive or of 128 random bits for each.
  struct fingerprint {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    constexpr fingerprint operator^(const fingerprint& other) const { return {low ^ other.low, high ^ other.high}; }
  };

  struct unit_state {
    id waiting = 0;  ///< For how many predecessors.
    fingerprint bits = {};
  };

  struct choice {
    id node = none;
    byte_count load = 0;      ///< While it runs. On the path, the greatest so far.
    std::int64_t growth = 0;  ///< Of what is alive on its device, from before it to after it.
  };

  /// What one turn costs besides the uses that it looks at, in the steps of the annealer.
  static constexpr std::size_t steps_per_turn = 4;

  static constexpr tuple_key key_of(const fingerprint& set) {
    return {static_cast<id>(set.low), static_cast<id>(set.low >> 32U), static_cast<id>(set.high),
            static_cast<id>(set.high >> 32U)};
  }

  [[nodiscard]] constexpr choice preview(id node) const {
    const unit& work = problem_.units[node];
    byte_count freed = 0;
    byte_count saved = 0;
    for (const auto [held, may_overwrite] : problem_.uses[node]) {
      if (unread_[held] > 1) continue;
      if (problem_.holdings[held].device == work.device) freed += problem_.holdings[held].bytes;
      if (may_overwrite) saved = work.reusable;
    }
    return {node, alive_[work.device] + work.made + work.passing - saved, static_cast<std::int64_t>(work.made - freed)};
  }

  /// The ready unit that grows least, of those that stay below the limit and lead to no known dead end.
  constexpr choice choose() {
    choice least;
    steps_ += steps_per_turn;
    for (const id node : ready_) {
      const choice next = preview(node);
      steps_ += 1 + problem_.uses[node].size();
      if (next.load >= limit) continue;
      const bool is_dead_end = dead_ends_.find(key_of(done_ ^ units_[node].bits)) != none;
      if (is_dead_end && next.growth <= 0) return {};
      if (is_dead_end) continue;
      if (least.node == none || std::pair(next.growth, node) < std::pair(least.growth, least.node)) least = next;
    }
    return least;
  }

  constexpr void advance(choice next) {
    if (!path_.empty()) next.load = std::max(next.load, path_.back().load);
    path_.push_back(next);
    done_ = done_ ^ units_[next.node].bits;
    alive_[problem_.units[next.node].device] += problem_.units[next.node].made;
    for (const holding_use& use : problem_.uses[next.node]) {
      const holding& held = problem_.holdings[use.held];
      if (--unread_[use.held] == 0) alive_[held.device] -= held.bytes;
    }
    std::erase(ready_, next.node);
    for (const id later : problem_.graph.after[next.node]) {
      if (--units_[later].waiting == 0) ready_.push_back(later);
    }
  }

  constexpr void retreat() {
    const id node = path_.back().node;
    path_.pop_back();
    done_ = done_ ^ units_[node].bits;
    alive_[problem_.units[node].device] -= problem_.units[node].made;
    for (const holding_use& use : problem_.uses[node]) {
      const holding& held = problem_.holdings[use.held];
      if (unread_[use.held]++ == 0) alive_[held.device] += held.bytes;
    }
    for (const id later : problem_.graph.after[node]) ++units_[later].waiting;
    std::erase_if(ready_, [&](id other) { return units_[other].waiting > 0; });
    ready_.push_back(node);
  }

  constexpr void keep_path() {
    best.resize(path_.size(), 0);
    for (id step = 0; step < best.size(); ++step) best[step] = path_[step].node;
    steps_ += best.size();
    lower_limit(path_.back().load);
  }

  constexpr void lower_limit(byte_count peak) {
    limit = std::min(limit, peak);
    while (!path_.empty() && path_.back().load >= limit) retreat();
  }

  const order_problem& problem_;
  std::vector<byte_count> alive_;  ///< For each device.
  std::vector<unit_state> units_;
  std::vector<id> unread_;  ///< For each holding: how many of its users have yet to run.
  std::vector<id> ready_;
  std::vector<choice> path_;
  fingerprint done_;
  id_table<tuple_key> dead_ends_;
  std::size_t steps_ = 0;  ///< Not yet taken from the budget.
};

}  // namespace flowpass::detail
