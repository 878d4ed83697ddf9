#include <utility>

#include "json/lists.hpp"

namespace tool::json {
namespace {

std::string nodes_shown(const listing& found) {
  std::string where = found.where.pointer.empty() ? "the top" : shortened(found.where.pointer);
  if (found.has_nodes_beside) where += " and beside it";
  if (found.is_nested) return fmt::format("nested nodes at {}, known by name and any \"version\"", where);
  if (found.id_key.empty()) return fmt::format("nodes at {}, keyed by id", where);
  return fmt::format("nodes at {}, ids in \"{}\"", where, shortened(found.id_key));
}

void require_lists_asked_for(const listing& found, const key_names& names) {
  for (const auto& [wanted, lists] : lists_asked_for(names)) {
    const auto is_it = [&, &name = wanted](const spelling& one) {
      return one.is_read && ('/' + one.name + '.').find('/' + name + '.') != std::string::npos;
    };
    if (std::ranges::none_of(found.spellings, is_it))
      throw failure("--key: no node has a list called \"{}\"", shortened(wanted));
  }
}

}  // namespace

std::optional<document> read_lists(const element& tree, const reading& how) {
  std::optional<listing> found = only_listing(tree, how);
  if (!found) return {};
  if (found->nodes.all().empty()) throw failure("{}; name the key with --key id=NAME", found->flaw);
  if (!found->flaw.empty() && found->is_nested)
    throw doubt(found->flaw, {remedy_for({{&found->spellings.front(), found->spellings.front().lists}})});
  if (!found->flaw.empty()) throw failure("{}", found->flaw);
  if (how.is_reversed) throw failure("lists of dependencies say which node runs first, so leave out --reverse");
  require_lists_asked_for(*found, how.names);
  agreement edges = agreed_edges(*found);
  node_facts facts = facts_of(*found, tree, how);

  document made{.graph = {}, .envelope = {.keys = {}, .names = how.names}};
  for (const attribute_list& attributes : facts.attributes) made.graph.nodes.push_back({.attributes = attributes});
  made.graph.edges.reserve(edges.arcs.size());
  for (const auto& [target, source] : edges.arcs) made.graph.edges.push_back({.source = source, .target = target});
  read_keys(made.graph);
  made.notes = printable("read: " + nodes_shown(*found) + edges.keys + facts.costs) + '\n' + edges.notes;
  made.envelope.lists = std::make_shared<const listed_file>(
      listed_file{tree, found->nodes.all(), std::move(facts.attributes), std::move(edges), found->is_nested});
  return made;
}

}  // namespace tool::json
