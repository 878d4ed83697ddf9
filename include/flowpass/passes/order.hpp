#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/memory_options.hpp>
#include <flowpass/core/sequence.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/detail/order/answer.hpp>

namespace flowpass {

/// The nodes in the order to run them. A peak is the most bytes that are alive on any one device at any one step.
template <handle Node>
struct ordering : sequence<Node> {
  std::uint64_t peak = 0;
  std::uint64_t lower_bound = 0;  ///< No order has a lower peak.
  std::uint64_t listed_peak = 0;  ///< That of program order.
};

/// Finds an order with a low peak of memory, which keeps every edge and dependency. It is program order unless another
/// is better. Constants and variables are not counted. An owner comes just after its bodies, one after another.
///
/// The search ends as soon as it meets its lower bound, which on a small or narrow graph is mostly the least peak
/// itself. The errors are `has_loop`, `bad_size`, `buffers_overflow`, `bad_alignment`, `cluster_apart` and
/// `cluster_cycle`. It takes linear memory and at most 16 MB more, and besides its steps a `transitive_reduction` and
/// O(edges log nodes).
template <graph Graph, bytes_map<edge_ref<node_t<Graph>>> BytesOf,
          memory_options_for<node_t<Graph>> Options = memory_options<>>
constexpr result<ordering<node_t<Graph>>, node_t<Graph>> order(const Graph& input, const BytesOf& bytes_of,
                                                               const Options& options = {}) {
  const auto source = detail::open_to_run(input, options.device_of, options.cluster_of);
  if (!source) return source.error();
  const auto question = detail::memory_question_of(*source, bytes_of, options);
  if (!question) return question.error();
  const auto found = detail::find_order(*source, *question);
  if (!found) return source->named(found.error());
  return ordering<node_t<Graph>>{detail::sequence_of(*source, found->nodes), found->peak, found->bound,
                                 found->listed_peak};
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/order/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
