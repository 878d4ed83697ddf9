#pragma once

#include <cstdint>
#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/detail/lifting.hpp>
#include <flowpass/core/detail/reach/ranking.hpp>

// Judges most long edges with delays in constant time, where a search would walk all that lies between their ends.
//
// Each node has a hop: of the edges with a positive delay that it leads to, the one that ends first in the order. If
// that is after an edge's target, no other path to the target has any delay. If a few hops gather enough, and end on a
// spine that leads to the target, some path does.

namespace flowpass::detail {

/// The target waits for the source's end, and for its delay. A body may not run, so no delay counts across its border.
constexpr bool binds(const topology& graph, id edge) {
  const edge_record& it = graph.edges[edge];
  if (!is_level(graph, it)) return false;
  const role to = graph.role_of(it.target);
  return !it.is_data() || (to != role::merge && to != role::opaque && graph.role_of(it.source) != role::opaque);
}

/// A path that implies an edge may lead through such a node.
constexpr bool passes_on(const topology& graph, id node) {
  return !ends_paths(graph.role_of(node)) && !ignores_dead_inputs(graph.role_of(node));
}

enum class hop_verdict : std::uint8_t { stays, implied, unknown };

class delay_hops {
 public:
  /// A path that ends with a positive delay.
  struct hop {
    id end = none;  ///< As a position in the order.
    double delay = 0;

    constexpr void offer(const hop& other) {
      if (other.end < end || (other.end == end && other.delay > delay)) *this = other;
    }
  };

  /// The first hops out of a node.
  struct first_hops {
    hop direct = {};  ///< Of one edge.
    hop longer = {};
  };

  constexpr explicit delay_hops(const basic_plan& source) : source_(source) {
    for (std::size_t at = flow_.order.size(); at-- > 0;) {
      const id node = flow_.order[at];
      if (!passes_on(graph_, node)) continue;
      const first_hops first = hops_from(node);
      hops_[node] = first.longer;
      hops_[node].offer(first.direct);
    }
  }

  [[nodiscard]] constexpr first_hops hops_from(id node) const {
    first_hops first;
    for (const id edge : source_.outputs(node)) {
      if (!binds(graph_, edge)) continue;
      const id next = graph_.edges[edge].target;
      if (graph_.delay(edge) > 0) {
        first.direct.offer({position_[next], graph_.delay(edge)});
      } else {
        first.longer.offer({hops_[next].end, hops_[next].delay + graph_.delay(edge)});
      }
    }
    return first;
  }

  /// Whether a path of two edges or more outlasts `edge`, given the `hops_from` its source. An edge without a delay
  /// must be known to be implied by no path without any.
  [[nodiscard]] constexpr hop_verdict judge(id edge, const first_hops& first) const {
    const id target = graph_.edges[edge].target;
    const double needed = graph_.delay(edge);
    hop path = first.longer;
    if (first.direct.end < position_[target]) path.offer(first.direct);
    if (path.end > position_[target]) return needed >= 0 ? hop_verdict::stays : hop_verdict::unknown;
    for (int hops = 0; hops < most_hops && path.end <= position_[target]; ++hops) {
      const id node = flow_.order[path.end];
      if (path.delay >= needed && leads_to(node, target)) return hop_verdict::implied;
      path = {hops_[node].end, path.delay + hops_[node].delay};
    }
    return hop_verdict::unknown;
  }

 private:
  static constexpr int most_hops = 32;
  static constexpr id least_spine_steps = 16;

  /// The order of every id, with the edges that bind and lose no time.
  static constexpr precedence firm_flow(const basic_plan& source) {
    const topology& graph = source.records();
    const auto firm_edges = [&](auto emit) {
      each_edge(graph, [&](id edge, const edge_record& it) {
        if (binds(graph, edge) && graph.delay(edge) >= 0) emit(it.source, it.target);
      });
    };
    return {group(graph.node_count(), firm_edges), flow_of(source).order};
  }

  /// False may mean that it is not known.
  [[nodiscard]] constexpr bool leads_to(id node, id target) const {
    if (node == target) return true;
    const bool share_a_chain = chains_.chain_of(position_[node] + 1) == chains_.chain_of(position_[target] + 1);
    return passes_on(graph_, node) && (share_a_chain || spines_.bypasses()(node, target));
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  precedence flow_ = firm_flow(source_);
  std::vector<id> position_ = positions(flow_.order, graph_.node_count());
  std::vector<path_rule> rules_ = path_rules_of(graph_);
  long_paths chains_{path_graph_of(flow_, rules_)};
  spines spines_{path_graph_of(flow_, rules_), chains_, least_spine_steps};
  std::vector<hop> hops_ = std::vector<hop>(graph_.node_count(), hop{});
};

}  // namespace flowpass::detail
