#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include <flowpass/passes/detail/allocate/answer.hpp>
#include <flowpass/passes/detail/allocate/arenas.hpp>

namespace flowpass::detail {

/// True for a result of the graph that makes storage, but of no size.
constexpr bool lacks_room(const basic_plan& source, const memory_model& model, id node) {
  const topology& graph = source.records();
  if (!graph.does_users_work(node) || !graph.nodes[node].keep || is_input(source, node)) return false;
  if (graph.body_of(node) != none || (graph.is_owner(node) && model.store_of[node] == none)) return false;
  const bool computes = graph.role_of(node) == role::ordinary || graph.role_of(node) == role::opaque;
  if (!computes || graph.shared_input(node, 0) != no_view) return false;
  return model.store_of[node] == none || model.stores[model.store_of[node]].bytes == 0;
}

/// The copies that the offsets leave to be done.
constexpr std::vector<body_copy<id>> copies_at(const memory_model& model, const std::vector<extent>& offsets) {
  std::vector<body_copy<id>> needed;
  for (auto [copy, from, to] : model.copies) {
    copy.to += static_cast<std::uint64_t>(offsets[to]);
    if (from != none) copy.from = copy.from.value_or(0) + static_cast<std::uint64_t>(offsets[from]);
    const bool is_in_place = copy.from == copy.to && model.stores[from].device == model.stores[to].device;
    if (!is_in_place) needed.push_back(copy);
  }
  return needed;
}

constexpr found_allocation outcome_of(const basic_plan& source, const memory_model& model, id step_count,
                                      const found_arenas& found) {
  const auto bytes = [](extent count) { return static_cast<std::uint64_t>(count); };
  found_allocation made{.step_count = step_count, .outputs = model.outputs, .block_of_output = model.store_of};
  for (id node = 0; node < source.id_limit(); ++node) {
    if (!source.records().live(node)) continue;
    if (lacks_room(source, model, node)) made.without_room.push_back(node);
    const id device = model.device[node];
    if (device != made.arenas.size()) continue;
    const packed& own = found.arenas[device];
    const high_water& peak = found.peaks[device];
    made.arenas.push_back(
        {source.records().nodes[node].beside, bytes(own.height), bytes(own.bound), bytes(peak.bytes), peak.step});
    made.size = std::max(made.size, bytes(own.height));
    made.lower_bound = std::max(made.lower_bound, bytes(own.bound));
  }
  made.copies = copies_at(model, found.offsets);
  made.blocks.reserve(model.stores.size());
  for (id at = 0; at < model.stores.size(); ++at) {
    const store& storage = model.stores[at];
    made.blocks.push_back({.maker = storage.made.maker,
                           .id = storage.made.maker,
                           .output = storage.made.output,
                           .arena = storage.device,
                           .offset = bytes(found.offsets[at]),
                           .size = bytes(storage.bytes),
                           .lower = static_cast<id>(found.lifetimes[at].lower),
                           .upper = static_cast<id>(found.lifetimes[at].upper)});
  }
  return made;
}

constexpr result<found_allocation, id> allocation_for(const basic_plan& source, const memory_question& question,
                                                      const memory_model& model, numbered_run run) {
  const auto units = keep_clusters_whole(source, run, model.clusters);
  if (!units) return units.error();
  std::optional<memory_model> clustered;
  if (!model.clusters.empty()) clustered = in_units(model, *units);
  const memory_model& as_run = clustered ? *clustered : model;
  const auto found = arena_planner(source, as_run, run, *units, question.capacity).run(question.effort);
  if (!found) return found.error();
  return outcome_of(source, as_run, count_of(run.order), *found);
}

}  // namespace flowpass::detail
