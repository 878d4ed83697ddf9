#pragma once

// Nothing else runs while an owner does, and all that it captures stays alive. So what its bodies need depends only on
// their own orders, and each body is ordered by itself, from the innermost out. Each is given to the search as a small
// graph without bodies, in which an owner has as scratch what it needs besides its outputs.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/order/clusters.hpp>

namespace flowpass::detail {

/// So many ordinary nodes, with control edges.
class bare_plan : public basic_plan {
 public:
  constexpr explicit bare_plan(topology graph) : basic_plan(shared_ptr(plan_state{std::move(graph)})) {}
};

class nested_order_search {
 public:
  constexpr nested_order_search(const basic_plan& source, const memory_model& model) : source_(source), model_(model) {}

  constexpr result<found_order, id> run(const search_effort& asked) && {
    std::vector<keyed_id> inner_first;
    for (id level = 0; level <= outside_; ++level)
      inner_first.push_back({max_body_depth - (level == outside_ ? 0 : graph_.bodies.list[level].depth), level});
    sort_by_key(inner_first);
    found_order all;
    double done = 0;
    for (const auto& [height, level] : inner_first) {
      if (members_[level].empty()) continue;
      const double share = static_cast<double>(members_[level].size()) / static_cast<double>(members_.items.size());
      const auto found = order_level(level, asked.part(std::exchange(done, done + share), share));
      if (!found) return found.error();
      all.nodes.insert(all.nodes.end(), found->nodes.begin(), found->nodes.end());
      all.bound = found->bound;
    }
    all.nodes = nested(graph_, all.nodes);
    return all;
  }

 private:
  /// What the bodies of one owner need at most, as they are ordered, and in any order at least.
  struct inner_need {
    std::uint64_t peak = 0;
    std::uint64_t bound = 0;
  };

  [[nodiscard]] constexpr id level_of(id node) const { return std::min(graph_.body_of(node), outside_); }

  /// The number of the member of a level that is a node, or that it is a part of.
  [[nodiscard]] constexpr id local_id(id node, id level) const {
    const id whole = graph_.is_start(node) ? graph_.nodes[node].origin : node;
    return place_[graph_.lifted(whole, level == outside_ ? none : level)];
  }

  constexpr result<found_order, id> order_level(id level, const search_effort& asked) {
    const std::span<const id> members = members_[level];
    for (id place = 0; const id node : members) place_[node] = place++;
    auto found = best_order(bare_plan(graph_of(level)), model_of(level), asked);
    if (!found) {
      problem why = found.error();
      for (id& culprit : why.nodes) culprit = members[culprit];
      return why;
    }
    std::uint64_t doubt = 0;  // How much less some owner here might need in another order.
    for (id& node : found->nodes) {
      node = members[node];
      doubt = std::max(doubt, needs_[node].peak - needs_[node].bound);
    }
    found->bound -= std::min(doubt, found->bound);
    if (level == outside_) return found;
    inner_need& need = needs_[graph_.bodies.list[level].owner];
    need = {std::max(need.peak, found->peak), std::max(need.bound, std::min(found->bound, found->peak))};
    return found;
  }

  [[nodiscard]] constexpr topology graph_of(id level) const {
    topology made;
    for (const id node : members_[level]) {
      made.nodes.push_back({.origin = place_[node], .beside = place_[node]});
      for (const id next : siblings_[node]) made.edges.push_back({place_[node], local_id(next, level)});
    }
    made.user_nodes = made.node_count();
    made.user_edges = made.edge_count();
    return made;
  }

  constexpr memory_model model_of(id level) {
    const std::span<const id> members = members_[level];
    memory_model made{.device = zeros(members.size())};
    if (level == outside_) copy_sites(made);
    std::vector<std::pair<id, id>> uses;
    const id lives = add_stores(level, made, uses);
    made.users = group(add_needs_of_owners(level, made, lives, uses), [&](auto emit) {
      for (const auto& [life, node] : uses) emit(life, node);
    });
    for (const id at : overwrites_[level]) {
      const auto [node, old, heir] = model_.overwrites[at];
      const int carried = graph_.carried_by(model_.stores[heir].made.maker);
      const id output = carried < 0 ? heir : model_.store_of[model_.outputs.find(graph_.nodes[node].origin, carried)];
      made.overwrites.push_back({local_id(node, level), local_store_[old], local_store_[output]});
    }
    return made;
  }

  constexpr void copy_sites(memory_model& made) const {
    made.devices = model_.devices;
    made.clusters.count = model_.clusters.count;
    for (const id node : members_[outside_]) {
      made.device[place_[node]] = model_.device[node];
      if (!model_.clusters.empty()) made.clusters.of.push_back(model_.clusters[node]);
    }
  }

  /// Returns the number of lives.
  constexpr id add_stores(id level, memory_model& made, std::vector<std::pair<id, id>>& uses) {
    id lives = 0;
    for (const id at : stores_[level]) {
      const store& whole = model_.stores[at];
      id& life = local_life_[whole.life];
      if (life == none) {
        life = lives++;
        made.stays.set(life, model_.stays[whole.life]);
        made.inner.set(life, level == outside_ && model_.inner[whole.life]);
        for (const id user : model_.users[whole.life]) uses.emplace_back(life, local_id(user, level));
      }
      local_store_[at] = count_of(made.stores);
      made.stores.push_back({.made = {place_[whole.made.maker], whole.made.output},
                             .bytes = model_.may_be_in_place[at] ? 0 : whole.bytes,
                             .device = level == outside_ ? whole.device : 0,
                             .life = life,
                             .prefilled = whole.prefilled || level_of(whole.born) != level});
    }
    return lives;
  }

  /// Returns the number of lives, with these.
  constexpr id add_needs_of_owners(id level, memory_model& made, id lives, std::vector<std::pair<id, id>>& uses) const {
    std::vector<std::int64_t> outputs(members_[level].size(), 0);
    for (const store& one : made.stores) outputs[one.made.maker] += one.made.output == scratch ? 0 : one.bytes;
    for (const id node : members_[level]) {
      const id place = place_[node];
      const std::int64_t bytes = static_cast<std::int64_t>(needs_[node].peak) - outputs[place];
      if (bytes <= 0) continue;
      made.stores.push_back({.made = {place, scratch}, .bytes = bytes, .device = made.device[place], .life = lives});
      made.inner.set(lives, made.clusters[place] != none);
      uses.emplace_back(lives++, place);
    }
    return lives;
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  const memory_model& model_;
  id outside_ = count_of(graph_.bodies.list);  ///< A level is a body, or this.
  adjacency siblings_ = among_siblings(graph_, source_.successors());
  adjacency members_ = members_of_bodies(graph_, steps(source_).node);
  adjacency stores_ = group(outside_ + 1, [&](auto emit) {
    for (id at = 0; at < model_.stores.size(); ++at) emit(level_of(model_.stores[at].made.maker), at);
  });
  adjacency overwrites_ = group(outside_ + 1, [&](auto emit) {
    for (id at = 0; at < model_.overwrites.size(); ++at) emit(level_of(model_.overwrites[at].node), at);
  });
  std::vector<id> place_ = zeros(source_.id_limit());  ///< For each node, among the members of its level.
  std::vector<id> local_store_ = zeros(model_.stores.size());
  std::vector<id> local_life_ = std::vector<id>(model_.users.size(), none);
  std::vector<inner_need> needs_ = std::vector<inner_need>(source_.id_limit(), inner_need{});
};

/// As `best_order`, for any graph.
constexpr result<found_order, id> best_nested_order(const basic_plan& source, const memory_model& model,
                                                    const search_effort& asked) {
  if (!source.records().has_bodies()) return best_order(source, model, asked);
  auto found = nested_order_search(source, model).run(asked);
  if (!found) return found;
  const run_units as_found = units_of(source, steps(source, found->nodes), model.clusters).value();
  found->peak = peak_in_units(source, model, as_found, found->nodes);
  prefer_listed(source, model, units_of(source, steps(source), model.clusters).value(), *found);
  return found;
}

constexpr result<found_order, id> cached_order(const basic_plan& source, const memory_model& model,
                                               const search_effort& asked, search_cache& cache) {
  if (cache.low_order) return found_order(*cache.low_order);
  auto found = best_nested_order(source, model, asked);
  if (found) cache.low_order = *found;
  return found;
}

}  // namespace flowpass::detail
