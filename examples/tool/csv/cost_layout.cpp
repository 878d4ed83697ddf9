#include "csv/cost_layout.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "csv/cost_cell.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::csv {
namespace {

struct column_facts {
  std::string heading = {};  ///< In lower case.
  bool has_cells = false;
  bool has_names = false;
  bool has_worded_names = false;  ///< A number may equal an id by chance, and a word does not.
  bool has_digits = false;
};

bool is_word(const std::string& cell) {
  return cell.find_first_not_of("0123456789+-.,eE ") != std::string::npos || !starts_as_a_number(cell);
}

/// The first row with a name, and the rows just above it that have numbers where it has.
std::size_t first_row_of(const table& it, const std::function<bool(const std::string&)>& is_name) {
  const auto names_one = [&](const record& row) {
    return row.cells.size() > 1 && std::ranges::any_of(row.cells, is_name);
  };
  auto first = std::ranges::find_if(it.rows, names_one);
  if (first == it.rows.end()) throw failure("no row has a node's id or label, and a cost");
  auto naming =
      std::ranges::find_if(first->cells, [&](const std::string& cell) { return is_word(cell) && is_name(cell); });
  if (naming == first->cells.end()) naming = std::ranges::find_if(first->cells, is_name);
  const auto name = static_cast<std::size_t>(naming - first->cells.begin());
  const auto numbers_in = [&](const record& row) {
    std::vector<std::size_t> found;
    for (std::size_t at = 0; at < row.cells.size(); ++at) {
      if (at != name && cost_in(row.cells[at], it.separator)) found.push_back(at);
    }
    return found;
  };
  const std::vector<std::size_t> numbers = numbers_in(*first);
  while (first != it.rows.begin() && !numbers.empty() && numbers_in(first[-1]) == numbers) --first;
  return static_cast<std::size_t>(first - it.rows.begin());
}

/// A heading that names the costs may stand further up, over a row of units or rows that name no node.
std::size_t row_under_heading(const table& it, std::size_t first_row, const std::string& cost_heading) {
  const auto heads_costs = [&](const std::string& cell) { return lower_case(trimmed(cell)) == cost_heading; };
  for (std::size_t row = first_row; row > 0; --row) {
    const std::vector<std::string>& cells = it.rows[row - 1].cells;
    if (cells.size() == it.rows[first_row].cells.size() && std::ranges::any_of(cells, heads_costs)) return row;
  }
  return first_row;
}

/// Under a heading, a column that has none is an index, and holds no costs.
std::vector<column_facts> columns_of(const table& it, std::size_t first_row,
                                     const std::function<bool(const std::string&)>& is_name) {
  std::vector<column_facts> columns(it.rows[first_row].cells.size());
  const std::span<const std::string> above =
      first_row > 0 ? it.rows[first_row - 1].cells : std::span<const std::string>();
  const bool has_heading = above.size() > 1 && (above.size() - std::ranges::count(above, "") > 1 || above[0].empty());
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (has_heading && at < above.size()) columns[at].heading = lower_case(trimmed(above[at]));
    const bool is_index = has_heading && columns[at].heading.empty();
    for (const record& row : std::span(it.rows).subspan(first_row)) {
      if (at >= row.cells.size() || row.cells[at].empty()) continue;
      columns[at].has_cells = true;
      if (is_name(row.cells[at])) {
        columns[at].has_names = true;
        if (is_word(row.cells[at])) columns[at].has_worded_names = true;
      }
      if (!is_index && has_digit(row.cells[at])) columns[at].has_digits = true;
    }
  }
  return columns;
}

bool is_headed_as_time(const column_facts& it) {
  constexpr auto words =
      std::to_array<std::string_view>({"time", "duration", "seconds", "secs", "s", "ms", "us", "ns"});
  return std::ranges::find(words, it.heading) != words.end();
}

/// Any other heading over numbers, such as `threads`, may be of a count that equals an id by chance.
bool may_head_ids(const column_facts& it) {
  constexpr auto words = std::to_array<std::string_view>({"", "node", "task", "job", "step", "op", "vertex", "index"});
  std::string_view word = it.heading;
  if (word.ends_with("id")) word.remove_suffix(2);
  return std::ranges::find(words, word.substr(0, word.find_last_not_of(" _-") + 1)) != words.end();
}

/// `columns` lacks the costs if their heading has told them apart, and otherwise one of them holds the costs.
std::size_t column_of_names(const std::vector<column_facts>& columns, std::string_view id_name, bool holds_costs) {
  const auto first_with = [&](bool column_facts::* fact) {
    return static_cast<std::size_t>(std::ranges::find(columns, true, fact) - columns.begin());
  };
  const auto count_with = [&](bool column_facts::* fact) { return std::ranges::count(columns, true, fact); };
  for (const std::string& heading :
       std::initializer_list<std::string>{lower_case(id_name), "id", "node", "name", "label"}) {
    const auto found = std::ranges::find(columns, heading, &column_facts::heading);
    if (found != columns.end() && found->has_names) return static_cast<std::size_t>(found - columns.begin());
  }
  if (count_with(&column_facts::has_names) == 0) throw failure("no row has a node's id or label, and a cost");
  if (count_with(&column_facts::has_worded_names) == 1) return first_with(&column_facts::has_worded_names);
  const bool is_pair = count_with(&column_facts::has_cells) == (holds_costs ? 2 : 1);
  const std::size_t first = first_with(&column_facts::has_cells);
  const bool has_rivals = count_with(&column_facts::has_names) > 1;
  const bool has_heading = !std::ranges::all_of(columns, &std::string::empty, &column_facts::heading);
  const bool is_name_first = !has_rivals || !has_heading || std::ranges::any_of(columns, is_headed_as_time);
  if (is_pair && columns[first].has_names && is_name_first &&
      (columns[first].has_worded_names || may_head_ids(columns[first])))
    return first;
  if (has_rivals) throw failure("several columns could name the nodes; head the right one \"id\"");
  throw failure("only the numbers in column {} match any node, perhaps by chance; if they are ids, head it \"id\"",
                first_with(&column_facts::has_names) + 1);
}

}  // namespace

cost_layout layout_of(const table& it, const key_names& names, const std::function<bool(const std::string&)>& is_name) {
  const std::string_view cost_name = names.in_file(owner::node, "cost");
  const std::string_view id_name = names.in_file(owner::node, "id");
  const std::size_t first_row = row_under_heading(it, first_row_of(it, is_name), lower_case(cost_name));
  std::vector<column_facts> columns = columns_of(it, first_row, is_name);
  const auto position = [&](auto column) { return static_cast<std::size_t>(column - columns.begin()); };
  if (const auto own = std::ranges::find(columns, lower_case(cost_name), &column_facts::heading);
      own != columns.end()) {
    *own = {};
    return {first_row, column_of_names(columns, id_name, false), position(own)};
  }
  if (cost_name != "cost" && std::ranges::any_of(columns, [](const column_facts& one) { return !one.heading.empty(); }))
    throw failure("no column is headed \"{}\"", shortened(cost_name));
  const std::size_t name = column_of_names(columns, id_name, true);
  columns[name].has_digits = false;
  if (std::ranges::count(columns, true, &column_facts::has_digits) > 1)
    throw failure("several columns hold numbers; head the costs \"{}\", or name their column with --key cost=NAME",
                  cost_name);
  const auto costs = std::ranges::find(columns, true, &column_facts::has_digits);
  if (costs == columns.end()) throw failure("no column holds costs");
  return {first_row, name, position(costs)};
}

}  // namespace tool::csv
