#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <flowpass/passes/detail/order/units.hpp>

namespace flowpass::detail {

/// An order of the units, with the bytes alive at each step on that step's device. To change the order within a window
/// of steps leaves every load outside it as it is.
class load_profile {
  /// Goes backward, so the first use that it meets of what dies in the window is the last. It stands before its
  /// callers, or clang could not evaluate them at compile time.
  constexpr void sweep(id first, std::span<const id> window, const auto& visit, const auto& dies) {
    const id end = first + count_of(window);
    const std::uint64_t stamp = ++stamp_;
    for (id at = end; at-- > first;) {
      const unit& work = problem_->units[window[at - first]];
      const byte_count left = alive_[work.device];
      byte_count saved = 0;
      for (const auto [held, may_overwrite] : problem_->uses[window[at - first]]) {
        if (last_[held] >= end || seen_[held] == stamp) continue;
        seen_[held] = stamp;
        alive_[problem_->holdings[held].device] += problem_->holdings[held].bytes;
        if (may_overwrite) saved = work.reusable;
        dies(held, at);
      }
      visit(at, alive_[work.device] + work.passing - saved, left);
      alive_[work.device] -= work.made;
    }
  }

 public:
  constexpr load_profile(const order_problem& problem, const std::vector<id>& start)
      : order(start),
        step(start.size(), 0),
        load(start.size(), 0),
        problem_(&problem),
        left_(start.size(), 0),
        last_(problem.holdings.size(), 0),
        seen_(problem.holdings.size(), 0),
        alive_(problem.at_end) {
    write(0, start);
  }

  std::vector<id> order;
  std::vector<id> step;
  std::vector<byte_count> load;

  [[nodiscard]] constexpr id fullest_step() const {
    return static_cast<id>(std::max_element(load.begin(), load.end()) - load.begin());
  }
  [[nodiscard]] constexpr byte_count peak() const { return load[fullest_step()]; }

  /// Calls `visit(step, load)` with the loads that the steps from `first` on would have, were they `window`.
  constexpr void preview(id first, std::span<const id> window, const auto& visit) {
    look_from_end(first, count_of(window));
    sweep(first, window, [&](id at, byte_count during, byte_count /*left*/) { visit(at, during); }, [](id, id) {});
  }

  constexpr void replace(id first, std::span<const id> window) {
    look_from_end(first, count_of(window));
    write(first, window);
  }

 private:
  /// Finds what is alive after a window, on each device that has a step in it.
  constexpr void look_from_end(id first, id count) {
    if (alive_.size() == 1) {
      alive_[0] = left_[first + count - 1];
      return;
    }
    for (id at = first; at < first + count; ++at) {
      for (const holding_use& use : problem_->uses[order[at]]) {
        const holding& bytes_held = problem_->holdings[use.held];
        if (last_[use.held] == at) alive_[bytes_held.device] -= bytes_held.bytes;
      }
      alive_[problem_->units[order[at]].device] = left_[at];
    }
  }

  constexpr void write(id first, std::span<const id> window) {
    const auto note = [&](id at, byte_count during, byte_count left) {
      order[at] = window[at - first];
      step[order[at]] = at;
      load[at] = during;
      left_[at] = left;
    };
    sweep(first, window, note, [&](id held, id at) { last_[held] = at; });
  }

  const order_problem* problem_;
  std::vector<byte_count> left_;  ///< For each step: what is alive on its device after it.
  std::vector<id> last_;          ///< For each holding: the step of its last use.
  std::vector<std::uint64_t> seen_;
  std::uint64_t stamp_ = 0;
  std::vector<byte_count> alive_;  ///< For each device.
};

}  // namespace flowpass::detail
