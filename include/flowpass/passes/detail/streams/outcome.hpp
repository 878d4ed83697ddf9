#pragma once

// Between a plan's nodes and the units that the searches put on streams.

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/units.hpp>
#include <flowpass/passes/detail/streams/question.hpp>
#include <flowpass/passes/detail/streams/search.hpp>
#include <flowpass/passes/detail/streams/shares.hpp>

namespace flowpass::detail {

template <number Ticks>
constexpr Ticks longest_path(const adjacency& successors, const std::vector<id>& order,
                             const std::vector<Ticks>& cost) {
  const std::vector<Ticks> ends = longest_paths(cost, order, direction::forward, [&](id node, auto paths) {
    for (const id next : successors[node]) paths.offer(next, saturating_add(paths[node], cost[next]));
  });
  return ends.empty() ? Ticks{} : std::ranges::max(ends);
}

/// Makes a cluster of each owner that is in none, with all that is inside it.
constexpr void cluster_bodies(const basic_plan& source, cluster_table& clusters) {
  const topology& graph = source.records();
  if (!graph.has_bodies()) return;
  clusters.of.resize(source.id_limit(), none);
  for (const id node : source.order()) {
    const id owner = graph.outermost(node);
    if (owner == node) continue;
    if (clusters.of[owner] == none) clusters.of[owner] = clusters.count++;
    clusters.of[node] = clusters.of[owner];
  }
}

/// A plan as a `stream_problem`, whose nodes are its units.
struct posed_streams {
  run_units units = {};
  /// The nodes that are there before the run, each after as many units as come before it in the given order.
  std::vector<std::pair<id, id>> streamless = {};
  stream_problem job = {};
  id each = none;  ///< The most streams on a device.
};

/// The constants and variables that cost nothing, wait for nothing, and need no room in an arena.
template <number Ticks>
constexpr flags there_before_the_run(const basic_plan& source, const stream_question<Ticks>& question,
                                     const cluster_table& clusters, const flags& take_room) {
  flags found;
  if (question.launches_all) return found;
  for (const id node : source.order()) {
    if (is_there_from_the_start(source, node) && question.cost[node] == 0 && clusters[node] == none && !take_room[node])
      found.set(node);
  }
  return found;
}

template <number Ticks>
constexpr void price_units(const stream_question<Ticks>& question, const run_units& units, stream_problem& job) {
  job.cost = zeros<double>(units.size());
  job.device = zeros(units.size());
  for (id unit = 0; unit < units.size(); ++unit) {
    for (const id node : units.members[unit]) job.cost[unit] += static_cast<double>(question.cost[node]);
    job.device[unit] = question.where.device(units.members[unit].front());
  }
  if (question.share.empty()) return;
  job.members.first = units.members.first;
  for (const id node : units.members.items)
    job.members.items.push_back({static_cast<double>(question.cost[node]), question.share[node]});
}

/// The units keep as close to `order` as they can. It may have more nodes than are launched.
template <number Ticks>
constexpr result<posed_streams, id> pose_streams(const basic_plan& source, const stream_question<Ticks>& question,
                                                 std::vector<id> order, const flags& take_room = {}) {
  auto clusters = clusters_of(source, question.where);
  if (!clusters) return clusters.error();
  cluster_bodies(source, *clusters);
  const id launched = question.has_added_nodes ? source.id_limit() : source.records().user_nodes;
  std::erase_if(order, [&](id node) { return node >= launched; });
  const flags is_there = there_before_the_run(source, question, *clusters, take_room);
  std::vector<id> with_streams = order;
  std::erase_if(with_streams, [&](id node) { return is_there[node]; });
  const steps listed(source, std::move(with_streams));
  auto units = units_of(source, listed, *clusters);
  if (!units) return units.error();

  posed_streams posed{.units = std::move(*units), .each = static_cast<id>(question.count.value_or(none))};
  id first_later = posed.units.size();
  for (std::size_t at = order.size(); at-- > 0;) {
    const id node = order[at];
    posed.job.devices = std::max(posed.job.devices, question.where.device(node) + 1);
    first_later = std::min(first_later, posed.units.of[node]);
    if (is_there[node]) posed.streamless.emplace_back(first_later, node);
  }
  std::ranges::reverse(posed.streamless);
  if (question.count > question.most_streams / posed.job.devices)
    return problem{.what = fault::too_many_streams, .number = question.most_streams};
  posed.job.graph = {without_implied(posed.units.successors(source, listed))};
  price_units(question, posed.units, posed.job);
  if (question.count) note_remaining(posed.job);
  return posed;
}

/// From streams of units to streams of nodes. The first member of a unit waits, or the owner that it is in, and the
/// last is waited for.
constexpr numbered_run streams_of_nodes(const topology& graph, id nodes, const posed_streams& posed, const lanes& made,
                                        const adjacency& enforced) {
  const adjacency& members = posed.units.members;
  numbered_run found{.order = {}, .stream = std::vector<id>(nodes, none)};
  found.order.reserve(members.items.size() + posed.streamless.size());
  auto streamless = posed.streamless.begin();
  const auto list_streamless_before = [&](id unit) {
    for (; streamless != posed.streamless.end() && streamless->first <= unit; ++streamless)
      found.order.push_back(streamless->second);
  };
  for (const id unit : made.launch) {
    list_streamless_before(unit);
    for (const id node : members[unit]) {
      found.order.push_back(node);
      found.stream[node] = made.stream[unit];
    }
  }
  list_streamless_before(none);
  found.waits = group(nodes, [&](auto emit) {
    for (const id unit : made.launch) {
      for (const id next : enforced[unit]) {
        if (made.stream[unit] != made.stream[next]) emit(graph.outermost(members[next].front()), members[unit].back());
      }
    }
  });
  return found;
}

/// A time that a search found, as the nearest number of ticks.
template <number Ticks>
constexpr Ticks as_ticks(double time) {
  if constexpr (std::integral<Ticks>) {
    constexpr Ticks most = std::numeric_limits<Ticks>::max();
    return time < static_cast<double>(most) ? static_cast<Ticks>(time + 0.5) : most;  // NOLINT(*-incorrect-roundings)
  } else {
    return time;
  }
}

/// The longest path, or a device's work shared among its streams, or its work by the shares.
template <number Ticks>
constexpr Ticks least_makespan(const posed_streams& posed, const std::vector<Ticks>& cost) {
  const stream_problem& job = posed.job;
  std::vector<Ticks> work(job.devices, 0);
  std::vector<double> filled(job.devices, 0);
  for (id unit = 0; unit < cost.size(); ++unit) {
    work[job.device[unit]] = saturating_add(work[job.device[unit]], cost[unit]);
    if (!job.has_shares()) continue;
    for (const shared_work& member : job.members[unit]) filled[job.device[unit]] += member.share * member.cost;
  }
  Ticks bound = longest_path(job.graph.after, first_ids(job.graph.size()), cost);
  if (posed.each != none) bound = std::max(bound, std::ranges::max(work) / static_cast<Ticks>(posed.each));
  return std::max(bound, as_ticks<Ticks>(std::ranges::max(filled)));
}

/// The search works in doubles. Without shares, the makespan and its bound are then added up exactly, in `Ticks`.
template <number Ticks>
constexpr result<found_streams<Ticks>, id> outcome_of(const basic_plan& source, const stream_question<Ticks>& question,
                                                      const posed_streams& posed, lanes made) {
  std::vector<Ticks> cost(posed.units.size(), 0);
  for (id unit = 0; unit < cost.size(); ++unit) {
    for (const id node : posed.units.members[unit]) cost[unit] = saturating_add(cost[unit], question.cost[node]);
  }
  const adjacency enforced = without_implied(orders_of(made));
  found_streams<Ticks> found{streams_of_nodes(source.records(), question.id_limit, posed, made, enforced)};
  found.count = made.stream.empty() ? 0 : std::ranges::max(made.stream) + 1;
  found.makespan = longest_path(enforced, made.launch, cost);
  if (posed.job.has_shares() && !is_saturated(found.makespan))
    found.makespan = std::max(found.makespan, as_ticks<Ticks>(slowed_run(posed.job, enforced).makespan()));
  if (is_saturated(found.makespan)) return problem{.what = fault::overflow};
  found.lower_bound = std::min(least_makespan(posed, cost), found.makespan);
  return found;
}

}  // namespace flowpass::detail
