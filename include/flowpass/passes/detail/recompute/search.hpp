#pragma once

// The search for the cheapest copies with which a graph fits, from the cheapest method to the dearest. An order alone
// may do. Otherwise annealing adds copies and moves runs, until it is near the lower bound. If that finds nothing that
// fits, a second search lowers the peak at any cost. It does not know the capacity, so the peak that it reaches is one
// with which the pass succeeds.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/order/bodies.hpp>
#include <flowpass/passes/detail/recompute/annealer.hpp>
#include <flowpass/passes/detail/recompute/bound.hpp>
#include <flowpass/passes/detail/recompute/posing.hpp>

namespace flowpass::detail {

class recompute_search {
 public:
  constexpr recompute_search(const basic_plan& source, const memory_model& model, const recompute_question& question,
                             search_cache& cache)
      : source_(source), model_(model), question_(question), cache_(cache) {}

  constexpr result<std::vector<found_runs>, id> run() const {
    const auto quick = best_nested_order(source_, model_, {.effort = 0});
    if (!quick) return quick.error();
    const bool may_gain = !question_.memory.capacity || (quick->peak > capacity_ && quick->bound <= capacity_);
    found_order plain = *quick;
    if (may_gain) plain = cached_order(source_, model_, stage(0, ordered), cache_).value();
    std::vector<found_runs> found(1, found_runs{.nodes = plain.nodes, .plain_peak = plain.peak});
    if (plain.peak <= capacity_) return found;

    const copy_rules rules = copy_rule_finder(source_, model_, question_).find();
    found.front().writers = rules.writers;
    const outcome cheapest = cheapest_from(start_near(plain), rules, found.front());
    if (cheapest.fits) return found;
    found_runs leanest = found.front();
    if (leanest_from(start_near(*quick), rules, leanest).peak <= cheapest.peak) found.clear();
    found.push_back(std::move(leanest));
    return found;
  }

 private:
  // How far the whole has come when each stage ends.
  static constexpr double ordered = 0.1;
  static constexpr double fitted = 0.8;
  static constexpr double shrunk = 0.9;

  struct outcome {
    std::int64_t peak = 0;
    bool fits = false;
  };

  [[nodiscard]] constexpr search_effort stage(double from, double to) const {
    const search_effort& asked = question_.memory.effort;
    return {asked.effort, asked.progress, asked.from + (from * asked.span), (to - from) * asked.span};
  }

  /// They grow with the square of a small graph, and in line with a large one.
  static constexpr double usual_steps(const job_graph& graph) {
    constexpr double steps_per_pair = 300;
    constexpr double pairs_per_item = 20;
    constexpr double middling_steps = 8e7;
    constexpr double steps_per_item = 800;
    const double weight = graph.precedence.weight();
    return std::min(steps_per_pair * weight * (weight + pairs_per_item),
                    std::max(middling_steps, steps_per_item * weight));
  }

  /// Annealing finds a small gain by itself, and an order that only lowers its peak may put off work everywhere else.
  [[nodiscard]] constexpr steps start_near(const found_order& found) const {
    constexpr double least_gain = 0.1;
    if (static_cast<double>(found.peak) < (1 - least_gain) * static_cast<double>(found.listed_peak))
      return {source_, found.nodes};
    return {source_, clustered_program_order(source_, model_.clusters).value()};
  }

  /// In a small graph a run soon settles, so the best of a few short ones beats one that is long.
  constexpr run_sequence fit(const job_graph& graph, const std::vector<id>& start, const search_effort& asked,
                             double bound) const {
    constexpr double near_bound = 1.001;
    constexpr double settling_steps_per_item = 20'000;
    constexpr double most_runs = 3;
    const double settling_steps = settling_steps_per_item * graph.precedence.weight();
    const double affordable = step_budget(usual_steps(graph), asked).total() / settling_steps;
    const auto runs = static_cast<int>(std::clamp(affordable, 1.0, most_runs));
    const double share = 1.0 / runs;
    random_source random;
    run_sequence best;
    for (int run = 0; run < runs && (best.peak > limit() || best.cost > near_bound * bound); ++run) {
      step_budget budget(usual_steps(graph), asked.part(run * share, share));
      run_sequence found = recompute_annealer(graph, start, random).fit(limit(), near_bound * bound, budget);
      if (best.is_beaten_by(found.peak, found.cost, limit())) best = std::move(found);
    }
    return best;
  }

  constexpr outcome cheapest_from(const steps& start, const copy_rules& rules, found_runs& found) const {
    const posed_jobs posed = job_builder(source_, model_, rules, start).build(question_.cost);
    const job_graph& graph = posed.graph;
    if (graph.least_peak() > limit()) return {.peak = INT64_MAX};
    step_budget budget(usual_steps(graph), {.effort = question_.memory.effort.effort});
    found.lower_bound = least_added_cost(graph, limit(), budget);
    const run_sequence best = fit(graph, first_ids(graph.size()), stage(ordered, fitted), found.lower_bound);
    found.nodes = nodes_run_by(source_, posed, best.jobs);
    return {best.peak, best.peak <= limit()};
  }

  [[nodiscard]] constexpr run_sequence shrunk_runs(const job_graph& graph) const {
    if (cache_.leanest_runs.empty()) {
      step_budget budget(usual_steps(graph), stage(fitted, shrunk));
      random_source random;
      run_sequence found = recompute_annealer(graph, first_ids(graph.size()), random).shrink(budget);
      cache_.leanest_runs = std::move(found.jobs);
      cache_.leanest_peak = found.peak;
    }
    return {cache_.leanest_runs, cache_.leanest_peak};
  }

  constexpr outcome leanest_from(const steps& start, const copy_rules& rules, found_runs& found) const {
    const posed_jobs posed = job_builder(source_, model_, rules, start).build(question_.cost);
    const job_graph& graph = posed.graph;
    run_sequence best = shrunk_runs(graph);
    if (best.peak <= limit()) best = fit(graph, best.jobs, stage(shrunk, 1), found.lower_bound);
    found.nodes = nodes_run_by(source_, posed, best.jobs);
    return {best.peak, best.peak <= limit()};
  }

  [[nodiscard]] constexpr std::int64_t limit() const { return static_cast<std::int64_t>(capacity_); }

  const basic_plan& source_;
  const memory_model& model_;
  const recompute_question& question_;
  search_cache& cache_;
  std::uint64_t capacity_ = question_.memory.capacity.value_or(UINT64_MAX);
};

}  // namespace flowpass::detail
