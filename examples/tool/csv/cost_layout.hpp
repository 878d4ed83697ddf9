#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "csv/table.hpp"
#include "model/graph.hpp"

namespace tool::csv {

/// Where a table has its names and its costs.
struct cost_layout {
  std::size_t first_row = 0;  ///< The one after the heading.
  std::size_t name = 0;
  std::size_t cost = 1;
};

/// A heading decides where it can. Otherwise the names are in the only column with a word that names a node, or in the
/// first of two, and the costs in the only other one with digits. Throws a `failure` if that leaves a choice.
cost_layout layout_of(const table& it, const key_names& names, const std::function<bool(const std::string&)>& is_name);

}  // namespace tool::csv
