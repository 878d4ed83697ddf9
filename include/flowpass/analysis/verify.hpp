#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <flowpass/analysis/verify/compare.hpp>
#include <flowpass/analysis/verify/identities.hpp>
#include <flowpass/analysis/verify/machine.hpp>
#include <flowpass/analysis/verify/verdict.hpp>

namespace flowpass {

/// Both callables are asked only about nodes of `after`.
template <class CopyOf = unset, class PartOf = unset>
struct verify_options {
  /// For a node that `before` lacks: a std::optional of the node of `before` that it is a clone of.
  CopyOf copy_of = {};
  /// A node's part, as any `handle`. Each part runs its own instance of every loop, and no edge may join two.
  PartOf part_of = {};
  /// Half of these go to counting through the outcomes and, if that does not finish, half to samples.
  std::size_t most_runs = 512;
  std::uint32_t most_trips = 2;  ///< How often a loop may go round.
  std::uint64_t seed = 0;        ///< Of the samples.
};

namespace detail::proof {

/// The part of each node of `source`, which is `input` as a plan.
template <class Graph, class Node, class PartOf = unset>
constexpr std::vector<id> parts_of(const Graph& input, const plan<Node>& source, const PartOf& part_of = {}) {
  std::vector<id> parts = ask_devices(source, part_of);
  if constexpr (!given<PartOf> && planned<Graph> && requires { input.part_of(node_id{}); }) {
    for (id node = 0; node < source.id_limit(); ++node) {
      if (access::graph(source).live(node)) parts[node] = static_cast<id>(input.part_of(node));
    }
  }
  return parts;
}

inline constexpr int deepest_nest = 10;

constexpr bool nests_too_deeply(const program& code) {
  return std::ranges::any_of(code.frames, [&](const auto& frame) {
    int depth = 0;
    for (id around = frame.parent; around != none && depth <= deepest_nest; around = code.frames[around].parent)
      ++depth;
    return depth > deepest_nest;
  });
}

/// Runs two programs side by side, under one set of outcomes after another.
class trial {
 public:
  constexpr trial(const program& before, const program& after, id most_trips)
      : shared{.last_iteration = most_trips},
        found(compare_wiring(before, after)),
        before_(before, shared),
        after_(after, shared) {}

  constexpr void explore(std::size_t most_runs, std::uint64_t seed) {
    while (is_open() && !exhaustive && runs < std::max<std::size_t>(most_runs / 2, 1)) {
      run_once();
      exhaustive = is_open() && !shared.answers.advance();
    }
    for (std::size_t sample = 0; is_open() && !exhaustive && runs < most_runs; ++sample) {
      shared.answers.draw(seed, sample);
      run_once();
    }
  }

  world shared;
  finding found;
  std::size_t runs = 0;
  bool exhaustive = false;
  bool too_long = false;

 private:
  [[nodiscard]] constexpr bool is_open() const { return !found && !too_long; }

  constexpr void run_once() {
    ++runs;
    const trace& old = before_.run();
    too_long = old.too_long;
    if (too_long) return;
    const trace& now = after_.run();
    too_long = now.too_long;
    if (!too_long) found = comparison(old, now).first_difference();
  }

  machine before_;
  machine after_;
};

/// The difference that a trial found, in the user's handles.
template <class Node>
constexpr witness<Node> witness_of(const difference& found, const world& shared, const plan<Node>& before,
                                   const plan<Node>& after) {
  const auto in_handles = [&](site at) {
    const plan<Node>& source = at.node->in_after ? after : before;
    occurrence<Node> named{source.handle_of(at.node->source), shared.iterations.spelt_out(at.iteration)};
    if (at.node->source >= access::graph(source).user_nodes) named.added = at.node->role;
    return named;
  };
  witness<Node> shown{.what = found.what};
  for (const site at : {found.first, found.second}) {
    if (at.node != nullptr) shown.nodes.push_back(in_handles(at));
  }
  std::vector<decision> decisions = shared.answers.decisions();
  std::sort(decisions.begin(), decisions.end(), [&](const decision& left, const decision& right) {
    const std::vector<id> first = shared.iterations.spelt_out(left.at.iteration);
    const std::vector<id> second = shared.iterations.spelt_out(right.at.iteration);
    return first != second ? first < second : left.at.node->is.name < right.at.node->is.name;
  });
  for (const decision& it : decisions) {
    shown.outcomes.push_back({in_handles(it.at), it.at.node->role, it.value});
  }
  return shown;
}

template <class Node>
constexpr verdict<Node> invalid(const error<Node>& why) {
  return {.witness = witness<Node>{.what = loss::invalid, .invalid = why}};
}

}  // namespace detail::proof

/// Checks that `after` keeps the meaning of `before`, by running both on symbolic values: the same effects on the same
/// values, the same keep nodes, every guaranteed order, and termination. docs/verify.md says what that proves. It
/// shares no logic with the passes. Nodes correspond by handle, and a `partitioned` plan brings its own parts.
///
/// An invalid `after` is rejected. It is an error if `before` is invalid, or `too_deep` if loops nest too deeply to
/// unroll. A run takes linear memory, and at worst linear time for each 64 effects and keep nodes.
template <graph Before, graph After, class CopyOf = unset, class PartOf = unset>
  requires std::same_as<node_t<Before>, node_t<After>> && optional_device_map<PartOf, node_t<After>>
constexpr result<verdict<node_t<Before>>, node_t<Before>> verify(const Before& before, const After& after,
                                                                 const verify_options<CopyOf, PartOf>& options = {}) {
  namespace proof = detail::proof;
  using Node = node_t<Before>;
  const auto first = detail::numbered(before);
  if (!first) return first.error();
  const std::vector<proof::identity> known = proof::own_identities(detail::access::graph(*first));
  const auto old = proof::compile(detail::access::graph(*first), known, proof::parts_of(before, *first));
  if (!old) return detail::named(*first, old.error());

  if (proof::nests_too_deeply(*old)) return error<Node>{.what = fault::too_deep};

  const auto second = detail::numbered(after);
  if (!second) return proof::invalid(second.error());
  auto now =
      proof::compile(detail::access::graph(*second), proof::matched_identities(*first, known, *second, options.copy_of),
                     proof::parts_of(after, *second, options.part_of));
  if (!now) return proof::invalid(detail::named(*second, now.error()));
  for (proof::instruction& it : now->nodes) it.in_after = true;

  proof::trial held(*old, *now, options.most_trips);
  held.explore(options.most_runs, options.seed);
  if (held.too_long) return error<Node>{.what = fault::too_deep};
  if (held.found)
    return verdict<Node>{.witness = proof::witness_of(*held.found, held.shared, *first, *second), .runs = held.runs};
  return verdict<Node>{.exhaustive = held.exhaustive, .runs = held.runs};
}

}  // namespace flowpass
