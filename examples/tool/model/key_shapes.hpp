#pragma once

#include <string>
#include <vector>

#include "model/graph.hpp"

/// A file may use some of the tool's keys for something else. Such a value is kept and not read, but never in silence
/// where it could have changed the answer.
namespace tool {

/// The keys that a command's answer depends on, besides the views, reads and writes that every command's does.
struct keys_in_use {
  std::vector<key> decide = {};  ///< A near miss under one of these is refused.
  std::vector<key> inform = {};  ///< These only add a figure, or have their own check, so a note will do.
};

/// Returns a note for each key in use that has a value of another shape. Throws a `failure` for a near miss.
std::string check_shapes(const graph& it, const key_names& names, const keys_in_use& used);

}  // namespace tool
