#pragma once

#include <string>
#include <string_view>

namespace tool::dot {

/// What Graphviz draws on a node that has no label: its name.
inline constexpr const char* default_label = "\\N";

/// A name or a value as a token from which Graphviz reads the same text.
std::string spelt(std::string_view text, bool is_html);

}  // namespace tool::dot
