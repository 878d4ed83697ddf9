#pragma once

// Says why the stages are uneven. A unit that costs more than an equal share sets the greatest load, whatever the cuts.
// Each tie in it is measured by the cost that lies between its first and its last node in a topological order, so one
// that binds the ends of a model comes before one within a layer.

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <vector>

#include <flowpass/passes/detail/stages/units.hpp>

namespace flowpass::detail {

/// The dearest unit, if it costs clearly more than an equal share and than any one node. If there are too few units to
/// fill the stages, any excess counts.
constexpr id overlarge_unit(const stage_facts& facts, const stage_problem& units, std::size_t stage_count) {
  const double margin = units.size() < stage_count ? 1.001 : 1.1;
  const double without_ties =
      std::max(units.total_cost() / static_cast<double>(stage_count), std::ranges::max(facts.cost));
  const auto dearest = std::ranges::max_element(units.cost);
  return *dearest > margin * without_ties ? static_cast<id>(dearest - units.cost.begin()) : none;
}

/// The places in a topological order that one tie spans, as the cost of its unit up to each.
struct tie_span {
  node_tie<id> cause;
  double first;
  double last;

  [[nodiscard]] constexpr auto identity() const { return std::tuple(cause.node, cause.reason); }
};

/// What holds a unit together, with the widest tie first.
constexpr std::vector<node_tie<id>> ties_of(const stage_facts& facts, const stage_problem& units, id unit) {
  std::vector<double> cost_before(facts.cost.size(), 0);
  double so_far = 0;
  for (const id node : facts.source->order()) {
    cost_before[node] = so_far;
    if (units.unit_of[node] == unit) so_far += facts.cost[node];
  }
  std::vector<tie_span> pairs;
  for (const auto& [cause, one, other] : units.tied) {
    if (units.unit_of[one] != unit) continue;
    pairs.push_back({cause, std::min(cost_before[one], cost_before[other]),
                     std::max(cost_before[one] + facts.cost[one], cost_before[other] + facts.cost[other])});
  }
  std::ranges::sort(pairs, {}, &tie_span::identity);
  std::vector<tie_span> spans;
  for (const tie_span& pair : pairs) {
    if (spans.empty() || spans.back().identity() != pair.identity()) spans.push_back(pair);
    spans.back().first = std::min(spans.back().first, pair.first);
    spans.back().last = std::max(spans.back().last, pair.last);
  }
  std::ranges::sort(spans, {},
                    [](const tie_span& span) { return std::tuple(span.first - span.last, span.identity()); });
  std::vector<node_tie<id>> ties;
  ties.reserve(spans.size());
  for (const tie_span& span : spans) ties.push_back(span.cause);
  return ties;
}

}  // namespace flowpass::detail
