#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tool {

/// A text file without its byte-order mark, and in UTF-8 if it was in UTF-16 or UTF-32. Any other bytes stay as
/// they are. Throws a `failure` if it is binary.
std::string read_text(const std::string& path);

/// The same for the bytes of a file.
std::string decoded(std::string bytes);

bool is_ascii(std::string_view text);

/// Where the first byte is that is not part of a UTF-8 character, or the size.
std::size_t first_bad_utf8(std::string_view text);

/// What a file's name says that it holds.
enum class file_kind : std::uint8_t { unknown, json, dot, csv, onnx };

/// In any letter case, and with or without `.gz`.
file_kind kind_of(std::string_view path);

bool names_gzip(std::string_view path);

/// In ASCII only.
std::string lower_case(std::string_view text);

std::string_view trimmed(std::string_view text);

/// True of a number, and of a near miss for one, such as 1,024 or 16GB.
bool starts_as_a_number(std::string_view text);

/// True of a cell such as `Total` or `Average:`, with which a row that sums up a table starts.
bool heads_a_summary(std::string_view cell);

/// A whole number in decimal, such as `12`, `+12`, `12.0` or `1.2e1`.
std::optional<std::int64_t> whole_number_in(std::string_view text);

}  // namespace tool
