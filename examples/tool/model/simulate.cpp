#include "model/simulate.hpp"

#include <flowpass/analysis/simulate.hpp>

#include "model/answers.hpp"
#include "model/memory.hpp"
#include "model/passes.hpp"
#include "model/results.hpp"
#include "model/traits.hpp"

namespace tool {

namespace {

template <class Run, class Slots>
schedule run_of(const graph& source, const plan& checked, const machine& given, const Run& run, const Slots& slots) {
  const auto cluster_of = [&](node_index index) {
    return given.fuses_clusters || flowpass::given<Run> ? source.nodes[index].cluster() : std::nullopt;
  };
  const limited_things things(source, given.limits);
  const flowpass::simulate_options options{.bytes = bytes_in(source),
                                           .transfer_time = links_of(source, given),
                                           .control_latency = control_latency_of(given),
                                           .slots = slots,
                                           .policy = given.policy.value_or(flowpass::policy::first_ready),
                                           .branch = field_of(source, &node::taken),
                                           .trips = trips_in(source),
                                           .result_bytes = result_bytes_in(source),
                                           .may_overwrite = overwrites_in(source),
                                           .prefilled = prefilled_in(source),
                                           .cluster_of = cluster_of,
                                           .follow = run,
                                           .taken = taken_in(source),
                                           .scratch_bytes = scratch_in(source),
                                           .share = share_in(source),
                                           .uses = things.uses(),
                                           .limits = things.limits()};
  auto outcome = flowpass::simulate(checked, field_of(source, &node::device), costs_in(source), options);
  if (!outcome) things.explain(outcome.error());
  return value_of(std::move(outcome), source);
}

}  // namespace

bool follows_plan(const graph& source, const machine& given) {
  return !given.policy && !given.slots && (has_streams(source) || has_offsets(source));
}

schedule simulated_as_listed(const graph& source, const machine& given) {
  const plan checked = validated(source);
  return run_of(source, checked, given, launches_in(source, checked), flowpass::unset{});
}

schedule simulated(const graph& source, const machine& given) {
  if (follows_plan(source, given)) return simulated_as_listed(source, given);
  const auto slots = [&](const value& /*device*/) { return given.slots.value_or(1); };
  return run_of(source, validated(source), given, flowpass::unset{}, slots);
}

}  // namespace tool
