#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include <flowpass/core/detail/firing.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/detail/nesting.hpp>
#include <flowpass/core/disjoint_sets.hpp>
#include <flowpass/core/variables.hpp>

namespace flowpass::detail {

struct touch {
  id node = none;
  bool reads = false;
  bool writes = false;
};

/// Lists the pairs of nodes whose reads and writes must keep their program order, whether or not a path joins them.
///
/// A subject is a storage, or after those a name. With `parts`, only the nodes of one part are paired. An owner stands
/// for its contents toward all that is outside it.
template <std::derived_from<basic_plan> Source>
class hazard_finder {
 public:
  constexpr hazard_finder(const Source& source, const frame_table& frames, std::span<const id> parts)
      : source_(source), frames_(frames), parts_(parts) {}

  constexpr std::optional<problem> run() {
    adjacency successors = precedence_with_whole_loops(graph_, frames_);
    if (graph_.has_bodies()) successors = among_siblings(graph_, successors);
    std::vector<id> order = program_order(successors, graph_.node_count());
    if (auto found = cycle_among(graph_.node_count(), successors, order)) return found;
    if (graph_.has_bodies()) order = nested(graph_, order);
    join_storage();
    const lists_of<touch> all = touches_in(order);
    most_pairs_ += 2 * all.items.size();
    for (id key = 0; key < all.size(); ++key) {
      const auto writer = std::ranges::find(all[key], true, &touch::writes);
      if (writer == all[key].end()) continue;
      const id subject = parts_.empty() ? key : keys_[key].a;
      std::vector<touch> lifted;
      if (graph_.frames > 1) lifted = lift_out_of_loops(all[key]);
      const std::span<const touch> touches = graph_.frames > 1 ? lifted : all[key];
      if (auto found = check(subject, writer->node, touches)) return found;
      if (auto found = pair_up(subject, touches)) return found;
    }
    return {};
  }

  std::vector<dependency> pairs;

 private:
  /// What a merge may yield counts as one storage.
  constexpr void join_storage() {
    each_edge(graph_, [&](id edge, const edge_record& it) {
      if (graph_.role_of(it.target) != role::merge || !state_.on(edge)) return;
      const id one = same_.root(state_.storage_on(edge));
      const id other = same_.root(state_.storage_of({it.target, 0}));
      if (one != other) same_.join(one, other);
    });
    each_edge(graph_, [&](id edge, const edge_record& it) {
      if (!state_.on(edge)) return;
      const id subject = same_.root(state_.storage_on(edge));
      const role from = graph_.role_of(it.source);
      const role to = graph_.role_of(it.target);
      if (from == role::variable || to == role::enter || to == role::next_iteration) outlives_.set(subject);
    });
  }

  /// For each subject, or each subject in each part, the nodes that read or write it, once each and in `order`.
  constexpr lists_of<touch> touches_in(const std::vector<id>& order) {
    const lists_of<name_use> names = group<name_use>(graph_.node_count(), [&](auto emit) {
      for (const name_use& it : graph_.storage.name_uses) {
        if (graph_.does_users_work(it.node)) emit(it.node, it);
      }
    });
    const storage_id storages = state_.id_limit();
    for (const id node : order) {
      if (node >= graph_.node_count()) continue;
      for (const name_use& it : names[node]) note(storages + it.name, node, it.writes);
      if (storages > 0) note_inputs(node);
    }
    return group<touch>(parts_.empty() ? count_of(latest_) : keys_.size(), [all = std::move(noted_)](auto emit) {
      for (const auto& [key, it] : all) emit(key, it);
    });
  }

  constexpr void note_inputs(id node) {
    const bool leads_into_loop = graph_.role_of(node) == role::enter && frames_.of_inputs[node] == root_frame;
    for (const id edge : source_.inputs(node)) {
      const bool writes = graph_.use_of(edge) == edge_use::writes;
      if (state_.on(edge) && (writes || leads_into_loop || !state_.hands_on(edge) || !graph_.only_views(node)))
        note(same_.root(state_.storage_on(edge)), node, writes);
    }
  }

  constexpr void note(id subject, id node, bool writes) {
    if (latest_[subject] == none || noted_[latest_[subject]].second.node != node) {
      latest_[subject] = count_of(noted_);
      noted_.emplace_back(parts_.empty() ? subject : keys_.intern({subject, parts_[node]}), touch{node});
    }
    touch& it = noted_[latest_[subject]].second;
    (writes ? it.writes : it.reads) = true;
  }

  /// Where loops only read some storage, and after its last write, its enters stand for those reads. Else they are
  /// views.
  [[nodiscard]] constexpr std::vector<touch> lift_out_of_loops(std::span<const touch> all) const {
    const auto is_enter = [&](const touch& it) { return graph_.role_of(it.node) == role::enter; };
    const auto is_inside = [&](const touch& it) { return frames_.of_inputs[it.node] != root_frame; };
    const auto first = std::ranges::find_if(all, [&](const touch& it) { return is_enter(it) || is_inside(it); });
    const bool lifts = std::ranges::any_of(all, is_inside) && is_enter(*first) &&
                       std::ranges::none_of(first, all.end(), &touch::writes);
    std::vector<touch> left(all.begin(), all.end());
    std::erase_if(left, [&](const touch& it) { return lifts ? is_inside(it) : is_enter(it); });
    return left;
  }

  /// Edges cannot order one iteration after another, so in a loop only what each iteration makes anew can be written.
  [[nodiscard]] constexpr std::optional<problem> check(id subject, id writer, std::span<const touch> touches) const {
    const bool is_name = subject >= state_.id_limit();
    const id frame = frames_.of_inputs[writer];
    std::optional<problem> found;
    for (const touch& it : touches) {
      const bool is_lasting = frame != root_frame && (is_name || outlives_[subject]);
      const bool is_uneven = touches.size() > 1 && !firing_.fires_every_iteration(it.node);
      if (frames_.of_inputs[it.node] == frame && !is_lasting && !is_uneven) continue;
      found = problem{fault::unkept_dependency, {writer, it.node}};
      if (it.node != writer) break;
    }
    return found;
  }

  /// A writer stands for all that came before it, as far out as the first opaque node that is it or holds it.
  constexpr void drop_covered_by(id writer, std::vector<id>& earlier) const {
    id limit = writer;
    while (limit != none && graph_.role_of(limit) != role::opaque) limit = graph_.owner_of(limit);
    while (!earlier.empty() && (limit == none || graph_.lifted(earlier.back(), graph_.body_of(limit)) == limit))
      earlier.pop_back();
  }

  constexpr std::optional<problem> pair_up(id subject, std::span<const touch> touches) {
    const bool is_name = subject >= state_.id_limit();
    const auto add = [&](id first, id second, reason why) {
      const auto [earlier, later] = as_siblings(graph_, first, second);
      ++tried_;
      if (earlier == later) return;
      pairs.push_back({earlier, later, why, is_name ? value{} : state_.maker_of(subject),
                       is_name ? subject - state_.id_limit() : none});
    };
    writers_.clear();
    readers_.clear();
    for (const touch& it : touches) {
      for (const id writer : writers_)
        add(writer, it.node, it.reads ? reason::read_after_write : reason::write_after_write);
      if (tried_ > most_pairs_)
        return problem{fault::too_many_dependencies, {writers_.empty() ? it.node : writers_[0]}};
      if (!it.writes) {
        readers_.push_back(it.node);
        continue;
      }
      for (const id reader : readers_) add(reader, it.node, reason::write_after_read);
      drop_covered_by(it.node, writers_);
      drop_covered_by(it.node, readers_);
      writers_.push_back(it.node);
    }
    return {};
  }

  const basic_plan& source_;
  const frame_table& frames_;
  std::span<const id> parts_;
  const topology& graph_ = source_.records();
  variables state_{source_};
  firing_gaps firing_{source_};
  disjoint_sets same_{state_.id_limit()};
  flags outlives_;  ///< The storage that may last longer than one iteration of a loop.
  id_table<tuple_key> keys_;
  std::vector<std::pair<id, touch>> noted_;
  std::vector<id> latest_ = std::vector<id>(state_.id_limit() + graph_.storage.names.size(), none);  ///< In `noted_`.
  std::vector<id> writers_;
  std::vector<id> readers_;
  std::size_t tried_ = 0;
  std::size_t most_pairs_ = std::size_t{1} << 24U;  ///< Without opaque writers there are at most two for each touch.
};

}  // namespace flowpass::detail
