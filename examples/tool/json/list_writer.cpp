#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "json/events.hpp"
#include "json/lists.hpp"

// These must follow the choice of instructions in events.hpp.
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

namespace tool::json {
namespace {

/// How the result differs from the tree.
struct changes {
  std::unordered_set<const element*> dropped;
  std::unordered_map<const element*, std::vector<std::pair<std::string_view, value>>> added;  ///< To an object.
};

template <class Writer>
class tree_printer {
 public:
  explicit tree_printer(const changes& edits) : edits_(&edits) {}

  std::string text_of(const element& whole) && {
    if constexpr (requires { writer_.SetIndent(' ', 2); }) writer_.SetIndent(' ', 2);
    print(whole);
    return {text_.GetString(), text_.GetSize()};
  }

 private:
  void print(const element& given) {  // NOLINT(misc-no-recursion): a tree is at most `max_depth` deep.
    if (given.is_list()) {
      writer_.StartArray();
      for (const element& item : given.items()) {
        if (!edits_->dropped.contains(&item)) print(item);
      }
      writer_.EndArray();
    } else if (given.is_object()) {
      writer_.StartObject();
      for (const member& entry : given.members()) {
        if (edits_->dropped.contains(&entry.content)) continue;
        print_scalar(entry.name);
        print(entry.content);
      }
      print_additions(given);
      writer_.EndObject();
    } else {
      print_scalar(given.scalar());
    }
  }

  void print_additions(const element& object) {
    const auto added = edits_->added.find(&object);
    if (added == edits_->added.end()) return;
    for (const auto& [name, content] : added->second) {
      print_scalar({value::form::text, name});
      print_scalar(content);
    }
  }

  void print_scalar(const value& token) {
    const std::string spelt = encoded(token);
    writer_.RawValue(spelt.data(), spelt.size(), rapidjson::kStringType);
  }

  const changes* edits_;
  rapidjson::StringBuffer text_;
  Writer writer_{text_};
};

[[noreturn]] void refuse_result(std::string_view change) {
  throw failure("the result {}, which a file of nodes that list their dependencies cannot hold", change);
}

void drop_edges(const graph& result, const agreement& before, changes& edits) {
  std::vector<arc> kept;
  for (const edge& link : result.edges) {
    kept.emplace_back(link.target, link.source);
    if (!link.attributes.empty() || !std::ranges::binary_search(before.arcs, kept.back()))
      refuse_result(fmt::format("has a new or changed edge {} -> {}", shown(result.nodes[link.source].id),
                                shown(result.nodes[link.target].id)));
  }
  std::ranges::sort(kept);
  for (const auto& [entry, link] : before.stated) {
    if (!std::ranges::binary_search(kept, link)) edits.dropped.insert(entry);
  }
}

void change_keys(const record& own, const attribute_list& before, const attribute_list& after, const key_names& names,
                 changes& edits) {
  std::vector<key> ours;
  for (const attribute_list& list : {before, after}) {
    for (const attribute& one : list) {
      if (one.key().number() < known_keys.size() && !one.key().is_hidden() && std::ranges::count(ours, one.key()) == 0)
        ours.push_back(one.key());
    }
  }
  for (const key changed : ours) {
    if (before.get(changed) == after.get(changed)) continue;
    const std::string_view name = names.in_file(owner::node, changed);
    const element* const old = own.content == nullptr ? nullptr : member_called(*own.content, name);
    const bool is_from_elsewhere = old == nullptr && before.has(changed);
    if (own.content == nullptr || !own.content->is_object() || is_from_elsewhere)
      refuse_result(fmt::format("sets \"{}\" on {}, outside the nodes' own objects", shortened(name), shown(own.id)));
    if (old != nullptr) edits.dropped.insert(old);
    if (after.has(changed)) edits.added[own.content].emplace_back(name, after.get(changed));
  }
}

}  // namespace

value compound_of(const element& whole) {
  const changes none;
  return value::of(value::form::compound,
                   tree_printer<rapidjson::Writer<rapidjson::StringBuffer>>(none).text_of(whole));
}

std::string write_lists(const graph& result, const listed_file& source, const key_names& names) {
  if (source.is_nested) throw failure("a file of nodes inside each other can be analysed, but not written back");
  if (result.nodes.size() != source.nodes.size()) refuse_result("adds or removes nodes");
  if (!std::ranges::equal(result.nodes, source.nodes, {}, &node::id, &record::id))
    refuse_result("lists the nodes in another order");
  if (!result.attributes.empty())
    refuse_result(fmt::format("gives the graph the key \"{}\"", result.attributes.begin()->key().name()));
  changes edits;
  drop_edges(result, source.edges, edits);
  for (std::size_t position = 0; position < source.nodes.size(); ++position)
    change_keys(source.nodes[position], source.attributes[position], result.nodes[position].attributes, names, edits);
  return tree_printer<rapidjson::PrettyWriter<rapidjson::StringBuffer>>(edits).text_of(source.tree) + '\n';
}

}  // namespace tool::json
