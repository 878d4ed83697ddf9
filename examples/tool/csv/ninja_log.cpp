#include "csv/ninja_log.hpp"

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "csv/node_names.hpp"
#include "csv/table.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::csv {
namespace {

constexpr std::string_view ninja_heading = "# ninja log v";

/// ninja draws a step with several inputs or outputs as an ellipse.
bool is_rule(const node& it) { return it.attributes.get(key::named("shape")).text() == "ellipse"; }

struct logged_step {
  std::int64_t milliseconds = 0;
  std::string identity;  ///< Equal for the outputs of one step.
};

/// The last entry for each output.
std::map<std::string, logged_step> read_log(std::string_view text) {
  const std::optional<std::int64_t> version =
      whole_number_in(trimmed(text.substr(ninja_heading.size(), text.find_first_of("\r\n") - ninja_heading.size())));
  if (version < 5 || version > 7) throw failure("only versions 5 to 7 of ninja's log can be read");
  std::map<std::string, logged_step> steps;
  for (const record& row : read_plain(text, '\t').rows) {
    if (row.cells[0].starts_with('#')) continue;
    const std::int64_t start = whole_number_in(row.cells[0]).value_or(-1);
    const std::int64_t end = row.cells.size() == 5 ? whole_number_in(row.cells[1]).value_or(-1) : -1;
    if (start < 0 || end < start) throw failure("line {} is not an entry of ninja's log", row.line);
    steps[row.cells[3]] = {end - start, row.cells[0] + ' ' + row.cells[1] + ' ' + row.cells[4]};
  }
  return steps;
}

}  // namespace

bool is_ninja_log(std::string_view text) { return text.starts_with(ninja_heading); }

void apply_ninja_log(std::string_view text, graph& to) {
  const node_names named = names_in(to, is_rule);
  std::map<std::string, std::pair<std::int64_t, std::vector<node_index>>> steps;
  for (const auto& [output, step] : read_log(text)) {
    const auto found = named.find(output);
    if (found == named.end()) continue;
    steps[step.identity].first = step.milliseconds;
    steps[step.identity].second.push_back(found->second.nodes[0]);
  }
  if (steps.empty()) throw failure("no output in the log is a node of the graph");
  std::unordered_map<node_index, node_index> rule_of;
  for (const edge& it : to.edges) {
    if (is_rule(to.nodes[it.source])) rule_of[it.target] = it.source;
  }
  for (node& it : to.nodes) {
    if (it.cost().is_null()) it.override_cost({value::form::integer, "0"});
  }
  for (const auto& [identity, step] : steps) {
    const auto& [milliseconds, outputs] = step;
    const bool is_shared = outputs.size() > 1 && rule_of.contains(outputs[0]);
    to.nodes[is_shared ? rule_of[outputs[0]] : outputs[0]].override_cost(value::of_integer(milliseconds));
  }
  to.microseconds_per_tick = 1000;
}

}  // namespace tool::csv
