#include "csv/costs.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "csv/cost_layout.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::csv {
namespace {

constexpr std::string_view ninja_heading = "# ninja log v";

/// ninja draws a step with several inputs or outputs as an ellipse.
bool is_rule(const node& it) { return it.attributes.get(key::named("shape")).text() == "ellipse"; }

/// The ways to name a node, from the loosest.
enum class naming : std::uint8_t { first_line, label, id };

struct named_nodes {
  naming by = naming::first_line;
  std::vector<node_index> nodes;
};

/// The nodes that each name stands for: the one with that id, or else those with that label, or else those whose label
/// starts with that line.
std::unordered_map<std::string, named_nodes> nodes_by_name(const graph& it, bool with_rules) {
  std::unordered_map<std::string, named_nodes> named;
  const auto add = [&](const std::string& name, naming by, node_index index) {
    named_nodes& known = named[name];
    if (by > known.by) known = {by, {}};
    if (by == known.by) known.nodes.push_back(index);
  };
  for (node_index index = 0; index < it.nodes.size(); ++index) {
    const node& member = it.nodes[index];
    add(std::string(member.id.text()), naming::id, index);
    if (!with_rules && is_rule(member)) continue;
    add(label_of(member), naming::label, index);
    const std::string lines = label_of(member, '\n');
    if (const std::size_t end = lines.find('\n'); end != std::string::npos)
      add(std::string(trimmed(std::string_view(lines).substr(0, end))), naming::first_line, index);
  }
  return named;
}

void set_cost(node& it, const value& cost) { it.attributes.set("cost from elsewhere", cost); }

std::string apply_table(std::string_view text, const key_names& names, graph& to) {
  const table rows = read(text);
  const auto named = nodes_by_name(to, true);
  const cost_layout where = layout_of(rows, names, [&](const std::string& cell) { return named.contains(cell); });
  std::unordered_map<std::string, std::size_t> line_of;
  std::vector<std::string> unknown;
  std::vector<naming> closest(to.nodes.size(), naming::first_line);
  for (const record& row : std::span(rows.rows).subspan(where.first_row)) {
    const auto cell = [&](std::size_t at) { return at < row.cells.size() ? row.cells[at] : ""; };
    const std::string name = cell(where.name);
    const std::optional<value> cost = cost_in(cell(where.cost), rows.separator);
    if (!cost)
      throw failure(R"(line {}: the cost of "{}" must be a plain number, 0 or more, not "{}")", row.line,
                    shortened(name), shortened(cell(where.cost)));
    if (row.cells.size() > rows.rows[where.first_row].cells.size() && !row.cells.back().empty())
      throw failure("line {} has more cells than those before it", row.line);
    if (const std::size_t first = line_of.try_emplace(name, row.line).first->second; first != row.line)
      throw failure("lines {} and {} both give the cost of \"{}\"", first, row.line, shortened(name));
    const auto found = named.find(name);
    if (found == named.end()) {
      unknown.push_back(name);
      continue;
    }
    for (const node_index index : found->second.nodes) {
      if (found->second.by < closest[index]) continue;
      closest[index] = found->second.by;
      set_cost(to.nodes[index], *cost);
    }
  }
  if (unknown.empty()) return "";
  return fmt::format("note: {} of the costs name no node, such as \"{}\"\n", counted(unknown.size(), "row"),
                     printable(shortened(unknown[0])));
}

struct logged_step {
  std::int64_t milliseconds = 0;
  std::string identity;  ///< Equal for the outputs of one step.
};

/// The last entry for each output.
std::map<std::string, logged_step> read_log(std::string_view text) {
  const std::optional<std::int64_t> version =
      whole_number_in(trimmed(text.substr(ninja_heading.size(), text.find('\n') - ninja_heading.size())));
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

/// A step with several outputs is charged once, to the rule that they share.
void apply_log(std::string_view text, graph& to) {
  const auto named = nodes_by_name(to, false);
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
    if (it.cost().is_null()) set_cost(it, {value::form::integer, "0"});
  }
  for (const auto& [identity, step] : steps) {
    const auto& [milliseconds, outputs] = step;
    const bool is_shared = outputs.size() > 1 && rule_of.contains(outputs[0]);
    set_cost(to.nodes[is_shared ? rule_of[outputs[0]] : outputs[0]], value::of_integer(milliseconds));
  }
  to.microseconds_per_tick = 1000;
}

}  // namespace

std::string apply_costs(std::string_view text, const key_names& names, graph& to) {
  if (!text.starts_with(ninja_heading)) return apply_table(text, names, to);
  apply_log(text, to);
  return "";
}

}  // namespace tool::csv
