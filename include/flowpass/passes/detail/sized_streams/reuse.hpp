#pragma once

// The orders that offsets need: whoever takes some bytes must wait for the users of the store that had them last.
// Those waited in turn for the store before that, so no other pair need be looked at.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/allocate/arenas.hpp>

namespace flowpass::detail {

/// Who had each cell of an arena last. Cells that were taken together are one piece, which its first cell describes.
class last_holders {
 public:
  constexpr explicit last_holders(id cells) : pieces_(cells + 1, piece{cells + 1}), starts_((cells / 64) + 1, 0) {
    mark(0);
  }

  /// Gives the cells from `from` until just before `to` to `taker`, and calls `visit` with those who had them.
  constexpr void take(id from, id to, id taker, const auto& visit) {
    split_at(from);
    split_at(to);
    for (id at = from; at < to; at = pieces_[at].end) {
      if (pieces_[at].holder != none) visit(pieces_[at].holder);
      starts_[at / 64] &= ~(std::uint64_t{1} << (at % 64));
    }
    mark(from);
    pieces_[from] = {to, taker};
  }

 private:
  struct piece {
    id end = 0;
    id holder = none;
  };

  constexpr void mark(id cell) { starts_[cell / 64] |= std::uint64_t{1} << (cell % 64); }

  constexpr void split_at(id cell) {
    id word = cell / 64;
    std::uint64_t below = starts_[word] & (~std::uint64_t{0} >> (63 - (cell % 64)));
    while (below == 0) below = starts_[--word];
    const id start = (64 * word) + 63 - static_cast<id>(std::countl_zero(below));
    if (start == cell) return;
    pieces_[cell] = pieces_[start];
    pieces_[start].end = cell;
    mark(cell);
  }

  std::vector<piece> pieces_;
  std::vector<std::uint64_t> starts_;  ///< A bit for each cell that starts a piece.
};

/// For each store, those that take some of its bytes next. `turn` says for each unit when it starts.
constexpr adjacency next_holders(const memory_model& model, const found_arenas& arenas, const std::vector<id>& unit_of,
                                 const std::vector<id>& turn) {
  std::vector<std::tuple<id, extent, extent, id>> births;
  std::vector<std::pair<id, extent>> borders;
  for (id at = 0; at < model.stores.size(); ++at) {
    const store& made = model.stores[at];
    if (made.bytes == 0) continue;
    const buffer& life = arenas.lifetimes[at];
    births.emplace_back(made.prefilled ? 0 : turn[unit_of[made.born]] + 1, life.lower, life.upper, at);
    borders.emplace_back(made.device, arenas.offsets[at]);
    borders.emplace_back(made.device, arenas.offsets[at] + made.bytes);
  }
  std::sort(births.data(), births.data() + births.size());
  std::sort(borders.data(), borders.data() + borders.size());
  borders.erase(std::unique(borders.begin(), borders.end()), borders.end());
  const auto cell_at = [&](id device, extent offset) {
    return static_cast<id>(std::ranges::lower_bound(borders, std::pair(device, offset)) - borders.begin());
  };
  last_holders holders(count_of(borders));
  std::vector<std::pair<id, id>> handed;
  for (const auto& birth : births) {
    const id at = std::get<3>(birth);
    const store& made = model.stores[at];
    holders.take(cell_at(made.device, arenas.offsets[at]), cell_at(made.device, arenas.offsets[at] + made.bytes), at,
                 [&](id holder) { handed.emplace_back(holder, at); });
  }
  return group(count_of(model.stores), [&](auto emit) {
    for (const auto& [old, next] : handed) emit(old, next);
  });
}

/// Pairs of a unit and one that must wait for it. Where many take the bytes of a store with many users, the first few
/// wait for those and the rest for one of the few, so that the pairs stay few.
constexpr std::vector<std::pair<id, id>> orders_of_reuse(const memory_model& model, const found_arenas& arenas,
                                                         const std::vector<id>& unit_of, const std::vector<id>& turn) {
  constexpr std::size_t few = 16;
  const adjacency heirs = next_holders(model, arenas, unit_of, turn);
  std::vector<std::pair<id, id>> orders;
  const auto add = [&](id earlier, id later) {
    if (unit_of[earlier] != unit_of[later]) orders.emplace_back(unit_of[earlier], unit_of[later]);
  };
  for (id old = 0; old < heirs.size(); ++old) {
    const std::span<const id> users = model.users[model.stores[old].life];
    for (std::size_t at = 0; at < heirs[old].size(); ++at) {
      const id taker = model.stores[heirs[old][at]].born;
      if (at >= few && users.size() > few) {
        add(model.stores[heirs[old][0]].born, taker);
      } else {
        for (const id user : users) add(user, taker);
      }
    }
  }
  return orders;
}

}  // namespace flowpass::detail
