#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <flowpass/passes/pack.hpp>

#include "csv/buffer_columns.hpp"
#include "csv/table.hpp"

namespace tool::csv {

/// A table with the columns `id`, `lower`, `upper` and `size`, and perhaps `alignment`, `fixed_offset` and `memory`,
/// in any order and among any others.
class buffer_table {
 public:
  /// Throws a `failure` that names the line, as the other functions do.
  explicit buffer_table(std::string_view text, buffer_flags flags = {});

  [[nodiscard]] std::size_t size() const { return buffers_.size(); }

  /// By `memory_index`. It is empty if the table names none.
  [[nodiscard]] const std::vector<std::string>& memories() const { return memories_; }
  [[nodiscard]] std::size_t size_of_memory(std::size_t index) const { return counts_.at(index); }

  /// Fills in the column `offset`. If that is partly filled, what it has is fixed, and is copied to `fixed_offset`.
  flowpass::packing pack(const flowpass::pack_options& options);

  /// The size of the largest arena that the column `offset` gives. Throws a `rejection` if it is not safe.
  [[nodiscard]] std::uint64_t check(const flowpass::pack_options& options) const;

  [[nodiscard]] std::string text() const { return write(table_); }

  /// How the table was read, in whole lines.
  [[nodiscard]] const std::string& notes() const { return notes_; }

 private:
  [[nodiscard]] const record& row(std::size_t buffer) const { return table_.rows[rows_[buffer]]; }
  [[nodiscard]] const std::string& heading(std::size_t column) const;
  [[nodiscard]] std::int64_t number(const record& given, std::size_t column) const;
  [[nodiscard]] std::optional<std::uint64_t> amount(const record& given, std::optional<std::size_t> column) const;
  [[nodiscard]] bool has_label_of_summary(const record& given) const;
  [[nodiscard]] bool is_summary(const record& given) const;
  [[nodiscard]] std::string words(const flowpass::error<std::size_t>& why) const;
  [[nodiscard]] flowpass::pack_options with_capacities(flowpass::pack_options options) const;
  void read_row(std::size_t at);
  void refuse_totals() const;
  void note_empty_lifetimes();
  void number_memories(std::size_t column);
  bool fix_given_offsets(std::size_t column);
  std::size_t add_column(std::string_view ours);

  table table_;
  buffer_flags flags_;
  buffer_columns columns_;
  std::string notes_;
  std::vector<flowpass::buffer_request> buffers_;
  std::vector<std::size_t> rows_;  ///< For each buffer.
  std::vector<std::string> memories_;
  std::vector<std::size_t> counts_;  ///< Of the buffers in each memory.
};

}  // namespace tool::csv
