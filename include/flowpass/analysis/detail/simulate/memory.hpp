#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/task_runs.hpp>

namespace flowpass::detail {

/// Orders what happens at one time. First the nodes that end free their bytes. Then bodies end, the innermost first:
/// each makes its copies, and frees what it and its owner held. Last, the nodes that start take theirs.
using phase = std::uint16_t;
inline constexpr phase first_phase = 0;
inline constexpr phase last_phase = (2 * max_body_depth) + 1;

constexpr phase copy_phase(std::uint32_t depth) { return static_cast<phase>(last_phase - (2 * depth)); }
constexpr phase release_phase(std::uint32_t depth) { return static_cast<phase>(copy_phase(depth) + 1); }

/// A value on a device, from when room is made for it until it is freed.
template <number Ticks>
struct residence {
  id value = none;
  id device = none;
  Ticks from = 0;
  Ticks until = 0;
  phase from_phase = last_phase;
  phase until_phase = first_phase;
  bool persistent = false;  ///< A constant or variable.
  bool to_the_end = false;
  bool leaves_cluster = false;  ///< It is known outside its maker's cluster, so it is there throughout that.

  [[nodiscard]] constexpr bool covers(Ticks time, phase within) const {
    const std::pair moment(time, within);
    return std::pair(from, from_phase) <= moment && (to_the_end || moment < std::pair(until, until_phase));
  }

  constexpr void extend_to(Ticks time, phase within) {
    if (std::pair(time, within) < std::pair(until, until_phase)) return;
    until = time;
    until_phase = within;
  }
};

/// The residences of a run: first the values on their own devices, under their own numbers, and then the shipments.
template <number Ticks>
struct residence_table {
  const workload& work;
  const std::vector<id>& device;
  const task_graph<Ticks>& tasks;
  const std::vector<task_run<Ticks>>& runs;
  const topology& graph = *work.graph;
  std::vector<residence<Ticks>> stays = {};
  adjacency made_by = group(graph.node_count(), [this](auto emit) {
    for (id number = 0; number < work.bytes.size(); ++number) emit(work[number].maker, number);
  });

  constexpr void fill() {
    add_values();
    add_shipments();
    each_edge(graph, [&](id edge, const edge_record& ends) {
      if (ends.is_data() && !graph.ports(edge).is_from_body()) hold_for_reader(edge, ends);
    });
    if (graph.roles > 1 || graph.storage.has_views()) fold_views();
    for (id number = 0; number < work.bytes.size() && work.units.size() > 0; ++number) {
      residence<Ticks>& stay = stays[number];
      const id maker = work[number].maker;
      if (work[number].output == scratch) continue;
      stay.leaves_cluster =
          is_clustered(maker) && (stay.leaves_cluster || stay.to_the_end || work.memory.prefilled[maker]);
      if (!stay.leaves_cluster) continue;
      stay.from = std::min(stay.from, runs[work.units.first(maker)].start);
      hold(number, work.units.last(maker));
    }
  }

  /// The residence that the target of an edge uses.
  [[nodiscard]] constexpr id stay_on(id edge) const {
    const id shipped = tasks.shipment_of[edge];
    return shipped == none ? work.on(edge) : count_of(work.bytes) + shipped;
  }

  [[nodiscard]] constexpr bool is_clustered(id node) const { return work.units.first(node) != work.units.last(node); }

  [[nodiscard]] constexpr Ticks start_of(id node) const { return runs[opening_of(graph, node)].start; }

  /// When a task frees what it holds, among all that happens at its finish.
  [[nodiscard]] constexpr phase phase_of(id task) const {
    if (!graph.has_bodies() || task >= graph.node_count()) return first_phase;
    if (graph.is_owner(task)) return release_phase(graph.depth_of(task) + 1);
    return is_bracket(graph, task) && !graph.is_start(task) ? release_phase(graph.depth_of(task)) : first_phase;
  }

  constexpr void hold(id stay, id task) { stays[stay].extend_to(runs[task].finish, phase_of(task)); }

  /// What a `keep` node has lasts to the end of the run, or of the body that it is in.
  constexpr void keep(id stay, id node) {
    if (const id body = graph.body_of(node); body != none) {
      hold(stay, graph.bodies.list[body].end);
    } else {
      stays[stay].to_the_end = true;
    }
  }

  constexpr void add_values() {
    std::vector<id> arrival = first_ids(graph.node_count());
    for (const shipment& sent : tasks.shipments) {
      if (sent.recv != none && work.followed.order.empty()) arrival[sent.recv] = sent.task;
    }
    for (id number = 0; number < work.bytes.size(); ++number) {
      const id maker = work[number].maker;
      const node_record& facts = graph.nodes[maker];
      stays.push_back({.value = number,
                       .device = work.dead_nodes[maker] ? none : device[maker],
                       .from = arrival[maker] == maker ? start_of(maker) : runs[arrival[maker]].start,
                       .until = runs[maker].finish,
                       .until_phase = phase_of(maker)});
      if (work[number].output == scratch) continue;
      if (work.memory.prefilled[maker]) stays[number].from = 0;
      stays[number].persistent = facts.role == role::constant || facts.role == role::variable;
      if (facts.keep) keep(number, maker);
    }
  }

  constexpr void add_shipments() {
    for (const shipment& sent : tasks.shipments) {
      hold(sent.value, sent.task);
      // A recv's output is a value of its own.
      stays.push_back({sent.value, sent.recv == none ? sent.to : none, runs[sent.task].start, runs[sent.task].finish});
    }
  }

  constexpr void hold_for_reader(id edge, const edge_record& ends) {
    residence<Ticks>& original = stays[work.on(edge)];
    if (work.dead_edges[edge]) original.device = none;
    const bool is_inside = work.units.first(ends.source) == work.units.first(ends.target);
    if (!is_inside && is_clustered(ends.source)) original.leaves_cluster = true;
    if (tasks.shipment_of[edge] == none && device[ends.source] != device[ends.target]) return;
    // The start of an owner reads all its inputs and captures, which last until the owner ends.
    const id reader = graph.is_start(ends.target) ? graph.nodes[ends.target].origin : ends.target;
    hold(stay_on(edge), is_inside ? reader : work.units.last(reader));
  }

  /// A view takes no room of its own, but keeps what it shares alive for as long as it is.
  constexpr void fold_views() {
    const std::span<const id> order = work.source->order();
    for (int sweeps = graph.frames > 1 ? 2 : 1; sweeps > 0; --sweeps) {  // The second follows the back edges.
      for (std::size_t at = order.size(); at-- > 0;) {
        if (work.dead_nodes[order[at]]) continue;
        if (graph.nodes[order[at]].keep) keep_inputs_of(order[at]);
        for (const id number : made_by[order[at]]) fold(number);
      }
    }
  }

  constexpr void keep_inputs_of(id node) {
    for (const id edge : work.source->inputs(node)) {
      if (work.state.hands_on(edge)) keep(stay_on(edge), node);
    }
  }

  constexpr void fold(id number) {
    residence<Ticks>& view = stays[number];
    for (const id edge : work.shared_edges(number)) {
      residence<Ticks>& shared = stays[stay_on(edge)];
      view.device = none;
      shared.extend_to(view.until, view.until_phase);
      shared.to_the_end = shared.to_the_end || view.to_the_end;
      shared.leaves_cluster = shared.leaves_cluster || view.leaves_cluster;
    }
  }
};

template <number Ticks>
struct memory_peak {
  std::uint64_t bytes = 0;
  Ticks time = 0;
  phase within = last_phase;
};

/// A residence begins or ends.
template <number Ticks>
struct memory_event {
  Ticks time;
  phase within;
  id stay;

  [[nodiscard]] constexpr bool is_after(const memory_event& other) const {
    return time != other.time ? time > other.time : within > other.within;
  }
  constexpr bool operator<(const memory_event& other) const {
    if (time != other.time) return time < other.time;
    return within != other.within ? within < other.within : stay < other.stay;
  }
};

/// The first moment at which each device holds the most. What is freed at a moment makes room for what starts then.
template <number Ticks>
constexpr std::vector<memory_peak<Ticks>> peaks_of(const workload& work, const std::vector<residence<Ticks>>& stays,
                                                   id devices) {
  std::vector<memory_event<Ticks>> taken;
  std::vector<memory_event<Ticks>> freed;
  for (id at = 0; at < stays.size(); ++at) {
    if (stays[at].persistent || !stays[at].covers(stays[at].from, stays[at].from_phase)) continue;
    taken.push_back({stays[at].from, stays[at].from_phase, at});
    if (!stays[at].to_the_end) freed.push_back({stays[at].until, stays[at].until_phase, at});
  }
  std::sort(taken.begin(), taken.end());
  std::sort(freed.begin(), freed.end());
  std::vector<memory_peak<Ticks>> peaks(devices, memory_peak<Ticks>{});
  std::vector<std::uint64_t> held(devices, 0);
  auto next_freed = freed.begin();
  for (const memory_event<Ticks>& next : taken) {
    for (; next_freed != freed.end() && !next_freed->is_after(next); ++next_freed) {
      const residence<Ticks>& gone = stays[next_freed->stay];
      held[gone.device] = saturating_subtract(held[gone.device], work.bytes[gone.value]);
    }
    const id device = stays[next.stay].device;
    held[device] = saturating_add(held[device], work.bytes[stays[next.stay].value]);
    if (held[device] > peaks[device].bytes) peaks[device] = {held[device], next.time, next.within};
  }
  return peaks;
}

}  // namespace flowpass::detail
