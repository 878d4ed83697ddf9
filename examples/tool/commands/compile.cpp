#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/core.h>

#include "commands/brief.hpp"
#include "commands/commands.hpp"
#include "commands/graph_file.hpp"
#include "commands/report.hpp"
#include "commands/schedule_report.hpp"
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
  return fmt::format("Critical path: {} taking {}{}\n{}", counted(length, "node"), rounded(times.makespan),
                     length > path_steps_shown ? fmt::format(". The {} costliest:", path_steps_shown) : ":",
                     table(">><<", rows));
}

std::string simulated_comparison(const schedule& before, const schedule& after) {
  const auto peak = [](const schedule& run) {
    std::uint64_t most = 0;
    for (const auto& it : run.devices) most = std::max(most, it.peak_bytes);
    return std::to_string(most);
  };
  return table("<>>",
               {{"Simulation", "before", "after"},
                {"makespan", rounded(before.makespan), rounded(after.makespan)},
                {"data transfers", std::to_string(before.transfers.size()), std::to_string(after.transfers.size())},
                {"greatest peak bytes, under this policy", peak(before), peak(after)}});
}

struct simulation {
  std::string text;
  std::optional<change<double>> makespan = {};
  std::vector<output_file> pictures = {};
};

/// A graph that cannot run alone, such as one part of a larger one, still compiles, unless pictures are wanted.
simulation simulation_of(const graph& before, const graph& after, const options& given, step_log& log) try {
  const schedule old_run = simulated(before, given.machine);
  const schedule new_run = log.run("simulate", [&] { return simulated(after, given.machine); });
  return {.text = schedule_report(after, new_run) + '\n' + simulated_comparison(old_run, new_run),
          .makespan = change{old_run.makespan, new_run.makespan},
          .pictures = pictures_of(after, new_run, given)};
} catch (const failure& why) {
  if (given.trace || given.gantt) throw;
  return {.text = fmt::format("Not simulated: {}\n", why.what())};
}

struct memory_plan {
  std::string text;
  std::optional<allocated_graph> planned = {};
  change<std::uint64_t> peak = {};
  change<std::uint64_t> arena = {};
};

/// Before, the graph is only partitioned, so that both sides count the values that a device receives. A graph that has
/// a loop still compiles, unless a chart is wanted.
memory_plan memory_plan_of(const graph& before, const graph& after, const options& given, step_log& log) try {
  if (has_offsets(after) || has_streams(after))
    throw failure("the graph has offsets or streams of its own; order, streams and allocate replace them");
  graph plain = rewritten(before, partitioned(before, validated(before)));
  forget_plans(plain);
  const auto old = allocated(plain, {given.arenas.alignment, {}}, 0).offsets;
  const ordered_graph lean = log.run("order", [&] { return ordered(after, given.arenas, given.effort); });
  allocated_graph planned = log.run("allocate", [&] { return allocated(lean.graph, given.arenas, given.effort); });
  const change arena{old.size, planned.offsets.size};
  std::uint64_t old_peak = 0;
  for (const auto& it : old.arenas) old_peak = std::max(old_peak, it.peak);
  return {table("<>>", {{"Memory of the fullest device", "before", "after"},
                        {"peak bytes", std::to_string(old_peak), std::to_string(lean.peak)},
                        {"arena bytes", std::to_string(old.size), std::to_string(planned.offsets.size)}}),
          std::move(planned),
          {old_peak, lean.peak},
          arena};
} catch (const failure& why) {
  if (given.chart || given.arenas.capacity) throw;
  return {.text = fmt::format("Memory not planned: {}\n", why.what())};
}

/// With `--move`, on the same devices but placed anew.
std::optional<graph> moved(const graph& source, const options& given, step_log& log) {
  if (!given.placing.may_move) return {};
  placing_rules rules = given.placing;
  rules.devices = std::max<std::size_t>(census_of(source).devices, 1);
  graph anew = log.run("place", [&] { return placed(source, rules, given.machine, given.effort).graph; });
  // `place` knows neither the slots nor the policy.
  if (simulated(anew, given.machine).makespan > simulated(source, given.machine).makespan) return {};
  return anew;
}

std::string brief_of(const graph& before, const graph& after, const simulation& run, const memory_plan& memory,
                     const options& given) {
  const double unit =
      given.microseconds_per_tick > 0 ? given.microseconds_per_tick : before.microseconds_per_tick.value_or(0);
  brief figures{
      .sizes = {census_of(before), census_of(after)}, .seconds_per_tick = unit * 1e-6, .makespan = run.makespan};
  if (memory.planned) figures.memory = {memory.peak, memory.arena};
  if (memory.planned && run.makespan) {
    machine in_order = given.machine;
    in_order.policy = flowpass::policy::listed;
    figures.ordered_makespan = simulated(memory.planned->graph, in_order).makespan;
  }
  return text_of(figures) + note_on_costs(before) + (run.makespan ? "" : run.text) +
         (memory.planned ? "" : memory.text);
}

}  // namespace

void compile(const options& given) {
  step_log log;
  const keys_in_use used{.decide = {"may_overwrite", "prefilled", "result_bytes", "stream", "not_on"}};
  const graph_file file = log.run("read", [&] { return graph_file(given, needs::costs, used); });
  const graph& before = file.graph();
  const std::optional<graph> replaced = moved(before, given, log);
  const graph& start = replaced ? *replaced : before;
  plan edits = log.run("validate", [&] { return validated(start); });
  log.note_size(edits);
  edits = log.run_pass("optimize", optimized, start, edits);
  edits = log.run_pass("decluster", declustered, start, edits);
  edits = log.run_pass("partition", partitioned, start, edits);
  const graph after = rewritten(start, edits);
  const timing new_times = log.run("times", [&] { return times_of(after); });
  const simulation run = simulation_of(before, after, given, log);
  const memory_plan memory = memory_plan_of(before, after, given, log);
  const graph& result = memory.planned ? memory.planned->graph : after;
  const std::vector<graph> parts = split_by_device(result);

  const std::string report =
      given.brief ? brief_of(before, after, run, memory, given)
                  : fmt::format("{}{}\n{}\n{}\n{}\n{}\n{}", comparison(before, after, times_of(before), new_times),
                                note_on_costs(before), log.text(), part_list(parts), critical_path(after, new_times),
                                run.text, memory.text);
  std::vector<output_file> files;
  if (given.parts_dir) files = file.holding_parts(parts, *given.parts_dir);
  if (given.output) files.push_back(file.holding(result, *given.output));
  if (memory.planned) std::ranges::copy(arena_chart_of(*memory.planned, given), std::back_inserter(files));
  files.insert(files.end(), run.pictures.begin(), run.pictures.end());
  write_with_report(std::move(files), report, inputs_of(given));
  if (given.output || given.parts_dir) tell(note_on_plans(before, result));
  tell(note_on_unfollowed(before, {plan_kind::stages}) + file.notes());
  if (given.explain) tell(explanation(start, edits, after));
}

}  // namespace tool::commands
