#include "commands/json_result.hpp"

#include <fmt/core.h>

#include "json/values.hpp"
#include "system/failure.hpp"

namespace tool {

std::string exact(const number& amount) {
  return std::visit([](auto it) { return fmt::format("{}", it); }, amount);
}

void keyed_object::add(const value& name, std::string_view content) {
  const std::string key = name.is_null() ? bare(name) : std::string(name.text());
  if (!keys_.insert(key).second) {
    throw failure("the {0} {1} and \"{1}\" would have the same key in the JSON result; rename one", plural_,
                  shortened(key));
  }
  members_.append(members_.empty() ? "\n  " : ",\n  ")
      .append(printable(json::quoted(key)))
      .append(": ")
      .append(content);
}

}  // namespace tool
