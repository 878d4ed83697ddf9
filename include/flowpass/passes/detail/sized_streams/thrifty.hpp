#pragma once

// List scheduling within a limit on memory, which cannot deadlock.
//
// The units are numbered in an order whose peak is within the limit. One may start out of its turn only if all that
// are left could then still run one by one, in that order, as in the banker's algorithm. A tree holds what each of them
// would find alive. To start early adds a unit's bytes to all before it, so one look at the tree tells if it may.

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/sized_streams/needs.hpp>
#include <flowpass/passes/detail/sized_streams/range_tree.hpp>
#include <flowpass/passes/detail/streams/patient.hpp>

namespace flowpass::detail {

/// Which of the ready units goes first.
struct thrift_policy {
  bool by_path = false;  ///< That with the longest remaining path, and not that with the least number.
  id window = none;      ///< None takes bytes while it is further than this ahead of the first that has not started.
};

struct thrifty_run {
  std::vector<id> started = {};
  std::vector<buffer> lives = {};  ///< For each lot, counted in starts.
  double makespan = 0;
  extent peak = 0;
};

/// The bytes that are alive now, and those that would be at each unit that is left if these ran one by one.
class memory_forecast {
 public:
  constexpr memory_forecast(const stream_problem& problem, const memory_needs& needs)
      : problem_(&problem), needs_(&needs) {
    for (id at = 0; at < on_device_.items.size(); ++at) place_[on_device_.items[at]] = at;
    for (id number = 0; number < needs.lots.size(); ++number) {
      const lot& room = needs.lots[number];
      (room.taker == none ? alive_[room.device] : taken_[room.taker]) += room.bytes;
      ends_[number] = room.stays ? on_device_.first[room.device + 1] : place_after(room.device, needs.users[number][0]);
      tree_.add(room.taker == none ? on_device_.first[room.device] : place_[room.taker], ends_[number], room.bytes);
    }
  }

  /// The peak if all run one by one. It is asked before any has started.
  [[nodiscard]] constexpr extent least_limit() const {
    return place_.empty() ? 0 : tree_.greatest(0, count_of(place_));
  }
  [[nodiscard]] constexpr extent alive_on(id device) const { return alive_[device]; }
  [[nodiscard]] constexpr extent taken_by(id unit) const { return taken_[unit]; }
  [[nodiscard]] constexpr bool has_started(id unit) const { return started_[unit]; }

  /// The first unit of a device that has not started, or `none`.
  [[nodiscard]] constexpr id next_on(id device) const {
    return next_[device] < on_device_.first[device + 1] ? on_device_.items[next_[device]] : none;
  }

  [[nodiscard]] constexpr bool has_room(id unit, extent limit) const {
    const id device = problem_->device[unit];
    const extent most = limit - taken_[unit];
    if (taken_[unit] == 0) return true;
    return alive_[device] <= most &&
           (next_[device] == place_[unit] || tree_.greatest(next_[device], place_[unit]) <= most);
  }

  /// `used` has the unit's lots. What runs will have ended before the rest run one by one, so it holds nothing there.
  constexpr void start(id unit, std::span<const id> used) {
    const id device = problem_->device[unit];
    started_.set(unit);
    alive_[device] += taken_[unit];
    if (taken_[unit] > 0) tree_.add(next_[device], place_[unit], taken_[unit]);
    while (next_on(device) != none && started_[next_on(device)]) ++next_[device];
    for (const id number : used) {
      if (!needs_->lots[number].stays) shorten(number);
    }
  }

  constexpr void release(const lot& room) { alive_[room.device] -= room.bytes; }

 private:
  [[nodiscard]] constexpr id place_after(id device, id unit) const {
    if (problem_->device[unit] == device) return place_[unit] + 1;
    const std::span<const id> own = on_device_[device];
    return on_device_.first[device] + static_cast<id>(std::ranges::upper_bound(own, unit) - own.begin());
  }

  constexpr void shorten(id number) {
    const lot& room = needs_->lots[number];
    const std::span<const id> users = needs_->users[number];
    id& passed = passed_users_[number];
    while (passed < users.size() && started_[users[passed]]) ++passed;
    const id end = passed < users.size() ? place_after(room.device, users[passed]) : 0;
    tree_.add(std::max(end, next_[room.device]), ends_[number], -room.bytes);
    ends_[number] = end;
  }

  const stream_problem* problem_;
  const memory_needs* needs_;
  adjacency on_device_ = group(problem_->devices, [&](auto emit) {
    for (id unit = 0; unit < problem_->graph.size(); ++unit) emit(problem_->device[unit], unit);
  });
  std::vector<id> place_ = zeros(problem_->graph.size());  ///< For each unit, in the items of `on_device_`.
  std::vector<id> next_ = on_device_.first;                ///< The tree is kept right only from these places on.
  range_tree tree_{problem_->graph.size()};
  std::vector<extent> alive_ = zeros<extent>(problem_->devices);
  std::vector<extent> taken_ = zeros<extent>(problem_->graph.size());
  std::vector<id> ends_ = zeros(needs_->lots.size());  ///< For each lot, the place after the last that counts it.
  std::vector<id> passed_users_ = ends_;
  flags started_{problem_->graph.size()};
};

class thrifty_scheduler {
 public:
  /// With `each` streams on each device, or `none`. The problem's graph must have the needs' `overwriting`.
  constexpr thrifty_scheduler(const stream_problem& problem, const memory_needs& needs, id each)
      : problem_(problem), needs_(needs), each_(each) {}

  [[nodiscard]] constexpr extent least_limit() const { return at_first_.least_limit(); }

  /// `limit` is at least `least_limit`.
  constexpr thrifty_run run(extent limit, thrift_policy policy) {
    limit_ = limit;
    policy_ = policy;
    now_ = 0;
    oldest_ = 0;
    forecast_ = at_first_;
    made_ = {};
    idle_.assign(problem_.devices, each_);
    is_ready_ = flags(problem_.graph.size());
    for (heap<std::pair<double, id>>& own : ready_) own.clear();
    ahead_.clear();
    for (id device = 0; device < problem_.devices; ++device)
      made_.peak = std::max(made_.peak, forecast_.alive_on(device));
    users_left_.clear();
    for (id number = 0; number < needs_.lots.size(); ++number) {
      users_left_.push_back(count_of(needs_.users[number]));
      made_.lives.push_back({0, problem_.graph.size() + 1, needs_.lots[number].bytes});
    }
    ready_loop(problem_.graph.after, *this);
    made_.makespan = now_;
    return std::move(made_);
  }

  constexpr void offer(id unit, bool is_ready, id /*after*/) {
    if (!is_ready) return;
    is_ready_.set(unit);
    if (is_too_far(unit)) {
      ahead_.push(unit);
    } else {
      enqueue(unit);
    }
  }

  /// All that ends at one moment is seen before anything starts.
  constexpr id take() {
    if (running_.empty() || running_.top().first > now_) dispatch();
    if (running_.empty()) return none;
    const auto [end, unit] = running_.pop();
    now_ = end;
    finish(unit);
    return unit;
  }

 private:
  /// A device gives up after so many units that have no room, so that an event takes O(log n) steps.
  static constexpr std::size_t most_refusals = 32;

  [[nodiscard]] constexpr bool is_too_far(id unit) const {
    return unit > oldest_ && unit - oldest_ > policy_.window && forecast_.taken_by(unit) > 0;
  }

  constexpr void wake(id device) {
    if (is_awake_[device]) return;
    is_awake_.set(device);
    awake_.push_back(device);
  }

  /// A unit that hands something on at no cost goes first, since it delays nothing.
  [[nodiscard]] constexpr double key_of(id unit) const {
    if (problem_.cost[unit] == 0 && !problem_.graph.before[unit].empty()) return -unlimited;
    return policy_.by_path ? -problem_.remaining[unit] : 0;
  }

  constexpr void enqueue(id unit) {
    ready_[problem_.device[unit]].push({key_of(unit), unit});
    wake(problem_.device[unit]);
  }

  /// The oldest unit can always start once nothing runs.
  constexpr void dispatch() {
    if (oldest_ < problem_.graph.size()) wake(problem_.device[oldest_]);
    while (!awake_.empty()) {
      const id device = awake_.back();
      awake_.pop_back();
      fill(device);
      is_awake_.set(device, false);
      while (!ahead_.empty() && !is_too_far(ahead_.top())) enqueue(ahead_.pop());
    }
  }

  constexpr void fill(id device) {
    heap<std::pair<double, id>>& ready = ready_[device];
    refused_.clear();
    while (idle_[device] > 0 && !ready.empty() && refused_.size() < most_refusals) {
      const std::pair<double, id> first = ready.pop();
      if (!forecast_.has_started(first.second) && !try_start(first.second)) refused_.push_back(first);
    }
    for (const std::pair<double, id>& one : refused_) ready.push(one);
    for (id next = forecast_.next_on(device); next != none && idle_[device] > 0; next = forecast_.next_on(device)) {
      if (!is_ready_[next] || is_too_far(next) || !try_start(next)) break;
    }
  }

  constexpr bool try_start(id unit) {
    if (!forecast_.has_room(unit, limit_)) return false;
    const id device = problem_.device[unit];
    forecast_.start(unit, used_[unit]);
    for (const id number : used_[unit]) {
      if (needs_.lots[number].taker == unit) made_.lives[number].lower = count_of(made_.started);
    }
    made_.started.push_back(unit);
    made_.peak = std::max(made_.peak, forecast_.alive_on(device));
    --idle_[device];
    running_.push({now_ + problem_.cost[unit], unit});
    while (oldest_ < problem_.graph.size() && forecast_.has_started(oldest_)) ++oldest_;
    return true;
  }

  constexpr void finish(id unit) {
    ++idle_[problem_.device[unit]];
    wake(problem_.device[unit]);
    for (const id number : used_[unit]) {
      const lot& room = needs_.lots[number];
      wake(room.device);
      if (--users_left_[number] > 0 || room.stays) continue;
      forecast_.release(room);
      made_.lives[number].upper = count_of(made_.started);
    }
  }

  const stream_problem& problem_;
  const memory_needs& needs_;
  id each_;
  adjacency used_ = group(problem_.graph.size(), [&](auto emit) {  // For each unit, its lots.
    for (id number = 0; number < needs_.users.size(); ++number) {
      for (const id unit : needs_.users[number]) emit(unit, number);
    }
  });
  memory_forecast at_first_{problem_, needs_};
  memory_forecast forecast_ = at_first_;
  extent limit_ = 0;
  thrift_policy policy_;
  double now_ = 0;
  id oldest_ = 0;  ///< The first unit that has not started.
  thrifty_run made_;
  std::vector<id> idle_;  ///< How many streams are, on each device.
  std::vector<id> users_left_;
  flags is_ready_;
  std::vector<heap<std::pair<double, id>>> ready_ =
      std::vector<heap<std::pair<double, id>>>(problem_.devices, heap<std::pair<double, id>>{});
  heap<id> ahead_;  ///< The ready units that are beyond the window.
  heap<std::pair<double, id>> running_;
  std::vector<std::pair<double, id>> refused_;
  std::vector<id> awake_;  ///< The devices on which something may have become able to start.
  flags is_awake_;
};

}  // namespace flowpass::detail
