#include "model/plan_keys.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "json/values.hpp"
#include "model/results.hpp"
#include "model/storage_keys.hpp"
#include "system/failure.hpp"

namespace tool {
namespace {

value list_of(const std::vector<std::string>& items) {
  return value::of(value::form::compound, fmt::format("[{}]", fmt::join(items, ", ")));
}

void add_offset(given_offsets& found, const graph& source, node_index maker, int output, const value& given) {
  const std::optional<std::uint64_t> offset = count_in(given);
  const value& id = source.nodes[maker].id;
  if (!offset) {
    throw rejection("rejected: the offset of output {} of {} must be a whole number from 0 and below 2^63, not {}",
                    output, shown(id), shown(given));
  }
  if (found.try_emplace({maker, output}, *offset).first->second != *offset)
    throw rejection("rejected: output {} of {} has two offsets", output, shown(id));
}

/// Nothing if the output has no room, or shares that of another node.
std::optional<std::uint64_t> own_offset(const flowpass::allocation<node_index>& made, node_index maker, int output) {
  const auto* const room = made.block_at(maker, output);
  if (room == nullptr || room->id != maker) return {};
  return room->offset;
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
  it.attributes.set("result_offset",
                    offsets.size() == 1 ? value::of(value::form::integer, offsets[0]) : list_of(offsets));
}

}  // namespace

given_streams streams_of(const graph& source) {
  std::unordered_map<value, node_index> index_of;
  for (const node& it : source.nodes) index_of.emplace(json::by_value(it.id), static_cast<node_index>(index_of.size()));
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
      const auto earlier = index_of.find(json::by_value(name));
      if (earlier == index_of.end()) throw failure("node {} waits for the unknown node {}", shown(it.id), shown(name));
      waits.push_back(earlier->second);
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
  keys.set("waits", list_of(ids));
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
  }
  return found;
}

void check_arena_bytes(const graph& source, std::uint64_t needed) {
  const value& given = source.attributes.get(arena_key);
  if (given.is_null() || count_in(given) >= needed) return;
  throw rejection("rejected: the offsets need {} bytes, but \"arena_bytes\" is {}", needed, shown(given));
}

void write_offsets(graph& it, const flowpass::allocation<node_index>& made) {
  std::set<std::pair<node_index, int>> on_edges;
  for (edge& one : it.edges) {
    if (const auto offset = one.is_data ? own_offset(made, one.source, one.output) : std::nullopt) {
      set_count(one.attributes, "offset", *offset);
      if (it.nodes[one.source].attributes.has("result_bytes")) on_edges.emplace(one.source, one.output);
    } else if (count_in(one.attributes.get("offset"))) {
      one.attributes.erase("offset");
    }
  }
  for (node_index index = 0; index < it.nodes.size(); ++index) {
    const auto sizes = sizes_in(it.nodes[index].attributes.get("result_bytes"));
    std::vector<std::string> offsets(sizes ? sizes->size() : 0, "null");
    for (int output = 0; std::string & text : offsets) {
      const std::optional<std::uint64_t> offset = own_offset(made, index, output);
      if (offset && !on_edges.contains({index, output})) text = std::to_string(*offset);
      ++output;
    }
    write_result_offsets(it.nodes[index], offsets);
  }
  if (has_offsets(it)) set_count(it.attributes, arena_key, made.size);
}

}  // namespace tool
