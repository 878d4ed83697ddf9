#include "csv/buffers.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include <flowpass/analysis/check.hpp>
#include <flowpass/io/messages.hpp>

#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::csv {
namespace {

/// What a row of totals could say about the buffers above it. The sums wrap round.
struct buffer_totals {
  std::uint64_t lower = 0;
  std::uint64_t upper = 0;
  std::uint64_t size = 0;
  std::int64_t first = INT64_MAX;
  std::int64_t last = INT64_MIN;

  void add(const flowpass::buffer_request& item) {
    lower += static_cast<std::uint64_t>(item.lower);
    upper += static_cast<std::uint64_t>(item.upper);
    size += static_cast<std::uint64_t>(item.size);
    first = std::min(first, item.lower);
    last = std::max(last, item.upper);
  }

  [[nodiscard]] bool are_in(const flowpass::buffer_request& item) const {
    buffer_totals own;
    own.add(item);
    const bool sums_steps = own.lower == lower && own.upper == upper;
    return own.size == size && (sums_steps || (own.first == first && own.last == last));
  }
};

/// The same for names that differ only as a slip of the hand or a spreadsheet would make them.
std::string plain_memory_name(std::string_view name) {
  const std::optional<std::int64_t> number = whole_number_in(name);
  if (number) return std::to_string(*number);
  std::string plain = lower_case(name.substr(0, name.find_last_not_of(".,;:!?*") + 1));
  std::erase_if(plain, [](char letter) { return letter == ' ' || letter == '\t'; });
  return plain;
}

/// Unicode has several spellings for many letters, so two such names may look alike and still differ.
void refuse_names_beyond_ascii(const std::vector<std::string>& memories, std::string_view heading) {
  for (const std::string& name : memories) {
    if (is_ascii(name)) continue;
    throw failure(R"(the memory "{}" is not in ASCII, so it may be another in a different spelling; )"
                  "--key memory={} takes the names byte for byte",
                  shortened(name), heading);
  }
}

}  // namespace

buffer_table::buffer_table(std::string_view text, buffer_flags flags)
    : table_(read(text)),
      flags_(std::move(flags)),
      columns_(find_columns(table_, flags_)),
      notes_(note_on(columns_, table_)) {
  for (std::size_t at = columns_.heading + 1; at < table_.rows.size(); ++at) read_row(at);
  refuse_totals();
  note_empty_lifetimes();
  if (columns_.memory) number_memories(*columns_.memory);
}

void buffer_table::read_row(std::size_t at) {
  record& given = table_.rows[at];
  const std::size_t width = table_.rows[columns_.heading].cells.size();
  while (given.cells.size() > width && given.cells.back().empty()) given.cells.pop_back();
  if (given.cells.size() > width)
    throw failure("line {} has {} cells, but the heading has {}", given.line, given.cells.size(), width);
  given.cells.resize(width);
  if (is_summary(given)) {
    notes_ += fmt::format("Line {} sums up the table, so it is no buffer.\n", given.line);
    return;
  }
  rows_.push_back(at);
  buffers_.push_back({number(given, columns_.lower), number(given, columns_.upper), number(given, columns_.size),
                      amount(given, columns_.alignment).value_or(1), amount(given, columns_.fixed_offset)});
}

const std::string& buffer_table::heading(std::size_t column) const {
  return table_.rows[columns_.heading].cells[column];
}

std::int64_t buffer_table::number(const record& given, std::size_t column) const {
  const std::string_view text = trimmed(given.cells[column]);
  const bool may_be_thousands = text.size() > 4 && text[text.size() - 4] == '.';
  const std::optional<std::int64_t> found = may_be_thousands ? std::nullopt : whole_number_in(text);
  if (found) return *found;
  throw failure(R"(line {}: "{}" must be a whole number below 2^63, in plain digits, not "{}")", given.line,
                heading(column), shortened(text));
}

std::optional<std::uint64_t> buffer_table::amount(const record& given, std::optional<std::size_t> column) const {
  if (!column || trimmed(given.cells[*column]).empty()) return {};
  const std::int64_t found = number(given, *column);
  if (found < 0) throw failure(R"(line {}: "{}" must not be negative)", given.line, heading(*column));
  return static_cast<std::uint64_t>(found);
}

bool buffer_table::has_label_of_summary(const record& given) const {
  const std::string& id = given.cells[columns_.id];
  return heads_a_summary(id) || (heads_a_summary(given.cells[0]) && (id.empty() || starts_as_a_number(id)));
}

/// A buffer may well be called "sum", so the row must also lack a lifetime.
bool buffer_table::is_summary(const record& given) const {
  const auto has_number = [&](std::size_t column) { return starts_as_a_number(trimmed(given.cells[column])); };
  return has_label_of_summary(given) && !has_number(columns_.lower) && !has_number(columns_.upper);
}

void buffer_table::refuse_totals() const {
  buffer_totals above;
  for (std::size_t at = 0; at < size(); ++at) {
    if (at > 1 && above.are_in(buffers_[at]) && has_label_of_summary(row(at))) {
      throw failure("line {} looks like the total of the rows above; delete it, or rename it if it is a buffer",
                    row(at).line);
    }
    above.add(buffers_[at]);
  }
}

/// They are the sign of a table whose upper end is the last step itself, and whose offsets would not be safe.
void buffer_table::note_empty_lifetimes() {
  const auto is_never_alive = [](const flowpass::buffer_request& item) {
    return item.size > 0 && item.lower == item.upper;
  };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(buffers_, is_never_alive));
  if (count == 0) return;
  notes_ +=
      fmt::format(R"(No room is given to {} whose "{}" and "{}" are equal; )"
                  "if the latter is the last step of use, add 1 to it in every row.\n",
                  counted(count, "buffer"), printable(heading(columns_.lower)), printable(heading(columns_.upper)));
}

void buffer_table::number_memories(std::size_t column) {
  const auto name_in = [&](std::size_t at) { return trimmed(table_.rows[at].cells[column]); };
  if (std::ranges::all_of(rows_, [&](std::size_t at) { return name_in(at).empty(); })) return;
  std::map<std::string, std::size_t> indices;
  for (std::size_t at = 0; at < size(); ++at) {
    const std::string_view name = name_in(rows_[at]);
    if (name.empty())
      throw failure(R"(line {}: "{}" is empty, but other rows name one)", row(at).line, heading(column));
    const auto [known, is_new] = indices.try_emplace(plain_memory_name(name), memories_.size());
    if (is_new) {
      memories_.emplace_back(name);
      counts_.push_back(0);
    }
    const std::size_t index = known->second;
    if (memories_[index] != name) {
      throw failure(R"(line {}: "{}" may or may not be the memory "{}"; spell them alike, or further apart)",
                    row(at).line, shortened(name), shortened(memories_[index]));
    }
    buffers_[at].memory_index = index;
    ++counts_[index];
  }
  if (memories_.size() > 1 && !flags_.columns.contains("memory")) refuse_names_beyond_ascii(memories_, heading(column));
}

std::string buffer_table::words(const flowpass::error<std::size_t>& why) const {
  using flowpass::fault;
  std::string text = flowpass::message(why, [&](std::size_t at) { return shortened(row(at).cells[columns_.id], 40); });
  if (why.nodes.empty()) return text;
  const bool is_misfit =
      why.what == fault::over_capacity || why.what == fault::no_packing || why.what == fault::out_of_steps;
  if (!is_misfit && why.what != fault::overlap) return fmt::format("line {}: {}", row(why.nodes[0]).line, text);
  if (memories_.empty()) return text;
  return fmt::format("in {}, {}", shortened(memories_[buffers_[why.nodes[0]].memory_index], 40), text);
}

flowpass::pack_options buffer_table::with_capacities(flowpass::pack_options options) const {
  options.capacities.resize(memories_.size());
  for (const auto& [name, bytes] : flags_.capacities) {
    const auto found = std::ranges::find(memories_, name);
    if (found == memories_.end())
      throw failure(R"(--capacity names the memory "{}", but no buffer is in it)", shortened(name));
    options.capacities[static_cast<std::size_t>(found - memories_.begin())] = bytes;
  }
  return options;
}

std::size_t buffer_table::add_column(std::string_view ours) {
  const std::size_t column = table_.rows[columns_.heading].cells.size();
  for (record& each : std::span(table_.rows).subspan(columns_.heading)) each.cells.emplace_back();
  const std::string_view name = heading_for(ours, flags_);
  table_.rows[columns_.heading].cells[column] = name;
  return column;
}

/// Once the result has filled the column, it no longer shows which offsets were given, so another must. False if it
/// fixes none.
bool buffer_table::fix_given_offsets(std::size_t column) {
  const auto is_given = [&](std::size_t at) { return !trimmed(table_.rows[at].cells[column]).empty(); };
  const auto given = static_cast<std::size_t>(std::ranges::count_if(rows_, is_given));
  if (given == 0 || given == size() || columns_.fixed_offset == column) return false;
  if (heading_for("fixed_offset", flags_).empty()) return false;
  const std::size_t kept = columns_.fixed_offset ? *columns_.fixed_offset : add_column("fixed_offset");
  columns_.fixed_offset = kept;
  for (std::size_t at = 0; at < size(); ++at) {
    const std::optional<std::uint64_t> offset = amount(row(at), column);
    if (!offset) continue;
    if (buffers_[at].fixed_offset.value_or(*offset) != *offset)
      throw failure(R"(line {}: "{}" and "{}" differ)", row(at).line, heading(column), heading(kept));
    buffers_[at].fixed_offset = offset;
    table_.rows[rows_[at]].cells[kept] = std::to_string(*offset);
  }
  notes_ += fmt::format(R"(Kept the {} that "{}" had, and listed each in "{}"; --key fixed_offset= frees them.)"
                        "\n",
                        counted(given, "value"), printable(heading(column)), printable(heading(kept)));
  return true;
}

flowpass::packing buffer_table::pack(const flowpass::pack_options& options) {
  const std::size_t column = columns_.offset ? *columns_.offset : add_column("offset");
  columns_.offset = column;
  const std::string_view hint =
      fix_given_offsets(column) ? "; the offsets that are given stay fixed, unless you give --key fixed_offset=" : "";
  auto made = flowpass::pack(buffers_, with_capacities(options));
  if (!made) throw failure("{}{}", words(made.error()), hint);
  for (std::size_t at = 0; at < size(); ++at) table_.rows[rows_[at]].cells[column] = std::to_string(made->offsets[at]);
  return std::move(made).value();
}

std::uint64_t buffer_table::check(const flowpass::pack_options& options) const {
  using flowpass::fault;
  if (!columns_.offset) throw failure("the table has no column \"{}\"", heading_for("offset", flags_));
  const std::size_t column = *columns_.offset;
  std::vector<std::uint64_t> offsets;
  offsets.reserve(size());
  for (std::size_t at = 0; at < size(); ++at) offsets.push_back(static_cast<std::uint64_t>(number(row(at), column)));
  const auto found = flowpass::check_packing(buffers_, offsets, with_capacities(options));
  if (found) return *found;
  const fault what = found.error().what;
  if (what == fault::overlap || what == fault::bad_offset || what == fault::offset_moved)
    throw rejection("rejected: {}", words(found.error()));
  throw failure("{}", words(found.error()));
}

}  // namespace tool::csv
