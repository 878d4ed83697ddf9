#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/check/arena.hpp>
#include <flowpass/analysis/detail/check/question.hpp>

namespace flowpass::detail::audit {

/// Streams and waits alone must keep each edge. A node without a stream is taken to keep its own, and nothing
/// need wait for one that is there before the run.
inline std::optional<problem> find_unenforced(const basic_plan& source, numbered_run run,
                                              const cluster_table& clusters) {
  std::vector<std::pair<id, id>> waits;
  std::vector<std::pair<id, id>> edges;
  for (const id node : run.order) {
    for (const id earlier : run.waits[node]) waits.emplace_back(node, earlier);
    for (const id next : source.successors()[node]) {
      if (run.stream[next] == none) waits.emplace_back(next, node);
      // A node that a plan added, and the user lacks, stands for all that it waits for.
      const bool is_lacking = node >= source.records().user_nodes && run.stream[node] == none;
      if (!is_lacking) edges.emplace_back(node, next);
      for (const id input : is_lacking ? source.inputs(node) : std::span<const id>())
        edges.emplace_back(source.records().edges[input].source, next);
    }
  }
  std::erase_if(edges, [&](const std::pair<id, id>& ends) {
    return run.stream[ends.first] == none && is_there_from_the_start(source, ends.first);
  });
  run.waits = group(source.id_limit(), [&](auto emit) {
    for (const auto& [node, earlier] : waits) emit(node, earlier);
  });
  const timeline time(source, run, run.stream, clusters, false);
  std::vector<demand> demands;
  demands.reserve(edges.size());
  for (const auto& [earlier, later] : edges)
    demands.push_back({time.step_of(earlier), time.step_of(later), demands.size()});
  const std::optional<std::size_t> first = time.first_unmet(std::move(demands));
  if (!first) return {};
  return problem{.what = fault::not_enforced, .nodes = {edges[*first].first, edges[*first].second}};
}

/// The clusters, if the run keeps each whole.
inline result<cluster_table, id> whole_clusters(const basic_plan& source, numbered_run& run, const sites& where) {
  auto clusters = clusters_of(source, where);
  if (!clusters) return clusters;
  if (const auto units = keep_clusters_whole(source, run, *clusters); !units) return units.error();
  return clusters;
}

FLOWPASS_RUN_TIME_ENTRY result<std::size_t, id> judge_order(const basic_plan& source, numbered_run run,
                                                            const sites& where) {
  const auto clusters = whole_clusters(source, run, where);
  if (!clusters) return clusters.error();
  if (run.stream.empty()) return run.order.size();
  if (const auto found = find_unenforced(source, run, *clusters)) return *found;
  return run.order.size();
}

FLOWPASS_RUN_TIME_ENTRY result<std::uint64_t, id> judge_arena(const basic_plan& source, numbered_run run,
                                                              const arena_question& question) {
  const auto clusters = whole_clusters(source, run, question.where);
  if (!clusters) return clusters.error();
  std::vector<id> device(source.id_limit(), 0);
  for (const id node : run.order) device[node] = question.where.device(node);
  claim_list needs(source, question);
  if (needs.stray_carrier) return *needs.stray_carrier;
  auto size = arena_audit(source, run, device, *clusters, question.answers, needs.carriers)
                  .run(std::move(needs.claims), question.rules);
  if (const auto found = size ? needs.find_bad_copy() : std::nullopt) return *found;
  return size;
}

/// A buffer that takes no room needs only to stay where it is fixed.
inline std::optional<error<std::size_t>> find_broken_term(const buffer_list& asked, std::size_t at,
                                                          std::uint64_t offset, const pack_options& options) {
  const buffer_terms terms =
      asked.terms.empty() ? buffer_terms{static_cast<std::int64_t>(options.alignment)} : asked.terms[at];
  if (terms.fixed != not_fixed && std::cmp_not_equal(offset, terms.fixed))
    return error<std::size_t>{fault::offset_moved, {at}, terms.fixed};
  const auto size = static_cast<std::uint64_t>(asked.buffers[at].size);
  const auto alignment = static_cast<std::uint64_t>(terms.alignment);
  if (!asked.buffers[at].takes_room() || is_in_bounds(offset, size, alignment, options.capacity_of(terms.memory)))
    return {};
  return error<std::size_t>{fault::bad_offset, {at}, static_cast<std::int64_t>(offset)};
}

FLOWPASS_RUN_TIME_ENTRY result<std::uint64_t, std::size_t> judge_packing(const buffer_list& asked,
                                                                         std::span<const std::uint64_t> offsets,
                                                                         const pack_options& options) {
  const std::vector<buffer>& all = asked.buffers;
  if (offsets.size() < all.size()) return error<std::size_t>{.what = fault::no_offset, .nodes = {offsets.size()}};
  std::vector<std::size_t> order;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (const auto found = find_broken_term(asked, at, offsets[at], options)) return *found;
    if (all[at].takes_room()) order.push_back(at);
  }
  std::ranges::sort(order, {}, [&](std::size_t at) { return std::pair(all[at].lower, at); });
  std::vector<ledger> memories(asked.memories);
  std::uint64_t size = 0;
  for (const std::size_t at : order) {
    const std::uint64_t end = offsets[at] + static_cast<std::uint64_t>(all[at].size);
    size = std::max(size, end);
    ledger& owners = memories[asked.terms.empty() ? 0 : asked.terms[at].memory];
    for (const auto [owner, byte] : owners.take(offsets[at], end, at)) {
      if (all[owner].upper > all[at].lower)
        return error<std::size_t>{fault::overlap, {owner, at}, static_cast<std::int64_t>(byte)};
    }
  }
  return size;
}

}  // namespace flowpass::detail::audit
