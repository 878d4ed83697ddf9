#include "model/results.hpp"

#include <algorithm>
#include <utility>

#include <flowpass/adapters/graphviz/text.hpp>

#include "model/storage_keys.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool {

std::optional<std::uint64_t> count_in(const value& given) {
  if (given.is_null()) return {};
  const std::optional<std::int64_t> found = whole_number_in(given.text());
  return found && *found >= 0 ? std::optional(static_cast<std::uint64_t>(*found)) : std::nullopt;
}

bool holds_counts(const value& given) {
  const auto is_count = [](std::string_view item) { return item.empty() || count_in({value::form::text, item}); };
  return !given.is_null() && std::ranges::all_of(by_output_in(given), is_count);
}

std::optional<std::string> stream_in(const value& given) {
  if (const std::optional<std::uint64_t> count = count_in(given)) return std::to_string(*count);
  const bool is_name = given.kind() == value::form::text && !given.text().empty();
  if (!is_name || flowpass::graphviz::number_in(given.text())) return {};
  return std::string(given.text());
}

void refuse_to_replace(key name, const value& old) {
  throw failure("the result needs the key \"{}\", which the graph uses for something else, such as {}; rename it",
                name.name(), shown(old));
}

void set_count(attribute_list& attributes, key name, std::uint64_t count) {
  if (const value& old = attributes.get(name); !old.is_null() && !count_in(old)) refuse_to_replace(name, old);
  attributes.set(name, value::of_integer(static_cast<std::int64_t>(count)));
}

bool has_offsets(const graph& it) {
  return std::ranges::any_of(it.edges,
                             [](const edge& one) { return count_in(one.attributes.get("offset")).has_value(); }) ||
         std::ranges::any_of(it.nodes,
                             [](const node& one) { return holds_counts(one.attributes.get("result_offset")); });
}

bool has_streams(const graph& it) {
  return std::ranges::any_of(it.nodes,
                             [](const node& one) { return stream_in(one.attributes.get("stream")).has_value(); });
}

void forget_offsets(graph& it) {
  if (!count_in(it.attributes.get(arena_key))) return;
  it.attributes.erase(arena_key);
  for (edge& one : it.edges) {
    if (count_in(one.attributes.get("offset"))) one.attributes.erase("offset");
  }
  for (node& one : it.nodes) {
    if (holds_counts(one.attributes.get("result_offset"))) one.attributes.erase("result_offset");
  }
}

void forget_plans(graph& it) {
  forget_offsets(it);
  if (!count_in(it.attributes.get(streams_key))) return;
  it.attributes.erase(streams_key);
  for (node& one : it.nodes) {
    one.attributes.erase("stream");
    one.attributes.erase("waits");
  }
}

graph relisted(graph source, const std::vector<node_index>& order) {
  std::vector<node_index> position(order.size());
  std::vector<node> nodes;
  nodes.reserve(order.size());
  for (const node_index index : order) {
    position[index] = static_cast<node_index>(nodes.size());
    nodes.push_back(source.nodes[index]);
  }
  source.nodes = std::move(nodes);
  for (edge& it : source.edges) {
    it.source = position[it.source];
    it.target = position[it.target];
  }
  return source;
}

}  // namespace tool
