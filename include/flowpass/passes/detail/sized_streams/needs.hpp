#pragma once

// The memory model as a scheduler of units sees it: lots of bytes that one unit takes, and that are free again when
// some units have ended.

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/allocate/tenants.hpp>
#include <flowpass/passes/detail/pack/packer.hpp>

namespace flowpass::detail {

/// One tenant, or all the tenants that begin and end inside one cluster or owner, which are packed beforehand.
struct lot {
  extent bytes = 0;
  id device = 0;
  id taker = none;  ///< `none` if it is prefilled.
  bool stays = false;
};

struct memory_needs {
  std::vector<lot> lots = {};
  adjacency users = {};                             ///< For each lot, without repeats, the latest first.
  std::vector<id> lot_of = {};                      ///< For each store. `none` if it is empty.
  std::vector<extent> offset_in_lot = {};           ///< For each store.
  std::vector<std::pair<id, id>> overwriting = {};  ///< A unit, and one that may overwrite only once that has ended.
};

class needs_builder {
 public:
  /// `unit_of` is for each node of the `run`, which must take the units in rising order.
  constexpr needs_builder(const lifetimes& lives, const steps& run, const std::vector<id>& unit_of, id units)
      : lives_(lives), run_(run), unit_of_(unit_of), units_(units) {}

  constexpr memory_needs build() && {
    for (const tenancy& own : tenancies_of(lives_, run_, leftover::kept)) {
      for (id at = 0; at < own.tenants.size(); ++at) add(own.tenants[at], own.buffers[at]);
    }
    const adjacency inside = group(units_, [&](auto emit) {
      for (id at = 0; at < inner_.size(); ++at) emit(inner_[at].unit, at);
    });
    for (id unit = 0; unit < units_; ++unit) {
      if (!inside[unit].empty()) pack_inner(unit, inside[unit]);
    }
    const adjacency used = group(units_, [&](auto emit) {
      for (const auto& [number, unit] : uses_) emit(unit, number);
    });
    made_.users = group(count_of(made_.lots), [&](auto emit) {
      for (id unit = units_; unit-- > 0;) {
        for (const id number : used[unit]) emit(number, unit);
      }
    });
    return std::move(made_);
  }

 private:
  struct inner_tenant {
    id unit = none;
    id first_store = none;
    buffer life = {};
  };

  constexpr void add(const tenant& occupant, const buffer& life) {
    list_users(occupant);
    const bool stays = model_.stays[occupant.life];
    if (occupant.maker != none && !stays && users_.size() == 1) {
      inner_.push_back({users_[0], occupant.first, life});
      return;
    }
    for (const id unit : users_) uses_.emplace_back(count_of(made_.lots), unit);
    put_in_next_lot(occupant.first, 0);
    const id taker = occupant.maker == none ? none : first_maker(occupant);
    made_.lots.push_back({life.size, model_.stores[occupant.first].device, taker, stays});
  }

  [[nodiscard]] constexpr id first_maker(const tenant& occupant) const {
    id unit = none;
    for (id at = occupant.first; at != none; at = lives_.successor[at])
      unit = std::min(unit, unit_of_[model_.stores[at].born]);
    return unit;
  }

  /// Those that make a store count too.
  constexpr void list_users(const tenant& occupant) {
    seen_.clear();
    users_.clear();
    const auto note = [&](id unit) {
      if (seen_.insert(unit)) users_.push_back(unit);
    };
    for (id at = occupant.first; at != none; at = lives_.successor[at]) {
      const id next = lives_.successor[at];
      const id heir = next == none ? none : unit_of_[model_.stores[next].born];
      note(unit_of_[model_.stores[at].born]);
      for (const id user : model_.users[model_.stores[at].life]) {
        note(unit_of_[user]);
        if (heir != none && unit_of_[user] < heir) made_.overwriting.emplace_back(unit_of_[user], heir);
      }
    }
  }

  constexpr void pack_inner(id unit, std::span<const id> members) {
    std::vector<buffer> buffers;
    buffers.reserve(members.size());
    for (const id at : members) {
      const buffer& life = inner_[at].life;
      buffers.push_back({life.lower, std::max(life.upper, life.lower + 1), life.size});
    }
    packed room{.offsets = std::vector<extent>(1, 0), .height = buffers[0].size};
    if (members.size() > 1) room = pack_buffers(buffers, {}, {.effort = 0});
    for (id at = 0; at < members.size(); ++at) put_in_next_lot(inner_[members[at]].first_store, room.offsets[at]);
    uses_.emplace_back(count_of(made_.lots), unit);
    made_.lots.push_back({room.height, model_.stores[inner_[members[0]].first_store].device, unit});
  }

  constexpr void put_in_next_lot(id first_store, extent offset) {
    for (id at = first_store; at != none; at = lives_.successor[at]) {
      made_.lot_of[at] = count_of(made_.lots);
      made_.offset_in_lot[at] = offset;
    }
  }

  const lifetimes& lives_;
  const memory_model& model_ = *lives_.model;
  const steps& run_;
  const std::vector<id>& unit_of_;
  id units_;
  memory_needs made_{.lot_of = std::vector<id>(model_.stores.size(), none),
                     .offset_in_lot = std::vector<extent>(model_.stores.size(), 0)};
  std::vector<inner_tenant> inner_;
  std::vector<std::pair<id, id>> uses_;  ///< Pairs of a lot and a unit.
  std::vector<id> users_;                ///< Of the tenant at hand.
  marks seen_;
};

}  // namespace flowpass::detail
