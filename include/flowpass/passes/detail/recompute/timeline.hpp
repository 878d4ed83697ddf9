#pragma once

// A sequence of runs of jobs, spread over slots with gaps so that a run can be put in without moving the others. Each
// run reads the latest run of each input's maker, so the sequence alone says what is alive: a value takes room where it
// is made or read, and between two such events if the later is a read. A run that comes or goes thus changes the load
// only as far as the neighbouring events of its own values.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <flowpass/passes/detail/recompute/jobs.hpp>
#include <flowpass/passes/detail/recompute/load_tree.hpp>

namespace flowpass::detail {

struct value_event {
  id slot = 0;
  bool is_read = false;
  bool may_overwrite = false;
};

class timeline {
  // The member templates stand before their callers, or clang could not evaluate them at compile time.
  template <int Sign>
  constexpr void put(id number, id slot) {
    job_at_[slot] = number;
    insert_at(runs_[number], count_before(runs_[number], slot), slot);
    const job& work = graph_.jobs[number];
    const auto insert = [&](id value, value_event event) {
      const std::size_t at = place_of(value, slot);
      insert_at(events_[value], at, event);
      if constexpr (Sign != 0) count_event(value, at, Sign);
    };
    for (const id value : graph_.inputs[number]) insert(value, {slot, true, value == work.overwritten});
    for (const id value : graph_.outputs[number]) insert(value, {slot});
    count_run(number, slot, Sign);
  }

  template <int Sign>
  constexpr void take(id slot) {
    const id number = job_at_[slot];
    const auto erase = [&](id value) {
      const std::size_t at = place_of(value, slot);
      if constexpr (Sign != 0) count_event(value, at, Sign);
      erase_at(events_[value], at);
    };
    for (const id value : graph_.inputs[number]) erase(value);
    for (const id value : graph_.outputs[number]) erase(value);
    count_run(number, slot, Sign);
    erase_at(runs_[number], count_before(runs_[number], slot));
    job_at_[slot] = none;
  }

  template <class Item>
  static constexpr void insert_at(std::vector<Item>& items, std::size_t at, Item item) {
    items.push_back(item);
    for (; at < items.size(); ++at) std::swap(items[at], item);
  }

  template <class Item>
  static constexpr void erase_at(std::vector<Item>& items, std::size_t at) {
    for (Item item = items.back(), *place = &items.back(); place != &items[at];) std::swap(*--place, item);
    items.pop_back();
  }

 public:
  static constexpr id room = 8;  ///< The slots for each run, when they have just been spread.

  constexpr explicit timeline(const job_graph& graph) : graph_(graph) {}

  std::size_t steps = 0;  ///< About the work that was done. The caller resets it.

  constexpr void spread(const std::vector<id>& sequence) {
    job_at_.assign((sequence.size() + 2) * room, none);
    const std::size_t unit = graph_.devices > 1 ? load_tree::section : 1;
    row_ = (job_at_.size() + unit) / unit * unit;
    loads_.reset(row_ * graph_.devices);
    for (std::vector<id>& slots : runs_) slots.clear();
    for (id value = 0; value < graph_.values.size(); ++value) {
      const job_value& held = graph_.values[value];
      events_[value].assign({{0}, {end(), held.stays}});
      if (held.stays) add_load(held.device, 1, end(), held.bytes);
    }
    for (id slot = 0; const id number : sequence) put<1>(number, slot += room);
    steps += loads_.update();
    keep();
  }

  [[nodiscard]] constexpr std::vector<id> sequence() const {
    std::vector<id> numbers = job_at_;
    std::erase(numbers, none);
    return numbers;
  }

  /// Runs lie in the slots from 1 to before this.
  [[nodiscard]] constexpr id end() const { return count_of(job_at_); }
  [[nodiscard]] constexpr id job_at(id slot) const { return job_at_[slot]; }
  [[nodiscard]] constexpr std::span<const id> runs(id number) const { return runs_[number]; }
  [[nodiscard]] constexpr const load_tree& loads() const { return loads_; }
  [[nodiscard]] constexpr std::size_t place_in_loads(id device, id slot) const { return (device * row_) + slot; }

  /// In order. The first stands for the start of the run, and the last for its end.
  [[nodiscard]] constexpr std::span<const value_event> events(id value) const { return events_[value]; }

  /// The first event of a value at or after a slot.
  [[nodiscard]] constexpr value_event next_event(id value, id slot) const {
    return events_[value][place_of(value, slot)];
  }

  /// A job's nearest run, or else the start or the end.
  [[nodiscard]] constexpr id run_before(id number, id slot) const {
    id found = 0;
    for (const id run : runs_[number]) found = run < slot ? run : found;
    return found;
  }
  [[nodiscard]] constexpr id run_after(id number, id slot) const {
    for (const id run : runs_[number]) {
      if (run > slot) return run;
    }
    return end();
  }

  /// The first empty slot from this one on, or 0 if none is near.
  [[nodiscard]] constexpr id gap_from(id slot, direction way) const {
    constexpr id furthest = 64 * room;
    for (id tries = 0; tries < furthest && slot > 0 && slot < end(); ++tries) {
      if (job_at_[slot] == none) return slot;
      slot = way == direction::forward ? slot + 1 : slot - 1;
    }
    return 0;
  }

  // An edit is any adds and removes, perhaps `measure`, and then `keep` or `undo`.

  struct run_change {
    id job = none;
    id slot = 0;
    bool is_added = false;
  };

  [[nodiscard]] constexpr std::span<const run_change> changes() const { return changes_; }

  constexpr void add(id number, id slot) {
    changes_.push_back({number, slot, true});
    put<1>(number, slot);
  }

  constexpr void remove(id slot) {
    changes_.push_back({job_at_[slot], slot, false});
    take<-1>(slot);
  }

  /// True if the jobs that the edit touched run at all, and in an order that is allowed.
  constexpr bool is_valid() {
    if (std::ranges::any_of(changes_, [&](const run_change& change) { return runs_[change.job].empty(); }))
      return false;
    return std::ranges::all_of(changes_, [&](const run_change& change) { return is_in_order(change); });
  }

  constexpr load_tree::summary measure(std::int64_t capacity) {
    steps += loads_.update();
    return loads_.against(capacity);
  }

  constexpr void keep() {
    loads_.keep();
    changes_.clear();
  }

  constexpr void undo() {
    for (; !changes_.empty(); changes_.pop_back()) {
      const auto [number, slot, is_added] = changes_.back();
      is_added ? take<0>(slot) : put<0>(number, slot);
    }
    loads_.undo();
  }

 private:
  static constexpr std::size_t count_before(const std::vector<id>& slots, id slot) {
    std::size_t count = 0;
    for (const id other : slots) count += other < slot ? 1 : 0;
    return count;
  }

  [[nodiscard]] constexpr std::size_t place_of(id value, id slot) const {
    constexpr std::size_t few = 16;
    const std::vector<value_event>& all = events_[value];
    if (all.size() > few)
      return static_cast<std::size_t>(std::ranges::lower_bound(all, slot, {}, &value_event::slot) - all.begin());
    std::size_t count = 0;
    for (const value_event& event : all) count += event.slot < slot ? 1 : 0;
    return count;
  }

  constexpr void add_load(id device, id from, id to, std::int64_t bytes) {
    loads_.add(place_in_loads(device, from), bytes);
    loads_.add(place_in_loads(device, to), -bytes);
  }

  constexpr void count_run(id number, id slot, int sign) {
    const job& work = graph_.jobs[number];
    steps += 1 + graph_.inputs[number].size() + graph_.outputs[number].size();
    if (sign != 0 && work.passing > 0) add_load(work.device, slot, slot + 1, sign * work.passing);
  }

  /// Adds the difference that one event makes to the load, or takes it off.
  constexpr void count_event(id value, std::size_t at, int sign) {
    constexpr std::size_t moves_per_step = 4;
    const job_value& held = graph_.values[value];
    const value_event earlier = events_[value][at - 1];
    const value_event event = events_[value][at];
    const bool is_read_later = events_[value][at + 1].is_read;
    steps += events_[value].size() / moves_per_step;
    const auto save_at = [&](id slot, int times) {
      add_load(held.device, slot, slot + 1, -times * graph_.jobs[job_at_[slot]].saving);
    };
    if (!is_read_later) {
      add_load(held.device, event.is_read ? earlier.slot + 1 : event.slot, event.slot + 1, sign * held.bytes);
      if (event.may_overwrite) save_at(event.slot, sign);
    } else if (!event.is_read) {
      add_load(held.device, earlier.slot + 1, event.slot, -sign * held.bytes);
    }
    if (earlier.may_overwrite && event.is_read != is_read_later) save_at(earlier.slot, is_read_later ? sign : -sign);
  }

  constexpr bool is_in_order(const run_change& change) {
    const id number = change.job;
    const id first = runs_[number].front();
    const id last = runs_[number].back();
    const auto runs_after_last = [&](id writer) { return runs_[writer].front() > last; };
    if (!std::ranges::all_of(graph_.deadlines.after[number], runs_after_last)) return false;
    if (change.slot > first && change.is_added) return true;
    const dag& precedence = graph_.precedence;
    steps += (precedence.before[number].size() + precedence.after[number].size()) / 4;
    return std::ranges::all_of(precedence.before[number], [&](id other) { return runs_[other].front() < first; }) &&
           std::ranges::all_of(precedence.after[number], [&](id other) { return runs_[other].front() > first; }) &&
           std::ranges::all_of(graph_.deadlines.before[number],
                               [&](id reader) { return runs_[reader].back() < first; });
  }

  const job_graph& graph_;
  std::vector<id> job_at_;
  std::vector<std::vector<id>> runs_ = std::vector(graph_.jobs.size(), std::vector<id>());
  std::vector<std::vector<value_event>> events_ = std::vector(graph_.values.size(), std::vector<value_event>());
  load_tree loads_;
  std::size_t row_ = 0;  ///< The places that each device has in `loads_`.
  std::vector<run_change> changes_;
};

}  // namespace flowpass::detail
