#pragma once

// The search for an order with a low peak, from the cheapest method to the dearest. It ends at its lower bound.
//
// A short exhaustive search settles most small graphs. Then come quick orders, each good on some shape of graph, and a
// longer exhaustive search that has only to beat the best of them. Annealing takes the steps that are left. The bound
// is what must be alive at a few units in every order, or the least peak itself once that is proved.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/memory/lifetimes.hpp>
#include <flowpass/passes/detail/order/annealer.hpp>
#include <flowpass/passes/detail/order/exhaustive.hpp>
#include <flowpass/passes/detail/order/greedy.hpp>
#include <flowpass/passes/detail/order/guides.hpp>

namespace flowpass::detail {

/// About what a unit makes and reads on its device.
constexpr byte_count own_load(const order_problem& problem, id node) {
  const unit& work = problem.units[node];
  byte_count load = work.made + work.passing - work.reusable;
  for (const holding_use& use : problem.uses[node]) {
    const holding& held = problem.holdings[use.held];
    if (held.device == work.device && held.maker != node) load += held.bytes;
  }
  return load;
}

/// The units that lie `way` from one, and itself.
constexpr flags cone_of(const dag& graph, id node, direction way) {
  flags inside(graph.size());
  inside.set(node);
  for (id at = node; at < graph.size(); at += way == direction::forward ? 1 : none) {
    if (!inside[at]) continue;
    for (const id next : graph.toward(way)[at]) inside.set(next);
  }
  return inside;
}

/// The bytes that are alive at a unit's step in every order: made by it or before it, and wanted by it or after it.
constexpr byte_count forced_load(const order_problem& problem, const memory_model& model,
                                 const std::vector<id>& unit_of, id node) {
  const flags earlier = cone_of(problem.graph, node, direction::backward);
  const flags later = cone_of(problem.graph, node, direction::forward);
  flags wanted = model.stays;
  for (id life = 0; life < model.users.size(); ++life) {
    if (std::ranges::any_of(model.users[life], [&](id user) { return later[unit_of[user]]; })) wanted.set(life);
  }
  byte_count load = 0;
  for (const store& storage : model.stores) {
    if (model.inner[storage.life]) continue;
    if (storage.device != problem.units[node].device || !wanted[storage.life]) continue;
    if (storage.prefilled || earlier[unit_of[storage.made.maker]]) load += static_cast<byte_count>(storage.bytes);
  }
  return load - problem.units[node].reusable;
}

class order_search {
 public:
  constexpr order_search(const order_problem& problem, const memory_model& model, const search_effort& asked)
      : problem_(problem), model_(model), budget_(usual_steps(), asked) {
    for (const byte_count bytes : problem.at_end) bound = std::max(bound, bytes);
    goal_ = bound;
  }

  byte_count bound = 0;

  constexpr std::vector<id> run() {
    if (problem_.size() == 0) return {};
    std::optional<exhaustive_order> exhaustive;
    if (problem_.size() <= most_exhausted) exhaustive.emplace(problem_);
    if (exhaustive && exhaust(*exhaustive, guide_count * steps_per_guide())) return std::move(best_);
    bound_by_heaviest_unit();
    try_starts();
    if (exhaustive && exhaust(*exhaustive, most_exhaustive_steps)) return std::move(best_);
    if (exhaustive && !exhaustive->best.empty()) offer(exhaustive->best);
    const double steps = (budget_.total() - budget_.used()) / heats.size();
    for (const double heat : heats) {
      if (least_ > goal_ && steps > 0) offer(order_annealer(problem_, best_, random_).run(budget_, steps, heat, goal_));
    }
    return std::move(best_);
  }

 private:
  static constexpr id most_exhausted = 256;  ///< Units.
  static constexpr double most_exhaustive_steps = 4e6;
  static constexpr double exhaustive_share = 0.125;   ///< Of all steps, for each of its two turns.
  static constexpr std::array heats{0.1, 10.0, 2.0};  ///< One for each run of the annealer.

  [[nodiscard]] constexpr double usual_steps() const {
    constexpr double steps_per_pair = 3000;
    constexpr double most_steps = 4.5e7;
    const double count = problem_.size();
    return std::min(steps_per_pair * count * count, most_steps);
  }

  [[nodiscard]] constexpr double steps_per_guide() const { return 10 * problem_.graph.weight(); }

  /// True if `best_` is then known to be the best.
  constexpr bool exhaust(exhaustive_order& search, double steps) {
    if (!search.run(least_, goal_, budget_, std::min(steps, exhaustive_share * budget_.total()))) return false;
    if (search.limit < least_) best_ = std::move(search.best);
    if (model_.clusters.empty()) {
      bound = std::max(bound, search.limit);
    } else {  // Another order within a cluster may need less.
      bound_by_heaviest_unit();
      raise_bound(best_[load_profile(problem_, best_).fullest_step()]);
    }
    return true;
  }

  constexpr void bound_by_heaviest_unit() {
    unit_of_.assign(model_.device.size(), none);
    std::pair<byte_count, id> heaviest;
    for (id node = 0; node < problem_.size(); ++node) {
      for (const id member : problem_.members[node]) unit_of_[member] = node;
      heaviest = std::max(heaviest, {own_load(problem_, node), node});
    }
    raise_bound(heaviest.second);
  }

  constexpr void raise_bound(id node) {
    const byte_count forced = forced_load(problem_, model_, unit_of_, node);
    bound = std::max(bound, forced);
    goal_ = std::max(goal_, forced + problem_.units[node].passing);
  }

  constexpr void offer(std::vector<id> order) {
    const load_profile profile(problem_, order);
    if (profile.peak() >= least_) return;
    least_ = profile.peak();
    raise_bound(order[profile.fullest_step()]);
    best_ = std::move(order);
  }

  /// Two guides are tried at any effort. Only in a very large graph do the usual steps not reach to all.
  constexpr void try_starts() {
    const std::vector<keyed_id> by_made = by_bytes_made(problem_);
    for (int which = 0; which < guide_count && (which < 2 || (least_ > goal_ && !budget_.is_spent())); ++which) {
      const std::vector<id> guide = guide_order(problem_, which);
      offer(guide);
      for (const bool careful : {false, true}) {
        if (least_ > goal_) offer(least_growth(problem_, by_made, guide, careful).run());
      }
      budget_.spend(steps_per_guide());
    }
  }

  const order_problem& problem_;
  const memory_model& model_;
  step_budget budget_;
  random_source random_;
  std::vector<id> unit_of_;  ///< For each node.
  std::vector<id> best_;
  byte_count least_ = UINT64_MAX;  ///< The peak of `best_`.
  byte_count goal_ = 0;            ///< No order of the units is better, though one within a cluster may be.
};

}  // namespace flowpass::detail
