#pragma once

#include <string>

#include <flowpass/adapters/onnx/outline.hpp>

#include "commands/commands.hpp"
#include "system/files.hpp"

namespace tool::onnx_files {

namespace adapter = flowpass::onnx_adapter;

/// Reads up to 2 GiB, which is all that protobuf can hold.
onnx::ModelProto read_model(const std::string& path);

/// Ask before the model is edited: a weight that the result drops is still the input's.
surroundings sources_of(onnx::ModelProto& model, const options& given);

/// Where a command writes the model that it has edited. Throws a `failure` if that is named as another kind of file.
std::string path_for_model(const options& given);

/// It may replace the input.
void write_model(onnx::ModelProto model, const std::string& path, const surroundings& around);

/// Throws a `failure` if a value is defined twice or never.
adapter::outline outline_of(const onnx::ModelProto& model);

/// Throws a `failure` if the adapter found a problem.
void refuse_if_any(const std::string& problem);

}  // namespace tool::onnx_files
