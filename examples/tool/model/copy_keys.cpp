#include "model/copy_keys.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include "json/values.hpp"
#include "model/body_keys.hpp"
#include "model/node_finder.hpp"
#include "model/results.hpp"
#include "model/storage_keys.hpp"
#include "system/failure.hpp"

namespace tool {
namespace {

using flowpass::copy_time;

bool is_an_owner(const graph& whole, node_index index) { return whole.bodies_of(index) != flowpass::body_kind::none; }

bool is_list_of_objects(const value& given) {
  const std::vector<value> items = json::items_of(given);
  const auto is_object = [](const value& item) { return item.kind() == value::form::compound && !item.is_list(); };
  return items.empty() ? given.text() == "[]" : std::ranges::all_of(items, is_object);
}

std::string text_of(const graph& whole, const body_copy& copy) {
  return fmt::format(
      R"({{"when":"{}","body":{},"output":{},"source":{},"source_output":{},"from":{},"to":{},"bytes":{}{}}})",
      copy.when == copy_time::entry ? "entry" : "end", copy.body, copy.output,
      json::encoded(whole.nodes[copy.source].id), copy.source_output, copy.from ? std::to_string(*copy.from) : "null",
      copy.to, copy.size, copy.gathers ? R"(,"gathers":true)" : "");
}

/// Reads the members of one object in an owner's `copies`.
class copy_reader {
 public:
  copy_reader(const node& holder, const value& object) : holder_(&holder), members_(json::members_of(object)) {}

  [[nodiscard]] body_copy read(node_index holder, const node_finder& nodes) const {
    const auto source_in = [&](const value& id) { return nodes.find(id); };
    return {.owner = holder,
            .body = needed("body", index_in),
            .when = needed("when", time_in),
            .output = needed("output", index_in),
            .source = needed("source", source_in),
            .source_output = needed("source_output", index_in),
            .from = get("from").is_null() ? std::nullopt : std::optional(needed("from", count_in)),
            .to = needed("to", count_in),
            .size = needed("bytes", count_in),
            .gathers = !get("gathers").is_null() && needed("gathers", flag_in)};
  }

 private:
  static std::optional<copy_time> time_in(const value& given) {
    if (given.text() == "entry") return copy_time::entry;
    return given.text() == "end" ? std::optional(copy_time::end) : std::nullopt;
  }

  [[nodiscard]] value get(std::string_view name) const {
    const auto found = std::ranges::find(members_, name, [](const auto& member) { return member.first.text(); });
    return found == members_.end() ? value() : found->second;
  }

  template <class Read>
  [[nodiscard]] typename std::invoke_result_t<Read, value>::value_type needed(std::string_view name,
                                                                              Read read_value) const {
    if (const auto found = read_value(get(name))) return *found;
    throw rejection("rejected: a copy of {} cannot have {} as its \"{}\"", shown(holder_->id), shown(get(name)), name);
  }

  const node* holder_;
  std::vector<std::pair<value, value>> members_;
};

}  // namespace

std::vector<body_copy> copies_of(const graph& source) {
  if (!source.has_bodies()) return {};
  const node_finder nodes(source);
  std::vector<body_copy> copies;
  for (node_index index = 0; index < source.nodes.size(); ++index) {
    const node& holder = source.nodes[index];
    const value& given = holder.attributes.get("copies");
    if (!is_an_owner(source, index) || given.is_null()) continue;
    if (!is_list_of_objects(given))
      throw rejection(R"(rejected: the "copies" of {} must be a list of objects, not {})", shown(holder.id),
                      shown(given));
    for (const value& item : json::items_of(given)) copies.push_back(copy_reader(holder, item).read(index, nodes));
  }
  return copies;
}

void write_copies(graph& target, const std::vector<body_copy>& copies) {
  erase_copies(target);
  std::map<node_index, std::vector<std::string>> of_owner;
  for (const body_copy& copy : copies) of_owner[copy.owner].push_back(text_of(target, copy));
  for (const auto& [index, items] : of_owner) {
    attribute_list& keys = target.nodes[index].attributes;
    if (!keys.get("copies").is_null()) refuse_to_replace("copies", keys.get("copies"));
    keys.set("copies", json::list_of(items));
  }
}

void erase_copies(graph& target) {
  for (node_index index = 0; index < target.nesting.size(); ++index) {
    attribute_list& keys = target.nodes[index].attributes;
    if (is_an_owner(target, index) && is_list_of_objects(keys.get("copies"))) keys.erase("copies");
  }
}

}  // namespace tool
