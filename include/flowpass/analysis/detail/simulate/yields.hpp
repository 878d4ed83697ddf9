#pragma once

#include <span>
#include <vector>

#include <flowpass/analysis/detail/simulate/memory.hpp>

namespace flowpass::detail {

/// Counts once each storage that an owner's output shares with values inside it. The output takes the room, from when
/// the first of those would. It expects each output to be there from its owner's start.
template <number Ticks>
class yield_folder {
 public:
  /// `replaced` has for each value the residence that it overwrote, or `none`. It is empty if none did.
  constexpr yield_folder(residence_table<Ticks>& table, const std::vector<id>& replaced)
      : table_(table), replaced_(replaced) {}

  constexpr void run() && {
    for (const id node : work_.source->order()) {
      if (work_.dead_nodes[node]) continue;
      if (graph_.is_owner(node)) fold_outputs_of(node);
      for (const id number : table_.made_by[node]) {
        const bool is_carrier = graph_.carried_by(node) >= 0 && work_[number].output != scratch;
        if (!is_carrier && (replaced_.empty() || !is_in_carrier_[replaced_[number]])) continue;
        is_in_carrier_.set(number);
        table_.stays[number].device = none;
      }
    }
  }

 private:
  constexpr void fold_outputs_of(id owner) {
    id_map<int, id> yield_of(none);
    for (const id edge : work_.source->inputs(owner)) {
      if (graph_.ports(edge).yields() >= 0 && !work_.dead_edges[edge]) yield_of[graph_.ports(edge).yields()] = edge;
    }
    for (const id number : table_.made_by[owner]) {
      const value made = work_[number];
      if (made.output == scratch || work_.is_carried(made)) continue;
      const id yield = yield_of.get(made.output);
      const Ticks filled = yield == none ? table_.runs[owner].start : fill(number, yield);
      residence<Ticks>& output = table_.stays[number];
      if (!output.leaves_cluster && !work_.memory.prefilled[owner]) output.from = filled;
    }
  }

  /// Makes a yielded value the output if it can be. Returns when the output first takes room.
  constexpr Ticks fill(id output, id yield) {
    const edge_record& ends = graph_.edges[yield];
    const id body = graph_.body_of(ends.source);
    const id yielded = storage_of(work_.on(yield));
    const bool is_repeat = graph_.nodes[ends.target].bodies == body_kind::repeat;
    if (is_repeat && work_.bytes[output] > work_.bytes[work_.on(yield)]) return table_.start_of(ends.target);
    residence<Ticks>& stay = table_.stays[yielded];
    const bool is_own = graph_.body_of(work_[yielded].maker) == body && stay.device != none && !stay.persistent;
    if (!is_own || work_.bytes[yielded] > work_.bytes[output]) return table_.runs[graph_.bodies.list[body].end].start;
    stay.device = none;
    return stay.from;
  }

  /// The value whose storage a view shares.
  [[nodiscard]] constexpr id storage_of(id number) const {
    while (graph_.body_of(work_[number].maker) != none) {
      const std::span<const id> shared = work_.shared_edges(number);
      if (shared.empty()) break;
      number = work_.on(shared.front());
    }
    return number;
  }

  residence_table<Ticks>& table_;
  const std::vector<id>& replaced_;
  const workload& work_ = table_.work;
  const topology& graph_ = *work_.graph;
  flags is_in_carrier_;  ///< The values of carriers, and those that overwrote one.
};

}  // namespace flowpass::detail
