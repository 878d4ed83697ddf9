#pragma once

#include <cstdint>
#include <vector>

#include <flowpass/core/plan_items.hpp>
#include <flowpass/core/topology.hpp>

namespace flowpass::detail {

// A listing says what one list of a plan holds: `item(plan, place)` for each place from `first` up to `end` for which
// `holds(plan, place)`. A plan collects it at once, and views.hpp lazily.

struct node_listing {
  id first;
  id end;

  static constexpr bool holds(const auto& source, id node) { return source.records().live(node); }
  static constexpr auto item(const auto& source, id node) { return source.node(node); }
};

struct removed_node_listing {
  id first;
  id end;

  static constexpr bool holds(const auto& source, id node) { return !source.records().live(node); }
  static constexpr auto item(const auto& source, id node) { return source.handle_of(node); }
};

struct edge_listing {
  id first;
  id end;

  static constexpr bool holds(const auto& source, id edge) { return source.records().edges[edge].live(); }
  static constexpr plan_edge item(const auto& source, id edge) { return source.edge(edge); }
};

/// Each node, and then each edge, has a place for each action that may be taken on it.
struct edit_listing {
  std::uint64_t first;
  std::uint64_t first_of_edges;
  std::uint64_t end;

  [[nodiscard]] constexpr edit item(const auto& source, std::uint64_t place) const {
    const auto among = [&](const auto& actions, std::uint64_t at) {
      const auto subject = static_cast<id>(at / actions.size());
      const action what = actions[at % actions.size()];
      return edit{what, subject, source.reason_for(what, subject)};
    };
    return place < first_of_edges ? among(node_actions, place) : among(edge_actions, place - first_of_edges);
  }
  [[nodiscard]] constexpr bool holds(const auto& source, std::uint64_t place) const {
    return item(source, place).why != reason::none;
  }
};

constexpr node_listing all_nodes(const topology& graph) { return {0, graph.node_count()}; }
constexpr node_listing new_nodes(const topology& graph) { return {graph.user_nodes, graph.node_count()}; }
constexpr removed_node_listing gone_nodes(const topology& graph) { return {0, graph.user_nodes}; }
constexpr edge_listing all_edges(const topology& graph) { return {0, graph.edge_count()}; }
constexpr edge_listing new_edges(const topology& graph) { return {graph.user_edges, graph.edge_count()}; }

constexpr edit_listing all_edits(const topology& graph) {
  const std::uint64_t node_places = std::uint64_t{graph.node_count()} * node_actions.size();
  const std::uint64_t edge_places = std::uint64_t{graph.edge_count()} * edge_actions.size();
  return {0, node_places, node_places + edge_places};
}

template <class Item>
constexpr std::vector<Item> collect(const auto& source, const auto& listing) {
  std::vector<Item> found;
  for (auto place = listing.first; place < listing.end; ++place) {
    if (listing.holds(source, place)) found.push_back(listing.item(source, place));
  }
  return found;
}

}  // namespace flowpass::detail
