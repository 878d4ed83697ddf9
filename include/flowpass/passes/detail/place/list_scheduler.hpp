#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/place/free_time.hpp>
#include <flowpass/passes/detail/place/problem.hpp>

namespace flowpass::detail {

/// How a list scheduler sees the machine. The default is HEFT's way.
struct tactic {
  /// Takes nodes as they become ready and leaves gaps empty, as a device that runs the first ready node does. Otherwise
  /// it goes by falling rank, into the first gap that fits.
  bool by_readiness = false;
  bool contention = false;          ///< A channel carries one transfer at a time, and a value goes to a device once.
  double traffic_weight = 0;        ///< What the transfers that a choice causes count for, besides their delay.
  double later_traffic_weight = 0;  ///< What those count for that it is likely to cause later.
  id devices = none;                ///< It uses no more than this many, where it can choose.
};

/// Puts one node after another on the device where it would finish first.
class list_scheduler {
 public:
  /// Nodes with the same number in `bundle` get one device, as far as their groups allow.
  constexpr list_scheduler(const placing& job, const std::vector<id>& bundle, const tactic& how)
      : job_(job), bundle_(bundle), how_(how), choices_(std::min(how.devices, job.choices)) {
    made_.device.assign(job.size(), none);
    made_.start.assign(job.size(), 0);
    for (id number = 0; number < job.pin.size(); ++number) {
      if (job.pin[number] != none) settle_anywhere(number, job.pin[number]);
    }
    for (id device = 0; device < choices_ && choices_ > most_scanned; ++device) idlest_.push({0, device});
    rank_nodes();
  }

  /// Nothing if the memory ran out.
  constexpr std::optional<candidate> run() && {
    ready_loop(job_.successors, *this);
    for (id node = 0; node < job_.size() && !failed_; ++node) settle_anywhere(job_.group[node], 0);
    if (failed_) return {};
    return std::move(made_);
  }

  constexpr void offer(id node, bool is_ready, id after) {
    if (after != none) ready_[node] = std::max(ready_[node], finish_[after]);
    if (is_ready) open_.push({how_.by_readiness ? ready_[node] : -rank_[node], node});
  }

  constexpr id take() {
    if (open_.empty() || failed_) return none;
    const id node = open_.pop().second;
    if (!can_wait(node)) place(node);
    return node;
  }

 private:
  using opening = free_time<double>::opening;

  /// Of more devices than this, only the likely ones are tried.
  static constexpr id most_scanned = 8;

  /// HEFT's upward rank: the longest path from each node to the end, with costs and transfers averaged over the
  /// devices.
  constexpr void rank_nodes() {
    const id kinds = std::min(job_.loads_per_node, job_.choices);
    rank_ = longest_paths(ready_, first_ids(job_.size()), direction::backward, [&](id node, auto ranks) {
      double load = 0;
      for (id device = 0; device < kinds; ++device) load += job_.load(node, device) / kinds;
      bundle_load_[bundle_[node]] += load;
      ranks.offer(node, load);
      for (const place_arc& arc : job_.outputs[node]) {
        const double travel = bundle_[node] == bundle_[arc.target] ? 0 : arc.time;
        ranks.offer(node, load + travel + std::max(arc.delay, 0.0F) + ranks[arc.target]);
      }
      if (load > 0) is_busy_.set(job_.group[node]);
    });
  }

  /// A source that takes no time, such as a weight, goes wherever its first reader does.
  [[nodiscard]] constexpr bool can_wait(id node) const {
    const auto is_own = [&](id at) { return job_.group[job_.arc(at).source] == job_.group[node]; };
    return made_.device[node] == none && !is_busy_[job_.group[node]] && std::ranges::all_of(job_.inputs[node], is_own);
  }

  [[nodiscard]] constexpr bool fits(id number, id device) const {
    return job_.allows(number, device) && (job_.room.empty() || used_[device] + job_.held[number] <= job_.room[device]);
  }

  constexpr void settle(id number, id device) {
    used_[device] += job_.held[number];
    for (const id node : job_.members[number]) made_.device[node] = device;
  }

  constexpr void settle_anywhere(id number, id first) {
    if (made_.device[job_.members[number][0]] != none) return;
    for (id tried = 0; tried < job_.devices; ++tried) {
      const id device = (first + tried) % job_.devices;
      if (!fits(number, device)) continue;
      settle(number, device);
      return;
    }
    failed_ = true;
  }

  /// When an arc's value could be on `device`, and how long it would newly travel. With `book`, the channel is taken.
  constexpr std::pair<double, double> arrival(const place_arc& arc, id device, bool book) {
    const id from = made_.device[arc.source];
    const double sent = finish_[arc.source];
    if (from == device || from == none) return {sent, 0};
    const double length = job_.time(arc, from, device);
    if (!how_.contention || arc.value == none || length == 0) return {sent + length, length};
    if (const id known = copies_.find(arc.source, 0, device, arc.value); known != none) return {arrived_[known], 0};
    const id channel = book ? channels_.intern(from, device) : channels_.find(from, device);
    if (channel == none) return {sent + length, length};
    if (channel + job_.devices == calendars_.size()) calendars_.resize(calendars_.size() + 1, {});
    const opening at = open_on(channel + job_.devices, sent, length);
    if (book) {
      occupy(channel + job_.devices, at, length);
      copies_.intern(arc.source, 0, device, arc.value);
      arrived_.push_back(at.start + length);
    }
    return {at.start + length, length};
  }

  [[nodiscard]] constexpr opening open_on(id calendar, double ready, double length) const {
    return how_.by_readiness ? calendars_[calendar].find_at_end(ready) : calendars_[calendar].find(ready, length);
  }

  constexpr void occupy(id calendar, opening at, double length) {
    if (how_.by_readiness) {
      calendars_[calendar].occupy_until(at.start + length);
    } else {
      calendars_[calendar].occupy(at, length);
    }
  }

  /// The first opening, and the time of the transfers that it needs.
  constexpr std::pair<opening, double> attempt(id node, id device, bool book) {
    double ready = ready_[node];
    double traffic = 0;
    for (const id at : job_.inputs[node]) {
      const auto [time, length] = arrival(job_.arc(at), device, book);
      ready = std::max({ready, time, finish_[job_.arc(at).source] + job_.arc(at).delay});
      traffic += length;
    }
    return {open_on(device, ready, job_.load(node, device)), traffic};
  }

  /// A reader of this node that also reads one on another device will need a transfer, unless this node goes there.
  constexpr void note_later_savings(id node) {
    for (const place_arc& arc : job_.outputs[node]) {
      if (arc.value == none || job_.inputs[arc.target].size() > most_scanned) continue;
      for (const id at : job_.inputs[arc.target]) {
        const place_arc& other = job_.arc(at);
        const id there = home_[bundle_[other.source]];
        if (other.value == none || there == none) continue;
        later_saving_[there] += std::min(arc.time, other.time) / static_cast<double>(job_.outputs[node].size());
        likely_.push_back(there);
      }
    }
  }

  /// The devices of a few inputs, and the one that is free first.
  constexpr void list_likely(id node) {
    const std::span<const id> inputs = job_.inputs[node];
    for (const id at : inputs.first(std::min<std::size_t>(inputs.size(), most_scanned))) {
      if (const id device = made_.device[job_.arc(at).source]; device != none) likely_.push_back(device);
    }
    const auto free_at = [&](id device) { return calendars_[device].find_at_end(0).start + load_to_come_[device]; };
    while (idlest_.top().first < free_at(idlest_.top().second)) {
      const id device = idlest_.pop().second;
      idlest_.push({free_at(device), device});
    }
    likely_.push_back(idlest_.top().second);
  }

  constexpr id best_device(id node) {
    const bool brings_others = bundle_load_[bundle_[node]] > job_.load(node, 0) && job_.loads_per_node == 1;
    std::pair<double, id> best{unlimited, none};
    tried_.clear();
    const auto consider = [&](id device) {
      if (!fits(job_.group[node], device) || !tried_.insert(device)) return;
      const auto [at, traffic] = attempt(node, device, false);
      const double for_traffic = (how_.traffic_weight * traffic) - (how_.later_traffic_weight * later_saving_[device]);
      const double penalty = for_traffic + (brings_others ? load_to_come_[device] : 0);
      best = std::min(best, {at.start + job_.load(node, device) + penalty, device});
    };
    if (how_.later_traffic_weight > 0) note_later_savings(node);
    const bool scans = choices_ <= most_scanned || job_.loads_per_node > 1 || job_.links != nullptr || !how_.contention;
    if (!scans) {
      list_likely(node);
      for (std::size_t back = 1; back <= std::min(likely_.size(), 2 * std::size_t{most_scanned}); ++back)
        consider(likely_[likely_.size() - back]);
    }
    for (id device = 0; device < job_.choices && ((scans && device < choices_) || best.second == none); ++device)
      consider(device);
    for (const id device : likely_) later_saving_[device] = 0;
    likely_.clear();
    return best.second;
  }

  constexpr void place(id node) {
    id& home = home_[bundle_[node]];
    id device = made_.device[node];
    if (device == none) {
      device = home != none && fits(job_.group[node], home) ? home : best_device(node);
      failed_ = device == none;
      if (failed_) return;
      settle(job_.group[node], device);
    }
    if (home == none) {
      home = device;
      load_to_come_[home] += bundle_load_[bundle_[node]];
    }
    load_to_come_[home] -= job_.load(node, device);
    for (const id at : job_.inputs[node]) settle_anywhere(job_.group[job_.arc(at).source], device);
    const opening at = attempt(node, device, true).first;
    occupy(device, at, job_.load(node, device));
    made_.start[node] = at.start;
    finish_[node] = at.start + job_.load(node, device);
    made_.makespan = std::max(made_.makespan, finish_[node]);
  }

  const placing& job_;
  const std::vector<id>& bundle_;
  tactic how_;
  id choices_;
  candidate made_;
  bool failed_ = false;
  std::vector<double> ready_ = std::vector<double>(job_.size(), 0);
  std::vector<double> finish_ = ready_;
  std::vector<double> rank_;
  flags is_busy_;  ///< The groups that take some time.
  std::vector<double> bundle_load_ = ready_;
  std::vector<id> home_ = std::vector<id>(job_.size(), none);  ///< The device of each bundle.
  std::vector<double> used_ = std::vector<double>(job_.devices, 0);
  std::vector<double> load_to_come_ = used_;  ///< For each device: the load of its bundles that is still to come.
  std::vector<double> later_saving_ = used_;  ///< For each device: the traffic that choosing it would save.
  /// Of the devices, then of the channels.
  std::vector<free_time<double>> calendars_ = std::vector<free_time<double>>(job_.devices, free_time<double>{});
  channel_numbers channels_{job_.devices};
  outlet_table copies_;
  std::vector<double> arrived_;  ///< For each of `copies_`.
  heap<std::pair<double, id>> open_;
  heap<std::pair<double, id>> idlest_;
  std::vector<id> likely_;
  marks tried_;
};

}  // namespace flowpass::detail
