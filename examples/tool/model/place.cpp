#include "model/place.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <flowpass/passes/place.hpp>
#include <flowpass/passes/stages.hpp>

#include "json/values.hpp"
#include "model/answers.hpp"
#include "model/device_rules.hpp"
#include "model/passes.hpp"
#include "model/results.hpp"
#include "model/storage_keys.hpp"
#include "model/traits.hpp"
#include "system/progress.hpp"

namespace tool {
namespace {

/// The devices that the graph names, in its order, and then enough new ones.
std::vector<value> devices_for(const graph& source, std::size_t count) {
  std::vector<value> devices;
  std::unordered_set<value> known;
  const auto offer = [&](const value& device) {
    if (!device.is_null() && known.insert(device).second) devices.push_back(device);
  };
  for (const node& it : source.nodes) offer(it.device());
  if (devices.size() > count) {
    throw failure("the graph already names {} devices, more than --devices {}; a node that has a device stays on it",
                  devices.size(), count);
  }
  std::unordered_set<std::string_view> spellings;
  for (const value& device : devices) spellings.insert(device.text());
  for (const node& it : source.nodes) {
    for (const auto& member : json::members_of(it.cost())) {
      const value& device = member.first;
      if (spellings.insert(device.text()).second) offer(device);
      if (devices.size() > count) throw failure("the graph and its costs name more devices than --devices {}", count);
    }
  }
  for (int suffix = 0; devices.size() < count; ++suffix) offer(value::of_text("device_" + std::to_string(suffix)));
  return devices;
}

auto memory_in(const graph& source) {
  return [&source](node_index index) { return memory_of(source.nodes[index]); };
}

/// With `pins`, a node stays on its device. Otherwise every node has one, and that is where the search starts.
template <bool Pins>
placed_graph placed_once(const graph& source, const placing_rules& rules, const machine& given, double effort) {
  const auto pin = [&](node_index index) {
    const value& device = source.nodes[index].device();
    return device.is_null() || !Pins ? std::nullopt : std::optional(device);
  };
  const std::vector<value> devices = devices_for(source, rules.devices);
  const device_rules said(source);
  const auto start = [&] {
    if constexpr (Pins)
      return flowpass::unset{};
    else
      return field_of(source, &node::device);
  };
  const limited_things things(source, given.limits);
  const progress_line line("place");
  const flowpass::place_options options{.bytes = bytes_in(source),
                                        .transfer_time = links_of(source, given),
                                        .control_latency = control_latency_of(given),
                                        .pinned = pin,
                                        .group_of = field_of(source, &node::cluster),
                                        .branch = field_of(source, &node::taken),
                                        .trips = trips_in(source),
                                        .memory_of = memory_in(source),
                                        .memory_limit = rules.memory.value_or(UINT64_MAX),
                                        .not_on = said.not_on(),
                                        .start_from = start(),
                                        .effort = effort,
                                        .progress = line.report,
                                        .taken = taken_in(source),
                                        .uses = things.uses(),
                                        .limits = things.limits()};
  const auto cost_there = [&, anywhere = costs_in(source)](node_index index, const value& device) {
    return source.nodes[index].cost().kind() == value::form::compound ? said.cost_on(index, device) : anywhere(index);
  };
  const plan checked = validated(source);
  auto outcome = said.are_alike() ? flowpass::place(checked, devices, costs_in(source), options)
                                  : flowpass::place(checked, devices, cost_there, options);
  if (!outcome) things.explain(outcome.error());
  const auto found = value_of(std::move(outcome), source);
  placed_graph result{source, found.makespan, found.lower_bound};
  for (node_index index = 0; node & it : result.graph.nodes) it.attributes.set("device", found(index++));
  forget_plans(result.graph);
  return result;
}

}  // namespace

placed_graph placed(const graph& source, const placing_rules& rules, const machine& given, double effort) {
  if (!rules.may_move) return placed_once<true>(source, rules, given, effort);
  const bool is_whole = std::ranges::none_of(source.nodes, [](const node& it) { return it.device().is_null(); });
  return placed_once<false>(is_whole ? source : placed_once<true>(source, rules, given, effort).graph, rules, given,
                            effort);
}

staged_graph staged(const graph& source, const placing_rules& rules, const machine& given, double effort) {
  const plan checked = validated(source);
  const progress_line line("stages");
  const auto is_backward = [&](node_index index) {
    return flag_in(source.nodes[index].attributes.get("backward")).value_or(false);
  };
  const auto cut = [&](auto transfer_time) {
    const flowpass::stages_options options{.bytes = bytes_in(source),
                                           .tolerance = 0,
                                           .transfer_time = transfer_time,
                                           .memory_of = memory_in(source),
                                           .memory_limit = rules.memory,
                                           .cluster_of = field_of(source, &node::cluster),
                                           .backward = is_backward,
                                           .effort = effort,
                                           .progress = line.report,
                                           .branch = field_of(source, &node::taken),
                                           .trips = trips_in(source),
                                           .taken = taken_in(source)};
    return value_of(flowpass::stages(checked, rules.devices, costs_in(source), options), source);
  };
  const flowpass::interconnect<double> links = links_of(source, given);
  const auto found = links.latency == 0 && std::isinf(links.bandwidth) ? cut(flowpass::unset{}) : cut(links);
  staged_graph result{source, found.loads, found.memory, found.lower_bound, found.ties};
  forget_plans(result.graph, plan_kind::stages);
  for (node_index index = 0; node & it : result.graph.nodes) set_count(it.attributes, "stage", found(index++));
  set_count(result.graph.attributes, stages_key, found.loads.size());
  return result;
}

}  // namespace tool
