#pragma once

#include <vector>

#include <flowpass/analysis/detail/simulate/device_clocks.hpp>
#include <flowpass/passes/detail/streams/patient.hpp>

namespace flowpass::detail {

/// A run in which each unit starts as soon as it may, on the clocks that `simulate` uses for shares.
class slowed_run {
 public:
  constexpr slowed_run(const stream_problem& problem, const adjacency& enforced) : problem_(&problem) {
    ready_loop(enforced, *this);
  }

  [[nodiscard]] constexpr const std::vector<id>& started() const { return started_; }
  [[nodiscard]] constexpr double makespan() const { return clocks_.now(); }

  constexpr void offer(id unit, bool is_ready, id /*after*/) {
    if (is_ready) start_next_member(started_.emplace_back(unit));
  }

  constexpr id take() {
    while (!clocks_.is_idle()) {
      const id unit = clocks_.end_next();
      if (next_member_[unit] == problem_->members.first[unit + 1]) return unit;
      start_next_member(unit);
    }
    return none;
  }

 private:
  constexpr void start_next_member(id unit) {
    const shared_work& member = problem_->members.items[next_member_[unit]++];
    clocks_.start(unit, problem_->device[unit], member.cost, member.share);
  }

  const stream_problem* problem_;
  device_clocks clocks_{problem_->devices};
  std::vector<id> next_member_ = problem_->members.first;
  std::vector<id> started_;
};

}  // namespace flowpass::detail
