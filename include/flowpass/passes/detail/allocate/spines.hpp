#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/allocate/reach.hpp>
#include <flowpass/passes/detail/pack/packer.hpp>

// Lifetimes as intervals, where nodes run side by side: they are measured against one path, the spine.

namespace flowpass::detail {

/// An interval for each tenant, such that of two that do not meet, one is sure to be gone before the other is made.
///
/// The step k of the spine lasts from 2k + 1 to 2k + 2. Any other may start when the last of the spine before it ends,
/// and has ended when the first after it starts.
constexpr std::vector<buffer> intervals_along(const flags& spine, const tenancy& own, const memory_model& model,
                                              const steps& run, const adjacency& sure) {
  const std::vector<id> order = first_ids(run.size());
  const id end = (2 * run.size()) + 1;
  const std::vector<id> starts = longest_paths(zeros(run.size()), order, direction::forward, [&](id step, auto paths) {
    if (spine[step]) paths.offer(step, (2 * step) + 1);
    for (const id next : sure[step]) paths.offer(next, paths[step] + (spine[step] ? 1 : 0));
  });
  const auto sooner = [&](id step, auto paths) {
    if (spine[step]) paths.offer(step, (2 * step) + 2);
    for (const id next : sure[step]) paths.offer(step, paths[next] - (spine[next] ? 1 : 0));
  };
  const std::vector<id> ends =
      longest_paths(std::vector<id>(run.size(), end), order, direction::backward, sooner, std::greater<>{});
  std::vector<buffer> intervals = own.buffers;
  for (id at = 0; const tenant& occupant : own.tenants) {
    id last = model.stays[occupant.life] ? end : 0;
    for (const id user : model.users[occupant.life]) last = std::max(last, ends[run.of[user]]);
    intervals[at].lower = occupant.maker == none ? 0 : starts[occupant.maker];
    intervals[at++].upper = last;
  }
  return intervals;
}

/// The same where the spine is all the steps of the tenants' device. That must make them all.
constexpr std::vector<buffer> intervals_on(id device, const tenancy& own, const memory_model& model, const steps& run,
                                           device_reach& reach) {
  const id end = (2 * run.size()) + 1;
  const auto end_of = [&](id user) {
    if (model.device[user] == device) return (2 * run.of[user]) + 2;
    const id next = reach.first_after(run.of[user], device);
    return next == none ? end : (2 * next) + 1;
  };
  std::vector<buffer> intervals = own.buffers;
  for (id at = 0; const tenant& occupant : own.tenants) {
    id last = model.stays[occupant.life] ? end : 0;
    for (const id user : model.users[occupant.life]) last = std::max(last, end_of(user));
    intervals[at].lower = occupant.maker == none ? 0 : (2 * occupant.maker) + 1;
    intervals[at++].upper = last;
  }
  return intervals;
}

/// The path with the most weight.
constexpr flags heaviest_path(const adjacency& sure, const std::vector<std::int64_t>& weight) {
  const auto extend = [&](id step, auto paths) {
    for (const id next : sure[step]) paths.offer(step, weight[step] + paths[next]);
  };
  const auto most = longest_paths(weight, first_ids(sure.size()), direction::backward, extend);
  flags path(sure.size());
  for (auto step = static_cast<id>(std::ranges::max_element(most) - most.begin()); step != none;) {
    path.set(step);
    step = sure[step].empty() ? none : std::ranges::max(sure[step], {}, [&](id next) { return most[next]; });
  }
  return path;
}

/// Tenants in groups, each with intervals along a spine of its own and a part of the arena to itself.
struct spine_groups {
  std::vector<buffer> intervals;
  std::vector<id> group = std::vector<id>(intervals.size(), 0);
  id count = 1;

  [[nodiscard]] constexpr std::vector<buffer> members(id number) const {
    std::vector<buffer> found;
    for (id at = 0; at < intervals.size(); ++at) {
      if (group[at] == number) found.push_back(intervals[at]);
    }
    return found;
  }

  [[nodiscard]] constexpr extent peak() const {
    extent sum = 0;
    for (id number = 0; number < count; ++number) sum += sectioned(members(number)).peak;
    return sum;
  }
};

/// Adds spines through what the earlier ones measure badly, for as long as that lowers the sum of the peaks.
constexpr spine_groups group_by_spines(const tenancy& own, const memory_model& model, const steps& run,
                                       const adjacency& sure) {
  constexpr id most_spines = 64;
  constexpr std::int64_t least_gain =
      4;  // A tenant joins a new spine if its interval is that many times shorter there.
  std::vector<std::int64_t> weight(run.size(), 0);
  for (id at = 0; const tenant& occupant : own.tenants)
    weight[occupant.maker == none ? 0 : occupant.maker] += own.buffers[at++].size;
  const auto next_spine = [&] {
    const flags spine = heaviest_path(sure, weight);
    for (id step = 0; step < run.size(); ++step) weight[step] = spine[step] ? 0 : weight[step];
    return intervals_along(spine, own, model, run, sure);
  };
  spine_groups best{next_spine()};
  for (extent least = best.peak(); best.count < most_spines;) {
    spine_groups more = best;
    for (id at = 0; const buffer& item : next_spine()) {
      if (least_gain * (item.upper - item.lower) < more.intervals[at].upper - more.intervals[at].lower) {
        more.intervals[at] = item;
        more.group[at] = best.count;
      }
      ++at;
    }
    ++more.count;
    const extent peak = more.peak();
    if (peak >= least - (least / 100)) break;
    least = peak;
    best = std::move(more);
  }
  return best;
}

constexpr packed pack_along_spines(const spine_groups& groups, const search_effort& asked) {
  packed all{.offsets = std::vector<extent>(groups.intervals.size(), 0)};
  for (id number = 0; number < groups.count; ++number) {
    const double share = 1.0 / groups.count;
    const packed part = pack_buffers(groups.members(number), {}, asked.part(number * share, share));
    for (id at = 0, next = 0; at < all.offsets.size(); ++at) {
      if (groups.group[at] == number) all.offsets[at] = all.height + part.offsets[next++];
    }
    all.height += part.height;
  }
  return all;
}

}  // namespace flowpass::detail
