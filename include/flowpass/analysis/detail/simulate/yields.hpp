#pragma once

// An owner's output is one storage, which its carrier, the value that is yielded and the output hold in turn, as they
// do in an arena. This finds the moment from which the output itself takes the room.

#include <algorithm>
#include <span>
#include <vector>

#include <flowpass/analysis/detail/simulate/memory.hpp>

namespace flowpass::detail {

template <number Ticks>
class yield_timer {
 public:
  /// `replaced` has for each value the residence that it overwrote, or `none`. It is empty if none did. Each output
  /// must be there from its owner's start.
  constexpr yield_timer(residence_table<Ticks>& table, const std::vector<id>& replaced)
      : table_(table), replaced_(replaced) {}

  constexpr void run() && {
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      if (graph_.ports(edge).is_from_body() && !work_.dead_edges[edge]) note_fate(edge, ends.target);
    });
    for (const id node : work_.source->order()) {
      if (work_.dead_nodes[node]) continue;
      for (const id number : table_.made_by[node]) follow_carrier(number);
      for (const id edge : graph_.is_owner(node) ? work_.source->inputs(node) : std::span<const id>()) {
        if (graph_.ports(edge).yields() >= 0 && !work_.dead_edges[edge]) time_output(edge, node);
      }
    }
    for (id number = 0; number < holds_.size(); ++number) {  // What leaves a cluster has its room throughout.
      if (holds_[number] != none && table_.stays[holds_[number]].leaves_cluster) table_.stays[number].device = none;
    }
  }

 private:
  /// As a fate: the end of the body does something else with the storage than yield it whole as one output.
  static constexpr id several = none - 1;

  constexpr void note_fate(id edge, id owner) {
    const id storage = storage_on(edge);
    const id output = work_.output_of(owner, graph_.ports(edge).yields());
    if (graph_.owner_of(work_[storage].maker) != owner) return;
    fate_[storage] = fate_[storage] == none && output != none && is_whole(edge) ? output : several;
  }

  /// What lies in a carrier's bytes when the body ends must be the next value, so no other yield may overwrite it.
  constexpr void follow_carrier(id number) {
    const value made = work_[number];
    id output = none;
    if (graph_.carried_by(made.maker) >= 0 && made.output == 0) {
      output = work_.output_of(graph_.owner_of(made.maker), graph_.carried_by(made.maker));
      table_.stays[number].from = table_.start_of(graph_.owner_of(made.maker));
    } else if (!replaced_.empty() && replaced_[number] < holds_.size() && holds_[replaced_[number]] != none) {
      output = holds_[replaced_[number]];
      if (fate_[number] != none && fate_[number] != output) {
        table_.stays[number].from = table_.start_of(made.maker);
        table_.stays[number].from_phase = last_phase;
        return;
      }
    }
    if (output == none) return;
    holds_[number] = output;
    last_holder_[output] = number;
  }

  constexpr void time_output(id yield, id owner) {
    const id output = work_.output_of(owner, graph_.ports(yield).yields());
    if (output == none) return;
    const bool is_carried = work_.is_carried(work_[output]);
    const bool is_repeat = graph_.nodes[owner].bodies == body_kind::repeat;
    const bool gathers = is_repeat && !is_carried && work_.bytes[output] > work_.bytes[work_.on(yield)];
    if (gathers) return;
    const id storage = storage_on(yield);
    const bool is_own = graph_.owner_of(work_[storage].maker) == owner && !table_.stays[storage].persistent;
    if (!is_carried && is_own && holds_[storage] == none && is_whole(yield)) {
      holds_[storage] = output;
      last_holder_[output] = storage;
    }
    residence<Ticks>& stay = table_.stays[output];
    if (stay.leaves_cluster) return;
    const body_record& body = graph_.bodies.list[graph_.body_of(graph_.edges[yield].source)];
    stay.from = table_.runs[body.end].start;
    stay.from_phase = copy_phase(body.depth);
    if (last_holder_[output] == none || table_.stays[last_holder_[output]].until != stay.from) return;
    stay.from_phase = std::max(stay.from_phase, table_.stays[last_holder_[output]].until_phase);
  }

  /// The value whose storage that on an edge shares, or the first outside all bodies that does.
  [[nodiscard]] constexpr id storage_on(id edge) const {
    id number = work_.on(edge);
    while (graph_.body_of(work_[number].maker) != none && !work_.shared_edges(number).empty())
      number = work_.on(work_.shared_edges(number).front());
    return number;
  }

  /// A view of another size than its storage is not laid out as that is.
  [[nodiscard]] constexpr bool is_whole(id edge) const {
    const std::uint64_t size = work_.bytes[work_.on(edge)];
    return size == 0 || size == work_.bytes[storage_on(edge)];
  }

  residence_table<Ticks>& table_;
  const std::vector<id>& replaced_;
  const workload& work_ = table_.work;
  const topology& graph_ = *work_.graph;
  std::vector<id> fate_ = std::vector<id>(work_.bytes.size(), none);  ///< The output that each value is yielded as.
  std::vector<id> holds_ = fate_;        ///< For each value, the output in whose storage it lies.
  std::vector<id> last_holder_ = fate_;  ///< For each output, the last such value.
};

}  // namespace flowpass::detail
