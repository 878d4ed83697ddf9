#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <flowpass/core/rewriter.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/passes/detail/schedule_recvs/declarations.hpp>
#include <flowpass/passes/partition/partitioned.hpp>

namespace flowpass {
namespace detail {

/// Whole ticks stay exact.
template <class Time>
using gate_ticks_t = std::conditional_t<std::is_integral_v<ticks_t<Time>>, std::uint64_t, double>;

template <class Wide, class Node, class Device, class Ticks>
constexpr recv_question<Wide> recv_question_of(const partitioned<Node, Device>& split, const std::vector<Ticks>& starts,
                                               const std::vector<Ticks>& leads) {
  recv_question<Wide> question;
  for (id node = 0; node < split.id_limit(); ++node) {
    question.devices.push_back(split.records().live(node) ? split.device_index(node) : 0);
    question.clusters.push_back(split.records().body_of(node) == none ? split.cluster_index(node) : none);
    question.starts.push_back(static_cast<Wide>(starts[node]));
  }
  for (const transfer<Device>& pair : split.transfers()) {
    if (pair.is_control || pair.edge == none || split.part_of(pair.send) == split.part_of(pair.recv)) continue;
    question.arrivals.push_back({.send = pair.send,
                                 .recv = pair.recv,
                                 .output = pair.after_recv == none ? pair.recv : pair.after_recv,
                                 .lead = leads.empty() ? 0 : static_cast<Wide>(leads[pair.edge])});
  }
  return question;
}

}  // namespace detail

/// Keeps values from arriving long before their use: each recv that `partition` made for a value waits, through a
/// trigger, for a node of its device and frame that runs a little earlier than its first consumer.
///
/// `start_of` gives the expected start of each node, from `simulate` for example, and `lead_of` how long before its use
/// the transfer of an edge should be free to start. Wrong times cost speed, but never cause a deadlock, nor a cycle of
/// the clusters that `partition` was told of. A time that is negative or not finite is `fault::bad_cost`. O(edges +
/// nodes log nodes).
template <handle Node, handle Device, time_map<Node> StartOf, optional_time_map<edge_ref<Node>> LeadOf = unset>
constexpr result<partitioned<Node, Device>, Node> schedule_recvs(partitioned<Node, Device> split,
                                                                 const StartOf& start_of, const LeadOf& lead_of = {}) {
  using Time = detail::common_time_t<answer_t<StartOf, Node>, detail::answer_or_unset_t<LeadOf, edge_ref<Node>>>;
  plan<Node>& edits = split;
  const auto starts = detail::ticks_by_node<Time>(edits, start_of);
  if (!starts) return starts.error();
  const auto leads = detail::ticks_by_edge<Time>(edits, lead_of);
  if (!leads) return leads.error();

  auto question = detail::recv_question_of<detail::gate_ticks_t<Time>>(split, *starts, *leads);
  rewriter<Node> edit(std::move(edits));
  detail::gate_recvs(edit, std::move(question));
  auto gated = std::move(edit).finish();
  if (!gated) return gated.error();
  return detail::access::make<partitioned<Node, Device>>(std::move(split), std::move(*gated));
}

/// The same for the `result` of `partition`, whose error is handed on.
template <handle Node, handle Device, time_map<Node> StartOf, optional_time_map<edge_ref<Node>> LeadOf = unset>
constexpr result<partitioned<Node, Device>, Node> schedule_recvs(result<partitioned<Node, Device>, Node> split,
                                                                 const StartOf& start_of, const LeadOf& lead_of = {}) {
  if (!split) return split;
  return schedule_recvs(std::move(*split), start_of, lead_of);
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/schedule_recvs/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
