#include "csv/costs.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "csv/cost_cell.hpp"
#include "csv/cost_layout.hpp"
#include "csv/ninja_log.hpp"
#include "csv/node_names.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::csv {
namespace {

struct cost_row {
  const record* source;
  std::string name;
  cell_cost cost;
  const named_nodes* named;  ///< Null if it names no node.
};

const named_nodes* nodes_named(const node_names& names, const std::string& name) {
  auto found = names.find(name);
  if (found != names.end()) return &found->second;
  const std::string plain = plainly_spelt(name);
  found = names.find(plain);
  if (found == names.end()) found = names.find(without_tag(plain));
  return found == names.end() ? nullptr : &found->second;
}

bool looks_like_a_summary(const record& row) { return std::ranges::any_of(row.cells, heads_a_summary); }

/// The rows under the heading, without summaries. Before the first that names a node, one may have no cost.
std::vector<cost_row> rows_of(const table& whole, const cost_layout& where, const node_names& names) {
  std::vector<cost_row> rows;
  std::optional<std::size_t> width;
  for (const record& row : std::span(whole.rows).subspan(where.first_row)) {
    const auto cell = [&](std::size_t at) { return at < row.cells.size() ? row.cells[at] : ""; };
    const std::string name = cell(where.name);
    const named_nodes* const named = nodes_named(names, name);
    if (named == nullptr && heads_a_summary(*std::ranges::find_if_not(row.cells, &std::string::empty))) continue;
    if (named != nullptr && !width) width = row.cells.size();
    const std::optional<cell_cost> cost = cost_in(cell(where.cost), whole.separator);
    if (!cost && width) {
      throw failure(R"(line {}: the cost of "{}" must be a plain number, 0 or more, a time such as 1m 30s or 0:01:30, )"
                    R"(or - for none, not "{}")",
                    row.line, shortened(name), shortened(cell(where.cost)));
    }
    if (width && row.cells.size() > *width && !row.cells.back().empty())
      throw failure("line {} has more cells than those before it", row.line);
    if (named != nullptr && !names.contains(name) && name.ends_with(')') && named->nodes.size() > 1) {
      throw failure(R"(line {}: "{}" could be any of {} nodes; name the right one by its id or its whole label)",
                    row.line, shortened(name), named->nodes.size());
    }
    if (cost || !name.empty()) rows.push_back({&row, name, cost.value_or(cell_cost{}), named});
  }
  return rows;
}

/// A second row may be a retry, a repeat or a mistake, and each would need another sum.
void refuse_repeats(const std::vector<cost_row>& measured) {
  std::unordered_map<std::string_view, std::size_t> line_of;
  for (const cost_row& row : measured) {
    const std::size_t line = row.source->line;
    if (const std::size_t first = line_of.try_emplace(row.name, line).first->second; first != line)
      throw failure("lines {} and {} both give the cost of \"{}\"; keep one", first, line, shortened(row.name));
  }
}

/// A last row such as "Total" may name a node by chance.
void refuse_doubtful_summary(const std::vector<cost_row>& rows) {
  if (rows.size() < 3 || rows.back().named == nullptr || !looks_like_a_summary(*rows.back().source)) return;
  const cost_row& last = rows.back();
  double sum = 0;
  for (const cost_row& row : std::span(rows).first(rows.size() - 1)) sum += row.cost.amount;
  const double mean = sum / static_cast<double>(rows.size() - 1);
  const auto is_last = [&](double amount) { return std::abs(last.cost.amount - amount) < 1e-6 * amount; };
  if (is_last(sum) || (is_last(mean) && !is_last(rows.front().cost.amount))) {
    throw failure(R"(line {} may sum up the others, or give the cost of "{}"; remove it, or move it up)",
                  last.source->line, shortened(last.name));
  }
}

/// Where semicolons part the cells a point often parts thousands, so some number must show that it does not.
void refuse_doubtful_points(const std::vector<cost_row>& rows, std::size_t column) {
  const cost_row* doubtful = nullptr;
  for (const cost_row& row : rows) {
    if (row.cost.digits.find('.') == std::string::npos || row.source->cells[column].find('.') == std::string::npos)
      continue;
    if (!may_part_thousands(row.cost.digits, '.')) return;
    if (doubtful == nullptr) doubtful = &row;
  }
  if (doubtful == nullptr) return;
  throw failure("line {}: the point in {} may part thousands; leave it out, or add a 0 to the fraction",
                doubtful->source->line, shortened(doubtful->cost.digits));
}

/// A row may miss its node only because one of the two files is in an older encoding.
void refuse_mixed_encodings(const std::vector<cost_row>& unknown, const node_names& names) {
  const auto is_utf8 = [](std::string_view name) { return first_bad_utf8(name) == name.size(); };
  const auto row = std::ranges::find_if_not(unknown, is_ascii, &cost_row::name);
  if (row == unknown.end()) return;
  const bool has_utf8 = is_utf8(row->name);
  for (const auto& [name, nodes] : names) {
    if (is_ascii(name) || is_utf8(name) == has_utf8) continue;
    throw failure(R"(line {}: "{}" names no node, and the {} is not in UTF-8 as the {} is; save it as UTF-8)",
                  row->source->line, shortened(row->name), has_utf8 ? "graph" : "table", has_utf8 ? "table" : "graph");
  }
}

/// Throws if some have a unit and others need one.
bool are_times(const std::vector<cost_row>& measured) {
  const auto is_time = [](const cost_row& row) { return row.cost.kind == cell_cost::form::time; };
  const auto timed = std::ranges::find_if(measured, is_time);
  if (timed == measured.end()) return false;
  for (const cost_row& row : measured) {
    if (!is_time(row) && row.cost.amount != 0)
      throw failure("line {} gives its cost a unit, and line {} needs one too", timed->source->line, row.source->line);
  }
  return true;
}

/// Settles the unit into which times are turned, and returns a note that says which it is.
std::string choose_unit(const reading& how, graph& to) {
  const double unit = how.microseconds_per_tick > 0 ? how.microseconds_per_tick
                                                    : to.microseconds_per_tick.value_or(time_units().at("s"));
  to.microseconds_per_tick = unit;
  const auto named = std::ranges::find_if(time_units(), [&](const auto& entry) { return entry.second == unit; });
  return fmt::format("note: times are in {}\n", named->first);
}

value in_ticks(const cell_cost& cost, const graph& to) {
  const bool is_time = cost.kind == cell_cost::form::time;
  const double nanoseconds_per_tick = std::round(1000 * to.microseconds_per_tick.value_or(1));
  const std::string digits = is_time ? fmt::format("{}", cost.amount / nanoseconds_per_tick) : cost.digits;
  return value::of(digits.find_first_of(".eE") == std::string::npos ? value::form::integer : value::form::real, digits);
}

/// A node takes the rows that name it most closely. If they are several they run side by side, so the longest counts.
/// Returns a note on such nodes.
std::string give_costs(const std::vector<cost_row>& measured, graph& to) {
  struct choice {
    const cost_row* longest = nullptr;
    bool has_rivals = false;
  };
  std::vector<choice> chosen(to.nodes.size());
  for (const cost_row& row : measured) {
    for (const node_index index : row.named->nodes) {
      choice& best = chosen[index];
      if (best.longest == nullptr || row.named->by > best.longest->named->by) {
        best = {&row};
      } else if (row.named->by == best.longest->named->by) {
        best = {row.cost.amount > best.longest->cost.amount ? &row : best.longest, true};
      }
    }
  }
  for (node_index index = 0; index < to.nodes.size(); ++index) {
    if (chosen[index].longest != nullptr) to.nodes[index].override_cost(in_ticks(chosen[index].longest->cost, to));
  }
  const auto shared = static_cast<std::size_t>(std::ranges::count(chosen, true, &choice::has_rivals));
  if (shared == 0) return "";
  return fmt::format("note: several rows for one node run side by side, so the longest counts ({})\n",
                     counted(shared, "node"));
}

std::string note_on_rows(const std::vector<cost_row>& rows, std::string_view fault) {
  if (rows.empty()) return "";
  return fmt::format("note: {} of the costs {}, such as \"{}\"\n", counted(rows.size(), "row"), fault,
                     printable(shortened(rows.front().name)));
}

std::string apply_table(std::string_view text, const reading& how, graph& to) {
  const table whole = read(text);
  if (whole.rows.empty()) throw failure("the table is empty");
  const node_names names = names_in(to);
  const cost_layout where =
      layout_of(whole, how.names, [&](const std::string& cell) { return nodes_named(names, cell) != nullptr; });
  std::vector<cost_row> rows = rows_of(whole, where, names);
  refuse_doubtful_summary(rows);
  if (whole.separator == ';') refuse_doubtful_points(rows, where.cost);
  std::vector<cost_row> unknown;
  std::vector<cost_row> unmeasured;
  std::vector<cost_row> measured;
  for (cost_row& row : rows) {
    std::vector<cost_row>& if_known = row.cost.kind == cell_cost::form::unmeasured ? unmeasured : measured;
    (row.named == nullptr ? unknown : if_known).push_back(std::move(row));
  }
  refuse_mixed_encodings(unknown, names);
  refuse_repeats(measured);
  std::string notes = are_times(measured) ? choose_unit(how, to) : "";
  notes += give_costs(measured, to);
  return notes + note_on_rows(unknown, "name no node") + note_on_rows(unmeasured, "give none");
}

}  // namespace

std::string apply_costs(std::string_view text, const reading& how, graph& to) {
  if (!is_ninja_log(text)) return apply_table(text, how, to);
  apply_ninja_log(text, to);
  return "";
}

}  // namespace tool::csv
