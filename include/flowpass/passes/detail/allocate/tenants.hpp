#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/reachability.hpp>
#include <flowpass/core/launches.hpp>
#include <flowpass/passes/detail/memory/lifetimes.hpp>
#include <flowpass/passes/detail/pack/sections.hpp>

namespace flowpass::detail {

/// Calls `visit(earlier, later)` for the steps that follow each other on a stream, or else in a cluster or an
/// owner.
constexpr void each_step_in_turn(const basic_plan& source, const std::vector<id>& stream, const steps& run,
                                 const run_units& units, const auto& visit) {
  const topology& graph = source.records();
  std::vector<id> last(source.id_limit(), none);
  for (id step = 0; step < run.size(); ++step) {
    const id node = run.node[step];
    const id previous = stream[node] == none ? none : std::exchange(last[stream[node]], step);
    if (previous != none) visit(previous, step);
    const bool goes_on = step > 0 && graph.outermost(node) == graph.outermost(run.node[step - 1]);
    if (previous == none && (goes_on || units.first(node) != node)) visit(step - 1, step);
  }
}

/// What is sure to end before what starts, between the steps of a run: by edges, waits and the order of each stream.
/// Without streams, each device is one.
constexpr adjacency sure_order(const basic_plan& source, const memory_model& model, const steps& run,
                               const numbered_run& given, const run_units& units) {
  const topology& graph = source.records();
  const std::vector<id>& stream = given.stream.empty() ? model.device : given.stream;
  return group(run.size(), [&](auto emit) {
    const auto holds_back = [&](id earlier, id later) {
      if (!model.clusters.joins(earlier, later)) emit(run.of[units.last(earlier)], run.of[units.first(later)]);
    };
    each_edge(graph, [&](id edge, const edge_record& ends) {
      if (graph.holds_back(edge)) holds_back(ends.source, ends.target);
    });
    for (const channel_ends& ends : channels_of(graph)) {
      if (ends.joined()) holds_back(ends.send, ends.recv);
    }
    each_step_in_turn(source, stream, run, units, emit);
    for (id step = 0; step < run.size() && !given.stream.empty(); ++step) {
      for (const id earlier : given.waits[run.node[step]]) holds_back(earlier, run.node[step]);
    }
  });
}

/// Drops each overwrite whose node is not sure to start after the other users of the old storage have ended.
constexpr void drop_racing(std::vector<overwrite>& overwrites, const memory_model& model, const steps& run,
                           const adjacency& sure) {
  std::vector<node_pair> pairs;
  for (const overwrite& reuse : overwrites) {
    for (const id user : model.users[model.stores[reuse.old].life]) pairs.push_back({run.of[user], run.of[reuse.node]});
  }
  if (pairs.empty()) return;
  const flags holds = precedes(sure, first_ids(run.size()), pairs);
  std::vector<overwrite> safe;
  for (id at = 0; const overwrite& reuse : overwrites) {
    bool is_safe = true;
    for (const id user : model.users[model.stores[reuse.old].life])
      is_safe = (holds[at++] || user == reuse.node) && is_safe;
    if (is_safe) safe.push_back(reuse);
  }
  overwrites = std::move(safe);
}

/// Stores that follow each other in the same bytes, by overwriting or by ties. Most are alone.
struct tenant {
  id first = none;
  id last = none;
  id maker = none;       ///< The step that makes the first, or `none` if it is prefilled.
  id life = none;        ///< Of the last.
  bool is_heir = false;  ///< It takes over from the tenant before it, so it starts where that does.
};

/// The tenants of one device that need room, with their lifetimes if the nodes ran one after another.
struct tenancy {
  std::vector<tenant> tenants = {};
  std::vector<buffer> buffers = {};
};

/// What becomes of the bytes that are left over where a small value overwrites a large one, and of those that
/// nothing holds between two stores that are tied.
enum class leftover : bool { kept, freed };

constexpr std::vector<tenancy> tenancies_of(const lifetimes& lives, const steps& run, leftover rest) {
  const std::vector<store>& stores = lives.model->stores;
  flags follows;
  for (const id next : lives.successor) {
    if (next != none) follows.set(next);
  }
  std::vector<tenancy> all(lives.model->devices, tenancy{});
  if (all.size() == 1) {
    all[0].tenants.reserve(stores.size());
    all[0].buffers.reserve(stores.size());
  }
  for (id first = 0; first < stores.size(); ++first) {
    if (follows[first] || stores[first].bytes == 0) continue;
    tenancy& own = all[stores[first].device];
    extent size = 0;
    for (id from = first, last = first; last != none; last = lives.successor[last]) {
      const id next = lives.successor[last];
      size = std::max(size, stores[last].bytes);
      const bool fills_all =
          next != none && stores[next].bytes == size && lives.of_store[next].lower == lives.of_store[last].upper;
      if (fills_all || (next != none && rest == leftover::kept)) continue;
      const id maker = stores[from].prefilled ? none : run.of[stores[from].born];
      own.tenants.push_back({from, last, maker, stores[last].life, from != first});
      own.buffers.push_back({lives.of_store[from].lower, lives.of_store[last].upper, std::exchange(size, 0)});
      from = next;
    }
  }
  return all;
}

/// For tenants that keep their leftovers: a small value then overwrites a large one only if that lowers the peaks.
constexpr lifetimes with_best_overwrites(const lifetimes& plain, std::vector<overwrite> allowed) {
  const auto taken = [](lifetimes lives) {
    for (id at = 0; at < lives.successor.size(); ++at) {
      if (lives.successor[at] != none) lives.of_store[lives.successor[at]].size = lives.of_store[at].size;
    }
    std::int64_t sum = 0;
    for (const high_water& peak : lives.peaks()) sum += peak.bytes;
    return sum;
  };
  lifetimes any = plain;
  any.apply(allowed);
  const auto shrinks = [&](const overwrite& reuse) {
    return plain.of_store[reuse.made].size < plain.of_store[reuse.old].size;
  };
  if (std::erase_if(allowed, shrinks) == 0) return any;
  lifetimes equal = plain;
  equal.apply(allowed);
  if (taken(any) < taken(equal)) return any;
  return equal;
}

}  // namespace flowpass::detail
