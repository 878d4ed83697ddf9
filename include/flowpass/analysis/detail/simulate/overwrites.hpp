#pragma once

#include <algorithm>
#include <vector>

#include <flowpass/analysis/detail/simulate/yields.hpp>

namespace flowpass::detail {

/// Finds the nodes that overwrote an input in a run, by the rules of `order`. Such a node's output counts only from its
/// end, when the input is freed.
template <number Ticks>
class overwrite_finder {
 public:
  constexpr explicit overwrite_finder(residence_table<Ticks>& table) : table_(table) {}

  /// Returns for each value the residence that it overwrote, or `none`.
  constexpr std::vector<id> run() && {
    for (const shipment& sent : table_.tasks.shipments)
      shipped_until_[sent.value] = std::max(shipped_until_[sent.value], table_.runs[sent.task].finish);
    for (const id node : work_.source->order()) {
      for (const id edge : work_.source->inputs(node)) note_use(node, edge);
      for (const id number : table_.made_by[node]) follow_view(number);
    }
    std::vector<id> replaced(work_.bytes.size(), none);
    for (id stay = 0; stay < uses_.size(); ++stay) {
      if (uses_[stay].output == no_output) continue;
      for (const id made : table_.made_by[uses_[stay].node]) {
        if (!may_replace(stay, made)) continue;
        replaced[made] = stay;
        if (work_.graph->is_owner(uses_[stay].node)) {  // Its carrier takes the input's place at once.
          table_.stays[stay].until = table_.start_of(uses_[stay].node);
          table_.stays[stay].until_phase = first_phase;
        } else {
          table_.stays[made].from = uses_[stay].finish;
          // It is there before any body ends at that time, unless its node only starts then.
          if (table_.start_of(uses_[stay].node) < uses_[stay].finish) table_.stays[made].from_phase = first_phase;
        }
      }
    }
    return replaced;
  }

 private:
  /// The user of a storage that ends last.
  struct last_use {
    id node = none;
    Ticks finish = 0;
    Ticks others_finish = 0;
    int output = no_output;  ///< That may overwrite the storage.
    bool is_barred = false;  ///< A merge or a loop hands the storage on.
  };

  constexpr void follow_view(id number) {
    const value made = work_[number];
    const role kind = work_.graph->role_of(made.maker);
    for (const id edge : work_.shared_edges(number)) {
      storage_[number] = storage_[table_.stay_on(edge)];
      if (kind == role::merge || kind == role::enter) uses_[storage_[number]].is_barred = true;
    }
    last_use& use = uses_[storage_[number]];
    use.others_finish = std::max(use.others_finish, shipped_until_[number]);
  }

  /// The output that may take the storage on an edge. On an input of an owner, it is the one that is carried.
  [[nodiscard]] constexpr int output_over(id edge, id node) const {
    const int output = work_.state.hands_on(edge) ? no_output : work_.memory.overwritten_by(edge);
    if (output == no_output || !work_.graph->is_owner(node)) return output;
    const int slot = work_.graph->ports(edge).slot();
    return work_.is_carried({node, slot}) ? slot : no_output;
  }

  constexpr void note_use(id node, id edge) {
    if (!work_.graph->edges[edge].is_data() || work_.dead_nodes[node]) return;
    last_use& use = uses_[storage_[table_.stay_on(edge)]];
    const int output = output_over(edge, node);
    const Ticks finish = table_.runs[node].finish;
    if (use.node == node) {
      if (use.output != output) use.output = no_output;
    } else if (finish >= use.finish) {
      use = {node, finish, std::max(use.others_finish, use.finish), output, use.is_barred};
    } else {
      use.others_finish = std::max(use.others_finish, finish);
    }
  }

  [[nodiscard]] constexpr bool may_replace(id stay, id number) const {
    const residence<Ticks>& old = table_.stays[stay];
    const residence<Ticks>& made = table_.stays[number];
    const last_use& use = uses_[stay];
    if (work_[number].output != use.output || work_.memory.prefilled[use.node] || made.leaves_cluster) return false;
    if (work_.graph->body_of(work_[old.value].maker) != work_.graph->body_of(use.node)) return false;  // A capture.
    if (old.until_phase > table_.phase_of(use.node)) return false;
    if (old.persistent || old.to_the_end || use.is_barred || old.device != made.device) return false;
    const bool is_made_in_same_unit = work_.units.first(work_[old.value].maker) == work_.units.first(use.node);
    if (table_.is_clustered(use.node) && (old.leaves_cluster || !is_made_in_same_unit)) return false;
    return work_.bytes[made.value] <= work_.bytes[old.value] && old.until <= use.finish &&
           use.others_finish <= table_.start_of(use.node);
  }

  residence_table<Ticks>& table_;
  const workload& work_ = table_.work;
  std::vector<id> storage_ = first_ids(count_of(table_.stays));  ///< For each residence, that of what it shares.
  std::vector<last_use> uses_ = std::vector<last_use>(table_.stays.size(), last_use{});
  std::vector<Ticks> shipped_until_ = std::vector<Ticks>(work_.bytes.size(), 0);
};

/// Where each value that takes room is, and when.
template <number Ticks>
constexpr std::vector<residence<Ticks>> residences_of(const workload& work, const std::vector<id>& device,
                                                      const task_graph<Ticks>& tasks,
                                                      const std::vector<task_run<Ticks>>& runs) {
  residence_table<Ticks> table{work, device, tasks, runs};
  table.fill();
  std::vector<id> replaced;
  if (work.memory.may_overwrite.holds.any()) replaced = overwrite_finder<Ticks>(table).run();
  if (work.graph->has_bodies()) yield_timer<Ticks>(table, replaced).run();
  std::erase_if(table.stays,
                [&](const residence<Ticks>& stay) { return stay.device == none || work.bytes[stay.value] == 0; });
  return std::move(table.stays);
}

}  // namespace flowpass::detail
