#pragma once

#include <string>
#include <string_view>

#include "model/graph.hpp"
#include "model/reading.hpp"

namespace tool::csv {

/// Gives nodes the costs in a table of names and costs, or in ninja's log. They override the graph's own, and are never
/// written. Returns notes on the unit, and on rows that did not count. Throws a `failure` that names the line.
std::string apply_costs(std::string_view text, const reading& how, graph& to);

}  // namespace tool::csv
