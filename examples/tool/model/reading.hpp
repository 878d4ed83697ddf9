#pragma once

#include <optional>
#include <string>

#include "model/keys.hpp"

namespace tool {

/// What the command line says about how a file is to be read.
struct reading {
  key_names names;
  std::optional<std::string> at;     ///< A JSON pointer to the graph.
  bool is_reversed = false;          ///< An edge says that its source depends on its target.
  std::optional<std::string> costs;  ///< A table of costs, or ninja's log.
  double microseconds_per_tick = 0;  ///< 0 leaves it to the graph.
};

}  // namespace tool
