#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/detail/keyed_id.hpp>
#include <flowpass/passes/detail/order/end_to_end.hpp>
#include <flowpass/passes/detail/order/units.hpp>

// Orders that are quick to find, and good on some shapes of graph.

namespace flowpass::detail {

/// Liu's order, which is the best for a tree. Elsewhere a unit counts as feeding only its first successor.
///
/// The order of a subtree is a row of stretches, each of which climbs to a hill and ends in a valley. The hills fall
/// and the valleys rise. Subtrees are interleaved by taking the stretch with the greatest drop first.
class hills_and_valleys {
 public:
  constexpr explicit hills_and_valleys(const order_problem& problem) : problem_(problem) {}

  /// It need not be topological.
  constexpr std::vector<id> run() && {
    const id root = problem_.size();
    for (id node = 0; node < root; ++node) {
      const std::span<const id> readers = problem_.graph.after[node];
      const id parent = readers.empty() ? root : readers[0];
      const auto made = static_cast<std::int64_t>(problem_.units[node].made);
      const std::vector<stretch> row = closed(node, made);
      rows_[parent].insert(rows_[parent].end(), row.begin(), row.end());
      fed_[parent] += made;
    }
    std::vector<id> order;
    for (const stretch& part : closed(root, 0)) {
      for (id node = part.first; node != none; node = next_[node]) order.push_back(node);
    }
    order.pop_back();
    return order;
  }

 private:
  struct stretch {
    std::int64_t hill;  ///< Both count from where the stretch starts.
    std::int64_t valley;
    id first;
    id last;
  };

  static constexpr std::size_t most_stretches = 32;

  /// The row of a unit's subtree.
  constexpr std::vector<stretch> closed(id node, std::int64_t made) {
    std::vector<stretch> parts = std::exchange(rows_[node], {});
    drops_.clear();
    for (const stretch& part : parts)
      drops_.push_back({~static_cast<std::uint64_t>(part.hill - part.valley), count_of(drops_)});
    sort_by_key(drops_);
    std::vector<stretch> row;
    for (const keyed_id& entry : drops_) append(row, parts[entry.item]);
    append(row, {made, made - fed_[node], node, node});
    return row;
  }

  constexpr void append(std::vector<stretch>& row, stretch part) {
    for (; !row.empty(); row.pop_back()) {
      const stretch& old = row.back();
      if (part.valley > 0 && old.valley + part.hill < old.hill && row.size() < most_stretches) break;
      next_[old.last] = part.first;
      part = {std::max(old.hill, old.valley + part.hill), old.valley + part.valley, old.first, part.last};
    }
    row.push_back(part);
  }

  const order_problem& problem_;
  std::vector<std::vector<stretch>> rows_ =
      std::vector<std::vector<stretch>>(problem_.size() + 1, std::vector<stretch>{});
  std::vector<std::int64_t> fed_ = std::vector<std::int64_t>(problem_.size() + 1, 0);
  std::vector<id> next_ = std::vector<id>(problem_.size() + 1, none);
  std::vector<keyed_id> drops_;
};

constexpr std::vector<id> items_by_key(std::vector<keyed_id> keyed) {
  sort_by_key(keyed);
  std::vector<id> items;
  items.reserve(keyed.size());
  for (const keyed_id& entry : keyed) items.push_back(entry.item);
  return items;
}

/// The units by the bytes that they make and read, the least first.
constexpr std::vector<id> lightest_first(const order_problem& problem) {
  std::vector<keyed_id> keyed;
  for (id node = 0; node < problem.size(); ++node) {
    keyed.push_back({problem.units[node].made, node});
    for (const holding_use& use : problem.uses[node]) keyed.back().key += problem.holdings[use.held].bytes;
  }
  return items_by_key(std::move(keyed));
}

/// The units by how often the paths into them fork, the most first: to finish those frees what many have waited for.
constexpr std::vector<id> most_forked_first(const order_problem& problem) {
  std::vector<keyed_id> keyed;
  for (id node = 0; node < problem.size(); ++node) {
    std::uint64_t forks = std::max<std::size_t>(problem.graph.after[node].size(), 1) - 1;
    for (const id earlier : problem.graph.before[node]) forks += ~keyed[earlier].key;
    keyed.push_back({~std::min<std::uint64_t>(forks, problem.size()), node});
  }
  return items_by_key(std::move(keyed));
}

inline constexpr int guide_count = 7;

/// One of the `guide_count` topological orders, of which the first is program order.
constexpr std::vector<id> guide_order(const order_problem& problem, int which) {
  std::vector<id> listed = first_ids(problem.size());
  if (which == 0) return listed;
  if (which == 2) return depth_first_order(problem.graph, hills_and_valleys(problem).run(), direction::forward, false);
  if (which == 3) std::reverse(listed.begin(), listed.end());
  if (which == 4) return depth_first_order(problem.graph, lightest_first(problem), direction::forward, false);
  if (which == 5) listed = most_forked_first(problem);
  if (which == 6) listed = end_to_end(problem.graph).run();
  return depth_first_order(problem.graph, listed);
}

}  // namespace flowpass::detail
