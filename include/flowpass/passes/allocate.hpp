#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <optional>
#include <utility>

#include <flowpass/analysis/program_order.hpp>
#include <flowpass/core/launches.hpp>
#include <flowpass/core/memory_options.hpp>
#include <flowpass/passes/allocate/allocation.hpp>
#include <flowpass/passes/detail/allocate/answer.hpp>

namespace flowpass {

/// Gives each storage an offset in the arena of its maker's device, so that two that may be alive together share no
/// byte.
///
/// `run` is what `order` or `streams` gives, or any range of the nodes. Without streams each device runs its nodes
/// one after another, at its own pace. The search ends as soon as it meets its lower bound, or with a capacity as soon
/// as all fits. The errors are those of `order` and `pack`, and `not_listed_once`, `out_of_order` and `split_cluster`.
/// It takes O(n log n) time and memory for n nodes and edges, besides its steps.
template <graph Graph, launch_order<node_t<Graph>> Run, bytes_map<edge_ref<node_t<Graph>>> BytesOf,
          memory_options_for<node_t<Graph>> Options = memory_options<>>
constexpr result<allocation<node_t<Graph>>, node_t<Graph>> allocate(const Graph& input, const Run& run,
                                                                    const BytesOf& bytes_of,
                                                                    const Options& options = {}) {
  const auto source = detail::open_to_run(input, options.device_of, options.cluster_of);
  if (!source) return source.error();
  const auto question = detail::memory_question_of(*source, bytes_of, options);
  if (!question) return question.error();
  auto given = detail::number_run(*source, run);
  if (!given) return given.error();
  auto found = detail::find_allocation(*source, *question, std::move(*given));
  if (!found) return source->named(found.error());
  return detail::allocation_of(*source, std::move(*found));
}

/// The same for program order, in which a cluster waits until all its members can run.
template <graph Graph, bytes_map<edge_ref<node_t<Graph>>> BytesOf,
          memory_options_for<node_t<Graph>> Options = memory_options<>>
constexpr result<allocation<node_t<Graph>>, node_t<Graph>> allocate(const Graph& input, const BytesOf& bytes_of,
                                                                    const Options& options = {}) {
  const auto source = detail::open_to_run(input, options.device_of, options.cluster_of);
  if (!source) return source.error();
  const auto question = detail::memory_question_of(*source, bytes_of, options);
  if (!question) return question.error();
  auto found = detail::find_allocation(*source, *question, std::nullopt);
  if (!found) return source->named(found.error());
  return detail::allocation_of(*source, std::move(*found));
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/allocate/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
