#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/attributes.hpp"

namespace tool::json {

/// Throws a `failure` unless the text is UTF-8, and has no escape that stands for half a character.
void require_unicode(std::string_view text);

/// Throws the `failure` for one of RapidJSON's errors.
[[noreturn]] void refuse_syntax(std::string_view text, int code, std::size_t offset);

struct span_of_text {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// True if the text of an object can be read as a graph.
using graph_test = std::function<bool(std::string_view)>;

/// Where the object lies that an RFC 6901 pointer leads to. Throws a `failure` if there is none.
span_of_text object_at(std::string_view text, std::string_view pointer, const graph_test& is_graph);

/// A pointer to the first graph that lies in `inner`, where `path` leads to that.
std::optional<std::string> graph_within(const value& inner, const std::string& path, const graph_test& is_graph);

/// One step of a pointer.
std::string pointer_step(std::string_view name);

}  // namespace tool::json
