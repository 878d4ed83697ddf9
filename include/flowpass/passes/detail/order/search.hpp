#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/memory/lifetimes.hpp>
#include <flowpass/passes/detail/order/annealer.hpp>
#include <flowpass/passes/detail/order/greedy.hpp>
#include <flowpass/passes/detail/order/guides.hpp>

namespace flowpass::detail {

/// About what a unit makes and reads on its device.
constexpr byte_count own_load(const order_problem& problem, id node) {
  const unit& it = problem.units[node];
  byte_count load = it.made + it.passing - it.reusable;
  for (const holding_use& use : problem.uses[node]) {
    const holding& held = problem.holdings[use.held];
    if (held.device == it.device && held.maker != node) load += held.bytes;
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
  for (const store& it : model.stores) {
    if (model.inner[it.life]) continue;
    if (it.device == problem.units[node].device && wanted[it.life] && (it.prefilled || earlier[unit_of[it.made.maker]]))
      load += static_cast<byte_count>(it.bytes);
  }
  return load - problem.units[node].reusable;
}

/// The best of many quick orders, and then annealing.
class order_search {
 public:
  constexpr order_search(const order_problem& problem, const memory_model& model, const search_effort& asked)
      : problem_(problem), model_(model), budget_(usual_steps(), asked) {
    for (id node = 0; node < problem.size(); ++node) {
      for (const id member : problem.members[node]) unit_of_[member] = node;
    }
    for (const byte_count bytes : problem.at_end) bound = std::max(bound, bytes);
    goal_ = bound;
  }

  byte_count bound = 0;

  constexpr std::vector<id> run() {
    if (problem_.size() == 0) return {};
    std::pair<byte_count, id> heaviest;
    for (id node = 0; node < problem_.size(); ++node) heaviest = std::max(heaviest, {own_load(problem_, node), node});
    raise_bound(heaviest.second);
    try_starts();
    const double steps = (budget_.total() - budget_.used()) / 3;
    for (const double heat : {0.1, 10.0, 2.0}) {
      if (least_ > goal_ && steps > 0) offer(order_annealer(problem_, best_, random_).run(budget_, steps, heat, goal_));
    }
    return std::move(best_);
  }

 private:
  [[nodiscard]] constexpr double usual_steps() const {
    const double count = problem_.size();
    return std::min(3000 * count * count, 4.5e7);
  }

  constexpr void raise_bound(id node) {
    const byte_count forced = forced_load(problem_, model_, unit_of_, node);
    bound = std::max(bound, forced);
    goal_ = std::max(goal_, forced + problem_.units[node].passing);
  }

  constexpr void offer(std::vector<id> order) {
    const load_profile profile(problem_, order);
    if (!best_.empty() && profile.peak() >= least_) return;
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
      budget_.spend(10 * problem_.graph.weight());
    }
  }

  const order_problem& problem_;
  const memory_model& model_;
  step_budget budget_;
  random_source random_;
  std::vector<id> unit_of_ = std::vector<id>(model_.device.size(), none);
  std::vector<id> best_;
  byte_count least_ = 0;
  byte_count goal_ = 0;  ///< No order of the units is better, though one within a cluster may be.
};

}  // namespace flowpass::detail
