#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/place/choice.hpp>
#include <flowpass/passes/detail/place/questions.hpp>

namespace flowpass::detail {

/// Puts the user's answers into numbers, and searches them.
///
/// The quick model of the search does not know what a copy of written storage costs. So where that could matter there
/// are two searches, one with the readers tied to their storage and one without, and the simulator chooses. The lower
/// bound is that of neither, but of the ties that every legal placement has.
template <class Time, class Node, class Device, class CostOf, class Options>
class placer {
  using Ticks = ticks_t<Time>;
  using TransferTime = decltype(Options::transfer_time);
  using clock = transfer_clock<Time, Device, TransferTime, decltype(Options::control_latency)>;

 public:
  /// `devices` has those on offer, and gains those that only pins name.
  constexpr placer(const plan<Node>& source, const workload& work, id_table<Device>& devices, const CostOf& cost_of,
                   const Options& options, std::vector<double> held)
      : source_(source), work_(work), devices_(devices), cost_of_(cost_of), options_(options), held_(std::move(held)) {}

  double bound = 0;

  constexpr result<timed_placement<Ticks>, Node> run(bool by_heft) {
    const auto free = posed_with(ties::inseparable);
    if (!free) return free.error();
    if (auto found = find_bound(free->job)) return *found;
    std::optional<timed_placement<Ticks>> tied;
    if (has_writers()) tied = with_readers_tied(free->job, by_heft);
    if (tied && static_cast<double>(tied->makespan) <= bound) return checked(std::move(*tied));
    auto chosen = solved(*free, by_heft);
    if (tied && (!chosen || tied->makespan <= chosen->makespan)) return checked(std::move(*tied));
    if (!chosen) return source_.named(chosen.error());
    return checked(std::move(*chosen));
  }

 private:
  struct posed {
    placing job;
    std::vector<Ticks> costs;
    std::vector<id> start;  ///< By step, or empty.
  };

  [[nodiscard]] constexpr bool has_writers() const {
    bool found = false;
    if (work_.state.empty()) return found;
    each_edge(*work_.graph, [&](id edge, const edge_record& /*it*/) { found = found || work_.state.may_write(edge); });
    return found;
  }

  constexpr result<posed, Node> posed_with(ties kept) {
    placing job{.work = &work_, .choices = choices_, .devices = devices_.size(), .room = room_};
    std::vector<id> pins = pins_;
    for (id node = 0; node < pins.size() && kept == ties::required; ++node) {
      if (host_of(work_, node) != node) pins[node] = none;  // It will not run there.
    }
    auto found = form_groups(job, kept, {std::move(pins), start_}, told_, held_);
    if (!found) found = ask_barred(job, source_, devices_, options_.not_on);
    if (found) return source_.named(*found);
    auto costs = ask_costs<Time>(job, source_, devices_, cost_of_);
    if (!costs) return costs.error();
    if (!links_are_alike<TransferTime>) job.links = &links_;
    job.connect(links_);
    std::vector<id> start;
    if (!start_.empty()) start = job.by_step(start_);
    if (const id step = start.empty() ? none : first_misplaced(job, start); step != none)
      return source_.named({.what = fault::bad_start, .nodes = {job.listed.node[step]}});
    return posed{std::move(job), std::move(*costs), std::move(start)};
  }

  /// Only state and loops tie more than is required.
  constexpr std::optional<error<Node>> find_bound(const placing& free) {
    if (work_.state.empty() && work_.graph->frames == 1) {
      bound = least_makespan(free);
      return {};
    }
    const auto loosest = posed_with(ties::required);
    if (!loosest) return loosest.error();
    bound = least_makespan(loosest->job);
    return {};
  }

  /// Nothing if that ties no more than `free` does, or breaks a limit.
  constexpr std::optional<timed_placement<Ticks>> with_readers_tied(const placing& free, bool by_heft) {
    const auto tied = posed_with(ties::readers);
    if (!tied || tied->job.group == free.group) return {};
    effort_.span = 0.5;
    auto found = solved(*tied, by_heft);
    effort_.from = 0.5;
    if (!found) return {};
    return std::move(*found);
  }

  /// HEFT knows nothing of the end of a loop's body, so with loops its times are the simulator's.
  constexpr result<timed_placement<Ticks>, id> solved(const posed& it, bool by_heft) {
    std::optional<timed_placement<Ticks>> chosen;
    if (by_heft) chosen = heft_placement<Ticks>(it.job);
    if (chosen && work_.graph->frames > 1) return simulated(it.job, it.costs, clock_, std::move(chosen->device));
    if (chosen) return std::move(*chosen);
    const auto best = searched_placement(it.job, it.start, held_, least_makespan(it.job), effort_);
    if (!best) return best.error();
    return best_simulated(it.job, it.costs, clock_, it.start, *best);
  }

  [[nodiscard]] constexpr result<timed_placement<Ticks>, Node> checked(timed_placement<Ticks> chosen) const {
    if (clock_.failed) return error<Node>{.what = fault::bad_transfer_time};
    if (is_saturated(chosen.makespan)) return error<Node>{.what = fault::overflow};
    return chosen;
  }

  const plan<Node>& source_;
  const workload& work_;
  id_table<Device>& devices_;
  const CostOf& cost_of_;
  const Options& options_;
  std::vector<double> held_;
  id choices_ = devices_.size();
  std::vector<id> pins_ = ask_pins(source_, options_.pinned, devices_);
  std::vector<id> start_ = ask_start(source_, options_.start_from, devices_);
  std::vector<double> room_ = ask_room(devices_, options_.memory_limit);
  sites told_{source_, unset{}, options_.group_of};
  clock clock_{&devices_, &options_.transfer_time, options_.control_latency};
  clocked_links<clock> links_{clock_};
  search_effort effort_{options_.effort, options_.progress};
};

}  // namespace flowpass::detail
