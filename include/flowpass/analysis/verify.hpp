#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/verify/declarations.hpp>
#include <flowpass/analysis/detail/verify/matches.hpp>
#include <flowpass/analysis/verify/verdict.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass {

/// Gives for an `Argument` a std::optional of a `Node`, or is `unset`.
template <class F, class Argument, class Node>
concept optional_node_map = !given<F> || std::convertible_to<answer_t<F, Argument>, std::optional<Node>>;

/// The callables are asked only about nodes of `after`.
template <class CopyOf = unset, class OriginalOf = unset, class PartOf = unset, class ClusterOf = unset>
struct verify_options {
  /// For a node that `before` lacks: a std::optional of the node of `before` that it is a clone of.
  CopyOf copy_of = {};
  /// Where `after` has new handles, of any type: a std::optional of the node of `before` that each is, or is a clone
  /// of.
  OriginalOf original_of = {};
  /// A node's part, as any `handle`. Each part runs its own instance of every loop, and no edge may join two.
  PartOf part_of = {};
  ClusterOf cluster_of = {};  ///< No cluster may wait for itself.
  /// Half of these go to counting through the outcomes and, if that does not finish, half to samples.
  std::size_t most_runs = 512;
  std::uint32_t most_trips = 2;  ///< How often a loop may go round.
  std::uint64_t seed = 0;        ///< Of the samples.
};

namespace detail::proof {

template <class Node>
constexpr witness<Node> in_handles(const witness<culprit>& found, const auto& name) {
  if (found.invalid) return invalid_witness<Node>(*found.invalid, name);
  const auto named = [&](const occurrence<culprit>& at) {
    return occurrence<Node>{name(at.node), at.iteration, at.added};
  };
  witness<Node> shown{.what = found.what};
  for (const occurrence<culprit>& at : found.nodes) shown.nodes.push_back(named(at));
  for (const branch_outcome<culprit>& outcome : found.outcomes) {
    shown.outcomes.push_back({named(outcome.at), outcome.role, outcome.value});
  }
  return shown;
}

template <class Node, class Other>
constexpr verdict<Node> in_handles(const verdict<culprit>& found, const plan<Node>& before, const plan<Other>& after) {
  const auto name = [&](culprit blamed) -> const Node& {
    if constexpr (std::same_as<Node, Other>) {
      if (blamed.in_after) return after.handle_of(blamed.node);
    }
    return before.handle_of(blamed.node);
  };
  verdict<Node> named{.exhaustive = found.exhaustive, .runs = found.runs};
  if (found.witness) named.witness.emplace(in_handles<Node>(*found.witness, name));
  for (const culprit untested : found.never_live) named.never_live.push_back(name(untested));
  return named;
}

}  // namespace detail::proof

/// Checks that `after` keeps the meaning of `before`, by running both on symbolic values: the same effects on the same
/// values, the same keep nodes, every guaranteed order, and termination. docs/verify.md says what that proves. It
/// shares no logic with the rewrites. Nodes correspond by handle, and a `partitioned` plan brings its own parts.
///
/// A `result` hands its error on. An invalid `after` is rejected. It is an error if `before` is invalid, or `too_deep`
/// if loops nest too deeply to unroll. A run takes linear memory, and at worst linear time for each 64 effects and keep
/// nodes.
template <graph Before, graph After, handle Node = node_t<Before>, handle Other = node_t<After>,
          optional_node_map<Other, Node> CopyOf = unset, optional_node_map<Other, Node> OriginalOf = unset,
          optional_device_map<Other> PartOf = unset, optional_cluster_map<Other> ClusterOf = unset>
  requires(given<OriginalOf> ? !given<CopyOf> : std::same_as<Node, Other>)
constexpr result<verdict<Node>, Node> verify(
    const Before& before, const After& after,
    const verify_options<CopyOf, OriginalOf, PartOf, ClusterOf>& options = {}) {
  namespace proof = detail::proof;
  const auto first = detail::numbered(before);
  if (!first) return first.error();
  if constexpr (std::same_as<Node, Other>) {
    if (const auto failed = detail::first_error<Node>(after, options.part_of, options.cluster_of)) return *failed;
  }
  std::vector<node_id> parts_before = proof::parts_of(detail::without_result(before), *first);
  const auto second = detail::numbered(after);
  if (!second) {
    if (const auto found = proof::find_fault(*first, parts_before)) return first->named(*found);
    return proof::invalid<Node>(second.error(), [&](const Other& node) -> std::optional<Node> {
      if constexpr (given<OriginalOf>) {
        return second.error().what == fault::unknown_node ? std::optional<Node>()
                                                          : std::invoke(options.original_of, node);
      } else {
        return node;
      }
    });
  }
  if (const auto failed = detail::first_error<Other>(options.part_of, options.cluster_of))
    return error<Node>{.what = failed->what};  // Its culprits are of another type.
  proof::question question{.parts_before = std::move(parts_before),
                           .parts_after = proof::parts_of(detail::without_result(after), *second, options.part_of),
                           .matches = {},
                           .has_new_handles = given<OriginalOf>,
                           .clusters = sites(*second, unset{}, options.cluster_of),
                           .most_runs = options.most_runs,
                           .most_trips = options.most_trips,
                           .seed = options.seed};
  if constexpr (given<OriginalOf>) {
    question.matches = proof::matches_by_map(*first, *second, options.original_of);
  } else {
    question.matches = proof::matches_by_handle(*first, *second, options.copy_of);
  }
  const auto found = proof::judge(*first, *second, question);
  if (!found.has_value()) return first->named(found.error());
  return proof::in_handles(*found, *first, *second);
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/analysis/detail/verify/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
