#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <utility>

#include <flowpass/passes/allocate.hpp>
#include <flowpass/passes/detail/plan_memory/answer.hpp>
#include <flowpass/passes/order.hpp>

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

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/plan_memory/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
