#pragma once

#include <string>
#include <vector>

#include "json/node_link.hpp"
#include "system/files.hpp"

namespace tool {

/// A graph that was read from a file, and the way to write others in that file's format. Commands know no format.
class graph_file {
 public:
  explicit graph_file(const std::string& path) : document_(json::read(read_file(path))) {}

  [[nodiscard]] const tool::graph& graph() const { return document_.graph; }

  [[nodiscard]] output_file holding(const tool::graph& other, const std::string& path) const {
    return {.path = path, .contents = json::write(other, document_.envelope)};
  }

  /// A file in `directory` for each part, named after its device. Makes the directory.
  [[nodiscard]] std::vector<output_file> holding_parts(const std::vector<tool::graph>& parts,
                                                       const std::string& directory) const;

 private:
  json::document document_;
};

}  // namespace tool
