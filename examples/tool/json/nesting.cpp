// Nodes that are described inside those that depend on them, as in a tree of packages. A node that several need is
// described several times, and often in full only once, so all descriptions with one name and version are one node.

#include <algorithm>

#include "json/listing.hpp"

namespace tool::json {
namespace {

bool has_entries(const element* list) {
  return list != nullptr && (!list->items().empty() || !list->members().empty());
}

class tree_reader {
 public:
  tree_reader(const place& where, const key_names& names)
      : asked_(lists_asked_for(names)), id_keys_(id_keys(names)), made_{.where = where, .is_nested = true} {}

  std::optional<listing> read() && {
    const std::vector<record> roots = find_roots();
    if (roots.empty()) return {};
    bool is_deep = false;
    std::vector<record> waiting;
    waiting.reserve(roots.size());
    for (const record& root : roots) waiting.push_back({id_of(root), root.content});
    for (std::size_t next = 0; next < waiting.size(); ++next) {
      const record node = waiting[next];
      const element* const list = member_called(*node.content, edges_.name);
      if (made_.flaw.empty()) made_.flaw = flaw_of(node, list);
      if (!node.id.is_null()) made_.nodes.add(node);
      if (list == nullptr || !is_collection(*list)) continue;
      is_deep = is_deep || next >= roots.size();
      for (const record& inner : records_in(*list, "")) {
        waiting.push_back({id_of(inner), inner.content});
        edges_.mentions.push_back({node.id, waiting.back().id, inner.content});
      }
    }
    // With one level, it may be a flat collection that happens to be called "dependencies".
    if (!made_.flaw.empty() && !is_deep) return {};
    edges_.hits = edges_.mentions.size();
    made_.spellings.push_back(std::move(edges_));
    return std::move(made_);
  }

 private:
  /// The place itself if it is a node, or else its items if any of them holds nodes that hold more.
  std::vector<record> find_roots() {
    const record whole{.id = {}, .content = made_.where.content};
    if (choose_key(*whole.content) != nullptr && !id_of(whole).is_null()) return {whole};
    if (!is_collection(*whole.content)) return {};
    std::vector<record> roots = records_in(*whole.content, "");
    const auto holds_more = [&](const record& node) { return has_entries(member_called(*node.content, edges_.name)); };
    const auto is_deep = [&](const record& node) {
      const element* const list = choose_key(*node.content);
      return list != nullptr && std::ranges::any_of(records_in(*list, ""), holds_more);
    };
    if (std::ranges::none_of(roots, is_deep)) roots.clear();
    return roots;
  }

  /// Takes the first key under which a node may hold others, and returns what is there.
  const element* choose_key(const element& node) {
    for (const member& entry : node.members()) {
      const auto asked = std::ranges::find(asked_, key_of(entry), [](const auto& one) { return one.first; });
      const relation named = relation_named(key_of(entry));
      if ((asked == asked_.end() && named == relation::unknown) || !is_collection(entry.content)) continue;
      // The children of a node in a tree are as often its parts, which come first, as what follows it.
      edges_ = {.name = std::string(key_of(entry)), .lists = named == relation::dependents ? relation::unknown : named};
      if (asked != asked_.end()) edges_.lists = asked->second;
      edges_.is_read = asked_.empty() ? edges_.lists != relation::unknown : asked != asked_.end();
      return &entry.content;
    }
    return nullptr;
  }

  /// With a second list, the nesting may mean something else, such as where a package is installed.
  [[nodiscard]] std::string flaw_of(const record& node, const element* list) const {
    if (node.id.is_null()) return fmt::format("a node that is nested in \"{}\" has no id", shortened(edges_.name));
    if (list != nullptr && (list->can_be_id() || has_entries(list)) && !is_collection(*list))
      return fmt::format("node {}: \"{}\" must hold nodes, as it does elsewhere", shown(node.id),
                         shortened(edges_.name));
    for (const member& entry : node.content->members()) {
      const bool holds_more = asked_.empty() && is_collection(entry.content) && speaks_of_dependence(key_of(entry));
      if (has_entries(&entry.content) && &entry.content != list &&
          (holds_more || relation_named(key_of(entry)) != relation::unknown))
        return fmt::format(R"(node {} is nested with others in "{}", but also has "{}")", shown(node.id),
                           shortened(edges_.name), shortened(key_of(entry)));
    }
    return "";
  }

  [[nodiscard]] value id_of(const record& node) const {
    value name = node.id;
    for (const std::string_view id_key : id_keys_) {
      if (name.is_null()) name = id_in(*node.content, id_key);
    }
    const value version = id_in(*node.content, "version");
    if (name.is_null() || version.is_null()) return name;
    return value::of_text(fmt::format("{}@{}", name.text(), version.text()));
  }

  std::vector<std::pair<std::string, relation>> asked_;
  std::vector<std::string_view> id_keys_;
  listing made_;
  spelling edges_;
};

}  // namespace

std::optional<listing> nested_listing(const place& where, const key_names& names) {
  return tree_reader(where, names).read();
}

}  // namespace tool::json
