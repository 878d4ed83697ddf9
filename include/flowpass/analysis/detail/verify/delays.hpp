#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/verify/identities.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass::detail::proof {

/// The greatest sum of delays on a path into a node. It searches only between the path's ends in the order.
class delay_gauge {
 public:
  constexpr explicit delay_gauge(const basic_plan& graph) : graph_(graph) {}

  /// Nothing if no path joins one of `sources` to `target`. It may stop at the first sum that is `enough`. A path that
  /// stands for a value may start and end with one that is not waited for.
  constexpr std::optional<double> between(std::span<const id> sources, id target, double enough, bool is_value) {
    const topology& records = graph_.records();
    seen_.clear();
    open_.clear();
    for (const id source : sources) reach(source, 0);
    while (!open_.empty() && (!seen_.contains(target) || length_[target] < enough)) {
      const id node = graph_.order()[open_.pop()];
      const bool is_source = std::ranges::find(sources, node) != sources.end();
      const bool is_opaque = records.role_of(node) == role::opaque;
      if (rank_[node] >= rank_[target] && !is_source) continue;
      if (is_opaque && !is_source) continue;
      for (const id edge : graph_.outputs(node)) {
        const edge_record& it = records.edges[edge];
        if (is_step(it, is_value, target) && !may_be_skipped(it, sources[0]))
          reach(it.target, length_[node] + records.delay(edge));
      }
      for (const id next : graph_.successors()[node]) {
        if (records.role_of(node) == role::send && records.role_of(next) == role::recv) reach(next, length_[node]);
      }
    }
    return seen_.contains(target) ? std::optional(length_[target]) : std::nullopt;
  }

 private:
  /// True if a path to `target` may take an edge.
  [[nodiscard]] constexpr bool is_step(const edge_record& edge, bool is_value, id target) const {
    if (!edge.is_data()) return true;
    if (graph_.records().role_of(edge.source) == role::opaque && !is_value) return false;
    const role to = graph_.records().role_of(edge.target);
    return (to != role::merge && to != role::opaque) || (is_value && edge.target == target);
  }

  /// True if an edge leaves a body that need not run when `source` does.
  [[nodiscard]] constexpr bool may_be_skipped(const edge_record& edge, id source) const {
    const topology& records = graph_.records();
    if (records.owner_of(edge.source) != edge.target) return false;
    return records.nodes[edge.target].bodies != body_kind::once &&
           records.lifted(source, records.body_of(edge.source)) == none;
  }

  constexpr void reach(id node, double length) {
    const bool is_new = seen_.insert(node);
    length_[node] = is_new ? length : std::max(length_[node], length);
    if (is_new) open_.push(rank_[node]);
  }

  const basic_plan& graph_;
  std::vector<id> rank_ = positions(graph_.order(), graph_.id_limit());
  std::vector<double> length_ = std::vector<double>(graph_.id_limit(), 0);
  marks seen_;
  heap<id> open_;
};

constexpr bool ends_at_once(const basic_plan& graph, id node) {
  const role own = graph.records().role_of(node);
  return (own == role::noop || own == role::constant) && graph.inputs(node).empty();
}

/// What the delays alone guarantee, since no node starts before time 0.
constexpr std::vector<double> soonest_starts(const basic_plan& graph) {
  std::vector<double> start(graph.id_limit(), 0);
  for (const id node : graph.order()) {
    for (const id edge : graph.inputs(node)) {
      const edge_record& it = graph.records().edges[edge];
      if (!graph.records().is_back_edge(it))
        start[node] = std::max(start[node], start[it.source] + graph.records().delay(edge));
    }
  }
  return start;
}

/// The source and target of an edge of `before` whose delay `after` does not keep. `counterparts` has, for each node
/// of `before`, the same node and its copies in `after`.
constexpr std::optional<std::pair<id, id>> find_lost_delay(const basic_plan& before, const basic_plan& after,
                                                           const adjacency& counterparts) {
  const topology& old = before.records();
  if (!old.has_delays() && !after.records().has_leads) return {};
  id_map<tuple_key, double> direct(-1e305);
  each_edge(after.records(), [&](id edge, const edge_record& it) {
    double& longest = direct[{it.source, it.target}];
    longest = std::max(longest, after.records().delay(edge));
  });
  delay_gauge gauge(after);
  const std::vector<double> soonest = soonest_starts(after);
  std::optional<std::pair<id, id>> found;
  each_edge(old, [&](id edge, const edge_record& it) {
    const std::span<const id> sources = counterparts[it.source];
    const double delay = old.delay(edge);
    if (found || sources.empty() || (delay <= 0 && !after.records().has_leads)) return;
    for (const id target : counterparts[it.target]) {
      const auto keeps_it = [&](id source) {
        return direct.get({source, target}) >= delay || (ends_at_once(after, source) && soonest[target] >= delay);
      };
      if (std::ranges::any_of(sources, keeps_it)) continue;
      // Whether an order without a delay is needed at all is for the runs to say.
      if (gauge.between(sources, target, delay, it.is_data()).value_or(0) < delay) found = {it.source, it.target};
    }
  });
  return found;
}

/// For each node of the first graph, the nodes of `after` that are the same, or copies of it. A node's name is its id.
constexpr adjacency counterparts(const std::vector<identity>& known, const basic_plan& after,
                                 const std::vector<identity>& matched) {
  return group(count_of(known), [&](auto emit) {
    for (const id node : after.order()) {
      if (matched[node].known) emit(matched[node].name, node);
    }
  });
}

}  // namespace flowpass::detail::proof
