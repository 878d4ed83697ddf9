#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "json/listing.hpp"
#include "json/node_link.hpp"

namespace tool::json {

/// A file whose nodes list their dependencies, as it was read.
struct listed_file {
  element tree;
  std::vector<record> nodes;
  std::vector<attribute_list> attributes;  ///< For each node.
  agreement edges;
  bool is_nested = false;
};

/// Nothing if the file has no such nodes. Throws a `failure`, which may be a `doubt`.
std::optional<document> read_lists(const element& tree, const reading& how);

/// The whole file, without the edges that `result` lacks and with its nodes' keys. Throws a `failure` if `result`
/// differs in any other way.
std::string write_lists(const graph& result, const listed_file& source, const key_names& names);

}  // namespace tool::json
