// What a listing's nodes say of themselves, and what other collections in the file say of the same ids.

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "json/listing.hpp"
#include "system/text.hpp"

namespace tool::json {
namespace {

/// How a key starts that holds a running time, as `runtimeInSeconds` and `duration_ms` do.
constexpr auto words_for_time =
    std::to_array<std::string_view>({"runtime", "duration", "elapsed", "elapsedtime", "executiontime", "seconds"});
constexpr auto words_for_units = std::to_array<std::string_view>(
    {"ns", "nanos", "nanoseconds", "us", "micros", "microseconds", "ms", "millis", "milliseconds", "s", "sec", "secs",
     "seconds", "min", "mins", "minutes", "hours", "days"});

/// A collection that describes the nodes.
struct description {
  std::string pointer;
  std::vector<std::pair<node_index, const element*>> rows = {};
};

/// One key of one description.
struct fact {
  const description* source = nullptr;
  std::string name;

  [[nodiscard]] std::string in_full() const { return source->pointer + '/' + name; }
};

/// The whole name counts, since `execution_timeout` and `runtimeVersion` are no running times.
bool names_a_time(std::string_view name) {
  const std::string word = plain_word(name);
  return std::ranges::any_of(words_for_time, [&](std::string_view start) {
    if (!word.starts_with(start)) return false;
    std::string_view unit = std::string_view(word).substr(start.size());
    if (unit.starts_with("in")) unit.remove_prefix(2);
    return unit.empty() || std::ranges::count(words_for_units, unit) > 0;
  });
}

/// Nothing unless most of its ids are the nodes'. Numbers are so by chance, unless the collections have one name.
std::optional<description> description_at(const place& where, const listing& found) {
  if (where.content == found.where.content || !is_collection(*where.content)) return {};
  const std::string list_key = found.id_key.empty() ? "id" : found.id_key;
  const std::vector<record> records = records_in(*where.content, where.content->is_object() ? "" : list_key);
  const bool has_same_name = where.last_step() == found.where.last_step();
  description made{where.pointer};
  for (const record& row : records) {
    const node_index position = found.nodes.find(row.id);
    if (position == node_set::absent || found.nodes.all()[position].content == row.content) continue;
    if (has_same_name || !row.id.is_number()) made.rows.emplace_back(position, row.content);
  }
  return 2 * made.rows.size() > records.size() ? std::optional(std::move(made)) : std::nullopt;
}

/// The first is the listing itself.
std::vector<description> descriptions_of(const listing& found, const element& root) {
  std::vector<description> all{{found.where.pointer}};
  for (node_index position = 0; const record& node : found.nodes.all()) {
    if (node.content != nullptr) all[0].rows.emplace_back(position++, node.content);
  }
  if (found.is_nested) return all;
  for (const place& where : places_below({.pointer = "", .content = &root})) {
    if (std::optional<description> other = description_at(where, found)) all.push_back(std::move(*other));
  }
  return all;
}

/// `name` may start with the pointer to a description. The nodes' own key needs none.
std::vector<fact> facts_called(std::string_view name, const std::vector<description>& all) {
  std::vector<fact> found;
  for (const description& source : all) {
    const bool has_pointer = name.starts_with(source.pointer + '/');
    const std::string_view path = name.substr(has_pointer ? source.pointer.size() + 1 : 0);
    if (std::ranges::any_of(source.rows, [&](const auto& row) { return at_path(*row.second, path) != nullptr; }))
      found.push_back({&source, std::string(path)});
    if (!found.empty() && &source == &all.front()) break;
  }
  return found;
}

std::vector<fact> running_times(const std::vector<description>& all) {
  const auto is_time = [](const member& entry) {
    // A near miss, such as "2s", is taken too, so that it is refused and not passed over.
    const value& given = entry.content.scalar();
    return (given.is_number() || starts_as_a_number(given.text())) && names_a_time(key_of(entry));
  };
  std::vector<fact> found;
  for (const description& source : all) {
    std::map<std::string_view, fact> times;
    for (const auto& [position, row] : source.rows) {
      for (const member& entry : row->members()) {
        if (is_time(entry)) times.try_emplace(key_of(entry), fact{&source, std::string(key_of(entry))});
      }
    }
    for (const auto& [name, time] : times) found.push_back(time);
  }
  return found;
}

void require_one(const std::vector<fact>& found, key ours) {
  if (found.size() < 2) return;
  std::vector<remedy> options;
  for (const fact& one : found) {
    const bool is_unique = options.size() < 2 && found[0].name != found[1].name;
    options.push_back({.keys = {fmt::format("{}={}", ours.name(), is_unique ? one.name : one.in_full())}});
  }
  throw doubt(fmt::format("the {} could be {} or {}", ours.name(), shortened(found[0].in_full()),
                          shortened(found[1].in_full())),
              options);
}

value value_of(const element& given) {
  return given.is_list() || given.is_object() ? compound_of(given) : given.scalar();
}

/// Other tools' lists and objects stay in the tree, and so do the lists of dependencies, whatever they are called.
attribute_list own_attributes(const record& node, const std::set<std::string_view>& lists, const key_names& names) {
  std::vector<attribute> kept{{"id", node.id}};
  for (const member& entry : node.content == nullptr ? std::span<const member>() : node.content->members()) {
    const key name = names.in_tool(owner::node, key_of(entry));
    const bool is_ours = name.number() < known_keys.size();
    if (name == "id" || lists.contains(key_of(entry)) || (!is_ours && !entry.content.scalar().is_number())) continue;
    if (is_ours && std::ranges::count(kept, name, &attribute::key) > 0)
      throw failure("node {} has the key \"{}\" twice", shown(node.id), shortened(key_of(entry)));
    kept.emplace_back(name, value_of(entry.content));
  }
  return attribute_list(kept);
}

void apply(const fact& source, key ours, std::vector<attribute_list>& attributes) {
  std::vector<bool> is_set(attributes.size(), false);
  for (const auto& [position, row] : source.source->rows) {
    const element* const given = at_path(*row, source.name);
    if (given == nullptr) continue;
    if (is_set[position])
      throw failure("{} is given twice for node {}", shortened(source.in_full()),
                    shown(attributes[position].get("id")));
    is_set[position] = true;
    attributes[position].set(ours, value_of(*given));
  }
}

bool is_fact_of_a_node(key ours) {
  return ours != "id" && ours != "dependencies" && ours != "dependents" &&
         known_keys.at(ours.number()).owners.find('n') != std::string_view::npos;
}

}  // namespace

node_facts facts_of(const listing& found, const element& root, const reading& how) {
  std::set<std::string_view> lists;
  for (const spelling& one : found.spellings) {
    if (one.is_read && one.map == nullptr) lists.insert(std::string_view(one.name).substr(0, one.name.find('.')));
  }
  node_facts made;
  for (const record& node : found.nodes.all()) made.attributes.push_back(own_attributes(node, lists, how.names));
  const std::vector<description> all = descriptions_of(found, root);
  for (std::uint32_t number = 0; number < known_keys.size(); ++number) {
    const key ours = key::numbered(number);
    const bool is_asked_for = how.names.renames(ours);
    if (!is_fact_of_a_node(ours) ||
        (!is_asked_for && (ours != "cost" || how.names.in_tool(owner::node, "cost") != ours)))
      continue;
    std::vector<fact> sources = facts_called(how.names.in_file(owner::node, ours), all);
    // A table of costs may be in another unit.
    if (sources.empty() && !is_asked_for && !how.costs) sources = running_times(all);
    require_one(sources, ours);
    if (sources.empty()) continue;
    apply(sources[0], ours, made.attributes);
    if (ours != "cost") continue;
    made.costs = fmt::format(", costs in \"{}\"", shortened(sources[0].name));
    if (sources[0].source != &all.front()) made.costs += " at " + shortened(sources[0].source->pointer);
  }
  return made;
}

}  // namespace tool::json
