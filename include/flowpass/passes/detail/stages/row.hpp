#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/search.hpp>
#include <flowpass/passes/detail/stages/units.hpp>

namespace flowpass::detail {

/// A net has units in a piece of a row.
struct net_pin {
  id net = none;
  id next = none;  ///< The next piece that it has units in.
  id last = none;  ///< On its first pin, the last such piece.
};

/// The units in one topological order, as pieces between which a cut may go. Unless they are very many, each is a
/// piece.
class unit_row {
 public:
  constexpr unit_row(const stage_problem& whole, const std::vector<id>& order)
      : problem(&whole), piece_of(positions(order, whole.size())) {
    constexpr id least_pieces = 2048;
    constexpr id pieces_for_each_stage = 16;
    const id most = least_pieces + (pieces_for_each_stage * whole.count);
    const id count = whole.size() > most ? join_into_pieces(order, most) : whole.size();
    cost.assign(count, 0);
    held = cost;
    for (const id unit : order) {
      cost[piece_of[unit]] += whole.cost[unit];
      held[piece_of[unit]] += whole.held[unit];
    }
    list_pins(order);
  }

  const stage_problem* problem;
  std::vector<id> piece_of;
  std::vector<double> cost;
  std::vector<double> held;
  lists_of<net_pin> pins;

  [[nodiscard]] constexpr id size() const { return count_of(cost); }

  [[nodiscard]] constexpr std::vector<id> for_each_unit(const std::vector<id>& stage_of_piece) const {
    std::vector<id> stage = piece_of;
    for (id& entry : stage) entry = stage_of_piece[entry];
    return stage;
  }

  /// The stage of each unit, in the fewest stages that keep to both limits, unless those are too many.
  ///
  /// A stage starts at each piece in turn. `more_load` and `more_held` say what a later piece would then add.
  [[nodiscard]] constexpr std::optional<std::vector<id>> cut_within(double most_load, double most_held,
                                                                    step_budget& budget) const {
    std::vector<double> more_load = cost;
    std::vector<double> more_held = held;
    count_first_pins(more_load, more_held);
    std::vector<id> fewest(size() + 1, problem->count + 1);
    std::vector<id> start(size() + 1, none);
    fewest[0] = 0;
    std::size_t steps = 4 * pins.items.size();
    for (id first = 0; first < size(); pass_over(first++, more_load, more_held)) {
      double work = 0;
      double load = 0;
      double bytes = 0;
      for (id end = first; end < size() && fewest[first] < problem->count; ++steps) {
        work += cost[end];
        load += more_load[end];
        bytes += more_held[end++];
        if (work > most_load || bytes > most_held) break;
        if (load > most_load || fewest[first] + 1 >= fewest[end]) continue;
        fewest[end] = fewest[first] + 1;
        start[end] = first;
      }
    }
    budget.spend(static_cast<double>(steps));
    if (start.back() == none) return {};
    std::vector<id> stage(size(), 0);
    for (id end = size(); end > 0; end = start[end])
      std::fill(stage.begin() + start[end], stage.begin() + end, fewest[end] - 1);
    return for_each_unit(stage);
  }

 private:
  constexpr void count_first_pins(std::vector<double>& more_load, std::vector<double>& more_held) const {
    for (id piece = 0; piece < size(); ++piece) {
      for (const net_pin& pin : pins[piece]) {
        if (pin.last == none) continue;
        more_load[piece] += pin.last == piece ? 0 : problem->nets[pin.net].time;
        more_load[pin.last] -= pin.last == piece ? 0 : problem->nets[pin.net].time;
        more_held[piece] += problem->nets[pin.net].held;
      }
    }
  }

  /// Later stages meet the piece's nets first at their next pins, and can never hold the whole of one.
  constexpr void pass_over(id piece, std::vector<double>& more_load, std::vector<double>& more_held) const {
    for (const net_pin& pin : pins[piece]) {
      if (pin.next == none) continue;
      more_load[pin.next] += problem->nets[pin.net].time;
      more_held[pin.next] += problem->nets[pin.net].held;
      if (pin.last != none) more_load[pin.last] += problem->nets[pin.net].time;
    }
  }

  /// Parts the row into equal shares of cost, memory and units, and allows one cut in each, where the least crosses.
  constexpr id join_into_pieces(const std::vector<id>& order, id most) {
    const std::vector<double> bytes = crossing(*problem, piece_of, count_of(order), &stage_net::bytes);
    std::vector<double> holds = problem->held;
    for (id net = 0; net < problem->nets.size(); ++net) holds[problem->units_of_net[net][0]] += problem->nets[net].held;
    constexpr double nearly_zero = 1e-300;  // It can be divided by.
    double all_cost = nearly_zero;
    double all_held = nearly_zero;
    for (const id unit : order) {
      all_cost += problem->cost[unit];
      all_held += holds[unit];
    }
    std::vector<id> best(most + 1, 0);
    double share = 0;
    for (id at = 1; at < order.size(); ++at) {
      share += (problem->cost[order[at - 1]] / all_cost) + (holds[order[at - 1]] / all_held) + (1.0 / problem->size());
      id& cut = best[std::min(static_cast<id>(share / 3 * most), most)];
      if (cut == 0 || bytes[at] < bytes[cut]) cut = at;
    }
    std::erase(best, 0U);
    for (id at = 0, piece = 0; at < order.size(); ++at) {
      if (piece < best.size() && at == best[piece]) ++piece;
      piece_of[order[at]] = piece;
    }
    return count_of(best) + 1;
  }

  constexpr void list_pins(const std::vector<id>& order) {
    std::vector<id> first(problem->nets.size(), none);
    std::vector<id> latest = first;  // Both are positions in `pins.items`.
    pins.first.assign(size() + 1, 0);
    for (const id unit : order) {
      const id piece = piece_of[unit];
      for (const id net : problem->nets_of_unit[unit]) {
        if (latest[net] != none && latest[net] >= pins.first[piece]) continue;
        if (latest[net] != none) pins.items[latest[net]].next = piece;
        latest[net] = count_of(pins.items);
        first[net] = std::min(first[net], latest[net]);
        pins.items.push_back({net, none, none});
        pins.items[first[net]].last = piece;
      }
      pins.first[piece + 1] = count_of(pins.items);
    }
  }
};

}  // namespace flowpass::detail
