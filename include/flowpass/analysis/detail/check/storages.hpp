#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <flowpass/core/detail/memory_answers.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/core/storage_facts.hpp>

namespace flowpass::detail::audit {

/// One output, and the storage that it may be.
struct output_record {
  value made;
  std::vector<id> edges = {};
  std::vector<id> views = {};  ///< The outputs that may share its storage, one step on.
  std::uint64_t bytes = 0;
  id root = none;  ///< The output that made its storage, or `none` if that may be one of several.
  bool is_view = false;
  bool is_variable = false;
};

/// Follows storage through views in the plainest way.
class storage_walk {
 public:
  storage_walk(const basic_plan& source, const std::vector<sized_value>& results)
      : source_(source), graph_(source.records()) {
    for (const id node : source.order()) {
      note({node, 0});
      for (const id edge : graph_.is_owner(node) ? source.inputs(node) : std::span<const id>()) {
        if (graph_.ports(edge).yields() >= 0) note({node, graph_.ports(edge).yields()});
      }
      for (const id edge : source.outputs(node)) {
        if (!graph_.edges[edge].is_data() || graph_.edges[edge].added == reason::bracket) continue;
        const id output = note({node, graph_.ports(edge).output});
        outputs[output].edges.push_back(edge);
      }
    }
    for (const sized_value& unread : results) outputs[note(unread.made)].bytes = unread.bytes;
  }

  std::vector<output_record> outputs;

  [[nodiscard]] id number_of(value made) const { return numbers_.at({made.maker, made.output}); }
  [[nodiscard]] id number_on(id edge) const {
    return number_of({graph_.edges[edge].source, graph_.ports(edge).output});
  }

  /// The size of an output, or if it has none, the greatest of its nearest views that have one.
  std::uint64_t size_of(id output) {
    std::uint64_t most = 0;
    seen_.clear();
    for (std::vector<id> open{output}; !open.empty();) {
      const output_record& record = outputs[open.back()];
      open.pop_back();
      most = std::max(most, record.bytes);
      if (record.bytes > 0) continue;
      std::ranges::copy_if(record.views, std::back_inserter(open), [&](id view) { return seen_.insert(view); });
    }
    return most;
  }

  /// The edges that carry an output's storage or a view of it, and whether any of that is `keep` in the same body.
  std::pair<std::vector<id>, bool> uses_of(id output) {
    std::vector<id> edges;
    bool stays = false;
    seen_.clear();
    for (std::vector<id> open{output}; !open.empty();) {
      const output_record& record = outputs[open.back()];
      open.pop_back();
      const bool is_beside = graph_.body_of(record.made.maker) == graph_.body_of(outputs[output].made.maker);
      stays = stays || (is_beside && graph_.nodes[record.made.maker].keep && record.made.output != scratch);
      edges.insert(edges.end(), record.edges.begin(), record.edges.end());
      std::ranges::copy_if(record.views, std::back_inserter(open), [&](id view) { return seen_.insert(view); });
    }
    return {std::move(edges), stays};
  }

 private:
  id note(value made) {
    const auto [found, is_new] = numbers_.try_emplace({made.maker, made.output}, count_of(outputs));
    if (!is_new) return found->second;
    const role r = graph_.role_of(made.maker);
    const bool is_scratch = made.output == scratch;
    outputs.push_back({.made = made, .root = found->second, .is_variable = r == role::variable && !is_scratch});
    const int slot = is_scratch ? no_view : graph_.shared_input(made.maker, made.output);
    for (const id edge : slot == no_view ? std::span<const id>() : source_.inputs(made.maker)) {
      if (!graph_.edges[edge].is_data() || (r != role::merge && graph_.ports(edge).input != slot)) continue;
      output_record& shared = outputs[number_on(edge)];
      if (r == role::identity && shared.is_variable) continue;
      shared.views.push_back(found->second);
      outputs.back().root = r == role::merge ? none : shared.root;
      outputs.back().is_view = true;
      outputs.back().is_variable = outputs.back().is_variable || shared.is_variable;
    }
    return found->second;
  }

  const basic_plan& source_;
  const topology& graph_;
  std::map<std::pair<id, int>, id> numbers_;
  marks seen_;
};

}  // namespace flowpass::detail::audit
