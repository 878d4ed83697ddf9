#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/schedule_recvs/declarations.hpp>
#include <flowpass/passes/detail/schedule_recvs/gates.hpp>

namespace flowpass::detail {

/// For each node, the first member of its cluster, or itself. Empty if there are no clusters.
constexpr std::vector<id> cluster_leaders(const std::vector<id>& clusters) {
  std::vector<id> leader;
  id_map<id, id> first(none);
  for (id node = 0; node < count_of(clusters); ++node) {
    if (clusters[node] == none) continue;
    if (leader.empty()) leader = first_ids(count_of(clusters));
    id& known = first[clusters[node]];
    known = std::min(known, node);
    leader[node] = known;
  }
  return leader;
}

/// The delay of an edge that was cut starts when its value has arrived, so that must come so much earlier.
constexpr double longest_delay(const basic_plan& source, id node) {
  double longest = 0;
  if (!source.records().has_delays()) return longest;
  for (const id edge : source.outputs(node)) longest = std::max(longest, source.records().delay(edge));
  return longest;
}

/// Pairs of a gate and the recv that is to wait for it.
template <number Ticks>
constexpr std::vector<std::pair<id, id>> find_waits(const basic_plan& source, recv_question<Ticks> question) {
  const recv_gates<Ticks> gates(source, std::move(question.devices), cluster_leaders(question.clusters),
                                std::move(question.starts));
  std::vector<std::pair<id, id>> waits;
  for (const auto& value : question.arrivals) {
    const Ticks lead = delayed(value.lead, longest_delay(source, value.output));
    const id gate = gates.gate_for(value.send, value.output, lead);
    if (gate != none) waits.emplace_back(gate, value.recv);
  }
  return waits;
}

constexpr void add_triggers(basic_rewriter& edit, const std::vector<std::pair<id, id>>& waits) {
  id_map<id, id> triggers(none);
  for (const auto& [gate, recv] : waits) {
    id& trigger = triggers[gate];
    if (trigger == none) {
      trigger = edit.add_node({role::trigger, gate}, reason::delays_recv);
      edit.add_control(gate, trigger, reason::delays_recv);
    }
    edit.add_control(trigger, recv, reason::delays_recv);
  }
}

FLOWPASS_ENTRY void gate_recvs(basic_rewriter& edit, recv_question<std::uint64_t> question) {
  add_triggers(edit, find_waits(edit, std::move(question)));
}

FLOWPASS_ENTRY void gate_recvs(basic_rewriter& edit, recv_question<double> question) {
  add_triggers(edit, find_waits(edit, std::move(question)));
}

}  // namespace flowpass::detail
