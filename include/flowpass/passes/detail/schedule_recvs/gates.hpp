#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/time_priority_order.hpp>
#include <flowpass/core/detail/firing.hpp>
#include <flowpass/core/detail/nesting.hpp>

namespace flowpass::detail {

/// Finds for a recv a node to wait for. All gates follow one order of the whole graph, in which a cluster or an owner
/// is one node, so they close no cycle.
template <number Ticks>
class recv_gates {
 public:
  /// `leader` has one member of each node's cluster, or the node itself.
  constexpr recv_gates(const basic_plan& source, std::vector<id> device, const std::vector<id>& leader,
                       std::vector<Ticks> starts)
      : device_(std::move(device)), frames_(frames_of(source)), starts_(std::move(starts)) {
    const topology& graph = source.records();
    successors_ = precedence_with_whole_loops(graph, frames_);
    if (graph.has_bodies()) successors_ = among_siblings(graph, successors_);
    if (!leader.empty()) join_clusters(leader);
    const std::vector<id> order = sort_by_time(source, successors_, starts_, Ticks{});
    position_ = positions(order, successors_.size());
    const firing_gaps firing(source);
    std::vector<std::pair<id, id>> candidates;
    for (const id node : order) {
      if (node >= graph.node_count() || !graph.does_users_work(node) || !firing.fires_every_iteration(node)) continue;
      if (is_control_flow(graph.role_of(node)) || graph.role_of(node) == role::recv) continue;
      if (graph.body_of(node) != none || (!leader.empty() && leader[node] != node)) continue;
      candidates.emplace_back(lane_keys_.intern(lane_of(node)), node);
    }
    lanes_ = group(lane_keys_.size(), [&](auto emit) {
      for (const auto& [lane, node] : candidates) emit(lane, node);
    });
  }

  /// The node before the last one that starts at least `lead` ahead of the first consumer of `output`, so the transfer
  /// overlaps at least one node. It is `none` if the value is not even sent by then.
  [[nodiscard]] constexpr id gate_for(id send, id output, Ticks lead) const {
    id use = none;
    for (const id consumer : successors_[output]) {
      if (position_[consumer] == none) return none;
      if (use == none || position_[consumer] < position_[use]) use = consumer;
    }
    const id lane_number = lane_keys_.find(lane_of(output));
    if (use == none || lane_number == none || starts_[use] < lead) return none;
    const std::span<const id> lane = lanes_[lane_number];
    const auto end = std::partition_point(lane.begin(), lane.end(), [&](id node) {
      return position_[node] < position_[use] && starts_[node] <= starts_[use] - lead;
    });
    return end - lane.begin() < 2 || starts_[end[-1]] <= starts_[send] ? none : end[-2];
  }

 private:
  /// A leader takes over the edges of its members, and the earliest of their times.
  constexpr void join_clusters(const std::vector<id>& leader) {
    const auto unit_of = [&](id node) { return node < leader.size() ? leader[node] : node; };
    for (id node = 0; node < leader.size(); ++node)
      starts_[leader[node]] = std::min(starts_[leader[node]], starts_[node]);
    successors_ = group(successors_.size(), [&](auto emit) {
      for (id node = 0; node < successors_.size(); ++node) {
        for (const id next : successors_[node]) {
          if (unit_of(node) != unit_of(next)) emit(unit_of(node), unit_of(next));
        }
      }
    });
  }

  [[nodiscard]] constexpr tuple_key lane_of(id node) const { return {device_[node], frames_.of_outputs[node]}; }

  std::vector<id> device_;
  frame_table frames_;
  std::vector<Ticks> starts_;
  adjacency successors_;
  std::vector<id> position_;
  id_table<tuple_key> lane_keys_;
  adjacency lanes_;  ///< The nodes that can be gates, for each device and frame, in order.
};

}  // namespace flowpass::detail
