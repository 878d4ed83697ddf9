#pragma once

// What each node must hold before it starts, in whole units, so that taking and giving back never drifts.
//
// An owner that uses something holds it while its contents still wait for more, which could lock a run up. So such an
// owner also takes, of each thing that any owner uses, the most that one of its contents needs. That is a pool, from
// which its contents take. Whoever holds a thing then waits only for what running nodes will give back.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include <flowpass/analysis/detail/simulate/sharing_question.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/core/result.hpp>

namespace flowpass::detail {

struct claim {
  id holder = none;
  id thing = none;
  std::uint64_t units = 0;
  id asker = none;  ///< The node and the `position` of the use that an error would name.
  id position = 0;

  /// What it asks for, as a key that begins with `prefix`.
  [[nodiscard]] constexpr tuple_key key_after(id prefix) const {
    return {prefix, thing, static_cast<id>(units >> 32U), static_cast<id>(units)};
  }

  [[nodiscard]] constexpr problem as_too_great() const {
    return {.what = fault::over_limit, .nodes = {asker}, .number = position};
  }
};

/// At most one claim for each holder and thing.
struct claim_table {
  std::vector<claim> all = {};
  std::vector<std::uint64_t> supply = {};  ///< For each thing, and then for each pool.
  id_table<tuple_key> places = {};

  /// The claim of the same holder on the same thing, which starts with no units.
  constexpr claim& like(claim model) {
    const id place = places.intern({model.holder, model.thing});
    model.units = 0;
    if (place == all.size()) all.push_back(model);
    return all[place];
  }

  [[nodiscard]] constexpr std::uint64_t units_of(id holder, id thing) const {
    const id place = places.find({holder, thing});
    return place == none ? 0 : all[place].units;
  }
};

/// A limit is so many units. Amounts are rounded down, so that ten tenths always fit.
inline constexpr std::uint64_t units_in_limit = std::uint64_t{1} << 48U;

constexpr result<claim_table, id> claims_as_told(const limit_answers& answers) {
  claim_table claims{.supply = std::vector<std::uint64_t>(answers.limit.size(), units_in_limit)};
  for (const auto& [node, position, thing, amount] : answers.uses) {
    const double limit = answers.limit[thing];
    const bool has_limit = limit >= 0;
    if (!is_finite(amount) || amount < 0) return problem{.what = fault::bad_share, .nodes = {node}};
    if (!has_limit) return problem{.what = fault::no_limit, .nodes = {node}, .number = position};
    if (amount == 0) continue;
    claim& made = claims.like({node, thing, 0, node, position});
    if (amount > limit) return made.as_too_great();
    made.units += static_cast<std::uint64_t>(amount / limit * static_cast<double>(units_in_limit));
    if (made.units > claims.supply[thing]) return made.as_too_great();
  }
  return claims;
}

class pool_maker {
 public:
  constexpr pool_maker(const topology& graph, claim_table& claims) : graph_(graph), claims_(claims) {
    for (const claim& told : claims.all) {
      if (!graph.is_owner(told.holder)) continue;
      is_holder_.set(told.holder);
      is_pooled_.set(told.thing);
    }
  }

  constexpr std::optional<problem> run() {
    for (const claim& told : claims_.all) {
      if (is_pooled_[told.thing] && !make_room_for(told)) return told.as_too_great();
    }
    const id first_pool = count_of(claims_.supply);
    for (const claim& pool : pools_.all) {
      claims_.like(pool).units += pool.units;
      claims_.supply.push_back(pool.units);
    }
    for (claim& made : claims_.all) {
      const id pool = pools_.places.find({holder_around(made.holder), made.thing});
      if (pool != none) made.thing = first_pool + pool;
    }
    return {};
  }

 private:
  [[nodiscard]] constexpr id holder_around(id node) const {
    id owner = graph_.owner_of(node);
    while (owner != none && !is_holder_[owner]) owner = graph_.owner_of(owner);
    return owner;
  }

  /// False if it does not fit beside what the owners around it hold.
  constexpr bool make_room_for(claim needed) {
    for (id owner = holder_around(needed.holder); owner != none; owner = holder_around(owner)) {
      needed.holder = owner;
      claim& pool = pools_.like(needed);
      pool.units = std::max(pool.units, needed.units);
      needed.units += claims_.units_of(owner, needed.thing);
      if (needed.units > claims_.supply[needed.thing]) return false;
    }
    return true;
  }

  const topology& graph_;
  claim_table& claims_;
  claim_table pools_;
  flags is_holder_;
  flags is_pooled_;
};

constexpr result<claim_table, id> claims_of(const topology& graph, const limit_answers& answers) {
  auto claims = claims_as_told(answers);
  if (!claims || !graph.has_bodies()) return claims;
  if (const auto found = pool_maker(graph, *claims).run()) return *found;
  return claims;
}

}  // namespace flowpass::detail
