// libcgraph's agwrite is not used. It drops `label=""`, lets a subgraph's defaults leak onto nodes that were declared
// before it, and reorders nodes and edges, on whose order input slots depend.
#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "dot/dot.hpp"
#include "dot/keys.hpp"
#include "dot/spelling.hpp"
#include "system/failure.hpp"

namespace tool::dot {
namespace {

/// An edge as it is written.
struct edge_statement {
  std::string ends;
  settings attributes;
};

/// What is listed in one subgraph.
struct members {
  std::vector<node_index> nodes;
  std::vector<std::size_t> edges;
};

bool has_parallel_edges(const graph& it) {
  std::set<std::pair<node_index, node_index>> seen;
  return !std::ranges::all_of(it.edges, [&](const edge& one) { return seen.emplace(one.source, one.target).second; });
}

/// The input slot of each data edge, stated or implied.
std::vector<int> input_slots(const graph& it) {
  std::set<std::pair<node_index, int>> stated;
  for (const edge& one : it.edges) {
    if (one.is_data) stated.emplace(one.target, one.input);
  }
  std::vector<int> next(it.nodes.size(), 0);
  std::vector<int> slots;
  for (const edge& one : it.edges) {
    while (stated.contains({one.target, next[one.target]})) ++next[one.target];
    const bool is_implied = one.is_data && one.input == flowpass::next_input && !it.is_from_body(one);
    slots.push_back(is_implied ? next[one.target]++ : one.input);
  }
  return slots;
}

/// Declares every node first, so that no subgraph's defaults can reach it. Then come the subgraphs, and the other
/// edges.
class writer {
 public:
  writer(const graph& it, const envelope& around)
      : graph_(&it),
        around_(&around),
        is_strict_(around.is_strict && !has_parallel_edges(it)),
        members_(around.scopes.size()) {
    for (node_index index = 0; index < it.nodes.size(); ++index) {
      for (const std::size_t at : origin_of(it.nodes[index].attributes).scopes) members_[at].nodes.push_back(index);
    }
    for (const edge& one : it.edges) add_edge(one);
    if (moves_data_edges_) state_slots();
  }

  std::string write() && {
    const scope& root = around_->scopes.front();
    scope whole = root;
    whole.attributes = settings_of(graph_->attributes, owner::graph);
    open(is_strict_ ? "strict digraph" : "digraph", whole, {.name = "", .node_defaults = {{"label", default_label}}});
    for (const node& it : graph_->nodes) line(token(it.id) + list(settings_of(it), root.node_defaults) + ';');
    close(0);
    return std::move(text_);
  }

 private:
  [[nodiscard]] const origin& origin_of(const attribute_list& attributes) const {
    static const origin none;
    const value& position = attributes.get(origin_key);
    return position.is_null() ? none : around_->origins[std::stoul(std::string(position.text()))];
  }

  settings settings_of(const attribute_list& attributes, owner of) {
    settings found;
    for (const attribute& it : attributes) {
      if (it.key().is_hidden() || (of == owner::node && it.key() == "id")) continue;
      const bool is_foreign = it.key().is_foreign();
      const std::string name(around_->names.in_file(of, it.key()));
      if (is_foreign_.try_emplace({of, name}, is_foreign).first->second != is_foreign) {
        throw failure("the result needs the attribute \"{}\", which the graph uses for something else; rename it",
                      name);
      }
      found[name] = std::string(it.value().kind() == value::form::html ? 1 : 0, html_mark).append(it.value().text());
    }
    return found;
  }

  settings settings_of(const node& it) {
    settings found = settings_of(it.attributes, owner::node);
    found.try_emplace("label", default_label);
    if (origin_of(it.attributes).tail != it.id.text()) found.erase("id");  // It must be unique in a drawing.
    return found;
  }

  /// An edge that replaces another keeps only the ports, key and subgraphs that still apply.
  void add_edge(const edge& it) {
    const origin& from = origin_of(it.attributes);
    const std::string tail(graph_->nodes[around_->is_reversed ? it.target : it.source].id.text());
    const std::string head(graph_->nodes[around_->is_reversed ? it.source : it.target].id.text());
    settings attributes = settings_of(it.attributes, owner::edge);
    std::erase_if(attributes, [&](const auto& setting) {
      const std::string& key = setting.first;
      return (from.tail != tail && (key == "tailport" || key == "ltail")) ||
             (from.head != head && (key == "headport" || key == "lhead"));
    });
    const bool has_same_ends = from.tail == tail && from.head == head;
    const bool has_key = has_same_ends && !from.key.empty() && keys_.emplace(it.source, it.target, from.key).second;
    if (has_key) attributes["key"] = from.key;

    std::vector<std::size_t> scopes = has_same_ends ? from.scopes : std::vector<std::size_t>{};
    moves_data_edges_ = moves_data_edges_ || (it.is_data && !scopes.empty());
    // Without a key, a second mention would be a second edge. With no subgraph, the edge goes in the graph itself.
    if (scopes.empty() || (!has_key && !is_strict_)) scopes.resize(1, 0);
    for (const std::size_t at : scopes) members_[at].edges.push_back(edges_.size());
    edges_.push_back({.ends = token(tail) + " -> " + token(head), .attributes = std::move(attributes)});
  }

  /// Edges in subgraphs are written first, so slots that the order implied are written down.
  void state_slots() {
    const std::vector<int> slots = input_slots(*graph_);
    for (std::size_t at = 0; at < edges_.size(); ++at) {
      const edge& it = graph_->edges[at];
      if (!it.is_data || it.input != flowpass::next_input) continue;
      attribute_list stated;
      stated.set("output", value::of_integer(it.output));
      if (!graph_->is_from_body(it)) stated.set("input", value::of_integer(slots[at]));
      edges_[at].attributes.merge(settings_of(stated, owner::edge));
    }
  }

  [[nodiscard]] std::string token(const std::string& text) const {
    return spelt(text, around_->html_names.contains(text));
  }
  [[nodiscard]] std::string token(const value& id) const { return token(std::string(id.text())); }

  /// The list that turns `inherited` into `wanted`, or nothing.
  [[nodiscard]] static std::string list(const settings& wanted, const settings& inherited) {
    std::string text;
    const auto add = [&](const std::string& key, const std::string& content) {
      text.append(text.empty() ? " [" : ", ").append(spelt(key, false)).append("=");
      text += content.starts_with(html_mark) ? spelt(content.substr(1), true) : spelt(content, false);
    };
    for (const auto& [key, content] : wanted) {
      const auto found = inherited.find(key);
      if (found == inherited.end() ? !content.empty() : found->second != content) add(key, content);
    }
    for (const auto& [key, content] : inherited) {
      if (!wanted.contains(key)) add(key, "");
    }
    return text.empty() ? text : text + ']';
  }

  void line(std::string_view content) { text_.append(2 * depth_, ' ').append(content).append("\n"); }

  void open(const std::string& keyword, const scope& it, const scope& outer) {
    line(keyword + (it.name.empty() ? "" : ' ' + token(it.name)) + " {");
    ++depth_;
    const auto set = [&](const char* kind, settings scope::* which) {
      if (const std::string changes = list(it.*which, outer.*which); !changes.empty()) line(kind + changes + ';');
    };
    set("graph", &scope::attributes);
    set("node", &scope::node_defaults);
    set("edge", &scope::edge_defaults);
  }

  // NOLINTNEXTLINE(misc-no-recursion): the reader has refused what is deeper than `max_depth`.
  void close(std::size_t index) {
    const scope& it = around_->scopes[index];
    for (const node_index at : members_[index].nodes) line(token(graph_->nodes[at].id) + ';');
    for (const std::size_t child : it.children) {
      open("subgraph", around_->scopes[child], it);
      close(child);
    }
    for (const std::size_t at : members_[index].edges) {
      line(edges_[at].ends + list(edges_[at].attributes, it.edge_defaults) + ';');
    }
    --depth_;
    line("}");
  }

  const graph* graph_;
  const envelope* around_;
  bool is_strict_;
  bool moves_data_edges_ = false;
  std::vector<members> members_;
  std::vector<edge_statement> edges_;
  std::set<std::tuple<node_index, node_index, std::string>> keys_;
  std::map<std::pair<owner, std::string>, bool> is_foreign_;
  std::size_t depth_ = 0;
  std::string text_;
};

}  // namespace

std::string write(const graph& it, const envelope& around) { return writer(it, around).write(); }

}  // namespace tool::dot
