#pragma once

#include <cctype>
#include <string>

#include "commands/commands.hpp"

namespace tool::onnx_files {

inline bool names_model(std::string path) {
  for (char& letter : path) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return path.ends_with(".onnx") || path.ends_with(".onnx.gz");
}

/// True if one of a command's files is named as an ONNX model.
inline bool is_for_models(const options& given) {
  return names_model(given.input) || names_model(given.after) || names_model(given.output.value_or(""));
}

/// Runs `optimize`, `times`, `draw` or `split` on a model. Throws a `failure` for any other command.
void run(const std::string& command, const options& given);

}  // namespace tool::onnx_files
