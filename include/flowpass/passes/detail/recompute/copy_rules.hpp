#pragma once

// Which nodes may run again. A copy must compute what its original did, and take the original's place with all who
// use the storage later, also through views.

#include <algorithm>
#include <span>
#include <utility>

#include <flowpass/analysis/detail/read_windows.hpp>
#include <flowpass/passes/detail/memory/model.hpp>
#include <flowpass/passes/detail/recompute/question.hpp>

namespace flowpass::detail {

struct copy_rules {
  flags may_repeat = {};
  flags follows_storage = {};  ///< The views that are made again whenever their storage has been.
  adjacency writers = {};      ///< For each node that may repeat: the next to write each state that it reads.
};

class copy_rule_finder {
 public:
  constexpr copy_rule_finder(const basic_plan& source, const memory_model& model, const recompute_question& question)
      : source_(source), model_(model), question_(question) {}

  constexpr copy_rules find() && {
    for (const id node : source_.order()) {
      if (!is_plain(node)) continue;
      rules_.follows_storage.set(node, is_simple_view(node));
      rules_.may_repeat.set(node, makes_fresh_storage(node));
    }
    hold_storage_that_cannot_follow();
    order_readers_of_state();
    return std::move(rules_);
  }

 private:
  [[nodiscard]] constexpr bool is_plain(id node) const {
    const node_record& facts = graph_.nodes[node];
    if (!graph_.does_users_work(node) || !facts.pure || facts.keep || question_.is_forbidden[node]) return false;
    if (graph_.is_owner(node) || graph_.body_of(node) != none || model_.clusters[node] != none) return false;
    return (facts.role == role::ordinary || facts.role == role::identity) && !question_.memory.answers.prefilled[node];
  }

  [[nodiscard]] constexpr id store_of(value made) const {
    const id output = model_.outputs.find(made.maker, made.output);
    return output == none ? none : model_.store_of[output];
  }

  /// It takes no room, and reads nothing.
  [[nodiscard]] constexpr bool is_simple_view(id node) const {
    const std::span<const id> inputs = source_.inputs(node);
    if (!graph_.only_views(node) || !state_.hands_on(inputs[0]) || store_of({node, scratch}) != none) return false;
    return inputs.size() == 1 || !graph_.edges[inputs[1]].is_data();
  }

  /// A copy of what is written would miss the write.
  [[nodiscard]] constexpr bool makes_fresh_storage(id node) const {
    if (graph_.role_of(node) != role::ordinary || state_[node]) return false;
    return std::ranges::none_of(source_.inputs(node), [&](id edge) { return state_.hands_on(edge); });
  }

  /// A view in a body ends with its owner, which takes the storage as any reader does.
  constexpr void hold_storage_that_cannot_follow() {
    for (const store& storage : model_.stores) {
      if (model_.stays[storage.life]) rules_.may_repeat.set(storage.made.maker, false);
    }
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (!state_.hands_on(edge) || rules_.follows_storage[ends.target] || graph_.body_of(ends.target) != none) return;
      const id shared = store_of({ends.source, graph_.ports(edge).output});
      if (shared != none) rules_.may_repeat.set(model_.stores[shared].made.maker, false);
    });
  }

  constexpr void order_readers_of_state() {
    read_windows windows = read_window_finder(source_, state_, rules_.may_repeat).find();
    for (const id node : source_.order()) {
      if (windows.is_racing[node]) rules_.may_repeat.set(node, false);
    }
    rules_.writers = std::move(windows.next_writers);
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  const memory_model& model_;
  const recompute_question& question_;
  variables state_{source_};
  copy_rules rules_;
};

}  // namespace flowpass::detail
