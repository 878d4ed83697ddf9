#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <flowpass/adapters/graphviz/cgraph.hpp>

#include "dot/dot.hpp"
#include "dot/keys.hpp"
#include "dot/parser.hpp"
#include "model/builder.hpp"
#include "system/failure.hpp"
#include "system/terminal.hpp"
#include "system/unicode.hpp"

namespace tool::dot {
namespace {

namespace gv = flowpass::graphviz;

/// One declared attribute, and what it is to the tool.
struct column {
  Agsym_t* symbol;
  key name;
};

/// To Graphviz, names that differ only in how an accent is encoded are those of two nodes.
std::string note_on_lookalikes(Agraph_t* root, const std::vector<Agnode_t*>& nodes) {
  for (Agnode_t* const node : nodes) {
    std::string twin = composed(agnameof(node));
    if (twin == agnameof(node) || agnode(root, twin.data(), 0) == nullptr) continue;
    return fmt::format("note: two nodes are called \"{}\", one with its accents as characters of their own\n",
                       printable(shortened(twin)));
  }
  return "";
}

class reader {
 public:
  reader(parsed given, timing need, const reading& how)
      : given_(std::move(given)), root_(given_.graph.get()), need_(need) {
    around_.names = how.names;
    around_.is_reversed = how.is_reversed;
  }

  document read() && {
    around_.is_strict = agisstrict(root_) != 0;
    graph_builder builder;
    const std::vector<Agnode_t*> nodes = gv::nodes_of(root_);
    notes_ += note_on_lookalikes(root_, nodes);
    const std::vector<column> node_columns = columns_of(owner::node, AGNODE, nodes);
    for (Agnode_t* const it : nodes) {
      attribute_list attributes = attributes_of(it, owner::node, node_columns);
      attributes.set("id", value::of_text(name_of(it)));
      attributes.set(origin_key, note_origin(it, {.tail = name_of(it)}));
      builder.add_node(attributes);
    }
    const std::vector<Agedge_t*> edges = gv::edges_of(root_);
    const std::vector<column> edge_columns = columns_of(owner::edge, AGEDGE, edges);
    for (Agedge_t* const it : edges) {
      const origin from{.tail = name_of(agtail(it)), .head = name_of(aghead(it)), .key = name_of(it)};
      edge made{.attributes = attributes_of(it, owner::edge, edge_columns)};
      made.attributes.set(origin_key, note_origin(it, from));
      const auto id_of = [&](Agnode_t* end) { return builder.nodes()[positions_.at(end)].attributes.get("id"); };
      builder.add_edge(id_of(around_.is_reversed ? aghead(it) : agtail(it)),
                       id_of(around_.is_reversed ? agtail(it) : aghead(it)), made);
    }
    read_scope(root_, 0);
    const std::vector<column> graph_columns = columns_of(owner::graph, AGRAPH, std::vector{root_});
    graph whole = std::move(builder).finish(attributes_of(root_, owner::graph, graph_columns));
    return {.graph = std::move(whole), .envelope = std::move(around_), .notes = std::move(notes_)};
  }

 private:
  /// Takes one of libcgraph's own strings.
  static bool is_html(char* text) { return *text != '\0' && aghtmlstr(text) != 0; }

  /// Empty for a graph or an edge that has no name.
  std::string name_of(void* object) {
    if (const auto found = given_.percent_names.find(object); found != given_.percent_names.end()) return found->second;
    char* const name = agnameof(object);
    if (name == nullptr || *name == '%') return "";
    if (is_html(name)) around_.html_names.emplace(name);
    return name;
  }

  /// An attribute is someone else's if none of its values makes sense to the tool. If some do, the rest are mistakes.
  template <class Object>
  std::vector<column> columns_of(owner of, int kind, const std::vector<Object*>& objects) {
    std::vector<column> columns;
    for (Agsym_t* const symbol : gv::symbols_of(root_, kind)) {
      const tool::key name = around_.names.in_tool(of, symbol->name);
      const std::string_view key = name.is_foreign() ? "" : name.name();
      const auto is_given = [&](Object* it) { return *agxget(it, symbol) != '\0'; };
      const auto fits = [&](Object* it) { return is_given(it) && seems_meant(of, key, agxget(it, symbol)); };
      const bool is_needed = need_ == timing::used && is_about_time(key);
      const bool is_strange =
          !is_needed && std::ranges::any_of(objects, is_given) && std::ranges::none_of(objects, fits);
      if (is_strange)
        notes_ +=
            fmt::format("note: \"{}\" is kept but not read: no value of it is flowpass's\n", printable(symbol->name));
      columns.push_back({symbol, is_strange || (of == owner::node && key == "id") ? key::foreign(symbol->name) : name});
    }
    return columns;
  }

  static attribute_list attributes_of(void* object, owner of, const std::vector<column>& columns) {
    attribute_list found;
    for (const auto& [symbol, name] : columns) {
      char* const text = agxget(object, symbol);
      if (*text == '\0' && (of != owner::node || std::string_view(symbol->name) != "label")) continue;
      const std::optional<value> known =
          name.is_foreign() || is_html(text) ? std::nullopt : typed(of, name.name(), text);
      found.set(name, known ? *known : value::of(is_html(text) ? value::form::html : value::form::text, text));
    }
    return found;
  }

  value note_origin(void* object, origin from) {
    positions_.emplace(object, around_.origins.size());
    around_.origins.push_back(std::move(from));
    return value::of_integer(static_cast<std::int64_t>(around_.origins.size()) - 1);
  }

  settings settings_of(Agraph_t* part, int kind) {
    settings found;
    for (Agsym_t* const it : gv::symbols_of(root_, kind)) {
      char* const text = kind == AGRAPH ? agxget(part, it) : agattr(part, kind, it->name, nullptr)->defval;
      if (*text != '\0') found[it->name] = is_html(text) ? html_mark + std::string(text) : text;
    }
    return found;
  }

  // NOLINTNEXTLINE(misc-no-recursion): it stops at `max_depth`.
  std::size_t read_scope(Agraph_t* part, std::size_t depth) {
    if (depth > max_depth) throw failure("subgraphs are nested more than {} deep", max_depth);
    const std::size_t index = around_.scopes.size();
    around_.scopes.push_back({.name = name_of(part),
                              .attributes = settings_of(part, AGRAPH),
                              .node_defaults = settings_of(part, AGNODE),
                              .edge_defaults = settings_of(part, AGEDGE)});
    for (Agraph_t* const child : gv::subgraphs_of(part)) {
      const std::size_t child_index = read_scope(child, depth + 1);
      around_.scopes[index].children.push_back(child_index);
    }
    if (index == 0) return index;
    for (Agnode_t* const it : gv::nodes_of(part)) note_member(it, index);
    for (Agedge_t* const it : gv::edges_of(part)) note_member(it, index);
    return index;
  }

  /// The subgraphs inside this one have just been read, and have greater indices.
  void note_member(void* object, std::size_t index) {
    std::vector<std::size_t>& scopes = around_.origins[positions_.at(object)].scopes;
    if (scopes.empty() || scopes.back() < index) scopes.push_back(index);
  }

  parsed given_;
  Agraph_t* root_;
  timing need_;
  envelope around_;
  std::unordered_map<void*, std::size_t> positions_;
  std::string notes_;
};

}  // namespace

std::vector<document> read(std::string_view text, timing need, const reading& how) {
  if (how.at) throw failure("--at is for JSON, and this is DOT");
  for (const key name : {key("id"), key("source"), key("target"), key("dependencies"), key("dependents")}) {
    const bool is_for_costs = how.costs && name == key("id");
    if (how.names.renames(name) && !is_for_costs)
      throw failure("--key {} is for JSON: DOT says that with its own syntax", name.name());
  }
  std::vector<document> graphs;
  parse(text, [&](parsed one) { graphs.push_back(reader(std::move(one), need, how).read()); });
  return graphs;
}

}  // namespace tool::dot
