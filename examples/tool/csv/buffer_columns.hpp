#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "csv/table.hpp"

namespace tool::csv {

/// What the command line says about a table of buffers.
struct buffer_flags {
  std::map<std::string, std::string, std::less<>> columns = {};       ///< Their name for ours, or "" if there is none.
  std::map<std::string, std::uint64_t, std::less<>> capacities = {};  ///< By the name of a memory.
  bool needs_table = false;                                           ///< Something in these means nothing to a graph.

  /// Takes the OURS=THEIRS of `--key`. True if it is of use to a table alone.
  bool add_column(std::string_view pair);
};

/// Where a table of buffers has what.
struct buffer_columns {
  std::size_t heading = 0;  ///< Any rows above it are a title.
  std::size_t id = 0;
  std::size_t lower = 0;
  std::size_t upper = 0;
  std::size_t size = 0;
  std::optional<std::size_t> alignment = {};
  std::optional<std::size_t> fixed_offset = {};
  std::optional<std::size_t> memory = {};
  std::optional<std::size_t> offset = {};
};

/// Throws a `failure` if one is missing, or two readings are possible.
buffer_columns find_columns(const table& given, const buffer_flags& flags);

/// Says which columns were read besides the four that every table has, and which were not. It may be empty.
std::string note_on(const buffer_columns& columns, const table& given);

/// The heading that a new column gets.
std::string_view heading_for(std::string_view ours, const buffer_flags& flags);

}  // namespace tool::csv
