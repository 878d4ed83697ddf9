#pragma once

#include <iterator>
#include <vector>

#include <flowpass/core/topology.hpp>
#include <flowpass/detail/entry.hpp>
#include <flowpass/detail/keyed_id.hpp>

namespace flowpass {

/// How many edges of each kind a node has.
struct degree {
  edge_id data_in = 0;
  edge_id control_in = 0;
  edge_id data_out = 0;
  edge_id control_out = 0;
  edge_id kept = 0;  ///< Edges, in or out, that are `keep` or have a delay.

  [[nodiscard]] constexpr edge_id in() const { return data_in + control_in; }
  [[nodiscard]] constexpr edge_id out() const { return data_out + control_out; }
};

namespace detail {

/// The edges of each node as linked lists, which can be walked while they change. A removed edge is unlinked when it is
/// next met, and a new one goes to the front.
class edge_lists {
  struct edge_links {
    id next_in = none;
    id next_out = none;
  };

 public:
  /// Its own iterator. It passes over the edges that have been added since it began. It ends with the last of the
  /// `count` that were there, so a tail of removed ones costs nothing.
  class walk {
   public:
    using value_type = id;
    using difference_type = std::ptrdiff_t;

    constexpr walk() = default;
    constexpr walk(edge_lists& lists, id& first, id edge_links::* next, id count)
        : lists_(&lists), next_(next), limit_(lists.graph_->edge_count()), left_(count) {
      if (left_ > 0) follow(first);
    }

    [[nodiscard]] constexpr walk begin() const { return *this; }
    [[nodiscard]] static constexpr std::default_sentinel_t end() { return {}; }
    constexpr id operator*() const { return edge_; }
    constexpr bool operator==(std::default_sentinel_t /*end*/) const { return edge_ == none; }
    constexpr bool operator==(const walk&) const = default;
    constexpr walk operator++(int) { return std::exchange(*this, ++walk(*this)); }
    constexpr walk& operator++() {
      if (--left_ == 0) edge_ = none;
      while (edge_ != none) {
        follow(lists_->links_[edge_].*next_);
        if (edge_ < limit_) break;
      }
      return *this;
    }

   private:
    constexpr void follow(id& link) {
      while (link != none && !lists_->graph_->edges[link].live()) link = lists_->links_[link].*next_;
      edge_ = link;
    }

    edge_lists* lists_ = nullptr;
    id edge_links::* next_ = nullptr;
    id limit_ = 0;
    id left_ = 0;
    id edge_ = none;
  };

  [[nodiscard]] constexpr bool is_built() const { return graph_ != nullptr; }

  FLOWPASS_ENTRY void build(const topology& graph);

  constexpr void add_node() { nodes_.push_back({}); }
  constexpr void add_edge() {
    links_.emplace_back();
    link(count_of(links_) - 1);
  }

  constexpr void count(id edge, int step) {
    const edge_record& it = graph_->edges[edge];
    degree& source = nodes_[it.source].edges;
    degree& target = nodes_[it.target].edges;
    const auto change = static_cast<id>(step);
    (it.is_data() ? source.data_out : source.control_out) += change;
    (it.is_data() ? target.data_in : target.control_in) += change;
    if (it.kind != edge_kind::kept_control && graph_->delay(edge) == 0) return;
    source.kept += change;
    target.kept += change;
  }

  [[nodiscard]] constexpr const degree& degree_of(id node) const { return nodes_[node].edges; }
  constexpr walk outputs(id node) {
    return {*this, nodes_[node].first_out, &edge_links::next_out, degree_of(node).out()};
  }
  constexpr walk inputs(id node) {
    if (nodes_[node].lowest_slot == unsorted) sort_inputs(node);
    return {*this, nodes_[node].first_in, &edge_links::next_in, degree_of(node).in()};
  }

 private:
  static constexpr int unsorted = -1;

  struct node_links {
    id first_in = none;
    id first_out = none;
    int lowest_slot = INT32_MAX;
    degree edges = {};
  };

  /// Control edges come after every slot.
  [[nodiscard]] constexpr int slot_of(id edge) const {
    return graph_->edges[edge].is_data() ? graph_->ports(edge).input : INT32_MAX;
  }

  constexpr void link(id edge) {
    node_links& target = nodes_[graph_->edges[edge].target];
    links_[edge].next_in = std::exchange(target.first_in, edge);
    links_[edge].next_out = std::exchange(nodes_[graph_->edges[edge].source].first_out, edge);
    target.lowest_slot = slot_of(edge) <= target.lowest_slot ? slot_of(edge) : unsorted;
    count(edge, 1);
  }

  /// Edges that were in order stay so, which is all that a walk in progress needs.
  FLOWPASS_ENTRY void sort_inputs(id node);

  const topology* graph_ = nullptr;
  std::vector<node_links> nodes_;
  std::vector<edge_links> links_;
  std::vector<keyed_id> sorted_;
};

}  // namespace detail
}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/edge_lists/entry.hpp>
#endif
