#include "model/builder.hpp"

#include <utility>

#include "system/failure.hpp"

namespace tool {

void graph_builder::add_node(attribute_list attributes) {
  mention& it = mentions_[mention_of(attributes.get("id"))];
  if (it.node) throw failure("duplicate node {}", shown(*it.id));
  it.node = static_cast<node_index>(graph_.nodes.size());
  graph_.nodes.push_back({.attributes = std::move(attributes)});
}

void graph_builder::add_edge(const value& source, const value& target, edge rest) {
  rest.source = mention_of(source);
  rest.target = mention_of(target);
  graph_.edges.push_back(std::move(rest));
}

graph graph_builder::finish(attribute_list attributes) && {
  for (edge& link : graph_.edges) {
    const mention& source = mentions_[link.source];
    const mention& target = mentions_[link.target];
    if (!source.node || !target.node) {
      throw failure("edge {} -> {}: unknown node {}", shown(*source.id), shown(*target.id),
                    shown(source.node ? *target.id : *source.id));
    }
    link.source = *source.node;
    link.target = *target.node;
  }
  graph_.attributes = std::move(attributes);
  read_keys(graph_);
  return std::move(graph_);
}

std::uint32_t graph_builder::mention_of(const value& id) {
  const auto [found, is_new] = positions_.try_emplace(id, static_cast<std::uint32_t>(mentions_.size()));
  if (is_new) mentions_.push_back({.id = &found->first, .node = {}});
  return found->second;
}

}  // namespace tool
