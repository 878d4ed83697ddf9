#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/disjoint_sets.hpp>
#include <flowpass/passes/detail/memory/body_storage.hpp>

namespace flowpass::detail {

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
    bodies_.tie_outputs();
    if (!model_.clusters.empty()) find_inner_lives();
    flags may_overwrite;
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (question_.answers.may_overwrite[edge]) may_overwrite.set(ends.target);
    });
    for (const id node : source_.order()) {
      if (may_overwrite[node] && !graph_.is_owner(node)) list_overwrites(node);
    }
    bodies_.settle_overwrites();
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
    if (!graph_.has_bodies()) return;
    bodies_.share_sizes();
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
      if (bodies_.is_end(node)) bodies_.plan_yields(graph_.body_of(node), question_.alignment);
      for (const id output : made_by[node]) {
        if (follow_view(output) || !needs_room(output)) continue;
        const std::optional<std::int64_t> bytes = counter.add(bytes_[output]);
        if (!bytes) return problem{.what = fault::buffers_overflow, .nodes = {node}};
        model_.store_of[output] = count_of(model_.stores);
        const value made = outputs_[output];
        const bool prefilled = question_.answers.prefilled[node] && made.output != scratch;
        model_.stores.push_back({made, *bytes, model_.device[node], output, prefilled, bodies_.birth_of(made)});
      }
    }
    return {};
  }

  [[nodiscard]] constexpr bool needs_room(id output) const {
    if (outputs_[output].output == scratch) return bytes_[output] > 0;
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
      if (const auto [maker, number] = outputs_[output]; graph_.nodes[maker].keep && number != scratch)
        keep(life_of(output), maker);
      if (model_.store_of[output] == none) is_shared_.set(life_of(output));
    }
  }

  /// What a `keep` node in a body yields lasts only as long as that body.
  constexpr void keep(id life, id node) {
    if (graph_.body_of(node) == none) {
      model_.stays.set(life);
    } else {
      uses_.emplace_back(life, graph_.bodies.list[graph_.body_of(node)].end);
    }
  }

  /// Calls `visit(life, edge)` for each data input that has one. The end of a body stands for its owner.
  constexpr void each_life_used(id node, const auto& visit) {
    for (const id edge : source_.inputs(node)) {
      if (!graph_.edges[edge].is_data()) break;
      const id life = life_of(outputs_.on(edge));
      if (life == none || graph_.ports(edge).is_from_body()) continue;
      if (graph_.nodes[node].keep && state_.hands_on(edge)) keep(life, node);
      visit(life, edge);
    }
  }

  /// The maker counts where nothing uses its storage, or where a user's end would not show that it has ended. An owner
  /// uses all that its start does.
  constexpr void list_users() {
    uses_.reserve(graph_.edge_count());
    std::vector<id> latest(lives_, none);
    for (const id node : source_.order()) {
      const id user = graph_.is_start(node) ? graph_.nodes[node].origin : node;
      each_life_used(node, [&](id life, id edge) {
        if (!graph_.holds_back(edge)) uses_.emplace_back(life, graph_.edges[edge].source);
        if (std::exchange(latest[life], user) != user) uses_.emplace_back(life, user);
      });
    }
    model_.users = group(lives_, [&](auto emit) {
      for (const auto& [life, node] : uses_) emit(life, node);
      for (const store& storage : model_.stores) {
        if (latest[storage.life] == none) emit(storage.life, storage.made.maker);
      }
    });
  }

  /// Stores that are tied count as leaving their cluster, since the last of them may.
  constexpr void find_inner_lives() {
    flags is_tied;
    for (const auto [earlier, later] : model_.ties) {
      is_tied.set(model_.stores[earlier].life);
      is_tied.set(model_.stores[later].life);
    }
    for (const store& made : model_.stores) {
      const id life = made.life;
      if (made.prefilled || model_.stays[life] || is_shared_[life] || is_tied[life]) continue;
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

  /// The store that an edge's target may put where the storage on that edge starts, or `none`.
  [[nodiscard]] constexpr id store_put_over(id edge) const {
    const id node = graph_.edges[edge].target;
    const int output = question_.answers.overwritten_by(edge);
    if (output == no_output || state_.hands_on(edge)) return none;
    if (graph_.is_start(node)) return bodies_.carrier_fed_by(edge);
    const id number = outputs_.find({node, output});
    const id made = number == none ? none : model_.store_of[number];
    const bool is_own = made != none && model_.stores[made].made == value{node, output};
    return is_own && !model_.stores[made].prefilled ? made : none;
  }

  /// Every edge that brings the storage to the node must allow it, and to the same output.
  constexpr void list_overwrites(id node) {
    const auto store_on = [&](id edge) {
      return graph_.edges[edge].is_data() ? model_.store_of[outputs_.on(edge)] : none;
    };
    taker_.resize(model_.stores.size(), none);
    seen_.clear();
    for (const id edge : source_.inputs(node)) {
      const id old = store_on(edge);
      if (old != none)
        taker_[old] = seen_.insert(old) || taker_[old] == store_put_over(edge) ? store_put_over(edge) : none;
    }
    for (const id edge : source_.inputs(node)) {
      const id old = store_on(edge);
      const id made = old == none ? none : std::exchange(taker_[old], none);
      if (made == none || !may_replace(model_.stores[old], model_.stores[made])) continue;
      if (!graph_.has_bodies() || bodies_.admit({node, old, made})) model_.overwrites.push_back({node, old, made});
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
  /// Pairs of a life and a user. They are listed once, since each look-up misses the cache in a large graph.
  std::vector<std::pair<id, id>> uses_;
  marks seen_;
  std::vector<id> taker_;  ///< For each store that `seen_` has.
  body_storage bodies_{source_, state_, outputs_, bytes_, model_};
};

}  // namespace flowpass::detail
