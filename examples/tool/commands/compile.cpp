#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/core.h>

#include "commands/brief.hpp"
#include "commands/commands.hpp"
#include "commands/graph_file.hpp"
#include "commands/report.hpp"
#include "commands/schedule_report.hpp"
#include "model/choices.hpp"
#include "model/results.hpp"
#include "model/rewrite.hpp"
#include "system/failure.hpp"
#include "system/terminal.hpp"

namespace tool::commands {
namespace {

constexpr std::size_t path_steps_shown = 8;

/// The table of steps: how long each took, and the size of the graph after it.
class step_log {
 public:
  template <class Step>
  auto run(std::string_view name, const Step& step) {
    const auto start = std::chrono::steady_clock::now();
    auto outcome = step();
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    rows_.push_back({std::string(name), fmt::format("{:.1f} ms", taken.count())});
    return outcome;
  }

  plan run_pass(std::string_view name, pass step, const graph& source, const plan& so_far) {
    plan edits = run(name, [&] { return step(source, so_far); });
    note_size(edits);
    return edits;
  }

  void note_size(const plan& edits) {
    const flowpass::graph_size size = edits.size();
    for (const std::size_t count : {size.nodes, size.data_edges, size.control_edges}) {
      rows_.back().push_back(std::to_string(count));
    }
  }

  [[nodiscard]] std::string text() const { return table("<>>>>", rows_); }

 private:
  std::vector<row> rows_{{"Step", "time", "nodes", "data edges", "control edges"}};
};

std::string comparison(const graph& before, const graph& after, const timing& old_times, const timing& new_times) {
  const census old = census_of(before);
  const census now = census_of(after);
  const auto line = [&](const char* name, std::size_t census::* count) {
    return row{name, std::to_string(old.*count), std::to_string(now.*count)};
  };
  return table("<>>", {{"Graph", "before", "after"},
                       line("nodes", &census::nodes),
                       line("clustered nodes", &census::clustered),
                       line("data edges", &census::data_edges),
                       line("control edges", &census::control_edges),
                       line("transfers", &census::transfers),
                       {"critical path", rounded(old_times.makespan), rounded(new_times.makespan)}});
}

std::string part_list(const std::vector<graph>& parts) {
  std::vector<row> rows{{"Part", "nodes", "edges", "sends", "recvs", "total cost"}};
  for (const graph& part : parts) {
    const auto count = [&](flowpass::role r) { return std::to_string(std::ranges::count(part.nodes, r, &node::role)); };
    double cost = 0;
    for (const bool has_costs = part.has_costs(); const node& it : part.nodes)
      cost += as_double(cost_of(it, has_costs));
    rows.push_back({bare(part.nodes.front().device()), std::to_string(part.nodes.size()),
                    std::to_string(part.edges.size()), count(flowpass::role::send), count(flowpass::role::recv),
                    fmt::format("{:.15g}", cost)});
  }
  return table("<>>>>>", rows);
}

/// The costliest nodes of the critical path, in its order.
std::string critical_path(const graph& it, const timing& times) {
  const bool has_costs = it.has_costs();
  const auto cost = [&](node_index index) { return cost_of(it.nodes[index], has_costs); };
  const std::vector<node_index>& path = times.critical_path;
  std::vector<row> rows{{"start", "cost", "device", "node"}};
  for (const std::size_t step :
       greatest(path_steps_shown, path.size(), [&](std::size_t at) { return as_double(cost(path[at])); })) {
    const node_index index = path[step];
    rows.push_back({rounded(times.nodes[index].start), rounded(cost(index)), bare(it.nodes[index].device()),
                    title_of(it.nodes[index])});
  }
  const std::size_t length = times.critical_path.size();
  return fmt::format("Critical path{}: {} taking {}{}\n{}", note_on_clusters(it).empty() ? "" : ", node by node",
                     counted(length, "node"), rounded(times.makespan),
                     length > path_steps_shown ? fmt::format(". The {} costliest:", path_steps_shown) : ":",
                     table(">><<", rows));
}

/// How the graph runs, before and after.
struct trial {
  std::vector<outcome> outcomes;
  std::string notes = {};
  std::optional<schedule> run = {};  ///< Of the graph that is written.
  std::optional<allocated_graph> planned = {};
  std::vector<flowpass::tradeoff_point> points = {};
};

outcome outcome_of(const char* title, const graph& source, const schedule& run) {
  std::uint64_t peak = 0;
  for (const auto& device : run.devices) peak = std::max(peak, device.peak_bytes);
  return {title, census_of(source), run.makespan, peak};
}

outcome outcome_of(const char* title, const graph& source, const planned_run& made) {
  outcome figures = outcome_of(title, source, made.run);
  figures.arena = made.planned.offsets.size;
  return figures;
}

const char* purpose_of(const planned_run& made, const choices& plans) {
  if (&made == &plans.fast) return "for speed";
  return &made == &plans.small ? "for memory" : "to fit";
}

/// Before, the graph is only partitioned, so that each column counts the values that a device receives.
trial planned_trial(const graph& before, const graph& after, const options& given, step_log& log) {
  if (has_offsets(after) || has_streams(after))
    throw failure("the graph has offsets or streams of its own; order, streams and allocate replace them");
  const arena_rules unlimited{given.arenas.alignment, std::nullopt};
  const auto plan_of = [&](const graph& listed) {
    return planned_and_run(listed, given.machine, unlimited, given.effort);
  };
  const auto fast_plan_of = [&](const graph& source) {
    return plan_of(with_streams_of(source, free_run(source, given.machine, true)));
  };
  const graph lean = log.run("order", [&] { return ordered(after, given.arenas, given.effort).graph; });
  planned_run small = log.run("allocate", [&] { return plan_of(lean); });
  choices plans{log.run("simulate", [&] { return fast_plan_of(after); }), std::move(small)};
  if (given.arenas.capacity)
    plans =
        log.run("fit", [&] { return with_fitted(std::move(plans), after, given.machine, given.arenas, given.effort); });

  trial made{{outcome_of("before", before, fast_plan_of(rewritten(before, partitioned(before, validated(before)))))}};
  for (const planned_run* const one : {&plans.fast, &plans.small, plans.fitted ? &*plans.fitted : nullptr}) {
    if (one != nullptr) made.outcomes.push_back(outcome_of(purpose_of(*one, plans), after, *one));
  }
  if (given.tradeoff)
    made.points =
        log.run("tradeoff", [&] { return tradeoffs(plans, after, given.machine, unlimited.alignment, given.effort); });
  planned_run& kept = *plans.best_within(given.arenas.capacity);
  made.notes = plans.notes + note_on_results(kept.planned);
  if (given.output || given.parts_dir || given.chart || given.gantt || given.trace || !given.brief)
    made.notes += fmt::format("The plan {} is the one that is shown and written.\n", purpose_of(kept, plans));
  made.run = std::move(kept.run);
  made.planned = std::move(kept.planned);
  return made;
}

trial free_trial(const graph& before, const graph& after, const options& given, step_log& log) {
  const schedule old_run = free_run(before, given.machine, false);
  schedule run = log.run("simulate", [&] { return free_run(after, given.machine, false); });
  return {{outcome_of("before", before, old_run), outcome_of("after", after, run)},
          note_on_clusters(after),
          std::move(run)};
}

/// A graph that has a loop gets no plan, and one part of a larger graph cannot run alone. Each still compiles, unless
/// an option needs what is missing.
trial trial_of(const graph& before, const graph& after, const options& given, step_log& log) {
  std::string notes;
  try {
    return planned_trial(before, after, given, log);
  } catch (const failure& why) {
    if (given.chart || given.tradeoff || given.arenas.capacity) throw;
    notes = fmt::format("Memory not planned: {}\n", why.what());
  }
  try {
    trial free = free_trial(before, after, given, log);
    free.notes = notes + free.notes;
    return free;
  } catch (const failure& why) {
    if (given.trace || given.gantt) throw;
    return {{{"before", census_of(before)}, {"after", census_of(after)}},
            notes + fmt::format("Not simulated: {}\n", why.what())};
  }
}

/// A graph after the passes.
struct compiled_graph {
  graph start;
  plan edits;
  graph after;
  step_log log;
};

compiled_graph compiled(graph start, step_log log) {
  plan edits = log.run("validate", [&] { return validated(start); });
  log.note_size(edits);
  edits = log.run_pass("optimize", optimized, start, edits);
  edits = log.run_pass("decluster", declustered, start, edits);
  edits = log.run_pass("partition", partitioned, start, edits);
  graph after = rewritten(start, edits);
  return {std::move(start), std::move(edits), std::move(after), std::move(log)};
}

/// With whole clusters, if they can run so.
schedule judging_run(const graph& source, const machine& given) try {
  return free_run(source, given, true);
} catch (const failure&) {
  return free_run(source, given, false);
}

/// With `--move` it is placed anew on the same devices, if that is faster in the end: `place` knows neither the slots
/// nor the policy, and times the members of a cluster one by one.
compiled_graph best_compiled(const graph& source, const options& given, step_log log) {
  compiled_graph in_place = compiled(source, log);
  if (!given.placing.may_move) return in_place;
  placing_rules rules = given.placing;
  rules.devices = std::max<std::size_t>(census_of(source).devices, 1);
  graph anew = log.run("place", [&] { return placed(source, rules, given.machine, given.effort).graph; });
  compiled_graph moved = compiled(std::move(anew), std::move(log));
  if (is_faster(judging_run(moved.after, given.machine), judging_run(in_place.after, given.machine))) return moved;
  return in_place;
}

double seconds_per_tick(const graph& source, const options& given) {
  return 1e-6 * (given.reading.microseconds_per_tick > 0 ? given.reading.microseconds_per_tick
                                                         : source.microseconds_per_tick.value_or(0));
}

}  // namespace

void compile(const options& given) {
  step_log reading;
  const keys_in_use used{.decide = {"may_overwrite", "prefilled", "result_bytes", "scratch", "stream", "not_on",
                                    "share", "uses", "limits", "may_recompute"}};
  const graph_file file = reading.run("read", [&] { return graph_file(given, needs::costs, used); });
  const graph& before = file.graph();
  compiled_graph made = best_compiled(before, given, std::move(reading));
  const graph& after = made.after;
  step_log& log = made.log;
  const timing new_times = log.run("times", [&] { return times_of(after); });
  const trial tried = trial_of(before, after, given, log);
  const graph& result = tried.planned ? tried.planned->graph : after;
  const std::vector<graph> parts = split_by_device(result);

  std::string report;
  if (given.brief) {
    report = brief_table(tried.outcomes, seconds_per_tick(before, given)) + note_on_costs(before);
  } else {
    report = fmt::format("{}{}\n{}\n{}\n{}\n", comparison(before, after, times_of(before), new_times),
                         note_on_costs(before), log.text(), part_list(parts), critical_path(after, new_times));
    if (tried.run) report += schedule_report(result, *tried.run) + '\n' + exact_table(tried.outcomes);
  }
  report += tried.notes;
  std::vector<output_file> files;
  if (given.parts_dir) files = file.holding_parts(parts, *given.parts_dir);
  if (given.output) files.push_back(file.holding(result, *given.output));
  if (tried.planned) std::ranges::copy(arena_chart_of(*tried.planned, given), std::back_inserter(files));
  if (tried.run) std::ranges::copy(pictures_of(result, *tried.run, given), std::back_inserter(files));
  if (given.tradeoff)
    files.push_back({*given.tradeoff, flowpass::tradeoff_svg(tried.points, seconds_per_tick(before, given))});
  write_with_report(std::move(files), report, inputs_of(given));
  if (given.output || given.parts_dir) tell(note_on_plans(before, result));
  tell(note_on_unfollowed(before, {plan_kind::stages}) + file.notes());
  if (given.explain) tell(explanation(made.start, made.edits, after));
}

}  // namespace tool::commands
