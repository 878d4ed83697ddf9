// Tells DOT from other text, without parsing it.
#include <algorithm>
#include <string>
#include <string_view>

#include "dot/dot.hpp"
#include "system/text.hpp"

namespace tool::dot {
namespace {

bool opens_digraph(std::string_view line) {
  const auto take_word = [&] {
    line = trimmed(line);
    const std::string_view word = line.substr(0, line.find_first_of(" \t{\"</"));
    line.remove_prefix(word.size());
    return lower_case(word);
  };
  const std::string first = take_word();
  return (first == "strict" ? take_word() : first) == "digraph";
}

}  // namespace

std::size_t line_of_later_graph(std::string_view text) {
  for (std::size_t line = 2, at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1), ++line) {
    const std::string_view rest = text.substr(at + 1);
    if (opens_digraph(rest.substr(0, rest.find('\n')))) return line;
  }
  return 0;
}

bool is_dot(std::string_view text) {
  const auto skip = [&](std::size_t count) { text.remove_prefix(std::min(count, text.size())); };
  for (;;) {
    skip(text.find_first_not_of(" \t\r\n"));
    if (text.starts_with("/*")) {
      skip(text.find("*/", 2));
      skip(2);
    } else if (text.starts_with("//") || text.starts_with('#')) {
      skip(text.find('\n'));
    } else {
      const std::string start = lower_case(text.substr(0, 7));
      return start.starts_with("digraph") || start.starts_with("graph") || start.starts_with("strict");
    }
  }
}

}  // namespace tool::dot
