#pragma once

// A lower bound on the cost of the copies. Take one job, the pivot. What its ancestors make and its descendants read is
// either held while the pivot runs, or made again later, from values of which the same holds. With a price on each
// held byte, the cheapest choice is a minimum cut, and its cost less the price of the bytes that fit is a bound. The
// best price is where the lines of a choice that holds too much and of one that fits cross, tried until none lies
// lower.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/order/search.hpp>
#include <flowpass/passes/detail/recompute/min_cut.hpp>
#include <flowpass/passes/detail/recompute/timeline.hpp>

namespace flowpass::detail {

/// What must be held at one job or made again.
class pivot_cut {
 public:
  constexpr pivot_cut(const job_graph& graph, id pivot) : graph_(&graph), pivot_(pivot) {
    const flags later = cone_of(graph.precedence, pivot, direction::forward);
    const job& work = graph.jobs[pivot];
    for (const id value : graph.inputs[pivot]) is_input_.set(value);
    for (id value = 0; value < graph.values.size(); ++value) {
      const id maker = graph.values[value].maker;
      if (maker == pivot || (maker != none && !earlier_[maker])) continue;
      const auto is_later = [&](id reader) { return later[reader] && reader != pivot; };
      if (!graph.values[value].stays && std::ranges::none_of(graph.readers[value], is_later)) continue;
      wanted_.push_back(value);
      wanted_bytes += bytes_to_hold(value);
    }
    for (const id value : graph.inputs[pivot])
      own_bytes += graph.values[value].device == work.device ? bytes_of(value) : 0;
  }

  double own_bytes = 0;     ///< Those of the pivot's inputs.
  double wanted_bytes = 0;  ///< What else is held if nothing is made again.

  /// `room` is for the held values.
  [[nodiscard]] constexpr double least_cost(double room, step_budget& budget) const {
    constexpr int most_prices = 30;
    constexpr double near_enough = 1e-4;
    choice too_large{0, wanted_bytes};
    if (too_large.held <= room) return 0;
    choice fitting{0, 0};  // No real choice lies above this line.
    for (id number = 0; number < pivot_; ++number) fitting.cost += graph_->jobs[number].own_cost;
    double best = 0;
    for (int tries = 0; tries < most_prices && !budget.is_spent() && too_large.held > fitting.held; ++tries) {
      const double price = std::max(0.0, (fitting.cost - too_large.cost) / (too_large.held - fitting.held));
      const double hoped = too_large.cost + (price * (too_large.held - room));
      flow_network network = network_at(price);
      best = std::max(best, network.fill(budget) - (price * room));
      if (best >= hoped * (1 - near_enough)) break;
      const choice found = choice_in(network);
      (found.held > room ? too_large : fitting) = found;
    }
    return best;
  }

 private:
  struct choice {
    double cost = 0;
    double held = 0;
  };

  // In the network a job is on the source's side if it runs again, and a value if it is needed after the pivot.
  static constexpr id node_of_job(id number) { return 2 + number; }
  [[nodiscard]] constexpr id node_of_value(id value) const { return 2 + graph_->size() + value; }

  [[nodiscard]] constexpr double bytes_of(id value) const { return static_cast<double>(graph_->values[value].bytes); }

  [[nodiscard]] constexpr double bytes_to_hold(id value) const {
    return is_input_[value] || graph_->values[value].device != graph_->jobs[pivot_].device ? 0 : bytes_of(value);
  }

  /// The node that is on the source's side if a value need not be held.
  [[nodiscard]] constexpr id remaker_of(id value) const {
    const id maker = graph_->values[value].maker;
    return maker != none && earlier_[maker] && graph_->jobs[maker].may_repeat ? node_of_job(maker) : flow_network::sink;
  }

  [[nodiscard]] constexpr flow_network network_at(double price) const {
    flow_network network(node_of_value(count_of(graph_->values)));
    for (const id value : wanted_) network.add_arc(flow_network::source, node_of_value(value), unlimited);
    for (id value = 0; value < graph_->values.size(); ++value) {
      const id maker = graph_->values[value].maker;
      if (maker == none || earlier_[maker])
        network.add_arc(node_of_value(value), remaker_of(value), price * bytes_to_hold(value));
    }
    for (id number = 0; number < pivot_; ++number) {
      if (!earlier_[number] || !graph_->jobs[number].may_repeat) continue;
      network.add_arc(node_of_job(number), flow_network::sink, graph_->jobs[number].own_cost);
      for (const id value : graph_->inputs[number])
        network.add_arc(node_of_job(number), node_of_value(value), unlimited);
    }
    return network;
  }

  [[nodiscard]] constexpr choice choice_in(const flow_network& network) const {
    choice found;
    for (id number = 0; number < pivot_; ++number)
      found.cost += network.is_beside_source(node_of_job(number)) ? graph_->jobs[number].own_cost : 0;
    for (id value = 0; value < graph_->values.size(); ++value) {
      if (network.is_beside_source(node_of_value(value)) && !network.is_beside_source(remaker_of(value)))
        found.held += bytes_to_hold(value);
    }
    return found;
  }

  const job_graph* graph_;
  id pivot_;
  flags earlier_ = cone_of(graph_->precedence, pivot_, direction::backward);
  flags is_input_;
  std::vector<id> wanted_;
};

/// The jobs at whose steps the load is highest, if each runs once in their own order.
constexpr std::vector<id> fullest_jobs(const job_graph& graph, std::size_t count) {
  timeline once(graph);
  once.spread(first_ids(graph.size()));
  const std::vector<std::int64_t> loads = once.loads().loads();
  std::vector<std::pair<std::int64_t, id>> by_load;
  by_load.reserve(graph.size());
  for (id number = 0; number < graph.size(); ++number)
    by_load.emplace_back(loads[once.place_in_loads(graph.jobs[number].device, once.runs(number).front())], number);
  std::ranges::sort(by_load, std::greater{});
  std::vector<id> numbers;
  for (const auto& [load, number] : std::span(by_load).first(std::min(count, by_load.size())))
    numbers.push_back(number);
  return numbers;
}

/// No sequence that fits has cheaper copies.
constexpr double least_added_cost(const job_graph& graph, std::int64_t capacity, step_budget& budget) {
  constexpr std::size_t most_pivots = 24;
  std::pair<double, id> tightest{0, none};
  const auto room_at = [&](const pivot_cut& cut, id pivot) {
    return static_cast<double>(capacity - graph.jobs[pivot].certain.value_or(0)) - cut.own_bytes;
  };
  for (const id pivot : fullest_jobs(graph, most_pivots)) {
    if (!graph.jobs[pivot].certain) continue;
    const pivot_cut cut(graph, pivot);
    tightest = std::max(tightest, {cut.wanted_bytes - room_at(cut, pivot), pivot});
  }
  if (tightest.second == none) return 0;
  const pivot_cut cut(graph, tightest.second);
  return cut.least_cost(room_at(cut, tightest.second), budget);
}

}  // namespace flowpass::detail
