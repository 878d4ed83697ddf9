#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include <flowpass/passes/detail/pack/rules.hpp>

namespace flowpass::detail {

/// An arena that is being filled from the bottom: how low each section and each open slab can still start.
///
/// Heights are doubled here, and an odd one means "strictly above this".
class skyline {
 public:
  constexpr skyline(const sectioned& all, std::span<const offset_rule> rules, extent capacity)
      : allowed(all.slabs, rules, capacity), slabs_(all.slabs), capacity_(capacity), sections_(all.sections) {
    for (const offset_rule& rule : rules) capacity_ = std::max(capacity_, capacity + rule.padding);
    least_.assign(std::size_t{sections_} * static_cast<std::size_t>(std::bit_width(sections_)), 0);
  }

  allowed_offsets allowed;
  std::vector<extent> floor;   ///< For each section.
  std::vector<extent> load;    ///< For each section: the bytes of the slabs that are still open.
  std::vector<extent> lowest;  ///< For each open slab: the first allowed offset from the highest floor under it.
  double steps = 0;

  /// Says that no open slab starts below `level` in these sections. Every section then rises to the lowest of its
  /// slabs. Returns one that can no longer hold them, or `none`.
  constexpr id raise(std::span<const id> open, id from, id to, extent level) {
    id first = from;
    id last = to;
    for (const id at : open) {
      const slab& piece = slabs_[at];
      if (piece.lower >= to) break;
      if (piece.upper <= from || lowest[at] >= level) continue;
      lowest[at] = allowed.are_all() ? level : lifted(at, level);
      if (lowest[at] == sky) return std::max(piece.lower, from);
      first = std::min(first, piece.lower);
      last = std::max(last, piece.upper);
    }
    settle(open, first, last);
    for (id section = first; section < last; ++section) {
      if (load[section] > 0 && spare(section) < 0) return section;
    }
    return none;
  }

  /// How many bytes of a section may still be left empty.
  [[nodiscard]] constexpr extent spare(id section) const {
    return capacity_ - ((floor[section] + 1) / 2) - load[section];
  }

 private:
  /// "Strictly above" is kept only for a slab that could have started there.
  constexpr extent lifted(id at, extent level) {
    steps += 10;
    const extent offset = allowed.first_from(at, level / 2);
    if (offset == sky) return sky;
    return std::max(2 * offset, level);
  }

  /// Each slab marks the two runs of a power of two that cover it, and each run then hands its least to its halves.
  constexpr void settle(std::span<const id> open, id from, id to) {
    const id width = to - from;
    const auto levels = static_cast<id>(std::bit_width(width));
    extent* const table = least_.data();
    std::fill_n(table, levels * width, sky);
    for (const id at : open) {
      const slab& piece = slabs_[at];
      if (piece.lower >= to) break;
      if (piece.upper <= from) continue;
      const id first = std::max(piece.lower, from) - from;
      const id length = std::min(piece.upper, to) - from - first;
      const id level = static_cast<id>(std::bit_width(length)) - 1;
      extent* const left = table + ((level * width) + first);
      extent* const right = left + (length - (1U << level));
      *left = std::min(*left, lowest[at]);
      *right = std::min(*right, lowest[at]);
    }
    for (id level = levels - 1; level > 0; --level) {
      const extent* const runs = table + (std::size_t{level} * width);
      extent* const halves = table + (std::size_t{level - 1} * width);
      const id half = 1U << (level - 1);
      for (id at = 0; at < half; ++at) halves[at] = std::min(halves[at], runs[at]);
      for (id at = half; at + half <= width; ++at) halves[at] = std::min({halves[at], runs[at], runs[at - half]});
    }
    std::copy_n(table, width, floor.data() + from);
    steps += static_cast<double>((std::size_t{width} * (levels + 2)) + (4 * open.size()));
  }

  std::span<const slab> slabs_;
  extent capacity_;  ///< With room for padding.
  id sections_;
  std::vector<extent> least_;
};

}  // namespace flowpass::detail
