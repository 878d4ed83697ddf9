#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <flowpass/core/error.hpp>
#include <flowpass/core/facts.hpp>

namespace flowpass {

/// What a rewrite lost. Each comment says what `witness::nodes` holds.
enum class loss : std::uint8_t {
  invalid,            ///< Nothing: `witness::invalid` says why the rewritten graph is not valid.
  joins_parts,        ///< The ends of an edge between two parts.
  enter_feeds_merge,  ///< A merge of several forward inputs, and an enter that now feeds it directly.
  waits_for_ever,     ///< A recv that is ready and gets no message.
  never_received,     ///< A send whose recv does not fire.
  never_stops,        ///< A next_iteration that goes on where every loop had ended.
  no_longer_runs,     ///< An effect or keep node that ran, or was dead, and now never fires.
  now_runs,           ///< An effect that did not run, or a keep node that was dead or never fired.
  now_dead,           ///< An effect or keep node that is now dead.
  runs_twice,         ///< An effect that runs together with a copy of it.
  other_value,        ///< An effect or keep node that has other values, or does something else with them.
  order,              ///< An effect or keep node, and one that it no longer waits for.
  kept_order,         ///< The target and the source of a kept control edge.
  early_read,         ///< A reader of a variable, and an effect that the read no longer waits for.
  late_read,          ///< An effect, and a reader of a variable whose read it no longer waits for.
  two_reads,          ///< Two nodes that shared one read of a variable.
  writes_copy,        ///< A node that may write a variable, and now gets a copy of it.
  now_writes,         ///< A node that writes an input which it only read.
  now_written,        ///< A node whose storage a writer now reaches.
  keep,               ///< A node that is no longer `keep`.
  loop_invariant,     ///< An enter that has gained or lost `loop_invariant`.
  channel,            ///< A send or recv whose other end lay outside the graph, and that is on another channel now.
  cluster_cycle,      ///< A member of a cluster that waits for itself, and a node on the way round.
  delay,              ///< The target and the source of an edge whose delay no path keeps.
  body,               ///< A node that is now in another body, or in none, where that matters.
};

/// A node in one iteration.
template <class Node>
struct occurrence {
  Node node;                                  ///< For a new node, the one that it was made for, or is nearest to.
  std::vector<std::uint32_t> iteration = {};  ///< One number from 0 for each loop around it, the outermost first.
  std::optional<role> added = {};             ///< The role of such a node.
};

/// What a switch or loop_cond found its predicate to be, or whether an outside recv got a live message.
template <class Node>
struct branch_outcome {
  occurrence<Node> at;
  flowpass::role role = flowpass::role::switch_;
  bool value = false;
};

/// One run in which two graphs differ.
template <class Node>
struct witness {
  loss what = loss::invalid;
  std::vector<occurrence<Node>> nodes = {};
  std::vector<branch_outcome<Node>> outcomes = {};  ///< One for each distinct predicate, at the first node to ask.
  std::optional<error<Node>> invalid = {};
};

/// True if no difference was found. `message` in io/verdict.hpp puts it into words.
template <class Node>
struct verdict {
  std::optional<flowpass::witness<Node>> witness = {};
  bool exhaustive = false;  ///< Every outcome was tried, and none showed a difference.
  std::size_t runs = 0;
  std::vector<Node> never_live = {};  ///< If no difference was found: the nodes of the first graph that no run tested.

  constexpr explicit operator bool() const { return !witness.has_value(); }
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
