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
      for (const id edge : source.outputs(node)) {
        if (graph_.edges[edge].is_data()) outputs[note({node, graph_.ports(edge).output})].edges.push_back(edge);
      }
    }
    for (const sized_value& unread : results) outputs[note(unread.made)].bytes = unread.bytes;
  }

  std::vector<output_record> outputs;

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

  /// The edges that carry an output's storage or a view of it, and whether any of that is `keep`.
  std::pair<std::vector<id>, bool> uses_of(id output) {
    std::vector<id> edges;
    bool stays = false;
    seen_.clear();
    for (std::vector<id> open{output}; !open.empty();) {
      const output_record& record = outputs[open.back()];
      open.pop_back();
      stays = stays || graph_.nodes[record.made.maker].keep;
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
    outputs.push_back({.made = made, .is_variable = r == role::variable});
    const int slot = graph_.shared_input(made.maker, made.output);
    for (const id edge : slot == no_view ? std::span<const id>() : source_.inputs(made.maker)) {
      if (!graph_.edges[edge].is_data() || (r != role::merge && graph_.ports(edge).input != slot)) continue;
      output_record& shared = outputs[numbers_.at({graph_.edges[edge].source, graph_.ports(edge).output})];
      if (r == role::identity && shared.is_variable) continue;
      shared.views.push_back(found->second);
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
