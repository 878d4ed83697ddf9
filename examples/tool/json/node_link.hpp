#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "model/graph.hpp"

/// NetworkX's node-link JSON.
namespace tool::json {

/// The most lists and objects that may be open at once.
inline constexpr std::size_t max_depth = 256;

/// The keys of a file's outermost object, in order. Those that hold the graph itself have empty compound values.
using envelope = attribute_list;

struct document {
  tool::graph graph;
  json::envelope envelope;
};

/// Throws a `failure` that says what is wrong and where.
document read(std::string_view text);

/// One line for each node and edge. NetworkX keeps every parallel edge of the result.
std::string write(const graph& it, const envelope& around);

/// A value or a string in JSON's syntax, with no raw control character.
std::string encoded(const value& it);
std::string quoted(std::string_view text);

}  // namespace tool::json
