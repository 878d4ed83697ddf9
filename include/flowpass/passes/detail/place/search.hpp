#pragma once

// The search for a placement. A list scheduler decides greedily, and which greed pays depends on the graph, so it runs
// with many tactics, and a quick model of the simulator judges each result. Annealing then mends what no greedy choice
// could foresee: it moves connected pieces, since one node alone seldom pays for the transfers that it would cause.
// Where there are fewer placements than that would take steps, it tries them all instead.

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include <flowpass/core/disjoint_sets.hpp>
#include <flowpass/detail/keyed_id.hpp>
#include <flowpass/passes/detail/labelings.hpp>
#include <flowpass/passes/detail/place/fitting.hpp>
#include <flowpass/passes/detail/place/list_scheduler.hpp>
#include <flowpass/passes/detail/place/mover.hpp>
#include <flowpass/passes/detail/place/quick_run.hpp>

namespace flowpass::detail {

/// Joins the groups at the ends of the dearest arcs first, into bundles that cost at most `cap`.
constexpr std::vector<id> bundles_of(const placing& job, double cap, random_source& random) {
  constexpr double noise = 0.2;
  constexpr double least_saving = 0.1;  // As a share of the lighter bundle's load.
  std::vector<double> load(job.pin.size(), 0);
  for (id node = 0; node < job.size(); ++node) load[job.group[node]] += job.load(node, 0);
  std::vector<keyed_id> dearest;
  for (id at = 0; at < job.outputs.items.size(); ++at) {
    const place_arc& arc = job.arc(at);
    const auto readers = static_cast<double>(job.outputs[arc.source].size());
    const double saving = arc.time / readers * (1 + (noise * random.fraction()));
    if (arc.value != none && saving > 0) dearest.push_back({~std::bit_cast<std::uint64_t>(saving), at});
  }
  sort_by_key(dearest);
  disjoint_sets sets(count_of(load));
  for (const auto& [key, at] : dearest) {
    const id one = sets.root(job.group[job.arc(at).source]);
    const id other = sets.root(job.group[job.arc(at).target]);
    const bool pays = std::bit_cast<double>(~key) > least_saving * std::min(load[one], load[other]);
    if (one == other || load[one] + load[other] > cap || !pays) continue;
    sets.join(one, other);
    load[one] += load[other];
  }
  std::vector<id> bundle = job.group;
  for (id& number : bundle) number = sets.root(number);
  return bundle;
}

/// Every node that is free to go on `device`.
constexpr std::vector<id> all_on(const placing& job, id device) {
  std::vector<id> devices;
  devices.reserve(job.size());
  for (const id group : job.group) devices.push_back(job.pin[group] == none ? device : job.pin[group]);
  return devices;
}

/// The time that `device` would be busy with every free node.
constexpr double busy_with_all(const placing& job, id device) {
  double busy = 0;
  for (id node = 0; node < job.size(); ++node) {
    if (const id pin = job.pin[job.group[node]]; pin == none || pin == device) busy += job.load(node, device);
  }
  return busy;
}

/// The simulator's makespan, given a device for each step.
using placement_judge = callback<double, const std::vector<id>&>;

/// A step is one quick run. That knows no limits, so where there are some a `judge` corrects it.
class place_search {
 public:
  constexpr place_search(const placing& job, const placement_judge* judge, const search_effort& asked)
      : job_(job), judge_(judge), bound_(least_makespan(job)), budget_(usual_steps(job), asked) {
    for (id node = 0; node < job.size(); ++node) total_load_ += job.load(node, 0);
  }

  /// The fastest so far, or nothing.
  std::vector<id> best;

  constexpr void offer(const std::vector<id>& device) {
    measure(device);
    if (accepts(device, 0)) start_ = device;
  }

  /// Makes one list schedule at any effort. True if it has then tried every placement, so that nothing is left to do.
  constexpr bool try_first_placements() {
    try_list_schedule(0);
    if (try_every_placement()) return true;
    const double schedules = std::min(most_list_schedules, job_.size() / 2.0);
    const double steps =
        std::max(std::min(budget_.total(), schedules * list_steps), budget_.total() * least_list_share);
    for (id round = 1; budget_.used() + list_steps <= steps && is_worth_trying(); ++round) try_list_schedule(round);
    return false;
  }

  constexpr void move_pieces() {
    piece_mover mover(job_, std::move(start_), random_);
    const auto try_move = [&](double temperature, double /*done*/) {
      const bool is_legal = mover.move(chain_);
      if (is_legal) measure(mover.device);
      if (!is_legal || !accepts(mover.device, random_.allowance(temperature))) mover.undo();
      return is_legal ? 1 : illegal_move_steps;
    };
    anneal(budget_, budget_.left(), {.first = first_temperature()}, [&] { return is_worth_trying(); }, try_move);
  }

 private:
  static constexpr double list_steps = 5;  ///< What a list schedule counts for.
  static constexpr double illegal_move_steps = 0.1;
  static constexpr double most_list_schedules = 24;     ///< At the usual effort.
  static constexpr double least_list_share = 1.0 / 16;  ///< Of the steps, at a great effort.

  /// A small graph has little to try. A large one gets fewer too, so that the time grows more slowly than it does.
  static constexpr double usual_steps(const placing& job) {
    constexpr double most_steps = 320;
    constexpr double steps_for_each_node = 16;
    constexpr double visits = 1.5e6;  // Of nodes and arcs, in all the steps.
    const auto weight = static_cast<double>(job.size() + job.outputs.items.size());
    const double wanted = std::min(visits / std::max(weight, 1.0), steps_for_each_node * job.size());
    return std::clamp(wanted, 2 * list_steps, most_steps);
  }

  /// A search starts hotter if it has the moves to cool down in, and if each node is a greater part of the makespan.
  [[nodiscard]] constexpr double first_temperature() const {
    constexpr double typical_size = 200;
    constexpr double most_heat = 0.008;  // As a share of the makespan.
    constexpr double heat_for_each_sweep = 3e-5;
    const double heat = std::min(most_heat, heat_for_each_sweep * budget_.left() / job_.size());
    return shortest_ * heat * rough_power(typical_size / job_.size(), 0.5);
  }

  [[nodiscard]] constexpr bool is_worth_trying() const { return shortest_ > bound_ * (1 + rounding_slack); }

  /// From 1/16 to 4.
  constexpr double random_weight() { return rough_exp2((6 * random_.fraction()) - 4); }

  /// The rounds take turns in each part of the tactic, with periods that have no common factor.
  constexpr void try_list_schedule(id round) {
    constexpr double first_weight = 0.5;
    const bool is_plain = round == 1 || round == 4;
    tactic how{.by_readiness = round % 2 == 1, .contention = true};
    if (!is_plain) {
      how.traffic_weight = round == 0 ? first_weight : random_weight();
      how.later_traffic_weight = round == 0 ? first_weight : random_weight();
    }
    if (round % 7 == 6) how.devices = 2 + random_.below(job_.choices - 1);
    const double most_bundles = std::max(0.5 * job_.size() / job_.choices, 1.0);  // On one device.
    const double cap = total_load_ / job_.choices * rough_power(most_bundles, -random_.fraction());
    std::vector<id> bundle = job_.group;
    if (!is_plain && round % 3 != 0) bundle = bundles_of(job_, cap, random_);
    if (const auto made = list_scheduler(job_, bundle, how).run()) offer(made->device);
    budget_.spend(list_steps);
  }

  /// False if they are too many.
  constexpr bool try_every_placement() {
    std::vector<id> free_groups;
    for (id group = 0; group < job_.pin.size(); ++group) {
      if (job_.pin[group] == none) free_groups.push_back(group);
    }
    const labelings all(count_of(free_groups), job_.choices, job_.has_like_devices() && job_.links == nullptr);
    if (!all.are_at_most(budget_.total())) return false;
    const bool has_limits = !job_.barred.empty() || !job_.room.empty();
    std::vector<id> device = all_on(job_, 0);
    all.each([&](const std::vector<id>& chosen) {
      for (id at = 0; at < chosen.size(); ++at) {
        for (const id node : job_.members[free_groups[at]]) device[node] = chosen[at];
      }
      if (!has_limits || first_misplaced(job_, device) == none) offer(device);
      budget_.spend(1);
      return is_worth_trying();
    });
    return true;
  }

  constexpr void measure(const std::vector<id>& device) {
    run_.run(device);
    if (judge_ == nullptr) return;
    const double makespan = (*judge_)(device);
    run_.score += makespan - std::exchange(run_.makespan, makespan);
  }

  /// True if the search goes on from the placement that has just been run.
  constexpr bool accepts(const std::vector<id>& device, double allowance) {
    if (run_.makespan < shortest_ || best.empty()) {
      shortest_ = run_.makespan;
      best = device;
    }
    if (run_.score > score_ + allowance) return false;
    score_ = run_.score;
    run_.list_chain(chain_);
    return true;
  }

  const placing& job_;
  const placement_judge* judge_;
  double bound_;
  step_budget budget_;
  random_source random_;
  quick_run run_{job_};
  double total_load_ = 0;
  double shortest_ = unlimited;
  double score_ = unlimited;  ///< Of the placement that the search goes on from.
  std::vector<id> start_;
  std::vector<id> chain_;
};

}  // namespace flowpass::detail
