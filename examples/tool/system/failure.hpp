#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "system/terminal.hpp"

namespace tool {

/// Bad input, or a file that cannot be read or written. The tool prints the message and exits with 1.
class failure : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit failure(fmt::format_string<Arguments...> pattern, Arguments&&... arguments)
      : std::runtime_error(printable(fmt::format(pattern, std::forward<Arguments>(arguments)...))) {}
};

/// A rewrite that changed the graph's meaning. The tool prints the message and exits with 3.
class rejection : public failure {
 public:
  using failure::failure;
};

}  // namespace tool
