#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/detail/keyed_id.hpp>
#include <flowpass/passes/detail/order/units.hpp>

namespace flowpass::detail {

/// The units by what they make, the least first.
constexpr std::vector<keyed_id> by_bytes_made(const order_problem& problem) {
  std::vector<keyed_id> sorted;
  sorted.reserve(problem.size());
  for (const unit& work : problem.units) sorted.push_back({work.made, count_of(sorted)});
  sort_by_key(sorted);
  return sorted;
}

/// Takes the ready unit that adds least to what is alive, over all devices. Ties follow the `guide`. If it is
/// `careful`, it chooses only among those that raise the peak least.
class least_growth {
 public:
  constexpr least_growth(const order_problem& problem, const std::vector<keyed_id>& by_made,
                         const std::vector<id>& guide, bool careful)
      : problem_(problem), by_made_(by_made), guide_(guide), careful_(careful) {
    for (id at = 0; at < by_made.size(); ++at) leaf_[by_made[at].item] = leaves_ + at;
    for (id at = 0; at < problem.size(); ++at) growth_[at] = static_cast<std::int64_t>(problem.units[at].made);
    for (id held = 0; held < problem.users.size(); ++held) {
      unread_.push_back(count_of(problem.users[held]));
      if (unread_.back() == 1) growth_[problem.users[held][0]] -= bytes_of(held);
    }
  }

  constexpr std::vector<id> run() && {
    ready_loop(problem_.graph.after, *this);
    return std::move(order_);
  }

  constexpr void offer(id node, bool is_ready, id /*after*/) {
    if (is_ready) set(node, {growth_[node], rank_[node]});
  }

  constexpr id take() {
    if (tree_[1] == absent) return none;
    const id node = guide_[(careful_ ? best_within(std::max(peak_ - alive_, least_made())) : tree_[1]).second];
    set(node, absent);
    done_.set(node);
    peak_ = std::max(peak_, alive_ + static_cast<std::int64_t>(problem_.units[node].made));
    alive_ += growth_[node];
    for (const holding_use& use : problem_.uses[node]) {
      if (--unread_[use.held] == 1) credit_last_user(use.held);
    }
    return order_.emplace_back(node);
  }

 private:
  using choice = std::pair<std::int64_t, id>;  ///< Growth and rank.
  static constexpr choice absent{INT64_MAX, none};

  [[nodiscard]] constexpr std::int64_t bytes_of(id held) const {
    return static_cast<std::int64_t>(problem_.holdings[held].bytes);
  }

  constexpr void credit_last_user(id held) {
    for (const id user : problem_.users[held]) {
      if (done_[user]) continue;
      growth_[user] -= bytes_of(held);
      offer(user, tree_[leaf_[user]] != absent, none);
    }
  }

  constexpr void set(id node, choice to) {
    for (id at = leaf_[node]; at > 0 && tree_[at] != to; at /= 2) {
      tree_[at] = to;
      to = std::min(to, tree_[at ^ 1U]);
    }
  }

  [[nodiscard]] constexpr std::int64_t least_made() const {
    id at = 1;
    while (at < leaves_) at = tree_[std::size_t{2} * at] == absent ? (2 * at) + 1 : 2 * at;
    return static_cast<std::int64_t>(by_made_[at - leaves_].key);
  }

  /// The best of the ready units that make at most `room` bytes.
  [[nodiscard]] constexpr choice best_within(std::int64_t room) const {
    const auto fits = [&](const keyed_id& entry) { return std::cmp_less_equal(entry.key, room); };
    const auto count = static_cast<id>(std::partition_point(by_made_.begin(), by_made_.end(), fits) - by_made_.begin());
    choice best = absent;
    for (id at = leaves_ + count; at > 1; at /= 2) {
      if (at % 2 == 1) best = std::min(best, tree_[at - 1]);
    }
    return best;
  }

  const order_problem& problem_;
  const std::vector<keyed_id>& by_made_;
  const std::vector<id>& guide_;
  bool careful_;
  std::vector<id> rank_ = positions(guide_, problem_.size());
  id leaves_ = std::bit_ceil(problem_.size() + 1);
  /// The least of the ready units below each node. The leaves are in the order of `by_made_`.
  std::vector<choice> tree_ = std::vector<choice>(2 * std::size_t{leaves_}, absent);
  std::vector<id> leaf_ = std::vector<id>(problem_.size(), 0);
  std::vector<std::int64_t> growth_ = std::vector<std::int64_t>(problem_.size(), 0);
  std::vector<id> unread_;
  flags done_{problem_.size()};
  std::int64_t alive_ = 0;
  std::int64_t peak_ = 0;
  std::vector<id> order_;
};

}  // namespace flowpass::detail
