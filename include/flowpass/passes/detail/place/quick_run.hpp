#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/detail/heap.hpp>
#include <flowpass/passes/detail/place/problem.hpp>

namespace flowpass::detail {

/// The simulator's model for one slot and `first_ready`, made to be run again and again. Devices and channels serve in
/// the order of arrival, so the end of each job is known as it arrives, and transfers need no events. It leaves out
/// what only loops, written storage and negative delays add, so `simulate` has the last word.
class quick_run {
 public:
  constexpr explicit quick_run(const placing& job) : job_(job) {}

  double makespan = 0;
  double score = 0;  ///< Also rewards earlier finishes and less traffic, which may not yet shorten the makespan.

  constexpr void run(const std::vector<id>& device) {
    start_afresh();
    double finishes = 0;
    while (!events_.empty()) {
      const auto [now, event] = events_.pop();
      if (event >= becomes_ready) {
        start(event - becomes_ready, now, device[event - becomes_ready]);
      } else {
        finish(event, now, device);
        makespan = now;
        finishes += now;
        last_ = event;
      }
    }
    const double mean_traffic = traffic_ / job_.devices / std::max(job_.devices - 1, 1U);
    score = makespan + (finishes / job_.size()) + (traffic_weight * mean_traffic);
  }

  /// What set the makespan: nodes, and arcs as their positions after all the nodes.
  constexpr void list_chain(std::vector<id>& chain) const {
    chain.clear();
    for (id at = last_; at != none && chain.size() < cause_.size(); at = cause_[at]) chain.push_back(at);
  }

 private:
  static constexpr double traffic_weight = 0.5;

  /// Added to a node. At one moment, all ends are seen before any start.
  static constexpr id becomes_ready = 1U << 31U;

  struct server {
    double free = 0;
    id last = none;
  };

  struct delivery {
    id source = none;
    id value = none;
    double time = 0;
    id cause = none;
  };

  struct waiter {
    double ready = 0;
    id left = 0;
  };

  constexpr void start_afresh() {
    traffic_ = 0;
    devices_.assign(job_.devices, server{});
    channels_.assign(numbers_.size(), server{});
    delivered_.assign(job_.devices, delivery{});
    for (id node = 0; node < job_.size(); ++node) {
      waiters_[node] = {0, count_of(job_.inputs[node])};
      cause_[node] = none;
      if (waiters_[node].left == 0) events_.push({0, becomes_ready + node});
    }
  }

  /// Returns when the job ends.
  constexpr double serve(server& queue, id job, double now, double length) {
    if (queue.free > now) cause_[job] = queue.last;
    queue = {std::max(queue.free, now) + length, job};
    return queue.free;
  }

  constexpr void start(id node, double now, id device) {
    const double load = job_.load(node, device);
    events_.push({load > 0 || job_.queues[node] ? serve(devices_[device], node, now, load) : now, node});
  }

  constexpr const delivery& deliver(id at, double now, id from, id to) {
    const place_arc& arc = job_.arc(at);
    delivery& made = delivered_[to];
    if (made.source == arc.source && made.value == arc.value) return made;
    const double length = job_.time(arc, from, to);
    made = {arc.source, arc.value, now + length, job_.size() + at};
    cause_[made.cause] = arc.source;
    if (arc.value == none) return made;
    const id channel = numbers_.intern(from, to);
    if (channel == channels_.size()) channels_.push_back({});
    traffic_ += length;
    made.time = serve(channels_[channel], made.cause, now, length);
    return made;
  }

  constexpr void finish(id node, double now, const std::vector<id>& device) {
    const delivery local{node, none, now, node};
    for (id at = job_.outputs.first[node]; at < job_.outputs.first[node + 1]; ++at) {
      const id target = job_.arc(at).target;
      const delivery& made = device[target] == device[node] ? local : deliver(at, now, device[node], device[target]);
      waiter& waiting = waiters_[target];
      if (const double time = std::max(made.time, now + job_.arc(at).delay); time >= waiting.ready) {
        waiting.ready = time;
        cause_[target] = made.cause;
      }
      if (--waiting.left == 0) events_.push({waiting.ready, becomes_ready + target});
    }
  }

  const placing& job_;
  channel_numbers numbers_{job_.devices};
  std::vector<server> devices_;
  std::vector<server> channels_;
  std::vector<delivery> delivered_;  ///< The latest to each device.
  std::vector<waiter> waiters_ = std::vector<waiter>(job_.size(), waiter{});
  std::vector<id> cause_ = std::vector<id>(job_.size() + job_.outputs.items.size(), none);
  heap<std::pair<double, id>> events_;
  double traffic_ = 0;
  id last_ = none;
};

}  // namespace flowpass::detail
