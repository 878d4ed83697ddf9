#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <flowpass/analysis/verify/verdict.hpp>
#include <flowpass/io/messages.hpp>

namespace flowpass {
namespace detail {

constexpr std::string_view pattern_of(loss what) {
  switch (what) {
    case loss::invalid:
      return "the rewritten graph is invalid: ";
    case loss::joins_parts:
      return "the edge @* joins two parts";
    case loss::enter_feeds_merge:
      return "the merge @0 now reads the enter @1 directly";
    case loss::waits_for_ever:
      return "@0 waits for ever";
    case loss::never_received:
      return "what @0 sends is never received";
    case loss::never_stops:
      return "@0 goes on, so its loop no longer stops";
    case loss::no_longer_runs:
      return "@0 no longer fires";
    case loss::now_runs:
      return "@0 now runs";
    case loss::now_dead:
      return "@0 is now dead";
    case loss::runs_twice:
      return "@0 now runs twice";
    case loss::other_value:
      return "@0 gets other values";
    case loss::order:
      return "@0 no longer waits for @1";
    case loss::kept_order:
      return "@0 no longer waits for @1, as a kept edge demands";
    case loss::early_read:
      return "@0 may now read its variable before @1";
    case loss::late_read:
      return "@0 may now run before @1 reads its variable";
    case loss::two_reads:
      return "@0 and @1 no longer share one read of their variable";
    case loss::writes_copy:
      return "@0 now gets a copy of what it may write";
    case loss::now_writes:
      return "@0 now writes what it only read";
    case loss::now_written:
      return "the storage of @0 is now written";
    case loss::keep:
      return "@0 is no longer kept";
    case loss::loop_invariant:
      return "@0 now gives its value to other iterations";
    case loss::channel:
      return "@0 is now on another channel";
    case loss::cluster_cycle:
      return "the cluster of @0 waits for itself, through @1";
    case loss::delay:
      return "@0 may now start too soon after @1";
    case loss::body:
      return "@0 has moved into or out of a body";
  }
  return "";
}

template <class Node, class NameOf>
std::string in_words(const occurrence<Node>& it, const NameOf& name_of) {
  std::string text = it.added ? "the " + std::string(role_name(*it.added)) + " for '" : "'";
  text += to_text(std::invoke(name_of, it.node)) + "'";
  for (std::size_t at = 0; at < it.iteration.size(); ++at) {
    text += (at == 0 ? " in iteration " : ".") + std::to_string(it.iteration[at]);
  }
  return text;
}

template <class Node, class NameOf>
std::string in_words(const std::vector<branch_outcome<Node>>& outcomes, const NameOf& name_of) {
  std::string text;
  for (std::size_t at = 0; at < std::min(outcomes.size(), most_culprits_shown); ++at) {
    const branch_outcome<Node>& it = outcomes[at];
    text += (at == 0 ? ", when " : " and ") + in_words(it.at, name_of);
    if (it.role == role::recv) {
      text += it.value ? " gets a value" : " gets a dead message";
    } else {
      text += it.value ? " is true" : " is false";
    }
  }
  if (outcomes.size() <= most_culprits_shown) return text;
  return text + " (and " + std::to_string(outcomes.size() - most_culprits_shown) + " more)";
}

template <class Node, class NameOf>
std::string untested(const std::vector<Node>& nodes, const NameOf& name_of) {
  std::string text;
  for (std::size_t at = 0; at < std::min(nodes.size(), most_culprits_shown); ++at) {
    text += (at == 0 ? "; never live, so not checked: '" : ", '") + to_text(std::invoke(name_of, nodes[at])) + "'";
  }
  if (nodes.size() <= most_culprits_shown) return text;
  return text + " and " + std::to_string(nodes.size() - most_culprits_shown) + " more";
}

}  // namespace detail

/// One line that says how much was checked, or what was lost and under which outcomes.
template <class Node, name_map<Node> NameOf = std::identity>
std::string message(const verdict<Node>& found, const NameOf& name_of = {}) {
  if (!found.witness) {
    const std::string runs = std::to_string(found.runs) + (found.runs == 1 ? " run)" : " runs)");
    if (found.exhaustive) return "the meaning is kept under every outcome (" + runs;
    return "no difference in a sample of outcomes (" + runs +
           escape_controls(detail::untested(found.never_live, name_of));
  }
  const witness<Node>& it = *found.witness;
  const auto named = [&](std::size_t at) { return detail::in_words(it.nodes[at], name_of); };
  return detail::fill_in(detail::pattern_of(it.what), it.nodes.size(), 0, named) +
         (it.invalid ? message(*it.invalid, name_of) : escape_controls(detail::in_words(it.outcomes, name_of)));
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
