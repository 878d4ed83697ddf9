#pragma once

// An order with clusters is found in two searches. What is made and used inside one cluster depends only on the order
// of its members, so the first search orders those, with each cluster as a device of its own. The second orders the
// clusters and the other nodes, and each cluster then needs the peak of its inside only while it runs.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/order/answer.hpp>
#include <flowpass/passes/detail/order/search.hpp>

namespace flowpass::detail {

/// The model in which only the insides of clusters take room. The nodes that are in none share the last device.
constexpr memory_model insides_of(memory_model model) {
  const cluster_table clusters = std::exchange(model.clusters, {});
  const flags inner = std::exchange(model.inner, {});
  model.devices = clusters.count + 1;
  for (id node = 0; node < model.device.size(); ++node) model.device[node] = std::min(clusters[node], clusters.count);
  for (store& made : model.stores) {
    made.device = model.device[made.born];
    if (!inner[made.life]) made.bytes = 0;
  }
  std::erase_if(model.overwrites, [&](const overwrite& one) { return !inner[model.stores[one.old].life]; });
  return model;
}

constexpr std::uint64_t peak_in_units(const basic_plan& source, const memory_model& model, const run_units& units,
                                      std::vector<id> order) {
  const steps run(source, std::move(order));
  if (model.clusters.empty()) return static_cast<std::uint64_t>(highest(peaks_of(model, run)));
  return static_cast<std::uint64_t>(highest(peaks_of(in_units(model, units), run)));
}

/// Takes the order of the `units` in place of the one that was found, unless that is better.
constexpr void prefer_listed(const basic_plan& source, const memory_model& model, const run_units& units,
                             found_order& found) {
  found.listed_peak = peak_in_units(source, model, units, units.members.items);
  if (found.listed_peak <= found.peak) found.nodes = units.members.items;
  found.peak = std::min(found.peak, found.listed_peak);
}

/// Searches for an order of the `units`, and takes theirs unless another is better.
constexpr found_order order_units(const basic_plan& source, const memory_model& model, const steps& listed,
                                  const run_units& units, std::span<const high_water> inner_peaks,
                                  const search_effort& asked) {
  const order_problem problem =
      unit_builder(model, units, inner_peaks).build({without_implied(units.successors(source, listed))});
  order_search search(problem, model, asked);
  found_order found{problem.nodes_in(search.run())};
  found.peak = peak_in_units(source, model, units, found.nodes);
  prefer_listed(source, model, units, found);

  std::vector<std::uint64_t> at_start(model.devices, 0);
  for (const store& made : model.stores)
    at_start[made.device] += made.prefilled ? static_cast<std::uint64_t>(made.bytes) : 0;
  found.bound = std::max(search.bound, std::ranges::max(at_start));
  return found;
}

constexpr result<found_order, id> best_order(const basic_plan& source, const memory_model& model,
                                             const search_effort& asked) {
  const steps listed(source);
  const auto units = units_of(source, listed, model.clusters);
  if (!units) return units.error();
  if (model.clusters.empty()) return order_units(source, model, listed, *units, {}, asked);

  constexpr double inner_share = 0.25;
  const memory_model insides = insides_of(model);
  const run_units alone = units_of(source, listed, {}).value();
  const found_order within = order_units(source, insides, listed, alone, {}, asked.part(0, inner_share));
  run_units reordered = *units;
  reordered.list_members(units->size(), within.nodes);
  const std::vector<high_water> inner_peaks = peaks_of(insides, steps(source, within.nodes));
  found_order found =
      order_units(source, model, listed, reordered, inner_peaks, asked.part(inner_share, 1 - inner_share));

  found.bound = std::max(found.bound, within.bound);
  prefer_listed(source, model, *units, found);
  return found;
}

}  // namespace flowpass::detail
