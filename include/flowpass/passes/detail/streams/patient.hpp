#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass::detail {

struct shared_work {
  double cost = 0;
  double share = 0;
};

/// A graph that is to be put on streams. Its nodes are steps.
struct stream_problem {
  dag graph = {};
  std::vector<double> cost = {};
  std::vector<id> device = {};
  id devices = 1;
  std::vector<double> remaining = {};  ///< The longest path from each node.
  lists_of<shared_work> members = {};  ///< What each node runs in turn. Empty if nodes never slow each other.

  [[nodiscard]] constexpr bool has_shares() const { return !members.items.empty(); }
};

struct lanes {
  std::vector<id> launch = {};
  std::vector<id> stream = {};
  std::vector<std::pair<id, id>> waits = {};  ///< Pairs of an earlier and a later node. Some may be implied.
  double makespan = 0;
};

/// List scheduling that counts each new wait as a delay of `patience`, so a node rather queues behind its inputs.
class patient_scheduler {
 public:
  /// `allowed` has the most streams of each device.
  constexpr patient_scheduler(const stream_problem& problem, const std::vector<id>& allowed)
      : problem_(problem), allowed_(allowed) {
    made_.launch.reserve(problem.graph.size());
    made_.stream.assign(problem.graph.size(), 0);
    if (count_ <= most_clocked) clocks_.assign(std::size_t{count_} * problem.graph.size(), 0);
  }

  /// The schedule lasts until the next run, which uses its memory again. Given an `order`, it only chooses streams.
  constexpr const lanes& run(double patience, std::span<const id> order) {
    patience_ = patience;
    made_.launch.clear();
    made_.waits.clear();
    made_.makespan = 0;
    for (std::vector<id>& lane : lanes_) lane.clear();
    std::ranges::fill(free_at_, 0);
    std::ranges::fill(known_, 0);
    std::ranges::fill(earliest_, 0);
    if (order.empty()) {
      by_free_at_.clear();
      for (id stream = 0; stream < count_; ++stream) by_free_at_.push({0, stream});
      ready_loop(problem_.graph.after, *this);
    }
    for (const id node : order) {
      for (const id earlier : problem_.graph.before[node]) offer(node, false, earlier);
      list_needs(node);
      launch(node, best_stream(node));
    }
    return made_;
  }

  constexpr void offer(id node, bool is_ready, id after) {
    if (after != none) earliest_[node] = std::max(earliest_[node], finish_[after]);
    if (is_ready) pending_.push({earliest_[node], node});
  }

  /// Of the nodes whose inputs are there when a stream is next free, one that is free to run, or the most urgent.
  constexpr id take() {
    if (ready_.empty() && pending_.empty()) return none;
    const double now = std::max(first_free(), ready_.empty() ? pending_.top().first : 0);
    while (!pending_.empty() && pending_.top().first <= now) {
      const id node = pending_.pop().second;
      ready_.push({problem_.cost[node] > 0 ? -problem_.remaining[node] : -unlimited, node});
    }
    const id node = ready_.pop().second;
    list_needs(node);
    launch(node, best_stream(node));
    return node;
  }

 private:
  /// With more streams, a wait tells nothing of what the awaited node has itself waited for.
  static constexpr id most_clocked = 16;

  /// How many nodes of `other` are sure to have ended before the next node of `stream` starts.
  constexpr id& known(id stream, id other) { return known_[(std::size_t{stream} * count_) + other]; }

  /// The least of `free_at_`. Those only grow, so the heap is put right only where that matters: at its top.
  constexpr double first_free() {
    while (by_free_at_.top().first < free_at_[by_free_at_.top().second]) {
      const id stream = by_free_at_.pop().second;
      by_free_at_.push({free_at_[stream], stream});
    }
    return by_free_at_.top().first;
  }

  /// The last input on each stream, the latest to end first.
  constexpr void list_needs(id node) {
    needs_.clear();
    for (const id earlier : problem_.graph.before[node]) {
      id& last = last_input_[made_.stream[earlier]];
      if (last == none) needs_.push_back(made_.stream[earlier]);
      if (last == none || place_[earlier] > place_[last]) last = earlier;
    }
    for (id& need : needs_) need = std::exchange(last_input_[need], none);
    std::sort(needs_.data(), needs_.data() + needs_.size(), [&](id left, id right) {
      return finish_[left] != finish_[right] ? finish_[left] > finish_[right] : left > right;
    });
  }

  /// Of equal ones, that which is free last: it leaves the least idle time behind.
  constexpr id best_stream(id node) {
    const id first = problem_.device[node] * each_;
    id best = first;
    std::pair<double, double> least;
    for (id stream = first; stream < first + allowed_[problem_.device[node]]; ++stream) {
      double start = std::max(earliest_[node], free_at_[stream]);
      for (const id input : needs_) start += place_[input] > known(stream, made_.stream[input]) ? patience_ : 0;
      if (stream > first && std::pair(start, -free_at_[stream]) >= least) continue;
      least = {start, -free_at_[stream]};
      best = stream;
    }
    return best;
  }

  /// To wait for the last node that has ended on a stream is as quick as to wait for the input, and tells more.
  constexpr void wait(id node, id other, double start) {
    const std::vector<id>& lane = lanes_[other];
    const id awaited =
        *(std::partition_point(lane.begin(), lane.end(), [&](id earlier) { return finish_[earlier] <= start; }) - 1);
    const id stream = made_.stream[node];
    made_.waits.emplace_back(awaited, node);
    known(stream, other) = place_[awaited];
    for (id at = 0; at < count_ && !clocks_.empty(); ++at)
      known(stream, at) = std::max(known(stream, at), clocks_[(std::size_t{awaited} * count_) + at]);
  }

  constexpr void launch(id node, id stream) {
    const double start = std::max(earliest_[node], free_at_[stream]);
    made_.stream[node] = stream;
    for (const id input : needs_) {
      if (place_[input] > known(stream, made_.stream[input])) wait(node, made_.stream[input], start);
    }
    lanes_[stream].push_back(node);
    made_.launch.push_back(node);
    known(stream, stream) = place_[node] = count_of(lanes_[stream]);
    free_at_[stream] = finish_[node] = start + problem_.cost[node];
    made_.makespan = std::max(made_.makespan, finish_[node]);
    if (!clocks_.empty()) std::copy_n(&known(stream, 0), count_, &clocks_[std::size_t{node} * count_]);
  }

  const stream_problem& problem_;
  const std::vector<id>& allowed_;
  id each_ = std::ranges::max(allowed_);
  id count_ = each_ * problem_.devices;
  double patience_ = 0;
  lanes made_;
  std::vector<std::vector<id>> lanes_ = std::vector<std::vector<id>>(count_, std::vector<id>{});
  std::vector<double> free_at_ = std::vector<double>(count_, 0);
  std::vector<id> known_ = std::vector<id>(std::size_t{count_} * count_, 0);
  std::vector<id> clocks_;  ///< For each node, what its stream knew when it ended.
  std::vector<id> place_ = std::vector<id>(problem_.graph.size(), 0);  ///< In its stream, from 1.
  std::vector<double> earliest_ = std::vector<double>(problem_.graph.size(), 0);
  std::vector<double> finish_ = earliest_;
  std::vector<id> last_input_ = std::vector<id>(count_, none);
  std::vector<id> needs_;
  heap<std::pair<double, id>> by_free_at_;
  heap<std::pair<double, id>> pending_;
  heap<std::pair<double, id>> ready_;
};

}  // namespace flowpass::detail
