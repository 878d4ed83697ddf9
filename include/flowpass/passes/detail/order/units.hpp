#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/detail/id_table.hpp>
#include <flowpass/passes/detail/memory/lifetimes.hpp>

namespace flowpass::detail {

/// Sums of these may wrap round on the way, and still end right.
using byte_count = std::uint64_t;

/// A node that makes storage or joins paths, and the nodes that lose nothing by running straight after it.
struct unit {
  byte_count made = 0;
  byte_count reusable = 0;  ///< The most that it saves if it overwrites its inputs.
  byte_count passing = 0;   ///< What it needs only while it runs.
  id device = 0;
};

/// Bytes on one device that are freed together.
struct holding {
  byte_count bytes = 0;
  id device = 0;
  id maker = none;  ///< The last unit, as they are numbered, that makes some of them.
};

struct holding_use {
  id held = none;
  bool may_overwrite = false;
};

/// The search for an order, with all that does not matter taken out. The units are numbered in program order.
struct order_problem {
  dag graph = {};
  std::vector<unit> units = {};
  adjacency members = {};  ///< For each unit its nodes, and then those that go before all others.
  std::vector<holding> holdings = {};
  adjacency users = {};
  lists_of<holding_use> uses = {};
  std::vector<byte_count> at_end = {};  ///< For each device: what is never freed.

  [[nodiscard]] constexpr id size() const { return graph.size(); }

  [[nodiscard]] constexpr std::vector<id> nodes_in(const std::vector<id>& order) const {
    std::vector<id> nodes(members[size()].begin(), members[size()].end());
    nodes.reserve(members.items.size());
    for (const id number : order) nodes.insert(nodes.end(), members[number].begin(), members[number].end());
    return nodes;
  }
};

class unit_builder {
 public:
  /// A step is one of the `listed`, which may be a cluster. `inner_peaks` has what each cluster needs within itself.
  constexpr unit_builder(const memory_model& model, const run_units& listed, std::span<const high_water> inner_peaks)
      : model_(model), listed_(listed), inner_peaks_(inner_peaks) {}

  constexpr order_problem build(const dag& precedence) && {
    form_units(precedence);
    form_holdings();
    list_uses();
    return std::move(problem_);
  }

 private:
  [[nodiscard]] constexpr id unit_of(id node) const { return unit_[listed_.of[node]]; }

  constexpr void form_units(const dag& precedence) {
    std::vector<byte_count> made(listed_.size(), 0);
    for (const store& storage : model_.stores) {
      if (!storage.prefilled && !model_.inner[storage.life])
        made[listed_.of[storage.made.maker]] += static_cast<byte_count>(storage.bytes);
    }
    std::vector<id> heads;
    heads.reserve(listed_.size());
    problem_.units.reserve(listed_.size());
    for (id step = 0; step < listed_.size(); ++step) {
      bool joins = false;
      for (const id earlier : precedence.before[step]) {
        if (unit_[earlier] == none) continue;
        joins = joins || (unit_[step] != none && unit_[step] != unit_[earlier]);
        unit_[step] = unit_[earlier];
      }
      const id node = listed_.members[step].front();
      const id cluster = inner_peaks_.empty() ? none : model_.clusters[node];
      const auto passing = static_cast<byte_count>(cluster == none ? 0 : inner_peaks_[cluster].bytes);
      if (made[step] == 0 && passing == 0 && !joins) continue;
      unit_[step] = count_of(heads);
      heads.push_back(step);
      problem_.units.push_back({.made = made[step], .passing = passing, .device = model_.device[node]});
    }
    link_units(precedence, heads);
  }

  /// `heads` has the first step of each unit.
  constexpr void link_units(const dag& precedence, const std::vector<id>& heads) {
    problem_.graph = dag{group(count_of(heads), [&](auto emit) {
      for (const id head : heads) {
        for (const id earlier : precedence.before[head]) {
          if (unit_[earlier] != none) emit(unit_[earlier], unit_[head]);
        }
      }
    })};
    problem_.members = group(count_of(heads) + 1, [&](auto emit) {
      for (const id node : listed_.members.items) emit(std::min(unit_of(node), count_of(heads)), node);
    });
  }

  constexpr void form_holdings() {
    problem_.at_end.assign(model_.devices, 0);
    holdings_.reserve(model_.users.size());
    problem_.holdings.reserve(model_.users.size());
    for (const store& storage : model_.stores) {
      if (model_.stays[storage.life]) problem_.at_end[storage.device] += static_cast<byte_count>(storage.bytes);
      if (model_.stays[storage.life] || model_.inner[storage.life] || storage.bytes == 0) continue;
      const id held = holdings_.intern(storage.life, 0, storage.device);
      if (held == problem_.holdings.size()) problem_.holdings.push_back({.device = storage.device});
      holding& whole = problem_.holdings[held];
      whole.bytes += static_cast<byte_count>(storage.bytes);
      const id maker = unit_of(storage.made.maker);
      if (!storage.prefilled) whole.maker = whole.maker == none ? maker : std::max(whole.maker, maker);
    }
  }

  /// A unit may overwrite only what no other of its nodes uses.
  constexpr void list_uses() {
    outlet_table allowed;
    flags counted;
    for (const overwrite& reuse : model_.overwrites) {
      if (model_.inner[model_.stores[reuse.old].life]) continue;
      allowed.intern(reuse.node, 0, model_.stores[reuse.old].life);
      if (counted[reuse.made]) continue;
      counted.set(reuse.made);
      problem_.units[unit_of(reuse.node)].reusable += static_cast<byte_count>(model_.stores[reuse.made].bytes);
    }
    struct visit {
      id listed = none;  ///< The latest holding that the unit was listed for...
      id barred = none;  ///< ...and the latest that it may not overwrite.
    };
    std::vector<visit> latest;
    problem_.uses = group<holding_use>(problem_.size(), [&](auto emit) {
      latest.assign(problem_.size(), visit{});
      for (id held = 0; held < holdings_.size(); ++held) {
        const id life = holdings_.source_of(held);
        for (const id node : model_.users[life]) {
          if (unit_of(node) != none && allowed.find(node, 0, life) == none) latest[unit_of(node)].barred = held;
        }
        for (const id node : model_.users[life]) {
          const id user = unit_of(node);
          if (user == none || latest[user].listed == held) continue;
          latest[user].listed = held;
          emit(user, holding_use{held, latest[user].barred != held});
        }
      }
    });
    list_users();
  }

  constexpr void list_users() {
    problem_.users = group(holdings_.size(), [&](auto emit) {
      for (id user = 0; user < problem_.size(); ++user) {
        for (const holding_use& use : problem_.uses[user]) emit(use.held, user);
      }
    });
  }

  const memory_model& model_;
  const run_units& listed_;
  std::span<const high_water> inner_peaks_;
  std::vector<id> unit_ = std::vector<id>(listed_.size(), none);  ///< For each step. `none` goes before all others.
  outlet_table holdings_;                                         ///< Pairs of a life and a device.
  order_problem problem_;
};

}  // namespace flowpass::detail
