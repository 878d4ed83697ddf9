#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>

namespace flowpass {

/// Why a plan adds, changes or removes a node or an edge. `explain` in io/messages.hpp puts each into words.
enum class reason : std::uint8_t {
  none,
  // Optimising dependencies.
  implied,        ///< Another path already gives this order.
  unused,         ///< Nothing needs the node.
  value_unused,   ///< Only the node's place in the order is needed, so it is a noop.
  output_unused,  ///< Nothing needs an output of an owner, so its yields and its carried input go.
  always_ready,   ///< A constant or noop with no inputs holds nothing up.
  bypassed,       ///< The consumers of a noop or identity depend on its inputs directly.
  anchor,    ///< Turns one output of a switch, recv or opaque node into something that a control edge can wait for.
  barrier,   ///< One noop stands for a many-to-many set of control edges.
  gathered,  ///< One noop collects control edges, so that only one crosses devices.
  // Declustering.
  avoids_host_copy,    ///< A clone outside the cluster computes the value where the host needs it.
  avoids_recompiling,  ///< The cluster would be compiled again for each value of the node.
  only_reads_shape,    ///< The cluster would take in a whole value only to read its shape.
  // Partitioning.
  transfer,          ///< Carries a value to another part or memory.
  control_transfer,  ///< Carries a control edge to another part.
  wire_cast,         ///< Narrows a value for a transfer, or widens it again.
  variable_read,     ///< Reads a variable for a node in another part, no earlier than that node would.
  follows_consumer,  ///< An enter or next_iteration fires in only some iterations, so it sits with its consumers.
  follows_variable,  ///< A control-flow node that hands a variable on sits with it.
  control_loop,      ///< Drives the iterations of a loop on one part.
  delays_recv,       ///< Keeps a value from arriving long before its use.
  // Keeping the order of reads and writes.
  read_after_write,
  write_after_read,
  write_after_write,
  // Planning.
  recomputed,  ///< A copy makes a value again, so that it need not be held in between.
  bracket,     ///< Marks where an owner starts, or a body ends, in a plan that is timed or ordered.
  own,         ///< This and those after it stand for words that a pass of the user's gave.
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
