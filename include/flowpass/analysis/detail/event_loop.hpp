#pragma once

// The loop of a simulation by events. Each task waits for those before it, and then for a slot of its resource. Time
// leaps from one task's end to the next, since nothing changes in between.

#include <utility>
#include <vector>

#include <flowpass/core/sweeps.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass::detail {

/// Runs tasks so that no slot idles while a task is ready for it. A second run uses the memory of the first.
///
/// The `Machine` says what the tasks are, and keeps the record:
/// - `resource_count()`, `slots_of(resource)`, and `resource_of(task)`, which is `none` for one that never queues.
/// - `note_ready(task, now, after)` is told the task's last input. It gives false to leave the task alone.
/// - `key_of(task, now)`: of the ready tasks the one with the least key goes first, ties by id.
/// - `start(task, slot, now, freed_by, ends)` pushes the time of the task's end on `ends`. `slot_of(task)` recalls it.
/// - `idle_slots` is the container that chooses among free slots.
/// - With `sees_ends_together`, all that ends at one moment is seen before anything starts.
template <class Machine>
class event_loop {
 public:
  constexpr void run(const adjacency& successors, Machine& machine) {
    machine_ = &machine;
    now_ = 0;
    resources_.resize(machine.resource_count(), resource{});
    for (resource& each : resources_) {
      each.opened = 0;
      each.idle.clear();
      each.ready.clear();
    }
    ready_loop(successors, *this);
    machine_ = nullptr;
  }

  constexpr void offer(id task, bool is_ready, id after) {
    if (!is_ready || !machine_->note_ready(task, now_, after)) return;
    const id number = machine_->resource_of(task);
    if (number == none) return machine_->start(task, /*slot=*/number, now_, none, ends_);
    resources_[number].ready.push({machine_->key_of(task, now_), task});
    changed_.push_back(number);
  }

  constexpr id take() {
    const bool more_ends_now = Machine::sees_ends_together && !ends_.empty() && ends_.top().first == now_;
    if (!more_ends_now) {
      for (const id number : changed_) dispatch(number);
      changed_.clear();
      if (ends_.empty()) return none;
      now_ = ends_.top().first;
    }
    const id task = ends_.pop().second;
    if (const id number = machine_->resource_of(task); number != none) {
      resources_[number].idle.push(machine_->slot_of(task));
      resources_[number].last_finished = task;
      changed_.push_back(number);
    }
    return task;
  }

 private:
  struct resource {
    id opened = 0;  ///< How many slots have been used so far.
    id last_finished = none;
    typename Machine::idle_slots idle = {};
    heap<std::pair<typename Machine::key, id>> ready = {};
  };

  constexpr void dispatch(id number) {
    resource& own = resources_[number];
    while (!own.ready.empty() && (!own.idle.empty() || own.opened < machine_->slots_of(number))) {
      const id task = own.ready.pop().second;
      const id slot = own.idle.empty() ? own.opened++ : own.idle.pop();
      machine_->start(task, slot, now_, own.last_finished, ends_);
    }
  }

  Machine* machine_ = nullptr;
  std::vector<resource> resources_;
  std::vector<id> changed_;  ///< The resources that have gained a task or a slot.
  heap<std::pair<typename Machine::ticks, id>> ends_;
  typename Machine::ticks now_ = 0;
};

}  // namespace flowpass::detail
