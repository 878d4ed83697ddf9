#pragma once

// Judges of an order, streams and offsets, yours or ours. They share nothing with the passes that make such plans.

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/check/question.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/launches.hpp>

namespace flowpass {

/// Gives the offset of one output of a node, as an integer or a std::optional of one. The `result` of `allocate` is
/// one too, whose error is then handed on.
template <class F, class Node>
concept offset_map =
    std::is_invocable_r_v<std::optional<std::uint64_t>, const detail::without_result_t<F>&, const Node&, int>;

namespace detail::audit {

template <class Node, class OffsetOf>
std::optional<std::uint64_t> offset_of(const plan<Node>& source, value made, const OffsetOf& offsets) {
  if constexpr (requires { offsets.block_at(made.maker, made.output); }) {
    // Only an allocation knows the nodes that a plan added.
    if (made.maker >= source.records().user_nodes) {
      const auto* const found = offsets.block_at(made.maker, made.output);
      return found == nullptr ? std::nullopt : std::optional(found->offset);
    }
  }
  if (made.maker >= source.records().user_nodes) return {};
  return std::invoke(offsets, source.handle_of(made.maker), made.output);
}

template <class Node, class OffsetOf>
std::optional<std::vector<listed_copy>> copies_of([[maybe_unused]] const plan<Node>& source,
                                                  [[maybe_unused]] const OffsetOf& offsets) {
  if constexpr (requires { offsets.copies.front().gathers; }) {
    std::vector<listed_copy> listed;
    listed.reserve(offsets.copies.size());
    for (const auto& copy : offsets.copies) {
      listed.push_back({source.id_of(copy.owner), copy.body, copy.when == decltype(copy.when)::entry, copy.output,
                        copy.from, copy.to, copy.size, copy.gathers});
    }
    return listed;
  } else {
    return {};
  }
}

}  // namespace detail::audit

/// Checks that `run` has each node once, after all that it needs, that it keeps each cluster whole, and if it has
/// streams, that they and their waits enforce every edge and dependency. Only the order within each body counts.
/// Returns the number of steps. The errors are `unknown_node`, `not_listed_once`, `out_of_order`, `not_enforced`,
/// `split_cluster`, `cluster_apart`, `body_apart` and `cluster_cycle`. O(n log n) for n nodes and edges, and at worst
/// one more pass over them for each stream.
template <graph Graph, launch_order<node_t<Graph>> Run, optional_cluster_map<node_t<Graph>> ClusterOf = unset>
result<std::size_t, node_t<Graph>> check_order(const Graph& input, const Run& run, const ClusterOf& cluster_of = {}) {
  const auto source = detail::open_to_run(input, cluster_of);
  if (!source) return source.error();
  auto given = detail::number_run(*source, run);
  if (!given) return given.error();
  auto step_count = detail::audit::judge_order(*source, std::move(*given), sites(*source, unset{}, cluster_of));
  if (!step_count) return source->named(step_count.error());
  return std::move(*step_count);
}

/// Checks that under `run`, at any pace of its streams or devices, no two storages that may be alive together share a
/// byte. `offset_of` is asked about each output that makes storage, and about `scratch`. Of an `allocation`
/// it checks the copies too. Returns the size of the largest arena, or `no_offset`, `bad_offset`, `overlap`, `bad_copy`
/// or an error of `allocate`. O(n log n) for n nodes and edges, and at worst one
/// more pass over them for each stream or device.
template <graph Graph, launch_order<node_t<Graph>> Run, offset_map<node_t<Graph>> OffsetOf,
          bytes_map<edge_ref<node_t<Graph>>> BytesOf, memory_options_for<node_t<Graph>> Options = memory_options<>>
result<std::uint64_t, node_t<Graph>> check_arena(const Graph& input, const Run& run, const OffsetOf& offset_of,
                                                 const BytesOf& bytes_of, const Options& options = {}) {
  const auto source = detail::open_to_run(input, run, offset_of, options.device_of, options.cluster_of);
  if (!source) return source.error();
  if (!detail::is_alignment(options.alignment)) return error<node_t<Graph>>{.what = fault::bad_alignment};
  if (const auto found = detail::find_loop(source->records())) return source->named(*found);
  auto given = detail::number_run(*source, run);
  if (!given) return given.error();
  auto answers = detail::memory_answers_of(*source, bytes_of, options);
  if (!answers) return answers.error();
  const auto offset_of_value = [&](value made) {
    return detail::audit::offset_of(*source, made, detail::without_result(offset_of));
  };
  auto size =
      detail::audit::judge_arena(*source, std::move(*given),
                                 {.answers = std::move(*answers),
                                  .where = sites(*source, options.device_of, options.cluster_of),
                                  .rules = {options.alignment, options.capacity},
                                  .offset_of = offset_of_value,
                                  .copies = detail::audit::copies_of(*source, detail::without_result(offset_of))});
  if (!size) return source->named(size.error());
  return std::move(*size);
}

/// Checks the offsets of buffers, with their alignments, fixed offsets and memories. Returns the size of the largest
/// arena, or `no_offset`, `bad_offset`, `offset_moved`, `overlap` or an error of `pack`. O(n log n).
template <buffer_range Buffers>
result<std::uint64_t, std::size_t> check_packing(Buffers&& buffers, std::span<const std::uint64_t> offsets,
                                                 const pack_options& options = {}) {
  const auto asked = detail::checked_buffers(buffers, options.alignment);
  if (!asked) return asked.error();
  return detail::audit::judge_packing(*asked, offsets, options);
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/analysis/detail/check/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
