#pragma once

#include <string>

#include <flowpass/adapters/onnx/costs.hpp>

#include "onnx/model_file.hpp"

namespace tool::onnx_files {

/// Gives the prices the costs and types in the profile at `path`. Throws a `failure` if that is of another model.
void apply_profile(const onnx::ModelProto& model, const adapter::outline& nodes, const std::string& path,
                   adapter::pricing& prices);

}  // namespace tool::onnx_files
