#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/time_priority_order.hpp>
#include <flowpass/core/detail/firing.hpp>
#include <flowpass/core/rewriter.hpp>
#include <flowpass/passes/partition/partitioned.hpp>

namespace flowpass {
namespace detail {

/// Finds for a recv a node to wait for. All gates follow one order of the whole graph, in which a cluster is one node,
/// so they close no cycle.
template <number Ticks>
class recv_gates {
 public:
  /// `leader` has one member of each node's cluster, or the node itself.
  constexpr recv_gates(const basic_plan& source, std::vector<id> device, const std::vector<id>& leader,
                       std::vector<Ticks> starts)
      : device_(std::move(device)), frames_(frames_of(source)), starts_(std::move(starts)) {
    const topology& graph = source.records();
    successors_ = precedence_with_whole_loops(graph, frames_);
    if (!leader.empty()) join_clusters(leader);
    const std::vector<id> order = sort_by_time(source, successors_, starts_, Ticks{});
    position_ = positions(order, successors_.size());
    const firing_gaps firing(source);
    std::vector<std::pair<id, id>> candidates;
    for (const id node : order) {
      if (node >= graph.node_count() || !graph.does_users_work(node) || !firing.fires_every_iteration(node)) continue;
      if (is_control_flow(graph.role_of(node)) || graph.role_of(node) == role::recv) continue;
      if (!leader.empty() && leader[node] != node) continue;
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

/// For each node, the first member of its cluster, or itself. Empty if there are no clusters.
template <class Node, class Device>
constexpr std::vector<id> cluster_leaders(const partitioned<Node, Device>& split) {
  std::vector<id> leader;
  id_map<id, id> first(none);
  for (id node = 0; node < split.id_limit(); ++node) {
    if (split.cluster_index(node) == none) continue;
    if (leader.empty()) leader = first_ids(split.id_limit());
    id& known = first[split.cluster_index(node)];
    known = std::min(known, node);
    leader[node] = known;
  }
  return leader;
}

/// The delay of an edge that was cut starts when its value has arrived, so that must come so much earlier.
constexpr double longest_delay(const basic_plan& source, id node) {
  double longest = 0;
  if (!source.records().has_delays()) return longest;
  for (const id edge : source.outputs(node)) longest = std::max(longest, source.records().delay(edge));
  return longest;
}

}  // namespace detail

/// Keeps values from arriving long before their use: each recv that `partition` made for a value waits, through a
/// trigger, for a node of its device and frame that runs a little earlier than its first consumer.
///
/// `start_of` gives the expected start of each node, from `simulate` for example, and `lead_of` how long before its use
/// the transfer of an edge should be free to start. Wrong times cost speed, but never cause a deadlock, nor a cycle of
/// the clusters that `partition` was told of. A time that is negative or not finite is `fault::bad_cost`. O(edges +
/// nodes log nodes).
template <handle Node, handle Device, time_map<Node> StartOf, optional_time_map<edge_ref<Node>> LeadOf = unset>
constexpr result<partitioned<Node, Device>, Node> schedule_recvs(partitioned<Node, Device> split,
                                                                 const StartOf& start_of, const LeadOf& lead_of = {}) {
  using Time = detail::common_time_t<answer_t<StartOf, Node>, detail::answer_or_unset_t<LeadOf, edge_ref<Node>>>;
  plan<Node>& edits = split;
  auto starts = detail::ask_times<Time>(edits, start_of);
  if (!starts) return starts.error();
  const auto leads = detail::ask_edge_times<Time>(edits, lead_of);
  if (!leads) return leads.error();

  std::vector<std::uint32_t> device(split.id_limit(), 0);
  for (const node_id node : split.order()) device[node] = split.device_index(node);
  const detail::recv_gates gates(split, std::move(device), detail::cluster_leaders(split), std::move(*starts));
  std::vector<std::pair<node_id, node_id>> waits;
  for (const transfer<Device>& pair : split.transfers()) {
    if (pair.is_control || pair.edge == no_id || split.part_of(pair.send) == split.part_of(pair.recv)) continue;
    const node_id output = pair.after_recv == no_id ? pair.recv : pair.after_recv;
    const detail::ticks_t<Time> lead = leads->empty() ? 0 : (*leads)[pair.edge];
    const node_id gate = gates.gate_for(pair.send, output, detail::delayed(lead, detail::longest_delay(split, output)));
    if (gate != no_id) waits.emplace_back(gate, pair.recv);
  }

  rewriter<Node> edit(std::move(edits));
  detail::id_map<node_id, node_id> triggers(no_id);
  for (const auto& [gate, recv] : waits) {
    node_id& trigger = triggers[gate];
    if (trigger == no_id) {
      trigger = edit.add_node({role::trigger, gate}, reason::delays_recv);
      edit.add_control(gate, trigger, reason::delays_recv);
    }
    edit.add_control(trigger, recv, reason::delays_recv);
  }
  auto gated = std::move(edit).finish();
  if (!gated) return gated.error();
  return detail::access::make<partitioned<Node, Device>>(std::move(split), std::move(*gated));
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
