#include "system/terminal.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <flowpass/io/escape.hpp>

#include "system/text.hpp"

namespace tool {
namespace {

bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

std::size_t width_of(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_a_character));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (;;) {
    const std::size_t stray = first_bad_utf8(text);
    shown += flowpass::escape_controls(text.substr(0, stray));
    if (stray == text.size()) return shown;
    shown += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[stray]));
    text.remove_prefix(stray + 1);
  }
}

std::string shortened(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  while (most_bytes > 0 && continues_a_character(text[most_bytes])) --most_bytes;
  return fmt::format("{}...", text.substr(0, most_bytes));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string table(std::string_view alignment, const std::vector<row>& rows) {
  std::vector<std::size_t> widths(alignment.size(), 0);
  for (const row& cells : rows) {
    for (std::size_t at = 0; at < cells.size(); ++at) widths[at] = std::max(widths[at], width_of(cells[at]));
  }
  std::string lines;
  for (const row& cells : rows) {
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const std::size_t padding = widths[at] - width_of(cells[at]);
      const bool flush_right = alignment[at] == '>';
      lines.append((at == 0 ? 0 : 2) + (flush_right ? padding : 0), ' ').append(cells[at]);
      if (!flush_right) lines.append(padding, ' ');
    }
    lines.erase(lines.find_last_not_of(' ') + 1);
    lines += '\n';
  }
  return lines;
}

}  // namespace tool
