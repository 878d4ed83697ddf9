#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "model/graph.hpp"

namespace tool {

struct verdict {
  bool accepted = false;
  std::string text;
};

/// Whether `after` means what `before` does. Nodes correspond by id. Throws a `failure` if `before` cannot be judged.
verdict verified(const graph& before, const graph& after, std::optional<std::size_t> most_runs);

}  // namespace tool
