#include "model/builder.hpp"

#include <algorithm>
#include <utility>

#include "json/values.hpp"
#include "model/results.hpp"
#include "system/failure.hpp"

namespace tool {

void graph_builder::add_node(const attribute_list& attributes) { graph_.nodes.push_back({.attributes = attributes}); }

void graph_builder::add_edge(const value& source, const value& target, const edge& rest) {
  edge& made = graph_.edges.emplace_back(rest);
  made.source = recent_[0] = mention_after(recent_[0], source);
  made.target = recent_[1] = mention_after(recent_[1], target);
}

bool graph_builder::ends_fit_positions() const {
  for (std::uint32_t at = 0; at < mentions_.size(); ++at) {
    const value& end = mentions_[at];
    if (end.kind() != value::form::integer || count_in(end).value_or(UINT64_MAX) >= graph_.nodes.size()) return false;
  }
  return mentions_.size() > 0;
}

bool graph_builder::has_positions() const {
  const auto is_mentioned = [&](const node& one) {
    const value& id = one.attributes.get("id");
    return id.is_number() && mentions_.find(json::by_value(id)) != value_table::absent;
  };
  return ends_fit_positions() && std::ranges::none_of(graph_.nodes, is_mentioned);
}

/// For each mention, its node.
std::vector<node_index> graph_builder::nodes_by_id() {
  std::vector<node_index> named(mentions_.size() + graph_.nodes.size(), value_table::absent);
  for (node_index index = 0; const node& it : graph_.nodes) {
    if (std::exchange(named[mention_of(it.attributes.get("id"))], index++) != value_table::absent)
      throw failure("duplicate node {}", shown(it.attributes.get("id")));
  }
  return named;
}

graph graph_builder::finish(const attribute_list& attributes, bool by_position) && {
  const std::uint32_t ends = mentions_.size();
  const char* const doubt = ends_fit_positions() ? "; the ends could be positions, but some of them are also ids" : "";
  std::vector<node_index> named = nodes_by_id();
  for (std::uint32_t at = 0; by_position && at < ends; ++at)
    named[at] = static_cast<node_index>(count_in(mentions_[at]).value_or(0));
  for (edge& link : graph_.edges) {
    const bool has_source = named[link.source] != value_table::absent;
    if (!has_source || named[link.target] == value_table::absent) {
      throw failure("edge {} -> {}: unknown node {}{}", shown(mentions_[link.source]), shown(mentions_[link.target]),
                    shown(mentions_[has_source ? link.target : link.source]), doubt);
    }
    link.source = named[link.source];
    link.target = named[link.target];
  }
  graph_.attributes = attributes;
  read_keys(graph_);
  return std::move(graph_);
}

/// Files list many edges in a row with one end, and many nodes wait for the same long list. Guessing saves hashing.
std::uint32_t graph_builder::mention_after(std::uint32_t last, const value& id) {
  if (last >= mentions_.size()) return mention_of(id);
  if (mentions_[last] == id) return last;
  if (last >= followers_.size()) followers_.resize(2 * std::size_t{mentions_.size()}, 0);
  std::uint32_t& guess = followers_[last];
  if (mentions_[guess] != id) guess = mention_of(id);
  return guess;
}

std::uint32_t graph_builder::mention_of(const value& id) {
  return mentions_.add(id.is_name() ? id : json::by_value(id));
}

}  // namespace tool
