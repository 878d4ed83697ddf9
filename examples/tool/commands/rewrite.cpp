#include "model/rewrite.hpp"

#include <fmt/core.h>

#include "commands/commands.hpp"
#include "commands/graph_file.hpp"
#include "commands/report.hpp"
#include "system/terminal.hpp"

namespace tool::commands {
namespace {

/// What every command that runs one pass does.
void rewrite(std::string_view command, pass run, const options& given, const keys_in_use& used = {}) {
  const graph_file file(given, given.parts_dir ? needs::shape : needs::several_graphs, used);
  std::string report;
  std::vector<graph> results;
  for (const graph& before : file.graphs()) {
    const plan edits = planned(before, run);
    const graph& after = results.emplace_back(rewritten(before, edits));
    if (given.explain) report += explanation(before, edits, after);
    report += summary(command, before, after) + note_on_cycles(before, edits);
  }
  std::vector<output_file> files;
  if (given.parts_dir) {
    const std::vector<graph> parts = split_by_device(results[0]);
    files = file.holding_parts(parts, *given.parts_dir);
    for (std::size_t at = 0; at < parts.size(); ++at) {
      report += fmt::format("device {}: {}\n", bare(parts[at].nodes.front().device()), printable(files[at].path));
    }
  }
  files.push_back(file.holding(results, given.output.value_or(standard_stream)));
  write_files(files, inputs_of(given));
  tell(report + file.notes());
}

}  // namespace

void infer(const options& given) { rewrite("infer", inferred, given); }
void reduce(const options& given) { rewrite("reduce", reduced, given); }
void optimize(const options& given) { rewrite("optimize", optimized, given); }
void decluster(const options& given) { rewrite("decluster", declustered, given); }
void partition(const options& given) {
  rewrite("partition", partitioned, given, {.decide = {"not_on", "result_bytes"}});
}

}  // namespace tool::commands
