#pragma once

// When things end, where those on one device slow each other down. All on a device are slowed alike, so each device
// has a clock that runs slow by the sum of their shares, and on that clock every end is known from the start. A change
// of pace then moves just one alarm, that of the device's next end.

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include <flowpass/detail/heap.hpp>
#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

class device_clocks {
 public:
  constexpr explicit device_clocks(id devices) : clocks_(devices, clock{}) {}

  [[nodiscard]] constexpr double now() const { return now_; }

  /// On the device `none`, nothing is ever slowed.
  constexpr void start(id task, id device, double work, double share) {
    if (device == none) {
      alarms_.push({now_ + work, task, none});
      return;
    }
    clock& own = clocks_[device];
    own.advance(now_);
    const std::uint64_t parts = (static_cast<std::uint64_t>(2 * share * whole_device) + 1) / 2;
    own.running.push({own.reading + work, task, parts});
    own.load += parts;
    set_alarm(device);
  }

  [[nodiscard]] constexpr bool is_idle() {
    while (!alarms_.empty() && is_stale(alarms_.top())) alarms_.pop();
    return alarms_.empty();
  }

  [[nodiscard]] constexpr bool has_end_now() { return !is_idle() && std::get<0>(alarms_.top()) == now_; }

  /// Leaps to the next end, and returns its task. Requires that `is_idle` has just said no.
  constexpr id end_next() {
    const auto [time, task, device] = alarms_.pop();
    now_ = time;
    if (device == none) return task;
    clock& own = clocks_[device];
    const auto ended = own.running.pop();
    own.since = now_;
    own.reading = std::get<0>(ended);
    own.load -= std::get<2>(ended);
    if (own.running.empty()) {
      own.is_behind = false;
    } else {
      set_alarm(device);
    }
    return task;
  }

 private:
  /// Shares are summed as whole parts of this, so that no rounding builds up.
  static constexpr double whole_device = 1e9;

  using alarm = std::tuple<double, id, id>;  ///< A time, a task and its device.

  struct clock {
    heap<std::tuple<double, id, std::uint64_t>> running = {};  ///< The reading at its end, a task, and its share.
    std::uint64_t load = 0;
    double since = 0;
    double reading = 0;      ///< At the time `since`.
    bool is_behind = false;  ///< Until then it shows the true time, with no rounding.
    double alarm_time = 0;

    [[nodiscard]] constexpr double slowdown() const { return std::max(1.0, static_cast<double>(load) / whole_device); }

    constexpr void advance(double now) {
      if (!is_behind) reading = now;
      if (is_behind && now > since) reading += (now - since) / slowdown();
      since = now;
    }
  };

  constexpr void set_alarm(id device) {
    clock& own = clocks_[device];
    own.is_behind = own.is_behind || own.slowdown() > 1;
    const double end = std::get<0>(own.running.top());
    const double left = end > own.reading ? end - own.reading : 0;
    own.alarm_time = own.is_behind ? now_ + (left * own.slowdown()) : end;
    alarms_.push({own.alarm_time, std::get<1>(own.running.top()), device});
  }

  [[nodiscard]] constexpr bool is_stale(const alarm& set) const {
    const auto [time, task, device] = set;
    if (device == none) return false;
    const clock& own = clocks_[device];
    return own.running.empty() || std::get<1>(own.running.top()) != task || own.alarm_time != time;
  }

  std::vector<clock> clocks_;
  heap<alarm> alarms_;
  double now_ = 0;
};

}  // namespace flowpass::detail
