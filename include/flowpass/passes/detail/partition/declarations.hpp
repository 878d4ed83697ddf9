#pragma once

#include <vector>

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/core/callables.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

struct partition_question {
  sites placed;
  std::vector<id> part_of_device;  ///< Parts are numbered from 0.
  flags has_host_memory;           ///< For each device.
  edge_fact from_host;
  edge_fact to_host;
  std::vector<id> wire_types;  ///< For each of the user's edges, from 1. It is 0, or missing, for no cast.
  bool trust_loop_conds = false;
};

/// The nodes that carry one value or control edge across.
struct cut_pair {
  id send = none;
  id recv = none;
  id before_send = none;  ///< The narrowing cast, or a control edge's constant.
  id after_recv = none;   ///< The widening cast, or a control edge's identity.
  id edge = none;         ///< The first edge that it replaced.
  id first_hop = none;    ///< The control edge into the constant.
  bool from_host = false;
  bool to_host = false;

  /// What the consumers depend on.
  [[nodiscard]] constexpr id output() const { return after_recv == none ? recv : after_recv; }
};

struct cuts {
  std::vector<cut_pair> crossings;  ///< The new pairs, by rising channel.
  std::vector<id> clusters;         ///< Of the user's nodes, after the cuts. Empty if there are none.
};

FLOWPASS_ENTRY result<cuts, id> cut_between_parts(basic_rewriter& edit, partition_question question);

}  // namespace flowpass::detail
