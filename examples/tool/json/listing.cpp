#include "json/listing.hpp"

#include <algorithm>
#include <array>

#include <flowpass/adapters/graphviz/text.hpp>

#include "system/text.hpp"

namespace tool::json {
namespace {

constexpr auto words_for_dependencies = std::to_array<std::string_view>(
    {"dependencies", "dependency", "depends", "dependson", "deps", "needs", "requires", "require", "runafter",
     "prerequisites", "predecessors", "parents", "parent", "upstream"});
constexpr auto words_for_dependents = std::to_array<std::string_view>(
    {"dependents", "dependants", "requiredby", "neededby", "successors", "children", "child", "downstream"});

/// What may follow those, as in `parent_map` and `upstream_task_ids`. They are taken off in this order.
constexpr auto idle_endings = std::to_array<std::string_view>({"map", "list", "ids", "tasks", "task", "nodes"});

value as_text(const value& id) { return {value::form::text, by_value(id).text()}; }

std::size_t key_count(const record& node) { return node.content == nullptr ? 0 : node.content->members().size(); }

}  // namespace

node_index node_set::add(const record& node) {
  const node_index position = ids_.add(as_text(node.id));
  if (position == records_.size()) records_.push_back(node);
  if (key_count(node) > key_count(records_[position])) records_[position] = node;
  return position;
}

node_index node_set::find(const value& id) const { return id.can_be_id() ? ids_.find(as_text(id)) : absent; }

std::string plain_word(std::string_view name) {
  std::string word = lower_case(name);
  std::erase_if(word, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  return word;
}

relation relation_named(std::string_view name) {
  std::string word = plain_word(name);
  for (const std::string_view ending : idle_endings) {
    if (word.ends_with(ending)) word.resize(word.size() - ending.size());
  }
  if (std::ranges::count(words_for_dependencies, word) > 0) return relation::dependencies;
  return std::ranges::count(words_for_dependents, word) > 0 ? relation::dependents : relation::unknown;
}

bool speaks_of_dependence(std::string_view name) { return plain_word(name).find("depend") != std::string::npos; }

std::vector<std::pair<std::string, relation>> lists_asked_for(const key_names& names) {
  std::vector<std::pair<std::string, relation>> asked;
  for (const auto& [ours, lists] :
       {std::pair(key("dependencies"), relation::dependencies), std::pair(key("dependents"), relation::dependents)}) {
    if (!names.renames(ours)) continue;
    for (const std::string_view name : flowpass::graphviz::items_in(names.in_file(owner::node, ours)))
      asked.emplace_back(name, lists);
  }
  return asked;
}

std::vector<std::string_view> id_keys(const key_names& names) {
  if (names.renames("id")) return {names.in_file(owner::node, "id")};
  return {"id", "name", "key", "ref"};
}

bool is_collection(const element& given) {
  const auto is_object = [](const element& inner) { return inner.is_object(); };
  const auto is_object_or_null = [](const element& inner) { return inner.is_object() || inner.is_null(); };
  const std::span<const member> members = given.members();
  return std::ranges::any_of(given.items(), is_object) ||
         (std::ranges::any_of(members, is_object, &member::content) &&
          std::ranges::all_of(members, is_object_or_null, &member::content));
}

value id_in(const element& node, std::string_view id_key) {
  const element* const found = at_path(node, id_key);
  return found != nullptr && found->can_be_id() ? found->scalar() : value();
}

std::vector<record> records_in(const element& collection, std::string_view id_key) {
  std::vector<record> records;
  for (const element& item : collection.items()) records.push_back({id_in(item, id_key), &item});
  for (const member& entry : collection.members())
    records.push_back({id_key.empty() ? entry.name : id_in(entry.content, id_key), &entry.content});
  return records;
}

}  // namespace tool::json
