// Where in a file the nodes are. Each collection near the top is read on trial, and only one may prove to be a graph.

#include <algorithm>

#include "json/listing.hpp"
#include "json/syntax.hpp"

namespace tool::json {
namespace {

/// The search goes this far below its start, and only through objects that are too small to be data themselves.
constexpr int max_search_depth = 4;
constexpr int max_advice_depth = 8;
constexpr std::size_t max_searched_members = 64;

/// How much a listing looks like the file's graph.
enum class evidence : std::uint8_t { none, strange_names, strange_keys, empty_lists, edges };

evidence evidence_of(const listing& found) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(found.spellings, holds); };
  if (any([](const spelling& one) { return one.is_read && one.hits > 0; })) return evidence::edges;
  if (any([](const spelling& one) { return one.is_read && one.mentions.empty(); })) return evidence::empty_lists;
  if (any([](const spelling& one) { return one.hits > 0; })) return evidence::strange_keys;
  return any([](const spelling& one) { return one.is_read; }) ? evidence::strange_names : evidence::none;
}

bool has_list_of_edges(const element* object) {
  const auto has_items = [&](std::string_view name) {
    const element* const list = member_called(*object, name);
    return list != nullptr && !std::ranges::all_of(list->items(), &element::can_be_id);
  };
  return object != nullptr && (has_items("edges") || has_items("links"));
}

/// Nothing if the pointer leads nowhere.
std::optional<place> place_at(const element& root, const std::string& pointer) {
  place reached{.pointer = "", .content = &root};
  while (reached.pointer != pointer) {
    const std::size_t done = reached.pointer.size();
    const std::string step = pointer.substr(done, pointer.find('/', done + 1) - done);
    const element* inner = nullptr;
    for (const member& entry : reached.content->members()) {
      if (pointer_step(key_of(entry)) == step) inner = &entry.content;
    }
    for (std::size_t position = 0; const element& item : reached.content->items()) {
      if ('/' + std::to_string(position++) == step) inner = &item;
    }
    if (inner == nullptr) return {};
    reached = {reached.pointer + step, inner, reached.content};
  }
  return reached;
}

/// True of a collection whose nodes another has taken in, and of one that only says more about the other's nodes,
/// though its names happen to make a graph too.
bool is_part_of(const listing& part, const listing& whole) {
  const auto is_taken_in = [&](const record& node) {
    const node_index position = whole.nodes.find(node.id);
    return position != node_set::absent && whole.nodes.all()[position].content == node.content;
  };
  if (whole.has_nodes_beside && std::ranges::all_of(part.nodes.all(), is_taken_in)) return true;
  if (whole.id_key != "id" || part.id_key == "id" || !part.where.content->is_list()) return false;
  return std::ranges::all_of(records_in(*part.where.content, "id"),
                             [&](const record& node) { return whole.nodes.find(node.id) != node_set::absent; });
}

struct survey {
  evidence best = evidence::none;
  std::vector<listing> listings = {};  ///< The first few with that evidence.
  std::vector<std::string> node_link_graphs = {};

  void add(listing found) {
    const evidence own = evidence_of(found);
    if (own > best) listings.clear();
    best = std::max(best, own);
    if (own != best || own == evidence::none || listings.size() == max_searched_members) return;
    if (std::ranges::any_of(listings, [&](const listing& other) { return is_part_of(found, other); })) return;
    std::erase_if(listings, [&](const listing& other) { return is_part_of(other, found); });
    // An object that only holds collections is none itself, though its keys may occur in them.
    std::erase_if(listings, [&](const listing& other) {
      return other.where.content == found.where.parent && found.where.content->is_object() && !found.is_nested;
    });
    listings.push_back(std::move(found));
  }

  /// If nothing else was found: the start itself, or a map whose name says what it lists. The first in an object speaks
  /// for those beside it.
  void add_bare_map(const place& start, const key_names& names) {
    if (!listings.empty() || !node_link_graphs.empty() || member_called(*start.content, "nodes") != nullptr) return;
    for (const place& where : places_below(start)) {
      const auto is_beside = [&](const listing& other) { return other.where.parent == where.parent; };
      if (where.content != start.content && relation_named(where.last_step()) == relation::unknown) continue;
      if (has_list_of_edges(where.parent) || std::ranges::any_of(listings, is_beside)) continue;
      if (std::optional<listing> found = bare_listing(where, names)) add(std::move(*found));
    }
  }

  [[nodiscard]] std::vector<remedy> remedies() const {
    std::vector<remedy> all;
    all.reserve(listings.size() + node_link_graphs.size());
    for (const listing& found : listings) all.push_back({.at = found.where.pointer});
    for (const std::string& pointer : node_link_graphs) all.push_back({.at = pointer});
    return all;
  }
};

survey survey_of(const place& start, const reading& how, reach how_far = reach::near) {
  survey made;
  std::vector<std::string> trees;
  for (const place& where : places_below(start, how_far)) {
    if (std::ranges::any_of(trees, [&](const std::string& tree) { return (where.pointer + '/').starts_with(tree); }))
      continue;
    if (has_list_of_edges(where.content) && member_called(*where.content, "nodes") != nullptr)
      made.node_link_graphs.push_back(where.pointer);
    if (has_list_of_edges(where.parent)) continue;
    // A node whose dependencies are objects looks like the root of a tree.
    const auto holds_it = [&](const listing& other) { return other.where.content == where.parent; };
    std::optional<listing> found;
    if (std::ranges::none_of(made.listings, holds_it) || made.best < evidence::edges)
      found = nested_listing(where, how.names);
    if (!found) found = flat_listing(where, how.names);
    if (!found) continue;
    if (found->is_nested && trees.size() < max_searched_members) {
      const bool is_root = member_called(*where.content, found->spellings[0].name) != nullptr;
      trees.push_back(where.pointer + (is_root ? pointer_step(found->spellings[0].name) : "") + '/');
    }
    made.add(std::move(*found));
  }
  made.add_bare_map(start, how.names);
  const bool starts_at_nodes = made.best == evidence::edges && made.listings.front().where.content == start.content;
  if (how.at && starts_at_nodes) {
    made.listings.resize(1);
    made.node_link_graphs.clear();
  }
  return made;
}

std::string place_name(const remedy& option) { return option.at == "" ? "the top" : shortened(option.at.value_or("")); }

}  // namespace

std::vector<place> places_below(const place& start, reach how_far) {
  std::vector<place> found{start};
  std::size_t next = 0;
  for (int depth = 0; depth < (how_far == reach::near ? max_search_depth : max_advice_depth); ++depth) {
    for (const std::size_t end = found.size(); next < end; ++next) {
      const place outer = found[next];
      const auto add = [&](std::string_view step, const element& inner) {
        if ((inner.is_object() || inner.is_list()) && step.size() <= max_key_bytes)
          found.push_back({outer.pointer + pointer_step(step), &inner, outer.content});
      };
      const std::span<const element> items =
          outer.content->items().first(how_far == reach::near ? 0 : outer.content->items().size());
      if (outer.content->members().size() + items.size() > max_searched_members) continue;
      for (const member& inner : outer.content->members()) add(key_of(inner), inner.content);
      for (std::size_t position = 0; const element& item : items) add(std::to_string(position++), item);
    }
  }
  return found;
}

std::optional<listing> only_listing(const element& root, const reading& how) {
  const std::optional<place> start = place_at(root, how.at.value_or(""));
  survey found = start ? survey_of(*start, how) : survey();
  const bool is_node_link = start && has_list_of_edges(start->content);
  const bool is_lost = found.node_link_graphs.empty() && member_called(root, "nodes") == nullptr;
  if (found.listings.empty() && !is_node_link && (how.at || is_lost)) {
    const survey elsewhere = survey_of({.pointer = "", .content = &root}, {.names = how.names, .at = {}, .costs = {}},
                                       how.at ? reach::near : reach::far);
    if (elsewhere.best == evidence::edges)
      throw doubt(how.at ? fmt::format("--at {} leads to no graph", shortened(*how.at))
                         : "there is no graph near the top of the file",
                  elsewhere.remedies());
  }
  // Other objects may be nodes, or groups of them: an empty group cannot be told from a node without edges.
  if (is_node_link && found.listings.empty() && found.node_link_graphs.empty())
    throw failure(R"(the file has no "nodes" list to say what its edges join; if it was made from DOT, give that)");
  if (found.listings.empty() || (found.best < evidence::edges && !found.node_link_graphs.empty())) return {};
  if (const std::vector<remedy> options = found.remedies(); options.size() > 1 && found.best > evidence::strange_names)
    throw doubt(fmt::format("there are nodes both at {} and at {}", place_name(options[0]), place_name(options[1])),
                options);
  return std::move(found.listings.front());
}

}  // namespace tool::json
