#pragma once

#include <string>

#include "commands/commands.hpp"
#include "system/text.hpp"

namespace tool::onnx_files {

/// True if one of a command's files is named as an ONNX model, or it has a flag that only a model takes.
inline bool is_for_models(const options& given) {
  return kind_of(given.input) == file_kind::onnx || kind_of(given.after) == file_kind::onnx ||
         kind_of(given.output.value_or("")) == file_kind::onnx || !given.model.dims.empty() ||
         given.model.profile.has_value();
}

/// Runs `optimize`, `order`, `allocate`, `times`, `draw` or `split` on a model. Throws a `failure` for any other
/// command.
void run(const std::string& command, const options& given);

}  // namespace tool::onnx_files
