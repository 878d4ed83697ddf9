#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/analysis/detail/simulate/shared_run.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/detail/callback.hpp>

namespace flowpass::detail {

/// The time that some bytes take from one device to another. The pointer is null for a control edge or a dead mark.
using link_times = callback<double, const std::uint64_t*, id, id>;

/// One node waits for another.
struct place_arc {
  id source = none;
  id target = none;
  id value = none;  ///< `none` if it only signals.
  float delay = 0;
  double time = 0;  ///< Between two devices, or the mean of that if they differ.
};

/// A graph to be placed, in numbers. Its nodes are the steps of program order, so that neighbours lie near in memory.
struct placing {
  const workload* work;
  const sharing* shared;
  id choices;  ///< Nodes that are not pinned go to one of the first this many devices.
  id devices;
  steps listed{*work->source, program_order(work->source->successors())};
  const link_times* links = nullptr;      ///< Null if all are alike.
  std::vector<id> group = {};             ///< For each node. The groups are numbered from 0.
  std::vector<id> pin = {};               ///< For each group: its device, or `none` if it is free.
  std::vector<double> held = {};          ///< For each group: its bytes.
  std::vector<double> room = {};          ///< For each device. Empty if there is no limit.
  std::vector<std::uint8_t> barred = {};  ///< For each group and device. Empty if none is.
  std::vector<double> loads = {};         ///< For each node and, unless the devices are alike, each device.
  id loads_per_node = 1;
  lists_of<place_arc> outputs = {};  ///< Those of one value are together.
  adjacency inputs = {};             ///< Positions in `outputs.items`.
  adjacency successors = {};         ///< The targets of `outputs`.
  adjacency members = {};
  flags queues = {};  ///< The nodes that wait for their device even if they take no time.

  [[nodiscard]] constexpr id size() const { return count_of(group); }
  [[nodiscard]] constexpr const place_arc& arc(id at) const { return outputs.items[at]; }

  /// The cost of all a node's runs.
  [[nodiscard]] constexpr double load(id node, id device) const {
    return loads[loads_per_node == 1 ? node : (std::size_t{node} * loads_per_node) + device];
  }

  [[nodiscard]] constexpr bool allows(id number, id device) const {
    if (pin[number] != none ? device != pin[number] : device >= choices) return false;
    return barred.empty() || barred[(std::size_t{number} * devices) + device] == 0;
  }

  /// True if nothing but its links tells one device from another.
  [[nodiscard]] constexpr bool has_like_devices() const {
    const bool has_pins = std::ranges::any_of(pin, [](id device) { return device != none; });
    return loads_per_node == 1 && barred.empty() && room.empty() && !has_pins;
  }

  /// The time of all the transfers or signals along an arc.
  [[nodiscard]] constexpr double time(const place_arc& along, id from, id to) const {
    return links == nullptr ? along.time : ask(*links, along, from, to);
  }

  /// Values for each step, as values for each node id.
  template <class Value>
  [[nodiscard]] constexpr std::vector<Value> by_id(const std::vector<Value>& by_step) const {
    std::vector<Value> values = by_step;
    for (id step = 0; step < size(); ++step) values[listed.node[step]] = by_step[step];
    return values;
  }

  [[nodiscard]] constexpr std::vector<id> by_step(const std::vector<id>& values) const {
    std::vector<id> found = listed.node;
    for (id& entry : found) entry = values[entry];
    return found;
  }

  /// Fills in the lists. `clock` need not be `links`.
  constexpr void connect(const link_times& clock) {
    const topology& graph = *work->graph;
    const adjacency by_value = flowpass::group(work->carried.size() + 1, [&](auto emit) {
      each_edge(graph, [&](id edge, const edge_record& ends) {
        const bool is_ignored = ends.is_data() && graph.role_of(ends.target) == role::merge && work->dead_edges[edge] &&
                                !work->dead_nodes[ends.target];
        if (!is_ignored && !graph.is_back_edge(ends)) emit(value_on(edge) + 1, edge);
      });
    });
    outputs.assign(size(), [&](auto emit) {
      const auto add = [&](id source, id target, id edge, float delay) {
        emit(listed.of[source], place_arc{listed.of[source], listed.of[target], value_on(edge), delay});
      };
      for (const id edge : by_value.items)
        add(graph.edges[edge].source, graph.edges[edge].target, edge, delay_on(edge));
      for (const auto& [send, recv] : work->channels) {
        if (send != none && recv != none) add(send, recv, work->source->inputs(send)[0], 0);
      }
    });
    successors.first = outputs.first;
    for (place_arc& along : outputs.items) {
      along.time = mean_time(clock, along);
      successors.items.push_back(along.target);
    }
    inputs.assign(size(), [&](auto emit) {
      for (id at = 0; at < outputs.items.size(); ++at) emit(arc(at).target, at);
    });
    members.assign(count_of(pin), [&](auto emit) {
      for (id node = 0; node < size(); ++node) emit(group[node], node);
    });
    for (const id node : listed.node) queues.set(listed.of[node], work->computes(node));
  }

 private:
  [[nodiscard]] constexpr id value_on(id edge) const { return work->dead_edges[edge] ? none : work->carried.on(edge); }

  /// An edge in or into a body is not waited for if another body turns out slower.
  [[nodiscard]] constexpr float delay_on(id edge) const {
    constexpr double longest = 1e38;  // That a float holds.
    const double delay = work->is_idle(edge) ? 0 : work->graph->delay(edge);
    const edge_record& ends = work->graph->edges[edge];
    if (delay > 0 && (work->graph->body_of(ends.source) != none || work->graph->body_of(ends.target) != none)) return 0;
    return static_cast<float>(std::clamp(delay, -longest, longest));
  }

  [[nodiscard]] constexpr double ask(const link_times& clock, const place_arc& along, id from, id to) const {
    if (along.value == none)
      return clock(nullptr, from, to) * static_cast<double>(work->signals_of(listed.node[along.source]));
    return clock(&work->bytes[along.value], from, to) * static_cast<double>(work->sends_of(listed.node[along.source]));
  }

  /// Round a ring of the first few: every pair would cost the square of the devices for each edge.
  [[nodiscard]] constexpr double mean_time(const link_times& clock, const place_arc& along) const {
    if (devices < 2) return 0;
    if (links == nullptr) return ask(clock, along, 0, 1);
    constexpr id longest_ring = 16;
    const id ring = std::clamp<id>(choices, 2, longest_ring);
    double sum = 0;
    for (id from = 0; from < ring; ++from) sum += ask(clock, along, from, (from + 1) % ring);
    return sum / ring;
  }
};

/// Numbers the ordered pairs of devices, as they come up.
class channel_numbers {
 public:
  constexpr explicit channel_numbers(id devices) : rows_(devices, std::vector<id>{}) {}

  [[nodiscard]] constexpr id size() const { return count_; }
  [[nodiscard]] constexpr id find(id from, id to) const { return rows_[from].empty() ? none : rows_[from][to]; }

  constexpr id intern(id from, id to) {
    if (rows_[from].empty()) rows_[from].assign(rows_.size(), none);
    id& number = rows_[from][to];
    if (number == none) number = count_++;
    return number;
  }

 private:
  std::vector<std::vector<id>> rows_;
  id count_ = 0;
};

/// A device for each node, and the times that whoever chose them expected.
struct candidate {
  std::vector<id> device = {};
  std::vector<double> start = {};
  double makespan = 0;
};

/// The time for which the scarcest thing is needed, if it is always used in full. `least` has the load of each node.
constexpr double least_time_for_limits(const placing& job, const std::vector<double>& least) {
  const claim_table& claims = job.shared->claims;
  std::vector<double> needed(claims.supply.size(), 0);
  for (const claim& made : claims.all) {
    if (made.units == 0) continue;
    const double part = static_cast<double>(made.units) / static_cast<double>(claims.supply[made.thing]);
    needed[made.thing] += part * least[job.listed.of[made.holder]];
  }
  return needed.empty() ? 0 : std::ranges::max(needed);
}

/// No placement that keeps the groups is faster than its longest path, the work of one group or device, an equal
/// share of all the work, or its limits allow.
constexpr double least_makespan(const placing& job) {
  std::vector<double> least(job.size(), unlimited);
  std::vector<double> of_group(job.pin.size(), 0);
  std::vector<double> of_device(job.devices, 0);
  double total = 0;
  for (id node = 0; node < job.size(); ++node) {
    const id number = job.group[node];
    for (id device = 0; device < job.loads_per_node; ++device) {
      if (job.loads_per_node == 1 || job.allows(number, device))
        least[node] = std::min(least[node], job.load(node, device));
    }
    const id pin = job.pin[number];
    if (pin == none) of_group[number] += least[node];
    if (pin != none) of_device[pin] += least[node];
    if (pin == none || pin < job.choices) total += least[node];
  }
  const std::vector<double> all =
      longest_paths(least, first_ids(job.size()), direction::backward, [&](id node, auto paths) {
        for (const place_arc& along : job.outputs[node])
          paths.offer(node, least[node] + along.delay + paths[along.target]);
      });
  const double path = all.empty() ? 0 : std::ranges::max(all);
  return std::max({path, of_group.empty() ? 0 : std::ranges::max(of_group), std::ranges::max(of_device),
                   total / job.choices, least_time_for_limits(job, least)});
}

}  // namespace flowpass::detail
