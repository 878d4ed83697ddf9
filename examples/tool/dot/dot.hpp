#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "model/graph.hpp"
#include "model/reading.hpp"

/// Graphviz's DOT language.
namespace tool::dot {

/// The most subgraphs that may lie inside each other.
inline constexpr std::size_t max_depth = 256;

/// The most graphs in one file.
inline constexpr std::size_t max_graphs = 100'000;

/// Starts a setting that is HTML. DOT cannot spell it.
inline constexpr char html_mark = '\0';

/// Attributes by name, without the empty ones: in DOT, empty and missing are the same.
using settings = std::map<std::string, std::string>;

/// The graph itself, or a subgraph. Its settings include those that it inherits.
struct scope {
  std::string name;  ///< Empty if it has none.
  settings attributes = {};
  settings node_defaults = {};
  settings edge_defaults = {};
  std::vector<std::size_t> children = {};
};

/// What the file says of a node or an edge besides its attributes. It follows them through a rewrite.
struct origin {
  std::string tail = {};  ///< Of a node, its own name.
  std::string head = {};
  std::string key = {};
  std::vector<std::size_t> scopes = {};  ///< The innermost subgraphs that hold it.
};

/// All of a file that is not the graph.
struct envelope {
  bool is_strict = false;
  std::vector<scope> scopes;  ///< The first is the graph itself.
  std::vector<origin> origins;
  std::unordered_set<std::string> html_names;  ///< Of nodes, edges and subgraphs.
  key_names names;
  bool is_reversed = false;
};

struct document {
  tool::graph graph;
  dot::envelope envelope;
  std::string notes;  ///< Lines for the user about attributes that were not read.
};

/// Whether a command's result depends on `cost`, `bytes`, `bandwidth` and `time_unit`.
enum class timing : std::uint8_t { unused, used };

/// True if the text starts as DOT does, after any comments.
bool is_dot(std::string_view text);

/// The first line after the first on which a directed graph starts, or 0.
std::size_t line_of_later_graph(std::string_view text);

/// Each graph of a file. Throws a `failure` that says what is wrong and where.
std::vector<document> read(std::string_view text, timing need, const reading& how = {});

/// Throws a `failure` if the graph needs an attribute that the file uses for something else.
std::string write(const graph& it, const envelope& around);

}  // namespace tool::dot
