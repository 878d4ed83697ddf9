#include "model/memory.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/check.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/plan_memory.hpp>
#include <flowpass/passes/recompute.hpp>
#include <flowpass/passes/streams.hpp>

#include "model/answers.hpp"
#include "model/copy_keys.hpp"
#include "model/plan_keys.hpp"
#include "model/results.hpp"
#include "model/rewrite.hpp"
#include "model/sharing_keys.hpp"
#include "model/traits.hpp"
#include "system/progress.hpp"

namespace tool {
namespace {

using launches = flowpass::launches<node_index>;

auto options_for(const graph& source, const arena_rules& rules, double effort = 1,
                 flowpass::progress_function progress = nullptr) {
  return flowpass::memory_options{.result_bytes = result_bytes_in(source),
                                  .device_of = field_of(source, &node::device),
                                  .may_overwrite = overwrites_in(source),
                                  .prefilled = prefilled_in(source),
                                  .alignment = rules.alignment,
                                  .capacity = rules.capacity,
                                  .effort = effort,
                                  .progress = progress,
                                  .cluster_of = field_of(source, &node::cluster),
                                  .scratch_bytes = scratch_in(source),
                                  .may_recompute = may_recompute_in(source)};
}

/// A new listing would otherwise be a new program order. Any plan that the graph had is dropped.
graph ready_to_relist(const graph& source) {
  const plan checked = validated(source);
  graph result = checked.records().storage.dependencies.empty() ? source : rewritten(source, checked);
  forget_plans(result);
  return result;
}

std::vector<node_index> as_listed(const graph& source) {
  return flowpass::first_ids(static_cast<node_index>(source.nodes.size()));
}

/// The streams that the graph's keys give.
flowpass::result<launches, node_index> streams_in(const graph& source, const plan& checked) {
  given_streams given = streams_of(source);
  if (!has_streams(source)) {
    std::ranges::copy(device_numbers(source), given.stream.begin());
    std::ranges::fill(given.waits, std::vector<node_index>());
  }
  const auto stream_of = [&](node_index index) { return given.stream[index]; };
  const auto waits_of = [&](node_index index) { return given.waits[index]; };
  return flowpass::on_streams(checked, as_listed(source), stream_of, waits_of);
}

template <class Value>
Value accepted(flowpass::result<Value, node_index> outcome, const graph& source) {
  using enum flowpass::fault;
  for (const flowpass::fault what : {out_of_order, not_enforced, split_cluster, cluster_apart, cluster_cycle,
                                     body_apart, no_offset, bad_offset, overlap, bad_copy}) {
    if (!outcome && outcome.error().what == what)
      throw rejection("rejected: {}", flowpass::message(outcome.error(), name_in(source)));
  }
  return value_of(std::move(outcome), source);
}

/// What a file says, in the shape of the library's `allocation`.
struct given_arena {
  const given_offsets* offsets;
  std::vector<body_copy> copies;

  std::optional<std::uint64_t> operator()(node_index index, int output) const {
    const auto found = offsets->find({index, output});
    return found == offsets->end() ? std::nullopt : std::optional(found->second);
  }
};

graph in_program_order(const graph& source) {
  const auto order = flowpass::program_order(validated(source), field_of(source, &node::cluster));
  return relisted(source, value_of(order, source).handles);
}

/// The nodes of `result` are numbered as the ids of `found` are.
void write_streams(graph& result, const flowpass::stream_plan<node_index, double>& found) {
  for (const node_index index : found.ids) {
    const std::uint32_t stream = found.stream_of.by_id()[index];
    if (stream != flowpass::no_id)
      write_stream(result, index, stream, {found.waits[index].begin(), found.waits[index].end()});
  }
  set_count(result.attributes, streams_key, found.count);
}

/// Names the nodes of charts and notes by their positions in `order`, which has the ids of `made`.
flowpass::allocation<node_index> renamed(flowpass::allocation<node_index> made, const std::vector<node_index>& order) {
  std::vector<node_index> position(order.size());
  for (node_index at = 0; at < order.size(); ++at) position[order[at]] = at;
  for (auto& room : made.blocks) room.maker = position[room.id];
  for (auto& whole : made.arenas) whole.beside = position[whole.beside];
  for (node_index& index : made.without_room) index = position[index];
  return made;
}

}  // namespace

launches launches_in(const graph& source, const plan& checked) { return value_of(streams_in(source, checked), source); }

ordered_graph ordered(const graph& source, const arena_rules& rules, double effort) {
  graph result = ready_to_relist(source);
  const progress_line line("order");
  const auto found = value_of(
      flowpass::order(validated(result), bytes_in(result), options_for(result, rules, effort, line.report)), result);
  return {relisted(std::move(result), found.handles), found.listed_peak, found.peak, found.lower_bound};
}

recomputed_graph recomputed(const graph& source, const arena_rules& rules, double effort) {
  const progress_line line("recompute");
  const auto options = options_for(source, rules, effort, line.report);
  auto found = value_of(flowpass::recompute(validated(source), costs_in(source), bytes_in(source), options), source);
  graph result = rewritten(source, found.graph);
  forget_plans(result);
  std::erase_if(found.order.ids, [&](flowpass::node_id node) { return node >= found.graph.id_limit(); });
  const auto copies = std::ranges::count(found.graph.records().nodes, true, &flowpass::node_record::copy);
  return {relisted(std::move(result), found.order.ids), static_cast<std::size_t>(copies), found.peak, found.added_cost,
          found.lower_bound};
}

streamed_graph streamed(const graph& source, std::optional<std::size_t> count, const arena_rules& rules,
                        double effort) {
  graph result = ready_to_relist(source);
  const progress_line line("streams");
  const flowpass::streams_options options{.count = count,
                                          .device_of = field_of(result, &node::device),
                                          .effort = effort,
                                          .progress = line.report,
                                          .cluster_of = field_of(result, &node::cluster),
                                          .trips = trips_in(result),
                                          .taken = taken_in(result),
                                          .bytes = bytes_in(result),
                                          .capacity = rules.capacity,
                                          .alignment = rules.alignment,
                                          .result_bytes = result_bytes_in(result),
                                          .may_overwrite = overwrites_in(result),
                                          .prefilled = prefilled_in(result),
                                          .scratch_bytes = scratch_in(result),
                                          .share = share_in(result)};
  const auto found = value_of(flowpass::streams(validated(result), costs_in(result), options), result);
  write_streams(result, found);
  if (found.arena) write_offsets(result, *found.arena);
  return {relisted(std::move(result), found.handles),
          found.count,
          found.wait_count,
          found.makespan,
          found.lower_bound,
          found.arena ? std::optional(found.arena->size) : std::nullopt};
}

allocated_graph allocated(const graph& source, const arena_rules& rules, double effort) {
  graph result = has_streams(source) ? source : in_program_order(source);
  const plan checked = validated(result);
  const progress_line line("allocate");
  const auto options = options_for(result, rules, effort, line.report);
  auto made = value_of(has_streams(result)
                           ? flowpass::allocate(checked, launches_in(result, checked), bytes_in(result), options)
                           : flowpass::allocate(checked, bytes_in(result), options),
                       result);
  write_offsets(result, made);
  return {std::move(result), std::move(made)};
}

fitted_graph fitted(const graph& source, std::size_t streams, const arena_rules& rules, double effort) {
  const graph start = ready_to_relist(source);
  const progress_line line("fit");
  const flowpass::speed_options speed{streams, share_in(start), trips_in(start), taken_in(start)};
  auto outcome = flowpass::plan_memory(validated(start), costs_in(start), bytes_in(start),
                                       options_for(start, rules, effort, line.report), speed);
  if (!outcome && outcome.error().what == flowpass::fault::memory_too_small)
    return {std::nullopt, static_cast<std::uint64_t>(outcome.error().number)};
  auto found = value_of(std::move(outcome), start);
  graph result = rewritten(start, found.graph);
  write_streams(result, found.streams);
  for (auto& copy : found.arena.copies) copy.source = copy.source_id;
  write_offsets(result, found.arena);
  const std::uint64_t size = found.arena.size;
  return {allocated_graph{relisted(std::move(result), found.streams.ids),
                          renamed(std::move(found.arena), found.streams.ids)},
          size};
}

std::string note_on_waits(const graph& source) {
  if (!has_streams(source)) return "";
  const plan checked = validated(source);
  const auto steps = flowpass::check_order(checked, launches_in(source, checked), field_of(source, &node::cluster));
  if (steps) return "";
  return fmt::format("The streams lack waits: {}. The offsets hold only if the runtime keeps each edge itself.\n",
                     flowpass::message(steps.error(), name_in(source)));
}

std::optional<std::uint64_t> checked_plan(const graph& source, const arena_rules& rules) {
  const plan checked = validated(source);
  const std::optional<given_offsets> offsets = offsets_of(source);
  const auto judge = [&](const auto& run) -> std::optional<std::uint64_t> {
    accepted(flowpass::check_order(checked, run, field_of(source, &node::cluster)), source);
    if (!offsets) return {};
    const given_arena offset_of{&*offsets, copies_of(source)};
    const std::uint64_t size =
        accepted(flowpass::check_arena(checked, run, offset_of, bytes_in(source), options_for(source, rules)), source);
    check_arena_bytes(source, size);
    return size;
  };
  return has_streams(source) ? judge(accepted(streams_in(source, checked), source)) : judge(as_listed(source));
}

}  // namespace tool
