#include <fmt/core.h>
#include <range/v3/view/zip.hpp>

#include "commands/commands.hpp"
#include "commands/graph_file.hpp"
#include "commands/inspect.hpp"
#include "commands/json_result.hpp"
#include "commands/report.hpp"
#include "model/results.hpp"
#include "system/terminal.hpp"

namespace tool::commands {
namespace {

std::string id_list(const graph& source, const std::vector<node_index>& nodes) {
  std::string items;
  for (const node_index index : nodes)
    items.append(items.empty() ? "" : ", ").append(json::encoded(source.nodes[index].id));
  return '[' + printable(items) + ']';
}

std::string times_as_json(const graph& source, const timing& found) {
  keyed_object nodes("nodes");
  keyed_object savings("nodes");
  for (const auto& [it, times] : ranges::views::zip(source.nodes, found.nodes)) {
    nodes.add(it.id, fmt::format(R"({{"start": {}, "finish": {}, "required": {}, "slack": {}}})", exact(times.start),
                                 exact(times.finish), exact(times.required), exact(times.slack)));
    if (as_double(times.saving) > 0) savings.add(it.id, exact(times.saving));
  }
  return fmt::format("{{\n \"makespan\": {},\n \"critical_path\": {},\n \"savings\": {},\n \"nodes\": {}\n}}\n",
                     exact(found.makespan), id_list(source, found.critical_path), savings.text(), nodes.text());
}

std::string as_table(const graph& source, const timing& found) {
  std::vector<row> rows{{"start", "finish", "required", "slack", "critical", "saves", "node"}};
  for (const auto& [it, times] : ranges::views::zip(source.nodes, found.nodes)) {
    rows.push_back({rounded(times.start), rounded(times.finish), rounded(times.required), rounded(times.slack), "", "",
                    title_of(it)});
  }
  for (const node_index index : found.critical_path) {
    rows[index + 1][4] += '*';
    rows[index + 1][5] = rounded(found.nodes[index].saving);
  }
  return table(">>>>>><", rows);
}

std::string note_on_unfollowed_facts(const graph& source) {
  return note_on_unfollowed(source, {plan_kind::stages, plan_kind::streams}) + note_on_clusters(source);
}

}  // namespace

void times(const options& given) {
  const graph_file file(given, needs::costs);
  write_times(file.graph(), given, inputs_of(given), note_on_unfollowed_facts(file.graph()) + file.notes());
}

void write_times(const graph& source, const options& given, const surroundings& around, const std::string& notes) {
  const timing found = times_of(source, given.deadline);
  write_files(
      {{given.output.value_or(standard_stream), given.json ? times_as_json(source, found) : as_table(source, found)}},
      around);
  tell(fmt::format("times: makespan {}, with {} of {} on the critical path\n{}", rounded(found.makespan),
                   found.critical_path.size(), counted(source.nodes.size(), "node"), note_on_costs(source) + notes));
}

}  // namespace tool::commands
