#pragma once

// The bytes that are alive at each place of a row, under additions to ranges. The leaves hold the change from one place
// to the next, so a range is two leaves. Each inner node holds the sum of its leaves and their highest running sum.
// The tree stops at sections of a few thousand places: a search that saw only the highest of several peaks would have
// no reason to lower the others.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

class load_tree {
  static constexpr id fan = 8;
  static constexpr id depth = 4;

 public:
  static constexpr id section = fan * fan * fan * fan;

  struct summary {
    std::int64_t peak = 0;
    double excess = 0;  ///< By how much each section's peak is over the capacity, summed.
  };

  constexpr void reset(std::size_t places) {
    const auto groups = [](std::size_t count) { return (count + fan - 1) / fan; };
    leaves_.assign(groups(places) * fan, 0);
    for (id level = 0; level < depth; ++level) {
      places = groups(places);
      levels_[level].assign(level + 1 < depth ? groups(places) * fan : places, stretch{});
    }
    keep();
  }

  /// From this place on, so many more bytes are alive. It takes effect at `update`.
  constexpr void add(std::size_t place, std::int64_t bytes) { changes_.push_back({place, bytes}); }

  /// Returns the number of nodes that it worked out. Until `keep` or `undo` nothing more may be added.
  constexpr std::size_t update() {
    is_updated_ = true;
    ++stamp_;
    stale_.clear();
    for (const auto [place, bytes] : changes_) {
      leaves_[place] += bytes;
      mark_stale(0, place / fan);
    }
    for (std::size_t at = 0; at < stale_.size();) {
      const auto [level, number, old_sum, old_top] = stale_[at++];
      const stretch now = level == 0 ? of_leaves(number) : of_children(level, number);
      if (now.sum == old_sum && now.top == old_top) continue;
      levels_[level][number].sum = now.sum;
      levels_[level][number].top = now.top;
      if (level + 1 < depth) mark_stale(level + 1, number / fan);
    }
    return stale_.size() + (levels_.back().size() / fan);
  }

  constexpr void keep() {
    changes_.clear();
    is_updated_ = false;
  }

  constexpr void undo() {
    if (is_updated_) {
      for (const auto [place, bytes] : changes_) leaves_[place] -= bytes;
      for (const auto [level, number, sum, top] : stale_) levels_[level][number] = {sum, top};
    }
    keep();
  }

  [[nodiscard]] constexpr summary against(std::int64_t capacity) const {
    summary all;
    for (std::int64_t before = 0; const stretch& part : levels_.back()) {
      all.peak = std::max(all.peak, before + part.top);
      all.excess += static_cast<double>(std::max<std::int64_t>(before + part.top - capacity, 0));
      before += part.sum;
    }
    return all;
  }

  /// The load at each place.
  [[nodiscard]] constexpr std::vector<std::int64_t> loads() const {
    std::vector<std::int64_t> sums = leaves_;
    for (std::size_t place = 1; place < sums.size(); ++place) sums[place] += sums[place - 1];
    return sums;
  }

 private:
  struct stretch {
    std::int64_t sum = 0;
    std::int64_t top = 0;
    std::uint64_t stamp = 0;  ///< Of the latest update that found it stale.
  };
  struct change {
    std::size_t place = 0;
    std::int64_t bytes = 0;
  };
  struct stale_node {
    id level = 0;
    std::size_t number = 0;
    std::int64_t old_sum = 0;
    std::int64_t old_top = 0;
  };

  constexpr void mark_stale(id level, std::size_t number) {
    stretch& node = levels_[level][number];
    if (node.stamp == stamp_) return;
    node.stamp = stamp_;
    stale_.push_back({level, number, node.sum, node.top});
  }

  [[nodiscard]] constexpr stretch of_leaves(std::size_t number) const {
    stretch whole{.top = std::numeric_limits<std::int64_t>::lowest()};
    for (const std::int64_t bytes : std::span<const std::int64_t, fan>(&leaves_[number * fan], fan)) {
      whole.sum += bytes;
      whole.top = std::max(whole.top, whole.sum);
    }
    return whole;
  }

  [[nodiscard]] constexpr stretch of_children(id level, std::size_t number) const {
    stretch whole{.top = std::numeric_limits<std::int64_t>::lowest()};
    for (const stretch& child : std::span<const stretch, fan>(&levels_[level - 1][number * fan], fan)) {
      whole.top = std::max(whole.top, whole.sum + child.top);
      whole.sum += child.sum;
    }
    return whole;
  }

  std::vector<std::int64_t> leaves_;
  std::array<std::vector<stretch>, depth> levels_;
  std::vector<change> changes_;
  std::vector<stale_node> stale_;  ///< Level by level.
  std::uint64_t stamp_ = 0;
  bool is_updated_ = false;
};

}  // namespace flowpass::detail
