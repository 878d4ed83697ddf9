#pragma once

// Offsets for the stores of each device, by the cheapest method that is safe for the run.
//
// Stores that overwrite each other, or are tied, are joined into one tenant of the arena. If the nodes run one after
// another, a tenant's life is an interval, and `pack` does the rest. If some run side by side, two tenants may share
// bytes only if one is sure to be gone before the other is made. A table of such pairs says that exactly. Where there
// are too many, lives are measured as intervals against one path, which errs only on the safe side.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/allocate/races.hpp>
#include <flowpass/passes/detail/allocate/spines.hpp>

namespace flowpass::detail {

/// The offsets of all stores, and for each device the size of its arena.
struct found_arenas {
  std::vector<extent> offsets = {};
  std::vector<buffer> lifetimes = {};
  std::vector<packed> arenas = {};  ///< Without their offsets.
  std::vector<high_water> peaks = {};
};

class arena_planner {
 public:
  /// `model` must be in the `units` of the run.
  constexpr arena_planner(const basic_plan& source, const memory_model& model, const numbered_run& given,
                          const run_units& units, std::optional<std::uint64_t> capacity)
      : model_(model), run_(source, given.order), capacity_(capacity) {
    const auto is_first = [&](id node) { return given.stream[node] == 0; };
    has_streams_ = !given.stream.empty() && !(std::ranges::all_of(model.stores, is_first, &store::born) &&
                                              std::ranges::all_of(model.users.items, is_first));
    has_races_ = has_streams_ || (given.stream.empty() && has_remote_users());
    if (has_races_ || has_leftovers(model.overwrites)) sure_ = sure_order(source, model, run_, given, units);
  }

  constexpr result<found_arenas, id> run(const search_effort& asked) const {
    lifetimes ideal(model_, run_);
    std::vector<overwrite> allowed = ideal.possible_overwrites();
    if (has_races_) drop_racing(allowed, model_, run_, sure_);
    const lifetimes chosen = with_best_overwrites(ideal, allowed);
    ideal.apply(allowed);
    std::vector<tenancy> tight;
    if (has_leftovers(allowed)) tight = tenancies_of(ideal, run_, leftover::freed);

    found_arenas found{std::vector<extent>(model_.stores.size(), 0), chosen.of_store, {}, ideal.peaks()};
    double done = 0;
    const std::vector<tenancy> plain = tenancies_of(chosen, run_, leftover::kept);
    reaches reach = reaches_for(plain, tight);
    for (id device = 0; const tenancy& own : plain) {
      const double share = static_cast<double>(own.tenants.size()) / static_cast<double>(model_.stores.size() + 1);
      const search_effort part = model_.devices > 1 ? asked.part(std::exchange(done, done + share), share) : asked;
      const extent peak = found.peaks[device].bytes;
      packed made = pack_device(own, device, peak, reach, part);
      if (made.offsets.size() == own.tenants.size()) record(own, chosen, made, found);
      if (reach.tight_makers && is_worth_repacking(tight[device], made, peak)) {
        packed other = pack_by_races(tight[device], device, peak, *reach.tight_makers, {part.effort});
        if (other.height < made.height) record(tight[device], ideal, made = std::move(other), found);
      }
      // What was proved of the tenants does not hold if the stores could be joined into others.
      made.bound = std::max(allowed.empty() && model_.ties.empty() ? made.bound : 0, peak);
      if (is_over_capacity(made.height)) return misfit_on(device, ideal, made);
      found.arenas.push_back({.height = made.height, .bound = made.bound});
      ++device;
    }
    return found;
  }

 private:
  /// What the packers of all devices share. Each is there only if the run calls for it.
  struct reaches {
    std::optional<device_reach> devices = {};
    std::optional<maker_reach> makers = {};
    std::optional<maker_reach> tight_makers = {};
  };

  [[nodiscard]] constexpr reaches reaches_for(const std::vector<tenancy>& plain,
                                              const std::vector<tenancy>& tight) const {
    reaches made;
    if (has_races_ && !has_streams_) made.devices.emplace(plain, model_, run_, sure_);
    if (has_streams_) made.makers.emplace(plain, race_table::most_tenants, model_, run_, sure_);
    if (!tight.empty()) made.tight_makers.emplace(tight, race_table::most_tenants, model_, run_, sure_);
    return made;
  }

  [[nodiscard]] constexpr bool has_leftovers(const std::vector<overwrite>& overwrites) const {
    return !model_.ties.empty() || std::ranges::any_of(overwrites, [&](const overwrite& one) {
      return model_.stores[one.made].bytes < model_.stores[one.old].bytes;
    });
  }

  [[nodiscard]] constexpr bool is_over_capacity(extent bytes) const {
    return capacity_ && std::cmp_greater(bytes, *capacity_);
  }

  /// A height that ends the search.
  [[nodiscard]] constexpr extent goal_for(extent peak) const {
    return capacity_ ? static_cast<extent>(std::min(*capacity_, too_many_bytes)) : peak;
  }

  [[nodiscard]] constexpr bool is_worth_repacking(const tenancy& tight, const packed& made, extent peak) const {
    return made.height > goal_for(peak) && !is_over_capacity(peak) &&
           tight.tenants.size() <= race_table::most_tenants && std::ranges::any_of(tight.tenants, &tenant::is_heir);
  }

  [[nodiscard]] constexpr packed pack_by_races(const tenancy& own, id device, extent peak, maker_reach& reach,
                                               const search_effort& asked) const {
    return race_packer(own, race_table(own, device, model_, run_, reach)).run(goal_for(peak), asked);
  }

  static constexpr void record(const tenancy& own, const lifetimes& lives, const packed& made, found_arenas& found) {
    for (id at = 0; at < own.tenants.size(); ++at) {
      const id end = lives.successor[own.tenants[at].last];
      for (id store = own.tenants[at].first; store != end; store = lives.successor[store]) {
        found.offsets[store] = made.offsets[at];
        found.lifetimes[store] = lives.of_store[store];
      }
    }
  }

  [[nodiscard]] constexpr bool has_remote_users() const {
    return model_.devices > 1 && std::ranges::any_of(model_.stores, [&](const store& storage) {
             return std::ranges::any_of(model_.users[storage.life],
                                        [&](id user) { return model_.device[user] != storage.device; });
           });
  }

  [[nodiscard]] constexpr packed pack_device(const tenancy& own, id device, extent peak, reaches& reach,
                                             const search_effort& asked) const {
    if (own.tenants.empty()) return {};
    if (is_over_capacity(peak)) return {.height = peak};
    if (reach.devices) return pack_buffers(intervals_of(own, device, *reach.devices), capacity_, asked);
    if (!reach.makers) return pack_buffers(own.buffers, capacity_, asked);
    if (own.tenants.size() > race_table::most_tenants)
      return pack_along_spines(group_by_spines(own, model_, run_, sure_), asked);
    return pack_by_races(own, device, peak, *reach.makers, asked);
  }

  /// Lifetimes against the steps of one device. A body may start a tenant's life on another.
  [[nodiscard]] constexpr std::vector<buffer> intervals_of(const tenancy& own, id device, device_reach& reach) const {
    const auto is_here = [&](id step) { return step == none || model_.device[run_.node[step]] == device; };
    if (std::ranges::all_of(own.tenants, is_here, &tenant::maker))
      return intervals_on(device, own, model_, run_, reach);
    flags spine(run_.size());
    for (id step = 0; step < run_.size(); ++step) spine.set(step, is_here(step));
    return intervals_along(spine, own, model_, run_, sure_);
  }

  [[nodiscard]] constexpr problem misfit_on(id device, const lifetimes& lives, const packed& made) const {
    std::vector<buffer> own = lives.of_store;
    for (id at = 0; at < own.size(); ++at) own[at].size = model_.stores[at].device == device ? own[at].size : 0;
    problem why = misfit(own, made, capacity_.value_or(0));
    for (id& culprit : why.nodes) culprit = model_.stores[culprit].made.maker;
    return why;
  }

  const memory_model& model_;
  steps run_;
  std::optional<std::uint64_t> capacity_;
  bool has_streams_ = false;
  bool has_races_ = false;  ///< Some storage is used by nodes that do not run one after another.
  adjacency sure_;          ///< Empty where no packer needs it.
};

}  // namespace flowpass::detail
