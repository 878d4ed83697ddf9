#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tool {

/// UTF-8 text with each control character spelt out as `\u001b`, so that it cannot command a terminal or
/// reorder a line. So is each byte that is not UTF-8.
std::string printable(std::string_view text);

/// The start of a long text, cut between characters and followed by "...".
std::string shortened(std::string_view text, std::size_t most_bytes = 200);

/// "1 node", "2 nodes".
std::string counted(std::size_t count, std::string_view noun);

using row = std::vector<std::string>;

/// Rows as aligned lines. `alignment` has a '<' or a '>' for each column.
std::string table(std::string_view alignment, const std::vector<row>& rows);

}  // namespace tool
