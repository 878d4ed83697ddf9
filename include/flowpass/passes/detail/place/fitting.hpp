#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <flowpass/detail/keyed_id.hpp>
#include <flowpass/passes/detail/place/problem.hpp>

// Placements that heed only memory, pins and the devices that a node cannot use.

namespace flowpass::detail {

/// First fit, the pinned and then the largest groups first, going back on its choices for a while.
class group_fitter {
 public:
  constexpr explicit group_fitter(const placing& job) : job_(job) {
    for (id number = 0; number < job.pin.size(); ++number)
      turns_.push_back({job.pin[number] != none ? 0 : ~static_cast<std::uint64_t>(job.held[number]), number});
    sort_by_key(turns_);
  }

  /// A device for each node.
  [[nodiscard]] constexpr std::optional<std::vector<id>> fit(std::vector<double> room) const {
    std::vector<id> choice(turns_.size(), none);
    std::size_t retreats = std::is_constant_evaluated() ? 100 : 100'000;
    for (std::size_t at = 0; at < turns_.size();) {
      const id number = turns_[at].item;
      if (choice[at] != none) room[choice[at]] += job_.held[number];
      choice[at] = next_device(number, choice[at] + 1, room);
      if (choice[at] != none) {
        room[choice[at++]] -= job_.held[number];
      } else if (at-- == 0 || retreats-- == 0) {
        return {};
      }
    }
    std::vector<id> device(job_.size(), 0);
    for (std::size_t at = 0; at < turns_.size(); ++at) {
      for (const id node : job_.members[turns_[at].item]) device[node] = choice[at];
    }
    return device;
  }

  /// Why nothing fits, with the least limit for every device under which something does.
  [[nodiscard]] constexpr problem fault_of(const std::vector<double>& held_by_node) const {
    std::int64_t fails = -1;
    std::int64_t fits = 0;
    for (const double bytes : job_.held) fits += static_cast<std::int64_t>(bytes);
    while (fits - fails > 1) {
      const std::int64_t limit = fails + ((fits - fails) / 2);
      if (fit(std::vector<double>(job_.devices, static_cast<double>(limit)))) {
        fits = limit;
      } else {
        fails = limit;
      }
    }
    for (const keyed_id& turn : turns_) {
      if (next_device(turn.item, 0, job_.room) != none) continue;
      const auto held = [&](id step) { return held_by_node[job_.listed.node[step]]; };
      return {fault::node_too_large, {job_.listed.node[std::ranges::max(job_.members[turn.item], {}, held)]}, fits};
    }
    return {.what = fault::memory_too_small, .number = fits};
  }

 private:
  /// Of devices that are alike and have the same room, only the first is tried.
  [[nodiscard]] constexpr id next_device(id number, id first, const std::vector<double>& room) const {
    for (id device = first; device < job_.devices; ++device) {
      const bool is_repeat = first > 0 && job_.barred.empty() && room[device] == room[first - 1];
      if (!is_repeat && job_.allows(number, device) && job_.held[number] <= room[device]) return device;
    }
    return none;
  }

  const placing& job_;
  std::vector<keyed_id> turns_;
};

/// A node of a group that has no device to go to. `culprit` has, for each group, a node that bars some.
constexpr std::optional<problem> find_homeless(const placing& job, const std::vector<id>& culprit) {
  for (id number = 0; number < job.pin.size() && !job.barred.empty(); ++number) {
    id device = 0;
    while (device < job.devices && !job.allows(number, device)) ++device;
    if (device == job.devices) return problem{.what = fault::cannot_run, .nodes = {culprit[number]}};
  }
  return {};
}

/// A step at which a placement breaks a rule.
constexpr id first_misplaced(const placing& job, const std::vector<id>& device) {
  std::vector<double> used(job.devices, 0);
  for (id number = 0; number < job.pin.size(); ++number) {
    const id home = device[job.members[number][0]];
    if (home != none) used[home] += job.held[number];
    for (const id node : job.members[number]) {
      if (home == none || device[node] != home || !job.allows(number, home)) return node;
      if (!job.room.empty() && used[home] > job.room[home]) return node;
    }
  }
  return none;
}

}  // namespace flowpass::detail
