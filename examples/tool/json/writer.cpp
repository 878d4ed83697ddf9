#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <flowpass/core/lists.hpp>

#include "json/node_link.hpp"
#include "model/results.hpp"

namespace tool::json {
namespace {

/// What NetworkX needs in order to keep every edge between one pair of nodes.
struct parallel_edges {
  bool any = false;
  std::unordered_map<std::size_t, value> new_keys;  ///< For the edges whose "key" an earlier one has taken.
};

/// Follows NetworkX, which gives an edge with no key the first free integer from the number of edges so far.
void separate_keys(const graph& it, std::span<const std::uint32_t> group, parallel_edges& found) {
  std::unordered_set<value> taken;
  std::int64_t free = 0;
  for (const std::size_t index : group) {
    const value& name = it.edges[index].attributes.get("key");
    if (!name.is_null() && taken.insert(name).second) continue;
    free = std::max(free, static_cast<std::int64_t>(taken.size()));
    while (!taken.insert(value::of_integer(free)).second) ++free;
    if (!name.is_null()) found.new_keys[index] = value::of_integer(free);
  }
}

parallel_edges parallel_edges_of(const graph& it) {
  const auto nodes = static_cast<node_index>(it.nodes.size());
  flowpass::adjacency outputs = flowpass::group(nodes, [&](auto emit) {
    for (std::uint32_t index = 0; const edge& one : it.edges) emit(one.source, index++);
  });
  parallel_edges found;
  std::vector<node_index> last_source(nodes, nodes);
  for (node_index source = 0; source < nodes; ++source) {
    const auto is_repeat = [&](std::uint32_t index) {
      return std::exchange(last_source[it.edges[index].target], source) == source;
    };
    if (std::ranges::none_of(outputs[source], is_repeat)) continue;
    found.any = true;
    const std::span own(outputs.items.data() + outputs.first[source], outputs[source].size());
    std::ranges::sort(own, {}, [&](std::uint32_t index) { return std::pair(it.edges[index].target, index); });
    for (auto first = own.begin(), last = first; first != own.end(); first = last) {
      while (last != own.end() && it.edges[*last].target == it.edges[*first].target) ++last;
      if (last - first > 1) separate_keys(it, {first, last}, found);
    }
  }
  return found;
}

/// If so, edges that were written as positions would be read as ids.
bool has_end_that_is_an_id(const graph& whole) {
  std::vector<bool> is_an_id(whole.nodes.size(), false);
  for (const node& one : whole.nodes) {
    const std::uint64_t position = one.id.is_number() ? count_in(by_value(one.id)).value_or(UINT64_MAX) : UINT64_MAX;
    if (position < is_an_id.size()) is_an_id[position] = true;
  }
  return std::ranges::any_of(whole.edges,
                             [&](const edge& link) { return is_an_id[link.source] || is_an_id[link.target]; });
}

class writer {
 public:
  writer(const graph& it, const envelope& around) : graph_(&it), around_(&around), parallel_(parallel_edges_of(it)) {
    const auto names_others = [](const node& one) {
      return one.attributes.has("waits") || one.attributes.has("clone_of");
    };
    hides_ids_ = around.lacks_ids && !it.has_bodies() && std::ranges::none_of(it.nodes, names_others);
    writes_positions_ = around.lacks_ids || (around.has_positions && !has_end_that_is_an_id(it));
    // Room that is not written to costs nothing, and growing would for a moment take thrice the text.
    text_.reserve(around.before.size() + (256 * (it.nodes.size() + it.edges.size())));
  }

  std::string write() && {
    text_ += around_->before;
    text_ += '{';
    attribute_list keys = around_->keys;
    if (!graph_->attributes.empty() && keys.get(key::named("graph")).is_null())
      keys.set(key::named("graph"), value::yes());
    if (!keys.has(key::named("directed"))) text_ += "\n \"directed\": true,";
    for (const attribute& it : keys) {
      text_.append("\n ").append(json::quoted(it.key().name())).append(": ");
      outer_value(it.key().name(), it.value());
      text_ += ',';
    }
    text_.back() = '\n';
    return std::move(text_.append("}").append(around_->after));
  }

 private:
  void outer_value(std::string_view name, const value& content) {
    if (name == "nodes") {
      list(graph_->nodes.size(), [&](std::size_t index) { object(owner::node, graph_->nodes[index].attributes); });
    } else if (name == "edges" || name == "links") {
      list(graph_->edges.size(), [&](std::size_t index) { edge_object(index); });
    } else if (name == "graph" && !content.is_null()) {
      around_->has_pairs ? pairs(graph_->attributes) : object(owner::graph, graph_->attributes);
    } else {
      append(text_, name == "directed" || (name == "multigraph" && parallel_.any) ? value::yes() : content);
    }
  }

  void list(std::size_t count, const auto& write_item) {
    text_ += '[';
    for (std::size_t index = 0; index < count; ++index) {
      text_ += index == 0 ? std::string_view("\n  ") : std::string_view(",\n  ");
      write_item(index);
    }
    text_ += count == 0 ? "]" : "\n ]";
  }

  /// Writes a key, after a comma if it is not the first.
  void start_member(owner of, key name) {
    std::vector<std::string>& known = spellings_.at(static_cast<std::size_t>(of));
    if (name.number() >= known.size()) known.resize(std::size_t{name.number()} + 1);
    std::string& spelling = known[name.number()];
    if (spelling.empty()) spelling = ", " + json::quoted(around_->names.in_file(of, name)) + ": ";
    text_ += std::string_view(spelling).substr(text_.back() == '{' ? 2 : 0);
  }

  void object(owner of, const attribute_list& attributes) {
    text_ += '{';
    for (const attribute& it : attributes) {
      if (it.key().is_hidden() || (hides_ids_ && of == owner::node && it.key() == "id")) continue;
      start_member(of, it.key());
      append(text_, it.value());
    }
    text_ += '}';
  }

  void pairs(const attribute_list& attributes) {
    text_ += '[';
    for (const attribute& it : attributes) {
      text_ += fmt::format("{}[{}, {}]", text_.back() == '[' ? "" : ", ",
                           json::quoted(around_->names.in_file(owner::graph, it.key())), encoded(it.value()));
    }
    text_ += ']';
  }

  void end_of(const edge& it, bool is_target) {
    start_member(owner::edge, is_target ? key("target") : key("source"));
    const node_index end = is_target != around_->is_reversed ? it.target : it.source;
    if (writes_positions_) {
      text_ += fmt::format_int(end).c_str();
    } else {
      append(text_, graph_->nodes[end].id);
    }
  }

  void edge_object(std::size_t index) {
    const edge& it = graph_->edges[index];
    const auto new_key = parallel_.new_keys.find(index);
    const std::size_t count = it.attributes.size();
    text_ += '{';
    for (std::size_t place = 0; place <= count; ++place) {
      for (const bool is_target : {it.has_target_first, !it.has_target_first}) {
        if (std::min<std::size_t>(is_target ? it.target_place : it.source_place, count) == place) end_of(it, is_target);
      }
      if (place == count) break;
      const attribute& next = it.attributes.begin()[place];
      start_member(owner::edge, next.key());
      append(text_, next.key() == "key" && new_key != parallel_.new_keys.end() ? new_key->second : next.value());
    }
    text_ += '}';
  }

  const graph* graph_;
  const envelope* around_;
  parallel_edges parallel_;
  bool hides_ids_ = false;
  bool writes_positions_ = false;
  std::array<std::vector<std::string>, 3> spellings_;  ///< For each owner and key.
  std::string text_;
};

}  // namespace

std::string write_node_link(const graph& it, const envelope& around) { return writer(it, around).write(); }

}  // namespace tool::json
