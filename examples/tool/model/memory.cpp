#include "model/memory.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <flowpass/analysis/check.hpp>
#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/streams.hpp>

#include "json/values.hpp"
#include "model/answers.hpp"
#include "model/results.hpp"
#include "model/rewrite.hpp"
#include "model/storage_keys.hpp"
#include "model/traits.hpp"
#include "system/progress.hpp"

namespace tool {
namespace {

using launches = flowpass::launches<node_index>;

auto options_for(const graph& source, const arena_rules& rules, double effort = 1,
                 flowpass::progress_function progress = nullptr) {
  return flowpass::memory_options{.device_of = field_of(source, &node::device),
                                  .may_overwrite = field_of(source, &edge::may_overwrite),
                                  .alignment = rules.alignment,
                                  .capacity = rules.capacity,
                                  .effort = effort,
                                  .progress = progress};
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
  std::unordered_map<value, node_index> index_of;
  for (const node& it : source.nodes) index_of.emplace(it.id, static_cast<node_index>(index_of.size()));
  const auto waits_of = [&](node_index index) {
    std::vector<node_index> found;
    for (const value& name : items_in(source.nodes[index].attributes.get("waits"))) {
      const auto at = index_of.find(name);
      if (at == index_of.end())
        throw failure("node {} waits for the unknown node {}", shown(source.nodes[index].id), shown(name));
      found.push_back(at->second);
    }
    return found;
  };
  // Stream 0 of one device is not that of another.
  const std::vector<std::uint32_t> devices = device_numbers(source);
  const auto stream_of = [&](node_index index) -> std::optional<std::string> {
    const std::optional<std::uint64_t> stream = count_in(source.nodes[index].attributes.get("stream"));
    if (!stream) return {};
    return fmt::format("{} {}", devices[index], *stream);
  };
  return flowpass::on_streams(checked, as_listed(source), stream_of, waits_of);
}

void write_offsets(graph& it, const flowpass::allocation<node_index>& made) {
  for (edge& one : it.edges) {
    const auto* const room = one.is_data ? made.block_at(one.source, one.output) : nullptr;
    if (room != nullptr && room->id == one.source) {
      set_count(one.attributes, "offset", room->offset);
    } else if (count_in(one.attributes.get("offset"))) {
      one.attributes.erase("offset");
    }
  }
  if (has_offsets(it)) set_count(it.attributes, arena_key, made.size);
}

std::map<std::pair<node_index, int>, std::uint64_t> offsets_in(const graph& source) {
  std::map<std::pair<node_index, int>, std::uint64_t> found;
  for (const edge& it : source.edges) {
    const std::optional<std::uint64_t> offset = count_in(it.attributes.get("offset"));
    if (it.is_data && offset && found.try_emplace({it.source, it.output}, *offset).first->second != *offset)
      throw rejection("rejected: output {} of {} has two offsets", it.output, shown(source.nodes[it.source].id));
  }
  return found;
}

template <class Value>
Value accepted(flowpass::result<Value, node_index> outcome, const graph& source) {
  using enum flowpass::fault;
  for (const flowpass::fault what : {out_of_order, not_enforced, no_offset, bad_offset, overlap}) {
    if (!outcome && outcome.error().what == what)
      throw rejection("rejected: {}", flowpass::message(outcome.error(), name_in(source)));
  }
  return value_of(std::move(outcome), source);
}

}  // namespace

ordered_graph ordered(const graph& source, const arena_rules& rules, double effort) {
  graph result = ready_to_relist(source);
  const progress_line line("order");
  const auto found = value_of(
      flowpass::order(validated(result), bytes_in(result), options_for(result, rules, effort, line.report)), result);
  return {relisted(std::move(result), found.handles), found.listed_peak, found.peak, found.lower_bound};
}

streamed_graph streamed(const graph& source, std::optional<std::size_t> count, double effort) {
  graph result = ready_to_relist(source);
  const progress_line line("streams");
  const flowpass::streams_options options{count, field_of(result, &node::device), effort, line.report};
  const auto found = value_of(flowpass::streams(validated(result), costs_in(result), options), result);
  for (const node_index index : found) {
    attribute_list& keys = result.nodes[index].attributes;
    if (const value& old = keys.get("waits");
        !old.is_null() && !(old.text().starts_with('[') && count_in(keys.get("stream"))))
      throw failure("the result needs the key \"waits\", which the graph uses for something else; rename it");
    set_count(keys, "stream", found.stream_of[index]);
    std::string ids;
    for (const node_index earlier : found.waits_of(index))
      ids.append(ids.empty() ? "" : ", ").append(json::encoded(result.nodes[earlier].id));
    keys.set("waits", value::of(value::form::compound, '[' + ids + ']'));
  }
  set_count(result.attributes, streams_key, found.count);
  return {relisted(std::move(result), found.handles), found.count, found.wait_count, found.makespan, found.lower_bound};
}

allocated_graph allocated(const graph& source, const arena_rules& rules, double effort) {
  std::vector<node_index> order = flowpass::steps(validated(source)).node;
  std::erase_if(order, [&](node_index index) { return index >= source.nodes.size(); });
  graph result = has_streams(source) ? source : relisted(source, order);
  const plan checked = validated(result);
  const progress_line line("allocate");
  const auto options = options_for(result, rules, effort, line.report);
  auto made = value_of(has_streams(result) ? flowpass::allocate(checked, value_of(streams_in(result, checked), result),
                                                                bytes_in(result), options)
                                           : flowpass::allocate(checked, bytes_in(result), options),
                       result);
  write_offsets(result, made);
  return {std::move(result), std::move(made)};
}

std::optional<std::uint64_t> checked_plan(const graph& source, const arena_rules& rules) {
  const plan checked = validated(source);
  const auto offsets = offsets_in(source);
  const auto offset_of = [&](node_index index, int output) {
    const auto found = offsets.find({index, output});
    return found == offsets.end() ? std::nullopt : std::optional(found->second);
  };
  const auto judge = [&](const auto& run) -> std::optional<std::uint64_t> {
    accepted(flowpass::check_order(checked, run), source);
    if (offsets.empty()) return {};
    return accepted(flowpass::check_arena(checked, run, offset_of, bytes_in(source), options_for(source, rules)),
                    source);
  };
  return has_streams(source) ? judge(accepted(streams_in(source, checked), source)) : judge(as_listed(source));
}

}  // namespace tool
