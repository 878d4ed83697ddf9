#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/units.hpp>

namespace flowpass::detail::audit {

/// One step must have ended before another starts, or else `fault` holds.
struct demand {
  id earlier;
  id later;
  std::size_t fault;
};

/// The steps of a run, and what holds each back.
class timeline {
 public:
  /// `stream` has a number or `none` for each node. With `by_edges`, every edge is taken to be kept.
  timeline(const basic_plan& source, const numbered_run& run, const std::vector<id>& stream,
           const cluster_table& clusters, bool by_edges)
      : step_(positions(run.order, source.id_limit())),
        opens_(first_ids(count_of(run.order))),
        closes_(opens_),
        causes_(run.order.size()) {
    const auto follows_member = [&](id step) { return clusters.joins(run.order[step - 1], run.order[step]); };
    for (id step = 1; step < run.order.size(); ++step) {
      if (!follows_member(step)) continue;
      opens_[step] = opens_[step - 1];
      causes_[step].push_back(step - 1);
    }
    for (id step = count_of(run.order); step-- > 1;) {
      if (follows_member(step)) closes_[step - 1] = closes_[step];
    }
    std::vector<id> last(source.id_limit(), none);
    for (id step = 0; const id node : run.order) {
      lane_.push_back(stream[node] == none ? source.id_limit() + step : stream[node]);
      if (stream[node] != none && last[stream[node]] != none) causes_[step].push_back(last[stream[node]]);
      if (stream[node] != none) last[stream[node]] = step;
      if (source.records().is_owner(node) || source.records().body_of(node) != none) causes_[step].push_back(step - 1);
      for (const id awaited : run.stream.empty() ? std::span<const id>() : run.waits[node]) hold_back(awaited, node);
      ++step;
    }
    if (by_edges) keep_edges(source.records());
    for (std::vector<id>& causes : causes_) std::ranges::sort(causes);
  }

  /// The first and the last step of the node's cluster, or its own.
  [[nodiscard]] id opening_step(id node) const { return opens_[step_[node]]; }
  [[nodiscard]] id closing_step(id node) const { return closes_[step_[node]]; }

  [[nodiscard]] id step_of(id node) const { return step_[node]; }

  /// The least `fault` of the demands that are not met. It takes one pass for each stream that some are made of, which
  /// finds how far along that stream each step is sure to be.
  [[nodiscard]] std::optional<std::size_t> first_unmet(std::vector<demand> demands) const {
    std::erase_if(demands, [&](const demand& need) {
      return (lane_[need.earlier] == lane_[need.later] && need.earlier < need.later) ||
             std::ranges::binary_search(causes_[need.later], need.earlier);
    });
    std::ranges::sort(demands, {}, [&](const demand& need) { return std::pair(lane_[need.earlier], need.earlier); });
    std::optional<std::size_t> first;
    std::vector<id> ended(lane_.size());  // One more than the last step of the stream that has.
    for (auto from = demands.begin(), to = from; from != demands.end(); from = to) {
      const id lane = lane_[from->earlier];
      to = std::find_if(from, demands.end(), [&](const demand& need) { return lane_[need.earlier] != lane; });
      const id last = std::ranges::max_element(from, to, {}, &demand::later)->later;
      for (id step = from->earlier; step <= last; ++step) {
        ended[step] = 0;
        for (const id cause : causes_[step]) {
          if (cause >= from->earlier)
            ended[step] = std::max(ended[step], lane_[cause] == lane ? cause + 1 : ended[cause]);
        }
      }
      for (const demand& need : std::span(from, to)) {
        if (need.later <= need.earlier || ended[need.later] <= need.earlier)
          first = std::min(first.value_or(need.fault), need.fault);
      }
    }
    return first;
  }

 private:
  void hold_back(id earlier, id later) {
    if (opening_step(earlier) != opening_step(later)) causes_[opening_step(later)].push_back(closing_step(earlier));
  }

  void keep_edges(const topology& graph) {
    each_edge(graph, [&](id edge, const edge_record& ends) {
      if (graph.holds_back(edge)) hold_back(ends.source, ends.target);
    });
    for (const channel_ends& ends : channels_of(graph)) {
      if (ends.joined()) hold_back(ends.send, ends.recv);
    }
  }

  std::vector<id> step_;
  std::vector<id> opens_;
  std::vector<id> closes_;
  std::vector<id> lane_;
  std::vector<std::vector<id>> causes_;
};

}  // namespace flowpass::detail::audit
