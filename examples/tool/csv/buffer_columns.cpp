#include "csv/buffer_columns.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::csv {
namespace {

/// In lower case, and with spaces and hyphens as underscores.
std::string plain_heading(std::string_view cell) {
  std::string name = lower_case(trimmed(cell));
  std::ranges::replace_if(name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return name;
}

/// Looks for our columns in one row.
class column_finder {
 public:
  column_finder(const record& row, const buffer_flags& flags) : row_(row), flags_(flags) {}

  /// The column that `--key` names, or else the one with a usual heading that `--key` gives to no other.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view ours) const {
    std::optional<std::size_t> found;
    for (std::size_t at = 0; at < row_.cells.size(); ++at) {
      if (!stands_for(plain_heading(row_.cells[at]), ours)) continue;
      if (found) refuse_both(*found, at, ours);
      found = at;
    }
    return found;
  }

  /// The same, but it must be there if `--key` names it.
  [[nodiscard]] std::optional<std::size_t> find_extra(std::string_view ours) const {
    const std::optional<std::size_t> found = find(ours);
    if (found || !flags_.columns.contains(ours) || heading_for(ours, flags_).empty()) return found;
    throw failure(R"(line {} has no column "{}"; if the table has no {}, give --key {}=)", row_.line,
                  shortened(heading_for(ours, flags_)), ours, ours);
  }

 private:
  [[nodiscard]] bool stands_for(const std::string& heading, std::string_view ours) const {
    if (flags_.columns.contains(ours)) return !heading.empty() && heading == plain_heading(heading_for(ours, flags_));
    // Offsets that are all fixed are still the result.
    const auto takes_it = [&](const auto& named) {
      return plain_heading(named.second) == heading && (named.first != "fixed_offset" || ours != "offset");
    };
    const bool is_synonym =
        (ours == "memory" && (heading == "pool" || heading == "arena")) || (ours == "alignment" && heading == "align");
    return (heading == ours || is_synonym) && std::ranges::none_of(flags_.columns, takes_it);
  }

  [[noreturn]] void refuse_both(std::size_t one, std::size_t other, std::string_view ours) const {
    const std::string name = plain_heading(row_.cells[one]);
    if (name == plain_heading(row_.cells[other]))
      throw failure(R"(line {} has the column "{}" twice)", row_.line, name);
    throw failure(R"(line {}: both "{}" and "{}" could be the {}; give --key {}=NAME, or --key {}= for neither)",
                  row_.line, row_.cells[one], row_.cells[other], ours, ours, ours);
  }

  const record& row_;
  const buffer_flags& flags_;
};

/// To take amounts for the names of memories would put buffers on top of each other.
void refuse_amounts_of_memory(const table& given, std::size_t heading, std::size_t column) {
  const std::string& name = given.rows[heading].cells[column];
  if (plain_heading(name) == "pool") return;
  for (const record& row : std::span(given.rows).subspan(heading + 1)) {
    if (column >= row.cells.size() || !starts_as_a_number(trimmed(row.cells[column]))) continue;
    throw failure(R"(line {}: "{}" in the column "{}" could be an amount; if it says which memory, give )"
                  "--key memory={}, and if not, --key memory=",
                  row.line, shortened(row.cells[column]), name, plain_heading(name));
  }
}

}  // namespace

bool buffer_flags::add_column(std::string_view pair) {
  constexpr auto shared = std::to_array<std::string_view>({"id", "memory", "offset"});
  constexpr auto own = std::to_array<std::string_view>({"lower", "upper", "size", "alignment", "fixed_offset"});
  constexpr auto optional = std::to_array<std::string_view>({"alignment", "fixed_offset", "memory"});
  const std::size_t equals = pair.find('=');
  const std::string_view ours = pair.substr(0, equals);
  const bool is_own = std::ranges::count(own, ours) > 0;
  if (equals == std::string_view::npos || (!is_own && std::ranges::count(shared, ours) == 0)) return false;
  const std::string_view theirs = pair.substr(equals + 1);
  if (theirs.empty() && std::ranges::count(optional, ours) == 0)
    throw std::invalid_argument(fmt::format("{} needs a name after the =", ours));
  if (!columns.emplace(ours, theirs).second) throw std::invalid_argument(fmt::format("{} is given twice", ours));
  needs_table = needs_table || is_own || theirs.empty();
  return is_own || theirs.empty();
}

std::string_view heading_for(std::string_view ours, const buffer_flags& flags) {
  const auto named = flags.columns.find(ours);
  return named == flags.columns.end() ? ours : named->second;
}

buffer_columns find_columns(const table& given, const buffer_flags& flags) {
  for (std::size_t at = 0; at < given.rows.size(); ++at) {
    const column_finder row(given.rows[at], flags);
    const auto id = row.find("id");
    const auto lower = row.find("lower");
    const auto upper = row.find("upper");
    const auto size = row.find("size");
    if (!id || !lower || !upper || !size) continue;
    buffer_columns found{at, *id, *lower, *upper, *size};
    found.alignment = row.find_extra("alignment");
    found.fixed_offset = row.find_extra("fixed_offset");
    found.memory = row.find_extra("memory");
    found.offset = row.find("offset");
    if (found.offset && std::ranges::count(std::array{*id, *lower, *upper, *size}, *found.offset) > 0)
      throw failure("--key puts the offsets in a column that says something else");
    if (found.memory && !flags.columns.contains("memory")) refuse_amounts_of_memory(given, at, *found.memory);
    return found;
  }
  throw failure("the table has no heading with the columns {}, {}, {} and {}; --key size=NAME and so on name others",
                heading_for("id", flags), heading_for("lower", flags), heading_for("upper", flags),
                heading_for("size", flags));
}

std::string note_on(const buffer_columns& columns, const table& given) {
  const std::vector<std::string>& headings = given.rows[columns.heading].cells;
  const auto quoted = [&](std::size_t column) { return '"' + printable(shortened(headings[column], 40)) + '"'; };
  std::vector<std::string> used;
  if (columns.alignment) used.push_back("alignments from " + quoted(*columns.alignment));
  if (columns.fixed_offset) used.push_back("fixed offsets from " + quoted(*columns.fixed_offset));
  if (columns.memory) used.push_back("memories from " + quoted(*columns.memory));
  const std::set<std::optional<std::size_t>> known{columns.id,        columns.lower,       columns.upper,
                                                   columns.size,      columns.offset,      columns.memory,
                                                   columns.alignment, columns.fixed_offset};
  std::vector<std::string> unused;
  for (std::size_t at = 0; at < headings.size(); ++at) {
    if (!known.contains(at) && !headings[at].empty()) unused.push_back(quoted(at));
  }
  std::string note = used.empty() ? "" : fmt::format("Took {}.\n", fmt::join(used, ", "));
  if (!unused.empty()) {
    note += fmt::format("Not read: {}. --key names a column as alignment, fixed_offset or memory.\n",
                        shortened(fmt::format("{}", fmt::join(unused, ", "))));
  }
  return note;
}

}  // namespace tool::csv
