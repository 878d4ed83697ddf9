#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// Tables as spreadsheets save them.
namespace tool::csv {

inline constexpr std::size_t max_rows = 10'000'000;
inline constexpr std::size_t max_columns = 1000;

struct record {
  std::size_t line = 0;  ///< Where it ends, from 1.
  std::vector<std::string> cells = {};
};

struct table {
  char separator = ',';
  std::vector<record> rows = {};  ///< Without those that are empty.
};

/// Commas, semicolons, tabs or bars part the cells: whichever most lines have. Throws a `failure` that names the line.
table read(std::string_view text);

/// The same where quotes mean nothing.
table read_plain(std::string_view text, char separator);

std::string write(const table& it);

}  // namespace tool::csv
