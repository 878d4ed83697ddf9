#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "model/graph.hpp"

/// The pieces of the results that `--json` prints.
namespace tool {

/// The shortest text that reads back as the same number.
std::string exact(const number& amount);

/// An object with a line for each name. `plural` says what the names stand for.
class keyed_object {
 public:
  explicit keyed_object(std::string_view plural) : plural_(plural) {}

  /// Throws a `failure` if two names, such as 1 and "1", would be one key.
  void add(const value& name, std::string_view content);

  [[nodiscard]] std::string text() const { return '{' + members_ + "\n }"; }

 private:
  std::string_view plural_;
  std::unordered_set<std::string> keys_;
  std::string members_;
};

}  // namespace tool
