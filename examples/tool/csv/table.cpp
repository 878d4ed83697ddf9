#include "csv/table.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <csv.h>

#include "system/failure.hpp"

namespace tool::csv {
namespace {

std::string_view take_line(std::string_view& text) {
  std::size_t length = std::min(text.find_first_of("\r\n"), text.size() - 1) + 1;
  if (text.substr(length - 1).starts_with("\r\n")) ++length;
  const std::string_view line = text.substr(0, length);
  text.remove_prefix(length);
  return line;
}

/// Of marks that equally many lines have, the later is the less likely to be part of a name or a number.
char separator_of(std::string_view text) {
  char best = ',';
  std::size_t most = 1;
  for (const char mark : {'|', ',', ';', '\t'}) {
    std::size_t lines = 0;
    for (std::string_view rest = text.substr(0, 100'000); !rest.empty();)
      lines += take_line(rest).find(mark) == std::string_view::npos ? 0 : 1;
    if (lines >= most) best = mark;
    most = std::max(most, lines);
  }
  return best;
}

struct collector {
  table made;
  record open = {};
  std::size_t line = 0;

  static void take_cell(void* text, std::size_t size, void* self) {
    std::vector<std::string>& cells = static_cast<collector*>(self)->open.cells;
    if (cells.size() <= max_columns) cells.emplace_back(size == 0 ? "" : static_cast<const char*>(text), size);
  }

  static void take_row(int /*end*/, void* self) {
    collector& it = *static_cast<collector*>(self);
    record row = std::exchange(it.open, {});
    row.line = it.line;
    if (!std::ranges::all_of(row.cells, &std::string::empty)) it.made.rows.push_back(std::move(row));
  }
};

table parsed(std::string_view text, char separator, unsigned char quote) {
  collector found{{separator}};
  csv_parser state{};
  csv_init(&state, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser(&state, csv_free);
  csv_set_delim(&state, static_cast<unsigned char>(found.made.separator));
  csv_set_quote(&state, quote);
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (++found.line > max_rows) throw failure("the table has more than {} lines", max_rows);
    if (csv_parse(&state, line.data(), line.size(), collector::take_cell, collector::take_row, &found) != line.size())
      throw failure("line {}: {}", found.line, csv_strerror(csv_error(&state)));
  }
  csv_set_opts(&state, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&state, collector::take_cell, collector::take_row, &found) != 0)
    throw failure("a quote is never closed, after line {}", found.made.rows.empty() ? 0 : found.made.rows.back().line);
  for (const record& row : found.made.rows) {
    if (row.cells.size() > max_columns) throw failure("line {} has more than {} cells", row.line, max_columns);
  }
  return std::move(found.made);
}

}  // namespace

table read(std::string_view text) { return parsed(text, separator_of(text), '"'); }

table read_plain(std::string_view text, char separator) { return parsed(text, separator, '\0'); }

std::string write(const table& it) {
  std::string text;
  for (const record& row : it.rows) {
    for (const std::string& cell : row.cells) {
      if (cell.find_first_of(",;|\t\"\r\n") == std::string::npos && !cell.starts_with(' ') && !cell.ends_with(' ')) {
        text += cell;
      } else {
        std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
        csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
        text += quoted;
      }
      text += it.separator;
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace tool::csv
