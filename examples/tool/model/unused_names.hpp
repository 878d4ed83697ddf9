#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "model/attributes.hpp"

namespace tool {

/// Hands out names that are spelt unlike each other and unlike every reserved one.
class unused_names {
 public:
  void reserve(const value& name) { taken_.insert(name.text); }

  value integer() {
    while (!taken_.insert(std::to_string(next_integer_)).second) ++next_integer_;
    return value::of_integer(next_integer_++);
  }

  /// `stem`, or else `stem_2`, `stem_3` and so on.
  value like(const std::string& stem) {
    std::string name = stem;
    while (!taken_.insert(name).second) name = stem + '_' + std::to_string(++repeats_[stem] + 1);
    return value::of_text(name);
  }

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, std::size_t> repeats_;
  std::int64_t next_integer_ = 0;
};

}  // namespace tool
