#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <flowpass/analysis/verify/verdict.hpp>
#include <flowpass/core/callables.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail::proof {

/// What a node of the second graph is in the first.
struct match {
  id original = none;
  bool is_copy = false;
};

struct question {
  std::vector<id> parts_before;
  std::vector<id> parts_after;
  std::vector<match> matches;
  bool has_new_handles = false;  ///< Then the matches do not tell a node from its copies.
  sites clusters;                ///< Of the second graph.
  std::size_t most_runs = 0;
  std::uint32_t most_trips = 0;
  std::uint64_t seed = 0;
};

/// A node of either graph. Where the second has new handles, it is always of the first.
struct culprit {
  id node = none;
  bool in_after = false;
};

/// The witness of an invalid graph. `name` gives a culprit's handle in the first graph, if it has one.
template <class Node, class Culprit, class Name>
constexpr witness<Node> invalid_witness(const error<Culprit>& why, const Name& name) {
  error<Node> named{.what = why.what, .number = why.number};
  for (const Culprit& node : why.nodes) {
    if (const std::optional<Node> handle = name(node)) named.nodes.push_back(*handle);
  }
  return {.what = loss::invalid, .invalid = named};
}

template <class Node, class Culprit, class Name>
constexpr verdict<Node> invalid(const error<Culprit>& why, const Name& name) {
  return {.witness = invalid_witness<Node>(why, name)};
}

/// Why a graph cannot be the first of a comparison, if it cannot.
FLOWPASS_ENTRY std::optional<error<id>> find_fault(const basic_plan& before, const std::vector<id>& parts);

FLOWPASS_ENTRY result<verdict<culprit>, id> judge(const basic_plan& before, const basic_plan& after,
                                                  const question& asked);

}  // namespace flowpass::detail::proof
