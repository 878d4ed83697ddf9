#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <utility>

#include <flowpass/passes/allocate.hpp>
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
  const auto source = detail::open(input);
  if (!source) return source.error();
  auto found = order(*source, bytes_of, options);
  if (!found) return found.error();
  auto arena = allocate(*source, *found, bytes_of, options);
  if (found->peak < found->listed_peak && (!arena || arena->size > found->listed_peak)) {
    sequence<node> listed = program_order(*source, options.cluster_of).value();
    auto other = allocate(*source, listed, bytes_of, options);
    if (other && (!arena || other->size < arena->size)) return memory_plan<node>{std::move(listed), std::move(*other)};
  }
  if (!arena) return arena.error();
  return memory_plan<node>{std::move(*found), std::move(*arena)};
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
