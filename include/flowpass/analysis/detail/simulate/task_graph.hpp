#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/workload.hpp>
#include <flowpass/core/detail/wide_ticks.hpp>

namespace flowpass::detail {

/// One value on its way to another device.
struct shipment {
  id task = none;
  id value = none;
  id from = none;
  id to = none;
  id recv = none;  ///< In a partitioned graph.
};

/// As a resource: the task takes none, and is started by a node's start. It ends when that node is far enough along.
inline constexpr id lead = none - 1;

/// A placed workload as things that take time. The first tasks are the nodes, under their own ids.
template <number Ticks>
struct task_graph {
  id devices = 0;
  std::vector<Ticks> duration = {};
  /// With clusters, what each node takes by itself. The task of a cluster's first member then stands for them all.
  std::vector<Ticks> own_duration = {};
  /// What a task occupies: a device, `devices` plus the number of a channel, or `none`.
  std::vector<id> resource = {};
  adjacency successors = {};
  std::vector<std::pair<id, id>> leads = {};  ///< Pairs of a node, and a task that starts with it. They are sorted.
  std::vector<shipment> shipments = {};
  std::vector<id> shipment_of = {};   ///< For each edge, or `none`.
  id_table<tuple_key> channels = {};  ///< Ordered pairs of devices.
  flags waited_for_limit = {};        ///< After a run: the tasks that started when something that they use came free.

  [[nodiscard]] constexpr id size() const { return count_of(duration); }
};

template <number Ticks>
class task_builder {
 public:
  constexpr task_builder(const workload& work, const std::vector<id>& device, transfer_clock<Ticks>& clock)
      : work_(&work), device_(&device), clock_(&clock) {}

  constexpr task_graph<Ticks> build(const std::vector<Ticks>& costs, id devices) && {
    tasks_.devices = devices;
    tasks_.shipment_of.assign(graph().edge_count(), none);
    for (id node = 0; node < graph().node_count(); ++node) add_node(node, costs[node]);
    if (graph().frames > 1) hold_exits_back();
    each_edge(graph(), [&](id edge, const edge_record& ends) { add_edge(edge, ends); });
    if (!work_->channels.empty()) add_pairs();
    if (work_->units.size() > 0) fuse_clusters();
    std::sort(tasks_.leads.begin(), tasks_.leads.end());

    tasks_.successors = group(tasks_.size(), [&](auto emit) {
      for (const auto& [earlier, later] : arcs_) emit(earlier, later);
    });
    return std::move(tasks_);
  }

 private:
  [[nodiscard]] constexpr const topology& graph() const { return *work_->graph; }
  [[nodiscard]] constexpr id device(id node) const { return (*device_)[node]; }

  constexpr id add_task(Ticks duration, id resource) {
    tasks_.duration.push_back(duration);
    tasks_.resource.push_back(resource);
    return tasks_.size() - 1;
  }

  /// A node that only passes tokens on, and costs nothing, does not queue for its device.
  constexpr void add_node(id node, Ticks cost) {
    const Ticks total = saturating_times(cost, work_->runs_of(node));
    add_task(total, total > 0 || work_->computes(node) ? device(node) : none);
  }

  constexpr void add_edge(id edge, const edge_record& ends) {
    const bool dead = work_->dead_edges[edge];
    const bool into_merge = ends.is_data() && graph().role_of(ends.target) == role::merge;
    if (into_merge && dead && !work_->dead_nodes[ends.target]) return;
    const bool back = into_merge && graph().is_back_edge(ends);
    const id target = back ? end_of_body(ends.source) : ends.target;
    const double delay = work_->is_idle(edge) || (back && graph().delay(edge) < 0) ? 0 : graph().delay(edge);
    const bool is_local = device(ends.source) == device(ends.target);
    if (delay > 0)
      pause(ends.source, target, saturating_times(delayed(Ticks{}, delay), work_->signals_of(ends.source)));
    if (delay < 0 && (is_local || !ends.is_data())) {
      const Ticks latency = is_local ? Ticks{} : clock_->signal(device(ends.source), device(ends.target));
      const id task = add_task(delayed(tasks_.duration[ends.source], delay), lead);
      tasks_.leads.emplace_back(ends.source, task);
      pause(task, target, latency);
    } else if (is_local) {
      arcs_.emplace_back(ends.source, target);
    } else if (!ends.is_data() || dead) {
      signal(ends.source, target, device(ends.target));
    } else if (reads_what_may_change(edge)) {
      const id number = tasks_.shipment_of[edge] = ship_present_state(edge, ends);
      arcs_.emplace_back(tasks_.shipments[number].task, target);
    } else {
      const id value = work_->carried.on(edge);
      id& number = shipped_[{value, device(ends.target)}];
      if (number == none) number = ship(value, ends.source, ends.target);
      tasks_.shipment_of[edge] = number;
      arcs_.emplace_back(tasks_.shipments[number].task, target);
    }
  }

  [[nodiscard]] constexpr bool reads_what_may_change(id edge) const {
    const variables& state = work_->state;
    return state.on(edge) && !state.hands_on(edge) && (needs_dependencies(graph()) || written_[state.origin_on(edge)]);
  }

  /// Each read takes a copy of its own, but an owner takes one for all that is inside it.
  constexpr id ship_present_state(id edge, const edge_record& ends) {
    const id value = work_->carried.on(edge);
    const id reader = opening_of(graph(), graph().outermost(ends.target));
    const bool is_shared = is_bracket(graph(), reader);
    if (is_shared && captured_.get({value, reader}) != none) return captured_.get({value, reader});
    const id number = ship(value, ends.source, ends.target);
    arcs_.emplace_back(gate_for(reader), tasks_.shipments[number].task);
    if (is_shared) captured_[{value, reader}] = number;
    return number;
  }

  /// Ends when all that a reader waits for has. As after `partition`, storage that may change is sent no earlier.
  constexpr id gate_for(id reader) {
    const run_units& units = work_->units;
    id& gate = gates_[units.first(reader)];
    if (gate != none) return gate;
    gate = add_task({}, none);
    for (const id member : units.size() == 0 ? std::span<const id>(&reader, 1) : units.members[units.of[reader]]) {
      for (const id edge : work_->source->inputs(member)) {
        const id earlier = graph().edges[edge].source;
        if (units.first(earlier) != units.first(reader)) arcs_.emplace_back(earlier, gate);
      }
    }
    return gate;
  }

  /// The first member's task takes the time and the arcs of all, and the others end when it does.
  constexpr void fuse_clusters() {
    const run_units& units = work_->units;
    for (auto& [earlier, later] : arcs_) {
      earlier = units.first(earlier);
      later = units.first(later);
    }
    std::erase_if(arcs_, [](const std::pair<id, id>& arc) { return arc.first == arc.second; });
    tasks_.own_duration = tasks_.duration;
    for (const id node : units.members.items) {
      const id first = units.first(node);
      if (first == node) continue;
      tasks_.duration[first] = saturating_add(tasks_.duration[first], std::exchange(tasks_.duration[node], Ticks{}));
      if (std::exchange(tasks_.resource[node], none) != none) tasks_.resource[first] = device(node);
      arcs_.emplace_back(first, node);
    }
  }

  /// A control edge or a dead mark skips the channel's queue, but not the distance.
  constexpr void signal(id source, id target, id to) {
    pause(source, target, saturating_times(clock_->signal(device(source), to), work_->signals_of(source)));
  }

  constexpr void pause(id source, id target, Ticks length) {
    if (length > 0) {
      arcs_.emplace_back(source, tasks_.size());
      source = add_task(length, none);
    }
    arcs_.emplace_back(source, target);
  }

  constexpr id ship(id value, id source, id target) {
    const id from = device(source);
    const id to = device(target);
    const Ticks once = clock_->transfer(work_->bytes[value], from, to);
    const id task =
        add_task(saturating_times(once, work_->sends_of(source)), tasks_.devices + tasks_.channels.intern({from, to}));
    arcs_.emplace_back(source, task);
    tasks_.shipments.push_back({.task = task, .value = value, .from = from, .to = to});
    return count_of(tasks_.shipments) - 1;
  }

  /// A transfer between a send and a recv also waits for the recv's control inputs, unless a plan is followed: the
  /// link then holds the bytes until the recv's turn.
  constexpr void add_pairs() {
    for (const auto& [send, recv] : work_->channels) {
      if (send == none || recv == none) continue;
      const id sent = work_->source->inputs(send)[0];
      if (device(send) == device(recv)) {
        arcs_.emplace_back(send, recv);
      } else if (work_->dead_nodes[send] || carries_control(sent, recv)) {
        signal(send, recv, device(recv));
      } else {
        const id number = ship(work_->carried.on(sent), send, recv);
        shipment& made = tasks_.shipments[number];
        made.recv = recv;
        arcs_.emplace_back(made.task, recv);
        if (!work_->followed.order.empty()) continue;
        for (const id gate : work_->source->inputs(recv)) arcs_.emplace_back(graph().edges[gate].source, made.task);
      }
    }
  }

  /// Found by shape: an empty constant that waits goes in, and only identities whose value nothing reads come out.
  [[nodiscard]] constexpr bool carries_control(id sent, id recv) const {
    const basic_plan& whole = *work_->source;
    const auto is_data = [&](id edge) { return graph().edges[edge].is_data(); };
    const auto is_read = [&](id edge) {
      const id reader = graph().edges[edge].target;
      return is_data(edge) && (graph().role_of(reader) != role::identity || graph().nodes[reader].keep ||
                               std::ranges::any_of(whole.outputs(reader), is_data));
    };
    const id source = graph().edges[sent].source;
    return graph().role_of(source) == role::constant && !whole.inputs(source).empty() &&
           work_->bytes[work_->carried.on(sent)] == 0 && std::ranges::none_of(whole.outputs(recv), is_read);
  }

  /// The task that ends the body of the loop that `node` is in. Those of all frames follow the nodes.
  [[nodiscard]] constexpr id end_of_body(id node) const { return graph().node_count() + work_->frames.of_inputs[node]; }

  /// A body runs once for all its iterations, so without this the exits would come before it.
  constexpr void hold_exits_back() {
    for (id frame = 0; frame < graph().frames; ++frame) add_task({}, none);
    for (id node = 0; node < graph().node_count(); ++node) {
      if (graph().role_of(node) == role::next_iteration) arcs_.emplace_back(node, end_of_body(node));
      if (graph().role_of(node) == role::exit) arcs_.emplace_back(end_of_body(node), node);
    }
  }

  const workload* work_;
  const std::vector<id>* device_;
  transfer_clock<Ticks>* clock_;
  flags written_ = work_->state.written_origins();
  task_graph<Ticks> tasks_;
  std::vector<std::pair<id, id>> arcs_;
  id_map<tuple_key, id> shipped_{none};
  id_map<tuple_key, id> captured_{none};
  id_map<id, id> gates_{none};
};

/// For each task, the longest chain of work that starts with it.
template <number Ticks>
constexpr std::vector<Ticks> remaining_paths(const adjacency& successors, const std::vector<id>& order,
                                             const std::vector<Ticks>& duration) {
  return longest_paths(duration, order, direction::backward, [&](id task, auto paths) {
    for (const id next : successors[task]) paths.offer(task, saturating_add(duration[task], paths[next]));
  });
}

}  // namespace flowpass::detail
