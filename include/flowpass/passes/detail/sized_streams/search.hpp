#pragma once

// Streams for a graph whose values have sizes. The units are numbered in an order of low peak.
//
// Under a capacity, the streams that ignore memory serve if their arenas fit and nothing is clearly faster.
// `thrifty_scheduler` finds a run
// whose peak fits, and the lifetimes of that run are packed. Each reuse of bytes then becomes an edge, which that run
// already keeps, so it delays nothing. If the packing sticks out, the limit on the peak is lowered. The last resort is
// to pack for the order itself.
//
// With no capacity, the same scheduler finds the least limit under which it is as fast as the streams that ignore
// memory. Its order is put on streams with no further edges, and is taken if the arena is then smaller.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/detail/launches/completion.hpp>
#include <flowpass/passes/detail/allocate/outcome.hpp>
#include <flowpass/passes/detail/sized_streams/reuse.hpp>
#include <flowpass/passes/detail/sized_streams/thrifty.hpp>
#include <flowpass/passes/detail/streams/gainful.hpp>
#include <flowpass/passes/detail/streams/outcome.hpp>

namespace flowpass::detail {

/// Streams, and the arenas that are safe for them.
struct fitted_lanes {
  lanes made;
  found_arenas arenas;
};

/// Large graphs try only the first few.
inline constexpr std::array<thrift_policy, 10> thrift_policies{{{false, none},
                                                                {true, none},
                                                                {true, 32},
                                                                {true, 128},
                                                                {true, 512},
                                                                {true, 8},
                                                                {false, 32},
                                                                {false, 128},
                                                                {false, 512},
                                                                {false, 8}}};

/// The problem with more edges, which may lead against the numbers of its nodes. `order` keeps them all.
constexpr stream_problem with_orders(const stream_problem& job, const std::vector<std::pair<id, id>>& orders,
                                     const std::vector<id>& order) {
  stream_problem made = job;
  if (!orders.empty()) {
    made.graph = {without_implied(group(job.graph.size(), [&](auto emit) {
      for (id unit = 0; unit < job.graph.size(); ++unit) {
        for (const id next : job.graph.after[unit]) emit(unit, next);
      }
      for (const auto& [earlier, later] : orders) emit(earlier, later);
    }))};
  }
  made.remaining = remaining_costs(made.graph, order, made.cost);
  return made;
}

class sized_search {
 public:
  /// `launched` is `source` with brackets, and what `model` is of.
  constexpr sized_search(const basic_plan& source, const basic_plan& launched, const posed_streams& posed,
                         const memory_model& model)
      : source_(source), launched_(launched), posed_(posed), model_(model) {
    const topology& graph = launched.records();
    unit_of_.resize(launched.id_limit(), none);
    for (id node = source.id_limit(); node < launched.id_limit(); ++node)
      unit_of_[node] = unit_of_[graph.nodes[node].origin];
    in_turn_ = run_of(one_stream());
    clusters_ = keep_clusters_whole(launched, in_turn_, model.clusters).value();
    if (!model.clusters.empty()) model_ = in_units(std::move(model_), clusters_);
  }

  /// Of streams that are equally fast, those with the smaller arena.
  [[nodiscard]] constexpr lanes lean_lanes(const search_effort& asked) const {
    if (is_serial()) return one_stream();
    lanes plain = best_lanes(job_, each_, {}, within(asked, 0, 0.3));
    const std::vector<id> order = leanest_order(plain.makespan, within(asked, 0.3, 0.4));
    plain = only_gainful(job_, std::move(plain), within(asked, 0.7, 0));
    if (order.empty()) return plain;
    const std::vector<id> allowed(job_.devices, each_);
    lanes lean = lanes_in_order(job_, allowed, order, within(asked, 0.7, 0.3), plain.makespan);
    lean = only_gainful(job_, std::move(lean), within(asked, 1, 0));
    if (lean.makespan > plain.makespan * (1 + rounding_slack)) return plain;
    if (most_slowdown * lean.makespan < plain.makespan) return lean;
    const auto height = [&](const lanes& made) { return tallest(arenas_for(made, {}, {.effort = 0}).value()); };
    if (height(lean) < height(plain)) return lean;
    return plain;
  }

  /// The fastest streams that it finds whose arenas fit.
  [[nodiscard]] constexpr result<fitted_lanes, id> fit(std::uint64_t capacity, const search_effort& asked) const {
    if (!is_serial()) {
      lanes plain = only_gainful(job_, best_lanes(job_, each_, {}, within(asked, 0, 0.15)), within(asked, 0.15, 0));
      auto arenas = arenas_for(plain, capacity, {asked.effort * effort_to_pack_races});
      const auto limit = static_cast<extent>(std::min(capacity, too_many_bytes));
      const double rival = arenas ? plain.makespan / most_slowdown : unlimited;
      auto found = fit_by_schedule(limit, rival, within(asked, 0.15, 0.7));
      if (found && (!arenas || found->made.makespan < rival)) return std::move(*found);
      if (arenas) return fitted_lanes{std::move(plain), std::move(*arenas)};
    }
    return fit_in_turn(capacity, within(asked, 0.85, 0.15));
  }

  /// What `allocate` would say of these offsets.
  [[nodiscard]] constexpr found_allocation allocation_of(const numbered_run& found, found_arenas arenas) const {
    const steps run(launched_, completed(found).order);
    lifetimes lives(model_, run);
    std::vector<overwrite> taken = lives.possible_overwrites();
    std::erase_if(taken,
                  [&](const overwrite& reuse) { return arenas.offsets[reuse.old] != arenas.offsets[reuse.made]; });
    lives.apply(taken);
    arenas.lifetimes = std::move(lives.of_store);
    arenas.peaks = peaks_of(model_, run);
    for (id device = 0; device < arenas.arenas.size(); ++device)
      arenas.arenas[device].bound = std::min(arenas.peaks[device].bytes, arenas.arenas[device].height);
    return outcome_of(launched_, model_, run.size(), arenas);
  }

 private:
  static constexpr double effort_to_pack_races = 0.1;
  static constexpr double effort_to_pack_run = 0.02;
  static constexpr id most_rounds = 7;
  static constexpr id bisections = 7;

  static constexpr extent tallest(const found_arenas& found) {
    return std::ranges::max(found.arenas, {}, &packed::height).height;
  }

  [[nodiscard]] constexpr bool is_serial() const { return (each_ == 1 && job_.devices == 1) || job_.graph.size() < 2; }
  [[nodiscard]] constexpr lanes one_stream() const { return {first_ids(job_.graph.size()), zeros(job_.graph.size())}; }

  /// With the brackets and triggers, as `allocate` would take it.
  [[nodiscard]] constexpr numbered_run completed(numbered_run run) const {
    run.order = with_added_nodes(launched_, run.order).value();
    if (launched_.records().has_bodies()) make_bodies_whole(launched_.records(), run);
    if (!model_.clusters.empty())
      run.order = units_of(launched_, steps(launched_, run.order), model_.clusters).value().members.items;
    return run;
  }

  [[nodiscard]] constexpr numbered_run run_of(lanes made) const {
    const adjacency orders = orders_of(made);
    return completed(streams_of_nodes(source_.records(), launched_.id_limit(), posed_, made, orders));
  }

  [[nodiscard]] constexpr result<found_arenas, id> arenas_for(const lanes& made, std::optional<std::uint64_t> capacity,
                                                              const search_effort& asked) const {
    return arena_planner(launched_, model_, run_of(made), clusters_, capacity).run(asked);
  }

  /// The lives of the order, with the overwrites that the edges alone make safe. If the order allows more, also with
  /// those, which save bytes but make nodes wait.
  [[nodiscard]] constexpr std::vector<lifetimes> ways_to_overwrite(const steps& run) const {
    const lifetimes plain(model_, run);
    const std::vector<overwrite> all = plain.possible_overwrites();
    std::vector<overwrite> safe = all;
    if (!all.empty()) {
      numbered_run apart{.order = {}, .stream = std::vector<id>(launched_.id_limit(), none)};
      apart.waits = group(launched_.id_limit(), [](auto /*emit*/) {});
      drop_racing(safe, model_, run, sure_order(launched_, model_, run, apart, clusters_));
    }
    std::vector<lifetimes> ways(1, with_best_overwrites(plain, safe));
    if (safe.size() < all.size()) ways.push_back(with_best_overwrites(plain, all));
    return ways;
  }

  /// Of the policies that the steps allow, the fastest run, and of those the lowest.
  [[nodiscard]] constexpr thrifty_run fastest_run(thrifty_scheduler& scheduler, extent limit, double effort) const {
    constexpr double wanted_steps = 1e6;
    constexpr double fewest_tries = 3;
    step_budget budget(std::max(wanted_steps, fewest_tries * job_.graph.weight()), {effort});
    thrifty_run best{.makespan = unlimited};
    for (const thrift_policy policy : thrift_policies) {
      if (policy.window != none && policy.window >= job_.graph.size()) continue;
      thrifty_run next = scheduler.run(limit, policy);
      if (best.started.empty() || std::pair(next.makespan, next.peak) < std::pair(best.makespan, best.peak))
        best = std::move(next);
      budget.spend(job_.graph.weight());
      if (budget.is_spent()) break;
    }
    return best;
  }

  /// The order of the lowest run that it finds which takes no longer than `makespan`, or than with no limit if that is
  /// clearly faster. Empty if there is none.
  [[nodiscard]] constexpr std::vector<id> leanest_order(double makespan, const search_effort& asked) const {
    const steps run(launched_, in_turn_.order);
    const memory_needs needs = needs_builder(ways_to_overwrite(run)[0], run, unit_of_, job_.graph.size()).build();
    thrifty_scheduler scheduler(job_, needs, each_);
    step_budget rounds(bisections + 1, {1, asked.progress, asked.from, asked.span});
    thrifty_run best;
    extent missed = scheduler.least_limit() - 1;
    auto limit = static_cast<extent>(too_many_bytes);
    for (id round = 0; round <= bisections && limit > missed; ++round, rounds.spend(1)) {
      thrifty_run next = fastest_run(scheduler, limit, asked.effort);
      if (next.makespan <= makespan * (1 + rounding_slack)) {
        if (round == 0 && most_slowdown * next.makespan < makespan) makespan = next.makespan;
        best = std::move(next);
      } else {
        missed = limit;
      }
      if (best.started.empty()) break;
      limit = missed + ((best.peak - missed) / 2);
    }
    return std::move(best.started);
  }

  /// Offsets for the lifetimes of a run. They may stick out.
  [[nodiscard]] constexpr found_arenas pack_run(const memory_needs& needs, const thrifty_run& run, extent capacity,
                                                const search_effort& asked) const {
    const adjacency on_device = group(model_.devices, [&](auto emit) {
      for (id number = 0; number < needs.lots.size(); ++number) emit(needs.lots[number].device, number);
    });
    std::vector<extent> offsets(needs.lots.size(), 0);
    found_arenas found;
    for (id device = 0; device < model_.devices; ++device) {
      std::vector<buffer> buffers;
      for (const id number : on_device[device]) buffers.push_back(run.lives[number]);
      const packed made = pack_buffers(buffers, capacity, {asked.effort * effort_to_pack_run / model_.devices});
      for (id at = 0; const id number : on_device[device]) offsets[number] = made.offsets[at++];
      found.arenas.push_back({.height = made.height});
    }
    found.offsets = needs.offset_in_lot;
    for (id at = 0; at < found.offsets.size(); ++at)
      found.offsets[at] += needs.lot_of[at] == none ? 0 : offsets[needs.lot_of[at]];
    return found;
  }

  struct packed_run {
    thrifty_run run;
    found_arenas arenas;
  };

  /// Each miss lowers the limit by twice as much as the one before. It gives up when it is no faster than `rival`.
  [[nodiscard]] constexpr std::optional<packed_run> pack_fastest(const lifetimes& lives, const steps& order,
                                                                 extent capacity, double rival,
                                                                 const search_effort& asked) const {
    const memory_needs needs = needs_builder(lives, order, unit_of_, job_.graph.size()).build();
    const stream_problem job = with_orders(job_, needs.overwriting, first_ids(job_.graph.size()));
    thrifty_scheduler scheduler(job, needs, each_);
    const extent least = scheduler.least_limit();
    step_budget rounds(most_rounds, {1, asked.progress, asked.from, asked.span});
    extent limit = capacity;
    for (id round = 0; round < most_rounds && limit >= least; ++round, rounds.spend(1)) {
      thrifty_run run = fastest_run(scheduler, limit, asked.effort);
      if (run.makespan >= rival && rival != unlimited) break;
      found_arenas arenas = pack_run(needs, run, capacity, asked);
      if (tallest(arenas) <= capacity) {
        arenas.lifetimes = lives.of_store;
        return packed_run{std::move(run), std::move(arenas)};
      }
      const extent cut = std::max(capacity >> (most_rounds - round), (tallest(arenas) - capacity) / 2) + 1;
      limit = std::max(run.peak - cut, std::min(least, run.peak - 1));
    }
    return {};
  }

  [[nodiscard]] constexpr std::optional<fitted_lanes> fit_by_schedule(extent capacity, double rival,
                                                                      const search_effort& asked) const {
    const steps order(launched_, in_turn_.order);
    const std::vector<lifetimes> ways = ways_to_overwrite(order);
    const double share = 0.8 / static_cast<double>(ways.size());
    std::optional<packed_run> best;
    for (id at = 0; at < ways.size(); ++at) {
      auto next = pack_fastest(ways[at], order, capacity, rival, within(asked, at * share, share));
      if (!next) continue;
      rival = next->run.makespan;
      best = std::move(next);
    }
    if (!best) return {};
    return on_streams(best->run.started, std::move(best->arenas), within(asked, 0.8, 0.2));
  }

  /// The least capacity that is reported is that of a search with none, which is made again when it is given.
  [[nodiscard]] constexpr result<fitted_lanes, id> fit_in_turn(std::uint64_t capacity,
                                                               const search_effort& asked) const {
    found_arenas lowest = arenas_for(one_stream(), {}, within(asked, 0, 0.4)).value();
    if (std::cmp_greater(tallest(lowest), capacity)) {
      auto harder = arenas_for(one_stream(), capacity, within(asked, 0.4, 0.4));
      if (!harder) return problem{.what = fault::memory_too_small, .number = tallest(lowest)};
      lowest = std::move(*harder);
    }
    if (is_serial()) return fitted_lanes{one_stream(), std::move(lowest)};
    return on_streams(first_ids(job_.graph.size()), std::move(lowest), within(asked, 0.8, 0.2));
  }

  /// Streams that keep the offsets safe. Those were made for a run whose units started in this `order`.
  [[nodiscard]] constexpr fitted_lanes on_streams(const std::vector<id>& order, found_arenas arenas,
                                                  const search_effort& asked) const {
    const std::vector<id> turn = positions(order, job_.graph.size());
    const stream_problem job = with_orders(job_, orders_of_reuse(model_, arenas, unit_of_, turn), order);
    lanes made = best_lanes(job, each_, order, within(asked, 0, 0.5));
    if (each_ != none) {
      lanes kept = lanes_in_order(job, std::vector<id>(job.devices, each_), order, within(asked, 0.5, 0.5));
      if (is_better(kept, made)) made = std::move(kept);
    }
    return {only_gainful(job, std::move(made), within(asked, 1, 0)), std::move(arenas)};
  }

  /// Clearly faster, or about as fast with fewer waits.
  static constexpr bool is_better(const lanes& one, const lanes& other) {
    if (one.makespan > most_slowdown * other.makespan) return false;
    return most_slowdown * one.makespan < other.makespan || one.waits.size() < other.waits.size();
  }

  const basic_plan& source_;
  const basic_plan& launched_;
  const posed_streams& posed_;
  const stream_problem& job_ = posed_.job;
  id each_ = posed_.each;
  memory_model model_;                         ///< In the units of its clusters.
  std::vector<id> unit_of_ = posed_.units.of;  ///< For each node, brackets included.
  numbered_run in_turn_ = {};                  ///< All on one stream.
  run_units clusters_;
};

}  // namespace flowpass::detail
