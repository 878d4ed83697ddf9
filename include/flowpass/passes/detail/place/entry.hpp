#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/sized_workload.hpp>
#include <flowpass/passes/detail/place/choice.hpp>
#include <flowpass/passes/detail/place/posing.hpp>

namespace flowpass::detail {

/// Poses the problem, and searches it.
///
/// The quick model of the search does not know what a copy of written storage costs. So where that could matter there
/// are two searches, one with the readers tied to their storage and one without, and the simulator chooses. The lower
/// bound is that of neither, but of the ties that every legal placement has.
template <number Ticks>
class placer {
 public:
  constexpr placer(const workload& work, const place_question<Ticks>& question, transfer_clock<Ticks>& clock,
                   const link_times& links, const sharing& shared)
      : work_(work), shared_(shared), question_(question), clock_(clock), links_(links) {}

  constexpr result<timed_placement<Ticks>, id> run() {
    const auto free = posed_with(ties::inseparable);
    if (!free) return free.error();
    if (auto found = find_bound(free->job)) return *found;
    std::optional<timed_placement<Ticks>> tied;
    if (has_writers()) tied = with_readers_tied(free->job);
    if (tied && static_cast<double>(tied->makespan) <= bound_) return checked(std::move(*tied));
    auto chosen = solved(*free);
    if (tied && (!chosen || tied->makespan <= chosen->makespan)) return checked(std::move(*tied));
    if (!chosen) return chosen.error();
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
    each_edge(*work_.graph,
              [&](id edge, const edge_record& /*ends*/) { found = found || work_.state.may_write(edge); });
    return found;
  }

  constexpr result<posed, id> posed_with(ties kept) {
    placing job{.work = &work_,
                .shared = &shared_,
                .choices = question_.choices,
                .devices = question_.devices,
                .room = question_.room};
    std::vector<id> pins = question_.pins;
    for (id node = 0; node < pins.size() && kept == ties::required; ++node) {
      if (host_of(work_, node) != node) pins[node] = none;  // It will not run there.
    }
    auto found = form_groups(job, kept, {std::move(pins), question_.start}, *question_.groups, question_.held);
    if (!found && question_.not_on != nullptr) found = bar_devices(job, *question_.not_on);
    if (found) return *found;
    if (question_.costs_differ) job.loads_per_node = job.devices;
    auto costs = list_costs(job, *question_.cost);
    if (!costs) return costs.error();
    if (question_.links_differ) job.links = &links_;
    job.connect(links_);
    std::vector<id> start;
    if (!question_.start.empty()) start = job.by_step(question_.start);
    if (const id step = start.empty() ? none : first_misplaced(job, start); step != none)
      return problem{.what = fault::bad_start, .nodes = {job.listed.node[step]}};
    return posed{std::move(job), std::move(*costs), std::move(start)};
  }

  /// Only state and loops tie more than is required.
  constexpr std::optional<problem> find_bound(const placing& free) {
    if (work_.state.empty() && work_.graph->frames == 1) {
      bound_ = least_makespan(free);
      return {};
    }
    const auto loosest = posed_with(ties::required);
    if (!loosest) return loosest.error();
    bound_ = least_makespan(loosest->job);
    return {};
  }

  /// Nothing if that ties no more than `free` does, or breaks a limit.
  constexpr std::optional<timed_placement<Ticks>> with_readers_tied(const placing& free) {
    const auto tied = posed_with(ties::readers);
    if (!tied || tied->job.group == free.group) return {};
    effort_.span = 0.5;
    auto found = solved(*tied);
    effort_.from = 0.5;
    if (!found) return {};
    return std::move(*found);
  }

  /// HEFT knows nothing of the end of a loop's body, which arm runs, or limits, so its times are then the simulator's.
  constexpr result<timed_placement<Ticks>, id> solved(const posed& asked) {
    std::optional<timed_placement<Ticks>> chosen;
    if (question_.by_heft) chosen = heft_placement<Ticks>(asked.job);
    if (chosen && (work_.graph->frames > 1 || work_.graph->has_bodies() || shared_.matters()))
      return simulated(asked.job, asked.costs, clock_, std::move(chosen->device));
    if (chosen) return std::move(*chosen);
    const auto judge = make_callback<placement_judge>([&](const std::vector<id>& device) {
      return static_cast<double>(simulated(asked.job, asked.costs, clock_, asked.job.by_id(device)).makespan);
    });
    const auto best =
        searched_placement(asked.job, asked.start, question_.held, shared_.matters() ? &judge : nullptr, effort_);
    if (!best) return best.error();
    return best_simulated(asked.job, asked.costs, clock_, asked.start, *best);
  }

  [[nodiscard]] constexpr result<timed_placement<Ticks>, id> checked(timed_placement<Ticks> chosen) const {
    if (clock_.failed) return problem{.what = fault::bad_transfer_time};
    chosen.lower_bound = std::min(saturating_cast<Ticks>(bound_), chosen.makespan);
    return chosen;
  }

  const workload& work_;
  const sharing& shared_;
  const place_question<Ticks>& question_;
  transfer_clock<Ticks>& clock_;
  const link_times& links_;
  search_effort effort_ = question_.effort;
  double bound_ = 0;
};

template <number Ticks>
FLOWPASS_ENTRY result<timed_placement<Ticks>, id> find_placement(const basic_plan& source,
                                                                 const place_question<Ticks>& question) {
  const auto work = sized_workload(source, {.edge_bytes = question.edge_bytes}, *question.fill_in_runs);
  if (!work) return work.error();
  if (const auto found = find_reentry(source.records(), work->frames)) return *found;
  auto claims = claims_of(source.records(), question.limits);
  if (!claims) return claims.error();
  const sharing shared{.claims = std::move(*claims)};
  transfer_clock<Ticks> clock = question.clock;
  const auto links = make_callback<link_times>([&clock](const std::uint64_t* bytes, id from, id to) {
    return static_cast<double>(bytes == nullptr ? clock.signal(from, to) : clock.transfer(*bytes, from, to));
  });
  return placer<Ticks>(*work, question, clock, links, shared).run();
}

#if defined(FLOWPASS_COMPILED)
template result<timed_placement<std::int64_t>, id> find_placement(const basic_plan&,
                                                                  const place_question<std::int64_t>&);
template result<timed_placement<double>, id> find_placement(const basic_plan&, const place_question<double>&);
#endif

}  // namespace flowpass::detail
