#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <flowpass/core/detail/nesting.hpp>
#include <flowpass/core/sequence.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass {

/// The nodes with each after all its inputs, back edges aside, and each recv after its send. An owner's contents come
/// just before it. It depends only on the order in which the graph was described and edited, and before any edit is
/// breadth-first. Linear time, and an indexed graph's successors are read in place. Fails as `validate` does.
template <graph Graph>
constexpr result<sequence<node_t<Graph>>, node_t<Graph>> topological_order(const Graph& input) {
  using Node = node_t<Graph>;
  if constexpr (detail::plain_graph<Graph>) {
    return detail::with_lists<detail::lists_wanted::successors>(
        input, [](const auto& opened) -> result<sequence<Node>, Node> {
          std::vector<node_id> order = detail::kahn_order(opened.lists);
          if (order.size() < opened.lists.size()) return opened.fault_in_lists();
          return detail::sequence_of(opened.handles, std::move(order));
        });
  } else {
    const auto source = detail::open(input);
    if (!source) return source.error();
    const topology& numbered = source->records();
    if (!numbered.has_bodies()) return detail::sequence_of(*source, source->order());
    const std::vector<node_id> order = detail::nested(numbered, source->order());
    return detail::sequence_of(*source, order);
  }
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
