#pragma once

#include <string_view>

#include "model/graph.hpp"

namespace tool::csv {

bool is_ninja_log(std::string_view text);

/// Gives each node its milliseconds. A step with several outputs is charged once, to the rule that they share.
void apply_ninja_log(std::string_view text, graph& to);

}  // namespace tool::csv
