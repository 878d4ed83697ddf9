#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/units.hpp>
#include <flowpass/core/buffer.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/detail/memory_answers.hpp>
#include <flowpass/core/disjoint_sets.hpp>

namespace flowpass::detail {

/// Numbers the outputs: output 0 of each node under the node's id, and then the others that edges carry or that have a
/// size.
class output_table {
 public:
  constexpr explicit output_table(const topology& graph) : on_edge_(graph.edge_count(), none) {
    for (id node = 0; node < graph.node_count(); ++node) table_.intern(node, 0);
    each_edge(graph, [&](id edge, const edge_record& it) {
      if (it.is_data()) carried_.set(on_edge_[edge] = table_.intern(it.source, graph.ports(edge).output));
    });
  }

  constexpr id add(value made) { return table_.intern(made.maker, made.output); }

  [[nodiscard]] constexpr id size() const { return table_.size(); }
  [[nodiscard]] constexpr id on(id edge) const { return on_edge_[edge]; }
  [[nodiscard]] constexpr bool is_carried(id output) const { return carried_[output]; }
  [[nodiscard]] constexpr id find(value it) const { return table_.find(it.maker, it.output); }
  constexpr value operator[](id output) const { return {table_.source_of(output), table_.output_of(output)}; }

 private:
  outlet_table table_;
  std::vector<id> on_edge_;
  flags carried_;
};

/// What the user says about memory, in numbers.
struct memory_facts {
  output_table outputs;
  std::vector<std::uint64_t> bytes = {};  ///< For each output.
  std::vector<id> device = {};            ///< For each node.
  id devices = 1;
  cluster_table clusters = {};
  memory_answers answers = {};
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
  output_table outputs;
  std::vector<id> device;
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
  constexpr model_builder(const basic_plan& source, memory_facts facts)
      : source_(source),
        facts_(std::move(facts)),
        model_{std::move(facts_.outputs), facts_.device, facts_.devices, std::move(facts_.clusters)} {}

  constexpr result<memory_model, id> build(std::uint64_t alignment) && {
    size_storage_by_views(source_, state_, outputs_, facts_.bytes);
    model_.store_of.assign(outputs_.size(), none);
    const adjacency made_by = group(graph_.node_count(), [&](auto emit) {
      for (id output = 0; output < outputs_.size(); ++output) emit(outputs_[output].maker, output);
    });
    byte_counter counter{alignment};
    for (const id node : source_.order()) {
      for (const id output : made_by[node]) {
        if (follow_view(output) || !needs_room(output)) continue;
        const std::optional<std::int64_t> bytes = counter.add(facts_.bytes[output]);
        if (!bytes) return problem{.what = fault::buffers_overflow, .nodes = {node}};
        model_.store_of[output] = count_of(model_.stores);
        model_.stores.push_back(
            {outputs_[output], *bytes, facts_.device[node], output, facts_.answers.prefilled[node]});
      }
    }
    number_lives();
    list_users();
    if (!model_.clusters.empty()) find_inner_lives();
    flags may_overwrite;
    each_edge(graph_, [&](id edge, const edge_record& it) {
      if (facts_.answers.may_overwrite[edge]) may_overwrite.set(it.target);
    });
    for (const id node : source_.order()) {
      if (may_overwrite[node]) list_overwrites(node);
    }
    return std::move(model_);
  }

 private:
  [[nodiscard]] constexpr bool needs_room(id output) const {
    const role r = graph_.role_of(outputs_[output].maker);
    return r != role::constant && r != role::variable && (outputs_.is_carried(output) || facts_.bytes[output] > 0);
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
    for (store& it : model_.stores) {
      id& life = life_[same_life_.root(it.life)];
      if (life == none) life = lives_++;
      it.life = life;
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
    std::vector<id> latest(lives_, none);
    for (const id node : source_.order()) {
      each_life_used(node, [&](id life, id edge) {
        if (!graph_.holds_back(edge)) uses.emplace_back(life, graph_.edges[edge].source);
        if (std::exchange(latest[life], node) != node) uses.emplace_back(life, node);
      });
    }
    model_.users = group(lives_, [&](auto emit) {
      for (const auto& [life, node] : uses) emit(life, node);
      for (const store& it : model_.stores) {
        if (latest[it.life] == none) emit(it.life, it.made.maker);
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
    const auto exact_size = [&](const store& one) { return facts_.bytes[outputs_.find(one.made)]; };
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
      if (store_on(edge) != none && (!facts_.answers.may_overwrite[edge] || state_.hands_on(edge)))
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
  memory_facts facts_;
  memory_model model_;
  const output_table& outputs_ = model_.outputs;
  disjoint_sets same_life_{outputs_.size()};
  std::vector<id> life_ = std::vector<id>(outputs_.size(), none);  ///< For the roots of `same_life_`.
  id lives_ = 0;
  flags is_shared_;  ///< The lives that a merge has a part in.
  marks barred_;
};

/// Asks the user all that the passes for memory need to know.
template <class Node, class BytesOf, class Options>
constexpr result<memory_model, Node> ask_memory(const plan<Node>& source, const BytesOf& bytes_of,
                                                const Options& options) {
  if (!is_alignment(options.alignment)) return error<Node>{.what = fault::bad_alignment};
  if (const std::optional<problem> found = find_loop(source.records())) return source.named(*found);
  memory_facts facts{output_table(source.records())};
  auto bytes = ask_bytes(source, facts.outputs, bytes_of, std::uint64_t{0});
  if (!bytes) return bytes.error();
  facts.bytes = std::move(*bytes);
  auto answers = ask_memory_options(source, options);
  if (!answers) return answers.error();
  facts.answers = std::move(*answers);
  for (const sized_value& unread : facts.answers.results) {
    const id output = facts.outputs.add(unread.made);
    facts.bytes.resize(facts.outputs.size(), 0);
    facts.bytes[output] = unread.bytes;
  }

  const sites where(source, options.device_of, options.cluster_of);
  auto clusters = clusters_of(source, where);
  if (!clusters) return source.named(clusters.error());
  facts.clusters = std::move(*clusters);
  facts.device.assign(source.id_limit(), 0);
  for (const id node : source.order()) {
    facts.device[node] = where.device(node);
    facts.devices = std::max(facts.devices, facts.device[node] + 1);
  }

  auto model = model_builder(source, std::move(facts)).build(options.alignment);
  if (!model) return source.named(model.error());
  return std::move(*model);
}

}  // namespace flowpass::detail
