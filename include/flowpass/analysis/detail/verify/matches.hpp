#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <flowpass/analysis/detail/verify/declarations.hpp>

namespace flowpass::detail::proof {

/// The part of each node of `source`, which is `input` as a plan.
template <class Graph, class Node, class PartOf = unset>
constexpr std::vector<id> parts_of([[maybe_unused]] const Graph& input, const plan<Node>& source,
                                   const PartOf& part_of = {}) {
  const sites where(source, part_of);
  std::vector<id> parts(source.id_limit(), 0);
  for (id node = 0; node < source.id_limit(); ++node) {
    if (!source.records().live(node)) continue;
    if constexpr (!given<PartOf> && planned<Graph> && requires { input.part_of(node); }) {
      parts[node] = static_cast<id>(input.part_of(node));
    } else {
      parts[node] = where.device(node);
    }
  }
  return parts;
}

/// The node of `before` that `node` of `after` is, or `none`.
template <class Node>
constexpr id counterpart(const plan<Node>& before, const plan<Node>& after, id node) {
  const topology& first = before.records();
  const topology& second = after.records();
  const id origin = before.id_of(after.handle_of(node));
  if (node < second.user_nodes) return origin;
  if (node < first.user_nodes || node >= first.node_count()) return none;
  const node_record& old = first.nodes[node];
  return old.origin == origin && old.added == second.nodes[node].added && old.copy == second.nodes[node].copy ? node
                                                                                                              : none;
}

/// The node of `before` that `node` of `after` is a copy of, or `none`.
template <class Node, class CopyOf>
constexpr id original(const plan<Node>& before, const plan<Node>& after, id node, const CopyOf& copy_of) {
  const topology& graph = after.records();
  if (node >= graph.user_nodes && !graph.nodes[node].copy) return none;
  const id same = before.id_of(after.handle_of(node));
  if constexpr (given<CopyOf>) {
    if (same != none) return same;
    const std::optional<Node> named = std::invoke(copy_of, after.handle_of(node));
    if (named) return before.id_of(*named);
  }
  return same;
}

/// Where both graphs have the same handles.
template <class Node, class CopyOf>
constexpr std::vector<match> matches_by_handle(const plan<Node>& before, const plan<Node>& after,
                                               const CopyOf& copy_of) {
  std::vector<match> found(after.id_limit(), match{});
  for (id node = 0; node < after.id_limit(); ++node) {
    found[node].original = counterpart(before, after, node);
    if (found[node].original == none) found[node] = {original(before, after, node, copy_of), true};
  }
  return found;
}

/// Where only `original_of` relates the handles.
template <class Node, class Other, class OriginalOf>
constexpr std::vector<match> matches_by_map(const plan<Node>& before, const plan<Other>& after,
                                            const OriginalOf& original_of) {
  const topology& graph = after.records();
  std::vector<match> found(after.id_limit(), match{});
  for (id node = 0; node < after.id_limit(); ++node) {
    if (node >= graph.user_nodes && !graph.nodes[node].copy) continue;
    const std::optional<Node> named = std::invoke(original_of, after.handle_of(node));
    if (named) found[node].original = before.id_of(*named);
  }
  return found;
}

}  // namespace flowpass::detail::proof
