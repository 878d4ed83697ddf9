#include "dot/spelling.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include <flowpass/adapters/graphviz/text.hpp>

namespace tool::dot {
namespace {

/// Graphviz's scanner takes no more than 16 KiB at a stretch.
constexpr std::size_t longest_stretch = 4096;

bool needs_no_quotes(std::string_view text) {
  constexpr std::array<std::string_view, 6> keywords{"node", "edge", "graph", "digraph", "subgraph", "strict"};
  const auto is_digit = [](unsigned char it) { return std::isdigit(it) != 0; };
  const auto is_in_word = [](unsigned char it) { return std::isalnum(it) != 0 || it == '_'; };
  if (text.empty() || text.size() > longest_stretch) return false;
  if (is_digit(text.front())) return std::ranges::all_of(text, is_digit);
  return std::ranges::all_of(text, is_in_word) &&
         std::ranges::count(keywords, flowpass::graphviz::lower_case(text)) == 0;
}

/// Backslashes pair up, and one that is left over would swallow a quote or a line break: such a text has no quoted
/// form.
std::optional<std::string> in_quotes(std::string_view text) {
  std::string token = "\"";
  bool is_escaped = false;
  std::size_t stretch = 0;
  for (const char it : text) {
    if (is_escaped && (it == '"' || it == '\n')) return {};
    const bool starts_a_character = (static_cast<unsigned char>(it) & 0xc0U) != 0x80U;
    ++stretch;
    if (stretch > longest_stretch && !is_escaped && (starts_a_character || stretch > 2 * longest_stretch)) {
      token += "\\\n";
      stretch = 0;
    }
    if (it == '"') token += '\\';
    token += it;
    is_escaped = it == '\\' && !is_escaped;
  }
  return is_escaped ? std::nullopt : std::optional(token + '"');
}

}  // namespace

std::string spelt(std::string_view text, bool is_html) {
  if (!is_html && needs_no_quotes(text)) return std::string(text);
  // A text with no quoted form can only have come from an HTML string.
  const std::optional<std::string> quoted = is_html ? std::nullopt : in_quotes(text);
  return quoted ? *quoted : std::string("<").append(text).append(">");
}

}  // namespace tool::dot
