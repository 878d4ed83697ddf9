#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/place/problem.hpp>

namespace flowpass::detail {

/// Changes a placement at random, in a way that can be undone: it moves a connected piece, mostly to a neighbour's
/// device, and sometimes another piece back.
class piece_mover {
 public:
  constexpr piece_mover(const placing& job, std::vector<id> start, random_source& random)
      : device(std::move(start)), job_(job), random_(random) {
    for (id number = 0; number < job.pin.size(); ++number) used_[device[job.members[number][0]]] += job.held[number];
  }

  std::vector<id> device;

  /// Half the moves start on the `chain`. False if nothing moved, or too much for some device's memory.
  constexpr bool move(const std::vector<id>& chain) {
    moved_.clear();
    auto [node, to] = first_step(random_.one_in(2) ? random_.pick(chain) : random_.below(job_.size()));
    const id from = device[node];
    if (to == from) to = (from + 1 + random_.below(job_.choices - 1)) % job_.choices;
    reach_ = static_cast<reach>(random_.below(4));
    const id doublings = random_.below(random_.one_in(4) ? 7 : 4);  // Up to 8 nodes, and sometimes up to 64.
    most_nodes_ = std::size_t{1} << doublings;
    id partner = none;
    const bool swaps = random_.one_in(job_.room.empty() ? 4 : 2);
    for (int tries = 0; swaps && tries < partner_tries; ++tries) {
      if (const id other = random_.below(job_.size()); device[other] == to) partner = other;
    }
    if (to != from) spread(node, from, to);
    if (to != from && partner != none) spread(partner, to, from);
    return !moved_.empty() && (job_.room.empty() || (used_[to] <= job_.room[to] && used_[from] <= job_.room[from]));
  }

  constexpr void undo() {
    for (; !moved_.empty(); moved_.pop_back()) put(moved_.back().first, moved_.back().second);
  }

 private:
  /// Along which arcs a piece grows. Those of a chain are their source's only one.
  enum class reach : std::uint8_t { forward, backward, both_ways, along_chains };

  static constexpr int partner_tries = 8;

  /// A node and a device for it. `at` is a node, or an arc after all the nodes, whose ends are then brought together.
  constexpr std::pair<id, id> first_step(id at) {
    if (at >= job_.size()) {
      const place_arc& arc = job_.arc(at - job_.size());
      return random_.one_in(2) ? std::pair(arc.source, device[arc.target]) : std::pair(arc.target, device[arc.source]);
    }
    const std::size_t inputs = job_.inputs[at].size();
    const std::size_t degree = inputs + job_.outputs[at].size();
    if (degree == 0 || random_.one_in(2)) return {at, random_.below(job_.choices)};
    const id which = random_.below(degree);
    const id neighbour =
        which < inputs ? job_.arc(job_.inputs[at][which]).source : job_.outputs[at][which - inputs].target;
    return {at, device[neighbour]};
  }

  constexpr void put(id number, id to) {
    used_[device[job_.members[number][0]]] -= job_.held[number];
    used_[to] += job_.held[number];
    for (const id node : job_.members[number]) device[node] = to;
  }

  /// Moves a piece that grows from `first`, as far as its reach and size allow.
  constexpr void spread(id first, id from, id to) {
    piece_.clear();
    const auto take = [&](id node) {
      if (device[node] != from || piece_.size() == most_nodes_ || !job_.allows(job_.group[node], to)) return;
      moved_.emplace_back(job_.group[node], from);
      put(job_.group[node], to);
      piece_.push_back(node);
    };
    const auto may_follow = [&](const place_arc& arc) {
      return reach_ != reach::along_chains || job_.outputs[arc.source].size() == 1;
    };
    take(first);
    for (std::size_t at = 0; at < piece_.size() && piece_.size() < most_nodes_; ++at) {
      const id node = piece_[at];
      for (const id input : job_.inputs[node]) {
        if (reach_ != reach::forward && may_follow(job_.arc(input))) take(job_.arc(input).source);
      }
      for (const place_arc& arc : job_.outputs[node]) {
        if (reach_ != reach::backward && may_follow(arc)) take(arc.target);
      }
    }
  }

  const placing& job_;
  random_source& random_;
  std::vector<double> used_ = std::vector<double>(job_.devices, 0);
  std::vector<std::pair<id, id>> moved_;  ///< Groups, and where they were.
  std::vector<id> piece_;
  reach reach_ = reach::forward;
  std::size_t most_nodes_ = 0;
};

}  // namespace flowpass::detail
