#include <unordered_set>

#include <fmt/core.h>
#include <range/v3/view/zip.hpp>

#include "commands/commands.hpp"
#include "commands/graph_file.hpp"
#include "commands/report.hpp"
#include "system/failure.hpp"

namespace tool::commands {
namespace {

/// The shortest text that reads back as the same number.
std::string exact(const number& amount) {
  return std::visit([](auto it) { return fmt::format("{}", it); }, amount);
}

std::string as_json(const graph& source, const timing& found) {
  std::string text = fmt::format("{{\n \"makespan\": {},\n \"critical_path\": [", exact(found.makespan));
  for (const node_index index : found.critical_path) {
    text.append(text.ends_with('[') ? "" : ", ").append(json::encoded(source.nodes[index].id));
  }
  text += "],\n \"nodes\": {";
  std::unordered_set<std::string_view> keys;
  for (const auto& [it, times] : ranges::views::zip(source.nodes, found.nodes)) {
    if (!keys.insert(it.id.text).second) {
      throw failure("the nodes {0} and \"{0}\" would have the same key in the JSON result; rename one",
                    shortened(it.id.text));
    }
    text += text.ends_with('{') ? "\n  " : ",\n  ";
    text += fmt::format(R"({}: {{"start": {}, "finish": {}, "required": {}, "slack": {}}})", json::quoted(it.id.text),
                        exact(times.start), exact(times.finish), exact(times.required), exact(times.slack));
  }
  return text + "\n }\n}\n";
}

std::string as_table(const graph& source, const timing& found) {
  std::vector<row> rows{{"start", "finish", "required", "slack", "critical", "node"}};
  for (const auto& [it, times] : ranges::views::zip(source.nodes, found.nodes)) {
    rows.push_back(
        {rounded(times.start), rounded(times.finish), rounded(times.required), rounded(times.slack), "", bare(it.id)});
  }
  for (const node_index index : found.critical_path) rows[index + 1][4] += '*';
  return table(">>>>><", rows);
}

}  // namespace

void times(const options& given) {
  const graph_file file(given.input);
  const graph& source = file.graph();
  const timing found = times_of(source, given.deadline);
  write_files(
      {{given.output.value_or(standard_stream), given.json ? as_json(source, found) : as_table(source, found)}});
  tell(fmt::format("times: makespan {}, with {} of {} on the critical path\n{}", rounded(found.makespan),
                   found.critical_path.size(), counted(source.nodes.size(), "node"), note_on_costs(source)));
}

}  // namespace tool::commands
