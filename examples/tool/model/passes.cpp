#include "model/passes.hpp"

#include <utility>

#include <flowpass/passes/cycles.hpp>
#include <flowpass/passes/decluster.hpp>
#include <flowpass/passes/infer_dependencies.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>

#include "model/answers.hpp"
#include "model/device_rules.hpp"
#include "model/traits.hpp"

namespace tool {

plan validated(const graph& source) { return value_of(flowpass::validate(source), source); }

plan validated_with_cycles(const graph& source) {
  return value_of(flowpass::validate(source, flowpass::keep_cycles{}), source);
}

plan planned(const graph& source, pass run) {
  return run(source, run == reduced ? validated_with_cycles(source) : validated(source));
}

std::string note_on_cycles(const graph& source, const plan& edits) {
  if (!edits.records().keeps_cycles) return "";
  return fmt::format("note: {}; every edge on a cycle stays\n",
                     flowpass::message(flowpass::validate(edits).error(), name_in(source)));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): every `pass` has one type.
plan inferred(const graph& source, plan so_far) { return value_of(flowpass::infer_dependencies(so_far), source); }

plan reduced(const graph& source, plan so_far) {
  if (so_far.records().keeps_cycles)
    return value_of(flowpass::transitive_reduction(so_far, flowpass::keep_cycles{}), source);
  return value_of(flowpass::transitive_reduction(std::move(so_far)), source);
}

plan optimized(const graph& source, plan so_far) {
  return value_of(
      flowpass::optimize(std::move(so_far), field_of(source, &node::device), field_of(source, &node::cluster)), source);
}

plan declustered(const graph& source, plan so_far) {
  const flowpass::decluster_options facts{.device_of = field_of(source, &node::device),
                                          .must_compile = field_of(source, &node::must_compile),
                                          .reads_shape_only = field_of(source, &node::reads_shape_only),
                                          .from_host = field_of(source, &edge::from_host),
                                          .to_host = field_of(source, &edge::to_host),
                                          .must_be_constant = field_of(source, &edge::must_be_constant)};
  return value_of(flowpass::decluster(std::move(so_far), field_of(source, &node::cluster), facts), source);
}

plan partitioned(const graph& source, plan so_far) {
  const device_rules said(source);
  const flowpass::partition_options facts{.cluster_of = field_of(source, &node::cluster), .not_on = said.not_on()};
  return value_of(flowpass::partition(std::move(so_far), field_of(source, &node::device), facts), source);
}

}  // namespace tool
