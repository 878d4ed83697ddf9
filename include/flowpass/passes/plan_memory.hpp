#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/detail/plan_memory/answer.hpp>
#include <flowpass/passes/detail/plan_memory/fit_search.hpp>
#include <flowpass/passes/order.hpp>
#include <flowpass/passes/recompute.hpp>
#include <flowpass/passes/streams.hpp>

namespace flowpass {

/// An order, and the offsets that are safe for it.
template <handle Node>
struct memory_plan {
  sequence<Node> order;
  allocation<Node> arena;
};

/// `order` and then `allocate`. A lower peak need not pack better, so it keeps program order if that has the smaller
/// arena. The errors and the complexity are theirs.
template <graph Graph, bytes_map<edge_ref<node_t<Graph>>> BytesOf,
          memory_options_for<node_t<Graph>> Options = memory_options<>>
constexpr result<memory_plan<node_t<Graph>>, node_t<Graph>> plan_memory(const Graph& input, const BytesOf& bytes_of,
                                                                        const Options& options = {}) {
  using node = node_t<Graph>;
  const auto source = detail::open_to_run(input, options.device_of, options.cluster_of);
  if (!source) return source.error();
  const auto question = detail::memory_question_of(*source, bytes_of, options);
  if (!question) return question.error();
  auto found = detail::find_memory_plan(*source, *question);
  if (!found) return source->named(found.error());
  return memory_plan<node>{detail::sequence_of(*source, found->order),
                           detail::allocation_of(*source, std::move(found->arena))};
}

/// What `plan_memory` needs to know about time, besides the costs.
template <class Share = unset, class Trips = unset, class Taken = unset>
struct speed_options {
  std::optional<std::size_t> streams = 1;  ///< The most on each device. Empty, there is no limit.
  Share share = {};                        ///< How much of its device a node fills, from 0 to 1.
  Trips trips = {};                        ///< How often the body of a `repeat` runs.
  Taken taken = {};                        ///< As for `simulate`.
};

/// One whole plan, so its time and its memory belong together.
template <handle Node, time_value Time>
struct fitted_plan {
  plan<Node> graph;                 ///< With the copies, if any. The streams and the offsets are for this.
  stream_plan<Node, Time> streams;  ///< Also the order of launch. Its own `arena` is empty.
  allocation<Node> arena;
  Time makespan = {};      ///< If waits and transfers take no time.
  Time added_cost = {};    ///< Of all copies...
  std::size_t copies = 0;  ///< ...and their number.
};

namespace detail {

/// A callable of the user's need not be one that can be copied.
template <class Callable>
constexpr auto borrowed(const Callable& callable) {
  if constexpr (given<Callable>) {
    return std::cref(callable);
  } else {
    return unset{};
  }
}

/// The passes that a `fit_search` calls, with the user's answers bound.
template <class Node, class CostOf, class BytesOf, class Memory, class Speed>
struct fit_passes {
  using node = Node;
  using time = answer_t<CostOf, Node>;
  using found_plan = fitted_plan<Node, time>;

  const plan<Node>& source;
  const CostOf& cost_of;
  const BytesOf& bytes_of;
  const Memory& memory;
  const Speed& speed;
  search_cache& cache;  ///< Of `source`.

  static constexpr double ticks_in(time span) { return static_cast<double>(ticks_of(span)); }

  [[nodiscard]] constexpr auto stream_options(std::optional<std::uint64_t> capacity) const {
    return streams_options{.count = speed.streams,
                           .device_of = borrowed(memory.device_of),
                           .effort = memory.effort,
                           .progress = memory.progress,
                           .cluster_of = borrowed(memory.cluster_of),
                           .trips = borrowed(speed.trips),
                           .taken = borrowed(speed.taken),
                           .bytes = borrowed(bytes_of),
                           .capacity = capacity,
                           .alignment = memory.alignment,
                           .result_bytes = borrowed(memory.result_bytes),
                           .may_overwrite = borrowed(memory.may_overwrite),
                           .prefilled = borrowed(memory.prefilled),
                           .scratch_bytes = borrowed(memory.scratch_bytes),
                           .share = borrowed(speed.share)};
  }

  /// With no capacity.
  [[nodiscard]] constexpr double free_makespan() const {
    const streams_options unlimited{.count = speed.streams,
                                    .device_of = borrowed(memory.device_of),
                                    .effort = 0,
                                    .cluster_of = borrowed(memory.cluster_of),
                                    .trips = borrowed(speed.trips),
                                    .taken = borrowed(speed.taken),
                                    .share = borrowed(speed.share)};
    const auto run = streams(source, cost_of, unlimited);
    return run ? ticks_in(run->makespan) : 0;
  }

  [[nodiscard]] constexpr auto copies(std::uint64_t peak) const {
    const memory_options aimed{.result_bytes = borrowed(memory.result_bytes),
                               .device_of = borrowed(memory.device_of),
                               .may_overwrite = borrowed(memory.may_overwrite),
                               .prefilled = borrowed(memory.prefilled),
                               .alignment = memory.alignment,
                               .capacity = peak,
                               .effort = memory.effort,
                               .progress = memory.progress,
                               .cluster_of = borrowed(memory.cluster_of),
                               .scratch_bytes = borrowed(memory.scratch_bytes),
                               .may_recompute = borrowed(memory.may_recompute)};
    return recompute_with<time>(source, cost_of, bytes_of, aimed, cache);
  }

  [[nodiscard]] constexpr result<found_plan, Node> whole(const plan<Node>& graph,
                                                         result<stream_plan<Node, time>, Node> run,
                                                         time added_cost) const {
    if (!run) return run.error();
    allocation<Node> arena = std::exchange(run->arena, std::nullopt).value_or(allocation<Node>{});
    found_plan made{graph, std::move(*run), std::move(arena), time{}, added_cost};
    made.makespan = made.streams.makespan;
    for (id added = source.id_limit(); added < graph.id_limit(); ++added) {
      if (graph.records().nodes[added].copy) ++made.copies;
    }
    return made;
  }

  [[nodiscard]] constexpr result<found_plan, Node> launched(std::uint64_t capacity) const {
    return whole(source, streams_along<time>(source, cost_of, stream_options(capacity), {}, cache), time{});
  }

  [[nodiscard]] constexpr result<found_plan, Node> launched(const recomputation<Node, time>& lean,
                                                            std::uint64_t capacity) const {
    search_cache of_copies;
    return whole(lean.graph,
                 streams_along<time>(lean.graph, cost_of, stream_options(capacity), lean.order.ids, of_copies),
                 lean.added_cost);
  }
};

}  // namespace detail

/// The fastest plan that it finds whose arenas each fit `memory.capacity`: `streams` within it, over a low order, and
/// with `recompute` where that is needed or is faster. With no capacity it makes no copies.
///
/// If nothing fits, the error is `memory_too_small`, with the least capacity that was found, which then succeeds. The
/// other errors are those of the two passes. It has their complexity: mostly it calls each once or twice, and each
/// call reports its own progress.
template <graph Graph, time_map<node_t<Graph>> CostOf, bytes_map<edge_ref<node_t<Graph>>> BytesOf,
          memory_options_for<node_t<Graph>> Options, handle Node = node_t<Graph>,
          optional_share_map<Node> Share = unset, optional_count_map<Node> Trips = unset,
          optional_taken_map<Node> Taken = unset>
constexpr result<fitted_plan<Node, answer_t<CostOf, Node>>, Node> plan_memory(
    const Graph& input, const CostOf& cost_of, const BytesOf& bytes_of, const Options& memory,
    const speed_options<Share, Trips, Taken>& speed = {}) {
  const auto source = detail::open(input, memory.device_of, memory.cluster_of);
  if (!source) return source.error();
  detail::search_cache cache;
  const detail::fit_passes<Node, CostOf, BytesOf, Options, speed_options<Share, Trips, Taken>> passes{
      *source, cost_of, bytes_of, memory, speed, cache};
  return detail::fit_search(passes, memory.capacity.value_or(UINT64_MAX)).run();
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/plan_memory/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
