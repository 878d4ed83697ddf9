#pragma once

// What the passes for memory know of a graph. Each output that is no view has a store, and a store has a life, which
// ends when the last node that uses it or any of its views has ended.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/units.hpp>
#include <flowpass/core/disjoint_sets.hpp>
#include <flowpass/passes/detail/memory/output_numbers.hpp>
#include <flowpass/passes/detail/memory/question.hpp>

namespace flowpass::detail {

/// The outputs that edges carry or that have a size, and output 0 of every node.
class output_table {
 public:
  constexpr output_table(const topology& graph, const std::vector<sized_value>& results)
      : numbers(graph.node_count()), graph_(&graph), carried_(graph.node_count()) {
    each_edge(graph, [&](id edge, const edge_record& ends) {
      if (ends.is_data()) carried_.set(numbers.add(ends.source, graph.ports(edge).output));
    });
    for (const sized_value& unread : results) numbers.add(unread.made.maker, unread.made.output);
  }

  output_numbers numbers;

  [[nodiscard]] constexpr id size() const { return numbers.size(); }
  [[nodiscard]] constexpr id find(value made) const { return numbers.find(made.maker, made.output); }
  [[nodiscard]] constexpr id on(id edge) const {
    return find({graph_->edges[edge].source, graph_->ports(edge).output});
  }
  [[nodiscard]] constexpr bool is_carried(id output) const { return carried_[output]; }
  constexpr value operator[](id output) const { return {numbers.maker_of(output), numbers.output_of(output)}; }

 private:
  const topology* graph_;
  flags carried_;
};

/// Storage that needs room in an arena.
struct store {
  value made = {};
  std::int64_t bytes = 0;  ///< Rounded up to the alignment.
  id device = 0;
  id life = none;  ///< Its own, but for storages that one merge may yield: those end together.
  bool prefilled = false;
  id born = made.maker;  ///< The node at whose start it takes its bytes, unless it is prefilled.
};

/// `node` may put the store `made` in the store `old`, if it is the last to use that.
struct overwrite {
  id node = none;
  id old = none;
  id made = none;
};

/// Which storage there is, and who keeps it alive.
struct memory_model {
  output_numbers outputs = {};
  std::vector<id> device = {};  ///< For each node.
  id devices = 1;
  cluster_table clusters = {};
  std::vector<store> stores = {};
  std::vector<id> store_of = {};  ///< For each output, views included. `none` for constants, variables and merges.
  adjacency users = {};           ///< For each life: the nodes that must have ended before its bytes are free.
  flags stays = {};               ///< The lives that last to the end of the run.
  flags inner = {};               ///< The lives that begin and end inside one cluster.
  std::vector<overwrite> overwrites = {};
};

/// The model for one order of each cluster's members: what enters or leaves a cluster is alive throughout it.
constexpr memory_model in_units(memory_model model, const run_units& units) {
  for (store& made : model.stores) {
    if (!model.inner[made.life]) made.born = units.first(made.born);
  }
  for (id life = 0; life < model.users.size(); ++life) {
    if (model.inner[life]) continue;
    for (id at = model.users.first[life]; at < model.users.first[life + 1]; ++at)
      model.users.items[at] = units.last(model.users.items[at]);
  }
  return model;
}

class model_builder {
 public:
  constexpr model_builder(const basic_plan& source, const memory_question& question)
      : source_(source), question_(question) {}

  constexpr result<memory_model, id> build() && {
    auto clusters = clusters_of(source_, question_.where);
    if (!clusters) return clusters.error();
    model_.clusters = std::move(*clusters);
    list_devices();
    size_outputs();
    if (const std::optional<problem> found = list_stores()) return *found;
    number_lives();
    list_users();
    if (!model_.clusters.empty()) find_inner_lives();
    flags may_overwrite;
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (question_.answers.may_overwrite[edge]) may_overwrite.set(ends.target);
    });
    for (const id node : source_.order()) {
      if (may_overwrite[node]) list_overwrites(node);
    }
    model_.outputs = std::move(outputs_.numbers);
    return std::move(model_);
  }

 private:
  constexpr void list_devices() {
    model_.device.assign(source_.id_limit(), 0);
    for (const id node : source_.order()) {
      model_.device[node] = question_.where.device(node);
      model_.devices = std::max(model_.devices, model_.device[node] + 1);
    }
  }

  constexpr void size_outputs() {
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (!ends.is_data()) return;
      std::uint64_t& bytes = bytes_[outputs_.on(edge)];
      bytes = std::max(bytes, question_.answers.edge_bytes[edge]);
    });
    for (const sized_value& unread : question_.answers.results) bytes_[outputs_.find(unread.made)] = unread.bytes;
    size_storage_by_views(source_, state_, outputs_, bytes_);
  }

  constexpr std::optional<problem> list_stores() {
    model_.store_of.assign(outputs_.size(), none);
    model_.stores.reserve(outputs_.size());
    const adjacency made_by = group(graph_.node_count(), [&](auto emit) {
      for (id output = 0; output < outputs_.size(); ++output) emit(outputs_[output].maker, output);
    });
    byte_counter counter{question_.alignment};
    for (const id node : source_.order()) {
      for (const id output : made_by[node]) {
        if (follow_view(output) || !needs_room(output)) continue;
        const std::optional<std::int64_t> bytes = counter.add(bytes_[output]);
        if (!bytes) return problem{.what = fault::buffers_overflow, .nodes = {node}};
        model_.store_of[output] = count_of(model_.stores);
        model_.stores.push_back(
            {outputs_[output], *bytes, model_.device[node], output, question_.answers.prefilled[node]});
      }
    }
    return {};
  }

  [[nodiscard]] constexpr bool needs_room(id output) const {
    const role kind = graph_.role_of(outputs_[output].maker);
    return kind != role::constant && kind != role::variable && (outputs_.is_carried(output) || bytes_[output] > 0);
  }

  /// False if the output is no view.
  constexpr bool follow_view(id output) {
    const std::span<const id> shared = state_.shared_edges(source_, outputs_[output]);
    const bool is_merge = graph_.role_of(outputs_[output].maker) == role::merge;
    for (const id edge : shared) {
      const id kept = same_life_.root(outputs_.on(edge));
      if (const id absorbed = same_life_.root(output); kept != absorbed) same_life_.join(kept, absorbed);
      if (!is_merge) model_.store_of[output] = model_.store_of[outputs_.on(edge)];
    }
    return !shared.empty();
  }

  constexpr id life_of(id output) { return life_[same_life_.root(output)]; }

  constexpr void number_lives() {
    for (store& storage : model_.stores) {
      id& life = life_[same_life_.root(storage.life)];
      if (life == none) life = lives_++;
      storage.life = life;
    }
    for (id output = 0; output < outputs_.size(); ++output) {
      if (life_of(output) == none) continue;
      if (graph_.nodes[outputs_[output].maker].keep) model_.stays.set(life_of(output));
      if (model_.store_of[output] == none) is_shared_.set(life_of(output));
    }
  }

  /// Calls `visit(life, edge)` for each data input that has one.
  constexpr void each_life_used(id node, const auto& visit) {
    for (const id edge : source_.inputs(node)) {
      if (!graph_.edges[edge].is_data()) break;
      const id life = life_of(outputs_.on(edge));
      if (life == none) continue;
      if (graph_.nodes[node].keep && state_.hands_on(edge)) model_.stays.set(life);
      visit(life, edge);
    }
  }

  /// The maker counts where nothing uses its storage, or where a user's end would not show that it has ended.
  constexpr void list_users() {
    std::vector<std::pair<id, id>> uses;  // Listed once, since each look-up misses the cache in a large graph.
    uses.reserve(graph_.edge_count());
    std::vector<id> latest(lives_, none);
    for (const id node : source_.order()) {
      each_life_used(node, [&](id life, id edge) {
        if (!graph_.holds_back(edge)) uses.emplace_back(life, graph_.edges[edge].source);
        if (std::exchange(latest[life], node) != node) uses.emplace_back(life, node);
      });
    }
    model_.users = group(lives_, [&](auto emit) {
      for (const auto& [life, node] : uses) emit(life, node);
      for (const store& storage : model_.stores) {
        if (latest[storage.life] == none) emit(storage.life, storage.made.maker);
      }
    });
  }

  constexpr void find_inner_lives() {
    for (const store& made : model_.stores) {
      const id life = made.life;
      if (made.prefilled || model_.stays[life] || is_shared_[life]) continue;
      const auto is_beside = [&](id user) { return model_.clusters.joins(made.born, user); };
      if (std::ranges::all_of(model_.users[life], is_beside)) model_.inner.set(life);
    }
  }

  /// A cluster's inputs and outputs are alive together, so its members overwrite only within it.
  [[nodiscard]] constexpr bool may_replace(const store& old, const store& made) const {
    const auto exact_size = [&](const store& one) { return bytes_[outputs_.find(one.made)]; };
    if (old.device != made.device || made.bytes == 0 || exact_size(old) < exact_size(made)) return false;
    if (model_.stays[old.life] || is_shared_[old.life]) return false;
    return model_.clusters[made.born] == none || (model_.inner[old.life] && model_.inner[made.life]);
  }

  /// Every edge that brings the storage to the node must allow it.
  constexpr void list_overwrites(id node) {
    const id made = model_.store_of[node];
    if (made == none || model_.stores[made].made.maker != node || model_.stores[made].prefilled) return;
    const auto store_on = [&](id edge) {
      return graph_.edges[edge].is_data() ? model_.store_of[outputs_.on(edge)] : none;
    };
    barred_.clear();
    for (const id edge : source_.inputs(node)) {
      if (store_on(edge) != none && (!question_.answers.may_overwrite[edge] || state_.hands_on(edge)))
        barred_.insert(store_on(edge));
    }
    for (const id edge : source_.inputs(node)) {
      const id old = store_on(edge);
      if (old == none || !barred_.insert(old)) continue;
      if (may_replace(model_.stores[old], model_.stores[made])) model_.overwrites.push_back({node, old, made});
    }
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  variables state_{source_};
  const memory_question& question_;
  memory_model model_;
  output_table outputs_{graph_, question_.answers.results};
  std::vector<std::uint64_t> bytes_ = zeros<std::uint64_t>(outputs_.size());  ///< For each output, not rounded up.
  disjoint_sets same_life_{outputs_.size()};
  std::vector<id> life_ = std::vector<id>(outputs_.size(), none);  ///< For the roots of `same_life_`.
  id lives_ = 0;
  flags is_shared_;  ///< The lives that a merge has a part in.
  marks barred_;
};

}  // namespace flowpass::detail
