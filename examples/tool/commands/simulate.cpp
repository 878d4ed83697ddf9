#include <fmt/core.h>

#include "commands/commands.hpp"
#include "commands/graph_file.hpp"
#include "commands/json_result.hpp"
#include "commands/report.hpp"
#include "commands/schedule_report.hpp"
#include "system/failure.hpp"
#include "system/terminal.hpp"

namespace tool::commands {
namespace {

std::string as_json(const graph& source, const schedule& run) {
  keyed_object devices("devices");
  for (const auto& it : run.devices) {
    devices.add(it.device, fmt::format(R"({{"busy": {}, "peak_bytes": {}, "persistent_bytes": {}}})", it.busy,
                                       it.peak_bytes, it.persistent_bytes));
  }
  keyed_object nodes("nodes");
  for (node_index index = 0; index < source.nodes.size(); ++index) {
    const auto& it = run[index];
    nodes.add(source.nodes[index].id,
              fmt::format(R"({{"start": {}, "finish": {}{}{}}})", it.start, it.finish,
                          it.dead ? R"(, "dead": true)" : "", it.waited_for_limit ? R"(, "waited_for": "limit")" : ""));
  }
  return fmt::format("{{\n \"makespan\": {},\n \"transfers\": {},\n \"devices\": {},\n \"nodes\": {}\n}}\n",
                     run.makespan, run.transfers.size(), devices.text(), nodes.text());
}

/// How many workers are worth having, and what holds up any number of them.
void compare_slots(const graph_file& file, const options& given) {
  if (given.trace || given.gantt) throw failure("a chart or a trace is of one run; give --slots one number");
  std::vector<row> rows{{"slots", "makespan", "speed-up", "use"}};
  std::string objects;
  std::string path;
  machine each = given.machine;
  double first = 0;
  for (const int slots : given.slots) {
    each.slots = slots;
    const schedule run = simulated(file.graph(), each);
    double busy = 0;
    for (const auto& it : run.devices) busy += it.busy / static_cast<double>(run.devices.size());
    if (objects.empty()) {
      first = run.makespan;
      path = critical_path_report(file.graph(), run);
    }
    const bool takes_time = run.makespan > 0;
    const double use = takes_time ? busy / slots / run.makespan : 0;
    rows.push_back({std::to_string(slots), rounded(run.makespan),
                    fmt::format("{:.2f}", takes_time ? first / run.makespan : 1), fmt::format("{:.0f}%", 100 * use)});
    objects += fmt::format(R"({} {{"slots": {}, "makespan": {}, "use": {}}})", objects.empty() ? "[\n" : ",\n", slots,
                           run.makespan, use);
  }
  write_files({{given.output.value_or(standard_stream), given.json ? objects + "\n]\n" : table(">>>>", rows)}},
              inputs_of(given));
  tell(path + note_on_costs(file.graph()) + note_on_simulated_plans(file.graph(), each) + file.notes());
}

}  // namespace

void simulate(const options& given) {
  const graph_file file(
      given, needs::costs,
      {.decide = {"may_overwrite", "prefilled", "result_bytes", "scratch", "stream", "share", "uses", "limits"}});
  if (given.slots.size() > 1) {
    compare_slots(file, given);
    return;
  }
  const graph& source = file.graph();
  const schedule run = simulated(source, given.machine);
  std::vector<output_file> files = pictures_of(source, run, given);
  const std::string result = given.json ? as_json(source, run) : schedule_report(source, run);
  if (given.json || given.output) {
    files.push_back({given.output.value_or(standard_stream), result});
    write_files(files, inputs_of(given));
  } else {
    write_with_report(std::move(files), result, inputs_of(given));
  }
  tell(fmt::format("simulate: makespan {} on {}, with {}\n{}", rounded(run.makespan),
                   counted(run.devices.size(), "device"), counted(run.transfers.size(), "transfer"),
                   note_on_costs(source) + note_on_simulated_plans(source, given.machine) + file.notes()));
}

}  // namespace tool::commands
