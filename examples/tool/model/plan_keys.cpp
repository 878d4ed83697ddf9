#include "model/plan_keys.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <flowpass/core/flags.hpp>

#include "json/values.hpp"
#include "model/copy_keys.hpp"
#include "model/node_finder.hpp"
#include "model/results.hpp"
#include "model/storage_keys.hpp"
#include "system/failure.hpp"

namespace tool {
namespace {

using allocation = flowpass::allocation<node_index>;
using block = flowpass::block<node_index>;

void add_offset(given_offsets& found, const graph& source, node_index maker, int output, const value& given) {
  const std::optional<std::uint64_t> offset = count_in(given);
  const value& id = source.nodes[maker].id;
  if (!offset) {
    throw rejection("rejected: the offset of {} of {} must be a whole number from 0 and below 2^63, not {}",
                    output == flowpass::scratch ? "the scratch" : fmt::format("output {}", output), shown(id),
                    shown(given));
  }
  if (found.try_emplace({maker, output}, *offset).first->second != *offset)
    throw rejection("rejected: output {} of {} has two offsets", output, shown(id));
}

/// Null if the output has no room, or shares that of another node.
const block* own_block(const allocation& made, node_index maker, int output) {
  const block* const room = made.block_at(maker, output);
  return room != nullptr && room->id == maker ? room : nullptr;
}

std::uint32_t number_of(const allocation& made, const block* room) {
  return static_cast<std::uint32_t>(room - made.blocks.data());
}

/// For each node, how many outputs its `result_offset` speaks of. An owner's and a carrier's need no `result_bytes`.
std::vector<std::size_t> sized_outputs(const graph& whole, const allocation& made,
                                       const flowpass::flags& is_on_an_edge) {
  std::vector<std::size_t> counts;
  counts.reserve(whole.nodes.size());
  for (const node& one : whole.nodes) counts.push_back(by_output_in(one.attributes.get("result_bytes")).size());
  for (const block& room : made.blocks) {
    if (room.id >= counts.size() || room.output < 0 || room.size == 0 || is_on_an_edge[number_of(made, &room)])
      continue;
    counts[room.id] = std::max(counts[room.id], static_cast<std::size_t>(room.output) + 1);
  }
  return counts;
}

void write_scratch_offset(node& one, const block* room) {
  if (room != nullptr) {
    set_count(one.attributes, "scratch_offset", room->offset);
  } else if (has_scratch_offset(one)) {
    one.attributes.erase("scratch_offset");
  }
}

/// Takes a number or "null" for each output.
void write_result_offsets(node& it, const std::vector<std::string>& offsets) {
  const value& old = it.attributes.get("result_offset");
  const bool is_wanted = std::ranges::any_of(offsets, [](const std::string& offset) { return offset != "null"; });
  if (holds_counts(old)) {
    it.attributes.erase("result_offset");
  } else if (is_wanted && !old.is_null()) {
    refuse_to_replace("result_offset", old);
  }
  if (!is_wanted) return;
  it.attributes.set("result_offset", by_output(offsets));
}

}  // namespace

given_streams streams_of(const graph& source) {
  const node_finder nodes(source);
  const std::vector<std::uint32_t> devices = device_numbers(source);
  std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> numbers;
  given_streams found;
  for (node_index index = 0; index < source.nodes.size(); ++index) {
    const node& it = source.nodes[index];
    std::optional<std::uint32_t>& stream = found.stream.emplace_back();
    if (const std::optional<std::string> name = stream_in(it.attributes.get("stream")))
      stream = numbers.try_emplace({devices[index], *name}, static_cast<std::uint32_t>(numbers.size())).first->second;
    std::vector<node_index>& waits = found.waits.emplace_back();
    for (const value& name : items_in(it.attributes.get("waits"))) {
      const std::optional<node_index> earlier = nodes.find(name);
      if (!earlier) throw failure("node {} waits for the unknown node {}", shown(it.id), shown(name));
      waits.push_back(*earlier);
    }
  }
  return found;
}

void write_stream(graph& it, node_index index, std::optional<std::uint64_t> stream,
                  const std::vector<node_index>& waits) {
  attribute_list& keys = it.nodes[index].attributes;
  const value& old = keys.get("waits");
  const bool is_ours = old.text().starts_with('[') && stream_in(keys.get("stream"));
  if (!old.is_null() && !is_ours) refuse_to_replace("waits", old);
  if (stream) set_count(keys, "stream", *stream);
  std::vector<std::string> ids;
  ids.reserve(waits.size());
  for (const node_index earlier : waits) ids.push_back(json::encoded(it.nodes[earlier].id));
  keys.set("waits", json::list_of(ids));
}

std::optional<given_offsets> offsets_of(const graph& source) {
  if (!has_offsets(source) && !count_in(source.attributes.get(arena_key))) return {};
  given_offsets found;
  for (const edge& it : source.edges) {
    const value& offset = it.attributes.get("offset");
    if (it.is_data && !offset.is_null()) add_offset(found, source, it.source, it.output, offset);
  }
  for (node_index index = 0; index < source.nodes.size(); ++index) {
    for (int output = 0;
         const std::string_view offset : by_output_in(source.nodes[index].attributes.get("result_offset"))) {
      if (!offset.empty()) add_offset(found, source, index, output, {value::form::real, offset});
      ++output;
    }
    const attribute_list& keys = source.nodes[index].attributes;
    if (size_in(keys.get("scratch").text()) && !keys.get("scratch_offset").is_null())
      add_offset(found, source, index, flowpass::scratch, keys.get("scratch_offset"));
  }
  return found;
}

void check_arena_bytes(const graph& source, std::uint64_t needed) {
  const value& given = source.attributes.get(arena_key);
  if (given.is_null() || count_in(given) >= needed) return;
  throw rejection("rejected: the offsets need {} bytes, but \"arena_bytes\" is {}", needed, shown(given));
}

void write_offsets(graph& it, const allocation& made) {
  flowpass::flags is_on_an_edge;
  for (edge& one : it.edges) {
    if (const auto* const room = one.is_data ? own_block(made, one.source, one.output) : nullptr) {
      set_count(one.attributes, "offset", room->offset);
      is_on_an_edge.set(number_of(made, room));
    } else if (count_in(one.attributes.get("offset"))) {
      one.attributes.erase("offset");
    }
  }
  const std::vector<std::size_t> counts = sized_outputs(it, made, is_on_an_edge);
  for (node_index index = 0; index < it.nodes.size(); ++index) {
    std::vector<std::string> offsets(counts[index], "null");
    for (int output = 0; std::string & text : offsets) {
      const auto* const room = own_block(made, index, output++);
      if (room != nullptr && !is_on_an_edge[number_of(made, room)]) text = std::to_string(room->offset);
    }
    write_result_offsets(it.nodes[index], offsets);
    write_scratch_offset(it.nodes[index], own_block(made, index, flowpass::scratch));
  }
  write_copies(it, made.copies);
  if (has_offsets(it)) set_count(it.attributes, arena_key, made.size);
}

}  // namespace tool
