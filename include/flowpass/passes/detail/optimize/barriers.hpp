#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/detail/lifting.hpp>
#include <flowpass/detail/keyed_id.hpp>
#include <flowpass/passes/detail/optimize/transfers.hpp>

namespace flowpass::detail {

/// Edges saved when one noop stands between `sources` nodes and the `targets` nodes that they all control.
constexpr std::int64_t barrier_saving(std::size_t sources, std::size_t targets) {
  return static_cast<std::int64_t>(sources * targets) - static_cast<std::int64_t>(sources + targets);
}

/// Calls `visit(keys)` for each set of keys, in rising order, whose lists are equal and hold two or more items. Longer
/// lists go first. Lists are brought together by a digest, so two that share one by chance can split a set, but never
/// join one.
template <class Visit>
constexpr void each_set_of_equal_lists(const adjacency& lists, const Visit& visit) {
  std::vector<keyed_id> digests;
  for (id key = 0; key < lists.size(); ++key) {
    if (lists[key].size() < 2) continue;
    std::uint64_t digest = 0;
    for (const id item : lists[key]) digest += mix(mix(std::uint64_t{item} + 1));
    digests.push_back({(std::uint64_t{none - lists[key].size()} << 32U) | (digest >> 32U), key});
  }
  sort_by_key(digests);
  std::vector<id> keys;
  for (std::size_t at = 0; at < digests.size();) {
    const keyed_id first = digests[at++];
    const auto is_alike = [&](const keyed_id& it) {
      return it.key == first.key && std::ranges::equal(lists[first.item], lists[it.item]);
    };
    keys.assign(1, first.item);
    while (at < digests.size() && is_alike(digests[at])) keys.push_back(digests[at++].item);
    visit(std::span<const id>(keys));
  }
}

/// Those of `edges` that could be part of a many-to-many set. Each node is judged once, since edges far outnumber them.
constexpr std::vector<id> replaceable(workbench& bench, std::vector<id> edges) {
  struct ends {
    bool source = false;
    bool target = false;
  };
  std::vector<ends> fit = zeros<ends>(bench.graph.node_count());
  for (id node = 0; node < fit.size(); ++node) {
    const degree around = bench.edit.degree_of(node);
    fit[node] = {around.control_out > 1, around.control_in > 1 && !ignores_dead_inputs(bench.graph.role_of(node))};
  }
  std::erase_if(edges, [&](id edge) {
    const edge_record& it = bench.graph.edges[edge];
    return !it.live() || it.kind != edge_kind::control || !fit[it.source].source || !fit[it.target].target ||
           !is_level(bench.graph, it);
  });
  return edges;
}

/// Finds many-to-many sets of control edges, and puts a noop into each. The noop sits with the targets, so each source
/// still reaches each device once; `gather_transfers` then adds the noops on the sources' devices.
class barrier_finder {
 public:
  /// Looks only at `edges`. They are read and removed in that order, which spares a large graph many cache misses.
  constexpr barrier_finder(workbench& bench, std::vector<id> edges)
      : bench_(bench), edges_(replaceable(bench, std::move(edges))) {
    links_.assign(graph_.node_count(), [&](auto emit) {
      for (id at = 0; at < edges_.size(); ++at) {
        const edge_record& it = graph_.edges[edges_[at]];
        emit(it.target, link{it.source, it.target, at});
      }
    });
    std::vector<id> last_target(graph_.node_count(), none);
    links_.erase_if([&](id target, link& it, id /*at*/) {
      const bool is_repeated = std::exchange(last_target[it.feed], target) == target;
      it.feed = feeds_.intern(it.feed, control_port, bench.where.device(target));
      return is_repeated;
    });
  }

  /// Sets in which the targets have no other shared sources. Then, among the targets that are left, those in which
  /// the sources have no other shared targets on the device.
  constexpr void run() {
    if (links_.items.size() < 6) return;
    const adjacency feeds_of = shared_feeds();
    flags served;
    into_barrier_.assign(feeds_.size(), none);
    each_set_of_equal_lists(feeds_of, [&](auto targets) {
      if (!place(feeds_of[targets[0]], targets)) return;
      for (const id target : targets) {
        served.set(target);
        note_replaced(links_[target]);
      }
    });
    const adjacency targets_of = group(feeds_.size(), [&](auto emit) {
      for (id target = 0; target < feeds_of.size(); ++target) {
        if (feeds_of[target].size() < 2 || served[target]) continue;
        for (const id feed : feeds_of[target]) emit(feed, target);
      }
    });
    each_set_of_equal_lists(targets_of, [&](auto feeds) {
      if (!place(feeds, targets_of[feeds[0]])) return;
      for (const id feed : feeds) note_replaced(links_of_[feed]);
    });
    for (id at = 0; at < edges_.size(); ++at) {
      if (replaced_[at]) edit_.remove_edge(edges_[at], reason::barrier);
    }
    for (const new_edge& it : planned_) edit_.add_control(it.source, it.target, reason::barrier);
  }

 private:
  /// A control edge. Its feed is its source together with its target's device.
  struct link {
    id feed;
    id target;
    id place;  ///< In `edges_`.
  };

  /// For each target, in rising order, the feeds that have another target too.
  constexpr adjacency shared_feeds() {
    links_of_ = group<link>(feeds_.size(), [&](auto emit) {
      for (const link& it : links_.items) emit(it.feed, it);
    });
    return group(graph_.node_count(), [&](auto emit) {
      for (id feed = 0; feed < feeds_.size(); ++feed) {
        if (links_of_[feed].size() < 2) continue;
        for (const link& it : links_of_[feed]) emit(it.target, feed);
      }
    });
  }

  /// Those of `nodes` that share no cluster with any of `others`.
  constexpr std::vector<id> apart_from(const std::vector<id>& nodes, const std::vector<id>& others) {
    clusters_.clear();
    for (const id other : others) {
      if (bench_.where.cluster(other) != none) clusters_.insert(bench_.where.cluster(other));
    }
    std::vector<id> apart;
    for (const id node : nodes) {
      if (!clusters_.contains(bench_.where.cluster(node))) apart.push_back(node);
    }
    return apart;
  }

  /// Notes those of the links that the last noop stands for.
  constexpr void note_replaced(std::span<const link> links) {
    for (const link& it : links) {
      if (placed_feeds_.contains(it.feed) && placed_targets_.contains(it.target)) replaced_.set(it.place);
    }
  }

  /// The noop that all the feeds were last given, or `none`.
  [[nodiscard]] constexpr id common_barrier(std::span<const id> feeds) const {
    id barrier = none;
    for (const id feed : feeds) {
      if (into_barrier_[feed] == none) return none;
      const id noop = planned_[into_barrier_[feed]].target;
      if (barrier != none && noop != barrier) return none;
      barrier = noop;
    }
    return barrier;
  }

  /// A new noop that waits for all the feeds counts as one more target, so nested sets make a chain in one round.
  constexpr bool place(std::span<const id> feeds, std::span<const id> all_targets) {
    const id outer = common_barrier(feeds);
    if (barrier_saving(feeds.size(), all_targets.size() + (outer == none ? 0 : 1)) <= 0) return false;
    std::vector<id> sources;
    for (const id feed : feeds) sources.push_back(feeds_.source_of(feed));
    std::vector<id> targets(all_targets.begin(), all_targets.end());
    if (outer != none) targets.push_back(outer);
    // The noop is in no cluster, so a cluster on both sides of it would be on a cycle. One side gives way.
    std::vector<id> fewer_sources = apart_from(sources, targets);
    std::vector<id> fewer_targets = apart_from(targets, sources);
    if (barrier_saving(fewer_sources.size(), targets.size()) > barrier_saving(sources.size(), fewer_targets.size())) {
      sources = std::move(fewer_sources);
    } else {
      targets = std::move(fewer_targets);
    }
    if (barrier_saving(sources.size(), targets.size()) <= 0) return false;

    const id noop = edit_.add_node({role::noop, targets[0]}, reason::barrier);
    placed_feeds_.clear();
    placed_targets_.clear();
    for (const id source : sources) {
      const id feed = feeds_.find(source, control_port, bench_.where.device(noop));
      placed_feeds_.insert(feed);
      if (outer == none) {
        into_barrier_[feed] = count_of(planned_);
        planned_.push_back({source});
      }
      planned_[into_barrier_[feed]].target = noop;
    }
    for (const id target : targets) {
      placed_targets_.insert(target);
      planned_.push_back({noop, target});
    }
    return true;
  }

  workbench& bench_;
  basic_rewriter& edit_ = bench_.edit;
  const topology& graph_ = bench_.graph;
  std::vector<id> edges_;
  flags replaced_{count_of(edges_)};  ///< By place in `edges_`.
  outlet_table feeds_;
  lists_of<link> links_;           ///< For each target.
  lists_of<link> links_of_;        ///< For each feed.
  std::vector<new_edge> planned_;  ///< They are added last, since a nested set takes some over.
  std::vector<id> into_barrier_;   ///< For each feed, its planned edge into the noop that it was last given, or `none`.
  marks placed_feeds_;             ///< Of the last noop.
  marks placed_targets_;
  marks clusters_;
};

}  // namespace flowpass::detail
