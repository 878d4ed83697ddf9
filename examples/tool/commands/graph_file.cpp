#include "commands/graph_file.hpp"

#include <cctype>

#include "model/unused_names.hpp"

namespace tool {
namespace {

/// Only characters that mean nothing to a shell or a file system, and in one case, since some systems ignore case.
std::string file_stem(const value& device) {
  std::string stem;
  for (const char character : device.text.substr(0, 100)) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isalnum(byte) != 0) {
      stem += static_cast<char>(std::tolower(byte));
    } else if (!stem.empty() && !stem.ends_with('_')) {
      stem += '_';
    }
  }
  if (stem.ends_with('_')) stem.pop_back();
  return stem.empty() ? "device" : stem;
}

}  // namespace

std::vector<output_file> graph_file::holding_parts(const std::vector<tool::graph>& parts,
                                                   const std::string& directory) const {
  make_directory(directory);
  const std::string folder = directory.ends_with('/') ? directory : directory + '/';
  unused_names names;
  std::vector<output_file> files;
  files.reserve(parts.size());
  for (const tool::graph& part : parts) {
    files.push_back(holding(part, folder + names.like(file_stem(part.nodes.front().device)).text + ".json"));
  }
  return files;
}

}  // namespace tool
