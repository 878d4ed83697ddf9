#pragma once

// Judges of an order, streams and offsets, yours or ours. They share nothing with the passes that make such plans.

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/check/arena.hpp>
#include <flowpass/core/detail/frame_table.hpp>

namespace flowpass {

/// Gives the offset of one output of a node, as an integer or a std::optional of one.
template <class F, class Node>
concept offset_map = std::is_invocable_r_v<std::optional<std::uint64_t>, const F&, const Node&, int>;

namespace detail::audit {

/// Streams and waits alone must keep each edge. A node without a stream is taken to keep its own.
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

/// The greatest size on the edges of an output, or nothing if the user's answer is none.
template <class Node, class BytesOf>
std::optional<std::uint64_t> size_on_edges(const plan<Node>& source, const output_record& it, const BytesOf& bytes_of) {
  std::uint64_t most = 0;
  for (const id edge : it.edges) {
    const plan_edge carrier = source.edge(edge);
    const id origin = carrier.origin == none ? carrier.source_origin : carrier.origin;
    if (origin == none) continue;
    const std::optional<std::uint64_t> size = as_size<std::uint64_t>(std::invoke(bytes_of, source.user_edge(origin)));
    if (!size) return {};
    most = std::max(most, *size);
  }
  return most;
}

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

/// A launch order that keeps each cluster whole.
struct clustered_run {
  numbered_run run;
  cluster_table clusters;
};

template <class Node, class Run>
result<clustered_run, Node> ask_clustered_run(const plan<Node>& source, const Run& run, const sites& where) {
  auto given = ask_run(source, run);
  if (!given) return given.error();
  auto clusters = clusters_of(source, where);
  if (!clusters) return source.named(clusters.error());
  if (const auto units = keep_clusters_whole(source, *given, *clusters); !units) return source.named(units.error());
  return clustered_run{std::move(*given), std::move(*clusters)};
}

}  // namespace detail::audit

/// Checks that `run` has each node once, after all that it needs, that it keeps each cluster whole, and if it has
/// streams, that they and their waits enforce every edge and dependency. Returns the number of steps. The errors are
/// `unknown_node`, `not_listed_once`, `out_of_order`, `not_enforced`, `split_cluster`, `cluster_apart` and
/// `cluster_cycle`. O(n log n) for n nodes and edges, and at worst one more pass over them for each stream.
template <graph Graph, launch_order<node_t<Graph>> Run, optional_cluster_map<node_t<Graph>> ClusterOf = unset>
result<std::size_t, node_t<Graph>> check_order(const Graph& input, const Run& run, const ClusterOf& cluster_of = {}) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  const auto given = detail::audit::ask_clustered_run(*source, run, sites(*source, unset{}, cluster_of));
  if (!given) return given.error();
  if (given->run.stream.empty()) return given->run.order.size();
  if (const auto found = detail::audit::find_unenforced(*source, given->run, given->clusters))
    return source->named(*found);
  return given->run.order.size();
}

/// Checks that under `run`, at any pace of its streams or devices, no two storages that may be alive together share a
/// byte. `offset_of` is asked about each output that makes storage. Returns the size of the largest arena, or
/// `no_offset`, `bad_offset`, `overlap` or an error of `allocate`. O(n log n) for n nodes and edges, and at worst one
/// more pass over them for each stream or device.
template <graph Graph, launch_order<node_t<Graph>> Run, offset_map<node_t<Graph>> OffsetOf,
          bytes_map<edge_ref<node_t<Graph>>> BytesOf, memory_options_for<node_t<Graph>> Options = memory_options<>>
result<std::uint64_t, node_t<Graph>> check_arena(const Graph& input, const Run& run, const OffsetOf& offset_of,
                                                 const BytesOf& bytes_of, const Options& options = {}) {
  const auto source = detail::open(input);
  if (!source) return source.error();
  if (!detail::is_alignment(options.alignment)) return error<node_t<Graph>>{.what = fault::bad_alignment};
  if (const auto found = detail::find_loop(source->records())) return source->named(*found);
  const sites where(*source, options.device_of, options.cluster_of);
  const auto given = detail::audit::ask_clustered_run(*source, run, where);
  if (!given) return given.error();
  const auto answers = detail::ask_memory_options(*source, options);
  if (!answers) return answers.error();

  detail::audit::storage_walk walk(*source, answers->results);
  for (detail::audit::output_record& output : walk.outputs) {
    const auto size = detail::audit::size_on_edges(*source, output, bytes_of);
    if (!size) return source->named({.what = fault::bad_size, .nodes = {output.made.maker}});
    output.bytes = std::max(output.bytes, *size);
  }
  std::vector<detail::audit::claim> claims;
  for (node_id at = 0; at < walk.outputs.size(); ++at) {
    const value made = walk.outputs[at].made;
    if (walk.outputs[at].is_view || walk.outputs[at].is_variable) continue;
    const std::uint64_t size = walk.size_of(at);
    if (size == 0 || source->records().role_of(made.maker) == role::constant) continue;
    auto [edges, stays] = walk.uses_of(at);
    const auto whole = detail::byte_counter{options.alignment}.add(size).value_or(INT64_MAX);
    claims.push_back({made, size, static_cast<std::uint64_t>(whole), detail::audit::offset_of(*source, made, offset_of),
                      answers->prefilled[made.maker], std::move(edges), stays});
  }

  std::vector<std::uint32_t> device(source->id_limit(), 0);
  for (const node_id node : given->run.order) device[node] = where.device(node);
  auto size = detail::audit::arena_audit(*source, given->run, device, given->clusters, answers->may_overwrite)
                  .run(std::move(claims), {options.alignment, options.capacity});
  if (!size) return source->named(size.error());
  return std::move(*size);
}

/// Checks the offsets of buffers. Returns the size of the arena, or `no_offset`, `bad_offset`, `overlap` or an error of
/// `pack`. O(n log n).
template <buffer_range Buffers>
result<std::uint64_t, std::size_t> check_packing(Buffers&& buffers, std::span<const std::uint64_t> offsets,
                                                 const pack_options& options = {}) {
  const auto asked = detail::ask_buffers(buffers, options.alignment);
  if (!asked) return asked.error();
  const std::vector<buffer>& all = *asked;
  if (offsets.size() < all.size()) return error<std::size_t>{.what = fault::no_offset, .nodes = {offsets.size()}};
  std::vector<std::size_t> order;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (all[at].takes_room()) order.push_back(at);
  }
  std::ranges::sort(order, {}, [&](std::size_t at) { return std::pair(all[at].lower, at); });
  detail::audit::ledger owners;
  std::uint64_t size = 0;
  for (const std::size_t at : order) {
    const auto bytes = static_cast<std::uint64_t>(all[at].size);
    if (!detail::audit::is_in_bounds(offsets[at], bytes, options))
      return error<std::size_t>{fault::bad_offset, {at}, static_cast<std::int64_t>(offsets[at])};
    size = std::max(size, offsets[at] + bytes);
    for (const auto [owner, byte] : owners.take(offsets[at], offsets[at] + bytes, at)) {
      if (all[owner].upper > all[at].lower)
        return error<std::size_t>{fault::overlap, {owner, at}, static_cast<std::int64_t>(byte)};
    }
  }
  return size;
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
