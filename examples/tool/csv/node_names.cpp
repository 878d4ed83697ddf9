#include "csv/node_names.hpp"

#include <algorithm>

#include "system/text.hpp"
#include "system/unicode.hpp"

namespace tool::csv {
namespace {

/// Empty if there is only one.
std::vector<std::string> lines_of(std::string_view text, std::string_view line_break) {
  std::vector<std::string> lines;
  if (text.find(line_break) == std::string_view::npos) return lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find(line_break));
    if (!trimmed(line).empty()) lines.emplace_back(trimmed(line));
    text.remove_prefix(std::min(line.size() + line_break.size(), text.size()));
  }
  return lines;
}

}  // namespace

node_names names_in(const graph& whole, bool (*hides_label)(const node&)) {
  node_names named;
  const auto add_as_spelt = [&](const std::string& name, naming by, node_index index) {
    named_nodes& known = named[name];
    if (by > known.by) known = {by, {}};
    if (by == known.by && (known.nodes.empty() || known.nodes.back() != index)) known.nodes.push_back(index);
  };
  const auto add = [&](const std::string& name, naming by, node_index index) {
    add_as_spelt(name, by, index);
    if (const std::string plain = plainly_spelt(name); plain != name) add_as_spelt(plain, naming::line, index);
  };
  for (node_index index = 0; index < whole.nodes.size(); ++index) {
    const node& member = whole.nodes[index];
    add(std::string(member.id.text()), naming::id, index);
    if (hides_label != nullptr && hides_label(member)) continue;
    add(label_of(member), naming::label, index);
    const std::vector<std::string> label = lines_of(label_of(member, '\n'), "\n");
    if (!label.empty()) add(label.front(), naming::line, index);
    const bool is_from_dot = member.attributes.has(origin_key);
    for (const std::string& line : lines_of(member.id.text(), is_from_dot ? "\\n" : "\n"))
      add(line, naming::line, index);
  }
  return named;
}

std::string plainly_spelt(std::string_view name) {
  constexpr std::string_view no_break = "\u00A0";
  std::string plain;
  for (std::size_t at = 0; at < name.size();) {
    const bool is_space = name.substr(at).starts_with(no_break);
    plain += is_space ? ' ' : name[at];
    at += is_space ? no_break.size() : 1;
  }
  return composed(trimmed(plain));
}

std::string without_tag(std::string_view name) {
  int depth = 0;
  for (std::size_t at = name.ends_with(')') ? name.size() : 0; at-- > 0;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0)
      return std::string(name.substr(0, at).ends_with(' ') ? trimmed(name.substr(0, at)) : name);
  }
  return std::string(name);
}

}  // namespace tool::csv
