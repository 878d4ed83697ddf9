#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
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

  /// The least `fault` of the demands that are not met. A pass over the steps finds how far along some streams each is
  /// sure to be, for up to 16 of the streams that demands are made of.
  [[nodiscard]] std::optional<std::size_t> first_unmet(std::vector<demand> demands) const {
    std::erase_if(demands, [&](const demand& need) {
      return (lane_[need.earlier] == lane_[need.later] && need.earlier < need.later) ||
             std::ranges::binary_search(causes_[need.later], need.earlier);
    });
    const std::vector<lane_demands> lanes = by_lane(demands);
    std::size_t first = no_fault;
    std::vector<progress> ended;
    for (std::size_t from = 0, to = 0; from < lanes.size(); from = to) {
      id last = lanes[from].last;
      for (++to; to < lanes.size() && to - from < lanes_per_pass && lanes[to].first <= last; ++to)
        last = std::max(last, lanes[to].last);
      first = std::min(first, first_unmet_in(std::span(lanes).subspan(from, to - from), last, ended));
    }
    return first == no_fault ? std::nullopt : std::optional(first);
  }

 private:
  static constexpr std::size_t no_fault = SIZE_MAX;
  static constexpr std::size_t lanes_per_pass = 16;

  /// For each stream of a pass, one more than the last of its demanded steps that has ended when this one has.
  using progress = std::array<std::int32_t, lanes_per_pass>;

  /// The demands on the steps of one stream, and the first and last steps that they name.
  struct lane_demands {
    std::span<const demand> all;
    id first;
    id last;
  };

  /// By their first steps.
  [[nodiscard]] std::vector<lane_demands> by_lane(std::vector<demand>& demands) const {
    std::ranges::sort(demands, {}, [&](const demand& need) { return std::pair(lane_[need.earlier], need.earlier); });
    std::vector<lane_demands> lanes;
    for (auto from = demands.begin(), to = from; from != demands.end(); from = to) {
      const id lane = lane_[from->earlier];
      to = std::find_if(from, demands.end(), [&](const demand& need) { return lane_[need.earlier] != lane; });
      const id latest = std::ranges::max_element(from, to, {}, &demand::later)->later;
      lanes.push_back({std::span(from, to), from->earlier, std::max(latest, std::prev(to)->earlier)});
    }
    std::ranges::sort(lanes, {}, &lane_demands::first);
    return lanes;
  }

  /// A step that has ended shows that all before it on its stream have.
  [[nodiscard]] std::size_t first_unmet_in(std::span<const lane_demands> lanes, id last,
                                           std::vector<progress>& ended) const {
    const id start = lanes[0].first;
    ended.assign(last + 1 - start, progress{});
    for (std::size_t column = 0; column < lanes.size(); ++column) {
      for (const demand& need : lanes[column].all)
        ended[need.earlier - start][column] = static_cast<std::int32_t>(need.earlier + 1);
    }
    for (id step = start; step <= last; ++step) {
      progress known = ended[step - start];
      for (const id cause : causes_[step]) {
        if (cause >= start && cause < step) catch_up(known, ended[cause - start]);
      }
      ended[step - start] = known;
    }
    std::size_t first = no_fault;
    for (std::size_t column = 0; column < lanes.size(); ++column) {
      for (const demand& need : lanes[column].all) {
        if (need.later <= need.earlier || std::cmp_less_equal(ended[need.later - start][column], need.earlier))
          first = std::min(first, need.fault);
      }
    }
    return first;
  }

  static void catch_up(progress& known, const progress& other) {
    for (std::size_t column = 0; column < lanes_per_pass; ++column)
      known[column] = known[column] < other[column] ? other[column] : known[column];
  }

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
