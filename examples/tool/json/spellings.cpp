// Which keys of a collection's nodes name other nodes. Every list and object near the top of a node is gathered under
// its path, with the maps beside the collection. Each is then tried against each key that could hold the ids.

#include <algorithm>
#include <map>
#include <unordered_map>

#include "json/listing.hpp"
#include "json/syntax.hpp"

namespace tool::json {
namespace {

/// How many keys may lead from a node to its list.
constexpr int max_path_keys = 3;

/// An object with more keys is a table of data. Only those whose names speak of edges are looked into.
constexpr std::size_t max_plain_keys = 256;

/// How many keys are tried as ids besides the usual ones.
constexpr std::size_t max_unusual_id_keys = 4;

/// What an option calls a map that is the whole file.
constexpr std::string_view whole_file = ".";

/// What all the nodes have under one path.
struct column {
  std::string name;
  relation lists = relation::unknown;
  const element* map = nullptr;
  std::vector<std::pair<std::size_t, const element*>> cells = {};  ///< With the position of the node, or of the key.
  bool is_asked_for = false;
  std::string naming_key = {};  ///< If asked for: the key by which an object in a list names a node.
};

class column_gatherer {
 public:
  column_gatherer(const key_names& names, const node_set& likely_ids)
      : asked_(lists_asked_for(names)), likely_ids_(&likely_ids) {}

  void add_node(std::size_t position, const element& content) { add_keys(position, content, "", relation::unknown, 1); }

  void add_maps(const place& nodes) {
    if (nodes.parent == nullptr) return;
    const std::string folder = nodes.pointer.substr(0, nodes.pointer.rfind('/'));
    for (const member& beside : nodes.parent->members()) {
      if (&beside.content != nodes.content && !beside.content.members().empty())
        add_map(folder + pointer_step(key_of(beside)), key_of(beside), beside.content);
    }
  }

  void add_map(std::string pointer, std::string_view name, const element& map) {
    column& made =
        columns_.emplace_back(column{.name = std::move(pointer), .lists = relation_named(name), .map = &map});
    match_request(made, made.name);
    match_request(made, name);
    for (const member& entry : map.members()) made.cells.emplace_back(made.cells.size(), &entry.content);
  }

  std::vector<column> finish() && { return std::move(columns_); }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): it stops at `max_path_keys`.
  void add_keys(std::size_t position, const element& object, const std::string& prefix, relation outer, int depth) {
    for (const member& entry : object.members()) {
      if (key_of(entry).size() > max_key_bytes || entry.content.is_null() ||
          entry.content.scalar().kind() == value::form::boolean)
        continue;
      const std::string path = prefix + std::string(key_of(entry));
      const relation own = relation_named(key_of(entry));
      const bool is_asked_for = std::ranges::any_of(asked_, [&](const auto& one) { return one.first == path; });
      if (own == relation::unknown && !is_asked_for && is_data(entry, object, depth)) continue;
      const relation lists = own == relation::unknown ? outer : own;
      column_at(path, entry.content.is_list() ? lists : own).cells.emplace_back(position, &entry.content);
      if (entry.content.is_object() && depth < max_path_keys)
        add_keys(position, entry.content, path + '.', lists, depth + 1);
    }
  }

  /// Of a key with no known meaning. One that is an id would make a path for each node.
  [[nodiscard]] bool is_data(const member& entry, const element& object, int depth) const {
    if (entry.content.can_be_id() || (depth > 1 && likely_ids_->find(entry.name) != node_set::absent)) return true;
    return object.members().size() > max_plain_keys && !speaks_of_dependence(key_of(entry));
  }

  column& column_at(const std::string& path, relation lists) {
    const auto [known, is_new] = positions_.try_emplace(path, columns_.size());
    if (is_new) match_request(columns_.emplace_back(column{.name = path, .lists = lists}), path);
    return columns_[known->second];
  }

  void match_request(column& found, std::string_view name) const {
    for (const auto& [wanted, lists] : asked_) {
      if (!wanted.starts_with(name)) continue;
      const std::string_view rest = std::string_view(wanted).substr(name.size());
      if (!rest.empty() && !rest.starts_with('.')) continue;
      found.is_asked_for = true;
      found.lists = lists;
      found.naming_key = rest.substr(rest.empty() ? 0 : 1);
    }
  }

  std::vector<std::pair<std::string, relation>> asked_;
  const node_set* likely_ids_;
  std::vector<column> columns_;
  std::unordered_map<std::string, std::size_t> positions_;
};

/// Reads columns against one choice of ids.
class column_reader {
 public:
  column_reader(const std::vector<record>& records, const node_set& nodes) : records_(&records), nodes_(&nodes) {}

  /// Two if objects in the lists name nodes equally well by two keys.
  [[nodiscard]] std::vector<spelling> spellings_of(const column& source) const {
    if (!source.naming_key.empty()) {
      const auto has_objects = [](const auto& cell) { return cell.second->is_list() && is_collection(*cell.second); };
      if (std::ranges::none_of(source.cells, has_objects)) return {};
      return {spelling_of(source, source.naming_key)};
    }
    std::vector<spelling> found;
    for (const std::string_view naming_key : best_naming_keys(source)) found.push_back(spelling_of(source, naming_key));
    if (found.empty()) found.push_back(spelling_of(source, ""));
    return found;
  }

 private:
  [[nodiscard]] value holder_of(const column& source, std::size_t position) const {
    return source.map == nullptr ? (*records_)[position].id : source.map->members()[position].name;
  }

  [[nodiscard]] bool names_another(const value& holder, const value& named) const {
    return named.text() != holder.text() && nodes_->find(named) != node_set::absent;
  }

  [[nodiscard]] std::vector<std::string_view> best_naming_keys(const column& source) const {
    std::map<std::string_view, std::size_t> hits;
    std::size_t most = 0;
    for (const auto& [position, cell] : source.cells) {
      for (const element& item : cell->items()) {
        for (const member& entry : item.members()) {
          if (names_another(holder_of(source, position), entry.content.scalar()))
            most = std::max(most, ++hits[key_of(entry)]);
        }
      }
    }
    std::vector<std::string_view> best;
    for (const auto& [name, count] : hits) {
      if (count == most && best.size() < 2) best.push_back(name);
    }
    return best;
  }

  [[nodiscard]] spelling spelling_of(const column& source, std::string_view naming_key) const {
    spelling made{.name = source.name, .lists = source.lists, .is_asked_for = source.is_asked_for, .map = source.map};
    if (!naming_key.empty()) made.name.append(".").append(naming_key);
    for (const auto& held : source.cells) {
      const value holder = holder_of(source, held.first);
      const element* const cell = held.second;
      const auto add = [&](const value& name, const element& entry) {
        made.mentions.push_back({holder, name, &entry, &entry == cell});
        if (names_another(holder, made.mentions.back().named)) ++made.hits;
      };
      if (cell->can_be_id() && !cell->scalar().text().empty()) add(cell->scalar(), *cell);
      for (const member& entry : cell->members()) add(entry.name, entry.content);
      for (const element& item : cell->items()) {
        const element* const inner = member_called(item, naming_key);
        add(inner == nullptr ? item.scalar() : inner->scalar(), item);
      }
    }
    // A number that never stands in a list may as well be a count.
    const auto is_number = [](const auto& cell) { return cell.second->scalar().is_number(); };
    if (!source.is_asked_for && std::ranges::all_of(source.cells, is_number)) made.lists = relation::unknown;
    return made;
  }

  const std::vector<record>* records_;
  const node_set* nodes_;
};

/// True of `depends_on` in `"depends_on": {"nodes": [...]}`, whose keys are not meant as ids.
bool only_holds_lists(const spelling& found) {
  const auto is_list = [](const mention& one) { return !one.named.is_null() && one.entry->is_list(); };
  return found.hits == 0 && !found.mentions.empty() && std::ranges::all_of(found.mentions, is_list);
}

/// Under a key of no known meaning, a few words may equal ids by chance.
bool may_list_nodes(const spelling& found) {
  if (found.lists != relation::unknown) return !only_holds_lists(found);
  if (found.hits == 0) return false;
  const auto is_plain_item = [](const mention& one) { return one.named == one.entry->scalar() && !one.is_alone; };
  if (2 * found.hits > found.mentions.size() && std::ranges::all_of(found.mentions, is_plain_item)) return true;
  return found.hits == found.mentions.size() || speaks_of_dependence(found.name);
}

void add_own_nodes(listing& made, const std::vector<record>& records) {
  for (std::size_t position = 0; position < records.size(); ++position) {
    const value& id = records[position].id;
    const std::size_t count = made.nodes.all().size();
    const bool is_new = !id.is_null() && made.nodes.add(records[position]) == count;
    if (is_new || !made.flaw.empty()) continue;
    made.flaw = id.is_null() ? fmt::format("{}/{} has no \"{}\"", made.where.pointer, position, made.id_key)
                             : "duplicate node " + shown(id);
  }
}

/// A map of dependencies may have keys for more nodes than the collection describes. False if it has none for those.
bool add_nodes_of_map(node_set& nodes, const column& source, bool is_read) {
  const std::span<const member> entries = source.map->members();
  const auto is_node = [&](const member& entry) { return nodes.find(entry.name) != node_set::absent; };
  if (std::ranges::none_of(entries, is_node)) return false;
  if (!is_read) return true;
  for (const member& entry : entries) nodes.add({entry.name});
  return true;
}

/// Where a map of dependencies spans several objects of nodes, as with one for each kind, they are one collection.
std::vector<record> nodes_beside(const place& where, const node_set& known) {
  if (where.parent == nullptr || !where.content->is_object()) return {};
  const auto is_map = [](const member& beside) { return relation_named(key_of(beside)) != relation::unknown; };
  const auto is_known = [&](const member& entry) { return known.find(entry.name) != node_set::absent; };
  node_set mapped;
  for (const member& beside : where.parent->members()) {
    if (&beside.content == where.content || !is_map(beside) || std::ranges::none_of(beside.content.members(), is_known))
      continue;
    for (const member& entry : beside.content.members()) mapped.add({entry.name});
  }
  std::vector<record> more;
  for (const member& beside : where.parent->members()) {
    if (is_map(beside) || std::ranges::any_of(beside.content.members(), is_known)) continue;
    for (const member& entry : beside.content.members()) {
      if (entry.content.is_object() && mapped.find(entry.name) != node_set::absent)
        more.push_back({entry.name, &entry.content});
    }
  }
  return more;
}

listing listing_by(std::string_view id_key, const place& where, const std::vector<record>& records,
                   const std::vector<column>& columns, const key_names& names) {
  const bool any_asked = !lists_asked_for(names).empty();
  const auto is_read = [&](const auto& one) { return any_asked ? one.is_asked_for : one.lists != relation::unknown; };
  listing made{.where = where, .id_key = std::string(id_key)};
  add_own_nodes(made, records);
  std::vector<const column*> relevant;
  for (const column& source : columns) {
    if (source.map == nullptr || add_nodes_of_map(made.nodes, source, is_read(source))) relevant.push_back(&source);
  }
  for (const column* const source : relevant) {
    for (spelling& found : column_reader(records, made.nodes).spellings_of(*source)) {
      found.is_read = is_read(found);
      if (may_list_nodes(found)) made.spellings.push_back(std::move(found));
    }
  }
  return made;
}

/// How well a choice of ids explains the lists: first those that are read, then the others.
auto merit_of(const listing& found) {
  std::pair<std::size_t, std::size_t> hits;
  for (const spelling& one : found.spellings) hits.first += one.is_read ? one.hits : 0;
  for (const spelling& one : found.spellings) hits.second += hits.first == 0 ? one.hits : 0;
  return std::pair(hits, found.flaw.empty());
}

/// The keys under which nodes hold names that the lists use, but that are no ids in `tried`.
std::vector<std::string_view> keys_with_missed_names(const listing& tried) {
  node_set missed;
  for (const spelling& one : tried.spellings) {
    if (!one.is_read || one.hits == one.mentions.size()) continue;
    for (const mention& said : one.mentions) {
      if (said.named.kind() == value::form::text && tried.nodes.find(said.named) == node_set::absent)
        missed.add({said.named});
    }
  }
  std::vector<std::string_view> keys;
  for (const record& node : missed.all().empty() ? std::vector<record>() : records_in(*tried.where.content, "")) {
    for (const member& entry : node.content->members()) {
      if (keys.size() < max_unusual_id_keys && relation_named(key_of(entry)) == relation::unknown &&
          missed.find(entry.content.scalar()) != node_set::absent && std::ranges::count(keys, key_of(entry)) == 0)
        keys.push_back(key_of(entry));
    }
  }
  return keys;
}

/// The nodes at one place, which can be read with any key for their ids.
class collection {
 public:
  collection(const place& where, const key_names& names) : where_(&where), names_(&names), usual_keys_(id_keys(names)) {
    if (where.content->is_object() && !names.renames("id")) usual_keys_.insert(usual_keys_.begin(), "");
    node_set likely_ids;
    for (const record& node : records_in(*where.content, where.content->is_object() ? "" : usual_keys_.front())) {
      if (!node.id.is_null()) likely_ids.add(node);
    }
    beside_ = nodes_beside(where, likely_ids);
    column_gatherer gatherer(names, likely_ids);
    for (std::size_t position = 0; const record& node : records_by("")) gatherer.add_node(position++, *node.content);
    gatherer.add_maps(where);
    columns_ = std::move(gatherer).finish();
  }

  [[nodiscard]] listing best_listing() const {
    listing best = read(usual_keys_.front(), records_by(usual_keys_.front()));
    for (const std::string_view id_key : std::span(usual_keys_).subspan(1)) improve(best, id_key, true);
    if (names_->renames("id")) return best;
    for (const std::string_view id_key : keys_with_missed_names(best)) improve(best, id_key, false);
    return best;
  }

 private:
  [[nodiscard]] std::vector<record> records_by(std::string_view id_key) const {
    std::vector<record> records = records_in(*where_->content, id_key);
    for (const record& node : beside_)
      records.push_back({id_key.empty() ? node.id : id_in(*node.content, id_key), node.content});
    return records;
  }

  [[nodiscard]] listing read(std::string_view id_key, const std::vector<record>& records) const {
    listing made = listing_by(id_key, *where_, records, columns_, *names_);
    made.has_nodes_beside = !beside_.empty();
    return made;
  }

  void improve(listing& best, std::string_view id_key, bool is_usual) const {
    const std::vector<record> records = records_by(id_key);
    const auto lacking = std::ranges::count_if(records, &value::is_null, &record::id);
    if (2 * lacking > std::ssize(records)) return;
    listing tried = read(id_key, records);
    if ((is_usual || tried.flaw.empty()) && merit_of(tried) > merit_of(best)) best = std::move(tried);
  }

  const place* where_;
  const key_names* names_;
  std::vector<std::string_view> usual_keys_;
  std::vector<record> beside_;
  std::vector<column> columns_;
};

}  // namespace

std::optional<listing> flat_listing(const place& where, const key_names& names) {
  if (!is_collection(*where.content)) return {};
  listing best = collection(where, names).best_listing();
  return best.spellings.empty() ? std::nullopt : std::optional(std::move(best));
}

std::optional<listing> bare_listing(const place& where, const key_names& names) {
  std::vector<record> records;
  node_set ids;
  for (const member& entry : where.content->members()) {
    if (!entry.content.is_list() || !std::ranges::all_of(entry.content.items(), &element::can_be_id)) return {};
    records.push_back({entry.name, &entry.content});
    if (ids.add(records.back()) + 1 < records.size()) throw failure("duplicate node {}", shown(entry.name));
  }
  const std::size_t keys = records.size();
  bool names_a_key = false;
  for (const member& entry : where.content->members()) {
    for (const element& item : entry.content.items()) {
      const node_index position = ids.add({item.scalar()});
      names_a_key = names_a_key || position < keys;
      if (position == records.size()) records.push_back({item.scalar()});
    }
  }
  // In `"dependencies": {"test": ["mock"]}`, the keys may be kinds and not nodes.
  const bool is_taken_unasked =
      relation_named(where.last_step()) != relation::unknown && lists_asked_for(names).empty();
  if (keys == 0 || (is_taken_unasked && !names_a_key)) return {};
  column_gatherer gatherer(names, ids);
  gatherer.add_map(where.pointer.empty() ? std::string(whole_file) : where.pointer,
                   where.pointer.empty() ? whole_file : where.last_step(), *where.content);
  gatherer.add_maps(where);
  return listing_by("", where, records, std::move(gatherer).finish(), names);
}

}  // namespace tool::json
