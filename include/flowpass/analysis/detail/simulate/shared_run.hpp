#pragma once

// The run of tasks that share devices or hold things that are limited. It makes the choices of `run_tasks`, but no end
// is known in advance, and a task with a slot may still have to wait. It counts in doubles, and whole ticks are rounded
// only at the end, so that a chain of short nodes gathers no error.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/device_clocks.hpp>
#include <flowpass/analysis/detail/simulate/stockroom.hpp>
#include <flowpass/analysis/detail/simulate/task_runs.hpp>

namespace flowpass::detail {

/// What nodes take from each other.
struct sharing {
  std::vector<double> share = {};  ///< For each node, or empty.
  claim_table claims = {};

  [[nodiscard]] constexpr bool matters() const {
    return !claims.all.empty() || std::ranges::any_of(share, [](double fraction) { return fraction > 0; });
  }
};

template <number Ticks>
class shared_loop {
 public:
  constexpr shared_loop(const workload& work, const task_graph<Ticks>& tasks, const std::vector<id>& slots,
                        const task_choice& choice, const sharing& shared)
      : work_(work), tasks_(tasks), choice_(choice), shared_(shared), stock_(claims_of_tasks(), queue_of_) {
    for (id device = 0; device < tasks.devices; ++device) queues_[device].slots = slots[device];
    queues_[slotless_].slots = none;
    for (id unit = 0; unit < work.units.size(); ++unit) {
      const std::span<const id> members = work.units.members[unit];
      for (std::size_t at = 1; at < members.size(); ++at) next_member_[members[at - 1]] = members[at];
    }
  }

  constexpr std::optional<problem> run(const adjacency& successors) {
    ready_loop(successors, *this);
    const id stuck = stock_.first_waiting();
    if (stuck == none) return {};
    return stock_.claims_of(stuck).front().as_too_great();
  }

  constexpr void offer(id task, bool is_ready, id after) {
    if (!is_ready || tasks_.resource[task] == lead) return;
    runs_[task].cause = after;
    runs_[task].ready = clocks_.now();
    if (queue_of_[task] == none) return start(task);
    const bool is_in_line = queue_of_[task] >= tasks_.devices && queue_of_[task] != slotless_;
    enqueue({is_in_line ? arrivals_++ : choice_.key_of(task, clocks_.now()), task});
  }

  constexpr id take() {
    while (true) {
      if (!clocks_.has_end_now()) dispatch();
      if (clocks_.is_idle()) return none;
      const id ended = clocks_.end_next();
      const id task = work_.units.first(ended);
      if (is_over_[task]) return finish(ended);
      member_end_[ended] = clocks_.now();
      if (next_member_[ended] == none) return finish(task);
      start_member(next_member_[ended], device_of(task));
    }
  }

  /// Also stretches the durations of the `tasks` to the times that they took.
  constexpr std::vector<task_run<Ticks>> outcome(task_graph<Ticks>& tasks) {
    std::vector<task_run<Ticks>> made;
    made.reserve(runs_.size());
    for (const task_run<double>& run : runs_)
      made.push_back({nearest(run.ready), nearest(run.start), nearest(run.finish), run.slot, run.cause});
    for (id task = 0; task < tasks.size(); ++task) tasks.duration[task] = made[task].finish - made[task].start;
    for (id member = 0; member < tasks.own_duration.size(); ++member) {
      if (work_.units.first(member) == member)
        tasks.own_duration[member] = nearest(member_end_[member]) - made[member].start;
      if (const id next = next_member_[member]; next != none)
        tasks.own_duration[next] = nearest(member_end_[next]) - nearest(member_end_[member]);
    }
    tasks.waited_for_limit = std::move(waited_for_limit_);
    return made;
  }

 private:
  struct queue {
    id slots = 1;
    id opened = 0;  ///< How many slots have been used so far.
    id last_finished = none;
    bool has_changed = false;
    heap<id> idle = {};
    heap<ticket> ready = {};

    [[nodiscard]] constexpr bool can_start() const { return !ready.empty() && (!idle.empty() || opened < slots); }
  };

  /// Whole ticks that a double cannot count have overflowed.
  static constexpr Ticks nearest(double time) {
    if constexpr (std::is_integral_v<Ticks>) {
      return time < 0x1p53 ? (static_cast<Ticks>(2 * time) + 1) / 2 : std::numeric_limits<Ticks>::max();
    } else {
      return saturating_cast<Ticks>(time);
    }
  }

  /// A cluster holds the most that any member does, and an owner holds its own from the start of its bodies.
  constexpr claim_table claims_of_tasks() {
    claim_table merged{.supply = shared_.claims.supply};
    for (claim made : shared_.claims.all) {
      if (work_.runs_of(made.holder) == 0) continue;
      const id last = work_.units.first(made.holder);
      made.holder = taker_for_[last] = work_.units.first(opening_of(*work_.graph, made.holder));
      if (queue_of_[made.holder] == none) queue_of_[made.holder] = slotless_;
      claim& whole = merged.like(made);
      whole.units = std::max(whole.units, made.units);
    }
    return merged;
  }

  [[nodiscard]] constexpr id device_of(id task) const {
    return tasks_.resource[task] < tasks_.devices ? tasks_.resource[task] : none;
  }

  constexpr void note_change(id number) {
    if (!std::exchange(queues_[number].has_changed, true)) changed_.push_back(number);
  }

  constexpr void enqueue(ticket asker) {
    queues_[queue_of_[asker.second]].ready.push(asker);
    note_change(queue_of_[asker.second]);
  }

  /// The first in line of all the queues tries first, since they may want the same thing.
  constexpr void dispatch() {
    const auto line_up = [&](id number) {
      if (queues_[number].can_start()) firsts_.push({queues_[number].ready.top(), number});
    };
    for (const id number : changed_) line_up(number);
    while (!firsts_.empty()) {
      const id number = firsts_.pop().second;
      const ticket asker = queues_[number].ready.pop();
      if (stock_.try_take(asker, [&](ticket next) { enqueue(next); })) admit(asker.second, queues_[number]);
      line_up(number);
    }
    for (const id number : changed_) queues_[number].has_changed = false;
    changed_.clear();
  }

  constexpr void admit(id task, queue& own) {
    if (queue_of_[task] != slotless_) runs_[task].slot = own.idle.empty() ? own.opened++ : own.idle.pop();
    if (runs_[task].ready != clocks_.now()) find_cause_of_wait(task, own.last_finished);
    start(task);
  }

  constexpr void find_cause_of_wait(id task, id last_in_queue) {
    const auto has_just_ended = [&](id other) { return other != none && runs_[other].finish == clocks_.now(); };
    runs_[task].cause = last_in_queue;
    if (!stock_.has_waited(task) && has_just_ended(last_in_queue)) return;
    for (const claim& made : stock_.claims_of(task)) {
      if (!has_just_ended(last_giver_[made.thing])) continue;
      runs_[task].cause = last_giver_[made.thing];
      waited_for_limit_.set(task);
    }
  }

  constexpr void start(id task) {
    runs_[task].start = clocks_.now();
    if (work_.units.first(task) != task) {  // A later member of a cluster, which has done its work.
      clocks_.start(task, none, 0, 0);
      return;
    }
    start_member(task, device_of(task));
    auto pair = std::lower_bound(tasks_.leads.begin(), tasks_.leads.end(), std::pair(task, id{0}));
    for (; pair != tasks_.leads.end() && pair->first == task; ++pair) {
      runs_[pair->second].cause = task;
      runs_[pair->second].start = clocks_.now();
      start_member(pair->second, device_of(task));
    }
  }

  /// The members of a cluster run in turn, each with its own share.
  constexpr void start_member(id member, id device) {
    const Ticks work = tasks_.own_duration.empty() ? tasks_.duration[member] : tasks_.own_duration[member];
    clocks_.start(member, device, static_cast<double>(work), member < shared_.share.size() ? shared_.share[member] : 0);
  }

  constexpr id finish(id task) {
    is_over_.set(task);
    runs_[task].finish = clocks_.now();
    if (const id number = queue_of_[task]; number < slotless_) {
      queues_[number].idle.push(runs_[task].slot);
      queues_[number].last_finished = task;
      note_change(number);
    }
    if (const id taker = taker_for_[task]; taker != none) {
      for (const claim& made : stock_.claims_of(taker)) last_giver_[made.thing] = task;
      stock_.give_back(taker, [&](ticket next) { enqueue(next); });
    }
    return task;
  }

  const workload& work_;
  const task_graph<Ticks>& tasks_;
  const task_choice& choice_;
  const sharing& shared_;
  id slotless_ = tasks_.devices + tasks_.channels.size();  ///< The queue of those that need a thing, but no slot.
  std::vector<queue> queues_ = std::vector<queue>(slotless_ + 1, queue{});
  std::vector<id> queue_of_ = tasks_.resource;
  std::vector<id> taker_for_ = std::vector<id>(tasks_.size(), none);  ///< The task whose claims end with this one.
  std::vector<id> next_member_ = taker_for_;
  std::vector<id> last_giver_ = std::vector<id>(shared_.claims.supply.size(), none);
  stockroom stock_;
  device_clocks clocks_{tasks_.devices};
  std::vector<id> changed_;
  heap<std::pair<ticket, id>> firsts_;
  flags is_over_;
  flags waited_for_limit_;
  std::int64_t arrivals_ = 0;
  std::vector<task_run<double>> runs_ = std::vector<task_run<double>>(tasks_.size(), task_run<double>{});
  std::vector<double> member_end_ = std::vector<double>(tasks_.size(), 0);
};

/// As `run_tasks`, which it is if nothing is shared.
template <number Ticks>
constexpr result<std::vector<task_run<Ticks>>, id> run_shared(const workload& work, task_graph<Ticks>& tasks,
                                                              const adjacency& successors, const std::vector<id>& slots,
                                                              const task_choice& choice, const sharing& shared) {
  if (!shared.matters()) return run_tasks(tasks, successors, slots, choice);
  shared_loop<Ticks> loop(work, tasks, slots, choice, shared);
  if (const auto found = loop.run(successors)) return *found;
  return loop.outcome(tasks);
}

}  // namespace flowpass::detail
