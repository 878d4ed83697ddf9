#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tool::csv {

/// What one cell of a table says that something costs.
struct cell_cost {
  enum class form : std::uint8_t { unmeasured, number, time };

  form kind = form::unmeasured;
  double amount = 0;        ///< Of a time, in nanoseconds.
  std::string digits = {};  ///< Of a number, or those that a time starts with. Its decimal mark is a point.
};

/// Reads a number that is 0 or more; a time such as `1m 30s` or `0:01:30`; or `-`, which says that none was measured.
/// Where commas do not part the cells, one may be a decimal point, unless it could part thousands.
std::optional<cell_cost> cost_in(std::string_view cell, char separator);

/// True if the cell has a digit, of full width or not.
bool has_digit(std::string_view cell);

/// True of a number such as `1.250` or `1,250`, whose `mark` may part thousands or start a fraction.
bool may_part_thousands(std::string_view number, char mark);

}  // namespace tool::csv
