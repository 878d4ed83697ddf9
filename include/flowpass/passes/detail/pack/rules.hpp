#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <flowpass/passes/detail/pack/sections.hpp>

namespace flowpass::detail {

/// Where one buffer may start. A list of these is empty if all may start anywhere.
struct offset_rule {
  extent alignment = 1;
  extent fixed = not_fixed;
  extent padding = 0;  ///< The end of its size, which no other could use anyway, and which may stick out of the arena.

  [[nodiscard]] constexpr bool is_fixed() const { return fixed != not_fixed; }
  constexpr bool operator==(const offset_rule&) const = default;
};

constexpr extent aligned_up(extent offset, extent alignment) {
  return alignment == 1 ? offset : (offset + alignment - 1) / alignment * alignment;
}

/// The offsets that each slab may have within a capacity: its fixed one, or those that are aligned and clear of the
/// fixed slabs.
class allowed_offsets {
 public:
  constexpr allowed_offsets(std::span<const slab> slabs, std::span<const offset_rule> rules, extent capacity)
      : slabs_(slabs), rules_(rules), capacity_(capacity), obstacles_(rules.size(), std::vector<address_run>{}) {
    std::vector<keyed_id> fixed;
    for (id at = 0; at < rules.size(); ++at) {
      if (rules[at].is_fixed()) fixed.push_back({static_cast<std::uint64_t>(rules[at].fixed), at});
    }
    sort_by_key(fixed);
    for (id at = 0; at < rules.size(); ++at) {
      if (rules[at].is_fixed()) continue;
      for (const keyed_id& other : fixed) note_obstacle(at, other.item);
    }
  }

  [[nodiscard]] constexpr bool are_all() const { return rules_.empty(); }

  [[nodiscard]] constexpr bool are_alike(id one, id other) const { return are_all() || rules_[one] == rules_[other]; }

  [[nodiscard]] constexpr extent alignment_of(id at) const { return rules_[at].alignment; }

  /// The lowest that is not below `offset`, or `sky`.
  [[nodiscard]] constexpr extent first_from(id at, extent offset) const {
    const offset_rule& rule = rules_[at];
    if (rule.is_fixed()) return offset <= rule.fixed ? rule.fixed : sky;
    const std::vector<address_run>& runs = obstacles_[at];
    offset = aligned_up(offset, rule.alignment);
    auto run = std::partition_point(runs.begin(), runs.end(), [&](const address_run& low) { return low.to <= offset; });
    for (; run != runs.end() && run->from < offset + slabs_[at].size; ++run)
      offset = std::max(offset, aligned_up(run->to, rule.alignment));
    return offset + slabs_[at].size - rule.padding <= capacity_ ? offset : sky;
  }

 private:
  /// Obstacles come from the bottom up. Two with no room between them become one.
  constexpr void note_obstacle(id at, id fixed) {
    if (slabs_[fixed].upper <= slabs_[at].lower || slabs_[at].upper <= slabs_[fixed].lower) return;
    const address_run taken{rules_[fixed].fixed, rules_[fixed].fixed + slabs_[fixed].size};
    std::vector<address_run>& runs = obstacles_[at];
    if (runs.empty() || taken.from - runs.back().to >= slabs_[at].size) {
      runs.push_back(taken);
    } else {
      runs.back().to = std::max(runs.back().to, taken.to);
    }
  }

  std::span<const slab> slabs_;
  std::span<const offset_rule> rules_;
  extent capacity_;
  std::vector<std::vector<address_run>> obstacles_;  ///< For each slab that is not fixed, in order.
};

}  // namespace flowpass::detail
