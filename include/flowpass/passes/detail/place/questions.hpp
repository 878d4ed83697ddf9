#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/questions.hpp>
#include <flowpass/passes/detail/place/fitting.hpp>
#include <flowpass/passes/detail/place/groups.hpp>

namespace flowpass::detail {

template <class CostOf, class Node, class Device>
constexpr auto cost_on(const CostOf& cost_of, const Node& node, const Device& device) {
  if constexpr (std::invocable<const CostOf&, const Node&, const Device&>) {
    return std::invoke(cost_of, node, device);
  } else {
    return std::invoke(cost_of, node);
  }
}

template <class CostOf, class Node, class Device>
using placed_cost_t = decltype(cost_on(std::declval<CostOf>(), std::declval<Node>(), std::declval<Device>()));

template <class TransferTime>
inline constexpr bool links_are_alike = !given<TransferTime>;

template <class Time>
inline constexpr bool links_are_alike<interconnect<Time>> = true;

template <class Clock>
class clocked_links final : public link_times {
 public:
  constexpr explicit clocked_links(Clock& clock) : clock_(&clock) {}

  constexpr double between(const std::uint64_t* bytes, id from, id to) override {
    return static_cast<double>(bytes == nullptr ? clock_->signal(from, to) : (*clock_)(*bytes, from, to));
  }

 private:
  Clock* clock_;
};

template <class Node, class Device, class Pinned>
constexpr std::vector<id> ask_pins(const plan<Node>& source, const Pinned& pinned, id_table<Device>& devices) {
  std::vector<id> pins(source.id_limit(), none);
  if constexpr (given<Pinned>) {
    for (id node = 0; node < source.records().user_nodes; ++node) {
      const auto& pin = std::invoke(pinned, source.handle_of(node));
      if (pin.has_value()) pins[node] = devices.intern(Device(*pin));
    }
  }
  return pins;
}

/// Empty if it is unset. A device that is not on offer is `none`.
template <class Node, class Device, class StartFrom>
constexpr std::vector<id> ask_start(const plan<Node>& source, const StartFrom& start_from,
                                    const id_table<Device>& devices) {
  std::vector<id> start;
  if constexpr (given<StartFrom>) {
    for (const node_record& it : source.records().nodes)
      start.push_back(devices.find(Device(std::invoke(start_from, source.handle_of(it.beside)))));
  }
  return start;
}

/// Which nodes share a device. Each takes in those before it.
enum class ties : std::uint8_t {
  required,     ///< Those that do in every legal placement: the user's groups, and storage with its writers.
  inseparable,  ///< The ends of an edge that `partition` would not cut as it stands.
  readers,      ///< Written storage and its readers. They could take copies, but those cost a wait.
};

/// Fills in the groups, their pins and what they hold.
constexpr std::optional<problem> form_groups(placing& job, ties kept, device_groups groups, const sites& told,
                                             const std::vector<double>& held) {
  const workload& work = *job.work;
  if (auto found = groups.join_as_told(*work.graph, told)) return found;
  if (auto found = groups.join_writers(*work.graph, work.state)) return found;
  if (kept != ties::required)
    groups.join_inseparable(*work.source, work.state, work.frames,
                            kept == ties::readers ? work.state.written_origins() : flags());
  for (const id node : job.listed.node) job.group.push_back(groups.group_of(node));
  job.pin.assign(renumber(job.group, job.size()), none);
  job.held.assign(job.pin.size(), 0);
  for (id step = 0; const id node : job.listed.node) {
    job.pin[job.group[step]] = groups.pins()[groups.group_of(node)];
    job.held[job.group[step++]] += held[node];
  }
  return {};
}

/// A view also keeps its storage off the devices that it cannot use, since it will run there.
template <class Node, class Device, class NotOn>
constexpr std::optional<problem> ask_barred(placing& job, const plan<Node>& source, const id_table<Device>& devices,
                                            const NotOn& not_on) {
  std::vector<id> culprit(job.pin.size(), none);  // NOLINT(misc-const-correctness): it is written if `not_on` is given.
  if constexpr (given<NotOn>) {
    for (id node = 0; node < job.size(); ++node) {
      if (!source.records().does_users_work(node)) continue;
      const Node& handle = source.handle_of(node);
      for (id device = 0; device < job.devices; ++device) {
        if (!std::invoke(not_on, handle, devices[device])) continue;
        if (job.barred.empty()) job.barred.assign(job.pin.size() * job.devices, 0);
        for (const id kept_off : {node, host_of(*job.work, node)}) {
          const id number = job.group[job.listed.of[kept_off]];
          job.barred[(std::size_t{number} * job.devices) + device] = 1;
          culprit[number] = node;
        }
      }
    }
  }
  return find_homeless(job, culprit);
}

/// Empty if no limit could ever be met. A negative one leaves no room.
template <class Device, class Limit>
constexpr std::vector<double> ask_room(const id_table<Device>& devices, const Limit& limit) {
  std::vector<double> room;
  for (id device = 0; device < devices.size(); ++device) {
    if constexpr (number<Limit>) {
      room.push_back(std::max(0.0, static_cast<double>(limit)));
    } else if constexpr (given<Limit>) {
      room.push_back(std::max(0.0, static_cast<double>(std::invoke(limit, devices[device]))));
    }
  }
  if (std::ranges::all_of(room, [](double it) { return it >= 0x1p53; })) room.clear();
  return room;
}

/// The cost of one run of each node on each kind of device. It also fills in the loads. A node is not asked about a
/// device that it cannot use.
template <class Time, class Node, class Device, class CostOf>
constexpr result<std::vector<ticks_t<Time>>, Node> ask_costs(placing& job, const plan<Node>& source,
                                                             const id_table<Device>& devices, const CostOf& cost_of) {
  job.loads_per_node = std::invocable<const CostOf&, const Node&, const Device&> ? devices.size() : 1;
  std::vector<ticks_t<Time>> costs(std::size_t{job.size()} * job.loads_per_node, 0);
  job.loads.assign(costs.size(), 0);
  for (std::size_t at = 0; at < costs.size(); ++at) {
    const id node = job.listed.node[at / job.loads_per_node];
    const auto device = static_cast<id>(at % job.loads_per_node);
    const bool is_barred =
        job.loads_per_node > 1 && !job.barred.empty() && !job.allows(job.group[job.listed.of[node]], device);
    if (is_barred || !source.records().does_users_work(node)) continue;
    const auto cost = cost_on(cost_of, source.handle_of(node), devices[device]);
    if (!is_valid_cost<Time>(cost)) return source.named({.what = fault::bad_cost, .nodes = {node}});
    costs[at] = ticks_of(static_cast<Time>(cost));
    job.loads[at] = static_cast<double>(costs[at]) * static_cast<double>(job.work->runs_of(node));
  }
  return costs;
}

}  // namespace flowpass::detail
