#include "model/simulate.hpp"

#include <unordered_map>

#include <flowpass/analysis/simulate.hpp>

#include "model/answers.hpp"
#include "model/passes.hpp"
#include "model/traits.hpp"

namespace tool {
namespace {

/// Any enter of a loop may give the count for all of them.
auto trips_in(const graph& source) {
  std::unordered_map<value, int> of_frame;
  for (const node& it : source.nodes) {
    if (!it.trips) continue;
    const int known = of_frame.try_emplace(it.frame, *it.trips).first->second;
    if (known != *it.trips) {
      throw failure("node {}: \"trips\" is {}, but another enter of its frame says {}", shown(it.id), *it.trips, known);
    }
  }
  return [&source, of_frame = std::move(of_frame)](node_index enter) {
    const auto found = of_frame.find(source.nodes[enter].frame);
    return found == of_frame.end() ? 1 : found->second;
  };
}

}  // namespace

schedule simulated(const graph& source, const machine& given) {
  const plan checked = validated(source);
  const flowpass::simulate_options options{.bytes = bytes_in(source),
                                           .transfer_time = links_of(source, given),
                                           .slots = [&](const value& /*device*/) { return given.slots; },
                                           .policy = given.policy,
                                           .branch = field_of(source, &node::taken),
                                           .trips = trips_in(source)};
  schedule found =
      value_of(flowpass::simulate(checked, field_of(source, &node::device), costs_in(source), options), source);
  require_in_range(found.makespan);
  return found;
}

}  // namespace tool
