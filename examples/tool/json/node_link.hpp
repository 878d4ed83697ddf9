#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "json/values.hpp"
#include "model/graph.hpp"
#include "model/reading.hpp"

/// NetworkX's and d3's node-link JSON, and files whose nodes list their dependencies.
namespace tool::json {

struct listed_file;

/// All of a file that is not the graph.
struct envelope {
  attribute_list
      keys;  ///< Of the graph's object, in order. Those that hold the graph itself have empty compound values.
  key_names names = {};
  bool is_reversed = false;
  bool has_positions = false;  ///< The ends of its edges are positions in the list of nodes.
  bool lacks_ids = false;
  bool has_pairs = false;   ///< Its `graph` is a list of pairs.
  std::string before = {};  ///< The text round the graph's object, in a file that holds more.
  std::string after = "\n";
  std::shared_ptr<const listed_file> lists = {};  ///< Null for node-link.
};

struct document {
  tool::graph graph;
  json::envelope envelope;
  std::string notes = {};  ///< Lines for the user about how the file was read.
};

/// Throws a `failure` that says what is wrong and where.
document read(std::string text, const reading& how = {});

/// In the shape of the file that was read. Throws a `failure` if that cannot hold the graph.
std::string write(const graph& it, const envelope& around);

/// The text is in the pool. It is spoilt, unless this throws a `failure`.
document read_node_link(std::span<char> text, const reading& how);

/// One line for each node and edge. NetworkX keeps every parallel edge of the result, and its direction.
std::string write_node_link(const graph& it, const envelope& around);

}  // namespace tool::json
