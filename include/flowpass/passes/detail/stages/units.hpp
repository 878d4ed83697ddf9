#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/analysis/values.hpp>
#include <flowpass/core/callables.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/core/ties.hpp>

namespace flowpass::detail {

/// What the user says about a graph that is to be staged.
struct stage_facts {
  const basic_plan* source;
  variables state{*source};
  values carried{*source, state};
  std::vector<double> cost = {};   ///< Of all the runs of each node.
  std::vector<double> held = {};   ///< For each node.
  std::vector<double> bytes = {};  ///< For each value.
  std::vector<double> time = {};   ///< That each value takes to cross a cut.
  std::vector<id> cluster = {};
  flags backward = {};
  edge_fact inseparable = {};

  /// A constant that waits for nothing is held by each stage that reads it, and never transferred.
  [[nodiscard]] constexpr bool is_weight(id node) const {
    return source->records().role_of(node) == role::constant && source->inputs(node).empty() &&
           !source->outputs(node).empty();
  }
};

/// A value, which costs `time` in each stage that has some of its units but not all, or a weight, which is `held` in
/// each that has any.
struct stage_net {
  double time = 0;
  double bytes = 0;
  double held = 0;
};

/// Two nodes that share a unit because of something that the user said.
struct tied_pair {
  node_tie<id> cause;
  id one;
  id other;
};

/// Units of nodes that cannot be parted, numbered by their first nodes.
struct stage_problem {
  id count = 0;  ///< Of the stages.
  double memory_limit = unlimited;
  std::vector<id> unit_of = {};
  std::vector<double> cost = {};
  std::vector<double> held = {};
  dag graph = {};  ///< The edges that must not lead to an earlier stage...
  dag guide = {};  ///< ...and with them those that only say where a unit would sit well in an order.
  std::vector<stage_net> nets = {};
  adjacency units_of_net = {};
  adjacency nets_of_unit = {};
  std::vector<tied_pair> tied = {};

  [[nodiscard]] constexpr id size() const { return count_of(cost); }
  [[nodiscard]] constexpr double total_cost() const { return std::accumulate(cost.begin(), cost.end(), 0.0); }
};

class stage_unit_builder {
 public:
  constexpr explicit stage_unit_builder(const stage_facts& facts) : facts_(facts) {}

  constexpr stage_problem build() && {
    tie_edits();
    tie_bodies();
    tie_clusters();
    list_arcs();
    made_.unit_of = strong_components(group(graph_.node_count(), [&](auto emit) {
      for (const auto* arcs : {&ties_, &binding_}) {
        for (const auto& [from, to] : *arcs) emit(from, to);
      }
    }));
    made_.cost.assign(graph_.node_count() == 0 ? 0 : std::ranges::max(made_.unit_of) + 1, 0);
    made_.held = made_.cost;
    for (id node = 0; node < graph_.node_count(); ++node) {
      made_.cost[made_.unit_of[node]] += facts_.cost[node];
      if (!facts_.is_weight(node)) made_.held[made_.unit_of[node]] += facts_.held[node];
    }
    made_.graph = between_units(binding_);
    if (!hints_.empty()) sift_hints();
    made_.guide = between_units(hints_.empty() ? binding_ : hints_);
    list_nets();
    return std::move(made_);
  }

 private:
  using arc_list = std::vector<std::pair<id, id>>;

  constexpr void tie(id one, id other) {
    ties_.emplace_back(one, other);
    ties_.emplace_back(other, one);
  }

  constexpr void tie(id one, id other, node_tie<id> cause) {
    if (one == other) return;
    tie(one, other);
    made_.tied.push_back({cause, one, other});
  }

  /// A node that a plan added or removed has no stage of its own.
  constexpr void tie_edits() {
    flags is_host;
    for (id node = graph_.node_count(); node-- > 0;) {
      if (graph_.live(node) && node >= graph_.user_nodes) {
        tie(graph_.nodes[node].beside, node);
        is_host.set(graph_.nodes[node].beside);
      }
      if (!graph_.live(node) && !is_host[node]) tie(source_.order()[0], node);
    }
  }

  constexpr void tie_bodies() {
    if (!graph_.has_bodies()) return;
    for (const id node : source_.order()) tie(graph_.outermost(node), node, {tie_reason::body, graph_.outermost(node)});
  }

  /// Keeps the hints that close no cycle, and adds the edges that bind.
  constexpr void sift_hints() {
    hints_.insert(hints_.end(), binding_.begin(), binding_.end());
    const std::vector<id> ring = strong_components(between_units(hints_).after);
    std::erase_if(hints_,
                  [&](const auto& arc) { return ring[made_.unit_of[arc.first]] == ring[made_.unit_of[arc.second]]; });
    hints_.insert(hints_.end(), binding_.begin(), binding_.end());
  }

  constexpr void tie_clusters() {
    std::vector<id> first(graph_.node_count(), none);
    for (id node = 0; node < graph_.node_count(); ++node) {
      const id cluster = facts_.cluster[node];
      if (cluster == none) continue;
      first[cluster] = std::min(first[cluster], node);
      tie(first[cluster], node, {tie_reason::cluster, first[cluster]});
      if (!facts_.backward[node]) has_forward_.set(cluster);
    }
  }

  /// A backward node that no cluster ties to a forward one may go anywhere. Its edges, turned round, suggest where.
  [[nodiscard]] constexpr bool is_untied_backward(id node) const {
    return facts_.backward[node] && !has_forward_[facts_.cluster[node]];
  }

  /// Each goes with the first node that reads it.
  constexpr void tie_weights() {
    flags is_tied;
    for (const id node : source_.order()) {
      for (const id edge : source_.inputs(node)) {
        const id source = graph_.edges[edge].source;
        if (!facts_.is_weight(source) || facts_.cluster[source] != none || is_tied[source]) continue;
        is_tied.set(source);
        tie(source, node);
      }
    }
  }

  constexpr void list_arcs() {
    const frame_table frames = frames_of(source_);
    const flags written = facts_.state.written_origins();
    each_edge(graph_, [&](id edge, const edge_record& ends) {
      const bool is_weight = facts_.is_weight(ends.source);
      const bool shares_state =
          facts_.state.on(edge) && (written[facts_.state.origin_on(edge)] || facts_.state.hands_on(edge));
      if (const id frame = frames.of_outputs[ends.source]; frame != root_frame) {
        tie(ends.source, ends.target, {tie_reason::loop, frames.frames[frame].enter});
      } else if (shares_state) {
        tie(ends.source, ends.target, {tie_reason::storage, facts_.state.origin_on(edge)});
      } else if (facts_.inseparable[edge]) {
        tie(ends.source, ends.target, {tie_reason::inseparable, ends.source});
      }
      if (!facts_.backward[ends.target] && (!is_weight || facts_.cluster[ends.source] != none))
        binding_.emplace_back(ends.source, ends.target);
      if (facts_.backward[ends.source] && facts_.backward[ends.target] &&
          (is_untied_backward(ends.source) || is_untied_backward(ends.target)))
        hints_.emplace_back(ends.target, ends.source);
    });
    tie_weights();
    for (const channel_ends& ends : channels_of(graph_)) {
      if (!ends.joined()) continue;
      binding_.emplace_back(ends.send, ends.recv);
      if (frames.of_inputs[ends.send] != root_frame) tie(ends.send, ends.recv);
    }
  }

  [[nodiscard]] constexpr dag between_units(const arc_list& arcs) const {
    return {group(made_.size(), [&](auto emit) {
      for (const auto& [from, to] : arcs) {
        if (made_.unit_of[from] != made_.unit_of[to]) emit(made_.unit_of[from], made_.unit_of[to]);
      }
    })};
  }

  /// The first unit of a value's net is that of its maker.
  constexpr void list_nets() {
    adjacency& units = made_.units_of_net;
    units.first.push_back(0);
    marks seen;
    const auto add = [&](id node) {
      if (seen.insert(made_.unit_of[node])) units.items.push_back(made_.unit_of[node]);
    };
    const auto close = [&](const stage_net& net, bool matters) {
      if (matters) {
        made_.nets.push_back(net);
        units.first.push_back(count_of(units.items));
      } else {
        units.items.resize(units.first.back(), 0);
      }
      seen.clear();
    };
    for (id number = 0; number < facts_.carried.size(); ++number) {
      if (facts_.is_weight(facts_.carried[number].maker)) continue;
      add(facts_.carried[number].maker);
      for (const auto edges :
           {facts_.carried.readers(number), facts_.carried.views(number), facts_.carried.writers(number)}) {
        for (const id edge : edges) add(graph_.edges[edge].target);
      }
      close({.time = facts_.time[number], .bytes = facts_.bytes[number]}, units.items.size() > units.first.back() + 1);
    }
    for (id node = 0; node < graph_.node_count(); ++node) {
      if (facts_.held[node] == 0 || !facts_.is_weight(node)) continue;
      for (const id edge : source_.outputs(node)) add(graph_.edges[edge].target);
      close({.held = facts_.held[node]}, true);
    }
    made_.nets_of_unit = group(made_.size(), [&](auto emit) {
      for (id net = 0; net < units.size(); ++net) {
        for (const id unit : units[net]) emit(unit, net);
      }
    });
  }

  const stage_facts& facts_;
  const basic_plan& source_ = *facts_.source;
  const topology& graph_ = source_.records();
  arc_list ties_;      ///< Both ways between nodes that share a unit.
  arc_list binding_;   ///< These must not lead to an earlier stage.
  arc_list hints_;     ///< These only guide the orders.
  flags has_forward_;  ///< The clusters that have a node which is not backward.
  stage_problem made_;
};

/// For each place before one of `count` positions: how much of the values has units on both sides.
constexpr std::vector<double> crossing(const stage_problem& problem, const std::vector<id>& position, id count,
                                       double stage_net::* amount) {
  std::vector<double> total(count + 1, 0);
  for (id net = 0; net < problem.nets.size(); ++net) {
    const auto [first, last] =
        std::ranges::minmax(problem.units_of_net[net], {}, [&](id unit) { return position[unit]; });
    total[position[first] + 1] += problem.nets[net].*amount;
    total[position[last] + 1] -= problem.nets[net].*amount;
  }
  for (id at = 1; at <= count; ++at) total[at] += total[at - 1];
  return total;
}

/// A stage for each unit, with what each stage then costs and holds.
struct staged {
  std::vector<id> stage = {};
  std::vector<double> load = {};
  std::vector<double> held = {};
  double greatest = unlimited;  ///< Of the loads.

  constexpr staged() = default;
  constexpr staged(const stage_problem& problem, std::vector<id> stages)
      : stage(std::move(stages)), load(problem.count, 0), held(load) {
    for (id unit = 0; unit < problem.size(); ++unit) {
      load[stage[unit]] += problem.cost[unit];
      held[stage[unit]] += problem.held[unit];
    }
    std::vector<id> latest(problem.count, none);
    for (id net = 0; net < problem.nets.size(); ++net) {
      const std::span<const id> units = problem.units_of_net[net];
      const bool is_cut = std::ranges::any_of(units, [&](id unit) { return stage[unit] != stage[units[0]]; });
      for (const id unit : units) {
        if (std::exchange(latest[stage[unit]], net) == net) continue;
        load[stage[unit]] += is_cut ? problem.nets[net].time : 0;
        held[stage[unit]] += problem.nets[net].held;
      }
    }
    greatest = std::ranges::max(load);
  }
};

}  // namespace flowpass::detail
